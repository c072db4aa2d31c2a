package app

import (
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/export"
	"github.com/ccdgen/ccdgen/runtime/internal/flatfile/record"
)

func exportCommand(p *program) *cli.Command {
	return &cli.Command{
		Name:  "export",
		Usage: "write the histories as flat files for DataStage",
		Description: "Each change goes into one file, in DIR/SITE, whatever crashes. A clean end leaves a\n" +
			"TABLE.STOPPED flag for each table.\n\nExample: app export --dir out --records multiple --follow",
		Flags: append(selectionFlags(),
			&cli.StringFlag{Name: "dir", Usage: "write each site's files to a folder of its own in `DIR`"},
			&cli.StringFlag{Name: "records", Value: "single", Usage: "the `FORM`: single, or multiple for an update as a B and an A record"},
			&cli.StringFlag{Name: "name", Value: "default", Usage: "the bookmark's `NAME`; each folder needs its own"},
			&cli.IntFlag{Name: "rows", Value: 100_000, Usage: "finish a file at `N` changes"},
			&cli.DurationFlag{Name: "every", Value: time.Minute, Usage: "with --follow, finish a file once a change has waited for `TIME`"},
			&cli.BoolFlag{Name: "follow", Usage: "go on until SIGTERM or an interrupt"},
		),
		Action: p.action(needSetup, exportHistories),
	}
}

var recordForms = map[string]record.Form{"single": record.Single, "multiple": record.Multiple}

func exportHistories(d *deployment, c *cli.Context) error {
	form, knownForm := recordForms[strings.ToLower(c.String("records"))]
	options := export.Options{
		Dir: c.String("dir"), Name: c.String("name"), Form: form,
		Rows: c.Int("rows"), Every: c.Duration("every"), Follow: c.Bool("follow"),
		Hardened: func(path string) { d.printf("%s\n", path) },
	}
	switch {
	case options.Dir == "":
		return usagef("name the folder with --dir")
	case !knownForm:
		return usagef("--records must be single or multiple")
	case !deploy.IsPlainName(options.Name):
		return usagef("--name must be 1 to 32 letters, digits, _ or -")
	case options.Rows < 1 || options.Every < 0:
		return usagef("--rows must be above zero, and --every cannot be negative")
	}
	sites, err := d.sites.Selected(selectionOf(c))
	if err != nil {
		return err
	}
	return conclude(export.Run(c.Context, d.config, d.sites.Target.Store, d.log, sites, options))
}
