package journal

import (
	"context"
	"fmt"
	"strconv"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Needs says what the feed asks of a site.
func (c *Capture) Needs(tables []*ccd.Table, lacks []string) ibmi.Needs {
	return ibmi.Needs{Journaled: true, NumbersSuffice: true, Examine: c.open(tables, lacks).examine}
}

func (f *feed) examine(ctx context.Context, src ccd.Source) (findings []*ccd.Problem) {
	survey := func(ctx context.Context, src ccd.Source) (err error) {
		findings, err = f.Survey(ctx, src)
		return err
	}
	settings := func(ctx context.Context, src ccd.Source) error {
		return src.Query(ctx, f.SQL.Settings, named("library", f.site.library, "journal", f.Name), func(row value.Image) error {
			findings = append(findings, f.judgeSettings(row)...)
			return nil
		})
	}
	// Each step needs those before it.
	for _, step := range []func(context.Context, ccd.Source) error{f.examineRelease, survey, settings, f.tryReading} {
		if err := step(ctx, src); err != nil {
			return append(findings, ccd.AsProblem(err))
		}
	}
	return findings
}

func (f *feed) examineRelease(ctx context.Context, src ccd.Source) error {
	row, err := ibmi.Row(ctx, src, f.SQL.Release, ccd.Args{})
	if err != nil {
		return err
	}
	version, _ := strconv.Atoi(trimmed(row[0])) // zero is too old
	release, _ := strconv.Atoi(trimmed(row[1]))
	if version > 7 || version == 7 && release >= 3 {
		return nil
	}
	return &ccd.Problem{
		Class: ccd.Schema, What: fmt.Sprintf("the journal feed needs IBM i 7.3 or later, and this is %d.%d", version, release),
		Remedy: "Upgrade, or use capture kind trigger",
	}
}

func (f *feed) judgeSettings(row value.Image) (findings []*ccd.Problem) {
	add := func(found bool, class ccd.Class, what, change string) {
		if found {
			findings = append(findings, &ccd.Problem{
				Class: class, What: "journal " + f.journal() + " " + what, Remedy: "Run CHGJRN JRN(" + f.journal() + ") " + change,
			})
		}
	}
	minimize := trimmed(row[0])
	add(minimize != "" && minimize != "*NONE" && minimize != "NO", ccd.Schema,
		"has minimized entries, which hold only the changed part of a record", "JRNRCV(*GEN) MINENTDTA(*NONE)")
	add(trimmed(row[1]) == "*STANDBY", ccd.Schema, "is on standby, and records no changes", "JRNSTATE(*ACTIVE)")
	add(trimmed(row[2]) == "YES", ccd.Notice,
		"deletes each receiver as it is detached, so every change of receiver is a gap and a reconcile", "DLTRCV(*NO)")
	return findings
}

// tryReading reads the newest entry. Only that shows that the profile has each authority.
func (f *feed) tryReading(ctx context.Context, src ccd.Source) error {
	c, _, err := f.readChain(ctx, src)
	if err != nil {
		return err
	}
	newest, _, err := f.newest(ctx, src, c)
	if err == nil {
		_, err = (&cursor{feed: f, src: src, chain: c, next: newest.place, end: newest.place}).read(ctx, 1)
	}
	if err != nil {
		p := ccd.AsProblem(err)
		p.Remedy = "Give the profile *USE and *OBJEXIST to journal " + f.journal() + ", and *USE to its receivers"
		return p
	}
	return nil
}
