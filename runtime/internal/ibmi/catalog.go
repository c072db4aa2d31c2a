package ibmi

import (
	"context"
	"database/sql/driver"
	"embed"
	"slices"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
	"github.com/ccdgen/ccdgen/runtime/variant"
)

//go:embed sql/*.sql
var files embed.FS

var (
	columnsSQL = ccd.SQL(files, "sql/columns.sql")
	systemSQL  = ccd.SQL(files, "sql/system.sql")
)

// System gives the name by which the machine knows itself.
func (c *Conn) System(ctx context.Context) (string, error) {
	row, err := Row(ctx, c, systemSQL, ccd.Args{})
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(row[0].Text), nil
}

// liveColumn is a column as the site's catalog has it now, in the snapshot's terms.
type liveColumn struct {
	ccd.Column
	systemName string
	// spelled is its name in the catalog, if another CCSID gives the project another.
	spelled string
}

func (c liveColumn) isNamed(name string) bool {
	return c.Name == name || c.systemName == name || c.spelled != "" && c.spelled == name
}

func findColumn(columns []liveColumn, name string) int {
	return slices.IndexFunc(columns, func(c liveColumn) bool { return c.isNamed(name) })
}

// Columns gives each table's columns as the site's catalog has them now. A table that is missing has none.
func Columns(ctx context.Context, c ccd.Source, tables []ccd.SourceTable) ([][]ccd.Column, error) {
	live, err := columns(ctx, c, tables)
	all := make([][]ccd.Column, len(live))
	for i, table := range live {
		for _, column := range table {
			all[i] = append(all[i], column.Column)
		}
	}
	return all, err
}

func columns(ctx context.Context, c ccd.Source, tables []ccd.SourceTable) ([][]liveColumn, error) {
	live := make([][]liveColumn, len(tables))
	err := askOfEach(ctx, c, columnsSQL, tables, func(table int, row value.Image) error {
		column := liveColumn{Column: Describe(row[2:7]), systemName: strings.TrimRight(row[1].Text, " ")}
		column.Name = strings.TrimRight(row[0].Text, " ")
		column.Nullable = strings.HasPrefix(row[7].Text, "Y")
		live[table] = append(live[table], column)
		return nil
	})
	for i, t := range tables {
		respell(live[i], t)
	}
	return live, err
}

// respell gives the project's name to each column that the catalog spells in another CCSID, so that none
// passes for missing. If the job spells it otherwise too, the statements fail, and check says what to set.
func respell(live []liveColumn, t ccd.SourceTable) {
	names := slices.Clone(t.Excluded)
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	for _, name := range names {
		if findColumn(live, name) >= 0 {
			continue
		}
		isTwin := func(c liveColumn) bool { return variant.Alike(name, c.Name) && !slices.ContainsFunc(names, c.isNamed) }
		if at := slices.IndexFunc(live, isTwin); at >= 0 {
			live[at].spelled, live[at].Name = live[at].Name, name
		}
	}
}

// tablesAtOnce keeps a query of the catalog's views within Db2's limits on a statement.
const tablesAtOnce = 50

// askOfEach runs a query that has a subselect for each table. It gives each row less its first cell, which is :item.
func askOfEach(ctx context.Context, c ccd.Source, s *ccd.Statement, tables []ccd.SourceTable, each func(table int, row value.Image) error) error {
	for first := 0; first < len(tables); first += tablesAtOnce {
		args := ccd.Args{Items: min(tablesAtOnce, len(tables)-first), Value: func(marker string, item int) driver.Value {
			switch marker {
			case "library":
				return c.Library(tables[first+item].Library)
			case "table":
				return tables[first+item].Name
			}
			return int64(first + item)
		}}
		err := c.Query(ctx, s, args, func(row value.Image) error {
			table, err := Number(row[0])
			if err != nil {
				return err
			}
			return each(int(table), row[1:])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Describe puts a column's type in the snapshot's terms. The cells are the catalog's
// DATA_TYPE, LENGTH, NUMERIC_SCALE, DATETIME_PRECISION and CCSID.
func Describe(cells value.Image) ccd.Column {
	number := func(i int) int {
		n, _ := strconv.Atoi(strings.TrimRight(cells[i].Text, " ")) // NULL is 0
		return n
	}
	c := ccd.Column{Type: strings.TrimRight(cells[0].Text, " "), Length: number(1), Scale: number(2), CCSID: number(4)}
	switch c.Type {
	case "VARG":
		c.Type = "VARGRAPHIC"
	case "VARBIN":
		c.Type = "VARBINARY"
	case "TIMESTMP", "TIMESTAMP":
		c.Type, c.Scale = "TIMESTAMP", number(3)
	case "FLOAT":
		if c.Type = "DOUBLE"; c.Length == 4 {
			c.Type = "REAL"
		}
	}
	return c
}
