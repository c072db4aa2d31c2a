package shape

import (
	"context"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// A parent that replicated children still refer to waits, and one that the shop's own rows
// hold is a bad row. MySQL does not always say which key refused it, so the children are looked for.

// liveKeys gives the table's foreign keys as they are now. A transaction that a user has wrapped knows none.
func (r *run) liveKeys(ctx context.Context) (keys []knot.ForeignKey, err error) {
	catalog, ok := r.w.Tx.(interface {
		ForeignKeys(context.Context, *ccd.Table) ([]knot.ForeignKey, error)
	})
	if ok {
		r.foreignKeys, err = catalog.ForeignKeys(ctx, r.w.Table)
	}
	return r.foreignKeys, err
}

// isGenerated reports whether the table had a foreign key of that name at generation.
func (r *run) isGenerated(foreignKey string) bool {
	return slices.ContainsFunc(r.w.Table.Target.ForeignKeys, func(k ccd.ForeignKey) bool { return k.Name == foreignKey })
}

func (r *run) isReplicated(foreignKey string) bool {
	return slices.ContainsFunc(r.w.Table.Target.ForeignKeys, func(k ccd.ForeignKey) bool { return k.Replicated && k.Name == foreignKey }) ||
		slices.ContainsFunc(r.foreignKeys, func(k knot.ForeignKey) bool { return (k.Replicated || k.OfCopy) && k.Name == foreignKey })
}

// blame has the refusal of a parent's write name the key that decides what becomes of it. Any other error passes.
func (r *run) blame(ctx context.Context, refusal error, s *ccd.Statement, steps []step) error {
	if !ccd.Is(refusal, ccd.Data) || r.Held == nil {
		return refusal
	}
	p := ccd.AsProblem(refusal)
	if p.Constraint == "" || r.isGenerated(p.Constraint) {
		return refusal
	}
	keys, err := r.liveKeys(ctx)
	if err != nil {
		return err
	}
	keys = slices.Clone(keys)
	slices.SortStableFunc(keys, func(a, b knot.ForeignKey) int { return blameOrder(a) - blameOrder(b) })
	for _, key := range keys {
		forbids, err := r.forbids(ctx, key, s == r.Delete && !r.Keeps, steps)
		if err != nil {
			return err
		}
		if forbids {
			p.What = strings.Replace(p.What, knot.Called(p.Constraint), knot.Called(key.Name), 1)
			p.Constraint = key.Name
			break
		}
	}
	return p
}

// blameOrder puts the shop's known children first, since no wait gets past them. A new
// child comes last: it may be the copy that an online schema change makes of a replicated one.
func blameOrder(key knot.ForeignKey) int {
	switch {
	case key.Replicated:
		return 1
	case key.Was == "":
		return 2
	}
	return 0
}

// forbids reports whether a key's children keep any of the rows from being deleted, or else from being written.
func (r *run) forbids(ctx context.Context, key knot.ForeignKey, deletes bool, steps []step) (bool, error) {
	if !key.ToUs || deletes && key.OnDelete || !deletes && key.OnUpdate {
		return false, nil
	}
	if !deletes {
		var err error
		if steps, err = r.changing(ctx, key.Parent.Columns, steps); err != nil {
			return false, err
		}
	}
	return r.hasChildren(ctx, key, steps)
}

// changing gives the steps that may change one of some MySQL columns.
func (r *run) changing(ctx context.Context, columns []string, steps []step) ([]step, error) {
	fields := r.fieldsInto(columns)
	if fields == nil {
		return nil, nil
	}
	was, err := r.read(ctx, oldKeys(steps))
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
		return was[s.old] == nil || s.row != nil && !r.differIn(fields, was[s.old].row, s.row)
	}), err
}

// fieldsInto gives the places in Row of the fields that go to some MySQL columns.
func (r *run) fieldsInto(columns []string) (places []int) {
	for i, field := range r.fields {
		if slices.ContainsFunc(columns, func(c string) bool { return strings.EqualFold(c, field.Target) }) {
			places = append(places, i)
		}
	}
	return places
}

func (r *run) differIn(fields []int, a, b tableRow) bool {
	before := r.written(a)
	after := r.written(b)
	return slices.ContainsFunc(fields, func(i int) bool { return before[i] != after[i] })
}

// hasChildren reports whether a key refers to the row at any step's old key. The key
// may be newer than the generated statements, so this adds a condition to Held.
func (r *run) hasChildren(ctx context.Context, key knot.ForeignKey, steps []step) (found bool, err error) {
	child := tableOf(key.Child)
	joined := make([]string, len(key.Child.Columns))
	for i, column := range key.Child.Columns {
		joined[i] = "ccdgen_child." + quote(column) + " = " + quote(r.w.Table.Target.Name) + "." + quote(key.Parent.Columns[i])
	}
	condition := "\n  AND EXISTS (SELECT 1 FROM " + child + " AS ccdgen_child WHERE " + strings.Join(joined, " AND ") + ")\nLIMIT 1"
	err = r.send(ctx, r.Held, withoutRows(steps), 0, func(sql []byte) error {
		return r.w.Target.Query(ctx, append(sql, condition...), func(value.Image) error {
			found = true
			return nil
		})
	})
	return found, err
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func tableOf(end knot.End) string {
	if end.Database == "" {
		return quote(end.Table)
	}
	return quote(end.Database) + "." + quote(end.Table)
}
