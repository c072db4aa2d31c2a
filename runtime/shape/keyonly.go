package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// A feed that cannot read a row's values gives only its keys. The row is then
// re-read. It may be newer than the change, and each later change re-reads it again.

// readKeyOnly puts the source's present row into each KeyOnly entry that has one.
// The table's further shapes then write the same row, and a reject stores it.
func (r *run) readKeyOnly(ctx context.Context, entries []ccd.Entry) error {
	var keys []keyID
	waiting := map[keyID][]*ccd.Entry{}
	for i := range entries {
		e := &entries[i]
		if !e.KeyOnly {
			continue
		}
		key, bad := r.decodeKey(e.After)
		if bad != nil {
			continue
		}
		if waiting[key] == nil {
			keys = append(keys, key)
		}
		waiting[key] = append(waiting[key], e)
	}
	if len(keys) == 0 {
		return nil
	}
	if err := r.rereadUnlocked(ctx, keys); err != nil {
		return err
	}
	for _, key := range keys {
		if locked := r.atSource[key].locked; locked != nil {
			if slices.ContainsFunc(waiting[key], r.changesKey) {
				return locked
			}
			r.locked = append(r.locked, key)
		}
		found := r.atSource[key].entry
		if found == nil {
			continue
		}
		for _, e := range waiting[key] {
			e.After = found.After
			e.KeyOnly = false
		}
	}
	return nil
}

func (r *run) changesKey(e *ccd.Entry) bool {
	return e.Before != nil && !slices.Equal(r.spelledKey(e.Before), r.spelledKey(e.After))
}

// decodeGone is decode for a KeyOnly entry whose row is no longer at its key, or is outside the filter.
// A later change may take the row to another key, so it is kept for that where it can be.
func (r *run) decodeGone(e *ccd.Entry) (c change, bad *ccd.Problem) {
	c = change{Op: idle, Entry: e}
	key, bad := r.decodeKey(e.After)
	if bad != nil || e.Before == nil || r.hadInvalidKey(e) {
		return c, bad
	}
	c.Old, bad = r.decodeKey(e.Before)
	switch {
	case bad != nil:
	case c.Old != key:
		r.movesOn[e] = key
		c.Op, c.Doubt = ccd.Delete, true
	case !r.codec.hasFilter():
		// The later change that took the row away does the rest.
	case r.canMove():
		r.unsure = append(r.unsure, key)
	default:
		c.Op, c.Doubt = ccd.Delete, true
	}
	return c, bad
}
