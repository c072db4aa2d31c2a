package workload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/config"
)

// twinEvery is how many inserts into a table without a key come to one copy of a row that it has.
const twinEvery = 4

// key gives the columns that pick a row. Where they are not unique, the model cannot tell the rows that share them apart.
func (t *table) key() []int {
	if len(t.uniques) == 0 {
		return t.tracked
	}
	return t.uniques[0].columns
}

// twin inserts a copy of a row.
func (t *table) twin(r *rand.Rand) *change {
	old := t.rows[r.IntN(len(t.rows))]
	t.rows = append(t.rows, old)
	t.enter(old)
	c := &change{table: t, operation: insert, old: old}
	for i := range t.columns {
		c.columns = append(c.columns, i)
	}
	return c
}

func (c *change) twinStatement() (query string, args []any) {
	t := c.table
	var names []string
	for _, col := range t.columns {
		names = append(names, delimit(col.Name))
	}
	list := strings.Join(names, ", ")
	return "INSERT INTO " + t.name + " (" + list + ")" + c.overriding() + " SELECT " + list + " FROM " + t.name + " AS A WHERE RRN(A) = ?", []any{c.rrn}
}

// locate draws the record number of one of the rows that a row of the model may stand for.
// The model keeps no numbers, so a reorganize does not outdate it.
func (t *table) locate(tx *site.Tx, r *rand.Rand, old row) (int64, error) {
	last, err := tx.Query("SELECT COALESCE(MAX(RRN(A)), 1) FROM " + t.name + " AS A")
	if err != nil {
		return 0, err
	}
	slots, err := strconv.ParseInt(last[0][0], 10, 64)
	if err != nil {
		return 0, err
	}
	condition, args := t.condition(old)
	if condition != "" {
		condition += " AND "
	}
	for _, after := range []int64{r.Int64N(slots), 0} {
		found, err := tx.Query("SELECT RRN(A) FROM "+t.name+" AS A WHERE "+condition+"RRN(A) > ? ORDER BY RRN(A) FETCH FIRST 1 ROW ONLY", append(args, after)...)
		if err != nil {
			return 0, err
		}
		if len(found) > 0 {
			return strconv.ParseInt(found[0][0], 10, 64)
		}
	}
	return 0, errors.New("a row is missing; does something else write to the table?")
}

// byMember reports whether MySQL holds the member in its key.
func byMember(cfg config.Table) bool {
	return len(cfg.Members) > 0 && !slices.Equal(cfg.Members, []string{"FIRST"})
}

// membersToChange lists all members of a table that is replicated by member, also those that must not reach MySQL.
// Of another table it gives one without a name, which is the first.
func membersToChange(ctx context.Context, s *site.Site, schema Schema, cfg config.Table) ([]string, error) {
	source := schema.Source.Table(cfg.Library, cfg.Name)
	if source == nil || !byMember(cfg) {
		return []string{""}, nil
	}
	return s.Members(ctx, source.Library, source.Name)
}

// useMember makes t the model of one of n members, which it reaches through the alias of that number.
func (t *table) useMember(member string, n, alias int) {
	name := fmt.Sprintf("QTEMP.WORKLOAD_%d", alias)
	t.createAlias = "CREATE OR REPLACE ALIAS " + name + " FOR " + t.name + " (" + delimit(member) + ")"
	t.name = name
	t.mix.weight = max(1, t.mix.weight/n)
}

// createAliases comes before each use, since a script that ends empties QTEMP.
func (w *Workload) createAliases(ctx context.Context) error {
	for _, t := range w.tables {
		if t.createAlias == "" {
			continue
		}
		if _, err := w.site.Exec(ctx, t.createAlias); err != nil {
			return err
		}
	}
	return nil
}
