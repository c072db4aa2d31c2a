package journal

import (
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/stored"
)

const receiptFormat = 48

// receipt is how far a journal has been applied. It holds no row value.
//
// A place is an entry's sequence number plus the base of its receiver. The base
// grows at each reset, so places only grow and any two can be compared.
type receipt struct {
	// Receiver and Sequence name the last entry that was read. It may be the
	// one before the receiver's first.
	Receiver receiverID `json:"receiver"`
	Sequence int64      `json:"sequence"`
	Base     int64      `json:"base,omitempty"`
	// Stamp is the time of the entry at the position, or of the last one before it that is not hidden.
	Stamp string `json:"stamp,omitempty"`
	// Returned is true if a read has returned the entry at the position. An older program did not see to that.
	Returned bool `json:"returned,omitempty"`
	// Gone is true once a receiver that is needed has proved to be gone, and not just hidden from the profile.
	Gone bool `json:"gone,omitempty"`
	// Since is the place after which nothing has been missed.
	Since int64 `json:"since"`
	// Needed names the oldest receiver that may have to be read again.
	Needed string `json:"needed"`

	Open   []*transaction `json:"open,omitempty"`
	Halves []*half        `json:"halves,omitempty"`
	Files  []fileState    `json:"files"`
}

// transaction is a commit cycle that has changed one of the job's tables and has not ended.
type transaction struct {
	Cycle int64 `json:"cycle"`
	// First and Last are the places of its entries so far, and Count their number.
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	Count int   `json:"count"`
	// Undoes is true if one of them undoes another.
	Undoes bool `json:"undoes,omitempty"`
	// Cleared names the tables that it changed as a whole.
	Cleared []string `json:"cleared,omitempty"`

	// entries holds all of them if the transaction began in this batch.
	entries []entry
}

// half is a before image, outside commitment control, whose after image is still to come.
type half struct {
	Slot  slot  `json:"slot"`
	Place int64 `json:"place"`

	// entry is nil unless it was read in this batch.
	entry *entry
}

// slot is where a row lies. A lock keeps other changes from it between an update's two images.
type slot struct {
	Object string `json:"object"`
	RRN    int64  `json:"rrn"`
}

// fileState says which entries of a table its decoder can read.
type fileState struct {
	Table string `json:"table"`
	// Listings is as in ccd.Table. An older program drops it, and reconciles a table whose name it lacks.
	Listings []string `json:"listings,omitempty"`
	// Format is a checksum of the site's record format and the file's system name.
	// It is 0 while the table has stopped alone, and its entries are not read.
	Format uint32 `json:"format"`
	// Member is the file's first, if only its entries are read. An older program stored none.
	Member string `json:"member,omitempty"`
	// Until is the last place at which the format may have been another. The
	// entries up to it are passed over, and a reconcile stands in for them.
	Until int64 `json:"until,omitempty"`
}

// fits reports whether the entries that are yet to be read can be taken as those of a file as it is now.
func (f fileState) fits(table *ccd.Table, now file) bool {
	return table.WasNamed(f.Table, f.Listings) && f.Format == now.format && (f.Member == "" || f.Member == now.first)
}

// rename gives a file the names that its table has now, which change with its listings.
func (r *receipt) rename(file *fileState, t *ccd.Table) {
	for _, open := range r.Open {
		if slices.Contains(open.Cleared, file.Table) && file.Table != t.Name {
			open.Cleared = append(open.Cleared, t.Name)
		}
	}
	file.Table = t.Name
	file.Listings = t.Listings
}

func (r *receipt) place() int64 { return r.Base + r.Sequence }

// back is as in cursor, for a read that follows the position.
func (r *receipt) back() int64 {
	if r.Returned {
		return 1
	}
	return 1 + hiddenReach
}

func readReceipt(data []byte) (receipt, error) { return stored.Decode[receipt](receiptFormat, data) }

func (r *receipt) encode() []byte { return stored.Encode(receiptFormat, r) }
