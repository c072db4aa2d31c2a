package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/bench/generated"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/liveaudit"
	"github.com/ccdgen/ccdgen/runtime/mysql"
	"github.com/ccdgen/ccdgen/runtime/reconcile"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// extracted is a source that costs nothing: it hands out rows that are already
// in memory, as the driver would give them. All that follows is the product's.
type extracted struct {
	ccd.Source
	spec *ccd.Spec
	// queue is the change table, whose first row has the sequence head, and table has the rows to walk, in key order.
	queue, table []ready
	// keys has the key of each row of table.
	keys []string
	head int64
	now  map[string]*row
}

// ready is a row whose image is made before the clock starts.
type ready struct {
	row   *row
	lead  []string
	image value.Image
}

func newReady(r *row, lead ...string) ready { return ready{r, lead, r.image(lead...)} }

// take gives an image that is its reader's to change. A row that is read again, after a look ahead or a batch that gave way, gets a new one.
func (r *ready) take() value.Image {
	image := r.image
	if image == nil {
		return r.row.image(r.lead...)
	}
	r.image = nil
	return image
}

const stamp = "2026-12-01-12.00.00.000000"

// image gives a row as its statements select it, with the full stop after text,
// and as value.ScanRows lays it out, in one string.
func (r *row) image(lead ...string) value.Image {
	cells := slices.Concat(lead, r[:])
	for _, i := range []int{0, 1, 2, 7} {
		cells[len(lead)+i] += "."
	}
	text, image := strings.Join(cells, ""), make(value.Image, len(cells))
	for i, cell := range cells {
		image[i].Text, text = text[:len(cell)], text[len(cell):]
	}
	return image
}

func (e *extracted) capture(s *stream) {
	add := func(code string, r *row) {
		e.queue = append(e.queue, newReady(r, strconv.Itoa(len(e.queue)+1), stamp, code))
	}
	e.head, e.now = 1, map[string]*row{}
	for _, c := range s.changes {
		switch c.op {
		case ccd.Insert:
			add("PT", c.after)
		case ccd.Delete:
			add("DL", c.before)
		default:
			add("UB", c.before)
			add("UP", c.after)
		}
	}
	for _, r := range s.now {
		if r != nil {
			e.now[r[0]] = r
		}
	}
}

func (e *extracted) Query(_ context.Context, s *ccd.Statement, args ccd.Args, each func(value.Image) error) (err error) {
	statements := e.spec.Capture.(*liveaudit.Capture).BySequence
	if s == statements.Bound {
		return each(value.Image{{Text: fmt.Sprint(e.head + int64(len(e.queue)) - 1), Null: len(e.queue) == 0}, {Text: stamp}})
	}
	limit := int(args.Value("limit", 0).(int64))
	if s != statements.Extract {
		return e.walk(s, args, limit, each)
	}
	for i := range min(limit, len(e.queue)) {
		if err := each(e.queue[i].take()); err != nil {
			return err
		}
	}
	return nil
}

// walk answers a chunk's statements: that for its rows, and those for its keys. No row is locked.
func (e *extracted) walk(s *ccd.Statement, args ccd.Args, limit int, each func(value.Image) error) error {
	first := 0
	if after, ok := args.Value("Sku", 0).(string); ok {
		at, _ := slices.BinarySearch(e.keys, after+".")
		first = at + 1
	}
	rows := e.table[first:min(first+limit, len(e.table))]
	t := e.spec.Tables[0]
	var keys value.Image
	if s == t.LocksFirst || s == t.LocksNext {
		keys = make(value.Image, len(rows))
	}
	for i := range rows {
		var image value.Image
		if keys == nil {
			image = rows[i].take()
		} else {
			keys[i].Text = e.keys[first+i]
			image = keys[i : i+1]
		}
		if err := each(image); err != nil {
			return err
		}
	}
	return nil
}

// Exec is the prune, of one run at the head of the queue.
func (e *extracted) Exec(_ context.Context, _ *ccd.Statement, args ccd.Args) (int64, error) {
	n := args.Value("last", 0).(int64) - e.head + 1
	e.queue, e.head = e.queue[n:], e.head+n
	return n, nil
}

func (e *extracted) Reread(_ context.Context, _ *ccd.Table, _ []string, keys []value.Image, each func(value.Image) error) error {
	for _, key := range keys {
		if r := e.now[key[0].Text]; r != nil {
			image := make(value.Image, len(r))
			for i := range r {
				image[i].Text = r[i]
			}
			if err := each(image); err != nil {
				return err
			}
		}
	}
	return nil
}

// fromImages is ccdgen with a job a site, all at once, and the deployment's
// default settings. With load, the streams' rows are walked instead of queued.
func (l *lab) fromImages(w *work, load bool) runner {
	return runner{"ccdgen", func(ctx context.Context) (func() error, error) {
		store, err := mysql.Open(ctx, mysql.Options{DSN: l.dsn, Connections: 32, Timeout: time.Minute, StateDir: filepath.Join(l.dir, ".ccdgen-state")})
		if err == nil {
			err = store.Attach(ctx)
		}
		if err == nil {
			err = store.KeepVersions()
		}
		if err != nil {
			return nil, err
		}
		groups := generated.Project(generated.Hooks{}).Groups
		specs := slices.Concat(groups[0].Jobs, groups[1].Jobs)
		var turns []func() (ccd.Result, error)
		for _, s := range w.streams {
			src := &extracted{spec: specs[slices.IndexFunc(specs, func(spec *ccd.Spec) bool { return spec.Name == s.table })]}
			job := &ccd.Job{
				Site: &ccd.Site{ID: strconv.Itoa(s.site), Literal: []byte(strconv.Itoa(s.site))}, Spec: src.spec, Store: store,
				Policy:    ccd.DefaultPolicy(),
				Inspect:   func(context.Context, ccd.Source, *ccd.Spec) ([]string, *ccd.Problem, error) { return nil, nil, nil },
				NextChunk: reconcile.Walker{MaxDeleteShare: 1}.NextChunk,
			}
			if !load {
				src.capture(s)
				turns = append(turns, func() (ccd.Result, error) { return job.Step(ctx, src) })
				continue
			}
			for _, c := range s.changes {
				src.table = append(src.table, newReady(c.after))
				src.keys = append(src.keys, c.after[0]+".")
			}
			if err := job.Amend(ctx, func(p *ccd.Progress) { p.Table(s.table).Reconcile(ccd.Load) }); err != nil {
				return nil, err
			}
			turns = append(turns, func() (ccd.Result, error) { return job.Walk(ctx, src) })
		}
		return func() error {
			defer store.Close()
			var group errgroup.Group
			for _, turn := range turns {
				group.Go(func() error {
					for {
						result, err := turn()
						if err != nil || !result.More {
							return err
						}
						time.Sleep(result.After)
					}
				})
			}
			return group.Wait()
		}, nil
	}}
}

// byUpsert is fromImages on a server that has local_infile off, which ccdgen asks as it connects.
func (l *lab) byUpsert(w *work) runner {
	return runner{"ccdgen, no local_infile", func(ctx context.Context) (func() error, error) {
		if _, err := l.db.ExecContext(ctx, "SET GLOBAL local_infile = OFF"); err != nil {
			return nil, err
		}
		run, err := l.fromImages(w, false).prepare(ctx)
		_, restoreErr := l.db.ExecContext(ctx, "SET GLOBAL local_infile = ON")
		return run, errors.Join(err, restoreErr)
	}}
}

func bySKU(a, b change) int { return strings.Compare(a.after[0], b.after[0]) }
