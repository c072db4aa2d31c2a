package introspect

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// noteJournals gives each table of capture kind journal its journal, if the
// config alone would choose another. So a project that works gets the snapshot that it had.
//
// A journal names its job, and that name keys the job's stored position. So where
// the catalog names none, or db is nil, the last snapshot's journal is kept.
func noteJournals(ctx context.Context, db *sql.DB, dir string, g *config.Group, s *catalog.Source) (warnings []string, err error) {
	last, err := catalog.ReadSource(filepath.Join(dir, g.Name+".json"))
	if err != nil {
		last = &catalog.Source{} // it is about to be replaced
	}
	live := journalReader{db: db, libraries: map[string]map[string]catalog.Journal{}}
	var unnamed []string
	for _, wanted := range g.Tables {
		t := s.Table(wanted.Library, wanted.Name)
		if wanted.Capture.Kind != "journal" || t.View {
			continue
		}
		var found catalog.Journal
		if db != nil {
			if found, err = live.journalOf(ctx, t); err != nil {
				return nil, fmt.Errorf("table %s.%s: %w", t.Library, t.Name, err)
			}
		}
		known := found != catalog.Journal{}
		if was := last.Table(t.Library, t.Name); !known && was != nil {
			found = was.Journal
		}
		library, name := wanted.JournalFor(found.Library, found.Name)
		if plainLibrary, plainName := wanted.JournalOf(); library != plainLibrary || name != plainName {
			t.Journal = found
		}
		if db != nil && !known {
			unnamed = append(unnamed, fmt.Sprintf("%s.%s is taken to be in %s/%s", t.Library, t.Name, library, name))
		}
	}
	if len(unnamed) == 0 {
		return nil, nil
	}
	const shown = 3
	if more := len(unnamed) - shown; more > 0 {
		unnamed = append(unnamed[:shown], fmt.Sprintf("and likewise %d more", more))
	}
	return []string{"the catalog names no journal for a table that is not journaled, or whose journal the profile may not see: " +
		strings.Join(unnamed, ", ")}, nil
}

// Unjournaled gives those of the tables for which the catalog names no journal. The profile may only be unable to see it.
func Unjournaled(ctx context.Context, db *sql.DB, tables []catalog.Table) (names []Name, err error) {
	live := journalReader{db: db, libraries: map[string]map[string]catalog.Journal{}}
	for _, t := range tables {
		found, err := live.journalOf(ctx, &t)
		if err != nil {
			return nil, fmt.Errorf("table %s.%s: %w", t.Library, t.Name, err)
		}
		if found == (catalog.Journal{}) {
			names = append(names, Name{t.Library, t.Name})
		}
	}
	return names, nil
}

// journalReader asks for each library once, since the view is slow.
type journalReader struct {
	db *sql.DB
	// libraries holds the journal of each file, by system names.
	libraries map[string]map[string]catalog.Journal
}

// journalOf gives the zero value if the catalog names no journal, or refuses to say.
func (r journalReader) journalOf(ctx context.Context, t *catalog.Table) (catalog.Journal, error) {
	var systemLibrary, systemName text
	if err := query(ctx, r.db, "db2-system-names", []any{t.Library, t.Name}, []any{&systemLibrary, &systemName}, func() {}); err != nil {
		return catalog.Journal{}, err
	}
	files, asked := r.libraries[string(systemLibrary)]
	if !asked {
		files = map[string]catalog.Journal{}
		r.libraries[string(systemLibrary)] = files
		var file, library, name text
		err := query(ctx, r.db, "db2-journals", []any{string(systemLibrary)}, []any{&file, &library, &name}, func() {
			files[string(file)] = catalog.Journal{Library: string(library), Name: string(name)}
		})
		if err != nil && !isRefusal(err) {
			return catalog.Journal{}, err
		}
	}
	found := files[string(systemName)]
	// A library that has a long name goes by it in the config, in deploy.yaml and in the job's name.
	if found.Library == string(systemLibrary) {
		found.Library = t.Library
	}
	return found, nil
}

// isRefusal reports whether the machine lacks a catalog view, or keeps the profile from it.
// A view over a service fails in that routine, with class 38.
func isRefusal(err error) bool {
	var failure interface{ SQLState() string }
	return errors.As(err, &failure) && (strings.HasPrefix(failure.SQLState(), "42") || strings.HasPrefix(failure.SQLState(), "38"))
}
