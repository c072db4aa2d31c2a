package app

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

func (p *program) pauseCommand() *cli.Command {
	return &cli.Command{
		Name:  "pause",
		Usage: "stop applying and pruning changes, in every process and over restarts",
		Description: "Changes stay queued at the sites. Use --drain before another program, such as DataStage,\n" +
			"takes the queues over.\n\nExample: app pause --site S001 --until 2h",
		Flags: append(selectionFlags(),
			&cli.BoolFlag{Name: "drain", Usage: "first apply what is queued, and leave nothing applied but unpruned"},
			&cli.StringFlag{Name: "until", Usage: "resume by itself at `TIME`: 90m, 18:30, \"2030-01-31 06:00\" or RFC 3339"},
		),
		Action: p.action(needSetup, (*deployment).pause),
	}
}

func (p *program) resumeCommand() *cli.Command {
	return &cli.Command{
		Name:        "resume",
		Usage:       "end a pause, and try a refused sign-on once more",
		Description: "Example: app resume --site S001",
		Flags:       selectionFlags(),
		Action:      p.action(needSetup, (*deployment).resume),
	}
}

// parseUntil reads a time in now's zone. A time of day is the next such.
func parseUntil(text string, now time.Time) (time.Time, error) {
	var until time.Time
	if d, err := time.ParseDuration(text); err == nil {
		until = now.Add(d)
	}
	if t, err := time.Parse("15:04", text); err == nil {
		if until = time.Date(now.Year(), now.Month(), now.Day(), t.Hour(), t.Minute(), 0, 0, now.Location()); !until.After(now) {
			until = until.AddDate(0, 0, 1)
		}
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			until = t
		}
	}
	switch {
	case until.IsZero():
		return until, usagef(`--until takes a duration (90m), a time of day (18:30) or a date and time ("2030-01-31 06:00"), and was given %q`, text)
	case !until.After(now):
		return until, usagef("--until %s is in the past", text)
	}
	return until, nil
}

// parallelDrains is how many sites are drained at once.
const parallelDrains = 16

func (d *deployment) pause(c *cli.Context) (err error) {
	var until time.Time
	ending := "until resume"
	if c.IsSet("until") {
		if until, err = parseUntil(c.String("until"), time.Now()); err != nil {
			return err
		}
		ending = "until " + until.Format(time.RFC3339)
	}
	sites, err := d.unretired(c)
	if err != nil {
		return err
	}
	verb := "paused"
	if c.Bool("drain") {
		verb = "drained and paused"
		d.keepVersions()
	}
	var printing sync.Mutex
	var failed atomic.Bool
	var running errgroup.Group
	running.SetLimit(parallelDrains)
	for _, s := range sites {
		running.Go(func() error {
			var undrained error
			chosen := *s
			if c.Bool("drain") && !c.IsSet("site") {
				s.jobs = slices.DeleteFunc(slices.Clone(s.jobs), func(j *ccd.Job) bool { return isHandedOver(c.Context, j) })
				if left := len(chosen.jobs) - len(s.jobs); left > 0 {
					printing.Lock()
					d.printf("%s: %s already paused, and left alone; name the site with --site to drain them\n", s.ID, howMany(left, "table"))
					printing.Unlock()
				}
			}
			if c.Bool("drain") && len(s.jobs) > 0 {
				undrained = d.drain(c.Context, s, until)
			}
			// A drain that failed has paused its jobs too, so those that are left alone may be unfit as well.
			if c.Bool("drain") && undrained == nil {
				undrained = d.unsettled(c.Context, &chosen)
			}
			// A drain that failed or was interrupted still ends in a pause.
			for _, j := range s.jobs {
				if err := j.Amend(context.WithoutCancel(c.Context), func(p *ccd.Progress) { p.Paused, p.PausedUntil = true, until }); err != nil {
					return err
				}
			}
			printing.Lock()
			defer printing.Unlock()
			if undrained != nil {
				failed.Store(true)
				d.printf("%s: paused %s %s, but NOT drained: %v\n", s.ID, howMany(len(chosen.jobs), "table"), ending, undrained)
			} else if len(s.jobs) > 0 {
				d.printf("%s: %s %s %s\n", s.ID, verb, howMany(len(s.jobs), "table"), ending)
			}
			return nil
		})
	}
	if err := running.Wait(); err != nil || !failed.Load() {
		return err
	}
	return errAttention
}

// isHandedOver reports whether a job is paused and owes nothing, so that another program may have its queue.
func isHandedOver(ctx context.Context, j *ccd.Job) bool {
	p, err := j.Progress(ctx)
	return err == nil && p.IsPaused() && p.PausedUntil.IsZero() && !owes(p) &&
		!slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool { return t.Waiting > 0 })
}

// owes reports whether a job has a prune or a reconcile to finish.
func owes(p *ccd.Progress) bool {
	return p.Unpruned || slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool { return t.Walk != nil && t.Walk.Reason != ccd.Load })
}

// unretired is selected less the retired sites. Unlike active, it needs no site's password.
func (d *deployment) unretired(c *cli.Context) (sites []*site, err error) {
	chosen, err := d.selected(c)
	if err != nil {
		return nil, err
	}
	states, err := d.states(c.Context, chosen)
	for i, state := range states {
		if !state.Retired {
			sites = append(sites, chosen[i])
		} else if c.IsSet("site") {
			return nil, retiredProblem(state.Site)
		}
	}
	return sites, err
}

// drainPasses is how often a site's jobs are caught up, since the rows of one may wait for those of another.
const drainPasses = 3

// drain leaves each job paused with nothing owed: every pruned change is in
// MySQL, and every applied change is pruned. Whoever comes next starts at the queue's head.
func (d *deployment) drain(ctx context.Context, s *site, until time.Time) error {
	session := &link{d: d, gate: &gate{site: s, mode: binding}}
	defer session.close()
	if _, err := session.source(ctx); err != nil {
		return err
	}
	for pass := 1; ; pass++ {
		var faults []error
		for _, j := range s.jobs {
			faults = append(faults, d.drainJob(ctx, session, j, until))
		}
		waiting, err := session.release(ctx, s.jobs)
		switch err = cmp.Or(errors.Join(faults...), err); {
		case err != nil || len(waiting) == 0:
			return err
		case pass == drainPasses:
			return &ccd.Problem{
				Table: waiting[0].Spec.Name, What: "rows that are pruned still wait for a foreign key to be met",
				Remedy: "Drain the table at the key's other end too, and see that the source has the parent rows",
			}
		}
	}
}

// unsettled fails if changes that are pruned are not in MySQL, since whoever comes next will never see them.
func (d *deployment) unsettled(ctx context.Context, s *site) error {
	states, err := d.states(ctx, []*site{s})
	if err != nil {
		return err
	}
	for _, j := range s.jobs {
		p, err := j.Progress(ctx)
		if err != nil {
			return err
		}
		for _, t := range j.Spec.Tables {
			switch {
			case states[0].Rejects[t.Name] > 0:
				return &ccd.Problem{Table: t.Name, What: "it has rejects", Remedy: "Settle them with rejects retry or rejects discard"}
			case p.Table(t.Name).NeedsRepair:
				return &ccd.Problem{Table: t.Name, What: "it needs repair", Remedy: "Run verify --repair"}
			}
		}
	}
	return nil
}

func (d *deployment) drainJob(ctx context.Context, session *link, j *ccd.Job, until time.Time) error {
	if err := j.Amend(ctx, func(p *ccd.Progress) { p.Paused = false }); err != nil {
		return err
	}
	started := time.Now()
	var elapsed time.Duration
	// older bounds how much is still queued from before the drain began.
	older := int64(math.MaxInt64)
	step := func(ctx context.Context, src ccd.Source) (ccd.Result, error) {
		elapsed = time.Since(started)
		return j.Step(ctx, src)
	}
	return session.turns(ctx, step, func(r ccd.Result) (paused bool, err error) {
		if w := r.Warning; w != nil {
			d.log.Warn(w.Fault(), "site", j.Site.ID, "remedy", w.Remedy)
		}
		if r.Paused {
			return false, &ccd.Problem{Class: ccd.Held, Table: j.Spec.Name, What: "it was paused by someone else meanwhile", Remedy: "Run pause --drain again"}
		}
		// A busy site's queue is never empty, so it is enough to have reached the changes made since the drain began.
		// Their age alone cannot tell, since the site's clock may have gone back.
		moved := r.Changes > 0 && r.After == 0
		if moved {
			older = min(older-int64(r.Changes), r.Backlog)
		}
		if reached := moved && older <= 0 && r.Lag < elapsed; r.More && !reached {
			return false, nil
		}
		// The test and the pause are one commit, so no other process applies a batch between them.
		err = j.Amend(ctx, func(p *ccd.Progress) {
			if paused = !owes(p); paused {
				p.Paused, p.PausedUntil = true, until
			}
		})
		return paused, err
	})
}

func (d *deployment) resume(c *cli.Context) error {
	ctx := c.Context
	sites, err := d.unretired(c)
	if err != nil {
		return err
	}
	for _, s := range sites {
		resumed := 0
		for _, j := range s.jobs {
			p, err := j.Progress(ctx)
			if err == nil && p.Paused {
				resumed++
				err = j.Amend(ctx, func(p *ccd.Progress) { p.Paused, p.PausedUntil = false, time.Time{} })
			}
			if err != nil {
				return err
			}
		}
		text := "nothing was paused"
		if resumed > 0 {
			text = "resumed " + howMany(resumed, "table")
		}
		known, err := d.store.Binding(ctx, s.ID)
		if err == nil && known.Refused != nil {
			text, err = text+", and the sign-on will be tried once more", d.store.SetRefused(ctx, s.ID, nil)
		}
		if err != nil {
			return err
		}
		d.printf("%s: %s\n", s.ID, text)
	}
	return nil
}
