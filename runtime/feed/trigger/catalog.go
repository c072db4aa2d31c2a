package trigger

import (
	"context"
	"database/sql/driver"
	"embed"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

//go:embed sql/*.sql
var files embed.FS

var (
	triggersSQL = ccd.SQL(files, "sql/triggers.sql")
	schemaSQL   = ccd.SQL(files, "sql/schema.sql")
	copiesSQL   = ccd.SQL(files, "sql/copies.sql")
)

// texts gives a statement's rows without their pad. NULL is empty.
func texts(ctx context.Context, src ccd.Source, s *ccd.Statement, args ccd.Args) (rows [][]string, err error) {
	err = src.Query(ctx, s, args, func(cells value.Image) error {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = strings.TrimRight(cell.Text, " ")
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// lookUp asks the catalog about names in a library, which is as the site spells it.
func lookUp(ctx context.Context, src ccd.Source, s *ccd.Statement, library string, names ...string) ([][]string, error) {
	return texts(ctx, src, s, ccd.Args{Items: len(names), Value: func(marker string, i int) driver.Value {
		if marker == "library" {
			return library
		}
		return names[i]
	}})
}

// liveTrigger is a trigger that has one of our names.
type liveTrigger struct {
	name, on, created string
	fires             bool
}

func (f *feed) liveTriggers(ctx context.Context, src ccd.Source) (live []liveTrigger, err error) {
	var names []string
	for _, t := range f.Objects.Triggers {
		names = append(names, t.Name)
	}
	rows, err := lookUp(ctx, src, triggersSQL, src.Library(f.Library), names...)
	for _, row := range rows {
		live = append(live, liveTrigger{name: row[0], on: row[1] + "." + row[2], fires: row[3] == "Y" && row[4] == "Y", created: row[5]})
	}
	return live, err
}

// misplaced finds a trigger of ours on another table, as when two sites of one machine share the library.
func (f *feed) misplaced(src ccd.Source, live []liveTrigger) *ccd.Problem {
	for _, t := range live {
		if t.on != src.Library(f.table.Source.Library)+"."+f.table.Source.Name {
			return &ccd.Problem{
				Class: ccd.Schema, What: "trigger " + t.name + " is on another table, " + t.on,
				Remedy: "Give the site its own name for " + f.Library + " under libraries in deploy.yaml, or the table another capture.table in ccdgen.yaml",
			}
		}
	}
	return nil
}

// silent finds a trigger that lets changes go by.
func (f *feed) silent(src ccd.Source, live []liveTrigger) *ccd.Problem {
	for _, t := range f.Objects.Triggers {
		state := "missing"
		if i := slices.IndexFunc(live, func(l liveTrigger) bool { return l.name == t.Name }); i >= 0 && live[i].fires {
			continue
		} else if i >= 0 {
			state = "disabled or inoperative"
		}
		return &ccd.Problem{Class: ccd.Schema, What: "trigger " + t.Name + " is " + state + ", so changes are not captured", Remedy: startRemedy}
	}
	return f.misplaced(src, live)
}

func notSubscribed(src ccd.Source) *ccd.Problem {
	return &ccd.Problem{Class: ccd.Schema, What: src.Subscriber() + " is not in " + subscribersTable + ", so no change is captured for it", Remedy: startRemedy}
}

// CheckJournal fails if the application can change its table under commitment
// control and the change table cannot take part. A trigger runs at its caller's
// isolation level, which is what makes a rollback take the change row back too.
func (in *Installation) CheckJournal(ctx context.Context) error {
	changes, is, err := ibmi.Journaled(ctx, in.src, ibmi.Object{Library: in.feed.Library, Name: in.feed.Table})
	if err != nil || is || changes == "" {
		return err
	}
	source := in.feed.table.Source
	application, is, err := ibmi.Journaled(ctx, in.src, ibmi.Object{Library: source.Library, Name: source.Name})
	if err != nil || !is {
		return err
	}
	return &ccd.Problem{
		Class:  ccd.Schema,
		What:   application + " is journaled and " + changes + " is not, so the triggers would fail every write under commitment control",
		Remedy: "Run STRJRNPF FILE(" + changes + ") JRN(library/journal)",
	}
}
