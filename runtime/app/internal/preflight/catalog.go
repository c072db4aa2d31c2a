package preflight

import (
	"context"
	"database/sql/driver"
	"embed"
	"errors"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

//go:embed sql/*.sql
var sqlFiles embed.FS

var tableSQL = ccd.SQL(sqlFiles, "sql/table.sql")

// file is a table as a site's catalog names it.
type file struct {
	library, name             string
	systemLibrary, systemName string
	// sql is false for a DDS file.
	sql bool
}

// rows runs a catalog query, and gives its values without their pad.
func (s *Site) rows(ctx context.Context, statement *ccd.Statement, library, table string) (rows [][]string, err error) {
	args := ccd.Args{Value: func(marker string, _ int) driver.Value {
		if marker == "library" {
			return library
		}
		return table
	}}
	err = s.conn.Query(ctx, statement, args, func(image value.Image) error {
		row := make([]string, len(image))
		for i, cell := range image {
			row[i] = strings.TrimRight(cell.Text, " ")
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// find looks a table up by its SQL or system name. If that fails, it records
// that the check was not made, and gives nil.
func (s *Site) find(ctx context.Context, table string, o ibmi.Object) *file {
	if s.files[o] == nil {
		library := s.conn.Library(o.Library)
		rows, err := s.rows(ctx, tableSQL, library, o.Name)
		if err == nil && len(rows) == 0 {
			err = errors.New("the catalog does not show " + s.name(o))
		}
		if err != nil {
			s.unread(table, "QSYS2.SYSTABLES", err)
			return nil
		}
		r := rows[0]
		s.files[o] = &file{library: library, name: r[0], systemLibrary: r[1], systemName: r[2], sql: r[3] == "T"}
	}
	return s.files[o]
}

// ask runs a query of one view about a table. Unless ok, it has recorded that the check was not made.
func (s *Site) ask(ctx context.Context, table string, o ibmi.Object, view string, statement *ccd.Statement) (rows [][]string, ok bool) {
	f := s.find(ctx, table, o)
	if f == nil {
		return nil, false
	}
	rows, err := s.rows(ctx, statement, f.library, f.name)
	if err != nil {
		s.unread(table, view, err)
	}
	return rows, err == nil
}

func (s *Site) unread(table, view string, err error) {
	s.unchecked(table, ccd.AsProblem(err).Fault(), "Let the profile read the table's rows of "+view+", or have the administrator look")
}
