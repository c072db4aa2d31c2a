// Package introspect takes snapshots: of an IBM i from QSYS2 or from DDL files,
// and of MySQL from information_schema. It imports no driver.
package introspect

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/ddl"
)

// Group takes a group's snapshot: its application tables, which must exist, and
// those of its change tables that do. It reads db or, if db is nil, the group's
// DDL files, whose paths are relative to dir. Both give the same snapshot.
func Group(ctx context.Context, db *sql.DB, dir string, g *config.Group) (s *catalog.Source, warnings []string, err error) {
	missing := "is not in the catalog; check its name and library, and the user's authority to it"
	if db != nil {
		s, err = Source(ctx, db, namesOf(g))
	} else {
		s, warnings, err = fromDDL(dir, g)
		missing = "is not defined in the group's DDL files; check its name and library"
	}
	if err != nil {
		return nil, warnings, err
	}

	var errs []error
	for _, t := range g.Tables {
		if s.Table(t.Library, t.Name) != nil {
			continue
		}
		why := missing
		if db != nil {
			why += SpellingHint(t.Library, t.Name)
		}
		errs = append(errs, fmt.Errorf("table %s.%s of group %s (line %d of the config) %s", t.Library, t.Name, g.Name, t.Line, why))
	}
	if len(errs) > 0 {
		return nil, warnings, errors.Join(errs...)
	}
	if db != nil {
		if err := checkSpelling(dir, g, s); err != nil {
			return nil, warnings, err
		}
	}
	for _, wanted := range g.Tables {
		if t := s.Table(wanted.Library, wanted.Name); t.Members > 1 && len(wanted.Members) == 0 {
			warnings = append(warnings, fmt.Sprintf("table %s.%s has %d members, and SQL reads only the first", t.Library, t.Name, t.Members))
		}
	}
	unnamed, err := noteJournals(ctx, db, dir, g, s)
	if err != nil {
		return nil, warnings, err
	}
	return s, append(warnings, unnamed...), nil
}

func fromDDL(dir string, g *config.Group) (*catalog.Source, []string, error) {
	if len(g.DDL) == 0 {
		return nil, nil, fmt.Errorf("group %s has no DDL files; give it \"ddl\" or a \"source\"", g.Name)
	}
	var paths []string
	for _, path := range g.DDL {
		if path = filepath.FromSlash(path); !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		paths = append(paths, path)
	}
	library := g.Library
	if library == "" && len(g.Tables) > 0 {
		library = g.Tables[0].Library
	}
	result, err := ddl.Reader{Library: library, Encoding: g.Encoding}.Read(paths...)
	warnings := relevant(result.Warnings, g)
	if err != nil {
		return nil, warnings, err
	}
	return Select(&catalog.Source{Tables: append(result.Tables, result.Views...)}, g), warnings, nil
}

// relevant gives every warning about one of the group's tables, and the gravest few of the others.
func relevant(all []ddl.Warning, g *config.Group) (warnings []string) {
	const mostOthers = 10
	wanted := map[string]bool{}
	for _, t := range g.Tables {
		wanted[t.Name] = true
	}
	slices.SortStableFunc(all, func(a, b ddl.Warning) int { return int(a.Reason - b.Reason) })
	others := 0
	for _, w := range all {
		matters := wanted[w.Table] && w.Reason != ddl.LabelNotUTF8
		if !matters {
			others++
		}
		if matters || others <= mostOthers {
			warnings = append(warnings, w.Text)
		}
	}
	if others > mostOthers {
		warnings = append(warnings, fmt.Sprintf("%d more warnings are about labels, or about source that defines no table of group %s", others-mostOthers, g.Name))
	}
	return warnings
}

func namesOf(g *config.Group) []Name {
	var names []Name
	for _, t := range g.Tables {
		names = append(names, Name{t.Library, t.Name}, Name{t.Capture.Library, t.Capture.Table})
	}
	return names
}

// Select gives those of all's tables that belong in a group's snapshot.
func Select(all *catalog.Source, g *config.Group) *catalog.Source {
	s := &catalog.Source{Version: catalog.Version}
	for _, name := range namesOf(g) {
		if t := all.Table(name.Library, name.Table); t != nil && s.Table(t.Library, t.Name) == nil {
			s.Tables = append(s.Tables, *t)
		}
	}
	s.Sort()
	return s
}
