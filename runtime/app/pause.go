package app

import (
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
)

func pauseCommand(p *program) *cli.Command {
	return &cli.Command{
		Name:  "pause",
		Usage: "stop applying changes, in every process and over restarts",
		Description: "Changes stay queued at the sites. Use --drain before another program, such as DataStage,\n" +
			"takes the queues over.\n\nExample: app pause --site S001 --until 2h",
		Flags: append(selectionFlags(),
			&cli.BoolFlag{Name: "drain", Usage: "first apply what is queued, and leave nothing applied but unpruned"},
			&cli.StringFlag{Name: "until", Usage: "resume by itself at `TIME`: 90m, 18:30, \"2030-01-31 06:00\" or RFC 3339"},
		),
		Action: p.action(needSetup, pause),
	}
}

func resumeCommand(p *program) *cli.Command {
	return &cli.Command{
		Name:        "resume",
		Usage:       "end a pause, and try a refused sign-on once more",
		Description: "Example: app resume --site S001",
		Flags:       selectionFlags(),
		Action:      p.action(needSetup, resume),
	}
}

// parseUntil reads a time in now's zone. A time of day is the next such.
func parseUntil(text string, now time.Time) (time.Time, error) {
	var until time.Time
	if d, err := time.ParseDuration(text); err == nil {
		until = now.Add(d)
	}
	if t, err := time.Parse("15:04", text); err == nil {
		until = time.Date(now.Year(), now.Month(), now.Day(), t.Hour(), t.Minute(), 0, 0, now.Location())
		if !until.After(now) {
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

func pause(d *deployment, c *cli.Context) (err error) {
	var until time.Time
	ending := "until resume"
	if c.IsSet("until") {
		until, err = parseUntil(c.String("until"), time.Now())
		if err != nil {
			return err
		}
		ending = "until " + until.Format(time.RFC3339)
	}
	sites, err := d.sites.Unretired(c.Context, selectionOf(c))
	if err != nil {
		return err
	}
	report := &pauseReport{program: d.program, verb: "paused", ending: ending}
	if c.Bool("drain") {
		report.verb = "drained and paused"
	}
	pausing := site.Pause{
		Target: d.sites.Target, Log: d.log, Until: until, Drain: c.Bool("drain"), SpareHandedOver: !c.IsSet("site"),
		Spared: report.spared, Done: report.done,
	}
	err = pausing.Run(c.Context, sites)
	return conclude(!report.undrained, err)
}

// pauseReport prints a line for each site as it ends, from any goroutine.
type pauseReport struct {
	*program
	verb, ending string

	mu        sync.Mutex
	undrained bool
}

func (r *pauseReport) spared(s *site.Site, jobs int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.printf("%s: %s already paused, and left alone; name the site with --site to drain them\n", s.ID, progress.HowMany(jobs, "table"))
}

func (r *pauseReport) done(s *site.Site, jobs int, undrained error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if undrained != nil {
		r.undrained = true
		r.printf("%s: paused %s %s, but NOT drained: %v\n", s.ID, progress.HowMany(len(s.Jobs), "table"), r.ending, undrained)
	} else if jobs > 0 {
		r.printf("%s: %s %s %s\n", s.ID, r.verb, progress.HowMany(jobs, "table"), r.ending)
	}
}

func resume(d *deployment, c *cli.Context) error {
	sites, err := d.sites.Unretired(c.Context, selectionOf(c))
	if err != nil {
		return err
	}
	for _, s := range sites {
		resumed, err := site.Resume(c.Context, s)
		if err != nil {
			return err
		}
		wasRefused, err := site.ForgetRefusal(c.Context, d.sites.Target, s)
		if err != nil {
			return err
		}
		text := "nothing was paused"
		if resumed > 0 {
			text = "resumed " + progress.HowMany(resumed, "table")
		}
		if wasRefused {
			text += ", and the sign-on will be tried once more"
		}
		d.printf("%s: %s\n", s.ID, text)
	}
	return nil
}
