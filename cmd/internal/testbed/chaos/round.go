package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
)

const (
	watchEvery  = 250 * time.Millisecond
	reportEvery = 20 * time.Second
)

// hasUpkeep says whether a round has refreshes, reorganizes, and a shop's codes that pass from row to row.
// They start reconciles, which would repair a loss unseen, so every other round has none.
func hasUpkeep(round int) bool { return round%2 == 0 }

// hasChores says whether a round reorganizes files and changes their members. Those start reconciles too.
func (r *run) hasChores(round int) bool { return hasUpkeep(round) || r.Rounds == 1 }

// atWorkIn gives the processes of a round's storm. The third has only one, since beside another none prunes without the lock for long.
func (r *run) atWorkIn(round int) []*replica {
	if round == 3 {
		return r.replicas[:1]
	}
	return r.replicas
}

// round is a storm, the calm in which the same processes catch up, and the verdict.
func (r *run) round(ctx context.Context, n int, report *Report) error {
	var queued int
	var calm time.Time
	err := r.withCouriers(ctx, func(ctx context.Context) error {
		if err := r.storm(ctx, n); err != nil {
			return err
		}
		calm = time.Now()
		left, err := r.queued(ctx)
		if err != nil {
			return err
		}
		queued = left.count
		return r.drain(ctx)
	})
	if err != nil {
		return err
	}
	drained := time.Since(calm)

	verdict, err := r.compare(ctx)
	if err != nil {
		return err
	}
	if err := verdict.Err(); err != nil {
		return err
	}
	if err := r.judgeOwn(ctx, n, report); err != nil {
		return err
	}
	report.Changes = r.changes()
	report.Queued, report.Draining = report.Queued+queued, report.Draining+drained
	if slices.ContainsFunc(r.sites, func(s *liveSite) bool { return len(s.queues) < len(site.Listings(*s.group)) }) {
		report.Queued = -1
	}
	r.countRows(verdict, report)
	r.sayf("Round %d: %d changes and %d faults so far; %d change rows were left and took %.0f s; all %d rows are equal",
		n, report.Changes.Total(), r.faults.snapshot().Total(), queued, drained.Seconds(), report.Rows)
	return nil
}

// withCouriers has the sites send their files and requests for as long as do takes.
func (r *run) withCouriers(ctx context.Context, do func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	sending, stop := context.WithCancel(ctx)
	defer stop()
	for _, s := range r.sites {
		if s.courier != nil {
			group.Go(func() error { return s.courier.work(sending) })
		}
	}
	group.Go(func() error {
		defer stop()
		return do(ctx)
	})
	return group.Wait()
}

func (r *run) judged() (sites []oracle.Site) {
	for _, s := range r.sites {
		sites = append(sites, s.Site)
	}
	return sites
}

func (r *run) compare(ctx context.Context) (*oracle.Report, error) {
	target, err := r.mysql.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = target.Close() }()
	return r.Judge.Compare(ctx, target, r.judged()...)
}

// storm runs the workload and the faults until the round has had its share of both.
func (r *run) storm(ctx context.Context, round int) error {
	goal := r.goalOfRound()
	group, failed := errgroup.WithContext(ctx)
	raging, stop := context.WithCancel(failed)
	defer stop()
	for _, s := range r.sites {
		group.Go(func() error { return s.trade(raging, hasUpkeep(round), r.hasChores(round)) })
	}
	for _, p := range r.atWorkIn(round) {
		group.Go(func() error { return p.harass(raging) })
	}
	for range shopSessions {
		draws := r.draws()
		group.Go(func() error {
			r.shop(raging, draws)
			return nil
		})
	}
	draws := r.draws()
	group.Go(func() error {
		// However slowly it starts, MySQL is up for most of the time, which outlasts the back-off too.
		for took := time.Duration(0); pause(raging, max(3*took, between(draws, r.Outages/2, 3*r.Outages/2))); {
			started := time.Now()
			if err := r.interruptMySQL(failed, round, draws); err != nil {
				return err
			}
			took = time.Since(started)
		}
		return nil
	})
	group.Go(func() error {
		defer stop()
		return r.watch(raging, round, goal)
	})
	return errors.Join(group.Wait(), ctx.Err())
}

// goal is how many changes and faults the run is to have had when a storm ends.
type goal struct{ changes, faults int }

// goalOfRound gives each round its whole share, however far an earlier one has gone beyond its own.
func (r *run) goalOfRound() goal {
	share := func(total int) int { return (total + r.Rounds - 1) / r.Rounds }
	return goal{r.changes().Total() + share(r.Changes), r.faults.snapshot().Total() + share(r.Faults)}
}

// watch returns when the storm has done enough, and fails if a site is stuck behind a full queue.
func (r *run) watch(ctx context.Context, round int, goal goal) error {
	reported, enough := time.Now(), time.Now()
	for pause(ctx, watchEvery) {
		changes, backlog := 0, 0
		for _, s := range r.sites {
			changes, backlog = changes+int(s.made.Load()), backlog+int(s.backlog.Load())
			if time.Since(time.Unix(0, s.traded.Load())) > r.StallAfter {
				return r.stalled(fmt.Errorf("site %s has had a full queue for %v", s.ID, r.StallAfter))
			}
		}
		faults := r.faults.snapshot()
		if time.Since(reported) >= reportEvery {
			reported = time.Now()
			r.sayf("  %8d changes  %6d faults  %6d change rows queued", changes, faults.Total(), backlog)
		}
		switch owed := r.owed(faults, round); {
		case changes < goal.changes || faults.Total() < goal.faults:
			enough = time.Now()
		case len(owed) == 0:
			return nil
		case time.Since(enough) > r.StallAfter+4*r.Outages:
			return r.stalled(fmt.Errorf("these faults have met nothing: %q", owed))
		}
	}
	return nil
}

// owed lists the kinds of fault that have to strike before the round can end.
// By the end of a run, each that the project can have has struck.
func (r *run) owed(faults Counts, round int) (owed []Fault) {
	pruned := slices.ContainsFunc(r.sites, func(s *liveSite) bool { return len(s.queues) > 0 })
	audited := slices.ContainsFunc(r.sites, func(s *liveSite) bool { return len(s.audited) > 0 })
	for f := range faultKinds {
		due := round == r.Rounds
		switch f {
		case halfDeleted:
			due = due && pruned
		case commitsLost:
			due = hasUpkeep(round)
		case refreshed:
			due = hasUpkeep(round) && audited
		case ReceiverChanged, JournalCached:
			due = due && slices.ContainsFunc(r.sites, func(s *liveSite) bool { return len(s.journals) > 0 })
		case reorganized:
			due = hasUpkeep(round) && pruned
		}
		if slices.Contains(fileChores, f) {
			due = r.hasChores(round) && slices.ContainsFunc(r.sites, func(s *liveSite) bool { return len(s.filesFor(f)) > 0 })
		}
		if due && faults[f] == 0 {
			owed = append(owed, f)
		}
	}
	return owed
}

func (r *run) changes() (all workload.Counts) {
	for _, s := range r.sites {
		all = all.Plus(s.workload.Counts())
	}
	return all
}
