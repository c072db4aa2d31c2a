package ccd

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// A transaction may have to ask its site while it holds the shop's rows. If the answer
// is slow, the transaction is rolled back meanwhile, and then repeated with that answer. The
// batch and the version are the same, so the answer is as good as it would have been.

// siteWaits is what a transaction and its repeats have asked of the site.
type siteWaits struct {
	// tx is nil if the transaction is one that cannot give way.
	tx hold.Tx
	// earlier holds the answers that an earlier try had and this one has yet to use, and answers those that it has used.
	earlier, answers []answer
	// repeat is true unless this is the first try.
	repeat bool
	// shared is true in a transaction of several jobs, which waits for no site. refused is true once it has had to ask.
	shared, refused bool
	// patience is how long this try may still wait.
	patience time.Duration
	// inPieces is true if the batch is read while it is written, and so cannot be repeated. longest is its longest wait that was answered.
	inPieces bool
	longest  time.Duration
}

// answer is the outcome of one re-read or, if it has no table, of one look at the queue.
type answer struct {
	// queue is the job whose queue was read, or nil.
	queue *Spec
	head  *Batch
	table *Table
	keys  []value.Image
	rows  []value.Image
	err   error
}

// begin starts a try.
func (s *siteWaits) begin(tx Tx, limit hold.Limit) {
	s.tx, _ = tx.(hold.Tx)
	s.earlier = append(s.answers, s.earlier...)
	s.answers = nil
	s.patience = limit.Brief()
}

// await calls ask, during which the transaction may give way.
func (s *siteWaits) await(ask func() error) (err error) {
	if s.tx == nil {
		return ask()
	}
	started := time.Now()
	holds := s.tx.Held() > 0
	s.tx.Await(s.patience, func() { err = ask() })
	switch took := time.Since(started); {
	case !holds:
	case !s.inPieces:
		s.patience -= took
	case err == nil:
		s.longest = max(s.longest, took)
	}
	return err
}

var errAsksSite = errors.New("a shared transaction waits for no site")

// recall gives an earlier try's answer to a question, or else has ask fill it in.
func (s *siteWaits) recall(a answer, ask func(*answer) error) answer {
	at := slices.IndexFunc(s.earlier, func(old answer) bool {
		return old.queue == a.queue && old.table == a.table && slices.EqualFunc(old.keys, a.keys, slices.Equal)
	})
	switch {
	case at >= 0:
		a = s.earlier[at]
		s.earlier = slices.Delete(s.earlier, at, at+1)
	case s.shared:
		s.refused = true
		return answer{err: &Problem{Class: Retry, Err: errAsksSite}}
	default:
		a.err = s.await(func() error { return ask(&a) })
	}
	if !s.inPieces {
		s.answers = append(s.answers, a)
	}
	return a
}

// reread is Source.Reread, but takes the answer of an earlier try if there is one.
func (s *siteWaits) reread(ctx context.Context, w *Work, keys []value.Image, each func(value.Image) error) error {
	a := s.recall(answer{table: w.Table, keys: keys}, func(a *answer) error {
		return w.Source.Reread(ctx, w.Table, w.Lacks, keys, func(row value.Image) error {
			a.rows = append(a.rows, row)
			return nil
		})
	})
	for _, row := range a.rows {
		if err := each(row); err != nil {
			return err
		}
	}
	return a.err
}

// look calls read, which reads the head of a job's queue, unless an earlier try has.
func (s *siteWaits) look(job *Spec, read func() (*Batch, error)) (*Batch, error) {
	a := s.recall(answer{queue: job}, func(a *answer) (err error) {
		a.head, err = read()
		return err
	})
	return a.head, a.err
}

// Reread is Source.Reread of the table, and holds no lock in MySQL for long meanwhile.
func (w *Work) Reread(ctx context.Context, keys []value.Image, each func(value.Image) error) error {
	if w.waits == nil || len(keys) == 0 {
		return w.Source.Reread(ctx, w.Table, w.Lacks, keys, each)
	}
	return w.waits.reread(ctx, w, keys, each)
}

// repeatForSite calls try, which is one transaction, again for as long as it gives way for the site, and gets further.
func (t *turn) repeatForSite(try func() error) error {
	rewind := t.progress.mark()
	for answered := -1; ; answered = len(t.waits.answers) {
		err := try()
		if t.waits.inPieces {
			t.notePieces(err)
			return err
		}
		if !errors.Is(err, hold.ErrSite) || len(t.waits.answers) <= answered {
			return err
		}
		rewind()
		t.waits.repeat = true
	}
}

// inPieces says that the open transaction reads its batch as it goes. Each piece may take as long as the last have shown that they need.
func (t *turn) inPieces() {
	t.waits.inPieces = true
	t.waits.patience = max(t.limit().Brief(), t.yielding.sitePatience)
}

// notePieces lets a long source transaction through a slow link in the end. A site that hangs has given no answer, and earns no patience.
func (t *turn) notePieces(err error) {
	switch {
	case err == nil:
		t.yielding.sitePatience = 0
	case errors.Is(err, hold.ErrSite):
		t.yielding.sitePatience = max(t.yielding.sitePatience, 2*t.waits.longest)
	}
}

// mark gives a function that puts p back as it is now. Its parts and their reconciles stay where they are, since callers hold them.
func (p *Progress) mark() (rewind func()) {
	whole := *p
	parts := make([]TableProgress, len(p.Tables))
	walks := make([]Walk, len(p.Tables))
	for i, part := range p.Tables {
		parts[i] = *part
		if part.Walk != nil {
			walks[i] = *part.Walk
		}
	}
	return func() {
		*p = whole
		for i, part := range p.Tables {
			*part = parts[i]
			if part.Walk != nil {
				*part.Walk = walks[i]
			}
		}
	}
}
