package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// run is one use of a Mirror on one site's table.
type run struct {
	*settings
	codec rowCodec
	w     *ccd.Work
	order ccd.Order
	// keyAt holds the positions in an image of the key's columns, and fields the fields of Row.
	keyAt  []int
	fields []*ccd.Column

	decoder        value.Decoder
	rowText, keyed value.Encoder
	cells          value.Image
	sql            []byte

	// atSource holds what has been re-read.
	atSource map[keyID]sourceRow
	// causes is nil unless the table is a staging table.
	causes map[keyID]cause
	// survives holds the Unsourced entries whose old key another row has taken, which stays.
	survives map[*ccd.Entry]bool
	// unsure holds the keys that a change of a row outside the filter may have vacated.
	unsure []keyID
	// locked holds the keys of KeyOnly changes whose rows could not be read.
	locked []keyID
	// busy holds the keys whose rows or parents another session in MySQL has locked, and busyIDs such rows that lookups find.
	busy    map[keyID]bool
	busyIDs map[parentID]bool
	// lock is the error of the last re-read that met one.
	lock error
	// movesOn gives the new key of each change that stands as a delete, since its row is bad and has moved on at the source.
	movesOn map[*ccd.Entry]keyID
	// lacks holds the keys of doubtful updates at which MySQL has no row.
	lacks map[keyID]bool
	// rejected holds the changes that could not be read.
	rejected []*ccd.Entry
	// knot is nil unless waiting keys are being written.
	knot *pending
	// askToo holds further keys for settle to re-read, and unasked those that a plain table's replay has vacated on trust.
	askToo, unasked []keyID
	// shifts holds the key changes whose new key, if it is taken, has a row that moves on later. refilled holds such keys, once unshift has freed them.
	shifts   map[*ccd.Entry]bool
	refilled []keyID
	// repairs is true if the entries are no changes, but rows or keys to be brought up to date.
	repairs bool
	// moving is what spareMoving has read, and behind holds the keys that wait for those rows.
	moving, behind map[keyID]bool
	// novelties is what the table has gained since generation, and foreignKeys what liveKeys has read.
	novelties   knot.Novelties
	foreignKeys []knot.ForeignKey
	// instead holds what is written for some fields of the rows that are detached.
	instead map[tableRow]literals
	// found is what the Lookups have found.
	found found
	// watches has an item for each of Codes, and freed is true once a row may have taken a value from another writer's.
	watches []codeWatch
	freed   bool
	writer
}

func newRun(of *settings, codec rowCodec, w *ccd.Work) *run {
	source := &w.Table.Source
	r := &run{
		settings: of, codec: codec, w: w, keyAt: source.KeyColumns(), fields: source.Fields(),
		atSource: map[keyID]sourceRow{}, busy: map[keyID]bool{}, behind: map[keyID]bool{}, busyIDs: map[parentID]bool{}, movesOn: map[*ccd.Entry]keyID{},
		lacks: map[keyID]bool{}, watches: make([]codeWatch, len(of.Codes)),
	}
	r.ownIDs = map[keyID]string{}
	if r.Holders != nil {
		r.Rivals = []Rival{{Holders: r.Holders, Park: r.Park}}
	}
	if key := source.MaskKey; key != nil && key.IsUsable() {
		r.decoder.HashWith(key.ForValues())
	}
	if len(r.Lookups) > 0 {
		r.found = newFound(len(r.Lookups))
		r.codec = &strays{rowCodec: codec, ids: map[string]keyID{}}
	}
	return r
}

// fieldAt gives a field's place in Row, and keyFieldAt its place in Key. Both give -1 for any other name.
func (r *run) fieldAt(field string) int {
	return slices.IndexFunc(r.fields, func(c *ccd.Column) bool { return c.Field == field })
}

func (r *run) keyFieldAt(field string) int {
	return slices.IndexFunc(r.keyAt, func(at int) bool { return r.w.Table.Source.Columns[at].Field == field })
}

func (r *run) apply(ctx context.Context, order ccd.Order, entries []ccd.Entry) error {
	r.order = order
	if err := r.adapt(ctx); err != nil {
		return err
	}
	changes, err := r.decodeAll(ctx, order, entries)
	if err != nil {
		return err
	}
	if changes, err = r.spareInsiders(ctx, changes); err != nil {
		return err
	}
	if order == ccd.Unsourced {
		// A record has to replace the row that a load by a second deploy.yaml has left waiting.
		if err := r.countWaiting(ctx, 0); err != nil {
			return err
		}
	}
	if err := r.readAside(ctx, keysOf(changes)); err != nil {
		return err
	}
	if err := r.lookUpChanges(ctx, changes); err != nil {
		return err
	}
	if err := r.makePostponed(ctx, changes); err != nil {
		return err
	}
	if changes, err = r.withOvertaken(ctx, changes); err != nil {
		return err
	}
	if r.w.Yield.AsksParents {
		if err := r.askParents(ctx, landings(changes)); err != nil {
			return err
		}
	}
	if err := r.noticeGivenUp(ctx, changes); err != nil {
		return err
	}
	if err := r.noticeStrays(ctx, changes); err != nil {
		return err
	}
	if order == ccd.Unsourced {
		if changes, err = r.findSurvivors(ctx, entries, changes); err != nil {
			return err
		}
	}
	r.findCauses(order, changes)
	if err := r.writeChanges(ctx, changes); err != nil {
		return err
	}
	if err := r.followRejected(ctx, changes); err != nil {
		return err
	}
	if err := r.setUnsureAside(ctx); err != nil {
		return err
	}
	if err := r.setLockedAside(ctx); err != nil {
		return err
	}
	if err := r.saveMarks(ctx); err != nil {
		return err
	}
	if err := r.saveAside(ctx); err != nil {
		return err
	}
	if err := r.savePasses(ctx); err != nil {
		return err
	}
	return r.rereadPlaces(ctx, changes)
}

// keysOf gives the keys that changes name, some more than once. It is lazy, since few batches need them.
func keysOf(changes []change) func() []keyID {
	return func() (keys []keyID) {
		for i := range changes {
			if vacates(&changes[i]) {
				keys = append(keys, changes[i].Old)
			}
			if changes[i].Row != nil {
				keys = append(keys, changes[i].Key)
			}
		}
		return keys
	}
}

// plan is the writes of a batch, numbered in their order.
type plan struct {
	count int
	write func(ctx context.Context, i int) error
}

// writeAll writes in bulk. A stretch that MySQL refuses is undone and halved,
// until the fault lands on the row that has it, and each that passes doubles the next.
func (r *run) writeAll(ctx context.Context, p plan) error {
	size := p.count
	// undone is true while the savepoint of a stretch that was undone serves for the next.
	undone := false
	for done := 0; done < p.count; {
		size = min(size, p.count-done)
		r.singly = size == 1
		faults := r.faults
		err := r.writeStretch(ctx, p, done, done+size, undone)
		undone = isRowFault(err) && !r.singly
		if undone {
			size /= 2
			if err := r.undoStretch(ctx); err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return err
		}
		done += size
		if r.faults == faults {
			size *= 2
		}
	}
	return nil
}

func (r *run) writeStretch(ctx context.Context, p plan, first, end int, saved bool) error {
	r.undo = r.undo[:0]
	// Net effects on a plain table can simply be written twice.
	if r.held != nil && !r.singly && !saved {
		if err := r.w.Tx.Exec(ctx, []byte("SAVEPOINT bulk")); err != nil {
			return err
		}
	}
	for i := first; i < end; i++ {
		if err := p.write(ctx, i); err != nil {
			return err
		}
	}
	return r.flush(ctx)
}

func (r *run) undoStretch(ctx context.Context) error {
	r.undo.run()
	r.queued = nil
	for v := range r.queues {
		r.queues[v] = r.queues[v][:0]
	}
	if r.held == nil {
		return nil
	}
	if err := r.w.Tx.Exec(ctx, []byte("ROLLBACK TO SAVEPOINT bulk")); err != nil {
		return err
	}
	if slices.ContainsFunc(r.Lookups, func(l Lookup) bool { return l.Table == r.w.Table.Target.Name }) {
		return r.lookUpAgain(ctx)
	}
	return nil
}

// undoLog takes back in memory what a savepoint takes back in MySQL.
type undoLog []func()

func (u undoLog) run() {
	for i := len(u) - 1; i >= 0; i-- {
		u[i]()
	}
}

// put sets an entry of a map so that the log can undo it.
func put[K, V comparable](log *undoLog, m map[K]V, key K, v V) {
	if was := m[key]; was != v {
		m[key] = v
		*log = append(*log, func() { m[key] = was })
	}
}

func isRowFault(err error) bool {
	return ccd.Is(err, ccd.Data) || ccd.Is(err, ccd.Conflict) || ccd.Is(err, ccd.Early)
}
