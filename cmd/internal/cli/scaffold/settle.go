package scaffold

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/output"
	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

// settle puts the draft to the generator, and gives up what is refused until the rest
// works, so that the generator's rules have no second copy here. files holds
// go.mod and the DDL, and gets the config and the snapshots. site is nil for DDL.
func (d *draft) settle(ctx context.Context, o Options, site *sql.DB, files map[string][]byte) error {
	const step = "Checking the tables"
	o.progress(step, 0, 1)
	stage, err := os.MkdirTemp("", "ccdgen-init-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	staged := map[string][]byte{}
	for name, text := range files {
		staged[filepath.Join(stage, name)] = text
	}
	if err := output.Replace(staged); err != nil {
		return err
	}
	if err := d.checkOptions(stage); err != nil {
		return err
	}
	// Tables are only given up, so the first round reads all that any needs.
	var all *catalog.Source
	for round := 1; ; round++ {
		o.progress(step, round, round+2) // the last round is known only when it is over
		cfg, err := d.writeConfig(stage, files)
		if err != nil {
			return err
		}
		if all == nil {
			if all, _, err = introspect.Group(ctx, site, cfg.Dir, &cfg.Groups[0]); err != nil && site != nil {
				return ReadError{"--dsn", err}
			} else if err != nil {
				return err
			}
		}
		files[snapshotFile] = introspect.Select(all, &cfg.Groups[0]).Encode()
		if err := d.writeTarget(stage, files); err != nil {
			return err
		}
		err = check(stage, cfg, files[snapshotFile])
		if refusals, ok := errors.AsType[generator.Refusals](err); !ok || !d.giveUp(refusals) {
			return err
		}
	}
}

// checkOptions tries a table that has nothing wrong with it. What is
// refused then is the fault of the capture or the shape, and not of the DDL.
func (d *draft) checkOptions(stage string) error {
	plain := catalog.Table{
		Library: defaultLibrary, Name: "PLAIN",
		Columns: []catalog.Column{{Name: "ID", Type: catalog.Integer}},
		Keys:    []catalog.Key{{Kind: catalog.PrimaryKey, Columns: []string{"ID"}}},
	}
	trial := *d
	trial.Tables = []*table{{Table: plain}}
	cfg, err := trial.writeConfig(stage, map[string][]byte{})
	if err != nil {
		return err
	}
	err = check(stage, cfg, (&catalog.Source{Tables: []catalog.Table{plain}}).Encode())
	refusals, ok := errors.AsType[generator.Refusals](err)
	if !ok {
		return err
	}
	var errs []error
	for _, r := range refusals {
		if r.Table == "" {
			errs = append(errs, fmt.Errorf("%s; see --site-column", r.Text))
			continue
		}
		errs = append(errs, fmt.Errorf("--capture %s with --shape %s: %s", d.Capture, d.Shape, r.Text))
	}
	return errors.Join(errs...)
}

func (d *draft) writeConfig(stage string, files map[string][]byte) (cfg *config.Config, err error) {
	if files[configFile], err = render("ccdgen.yaml", d); err != nil {
		return nil, err
	}
	path := filepath.Join(stage, configFile)
	if err := os.WriteFile(path, files[configFile], 0o666); err != nil {
		return nil, err
	}
	return config.Load(path)
}

// writeTarget takes the snapshot of the existing MySQL tables that are still in use.
func (d *draft) writeTarget(stage string, files map[string][]byte) error {
	if d.mysql == nil {
		return nil
	}
	used := *d.mysql
	targets := names{}
	for _, t := range d.replicated() {
		targets[t.target()] = true
		for _, r := range t.Placed() {
			if r.Lookup != nil {
				targets[r.Lookup.Table] = true
			}
		}
	}
	used.Tables = slices.DeleteFunc(slices.Clone(used.Tables), func(m catalog.TargetTable) bool { return !targets[m.Name] })
	files[targetFile] = used.Encode()
	return os.WriteFile(filepath.Join(stage, targetFile), files[targetFile], 0o666)
}

func check(stage string, cfg *config.Config, snapshot []byte) error {
	if err := os.WriteFile(filepath.Join(stage, snapshotFile), snapshot, 0o666); err != nil {
		return err
	}
	return generator.Check(cfg)
}

// giveUp answers each table's refusals, and reports whether anything changed.
func (d *draft) giveUp(refusals generator.Refusals) (changed bool) {
	byTable := map[introspect.Name]generator.Refusals{}
	for _, r := range refusals {
		name := introspect.Name{Library: r.Library, Table: r.Table}
		byTable[name] = append(byTable[name], r)
	}
	for _, t := range d.replicated() {
		if own := byTable[introspect.Name{Library: t.Library, Table: t.Name}]; own != nil {
			d.answer(t, own)
			changed = true
		}
	}
	return changed
}

// answer excludes the refused columns. Where a table has none that it can do without,
// it tries the record number in place of the key, and last leaves the table out.
func (d *draft) answer(t *table, refusals generator.Refusals) {
	if t.existing != nil && t.refused == nil {
		t.noteRefusals(refusals)
	}
	excluded, reason := len(t.Excluded), ""
	for _, r := range refusals {
		switch earlier := slices.IndexFunc(t.Excluded, func(e exclusion) bool { return e.Column == r.Column }); {
		case earlier >= excluded:
		case r.Column == "":
			reason = cmp.Or(reason, r.Text)
		case earlier >= 0 || slices.Contains(t.key(), r.Column) || t.Column(r.Column) == nil:
			reason = cmp.Or(reason, "column "+r.Column+": "+r.Text)
		default:
			t.Excluded = append(t.Excluded, exclusion{r.Column, r.Text, true})
		}
	}
	switch {
	case len(t.Excluded) > excluded: // the table's own refusal may end with those columns
	case t.existing != nil:
		// Its remedies are ALTERs, after which the whole mapping is wanted.
		t.LeftOut = strings.Join(t.refused, ". Also, ")
		t.Excluded = slices.DeleteFunc(t.Excluded, func(e exclusion) bool { return e.refused })
	case t.keyRefused != "":
		t.LeftOut, t.RecordNumber = t.keyRefused, ""
	case t.RecordNumber == "":
		t.keyRefused, t.RecordNumber = reason, t.freeColumn(defaultRecordNumber, d.Site.Name)
	case slices.Contains(withoutRecordNumbers, d.Capture) && t.MemberColumn == "": // a key does not tell members apart
		t.LeftOut, t.RecordNumber, t.NeedsKey = reason, "", true
	default:
		t.LeftOut = reason
	}
}

// withoutRecordNumbers are the feeds for which a table that was refused its record number is offered a key.
var withoutRecordNumbers = []string{"trigger", "flatfile"}

func (t *table) noteRefusals(refusals generator.Refusals) {
	for _, r := range refusals {
		if r.Column == "" {
			t.refused = append(t.refused, r.Text)
		} else {
			t.refused = append(t.refused, "column "+r.Column+": "+r.Text)
		}
	}
}
