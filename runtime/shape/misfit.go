package shape

import (
	"context"
	"errors"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// A key that is sound at the source may not fit MySQL's column, or not come back
// from it unchanged. MySQL has never held such a row, and the source can be asked for it.

// hasMisfitKey reports whether an image, which may be nil, has such a key.
func (r *run) hasMisfitKey(image value.Image) bool {
	if image == nil {
		return false
	}
	r.cells = ccd.Pick(r.cells[:0], image, r.keyAt)
	r.decoder.Reset(r.cells)
	r.codec.decodeKey(&r.decoder)
	_, err := r.decoder.Err()
	fault, ok := errors.AsType[*value.Fault](err)
	return ok && fault.Misfit
}

// unlessGone re-reads such a key, as for a reject's retry. Once the source lacks the row, nothing is left to do.
func (r *run) unlessGone(ctx context.Context, e *ccd.Entry, fault *ccd.Problem) (c change, bad *ccd.Problem, err error) {
	if r.w.Table.Reread == nil || !r.canAsk() {
		return c, fault, nil
	}
	keys := []value.Image{ccd.Pick(nil, e.Before, r.keyAt)}
	err = r.w.Reread(ctx, keys, func(found value.Image) error {
		if !r.filters(found) {
			bad = fault
		}
		return nil
	})
	return change{Op: idle, Entry: e}, bad, err
}
