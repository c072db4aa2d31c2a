package journal

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// saveEvery is how often a position that has passed only other tables' entries is committed.
// Each commit is some kilobytes of binary log, and saves only a read after a restart.
const saveEvery = 10 * time.Minute

// feed is one site's journal. What it remembers outside its receipts only saves
// time, and may be lost at any moment.
type feed struct {
	*Capture
	tables []*ccd.Table
	lacks  []string
	record Record
	site   *site
	// located is true once the receipt's position has been looked for at the site.
	located bool

	// stored is the last receipt seen, which was committed at about storedAt.
	// ahead is a later one with nothing to apply between the two.
	stored, ahead []byte
	storedAt      time.Time
	// awaited is the place of a before image, first seen without its after image at awaitedSince.
	awaited      int64
	awaitedSince time.Time
	unseen       unseen
	// reach is the window that the last batch ended with, so that reads stay large while the job is behind.
	reach int64
	// largeImages is true once a record image has been too long for the generated cast.
	largeImages bool
}

// Prune implements ccd.Feed. Receivers are the site's to delete, so no batch asks for it.
func (f *feed) Prune(_ context.Context, _ ccd.Source, stored []byte, _ bool) (*ccd.Batch, error) {
	return &ccd.Batch{Receipt: stored}, nil
}

// Settled implements ccd.Feed. No probe can look into a journal.
func (f *feed) Settled([]byte) bool { return false }

// Extract implements ccd.Feed.
func (f *feed) Extract(ctx context.Context, src ccd.Source, stored []byte, limit ccd.Limit) (*ccd.Batch, error) {
	if !bytes.Equal(stored, f.stored) {
		if f.stored != nil {
			f.storedAt = time.Now()
		}
		f.stored, f.ahead = stored, stored
	}
	r, err := readReceipt(f.ahead)
	if err != nil {
		return nil, err
	}
	first := f.site == nil || !f.located
	if f.site == nil {
		if err := f.survey(ctx, src); err != nil {
			return nil, err
		}
	}
	s := &scan{feed: f, src: src, receipt: &r, limit: limit, started: time.Now(), batch: &ccd.Batch{Order: ccd.Logged}}
	if s.chain, s.now, err = f.readChain(ctx, src); err != nil {
		return nil, err
	}
	in, lost, err := s.locate(ctx, first)
	if err != nil {
		return nil, err
	}
	if in == nil {
		postponed, err := s.questionGap(ctx)
		if err != nil {
			return nil, err
		}
		if postponed {
			return &ccd.Batch{Order: ccd.Logged, Receipt: r.encode(), Note: neededNote + r.Needed, Backlog: 1}, nil
		}
	}
	r.Gone = false
	f.located = true
	s.chain.resume(&r, in)
	s.place = r.place()
	switch {
	case in == nil:
		err = s.restart(ctx, lost)
	case !f.hasFormats(&r):
		err = s.takeFormats(ctx)
	default:
		err = s.run(ctx)
	}
	if errors.Is(err, errPutBack) {
		s.chain.resume(&r, nil)
		err = s.restart(ctx, putBack(r.Receiver))
	}
	if err != nil {
		return nil, err
	}
	if s.place != r.place() {
		s.stamp()
	}

	needed := r.Needed
	b := s.finish()
	idle := len(b.Entries) == 0 && b.Next == nil && b.Reconcile == "" && r.Needed == needed && (b.Backlog == 0 || b.Pairing)
	if idle && (time.Since(f.storedAt) < saveEvery || bytes.Equal(b.Receipt, stored)) {
		f.ahead, b.Receipt = b.Receipt, nil
	}
	return b, nil
}

func (f *feed) hasFormats(r *receipt) bool {
	return len(r.Files) == len(f.tables) && !slices.ContainsFunc(f.every(), func(i int) bool {
		file, t := r.Files[i], f.tables[i]
		return !file.fits(t, f.site.files[i]) || file.Table != t.Name || !slices.Equal(file.Listings, t.Listings)
	})
}

// every gives the position of each table.
func (f *feed) every() []int {
	all := make([]int, len(f.tables))
	for i := range all {
		all[i] = i
	}
	return all
}

// restart goes on from the journal's end, at first contact or after a gap. Older
// entries could be of older formats, and need not reach back to what MySQL has;
// a reconcile that starts now covers them all.
func (s *scan) restart(ctx context.Context, lost string) error {
	// A format that changed before the end was read has no entry after it.
	if err := s.survey(ctx, s.src); err != nil {
		return err
	}
	if err := s.requireActive(ctx); err != nil {
		return err
	}
	if s.receipt.Receiver == (receiverID{}) {
		s.reconcile(ccd.Load, s.every()...)
	} else {
		s.gap(lost)
	}
	newest, found, err := s.newest(ctx, s.src, s.chain)
	if err != nil {
		return err
	}
	if found {
		s.latest = &newest
	}
	s.place = newest.place
	s.unseen = unseen{}
	*s.receipt = receipt{Since: s.chain.end()}
	for i, t := range s.tables {
		s.receipt.Files = append(s.receipt.Files, fileState{Table: t.Name, Listings: t.Listings, Format: s.site.files[i].format})
	}
	return nil
}

// takeFormats follows a program that was generated anew, a site that has gained an optional
// column or widened one, or a table that has stopped alone or been mended.
func (s *scan) takeFormats(ctx context.Context) error {
	if err := s.survey(ctx, s.src); err != nil {
		return err
	}
	if s.hasFormats(s.receipt) {
		return s.run(ctx)
	}
	files := make([]fileState, len(s.tables))
	for i, t := range s.tables {
		files[i] = fileState{Table: t.Name, Listings: t.Listings, Format: s.site.files[i].format, Until: s.chain.end()}
		at := slices.IndexFunc(s.receipt.Files, func(old fileState) bool { return old.fits(t, s.site.files[i]) })
		known := slices.ContainsFunc(s.receipt.Files, func(old fileState) bool { return t.WasNamed(old.Table, old.Listings) })
		switch {
		case at >= 0:
			files[i] = s.receipt.Files[at]
			s.receipt.rename(&files[i], t)
		case known && s.place < s.chain.end():
			// Entries are passed over, which a history has to be told.
			s.reconcile(ccd.Gap, i)
		default:
			s.reconcile(ccd.Switched, i)
		}
	}
	s.receipt.Files = files
	return nil
}
