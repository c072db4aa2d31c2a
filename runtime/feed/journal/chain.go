package journal

import (
	"context"
	"slices"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// receiverID tells a receiver from a later one of the same name.
type receiverID struct {
	Library  string `json:"library"`
	Name     string `json:"name"`
	Attached string `json:"attached"`
}

func (id receiverID) String() string { return id.Library + "/" + id.Name }

type receiver struct {
	receiverID
	// first and last are sequence numbers, and base makes places of them.
	first, last, base int64
	previous          receiverID
	attached          bool
}

// chain is the receivers that can be read without a break up to the attached
// one, oldest first. It is never empty.
type chain []*receiver

// sequenceOf reads a sequence number, a commit cycle or an RRN. NULL is 0.
func sequenceOf(cell value.Cell) (int64, error) {
	if cell.Null {
		return 0, nil
	}
	// 62 bits leave room for the bases of later receivers.
	n, err := strconv.ParseUint(strings.TrimRight(strings.TrimSpace(cell.Text), ".,"), 10, 62)
	if err != nil {
		return 0, &ccd.Problem{
			Class: ccd.Schema, What: "a journal sequence number is not a whole number below 2^62",
			Remedy: "Run CHGJRN with JRNRCV(*GEN) SEQOPT(*RESET), and move the older receivers to a backup",
		}
	}
	return int64(n), nil
}

// readChain also gives the source's clock.
func (f *feed) readChain(ctx context.Context, src ccd.Source) (c chain, now value.Timestamp, err error) {
	var attached []*receiver
	readable := map[string]*receiver{}
	err = src.Query(ctx, f.SQL.Receivers, named("library", f.site.library, "journal", f.Name), func(row value.Image) (err error) {
		r := &receiver{
			receiverID: receiverID{trimmed(row[0]), trimmed(row[1]), trimmed(row[7])},
			previous:   receiverID{Library: trimmed(row[2]), Name: trimmed(row[3])},
		}
		switch trimmed(row[4]) {
		case "ATTACHED":
			r.attached = true
			attached = append(attached, r)
		case "ONLINE", "SAVED":
			readable[r.String()] = r
		}
		now, _ = value.ParseTimestamp(row[8].Text) // only the lag depends on it
		if r.first, err = sequenceOf(row[5]); err == nil {
			r.last, err = sequenceOf(row[6])
		}
		return err
	})
	if err != nil {
		return nil, now, err
	}
	if len(attached) == 0 && len(readable) == 0 {
		return nil, now, &ccd.Problem{
			Class: ccd.Schema, What: "the profile sees no receiver of journal " + f.journal(),
			Remedy: "Give it *USE to the journal and to its receivers",
		}
	}
	// The view is no snapshot, and may be read while the receiver is being changed.
	if len(attached) != 1 || attached[0].last == 0 {
		return nil, now, &ccd.Problem{
			Class: ccd.Retry, What: "the attached receiver of journal " + f.journal() + " cannot be told",
			Remedy: "If this lasts, give the profile *USE to that receiver",
		}
	}
	for r := attached[0]; r != nil; r = readable[r.previous.String()] {
		c = append(c, r)
		delete(readable, r.String())
	}
	slices.Reverse(c)
	for i, r := range c[1:] {
		if r.base = c[i].base; r.first <= c[i].last {
			r.base += c[i].last
		}
	}
	return c, now, nil
}

// resume gives the chain the receipt's places. in is the receiver that holds the
// receipt's position. If it is nil, all the chain's places come after that.
func (c chain) resume(r *receipt, in *receiver) {
	shift := r.place()
	if in != nil {
		shift = r.Base - in.base
	}
	for _, v := range c {
		v.base += shift
	}
}

// start and end are the places of the oldest and the newest entry.
func (c chain) start() int64 { return c[0].base + c[0].first }
func (c chain) end() int64   { return c[len(c)-1].base + c[len(c)-1].last }

// holding gives the receiver of the first entry at or after a place, or else the attached one.
func (c chain) holding(place int64) *receiver {
	at, _ := slices.BinarySearchFunc(c, place, func(r *receiver, place int64) int {
		if r.base+r.last < place {
			return -1
		}
		return 1
	})
	return c[min(at, len(c)-1)]
}

// began gives the place at which a commit cycle began, whose id is the sequence
// number there. If that receiver is gone, the place is before the chain's start.
func (c chain) began(cycle, latest int64) int64 {
	for _, r := range slices.Backward(c) {
		if r.first <= cycle && cycle <= r.last && r.base+cycle <= latest {
			return r.base + cycle
		}
	}
	return min(c[0].base+cycle, c.start()-1)
}
