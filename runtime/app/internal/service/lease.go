package service

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

const (
	// A standby has every site of a dead process within leaseSpan, one heartbeat, and the 5 s over which first polls are spread.
	leaseSpan = 7 * time.Second
	heartbeat = time.Second
	// renewBeats is how often a lease is written, which puts all its sites in the binary log.
	renewBeats = 3
	// settleBeats is how long a standby gives others to renew, when it starts and when MySQL is back.
	settleBeats = 3
	// versionBeats is how often a standby notes the versions of all progress rows.
	versionBeats = 30
)

// leaseStore is the table ccdgen_lease.
type leaseStore interface {
	Renew(ctx context.Context, l *mysql.Lease, span time.Duration) error
	Covered(ctx context.Context, l *mysql.Lease) (map[string]bool, error)
	Release(ctx context.Context, l *mysql.Lease) error
}

// versionStore notes in state_dir how far every job has come, so that a restore of MySQL shows.
type versionStore interface {
	KeepVersions() error
	Witness(ctx context.Context) error
}

// lease is this process's row in ccdgen_lease.
type lease struct {
	row   mysql.Lease
	store leaseStore
	// renewals counts the heartbeats in a row that have passed.
	renewals int
	// renewed is when the row was last written.
	renewed time.Time
	// covered gives a standby, at every heartbeat, the sites that others poll.
	covered chan map[string]bool
}

func newLease(store leaseStore, options Options) *lease {
	tables := slices.Sorted(slices.Values(options.Selection.Tables))
	row := mysql.Lease{Holder: mysql.NewHolder(), Standby: options.Standby, Jobs: strings.ToLower(strings.Join(tables, " "))}
	return &lease{row: row, store: store, covered: make(chan map[string]bool, 1)}
}

// holdLease keeps the lease alive. release ends it, so that a standby need not wait for it to run out.
func (s *service) holdLease(ctx context.Context, l *lease) (release func()) {
	ctx, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.keepRenewing(ctx, l)
	}()
	return func() {
		stop()
		<-done
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		_ = l.store.Release(ctx, &l.row) // else it runs out
	}
}

func (s *service) keepRenewing(ctx context.Context, l *lease) {
	tick := time.NewTicker(heartbeat)
	defer tick.Stop()
	for {
		r := s.current.Load()
		// A process that has stopped polling lets its lease run out.
		if !s.hung() {
			if err := l.beat(ctx, r.chosen, r.set.Target.Store); err != nil {
				// The polls meet the same fault, and log it.
				s.log.Debug("the lease was not renewed", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

// beat renews the lease for the sites, if that is due. After a failure, a standby waits for the others anew.
func (l *lease) beat(ctx context.Context, sites []*site.Site, versions versionStore) error {
	ctx, cancel := context.WithTimeout(ctx, leaseSpan/2)
	defer cancel()
	var ids []string
	for _, s := range sites {
		ids = append(ids, s.ID)
	}
	var err error
	if l.renewals == 0 || time.Since(l.renewed) > renewBeats*heartbeat-heartbeat/2 || !slices.Equal(ids, l.row.Sites) {
		l.row.Sites = ids
		l.renewed = time.Now()
		err = l.store.Renew(ctx, &l.row, leaseSpan)
	}
	if err == nil && l.row.Standby && l.renewals >= settleBeats {
		err = l.watchOthers(ctx, versions)
	}
	if err != nil {
		l.renewals = 0
		return err
	}
	l.renewals++
	return nil
}

// watchOthers is a standby's part of a heartbeat.
func (l *lease) watchOthers(ctx context.Context, versions versionStore) error {
	covered, err := l.store.Covered(ctx, &l.row)
	if err != nil {
		return err
	}
	// Only the latest answer counts, so one that has not been read is dropped.
	select {
	case <-l.covered:
	default:
	}
	l.covered <- covered

	if l.renewals%versionBeats != settleBeats {
		return nil
	}
	if err := versions.KeepVersions(); err == nil {
		_ = versions.Witness(ctx) // the next try notes what this one missed
	}
	return nil
}
