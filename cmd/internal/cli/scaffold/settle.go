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

// settle generates from the draft, and gives up what is refused until the rest
// works, so that the generator's rules have no second copy here. files holds
// go.mod and the DDL, and gets the config and the snapshots. site is nil for DDL.
func (d *draft) settle(ctx context.Context, site *sql.DB, files map[string][]byte) error {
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
	for {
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
		err = generate(stage, cfg, files[snapshotFile])
		if refusals, ok := errors.AsType[generator.Refusals](err); !ok || !d.giveUp(refusals) {
			return err
		}
	}
}

// checkOptions generates a table that has nothing wrong with it. What is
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
	err = generate(stage, cfg, (&catalog.Source{Tables: []catalog.Table{plain}}).Encode())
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
	used.Tables = slices.DeleteFunc(slices.Clone(used.Tables), func(m catalog.TargetTable) bool {
		return !slices.ContainsFunc(d.replicated(), func(t *table) bool { return t.target() == m.Name })
	})
	files[targetFile] = used.Encode()
	return os.WriteFile(filepath.Join(stage, targetFile), files[targetFile], 0o666)
}

func generate(stage string, cfg *config.Config, snapshot []byte) error {
	if err := os.WriteFile(filepath.Join(stage, snapshotFile), snapshot, 0o666); err != nil {
		return err
	}
	_, err := generator.Generate(cfg)
	return err
}

// giveUp excludes the refused columns or, where a table has none that it can do
// without, leaves it out. It reports whether anything changed.
func (d *draft) giveUp(refusals generator.Refusals) (changed bool) {
	for _, t := range d.replicated() {
		excluded, reason := len(t.Excluded), ""
		if t.existing != nil && t.refused == nil {
			t.noteRefusals(refusals)
		}
		for _, r := range refusals {
			switch earlier := slices.IndexFunc(t.Excluded, func(e exclusion) bool { return e.Column == r.Column }); {
			case r.Library != t.Library || r.Table != t.Name, earlier >= excluded:
			case r.Column == "":
				reason = cmp.Or(reason, r.Text)
			case earlier >= 0 || slices.Contains(t.Keys[0].Columns, r.Column):
				reason = cmp.Or(reason, "column "+r.Column+": "+r.Text)
			default:
				t.Excluded = append(t.Excluded, exclusion{r.Column, r.Text, true})
			}
		}
		// The table's own refusal may end with a column that was just excluded.
		if len(t.Excluded) == excluded {
			t.LeftOut = reason
		}
		if t.LeftOut != "" && t.existing != nil {
			// Its remedies are ALTERs, after which the whole mapping is wanted.
			t.LeftOut = strings.Join(t.refused, ". Also, ")
			t.Excluded = slices.DeleteFunc(t.Excluded, func(e exclusion) bool { return e.refused })
		}
		changed = changed || len(t.Excluded) > excluded || t.LeftOut != ""
	}
	return changed
}

func (t *table) noteRefusals(refusals generator.Refusals) {
	for _, r := range refusals {
		switch {
		case r.Library != t.Library || r.Table != t.Name:
		case r.Column == "":
			t.refused = append(t.refused, r.Text)
		default:
			t.refused = append(t.refused, "column "+r.Column+": "+r.Text)
		}
	}
}
