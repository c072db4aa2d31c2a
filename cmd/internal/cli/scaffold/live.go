package scaffold

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

// Database is a live catalog.
type Database struct {
	// Written is the address as the user gave it, which may hold a password.
	Written string
	// Open signs on. Create calls it once, and closes what it gives.
	Open func(context.Context) (*sql.DB, error)
}

// ReadError is a database that failed, where the options were sound.
type ReadError struct {
	flag string
	err  error
}

func (e ReadError) Error() string { return e.flag + ": " + e.err.Error() }

func (e ReadError) Unwrap() error { return e.err }

func (d *Database) open(ctx context.Context, flag string) (*sql.DB, error) {
	if d == nil {
		return nil, nil
	}
	db, err := d.Open(ctx)
	if err != nil {
		return nil, ReadError{flag, err}
	}
	return db, nil
}

func (o Options) patterns() ([]introspect.Pattern, error) {
	var patterns []introspect.Pattern
	var errs []error
	for _, written := range o.Tables {
		if o.Source == nil && !strings.ContainsAny(written, "./") {
			written = "*." + strings.TrimSpace(written) // most source names no library
		}
		p, err := introspect.ParsePattern(written)
		patterns, errs = append(patterns, p), append(errs, err)
	}
	return patterns, errors.Join(errs...)
}

// read gives the tables of the DDL or, if site is not nil, those of its catalog.
func (o Options) read(ctx context.Context, site *sql.DB) (input, error) {
	if site == nil {
		return o.readDDL()
	}
	tables, err := o.readCatalog(ctx, site)
	return input{tables: tables}, err
}

// readCatalog gives the tables that fit the patterns, with the change tables that bear their names.
func (o Options) readCatalog(ctx context.Context, site *sql.DB) ([]catalog.Table, error) {
	patterns, err := o.patterns()
	if err != nil {
		return nil, err
	}
	var names []introspect.Name
	var errs []error
	for _, p := range patterns {
		found, err := p.Find(ctx, site)
		if err != nil {
			return nil, ReadError{"--dsn", err}
		}
		if names = append(names, found...); len(found) == 0 {
			errs = append(errs, fmt.Errorf("no table or physical file fits %s; check the names, and the user's authority%s", p, introspect.SpellingHint(p.String())))
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	source, err := introspect.Source(ctx, site, names)
	if err != nil {
		return nil, ReadError{"--dsn", err}
	}
	names = nil
	for _, t := range source.Tables {
		for _, name := range []string{t.Name, t.SystemName} {
			if name != "" && o.Capture == "liveaudit" {
				names = append(names, introspect.Name{Library: o.ChangeLibrary, Table: name})
			}
		}
	}
	changeTables, err := introspect.Source(ctx, site, names)
	if err != nil {
		return nil, ReadError{"--dsn", err}
	}
	for _, t := range changeTables.Tables {
		if source.Table(t.Library, t.Name) == nil {
			source.Tables = append(source.Tables, t)
		}
	}
	return source.Tables, nil
}

// noteUnjournaled marks the replicated tables that are to be read from a journal, and have none at the site.
func (d *draft) noteUnjournaled(ctx context.Context, site *sql.DB) error {
	if site == nil || d.Capture != "journal" {
		return nil
	}
	var tables []catalog.Table
	for _, t := range d.replicated() {
		tables = append(tables, t.Table)
	}
	names, err := introspect.Unjournaled(ctx, site, tables)
	if err != nil {
		return ReadError{"--dsn", err}
	}
	for _, t := range d.replicated() {
		t.unjournaled = slices.Contains(names, introspect.Name{Library: t.Library, Table: t.Name})
	}
	return nil
}

// changeTableOf finds the table of t's SQL or system name in the change library.
func (d *draft) changeTableOf(t *catalog.Table, source *catalog.Source) *catalog.Table {
	if t.Library == d.ChangeLibrary {
		return nil
	}
	if change := source.Table(d.ChangeLibrary, t.Name); change != nil {
		return change
	}
	return source.Table(d.ChangeLibrary, t.SystemName)
}

// isChangeTable recognises a change table that came with the tables: by its
// audit columns, or by a table of its name in another library.
func (d *draft) isChangeTable(source *catalog.Source, t *catalog.Table) bool {
	return t.Library == d.ChangeLibrary && (t.Column("AUD_TS") != nil && t.Column("AUD_ENTTYP") != nil ||
		slices.ContainsFunc(source.Tables, func(other catalog.Table) bool {
			change := d.changeTableOf(&other, source)
			return change != nil && change.Name == t.Name
		}))
}

// adoptChangeTable takes the audit columns from among those that t's change table
// has and t lacks, and reports whether there is one. A column that has another name
// than usual must be the only one of its type; generation names what is still missing.
func (d *draft) adoptChangeTable(t *table, source *catalog.Source) bool {
	change := d.changeTableOf(&t.Table, source)
	if change == nil {
		return false
	}
	if change.Name != t.Name && change.SystemName != t.Name {
		t.ChangeTable = t.SystemName
	}
	find := func(usual, otherwise string, fits func(catalog.Column) bool) string {
		var found []string
		for _, c := range change.Columns {
			if t.Column(c.Name) == nil && fits(c) {
				found = append(found, c.Name)
			}
		}
		switch {
		case slices.Contains(found, usual):
			return ""
		case len(found) == 1:
			return found[0]
		}
		return otherwise
	}
	if change.Column("AUD_TS") == nil || t.Timestamp != "" {
		t.Timestamp = find("AUD_TS", "", func(c catalog.Column) bool { return c.Type == catalog.Timestamp })
	}
	if change.Column("AUD_ENTTYP") == nil || t.EntryType != "" {
		t.EntryType = find("AUD_ENTTYP", "", func(c catalog.Column) bool {
			return (c.Type == catalog.Char || c.Type == catalog.VarChar) && c.Length == 2
		})
	}
	if !d.NoSequence {
		t.Sequence = find("AUD_SEQ", "none", func(c catalog.Column) bool { return c.Identity })
	}
	return true
}

var plainSimulator = regexp.MustCompile(`^(sim:|sql:ccdsim:)([^?]*)$`)

var onlyVariable = regexp.MustCompile(`^(db2:|sim:|sql:[\w./-]+:)?\$\{\w+\}$`)

// nameDatabases chooses the addresses that are written to the config, and gives the
// variables that it made up. No address is searched for its password: only a lone
// variable and a simulator's plain path are known to hold none. deploy.yaml
// never gets the source, since a first trial would prune its change tables.
func (d *draft) nameDatabases(o Options) (variables []string) {
	name := func(written, variable string) string {
		if onlyVariable.MatchString(written) {
			return written
		}
		variables = append(variables, variable)
		return "${" + variable + "}"
	}
	if o.Source != nil {
		written := strings.TrimSpace(o.Source.Written)
		if m := plainSimulator.FindStringSubmatch(written); m != nil && !strings.Contains(written, "${") {
			d.Source = m[1] + pathFrom(filepath.Join(o.Dir, "schemas"), m[2])
		} else {
			d.Source = name(written, "SOURCE_DSN")
		}
	}
	if o.Target != nil {
		d.Target = name(strings.TrimSpace(o.Target.Written), "MYSQL_DSN")
	}
	return variables
}

// pathFrom gives the path by which dir reaches file. One that is absolute stays so.
func pathFrom(dir, file string) string {
	if !filepath.IsAbs(file) {
		dir, _ = filepath.Abs(dir)
		file, _ = filepath.Abs(file)
		if relative, err := filepath.Rel(dir, file); err == nil {
			file = relative
		}
	}
	return filepath.ToSlash(file)
}
