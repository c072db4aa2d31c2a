package trigger

import (
	"context"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// witness is what the application's table shows of the keys of one batch.
type witness struct {
	*feed
	keys map[string]*keyState
	// partial is true for the sequences whose images may have NULL in place of a value.
	partial map[int64]bool
	// unsure is true if a key may have a row that the re-read did not give.
	unsure bool
}

// keyState is one key in the table.
type keyState struct {
	key value.Image
	// rows are those that it has now. If locked, they may be uncommitted, and serve only to compare.
	rows   []value.Image
	locked bool
	// earlier holds the rows that later changes have replaced, and anyEarlier is true if one of those is not known whole.
	earlier    map[string]bool
	anyEarlier bool
	// refilled is true if a later change has put a row there.
	refilled bool
	// stays is true if it has a row, though the last change that can be the table's own leaves it.
	stays bool
	// reread is true once the batch has the key re-read.
	reread bool
}

// isChange is false for an entry that only has a key re-read, or stops the job.
func isChange(e ccd.Entry) bool { return e.Op != ccd.Unknown && e.Code != "" }

// nameOf spells an image's key without its pad, which Db2 ignores.
func (w *witness) nameOf(image value.Image) string {
	key := ccd.Pick(nil, image, w.keyAt)
	for i, at := range w.keyAt {
		if w.table.Source.Columns[at].Wire != ccd.Binary {
			key[i].Text = strings.TrimRight(key[i].Text, " ")
		}
	}
	return ibmi.Identity(key)
}

// of gives the state of an image's key, or nil if that is none of the batch's.
func (w *witness) of(image value.Image) *keyState {
	if image == nil {
		return nil
	}
	return w.keys[w.nameOf(image)]
}

// vacated gives the state of the key that a change leaves, or nil.
func (w *witness) vacated(e ccd.Entry) *keyState {
	if old := w.of(e.Before); old != w.of(e.After) {
		return old
	}
	return nil
}

// ask re-reads the keys of the entries, which were made of the rows.
func (f *feed) ask(ctx context.Context, src ccd.Source, entries []ccd.Entry, rows []row) (*witness, error) {
	w := &witness{feed: f, keys: make(map[string]*keyState, len(entries)), partial: map[int64]bool{}}
	for _, r := range rows {
		if r.layout != f.layout {
			w.partial[r.Sequence] = true
		}
	}
	var keys []value.Image
	for _, e := range entries {
		for _, image := range []value.Image{e.Before, e.After} {
			if isChange(e) && image != nil && w.of(image) == nil {
				key := ccd.Pick(nil, image, f.keyAt)
				w.keys[w.nameOf(image)] = &keyState{key: key}
				keys = append(keys, key)
			}
		}
	}
	// No statement can name an invalid key.
	keys = slices.DeleteFunc(keys, f.table.Source.IsInvalidKey)
	take := func(image value.Image, locked bool) {
		k := w.of(image)
		if k == nil {
			// The two tables spell a key differently, as while a column is being widened.
			w.unsure = true
			return
		}
		k.rows = append(k.rows, image)
		k.locked = k.locked || locked
	}
	err := src.Reread(ctx, f.table, f.lacks, keys, func(image value.Image) error {
		take(image, false)
		return nil
	})
	if locked, ok := ibmi.RowsLockedIn(err); ok {
		for _, image := range locked {
			take(image, true)
		}
		return w, nil
	}
	if ccd.Is(err, ccd.Data) {
		// The shape's own re-read finds the bad row.
		w.unsure = true
		return w, nil
	}
	return w, err
}

// shows reports whether a key has a row that a trigger would have copied as the image.
func (w *witness) shows(k *keyState, image value.Image) bool {
	return slices.ContainsFunc(k.rows, func(row value.Image) bool {
		for i, cell := range row {
			// A trigger stores a blank number as NULL or zero.
			blank := w.table.Source.Columns[i].Wire == ccd.Plain && cell.Text == " " && strings.Trim(image[i].Text, " 0.,") == ""
			if cell != image[i] && !blank {
				return false
			}
		}
		return true
	})
}

// lands reports whether the table has the row that a change leaves, if it leaves one.
func (w *witness) lands(e ccd.Entry) bool {
	now := w.of(e.After)
	if now == nil || w.makesInvalidKey(e) {
		return true
	}
	return w.shows(now, e.After) || w.partial[e.Sequence] && len(now.rows) > 0
}

// makesInvalidKey is true of a change whose row cannot be looked for. It must reach the shape, as a bad row.
func (w *witness) makesInvalidKey(e ccd.Entry) bool {
	now := w.of(e.After)
	return now != nil && w.table.Source.IsInvalidKey(now.key)
}

// differs reports whether the table is not as a change leaves it.
func (w *witness) differs(e ccd.Entry) bool {
	old := w.vacated(e)
	return isChange(e) && (w.unsure || !w.lands(e) || old != nil && len(old.rows) > 0)
}

// explain reports of each change whether it can be the table's own: the table is as it leaves
// it, or was until a later change that can be. Later changes must have been through it before.
func (w *witness) explain(entries []ccd.Entry) []bool {
	explained := make([]bool, len(entries))
	for i, e := range slices.Backward(entries) {
		if !isChange(e) || w.unsure {
			continue
		}
		old, now := w.of(e.Before), w.of(e.After)
		switch {
		case e.Op == ccd.Delete:
			// Where a key may have several rows, the others stay.
			explained[i] = len(old.rows) == 0 || old.refilled || w.table.Source.KeyRepeats && !w.shows(old, e.Before)
		case w.lands(e):
			explained[i] = true
		default:
			explained[i] = now.anyEarlier || now.earlier[ibmi.Identity(e.After)] || w.partial[e.Sequence] && len(now.earlier) > 0
		}
		if !explained[i] {
			continue
		}
		if old != nil && old != now && !old.refilled && len(old.rows) > 0 {
			old.stays = true
		}
		if now != nil && now != old {
			now.refilled = true
		}
		if old != nil {
			old.replace(e.Before, e.WholeBefore)
		}
	}
	return explained
}

// trustNewerThan takes the changes above a number that fill or leave a key for the table's own, as they are while it has no copy.
// The re-read may have seen one end of such a change and not the other, and so cannot explain it. It gives the other changes.
func (w *witness) trustNewerThan(bound int64, later []ccd.Entry) (others []ccd.Entry) {
	for _, e := range later {
		old, now := w.of(e.Before), w.of(e.After)
		if e.Sequence <= bound || !isChange(e) || old == now {
			others = append(others, e)
			continue
		}
		if now != nil {
			now.refilled = true
		}
		if old != nil {
			old.replace(e.Before, e.WholeBefore)
		}
	}
	return others
}

// replace notes that the key had a row until a change.
func (k *keyState) replace(image value.Image, whole bool) {
	if !whole {
		k.anyEarlier = true
		return
	}
	if k.earlier == nil {
		k.earlier = map[string]bool{}
	}
	k.earlier[ibmi.Identity(image)] = true
}
