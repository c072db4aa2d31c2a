package app

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

const (
	// A standby has every site of a dead process within leaseSpan, one beat, and the 5 s over which first polls are spread.
	leaseSpan = 7 * time.Second
	leaseBeat = time.Second
	// settleBeats is how long a standby gives others to renew, when it starts and when MySQL is back.
	settleBeats = 3
	// witnessBeats is how often a standby notes the versions of all progress rows.
	witnessBeats = 30
)

// lease keeps this process's row in ccdgen_lease alive.
type lease struct {
	mysql.Lease
	store *mysql.Store
	// covered gives a standby, at every beat, the sites that others poll.
	covered chan map[string]bool
	// release ends the lease, so that a standby need not wait for it to run out.
	release func()
}

func (s *service) takeLease(c *cli.Context) *lease {
	store := s.watch
	l := &lease{store: store, covered: make(chan map[string]bool, 1), Lease: mysql.Lease{
		Holder: rand.Text()[:26], Standby: c.Bool("standby"),
		Jobs: strings.ToLower(strings.Join(slices.Sorted(slices.Values(c.StringSlice("table"))), " ")),
	}}
	ctx, stop := context.WithCancel(c.Context)
	done := make(chan struct{})
	go func() {
		defer close(done)
		l.keep(ctx, s)
	}()
	l.release = func() {
		stop()
		<-done
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWords)
		defer cancel()
		_ = store.Release(ctx, &l.Lease) // else it runs out
	}
	return l
}

func (l *lease) keep(ctx context.Context, s *service) {
	tick := time.NewTicker(leaseBeat)
	defer tick.Stop()
	for sound := 0; ; {
		now := s.loaded.Load()
		// A process that has stopped polling lets its lease run out.
		if !s.wedged() {
			if err := l.beat(ctx, now, sound); err != nil {
				// The polls meet the same fault, and log it.
				now.log.Debug("the lease was not renewed", "error", err)
				sound = 0
			} else {
				sound++
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

// beat renews the lease. sound counts the beats in a row that have passed.
func (l *lease) beat(ctx context.Context, now *loaded, sound int) error {
	ctx, cancel := context.WithTimeout(ctx, leaseSpan/2)
	defer cancel()
	l.Sites = l.Sites[:0]
	for _, s := range now.chosen {
		l.Sites = append(l.Sites, s.ID)
	}
	if err := l.store.Renew(ctx, &l.Lease, leaseSpan); err != nil || !l.Standby || sound < settleBeats {
		return err
	}
	covered, err := l.store.Covered(ctx, &l.Lease)
	if err != nil {
		return err
	}
	select {
	case <-l.covered:
	default:
	}
	l.covered <- covered
	if sound%witnessBeats == settleBeats && now.store.KeepVersions() == nil {
		_ = now.store.Witness(ctx) // the next try notes what this one missed
	}
	return nil
}
