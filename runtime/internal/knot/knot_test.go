package knot

import (
	"context"
	"slices"
	"strconv"
	"testing"
)

// table writes whatever it is given, but for the rows that it is told to refuse or to find broken.
type table struct {
	rows, refuses, breaks []*Row
	written               []*Row
	tries                 int
}

func (t *table) Rows() []*Row                           { return t.rows }
func (t *table) Detach(context.Context, []*Row) error   { return nil }
func (t *table) Release(context.Context) (int64, error) { return 0, nil }

func (t *table) Reset() {
	t.written = nil
	t.tries++
}

func (t *table) Write(_ context.Context, rows []*Row) (refused []*Row, err error) {
	for _, row := range rows {
		if slices.Contains(t.refuses, row) {
			refused = append(refused, row)
		} else {
			t.written = append(t.written, row)
		}
	}
	return refused, nil
}

func (t *table) Broken(context.Context) (broken []*Row, err error) {
	for _, row := range t.breaks {
		if slices.Contains(t.written, row) {
			broken = append(broken, row)
		}
	}
	return broken, nil
}

// untie gives the positions of the rows that are written in the end.
func (t *table) untie(test *testing.T) (written []int) {
	exec := func(_ context.Context, sql []byte) error {
		if string(sql) == "ROLLBACK TO SAVEPOINT knot" {
			t.written = nil
		}
		return nil
	}
	if err := Untie(test.Context(), exec, []Table{t}); err != nil {
		test.Fatal(err)
	}
	for i, row := range t.rows {
		if slices.Contains(t.written, row) == row.Stays {
			test.Errorf("row %d: Stays is %v, which is not what happened to it", i, row.Stays)
		}
		if !row.Stays {
			written = append(written, i)
		}
	}
	return written
}

func child(id, parent Link) *Row { return &Row{Offers: []Link{id}, Needs: []Link{parent}} }

func TestWhichRowsAreWritten(t *testing.T) {
	a, b, free := child("a", "b"), child("b", "a"), &Row{}
	for name, c := range map[string]struct {
		table table
		want  []int
	}{
		"a circle":               {table{rows: []*Row{a, b}}, []int{0, 1}},
		"a circle in other case": {table{rows: []*Row{a, child("B", "A")}}, []int{0, 1}},
		"an orphan's children":   {table{rows: []*Row{a, child("b", "gone"), free}}, []int{2}},
		"a refused half":         {table{rows: []*Row{a, b, free}, refuses: []*Row{b}}, []int{2}},
		"a broken half":          {table{rows: []*Row{a, b, free}, breaks: []*Row{a}}, []int{2}},
		"a parent whose child cannot leave it": {table{rows: []*Row{
			{Vacates: []Link{"old"}}, {Leaves: []Link{"old"}, Needs: []Link{"gone"}},
		}}, nil},
	} {
		for _, row := range c.table.rows {
			row.Stays = false
		}
		if got := c.table.untie(t); !slices.Equal(got, c.want) {
			t.Errorf("%s: rows %v were written, want %v", name, got, c.want)
		}
	}
}

func TestOnlyARowWithAPendingPartnerIsTied(t *testing.T) {
	rows := []*Row{child("a", "b"), child("b", "a"), {Offers: []Link{"c"}}, {Vacates: []Link{"d"}}}
	(&table{rows: rows}).untie(t)
	for i, want := range []bool{true, true, false, false} {
		if rows[i].Tied != want {
			t.Errorf("row %d: Tied is %v", i, rows[i].Tied)
		}
	}
}

func TestAChainOnARefusedRowCostsOneTry(t *testing.T) {
	chain := &table{rows: []*Row{{Offers: []Link{"0"}}}}
	for i := range 1000 {
		chain.rows = append(chain.rows, child(Link(strconv.Itoa(i+1)), Link(strconv.Itoa(i))))
	}
	chain.refuses = chain.rows[:1]
	if written := chain.untie(t); len(written) > 0 || chain.tries != 1 {
		t.Errorf("%d rows were written, in %d tries", len(written), chain.tries)
	}
}
