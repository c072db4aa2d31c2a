package property

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

var (
	seeds    = flag.Int("seeds", 8, "histories for each property and server")
	onlySeed = flag.Int("seed", 0, "run only this history")
)

// world is one history: a site, its deployment and MySQL.
type world struct {
	history
	*rig.Rig
	id    int
	clock time.Time
	// batch is the batch size, or zero for a random one at each command.
	batch int
	// lull is the mean time between two bursts of changes during a command, counted as its life is.
	lull int
	// settings holds further lines of deploy.yaml.
	settings string
	// act makes one change at the site.
	act func()
	// write runs an application's statement, and settle lets capture catch up with all of them.
	write  func(statement string) error
	settle func()
	// abandon forgets the open transactions, which an IPL has rolled back.
	abandon func()
	// diary is shown if the history fails.
	diary bytes.Buffer
}

// eachWorld runs a property for each seed on each server. A history is a site of its own in one database.
func eachWorld(t *testing.T, p rig.Project, tables []string, property func(*world)) {
	someWorlds(t, p, tables, *seeds, property)
}

func someWorlds(t *testing.T, p rig.Project, tables []string, n int, property func(*world)) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) { worldsOn(t, db, p, tables, n, property) })
}

func worldsOn(t *testing.T, db *rig.Database, p rig.Project, tables []string, n int, property func(*world)) {
	rig.Must(t, db.CreateOwnTables(t.Context(), p.Dir))
	group := p.Jobs.Groups[0].Name
	blank := rig.New(t, p, db)
	template := blank.AddSite("0", group)
	blank.App(0, "setup")
	first, last := 1, n
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}
	for seed := first; seed <= last && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			w := &world{Rig: rig.New(t, p, db), id: seed, lull: 12, clock: time.Date(2026, 11, 1, 1, 50, 0, 0, time.UTC)}
			w.Rand = rand.New(rand.NewPCG(uint64(seed), 0))
			w.tables = []string{tables[seed%len(tables)], tables[w.IntN(len(tables))]}
			clone, err := template.Clone(w.Path("site.db"))
			w.Must(err)
			w.Adopt(fmt.Sprint(seed), group, clone)
			defer w.close()
			w.write = func(statement string) error {
				_, err := w.Site.Exec(t.Context(), statement)
				return err
			}
			w.act = w.writeOne
			w.settle = func() {}
			w.abandon = func() {}
			property(w)
		})
	}
}

func (w *world) close() {
	if w.T.Failed() {
		w.T.Log(w.diary.String())
	}
	for _, spec := range w.Project.Jobs.Groups[0].Jobs {
		for _, table := range spec.Tables {
			w.DB.Script(w.T, "DELETE FROM "+table.Target.Name)
		}
	}
}

func (w *world) note(format string, args ...any) { fmt.Fprintf(&w.diary, format+"\n", args...) }

// change makes up to n changes. The clock mostly moves on, but also stands still and goes back.
func (w *world) change(n int) {
	for range w.IntN(n + 1) {
		w.clock = w.clock.Add([]time.Duration{time.Second, time.Second, time.Second, 0, 0, -3 * time.Second}[w.IntN(6)])
		w.act()
	}
}

func (w *world) writeOne() { w.writeNow(w.statement()) }

// writeNow runs an application's statement at the time of the world's clock.
func (w *world) writeNow(statement string) {
	err := errors.Join(w.Site.FreezeClock(w.T.Context(), w.clock), w.write(statement))
	if err == nil {
		w.note("%s %s", w.clock.Format(time.TimeOnly), statement)
	} else if !isDuplicateKey(err) {
		w.T.Errorf("%s: %v", statement, err)
	}
}

// command runs the deployment afresh, with a random batch size.
func (w *world) command(ctx context.Context, args ...string) int {
	return w.noted(w.start(ctx, args...))
}

func (w *world) start(ctx context.Context, args ...string) *rig.Process {
	rows := cmp.Or(w.batch, []int{1, 2, 3, 5, 8, 1000}[w.IntN(6)])
	w.Settings = fmt.Sprintf("batch_rows: %d\npair_wait: 0s\n%s", rows, w.settings)
	w.note("-- %s, in batches of %d", strings.Join(args, " "), rows)
	return w.StartArgs(ctx, args...)
}

// noted waits for a command, puts its output in the diary, and gives its exit status.
func (w *world) noted(p *rig.Process) int {
	status := p.Wait()
	w.note("%s-- exit %d", p.Output(), status)
	return status
}

func (w *world) expect(status int, args ...string) {
	w.T.Helper()
	if got := w.command(w.T.Context(), args...); got != status {
		w.T.Fatalf("%v: exit %d, want %d", args, got, status)
	}
}

var errDead = errors.New("the process is dead")

// runAndDie runs the deployment while the source goes on changing between its
// statements, and ends it before or after one of them. Whatever it has not
// committed by then is lost, as in a crash.
func (w *world) runAndDie() { w.disturb(25+w.IntN(80), "run", "--once") }

// disturb is runAndDie for any command. Its life is counted in starts and ends of statements at the site.
func (w *world) disturb(life int, args ...string) {
	ctx, cancel := context.WithCancel(w.T.Context())
	defer cancel()
	var sessions sync.Mutex
	sim.SetHook(w.Site.Path, func(_ context.Context, statement string, done bool) error {
		sessions.Lock()
		defer sessions.Unlock()
		if life--; life < 0 {
			cancel()
			return errDead
		}
		if life == 0 {
			tag, _, _ := strings.Cut(statement, "\n")
			w.note("-- dies next to %s (done: %v)", tag, done)
		}
		if w.IntN(w.lull) == 0 {
			w.change(2)
		}
		return nil
	})
	defer sim.SetHook(w.Site.Path, nil)
	w.command(ctx, args...)
}

// converge lets everything come to rest, and asks the oracle.
func (w *world) converge() {
	w.T.Helper()
	w.settle()
	w.expect(0, "run", "--once")
	w.Equal()
}

// endsEqual is the main property.
func endsEqual(w *world) {
	for range 2 {
		for range 3 {
			w.change(30)
			w.runAndDie()
		}
		w.change(10)
		w.converge()
	}
}
