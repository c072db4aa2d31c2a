package mysql

import (
	"encoding/json"
	"reflect"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// progressRow is a row of ccdgen_progress, with the progress that it was made from.
type progressRow struct {
	ccd.Progress
	state string
}

// rowOf copies p, which its job goes on to change.
func rowOf(p *ccd.Progress) (progressRow, error) {
	state, err := json.Marshal(p)
	row := progressRow{Progress: *p, state: string(state)}
	row.Receipt = slices.Clone(p.Receipt)
	row.Lacks = slices.Clone(p.Lacks)
	row.Tables = slices.Clone(p.Tables)
	for i, table := range p.Tables {
		row.Tables[i] = new(*table)
		if table.Stopped != nil {
			row.Tables[i].Stopped = new(*table.Stopped)
		}
		if table.Walk != nil {
			row.Tables[i].Walk = new(*table.Walk)
			row.Tables[i].Walk.Cursor = slices.Clone(table.Walk.Cursor)
		}
	}
	return row, err
}

// update gives the row that holds p, and whether MySQL would see a change in it.
// Most commits leave the progress as it was at their start, and encode nothing.
func (r *progressRow) update(p *ccd.Progress) (next progressRow, changed bool, err error) {
	if reflect.DeepEqual(p, &r.Progress) {
		return *r, false, nil
	}
	next, err = rowOf(p)
	same := next.Version == r.Version && next.Unpruned == r.Unpruned && slices.Equal(next.Receipt, r.Receipt) && next.state == r.state
	return next, !same, err
}
