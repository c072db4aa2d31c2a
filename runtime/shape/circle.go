package shape

import (
	"context"
	"maps"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/internal/knot"
)

// Waiting rows may look each other up, so that none has an id to be found by. They
// are written in one transaction: first with NULL where that is allowed, and then with the ids.

// noteKeyless finds the rows that wait for an id in their key.
func (p *pending) noteKeyless() {
	if !slices.ContainsFunc(p.Lookups, p.inKey) {
		return
	}
	p.keyless = map[*knot.Row]bool{}
	for row, s := range p.stepOf {
		p.keyless[row] = s.row != nil && p.findsNothing(s.key)
	}
	for _, known := range p.found.ofCode {
		p.codesBefore = append(p.codesBefore, maps.Clone(known))
	}
}

// completeKeys looks those ids up again, since this transaction may have written their rows, or taken them back.
func (p *pending) completeKeys(ctx context.Context, rows []*knot.Row) error {
	var steps []step
	for _, row := range rows {
		if s := p.stepOf[row]; p.keyless[row] {
			delete(p.found.ofRow, s.row)
			delete(p.found.ofKey, s.key)
			steps = append(steps, step{old: s.key, row: s.row})
		}
	}
	if len(steps) == 0 {
		return nil
	}
	for i, known := range p.codesBefore {
		p.found.ofCode[i] = maps.Clone(known)
		maps.DeleteFunc(p.found.ofCode[i], func(_ string, found id) bool { return found == notFound })
	}
	if err := p.lookUp(ctx, steps); err != nil {
		return err
	}

	var completed []keyID
	for _, s := range steps {
		if !p.findsNothing(s.old) {
			completed = append(completed, s.old)
		}
	}
	// A parent that was only renumbered has its rows already. Their writes were planned without them, and wait for the next try.
	held, err := p.heldOf(ctx, completed)
	for _, s := range steps {
		if held[s.old] {
			clear(p.found.ofRow[s.row])
		}
	}
	return err
}

// putsOff reports whether a waiting row may be written without its parent in a circle, for now.
func (p *pending) putsOff(s step) bool {
	row := p.rowOf[s.key]
	if row == nil || row.Stays {
		return false
	}
	p.parentless[row] = true
	return true
}

// unlink takes the rows that are to be deleted out of their circles.
func (p *pending) unlink(ctx context.Context, rows []*knot.Row) error {
	if p.Unlink == nil {
		return nil
	}
	var deletes []step
	for _, row := range rows {
		if s := p.stepOf[row]; s.row == nil {
			deletes = append(deletes, s)
		}
	}
	if err := p.watchCodes(ctx, remove, deletes); err != nil {
		return err
	}
	return p.exec(ctx, p.Unlink, deletes, 0)
}

// giveParents writes the rows that putsOff let through once more, now that all are there. It gives those that still lack a parent.
func (p *pending) giveParents(ctx context.Context) (orphans []*knot.Row, err error) {
	if len(p.parentless) == 0 {
		return nil, nil
	}
	if err := p.lookUpAgain(ctx); err != nil {
		return nil, err
	}
	var rows []*knot.Row
	var steps []step
	for _, row := range p.rows {
		s := p.stepOf[row]
		if !p.parentless[row] || !p.held[s.key] {
			continue
		}
		if slices.Contains(p.written(s.row), string(notFound)) {
			orphans = append(orphans, row)
		}
		s.old = s.key
		rows = append(rows, row)
		steps = append(steps, s)
	}
	if len(orphans) > 0 {
		return orphans, nil
	}
	p.refused = map[keyID]bool{}
	err = p.writeAll(ctx, p.planSteps(steps))
	return slices.DeleteFunc(rows, func(row *knot.Row) bool { return !p.refused[p.stepOf[row].key] }), err
}
