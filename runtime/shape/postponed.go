package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// A delete or a key change that waits for a busy row is postponed: the old row is still at its key.
// A later change that needs that key would take the row for its own, with all that hangs on it.
// So the postponed change is made first, just as it was, or else the queue waits for it.

// isPostponed reports whether a key is at an end of such a change.
func (r *run) isPostponed(key keyID) bool { return r.aside[key] != nil && r.aside[key].Postponed }

// needs gives the keys of postponed changes that have to be made before c. An update of a row that waits to be moved can wait with it.
func (r *run) needs(c *change) (keys []keyID) {
	if vacates(c) && r.isPostponed(c.Old) && r.aside[c.Old].From != nil && isChange(c.Entry) {
		keys = append(keys, c.Old)
	}
	if c.Row != nil && r.isRefilled(c.Key) && !vacates(c) {
		// A key that the source has is not deleted for an insert.
		return keys
	}
	if c.Row != nil && r.isPostponed(c.Key) && (r.aside[c.Key].From == nil || c.Op == ccd.Insert || vacates(c)) {
		keys = append(keys, c.Key)
	}
	return keys
}

// makePostponed makes those changes of earlier batches that this one needs.
func (r *run) makePostponed(ctx context.Context, changes []change) error {
	if r.w.Progress.Waiting == 0 {
		return nil
	}
	var steps []step
	for i := range changes {
		for _, key := range r.needs(&changes[i]) {
			s, known, err := r.postponedStep(ctx, key)
			if err != nil {
				return err
			}
			if known && !slices.ContainsFunc(steps, func(other step) bool { return other.old == s.old }) {
				steps = append(steps, s)
			}
			if !known {
				r.unpostpone(key)
			}
		}
	}
	if steps == nil {
		return nil
	}
	var ends []keyID
	for _, s := range steps {
		ends = append(ends, s.old, s.key)
		if s.row != nil {
			// The kept row may be older than a re-read that was left to the waiting key.
			r.unsure = append(r.unsure, s.key)
		}
	}
	held, err := r.lockAll(ctx, ends)
	if err != nil {
		return err
	}
	if err := r.noticePostponedGivenUp(ctx, steps); err != nil {
		return err
	}
	r.held = held
	defer func() { r.held = nil }()
	return r.writeAll(ctx, r.planSteps(steps))
}

// postponedStep gives the change that a key is at an end of. It is not known if its row cannot be read any more.
func (r *run) postponedStep(ctx context.Context, key keyID) (s step, known bool, err error) {
	old, moved := key, false
	switch note := r.aside[key]; {
	case note.From != nil:
		old, moved = r.storedKey(note.From)
	case note.To != nil:
		key, moved = r.storedKey(note.To)
	default:
		return step{old: key, key: key, entry: new(ccd.DoubtKey(r.w.Table, note.Key))}, true, nil
	}
	if !moved {
		return s, false, nil
	}
	if err := r.readAside(ctx, func() []keyID { return []keyID{old, key} }); err != nil {
		return s, false, err
	}
	kept, known := r.keptRow(r.aside[key])
	if !known || kept.row == nil || kept.bad != nil || !r.isPostponed(old) || !r.isPostponed(key) {
		return s, false, nil
	}
	return step{old: old, key: key, row: kept.row, entry: r.asMove(old, kept.entry)}, true, nil
}

// unpostpone leaves a key to wait as any other.
func (r *run) unpostpone(key keyID) {
	note := *r.aside[key]
	note.Postponed = false
	r.aside[key] = &note
}
