package liveaudit

import (
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/queue"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/stored"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// receiptFormat is the first byte of a stored receipt. Deflated JSON follows.
const receiptFormat = 1

// receipt names the rows of the last batch until they are pruned, and carries
// what a timestamp-only table has to remember between batches.
type receipt struct {
	// Taken is the rows of a table with an identity column.
	queue.Taken

	// Tags are the rows of a timestamp-only table, and Keys the keys in them.
	Tags []string      `json:"tags,omitempty"`
	Keys []value.Image `json:"keys,omitempty"`
	// Restart is set if a clear or a refresh is among them.
	Restart ccd.Reason `json:"restart,omitempty"`
	// Unsure is true while rows may be left that are older than rows applied.
	Unsure bool `json:"unsure,omitempty"`
	balance
	// Ended is the timestamp of an EJ, until the table is seen to be journaled again.
	Ended string `json:"ended,omitempty"`
}

// balance is the unpaired before images pruned, less the unpaired after images.
// Two lone images cancel in Count, so their timestamps and keys are summed too:
// the halves of a pair that was only split share one or the other.
type balance struct {
	Count    int64  `json:"balance,omitempty"`
	StampSum uint32 `json:"stamp_sum,omitempty"`
	KeySum   uint32 `json:"key_sum,omitempty"`
}

// plus gives the balance with a before image (1) or an after image (-1) added.
func (b balance) plus(side int32, stamp string, key value.Image) balance {
	var summer queue.Summer
	return balance{
		Count:    b.Count + int64(side),
		StampSum: b.StampSum + uint32(side)*summer.Sum(stamp, "", nil),
		KeySum:   b.KeySum + uint32(side)*summer.Sum("", "", key),
	}
}

func (b balance) even() bool { return b.Count == 0 && (b.StampSum == 0 || b.KeySum == 0) }

func (r receipt) encode() []byte { return stored.Encode(receiptFormat, r) }

func readReceipt(text []byte) (receipt, error) { return stored.Decode[receipt](receiptFormat, text) }
