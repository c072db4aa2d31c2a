package journal

import (
	"context"
	"errors"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// hiddenReach is how far from a sequence number an entry is looked for, since entries can be hidden.
const hiddenReach = 16

// errPutBack is what run gives if the entry at the position is not the one that was read.
var errPutBack = errors.New("the site was put back")

func putBack(r receiverID) string {
	return "receiver " + r.String() + " no longer has the entries that were read, as after a restore of the site"
}

// locate gives the receiver that holds the receipt's position, or else why none does.
// A site that was put back has the same receiver, and may have passed the position again.
func (s *scan) locate(ctx context.Context, first bool) (in *receiver, lost string, err error) {
	r := s.receipt
	at := slices.IndexFunc(s.chain, func(v *receiver) bool { return v.receiverID == r.Receiver })
	if at < 0 {
		return nil, "receiver " + r.Receiver.String() + ", or one after it, is gone before it was read", nil
	}
	in = s.chain[at]
	switch {
	case r.Sequence > in.last:
		return nil, putBack(r.Receiver), nil
	case r.Stamp == "" || r.Sequence < in.first:
		// Before a receiver's first entry, the time of its attachment does as well.
	case r.Sequence < in.last:
		s.unchecked = true // the next read starts there, which saves a call
	case first || !in.attached:
		stamp, err := s.stampOf(ctx, in, r.Sequence)
		if err != nil {
			return nil, "", err
		}
		if stamp != r.Stamp {
			return nil, putBack(r.Receiver), nil
		}
	}
	return in, "", nil
}

// stamp gives the receipt the stamp of the place that has been reached. Only a receiver's end has none.
func (s *scan) stamp() {
	s.receipt.Stamp = ""
	s.receipt.Returned = s.latest != nil && s.latest.place == s.place
	if s.receipt.Returned {
		s.receipt.Stamp = s.latest.at.String()
	}
}

func (s *scan) stampOf(ctx context.Context, in *receiver, sequence int64) (stamp string, err error) {
	first := max(in.first, sequence+1-s.receipt.back())
	args := s.displayArgs(in.receiverID, "first", digits(first), "last", digits(sequence), "ending", digits(sequence))
	err = s.src.Query(ctx, s.SQL.Stamp, args, func(row value.Image) error {
		at, err := entryTime(row[0])
		stamp = at.String()
		return err
	})
	return stamp, err
}

// questionGap tells a receiver that is gone from one that the profile may not see.
// It fails if an authority is missing. Any other refusal also spoils the connection,
// so it is noted in the receipt, and the gap is left to the next batch.
func (s *scan) questionGap(ctx context.Context) (postponed bool, err error) {
	missing := s.chain[0].previous
	if s.receipt.Receiver == (receiverID{}) || missing.Name == "" || s.receipt.Gone {
		return false, nil
	}
	unlisted := false
	err = s.src.Query(ctx, unlistedSQL, s.journalArgs(), func(row value.Image) error {
		unlisted = trimmed(row[0]) != "0"
		return nil
	})
	if err != nil && !ccd.Is(err, ccd.Schema) {
		return false, err
	}
	if !unlisted {
		return false, nil
	}
	err = s.src.Query(ctx, tryReceiverSQL, s.displayArgs(missing), func(value.Image) error { return nil })
	if ccd.Is(err, ccd.Reconnect) && ibmi.IsServiceFailure(err) {
		s.receipt.Gone = true
		return true, nil
	}
	return false, err
}

// requireActive fails while the journal is on standby, when its tables would only look quiet.
func (s *scan) requireActive(ctx context.Context) error {
	return s.src.Query(ctx, s.SQL.Settings, named("library", s.site.library, "journal", s.Name), func(row value.Image) error {
		if trimmed(row[1]) != "*STANDBY" {
			return nil
		}
		return &ccd.Problem{
			Class: ccd.Schema, What: "journal " + s.journal() + " is on standby, and records no changes",
			Remedy: "Run CHGJRN JRN(" + s.journal() + ") JRNSTATE(*ACTIVE). Its tables are then reconciled",
		}
	})
}

// takeStandby takes the start (SI) or the end (SX) of a time in which no row's change was written.
func (s *scan) takeStandby(ctx context.Context) error {
	if err := s.requireActive(ctx); err != nil {
		return err
	}
	s.gap("it was on standby")
	s.batch.Warning.Remedy = "Keep it at JRNSTATE(*ACTIVE)"
	return nil
}
