package hazards

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

// caseTimeout is how long a case may take before it counts as stuck. No case passes by being quick.
const caseTimeout = 60 * time.Second

// world is one run of a case.
type world struct {
	t        *testing.T
	scenario *scenario
	fixture  *fixture
	pool     *pool
	traits   []string
	n        int

	ctx     context.Context
	dir     string
	db      *database
	proxy   *proxy.Proxy
	session *sql.Conn
	backup  string
	// altered is true once the case has run DDL in MySQL, and judged while "differs" was its last command.
	altered, judged bool

	// mu guards the rest, which traps reach from the deployment's goroutines.
	mu         sync.Mutex
	sites      map[string]*store
	settings   map[string]string
	dsnOptions string
	processes  []*process
	background []*process
	traps      []*trap
	released   chan struct{}
	dead       bool
	traffic    []statement
	// counted is where in traffic the last command began.
	counted int
	history []string
	faults  []error
}

// store is a site.
type store struct {
	*site.Site
	id, address, libraries string
	// met is true once a journal has had its first contact.
	met bool
	// rows is the simulator's count when the last command began, and lastRows when the last statement did.
	rows, lastRows, rowsAtOnce int64
}

// call is one command as a line gave it.
type call struct {
	site *store
	// want is "", "!" or "?".
	want, text string
}

// play runs the case, and reports whether every trap sprang.
func (w *world) play() (sprung bool) {
	w.fixture.prepare(w.t)
	targets := w.fixture.strategy
	if w.fixture.isJournal() {
		// Its MEMO has a column less.
		targets += ",journal"
	}
	w.db, w.dir = w.pool.take(w.t, targets), w.t.TempDir()
	w.sites, w.released = map[string]*store{}, make(chan struct{})
	// Cases count batches and statements, so no batch may give way only because the machine is busy.
	w.settings = map[string]string{"interval": "20ms", "listen": `"off"`, "shop_wait": "1h"}
	var cancel context.CancelFunc
	w.ctx, cancel = context.WithTimeout(w.t.Context(), caseTimeout)

	err := w.setUp()
	for _, l := range w.scenario.lines {
		if err == nil {
			w.note("> %s", l.text)
			if err = w.do(strings.ReplaceAll(l.text, "${N}", strconv.Itoa(w.n)), "1"); err != nil {
				err = fmt.Errorf("%s: %s: %w", l.place, l.text, err)
			}
		}
	}
	if err == nil && !w.judged {
		err = w.judge()
	}
	unsprung := w.unsprung()
	if err == nil && (!w.scenario.sweep || w.n == 1) {
		err = unsprung
	}
	cancel()
	if err = errors.Join(err, w.tearDown(), errors.Join(w.faults...)); err != nil {
		w.t.Fatalf("run %d: %v\n\n%s", w.n, err, strings.Join(w.history[max(0, len(w.history)-80):], "\n"))
	}
	return unsprung == nil
}

func (w *world) setUp() (err error) {
	if w.proxy, err = proxy.Start(w.db.Addr); err != nil {
		return err
	}
	w.proxy.SetRule(w.atMySQL)
	if err := os.Symlink(".", filepath.Join(w.dir, aside)); err != nil {
		return err
	}
	if _, err := w.site("1"); err != nil || subset(w.scenario.tables, w.db.ready) {
		return err
	}
	// In the order of the case, in which a parent comes before its child.
	for _, name := range w.scenario.tables {
		script, err := os.ReadFile(filepath.Join(w.fixture.config.Dir, "mysql", strings.ToLower(name)+".sql"))
		if err == nil && !slices.Contains(w.db.ready, name) {
			if _, err := w.db.Exec(string(script)); err != nil {
				return err
			}
		}
		w.db.ready = append(w.db.ready, name)
	}
	err = w.do("app setup", "1")
	w.history = nil
	return err
}

func (w *world) tearDown() (err error) {
	w.release()
	for _, p := range w.background {
		<-p.done
	}
	if w.proxy != nil {
		w.proxy.Close()
	}
	if w.session != nil {
		_, err = w.session.ExecContext(context.Background(), "ROLLBACK")
		err = errors.Join(err, w.session.Close())
	}
	for _, s := range w.sites {
		sim.SetHook(s.Path, nil)
		if open := sim.Stats(s.Path).Connections; open != 0 {
			err = errors.Join(err, fmt.Errorf("%d sessions were left open at site %s", open, s.id))
		}
		err = errors.Join(err, s.Close())
	}
	return errors.Join(err, w.pool.give(w.db, w.altered))
}

// site gives a site, which it makes at first mention.
func (w *world) site(id string) (*store, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s := w.sites[id]; s != nil {
		return s, nil
	}
	clone, err := w.fixture.blank.Clone(filepath.Join(w.dir, id+".db"))
	if err != nil {
		return nil, err
	}
	s := &store{Site: clone, id: id, address: clone.Source()}
	w.sites[id] = s
	sim.SetHook(s.Path, func(ctx context.Context, text string, done bool) error { return w.atSource(ctx, s, text, done) })
	return s, nil
}

// do runs a line, at the site that it names or else at this one.
func (w *world) do(text, id string) (err error) {
	word, rest := cutWord(text)
	for ; strings.HasPrefix(word, "["); word, rest = cutWord(rest) {
		if !slices.Contains(w.traits, strings.Trim(word, "[]")) {
			return nil
		}
	}
	var c call
	if strings.HasPrefix(word, "@") {
		id = word[1:]
		word, rest = cutWord(rest)
	}
	if word == "!" || word == "?" {
		c.want = word
		word, rest = cutWord(rest)
	}
	if c.site, err = w.site(id); err != nil {
		return err
	}
	if text != "app setup" {
		if err := errors.Join(w.meet(c.site), w.subscribe(c.site)); err != nil {
			return err
		}
	}
	c.text = rest
	if c.want != "" && !slices.Contains([]string{"app", "sync", "wait", "stop", "generate", "out"}, word) {
		return fmt.Errorf("%s takes no %s", word, c.want)
	}
	return w.command(word, c)
}

func cutWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(text), " ")
	return word, strings.TrimSpace(rest)
}

// note adds to what a failure prints.
func (w *world) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history = append(w.history, fmt.Sprintf("%.400s", fmt.Sprintf(format, args...)))
}

// process is one run of the command line, or of the generator.
type process struct {
	world  *world
	stop   context.CancelFunc
	done   chan struct{}
	status int
	output strings.Builder
}

func (p *process) Write(text []byte) (int, error) {
	p.world.note("    | %s", strings.TrimSpace(string(text)))
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	return p.output.Write(text)
}

// start runs a command with a deploy.yaml of the sites and settings so far.
func (w *world) start(arguments string) (*process, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	deploy := rig.Deploy{Target: withOptions(w.proxy.DSN(w.db.Target), w.dsnOptions)}
	for _, id := range slices.Sorted(maps.Keys(w.sites)) {
		s := w.sites[id]
		deploy.List(id, w.fixture.config.Groups[0].Name, s.address, "libraries: {"+s.libraries+"}")
		s.rows = sim.Stats(s.Path).Rows
		s.lastRows, s.rowsAtOnce = s.rows, 0
	}
	for key, value := range w.settings {
		deploy.Settings += key + ": " + value + "\n"
	}
	path := filepath.Join(w.dir, fmt.Sprintf("deploy%d.yaml", len(w.processes)))
	if err := deploy.Save(path); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(w.ctx)
	p := &process{world: w, stop: stop, done: make(chan struct{})}
	w.processes, w.counted, w.dead = append(w.processes, p), len(w.traffic), false
	program := w.fixture.app(w.scenario.tables)
	program.Echo = p
	go func() {
		defer close(p.done)
		defer stop()
		p.status = program.Start(ctx, append([]string{"--deploy", path}, strings.Fields(arguments)...)...).Wait()
	}()
	return p, nil
}

// wait waits for the end, and checks the exit status.
func (p *process) wait(want string) error {
	<-p.done
	if err := p.world.ctx.Err(); err != nil {
		return fmt.Errorf("the command is stuck: %w", err)
	}
	if p.status == 0 && want != "!" || p.status == 1 && want != "" {
		return nil
	}
	return fmt.Errorf("exit status %d, want %s", p.status, cmp.Or(map[string]string{"!": "1", "?": "0 or 1"}[want], "0"))
}
