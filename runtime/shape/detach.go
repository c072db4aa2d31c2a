package shape

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/internal/knot"
)

// A delete or a key change that goes unchecked runs no cascade, and would orphan the children that we cannot
// see. So such a row first lets go of its parents in the circle, by a write that takes nothing from any child.
// It is then deleted or moved with every key checked, and gets its real parents at the end.

// literals holds, by a field's place in Row, what is written in place of its value.
type literals map[int]string

// markGivers sets Gives. A row whose own key holds a parent's that is missing has no way to pass checked, and is left out.
func (p *pending) markGivers() {
	unique := p.uniqueFields()
	for row, s := range p.stepOf {
		was := p.oldRow(row)
		switch {
		case was == nil:
		case s.row == nil:
			row.Gives = !p.Keeps
		case s.old != s.key || len(row.Vacates) > 0 || p.differIn(unique, was, s.row):
			_, free := p.looseEnds(row)
			row.Gives = free || len(row.Needs) == 0
		}
	}
}

func (p *pending) uniqueFields() []int {
	return p.fieldsInto(slices.Concat(p.w.Table.Target.Unique...))
}

// looseEnds gives the literals by which a row lets go of the replicated parents that it is to leave or lacks:
// NULL where that is allowed, and otherwise its new values. free is false if there is one that it cannot let go of.
func (p *pending) looseEnds(row *knot.Row) (loose literals, free bool) {
	loose, free = literals{}, true
	for _, fk := range p.Parents {
		if from, to := p.ends(fk, row); from == to || !p.isReplicated(fk.Name) {
			continue
		}
		fields := p.fieldsOf(fk)
		unique := p.uniqueFields()
		fixed := slices.DeleteFunc(slices.Clone(fields), func(at int) bool { return !slices.Contains(unique, at) })
		fields = slices.DeleteFunc(fields, func(at int) bool { return slices.Contains(fixed, at) })
		switch nullable := slices.IndexFunc(fields, p.isNullable); {
		case len(p.Lookups) > 0:
			free = false
		case nullable >= 0:
			loose[fields[nullable]] = "NULL"
		case p.newRow(row) == nil || p.differIn(fixed, p.oldRow(row), p.newRow(row)):
			free = false
		default:
			values := p.written(p.newRow(row))
			for _, at := range fields {
				loose[at] = values[at]
			}
		}
	}
	return loose, free
}

func (p *pending) fieldsOf(fk ForeignKey) (places []int) {
	for _, literal := range fk.Values {
		if field, marked := strings.CutPrefix(literal, ":"); marked && p.fieldAt(field) >= 0 {
			places = append(places, p.fieldAt(field))
		}
	}
	return places
}

func (p *pending) isNullable(field int) bool {
	for _, c := range p.w.Table.Target.Columns {
		if strings.EqualFold(c.Name, p.fields[field].Target) {
			return c.Nullable
		}
	}
	return false
}

// Detach implements knot.Table.
func (p *pending) Detach(ctx context.Context, rows []*knot.Row) error {
	var steps []step
	for _, row := range rows {
		s := p.stepOf[row]
		if !row.Gives || !row.Tied || row.Attached || p.isBusy(s) {
			continue
		}
		loose, _ := p.looseEnds(row)
		if len(loose) == 0 {
			continue
		}
		if verifiable, err := p.knowsAllParents(ctx); err != nil || !verifiable {
			return err
		}
		p.detached[row] = true
		p.unchecked[row] = true
		p.instead[p.oldRow(row)] = loose
		if s.row != nil {
			p.instead[s.row] = loose
			p.parentless[row] = true
		}
		steps = append(steps, step{old: s.old, key: s.old, row: p.oldRow(row)})
	}
	if steps == nil {
		return nil
	}
	statement := p.Update
	if p.IDs == nil {
		statement = cmp.Or(p.Upsert, p.Update)
	}
	err := p.asideTx().Unchecked(ctx, func() error {
		return p.send(ctx, statement, steps, 0, func(sql []byte) error { return p.w.Tx.Exec(ctx, sql) })
	})
	if isRowFault(err) {
		// A check or a trigger wants those values, so the rows are written as they are.
		clear(p.instead)
		return nil
	}
	return err
}

// misdetached gives the detached rows that were then rejected, perhaps for that reason, and has the next try leave them attached.
func (p *pending) misdetached() (rows []*knot.Row) {
	for row := range p.detached {
		if p.blamed[p.stepOf[row].key] {
			row.Attached = true
			row.Again = true
			rows = append(rows, row)
		}
	}
	return rows
}

// knowsAllParents is false if the table has a new key to a parent, which no statement checks after an unchecked write.
func (p *pending) knowsAllParents(ctx context.Context) (bool, error) {
	keys, err := p.liveKeys(ctx)
	return !slices.ContainsFunc(keys, func(k knot.ForeignKey) bool { return k.FromUs && k.Was == "" }), err
}

// hasNewChildren reports whether rows that are to give up a value have children by a key that is newer than the Guards.
func (p *pending) hasNewChildren(ctx context.Context, steps []step) (bool, error) {
	keys, err := p.liveKeys(ctx)
	if err != nil {
		return false, err
	}
	for _, key := range keys {
		if !key.ToUs || key.Was != "" {
			continue
		}
		giving, err := p.changing(ctx, key.Parent.Columns, steps)
		if err != nil {
			return false, err
		}
		deletes := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.row != nil })
		if found, err := p.hasChildren(ctx, key, append(giving, deletes...)); err != nil || found {
			return found, err
		}
	}
	return false, nil
}
