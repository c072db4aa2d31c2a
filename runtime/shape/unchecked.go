package shape

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// link fills in what each pending row takes from its foreign keys and gives to them.
func (p *pending) link(ctx context.Context) error {
	for _, fk := range p.Children {
		for _, row := range p.rows {
			if from, to := p.ends(fk, row); from != to {
				row.Vacates = appendLink(row.Vacates, from)
				row.Offers = appendLink(row.Offers, to)
			}
		}
	}
	for _, fk := range p.Parents {
		// No pending row can be the parent in a table of MySQL's own.
		if !p.isReplicated(fk.Name) {
			continue
		}
		var changed []*knot.Row
		for _, row := range p.rows {
			if from, to := p.ends(fk, row); from != to {
				row.Leaves = appendLink(row.Leaves, from)
				changed = append(changed, row)
			}
		}
		orphans, err := p.failing(ctx, fk, changed, p.newRow)
		if err != nil {
			return err
		}
		for _, row := range orphans {
			row.Needs = append(row.Needs, p.linkOf(fk, p.newRow(row)))
		}
	}
	return nil
}

func appendLink(links []knot.Link, l knot.Link) []knot.Link {
	if l == "" {
		return links
	}
	return append(links, l)
}

func (p *pending) newRow(row *knot.Row) tableRow { return p.stepOf[row].row }

func (p *pending) oldRow(row *knot.Row) tableRow {
	if was := p.was[p.stepOf[row].old]; was != nil {
		return was.row
	}
	return nil
}

// ends gives a foreign key's value in a row before and after its write.
func (p *pending) ends(fk ForeignKey, row *knot.Row) (from, to knot.Link) {
	return p.linkOf(fk, p.oldRow(row)), p.linkOf(fk, p.newRow(row))
}

// linkOf is empty if there is no row, or a NULL exempts it from the key.
func (r *run) linkOf(fk ForeignKey, row tableRow) knot.Link {
	if row == nil {
		return ""
	}
	r.rowText.Reset()
	r.codec.encode(&r.rowText, row)
	link := fk.Name
	for _, literal := range fk.Values {
		field, marked := strings.CutPrefix(literal, ":")
		at := r.fieldAt(field)
		switch {
		case literal == ":site":
			literal = string(r.w.Site.Literal)
		case marked && r.lookupAt(field) >= 0:
			literal = string(cmp.Or(r.idOf(row, r.lookupAt(field)), nullID))
		case marked && at >= 0:
			literal = string(r.rowText.Literal(at))
		}
		if literal == "NULL" {
			return ""
		}
		// The two ends may differ in their pad.
		link += "\x00" + strings.TrimRight(literal, "' ")
	}
	return knot.Link(link)
}

// checksPerStatement keeps a UNION within the server's stack.
const checksPerStatement = 200

// failing gives those of the rows whose image a foreign key's check selects.
func (p *pending) failing(ctx context.Context, fk ForeignKey, rows []*knot.Row, imageOf func(*knot.Row) tableRow) (failed []*knot.Row, err error) {
	// Rows that share a value share its check, unless that is of the row's own columns.
	var steps []step
	var sharing [][]*knot.Row
	place := map[knot.Link]int{}
	for _, row := range rows {
		link := p.linkOf(fk, imageOf(row))
		if link == "" {
			continue
		}
		at, seen := place[link]
		if !seen || slices.Contains(fk.Values, "") {
			at = len(steps)
			place[link] = at
			steps = append(steps, step{row: imageOf(row)})
			sharing = append(sharing, nil)
		}
		sharing[at] = append(sharing[at], row)
	}
	for first := 0; first < len(steps); first += checksPerStatement {
		err := p.query(ctx, fk.Check, steps[first:min(len(steps), first+checksPerStatement)], 0, func(cells value.Image) error {
			item, err := strconv.Atoi(cells[0].Text)
			failed = append(failed, sharing[first+item]...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return failed, nil
}

// exec runs a statement as any other does. Only if MySQL refuses it for a key
// between replicated tables, and its rows may go unchecked, does it run again so.
func (p *pending) exec(ctx context.Context, s *ccd.Statement, steps []step, number int) error {
	var statements [][]byte
	err := p.send(ctx, s, steps, number, func(sql []byte) error {
		statements = append(statements, slices.Clone(sql))
		return nil
	})
	for i := 0; err == nil && i < len(statements); i++ {
		write := func() error { return p.w.Tx.Exec(ctx, statements[i]) }
		err = p.blame(ctx, write(), s, steps)
		if p.breaksReplicatedKey(err) || p.lacksUnknownParent(err) {
			err = p.writeUnchecked(ctx, steps, p.isPark(s), write, err)
		}
	}
	return err
}

// lacksUnknownParent is true where MySQL's message does not say whether the missing parent is replicated. Broken will tell.
func (p *pending) lacksUnknownParent(err error) bool {
	refusal := ccd.AsProblem(err)
	return ccd.Is(err, ccd.Early) && refusal.Constraint != "" && !p.isGenerated(refusal.Constraint)
}

func (p *pending) writeUnchecked(ctx context.Context, steps []step, parks bool, write func() error, refusal error) error {
	rows, err := p.loosen(ctx, steps, parks)
	if err != nil {
		return err
	}
	if rows == nil {
		return refusal
	}
	for _, row := range rows {
		p.unchecked[row] = true
	}
	return p.asideTx().Unchecked(ctx, write)
}

// loosen gives the rows of steps if all may go unchecked, and otherwise nil. None
// may that gives up a value which MySQL's own rows refer to: their cascade would not run.
func (p *pending) loosen(ctx context.Context, steps []step, parks bool) (rows []*knot.Row, err error) {
	var removing []*knot.Row
	for _, s := range steps {
		row := p.rowOf[s.old]
		if row == nil || row.Stays || !row.Tied {
			return nil, nil
		}
		// Only the planned write is checked afterwards.
		if planned := p.stepOf[row]; planned.old != s.old || planned.key != s.key && !parks {
			return nil, nil
		}
		if row.Gives && !row.Forced && !parks {
			return nil, nil
		}
		rows = append(rows, row)
		if parks || s.row == nil {
			removing = append(removing, row)
		}
	}
	if verifiable, err := p.knowsAllParents(ctx); err != nil || !verifiable {
		return nil, err
	}
	if referred, err := p.hasNewChildren(ctx, steps); err != nil || referred {
		return nil, err
	}
	for _, fk := range p.Guards {
		vacating := slices.Clone(removing)
		for _, row := range rows {
			if from, to := p.ends(fk, row); from != to && p.newRow(row) != nil {
				vacating = append(vacating, row)
			}
		}
		referred, err := p.failing(ctx, fk, vacating, p.oldRow)
		if err != nil || len(referred) > 0 {
			return nil, err
		}
	}
	return rows, nil
}

func (p *pending) Broken(ctx context.Context) (broken []*knot.Row, err error) {
	if broken = p.misdetached(); broken != nil {
		return broken, nil
	}
	clear(p.instead)
	if broken, err = p.giveParents(ctx); err != nil || len(broken) > 0 {
		return broken, err
	}
	if broken = p.misdetached(); broken != nil {
		return broken, nil
	}
	rows := slices.DeleteFunc(slices.Clone(p.rows), func(row *knot.Row) bool { return !p.unchecked[row] })
	for _, fk := range p.Parents {
		orphans, err := p.failing(ctx, fk, rows, p.newRow)
		if err != nil {
			return nil, err
		}
		broken = append(broken, orphans...)
	}
	for _, fk := range p.Children {
		deserters, err := p.failing(ctx, fk, rows, p.oldRow)
		if err != nil {
			return nil, err
		}
		broken = append(broken, deserters...)
	}
	return broken, nil
}
