package shape

import (
	"cmp"
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Where the primary key is an id of MySQL's own, an upsert needs it to land on its row.

// rowsWorthIDs is where one Upsert makes up for the statement that finds the ids.
const rowsWorthIDs = 3

// selectIDs gives the keys that Lock or IDs finds, each with its last cell: the id, if the table has one.
func (r *run) selectIDs(ctx context.Context, s *ccd.Statement, keys []keyID) (map[keyID]string, error) {
	selected, err := r.selectAll(ctx, s, keySteps(keys), 0)
	if err != nil {
		return nil, err
	}
	found, err := r.identify(ctx, selected)
	ids := make(map[keyID]string, len(found))
	for i, key := range found {
		ids[key] = selected[i][len(selected[i])-1].Text
	}
	return ids, err
}

// keepIDs remembers the ids of locked rows.
func (r *run) keepIDs(ids map[keyID]string) {
	if r.IDs == nil {
		return
	}
	for key, id := range ids {
		if _, known := r.ownIDs[key]; !known {
			r.ownIDs[key] = id
		}
	}
}

// forgetIDs is for steps after which their keys may have other rows, or none. That lasts, since a savepoint may undo them.
func (r *run) forgetIDs(steps []step) {
	if r.IDs == nil {
		return
	}
	for _, s := range steps {
		r.ownIDs[s.old] = ""
		r.ownIDs[s.key] = ""
	}
}

// withOwnIDs gives steps their rows' ids. It leaves out a row that has gone meanwhile, which an UPDATE would not find either.
func (r *run) withOwnIDs(ctx context.Context, steps []step) ([]step, error) {
	var unknown []keyID
	for _, s := range steps {
		if r.ownIDs[s.key] == "" {
			unknown = append(unknown, s.key)
		}
	}
	ids, err := r.selectIDs(ctx, r.IDs, unknown)
	if err != nil {
		return nil, err
	}
	found := make([]step, 0, len(steps))
	for _, s := range steps {
		if s.ownID = cmp.Or(r.ownIDs[s.key], ids[s.key]); s.ownID != "" {
			found = append(found, s)
		}
	}
	return found, nil
}
