package reconcile

import (
	"context"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// A key that differs may only have a change on its way. So each is a suspect
// until a round has read the whole queue, found no change of it there, and then
// found both rows as they were. A change that was on its way at the first look
// is, by then, either still in the queue or applied, since whoever consumes the
// queue prunes only what it has committed. That holds of DataStage as of ccdgen.
//
// A row can also change and change back between two looks, so one such round is
// not enough, and a table whose changes are flowing takes more than a quiet one.

// suspect is a key that differed at the last look.
type suspect struct {
	ccd.Difference
	order ccd.Order
	// since is when the two rows were first seen as they are.
	since time.Time
	// proof adds up the rounds since then, and moves counts how often they changed before.
	proof, moves int
}

const (
	busyRound, quietRound, fullProof = 1, 2, 4
	// restless is after how many changes a key is left to the changes that keep overwriting it.
	restless = 2
)

// LockedDelay is a Check's Delay if rows were locked to the last.
const LockedDelay = "a program at the source holds a lock"

// WaitingDelay starts a Check's Delay if rows waited for others to the last.
const WaitingDelay = "rows wait for "

// betweenRounds grows while no round brings a suspect nearer to its verdict.
var betweenRounds = backoff.Doubling{First: 20 * time.Millisecond, Longest: time.Second}

// judge gives every suspect its verdict.
func (v *Verifier) judge(ctx context.Context, checks []*Check) {
	deadline := time.Now().Add(v.Settle + v.Wait)
	idleRounds := 0
	for {
		left := false
		idleRounds++
		for _, c := range checks {
			if len(c.suspects) == 0 {
				continue
			}
			// A queue that has outlasted one wait is not waited for again.
			gained, err := v.round(ctx, c, c.Delay != "" || time.Now().After(deadline))
			if err != nil {
				c.fail(err)
			}
			left = left || len(c.suspects) > 0
			if gained {
				idleRounds = 0
			}
		}
		if !left {
			return
		}
		wait := min(betweenRounds.After(1+idleRounds), max(betweenRounds.First, time.Until(deadline)))
		// Once the context has ended, the next round fails every check.
		_ = backoff.Sleep(ctx, wait)
	}
}

// round reads the queue, and then compares every suspect again. It reports
// whether any came nearer to being proved.
func (v *Verifier) round(ctx context.Context, c *Check, late bool) (gained bool, err error) {
	var q *queue
	var now map[subject]ccd.Difference
	started := time.Now()
	err = v.read(ctx, func(src ccd.Source) (err error) {
		if q, err = v.readQueue(ctx, c, src); err == nil {
			now, err = c.compareAgain(ctx, src)
		}
		return err
	})
	if err != nil {
		return false, err
	}
	left := c.suspects[:0]
	for _, s := range c.suspects {
		id := ibmi.Identity(s.Key)
		d, differs := now[subjectOf(s.Difference)]
		if !differs {
			continue
		}
		delay := q.delay(id, c.watch.consumed)
		if d.Kind == ccd.Locked {
			delay = LockedDelay
			s.moves = 0
		}
		switch {
		case d.Kind == ccd.Locked:
			s.Difference = d
			s.proof = 0
		case d.State != s.State || d.Kind != s.Kind:
			s.Difference = d
			s.since = time.Now()
			s.proof = 0
			s.moves++
			if delay == "" {
				delay = "the rows keep changing, but no change is seen to be applied"
			}
		case delay != "":
			s.proof = 0
		case started.Sub(s.since) < v.Settle:
		case q.quiet:
			s.proof += quietRound
			gained = true
		default:
			s.proof += busyRound
			gained = true
		}
		switch {
		case s.proof >= fullProof:
			v.found(c, s.Difference)
		case delay != "" && q.all == "" && c.watch.consumed && (s.moves >= restless || late && s.moves > 0):
			c.InFlight++
		case delay != "" && late:
			c.Delay = delay
			v.found(c, ccd.Difference{Kind: Undecided, Key: s.Key, Foreign: s.Foreign})
		default:
			left = append(left, s)
		}
	}
	c.suspects = left
	if len(left) == 0 {
		c.suspects = nil
	}
	return gained, nil
}

func (v *Verifier) found(c *Check, d ccd.Difference) {
	c.count(d.Kind, d.Key)
	c.foreign = c.foreign || d.Foreign
	if v.Found != nil {
		v.Found(c, d)
	}
}

// subject is what a difference is about. A foreign key may be spelled like one of the source's.
type subject struct {
	identity string
	foreign  bool
}

func subjectOf(d ccd.Difference) subject { return subject{ibmi.Identity(d.Key), d.Foreign} }

// compareAgain gives the suspects that differ now.
func (c *Check) compareAgain(ctx context.Context, src ccd.Source) (map[subject]ccd.Difference, error) {
	now := make(map[subject]ccd.Difference, len(c.suspects))
	for _, order := range []ccd.Order{ccd.Current, ccd.Sweep} {
		var entries []ccd.Entry
		for i := range c.suspects {
			if c.suspects[i].order == order {
				entries = append(entries, c.suspects[i].Again)
			}
		}
		for entries := range slices.Chunk(entries, chunkRows(c.Job, c.Table)) {
			differences, err := c.shape().Compare(ctx, c.work(src), order, entries)
			if err != nil {
				return nil, err
			}
			for _, d := range differences {
				now[subjectOf(d)] = d
			}
		}
	}
	return now, nil
}
