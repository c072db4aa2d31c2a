package shape

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// A new row also locks its parents, and a lookup in the key the rows that it finds. Once a
// statement has waited, the next try asks which of those are busy, so that their rows wait together.

const (
	// shareLock ends the Find of a lookup in the key.
	shareLock = "LOCK IN SHARE MODE"
	// shareIfFree passes over a busy row. Each make of server reads one of the two comments.
	shareIfFree = "/*!80000 FOR SHARE */ /*M! LOCK IN SHARE MODE */ SKIP LOCKED"
)

// parentID is a row of another table, by the Lookup that found it.
type parentID struct {
	table string
	id    id
}

// findFree is a lookup's Find. Where that would wait, it notes in r.busyIDs the rows that it could not lock.
func (r *run) findFree(ctx context.Context, l Lookup, sql []byte, take func(value.Image) error) error {
	plain, locks := bytes.CutSuffix(sql, []byte(shareLock))
	if !locks || !r.w.Yield.AsksParents && !r.allWait() {
		return r.w.Target.Query(ctx, sql, take)
	}
	free := map[string]bool{}
	err := r.w.Target.Query(ctx, slices.Concat(plain, []byte(shareIfFree)), func(cells value.Image) error {
		free[cells[0].Text] = true
		return take(cells)
	})
	if err != nil {
		return err
	}
	return r.w.Target.Query(ctx, plain, func(cells value.Image) error {
		if free[cells[0].Text] {
			return nil
		}
		if !r.canWait() {
			return errBatchIsBusy
		}
		r.busyIDs[parentID{l.Table, id(r.scanFound(l, cells)[0])}] = true
		return take(cells)
	})
}

// hasBusyID reports whether a step's key or row has the id of a row that a lookup could not lock.
func (r *run) hasBusyID(s step) bool {
	if len(r.busyIDs) == 0 {
		return false
	}
	for _, ids := range [][]id{r.found.ofKey[s.old], r.found.ofRow[s.row]} {
		for i, found := range ids {
			if r.inKey(r.Lookups[i]) && r.busyIDs[parentID{r.Lookups[i].Table, found}] {
				return true
			}
		}
	}
	return false
}

// mayBeHidden reports whether a key's parent is busy. It may have been renumbered since the lookup, so MySQL may hold a row that the key did not find.
func (r *run) mayBeHidden(key keyID) bool { return r.hasBusyID(step{old: key}) }

// landings gives the changes that bring a row to a key, as steps.
func landings(changes []change) (steps []step) {
	for i := range changes {
		if c := &changes[i]; c.Row != nil && (c.Op != ccd.Update || vacates(c)) {
			steps = append(steps, step{old: c.Key, key: c.Key, row: c.Row})
		}
	}
	return steps
}

// askParents puts the keys of the steps whose parents are busy into r.busy, or fails if they cannot wait.
func (r *run) askParents(ctx context.Context, steps []step) error {
	keys, err := r.liveKeys(ctx)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if !key.FromUs {
			continue
		}
		children := map[string][]keyID{}
		var parents []string
		for _, s := range steps {
			parent, named := r.parentOf(key, s.row)
			if named && children[parent] == nil {
				parents = append(parents, parent)
			}
			children[parent] = append(children[parent], s.key)
		}
		for some := range slices.Chunk(parents, keysPerStatement) {
			busy, err := r.busyParents(ctx, key.Parent, some)
			switch {
			case ccd.Is(err, ccd.Schema):
				// The account cannot read that table, so its locks are found by waiting for them.
			case err != nil:
				return err
			case busy != nil && !r.canWait():
				return errBatchIsBusy
			}
			for _, parent := range busy {
				for _, child := range children[parent] {
					r.busy[child] = true
				}
			}
		}
	}
	return nil
}

// parentOf spells the values of a row's foreign key. named is false if one is NULL, or is not ours to write.
func (r *run) parentOf(key knot.ForeignKey, row tableRow) (values string, named bool) {
	if row == nil {
		return "", false
	}
	written := r.written(row)
	literals := make([]string, len(key.Child.Columns))
	for i, column := range key.Child.Columns {
		if fields := r.fieldsInto([]string{column}); fields != nil {
			literals[i] = written[fields[0]]
		}
		if strings.EqualFold(column, r.w.Table.Target.SiteColumn) {
			literals[i] = string(r.w.Site.Literal)
		}
		if literals[i] == "" || literals[i] == string(nullID) {
			return "", false
		}
	}
	return "(" + joined(literals) + ")", true
}

// busyParents halves a list until it has those that are there, and cannot be locked.
func (r *run) busyParents(ctx context.Context, parent knot.End, list []string) ([]string, error) {
	columns := make([]string, len(parent.Columns))
	for i, column := range parent.Columns {
		columns[i] = quote(column)
	}
	count := "/* ccdgen " + r.w.Table.Name + " parents */ SELECT COUNT(*) FROM " + tableOf(parent) + " WHERE (" + joined(columns) + ") IN (" + joined(list) + ") "
	free, err := r.count(ctx, count+shareIfFree)
	if err != nil {
		return nil, err
	}
	there, err := r.count(ctx, count)
	switch {
	case err != nil || free >= there:
		return nil, err
	case len(list) == 1:
		return slices.Clone(list), nil
	}
	first, err := r.busyParents(ctx, parent, list[:len(list)/2])
	if err != nil {
		return nil, err
	}
	second, err := r.busyParents(ctx, parent, list[len(list)/2:])
	return append(first, second...), err
}

func (r *run) count(ctx context.Context, sql string) (n int, err error) {
	err = r.w.Target.Query(ctx, []byte(sql), func(cells value.Image) (err error) {
		n, err = strconv.Atoi(cells[0].Text)
		return err
	})
	return n, err
}
