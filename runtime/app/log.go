package app

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

func logFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "debug", Usage: "log every mini-cycle"},
		&cli.StringFlag{Name: "log-format", Value: "text", Usage: "log in this `FORMAT`: text or json"},
	}
}

func (p *program) logger(c *cli.Context) *slog.Logger {
	options := &slog.HandlerOptions{}
	if setIn(c, "debug").Bool("debug") {
		options.Level = slog.LevelDebug
	}
	if setIn(c, "log-format").String("log-format") == "json" {
		return slog.New(slog.NewJSONHandler(p.stderr, options))
	}
	return slog.New(slog.NewTextHandler(p.stderr, options))
}

// debugged gives the site and name of each job that --debug-job names, and fails for a value that names none.
func (d *deployment) debugged() (map[jobID]bool, error) {
	jobs := map[jobID]bool{}
	for _, text := range d.debugJobs {
		slash := strings.LastIndex(text, "/")
		at := slices.IndexFunc(d.sites, func(s *site) bool { return slash > 0 && s.ID == text[:slash] })
		found := false
		for i := 0; at >= 0 && i < len(d.sites[at].jobs); i++ {
			if spec := d.sites[at].jobs[i].Spec; isNamed(spec, text[slash+1:]) {
				found, jobs[jobID{text[:slash], spec.Name}] = true, true
			}
		}
		if !found {
			return jobs, usagef("--debug-job %q is not SITE/TABLE for a job that status lists", text)
		}
	}
	return jobs, nil
}
