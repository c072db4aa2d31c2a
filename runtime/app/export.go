package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/flatfile/record"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/shape"
)

// recorded is a history, whatever its row's type.
type recorded interface {
	SourceFields() []string
	LastID(ctx context.Context, target ccd.Reader, site *ccd.Site) (int64, error)
	Read(ctx context.Context, target ccd.Reader, site *ccd.Site, after int64, limit int) ([]shape.Recorded, error)
}

func (p *program) exportCommand() *cli.Command {
	return &cli.Command{
		Name:  "export",
		Usage: "write the histories as flat files for DataStage",
		Description: "Each change goes into one file, in DIR/SITE, whatever crashes. A clean end leaves a\n" +
			"TABLE.STOPPED flag for each table.\n\nExample: app export --dir out --records multiple --follow",
		Flags: append(selectionFlags(),
			&cli.StringFlag{Name: "dir", Usage: "write each site's files to a folder of its own in `DIR`"},
			&cli.StringFlag{Name: "records", Value: "single", Usage: "the `FORM`: single, or multiple for an update as a B and an A record"},
			&cli.StringFlag{Name: "name", Value: "default", Usage: "the bookmark's `NAME`; each folder needs its own"},
			&cli.IntFlag{Name: "rows", Value: 100_000, Usage: "harden a file at `N` changes"},
			&cli.DurationFlag{Name: "every", Value: time.Minute, Usage: "with --follow, harden a file once a change has waited for `TIME`"},
			&cli.BoolFlag{Name: "follow", Usage: "go on until SIGTERM or an interrupt"},
		),
		Action: p.action(needSetup, (*deployment).export),
	}
}

// exporter is one export command.
type exporter struct {
	*deployment
	name    string
	dialect record.Dialect
	rows    int
	every   time.Duration
	marks   *mysql.Bookmarks
	// troubled is true once changes were found deleted before their export.
	troubled bool
}

func (d *deployment) export(c *cli.Context) error {
	x := &exporter{deployment: d, name: c.String("name"), rows: c.Int("rows"), every: c.Duration("every")}
	x.dialect.Form = map[string]record.Form{"single": record.Single, "multiple": record.Multiple}[strings.ToLower(c.String("records"))]
	switch {
	case c.String("dir") == "":
		return usagef("name the folder with --dir")
	case x.dialect.Form == record.Either:
		return usagef("--records must be single or multiple")
	case !plainName.MatchString(x.name):
		return usagef("--name must be 1 to 32 letters, digits, _ or -")
	case x.rows < 1 || x.every < 0:
		return usagef("--rows must be above zero, and --every cannot be negative")
	}
	sites, err := d.selected(c)
	if err != nil {
		return err
	}
	outlets, err := x.outlets(sites, c.String("dir"))
	if err != nil {
		return err
	}
	for {
		err = x.session(c.Context, outlets, c.Bool("follow"))
		if !c.Bool("follow") || !ccd.Is(err, ccd.Retry) || c.Err() != nil {
			break
		}
		d.log.Error("the export will go on from its bookmarks", "error", err)
		_ = rest(c.Context, d.config.Interval) // the next session ends at once if this does
	}
	if err == nil && x.troubled {
		return errAttention
	}
	return err
}

// session exports for as long as it holds the bookmarks.
func (x *exporter) session(ctx context.Context, outlets []*outlet, follow bool) (err error) {
	// Following ends by a signal, after which what is recorded is still written.
	work := ctx
	if follow {
		work = context.WithoutCancel(ctx)
	}
	if x.marks, err = x.store.OpenBookmarks(work, x.name); err != nil {
		return err
	}
	defer x.marks.Close()
	each := func(do func(*outlet) error) error {
		for _, o := range outlets {
			if err := do(o); err != nil {
				o.mayHaveFailed = true
				x.report(work, o.task(), err)
				if p, ok := errors.AsType[*ccd.Problem](err); ok {
					p.Site, p.Table = o.site.ID, o.table.Name
				}
				return err
			}
		}
		return nil
	}
	drain := func(all bool) error {
		return each(func(o *outlet) error {
			err := o.drain(work, all)
			// While changes wait for a threshold, nothing has shown that they can be written.
			if err == nil && o.mayHaveFailed && o.waiting.IsZero() {
				o.mayHaveFailed = false
				x.report(work, o.task(), nil)
			}
			return err
		})
	}
	err = each(func(o *outlet) error { return o.resume(work) })
	for err == nil && follow && ctx.Err() == nil {
		err = drain(false)
		// The pause is capped so that MySQL never takes the bookmarks' session for a dead one.
		_ = rest(ctx, min(x.config.Interval, cmp.Or(x.every, x.config.Interval), time.Minute))
	}
	if err == nil {
		err = drain(true)
	}
	if err == nil {
		err = each((*outlet).flagStopped)
	}
	return err
}

func (x *exporter) outlets(sites []*site, dir string) (outlets []*outlet, err error) {
	plain := func(name string) bool {
		return filepath.IsLocal(name) && name != "." && !strings.ContainsAny(name, `/\`)
	}
	taken := map[string]bool{}
	for _, s := range sites {
		for _, j := range s.jobs {
			for _, t := range j.Spec.Outputs() {
				history, ok := t.Shape.(recorded)
				if !ok {
					continue
				}
				path := strings.ToLower(s.ID + "/" + t.Source.Name)
				if !plain(s.ID) || !plain(t.Source.Name) || taken[path] {
					return nil, usagef("site %q and table %q cannot name files of their own; export the others with --site and --table", s.ID, t.Source.Name)
				}
				taken[path] = true
				outlets = append(outlets, &outlet{exporter: x, site: &s.Site, table: t, history: history, dir: filepath.Join(dir, s.ID), mayHaveFailed: true})
			}
		}
	}
	if len(outlets) == 0 {
		return nil, usagef("no chosen table has the shape history; give it to one in ccdgen.yaml")
	}
	return outlets, nil
}

// recordColumns lays a record out as the source table is, with NULL for the columns that MySQL does not get.
func recordColumns(t *ccd.Table, fields []string) []record.Column {
	mapped := record.Columns(slices.DeleteFunc(slices.Clone(t.Source.Columns), func(c ccd.Column) bool { return c.Target == "" }))
	columns := make([]record.Column, len(fields))
	for i, name := range fields {
		if columns[i] = (record.Column{Name: name, Kind: record.Skipped}); len(mapped) > 0 && mapped[0].Name == name {
			columns[i], mapped = mapped[0], mapped[1:]
		}
	}
	return columns
}
