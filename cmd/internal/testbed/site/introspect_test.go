package site_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/introspect"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

var appJournal = catalog.Journal{Library: "JRNLIB", Name: "APPJRN"}

func groupOf(library string, capture config.Capture) *config.Group {
	return &config.Group{Name: "store", Library: library, Tables: []config.Table{{Library: library, Name: "ORDER_HEADER", Capture: capture}}}
}

// siteInJournal is made as ccdsim create makes it, from a snapshot that names the journal.
func siteInJournal(t *testing.T, library string, journal catalog.Journal) (*site.Site, *sql.DB) {
	t.Helper()
	table := catalog.Table{Library: library, Name: "ORDER_HEADER", Journal: journal, Columns: []catalog.Column{{Name: "ID", Type: catalog.Integer}}}
	s, err := site.CreateGroup(filepath.Join(t.TempDir(), "site.db"), *groupOf(library, config.Capture{Kind: "journal"}), []catalog.Table{table})
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	db, err := sql.Open("ccdsim", s.Path)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return s, db
}

func TestASnapshotNamesAJournalOnlyWhereThatChangesTheChoice(t *testing.T) {
	byJournal := func(j config.Journal) config.Capture { return config.Capture{Kind: "journal", Journal: j} }
	for name, c := range map[string]struct {
		atSite, want catalog.Journal
		capture      config.Capture
	}{
		"config names none":        {appJournal, appJournal, byJournal(config.Journal{})},
		"config gives the name":    {appJournal, appJournal, byJournal(config.Journal{Name: "APPJRN"})},
		"config names it":          {atSite: appJournal, capture: byJournal(config.Journal{Library: "JRNLIB", Name: "APPJRN"})},
		"config names another":     {atSite: appJournal, capture: byJournal(config.Journal{Name: "FLEETJRN"})},
		"the schema's own journal": {capture: byJournal(config.Journal{})},
		"another feed":             {atSite: appJournal, capture: config.Capture{Kind: "trigger"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, db := siteInJournal(t, "APPLIB", c.atSite)
			got, warnings, err := introspect.Group(t.Context(), db, t.TempDir(), groupOf("APPLIB", c.capture))
			check(t, err)
			if got.Tables[0].Journal != c.want || len(warnings) > 0 {
				t.Errorf("got %v and warnings %q, want %v", got.Tables[0].Journal, warnings, c.want)
			}
		})
	}
}

type notAuthorized struct{}

func (notAuthorized) Error() string    { return "not authorized" }
func (notAuthorized) SQLState() string { return "42501" }

func TestTheLastJournalIsKeptWhereTheCatalogNamesNone(t *testing.T) {
	for name, hide := range map[string]func(*testing.T, *site.Site){
		"not journaled": func(t *testing.T, s *site.Site) { check(t, s.Command(t.Context(), "ENDJRNPF FILE(APPLIB/ORDER00001)")) },
		"no authority": func(t *testing.T, s *site.Site) {
			t.Cleanup(func() { sim.SetHook(s.Path, nil) })
			sim.SetHook(s.Path, func(_ context.Context, statement string, _ bool) error {
				if strings.Contains(statement, "JOURNALED_OBJECTS") {
					return notAuthorized{}
				}
				return nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, db := siteInJournal(t, "APPLIB", appJournal)
			dir, g := t.TempDir(), groupOf("APPLIB", config.Capture{Kind: "journal"})
			first, _, err := introspect.Group(t.Context(), db, dir, g)
			check(t, err)
			hide(t, s)
			for _, want := range []string{"APPLIB/QSQJRN", "JRNLIB/APPJRN"} {
				got, warnings, err := introspect.Group(t.Context(), db, dir, g)
				check(t, err)
				library, name := g.Tables[0].JournalFor(got.Tables[0].Journal.Library, got.Tables[0].Journal.Name)
				if library+"/"+name != want || len(warnings) != 1 || !strings.HasSuffix(warnings[0], want) {
					t.Errorf("got %s/%s and warnings %q, want %s", library, name, warnings, want)
				}
				check(t, os.WriteFile(filepath.Join(dir, "store.json"), first.Encode(), 0o600))
			}
		})
	}
}

// spelledCatalog is qsys2Rows and more.
func spelledCatalog(t *testing.T, more string) *sql.DB {
	t.Helper()
	db, err := sql.Open("qsys2rows", ":memory:")
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	_, err = db.Exec(qsys2Rows + more)
	check(t, err)
	return db
}

func TestAJournalInALibraryOfALongNameKeepsItsJobsName(t *testing.T) {
	db := spelledCatalog(t, `
		INSERT INTO SYSTABLES VALUES ('A_LONG_SCHEMA', 'ORDER_HEADER', 'A_LON00001', 'ORDER00001', 'T', 'D', NULL);
		INSERT INTO SYSCOLUMNS2 VALUES ('ORDER_HEADER', 1, 'ID', 'ID', 'INTEGER', 4, 9, 0, NULL, NULL, 'N', 'NO', 'N', NULL, NULL, 'A_LONG_SCHEMA');
		CREATE TABLE QSYS2.JOURNALED_OBJECTS (OBJECT_TYPE, OBJECT_LIBRARY, OBJECT_NAME, JOURNAL_LIBRARY, JOURNAL_NAME);
		INSERT INTO JOURNALED_OBJECTS VALUES ('*FILE', 'A_LON00001', 'ORDER00001', 'A_LON00001', 'QSQJRN');`)
	got, warnings, err := introspect.Group(t.Context(), db, t.TempDir(), groupOf("A_LONG_SCHEMA", config.Capture{Kind: "journal"}))
	check(t, err)
	if got.Tables[0].Journal != (catalog.Journal{}) || len(warnings) > 0 {
		t.Errorf("got %v and warnings %q", got.Tables[0].Journal, warnings)
	}
}

func TestViewsAndKeysThatAllowDuplicatesAreRead(t *testing.T) {
	db := spelledCatalog(t, `
		INSERT INTO SYSTABLES VALUES ('L', 'LOG', 'L', 'LOG', 'P', 'D', NULL), ('L', 'TOTALS', 'L', 'TOTALS', 'V', 'D', NULL),
		  ('L', 'SYSKEYS', 'L', 'SYSKEYS', 'V', 'D', NULL);
		INSERT INTO SYSCOLUMNS2 SELECT T.TABLE_NAME, 1, 'STOCK_UNIT', 'SKU', 'CHAR', 4, NULL, NULL, NULL, 37, 'N', 'NO', 'N', NULL, NULL, 'L'
		  FROM SYSTABLES T WHERE T.TABLE_NAME IN ('LOG', 'TOTALS', 'STOCK1');
		INSERT INTO QADBKATR VALUES ('L', 'LOG', 'SKU       ', 1);`)
	for written, want := range map[string][]string{
		"L.*":       {"LOG false [STOCK_UNIT]", "ORDER_LINES false []", "STOCK false []", "TOTALS true []"},
		"L.TOTALS":  {"TOTALS true []"},
		"L.STOCK?*": {"STOCK1 true []"},
	} {
		pattern, err := introspect.ParsePattern(written)
		check(t, err)
		names, err := pattern.Find(t.Context(), db)
		check(t, err)
		source, err := introspect.Source(t.Context(), db, names)
		check(t, err)
		var got []string
		for _, table := range source.Tables {
			got = append(got, fmt.Sprint(table.Name, " ", table.View, table.Keyed))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}
