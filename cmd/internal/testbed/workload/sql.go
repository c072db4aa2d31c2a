package workload

import (
	"context"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
)

func delimit(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// marker stands for a value of the column.
func (c *column) marker() string {
	switch {
	case c.mapping.CCSID != 0 && c.CCSID == catalog.BitData:
		return fmt.Sprintf("CAST(CAST(? AS %[1]s(%[2]d) CCSID %[3]d) AS %[1]s(%[2]d) FOR BIT DATA)", c.Type, c.Length, c.mapping.CCSID)
	case c.Type == catalog.Boolean:
		return "CAST(? AS SMALLINT)"
	}
	return "?"
}

func (c *column) argument(value string) any {
	switch {
	case value == null:
		return nil
	case c.isBytes():
		return []byte(value)
	}
	return value
}

// statement gives the Db2 SQL of a change.
func (c *change) statement() (query string, args []any) {
	if c.second != nil {
		return c.shiftStatement()
	}
	if c.operation == insert && c.old != nil {
		return c.twinStatement()
	}
	t := c.table
	var names, markers, assignments []string
	for n, i := range c.columns {
		col := t.columns[i]
		args = append(args, col.argument(c.values[n]))
		if c.operation == insert {
			names, markers = append(names, delimit(col.Name)), append(markers, col.marker())
		} else {
			assignments = append(assignments, delimit(col.Name)+" = "+col.marker())
		}
	}
	overriding := c.overriding()
	if c.operation == insert {
		return "INSERT INTO " + t.name + " (" + strings.Join(names, ", ") + ")" + overriding + " VALUES (" + strings.Join(markers, ", ") + ")", args
	}

	condition, key := t.condition(c.old)
	if c.rrn > 0 {
		condition, key = "RRN("+t.name+") = ?", []any{c.rrn}
	}
	where, args := " WHERE "+condition, append(args, key...)
	if c.operation == remove {
		return "DELETE FROM " + t.name + where, args
	}
	return "UPDATE " + t.name + overriding + " SET " + strings.Join(assignments, ", ") + where, args
}

func (c *change) overriding() string {
	if slices.ContainsFunc(c.columns, func(i int) bool { return c.table.columns[i].Identity }) {
		return " OVERRIDING SYSTEM VALUE"
	}
	return ""
}

// condition picks a row by its key.
func (t *table) condition(r row) (text string, args []any) {
	var conditions []string
	for _, i := range t.key() {
		col := t.columns[i]
		if r[i] == null {
			conditions = append(conditions, delimit(col.Name)+" IS NULL")
		} else {
			conditions, args = append(conditions, delimit(col.Name)+" = "+col.marker()), append(args, col.argument(r[i]))
		}
	}
	return strings.Join(conditions, " AND "), args
}

func (c *change) rows() int {
	if c.second != nil {
		return 2
	}
	return 1
}

// exec fails unless it changes exactly its rows, so a workload cannot go quietly idle.
func (c *change) exec(tx *site.Tx, r *rand.Rand) (err error) {
	if c.table.config.RecordNumber != "" && c.old != nil && c.second == nil {
		if c.rrn, err = c.table.locate(tx, r, c.old); err != nil {
			return err
		}
	}
	query, args := c.statement()
	n, err := tx.Exec(query, args...)
	if err == nil && n != int64(c.rows()) {
		err = fmt.Errorf("%d rows changed instead of %d; does something else write to the table?", n, c.rows())
	}
	return err
}

// selection reads the column in the form that next makes. Text gets a full
// stop, which tells the word NULL from no value.
func (c *column) selection() string {
	name := "A." + delimit(c.Name)
	switch {
	case c.mapping.CCSID != 0 && c.CCSID == catalog.BitData:
		return fmt.Sprintf("CAST(%s AS %s(%d) CCSID %d) || '.'", name, c.Type, c.Length, c.mapping.CCSID)
	case c.isText():
		return name + " || '.'"
	case c.isBytes():
		return "HEX(" + name + ")"
	case c.Type == catalog.Date || c.Type == catalog.Time:
		return "CHAR(" + name + ", ISO)"
	case c.Type == catalog.Timestamp:
		return "CAST(" + name + " AS CHAR(32))"
	case c.Type == catalog.Boolean:
		return "CAST(" + name + " AS SMALLINT)"
	}
	return name
}

func (c *column) loaded(text string) (string, error) {
	switch {
	case text == site.Null:
		return null, nil
	case c.isBytes():
		b, err := hex.DecodeString(text)
		return string(b), err
	case c.isText():
		text = strings.TrimSuffix(text, ".")
	}
	return strings.TrimRight(text, " "), nil
}

// load puts the table's rows in the model, all but their links to parents.
func (t *table) load(ctx context.Context, s *site.Site) error {
	var list []string
	for _, i := range t.tracked {
		list = append(list, t.columns[i].selection())
	}
	rows, err := s.Query(ctx, "SELECT "+strings.Join(append(list, "RRN(A)"), ", ")+" FROM "+t.name+" AS A ORDER BY RRN(A)")
	if err != nil {
		return err
	}
	for _, values := range rows {
		r := make(row, len(t.columns))
		for n, i := range t.tracked {
			if r[i], err = t.columns[i].loaded(values[n]); err != nil {
				return err
			}
		}
		t.rows = append(t.rows, r)
		t.claim(r)
	}
	return nil
}
