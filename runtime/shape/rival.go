package shape

import (
	"context"
	"math/rand/v2"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Rival is a unique key on which two rows can collide. Each of its statements may be nil.
type Rival struct {
	// Holders selects the keys of our rows that have one row's value.
	Holders *ccd.Statement
	// Park moves the value of the row at one key out of the way, to one that depends on :n, a small positive number.
	Park *ccd.Statement
	// Frees do that to the marked rows of other writers that have one row's value.
	Frees []*ccd.Statement
	// Unchecked is true if what Park writes breaks a foreign key, so that the row cannot stay parked.
	Unchecked bool
	// OfKey is true if it has only columns of the key, so that MySQL takes two keys for one.
	OfKey bool
	// OfMarks is true if it holds what Delete writes, so that marking a row may collide.
	OfMarks bool
}

// holding is a row's value in one of the Rivals.
type holding struct {
	key   keyID
	rival *Rival
}

// holdersOf gives the other rows that hold one of a step's unique values.
func (r *run) holdersOf(ctx context.Context, s step) (holders []keyID, err error) {
	for i := range r.Rivals {
		keys, err := r.holdersIn(ctx, &r.Rivals[i], s)
		if err != nil {
			return nil, err
		}
		holders = append(holders, keys...)
	}
	slices.Sort(holders)
	return slices.Compact(holders), nil
}

// firstHolding is the first of those. Its rival is nil if there is none.
func (r *run) firstHolding(ctx context.Context, s step) (holding, error) {
	for i := range r.Rivals {
		keys, err := r.holdersIn(ctx, &r.Rivals[i], s)
		if err != nil {
			return holding{}, err
		}
		if len(keys) > 0 {
			return holding{keys[0], &r.Rivals[i]}, nil
		}
	}
	return holding{}, nil
}

func (r *run) holdersIn(ctx context.Context, rival *Rival, s step) ([]keyID, error) {
	if rival.Holders == nil || s.row == nil {
		return nil, nil
	}
	keys, err := r.selectKeys(ctx, rival.Holders, []step{s})
	return slices.DeleteFunc(keys, func(key keyID) bool { return key == s.old }), err
}

func (r *run) isPark(s *ccd.Statement) bool {
	return slices.ContainsFunc(r.Rivals, func(rival Rival) bool { return rival.Park == s })
}

// parkingTries is how many far-out values are tried before giving up.
const parkingTries = 30

// untilFree gives write another number for as long as it collides.
// Marked rows keep the values that they get, so for those each try draws from twice as many.
func untilFree(tries int, draws bool, write func(n int) error) (err error) {
	for try := 1; try <= tries; try++ {
		n := try
		if draws {
			n = 1 + rand.IntN(1<<try)
		}
		if err = write(n); !ccd.Is(err, ccd.Conflict) {
			break
		}
	}
	return err
}

func (r *run) park(ctx context.Context, h holding) error {
	row := []step{{old: h.key, key: h.key}}
	if err := r.watchCodes(ctx, update, row); err != nil {
		return err
	}
	return explainParking(untilFree(parkingTries, r.Keeps, func(n int) error {
		write := func() error { return r.exec(ctx, h.rival.Park, row, n) }
		if h.rival.Unchecked {
			// MySQL checks the row's real value, which it gets in this transaction.
			return r.asideTx().Unchecked(ctx, write)
		}
		return write()
	}))
}

// explainParking keeps the source's row from being blamed for a value that is ours.
func explainParking(err error) error {
	p := ccd.AsProblem(err)
	if p == nil || p.Class != ccd.Data || p.Constraint != "" {
		return err
	}
	p.What = "another row has to give up a unique value, and MySQL refused the spare one that the statement park writes in its place: " + p.What
	p.Remedy = "Have the CHECK or trigger accept that value. Or allow NULL in its column, and then run ccdgen introspect --target DSN, generate and deploy"
	return p
}

// free has other writers' marked rows give up a step's unique values.
func (r *run) free(ctx context.Context, s step) error {
	for _, rival := range r.Rivals {
		for _, free := range rival.Frees {
			err := untilFree(parkingTries, true, func(n int) error {
				return r.send(ctx, free, []step{s}, n, func(sql []byte) error { return r.w.Tx.Exec(ctx, sql) })
			})
			if err != nil {
				return explainParking(err)
			}
		}
	}
	return nil
}

func (r *run) canFree() bool {
	return slices.ContainsFunc(r.Rivals, func(rival Rival) bool { return rival.Frees != nil })
}

// restampTries keeps a stamp within about an hour of its time.
const restampTries = 12

// markApart marks a row whose mark collides with that of a row which was deleted before.
// It gets an earlier stamp or, where that does not help, gives up its value.
func (r *run) markApart(ctx context.Context, key keyID, refusal error) error {
	mark := func(n int) error { return r.exec(ctx, r.Delete, []step{{old: key, key: key}}, n) }
	if slices.Contains(r.Delete.Markers(), "n") {
		refusal = untilFree(restampTries, true, mark)
	}
	for i := range r.Rivals {
		rival := &r.Rivals[i]
		if !ccd.Is(refusal, ccd.Conflict) || !rival.OfMarks || rival.Park == nil || rival.Unchecked {
			continue
		}
		refusal = untilFree(parkingTries, true, func(n int) error {
			if err := r.exec(ctx, rival.Park, []step{{old: key, key: key}}, n); err != nil {
				return explainParking(err)
			}
			return mark(0)
		})
	}
	return refusal
}
