package app

import (
	"context"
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
