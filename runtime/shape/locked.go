package shape

import (
	"cmp"
	"context"
	"errors"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
)

// A key whose row is locked at the source waits, and MySQL's row stays as it is.
// Where a key cannot wait, the lock fails the batch, which is tried again.

// rereadUnlocked is reread for a caller that looks at each answer's lock.
func (r *run) rereadUnlocked(ctx context.Context, keys []keyID) error {
	err := r.reread(ctx, keys)
	locked, ok := errors.AsType[*knot.Locked](err)
	if !ok || len(locked.Rows) == 0 {
		return err
	}
	r.lock = err
	for _, image := range locked.Rows {
		key, bad := r.decodeKey(image)
		if bad != nil {
			return err
		}
		r.atSource[key] = sourceRow{locked: err}
	}
	return nil
}

// awaitLock has a locked key wait. A staging table has no such keys.
func (r *run) awaitLock(key keyID) error {
	if r.causes != nil {
		return r.lock
	}
	if r.aside[key] == nil {
		put(&r.undo, r.aside, key, &knot.Aside{Key: r.codec.sourceKey(key)})
	}
	r.w.Progress.Locked = true
	r.w.Progress.Unread = r.w.Progress.Unread || r.order >= ccd.Current
	return nil
}

// setLockedAside has the keys of r.locked wait.
func (r *run) setLockedAside(ctx context.Context) error {
	if len(r.locked) == 0 {
		return nil
	}
	err := r.readAside(ctx, func() []keyID { return slices.Clone(r.locked) })
	for _, key := range r.locked {
		err = cmp.Or(err, r.awaitLock(key))
	}
	return err
}

// leaveLocked leaves out the waiting keys that are still locked, with the other ends of their key changes.
func (p *pending) leaveLocked(origins map[keyID]keyID) {
	stays := map[keyID]bool{}
	for _, n := range p.notes {
		if !n.obsolete && p.atSource[n.key].locked != nil {
			stays[n.key] = true
		}
	}
	switch progress := p.w.Progress; {
	case len(stays) > 0:
		progress.Locked = true
	case int64(len(p.notes)) >= progress.Waiting:
		progress.Locked = false
		progress.Unread = false
	}
	for key, origin := range origins {
		if stays[key] || stays[origin] {
			stays[key] = true
			stays[origin] = true
		}
	}
	p.notes = slices.DeleteFunc(p.notes, func(n note) bool { return !n.obsolete && stays[n.key] })
}
