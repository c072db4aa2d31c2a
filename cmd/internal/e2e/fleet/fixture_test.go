package fleet

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// fixture is a Fleet whose every error ends the test.
type fixture struct {
	*Fleet
	t *testing.T
}

func newFixture(t *testing.T, stores int, settings string) *fixture {
	return fixtureOn(t, rig.MySQL(t), stores, settings)
}

func fixtureOn(t *testing.T, db *rig.Database, stores int, settings string) *fixture {
	t.Helper()
	f := &fixture{&Fleet{Binary: rig.Binary(t, "cmd/retail"), Dir: t.TempDir(), DB: db, Stores: stores}, t}
	t.Cleanup(func() { f.must(f.Close()) })
	f.must(f.Create(t.Context(), "target_connections: 6\n"+settings))
	load := []string{"load"}
	for store := range stores {
		load = append(load, "--site", fmt.Sprint(store+1))
	}
	f.run(load...)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	rig.Must(f.t, err)
}

func (f *fixture) run(args ...string) string {
	f.t.Helper()
	out, err := f.Run(f.t.Context(), args...)
	f.must(err)
	return out
}

func (f *fixture) start(args ...string) *rig.Listener {
	f.t.Helper()
	p, err := f.Start(f.t.Context(), args...)
	f.must(err)
	f.t.Cleanup(func() {
		if _ = p.End(syscall.SIGKILL); f.t.Failed() {
			f.t.Logf("the log of run %v:\n%s", args, p.Log())
		}
	})
	return p
}

func (f *fixture) store(n int) *Store {
	f.t.Helper()
	s, err := f.Store(f.t.Context(), n)
	f.must(err)
	return s
}

// jobStatus is an item of status --json.
type jobStatus struct {
	Site, Table, State, Error, Warning, Remedy string
	Marks                                      []string
	Since                                      time.Time
	Backlog                                    *int64
	LagSeconds                                 *float64  `json:"lag_seconds"`
	LastSuccess                                time.Time `json:"last_success"`
	CodeHash                                   string    `json:"code_hash"`
}

// needsAttention goes by the manual's table of the states that do.
func (f *fixture) needsAttention(state string) bool {
	_, table, _ := strings.Cut(rig.ReadFile(f.t, rig.Path("docs/reference/states.md")), "These states need attention:")
	table, _, _ = strings.Cut(table, "These do not:")
	return strings.Contains(table, "\n| `"+state+"` |")
}

// status gives what status --json says, by "site/table".
func (f *fixture) status() map[string]jobStatus {
	f.t.Helper()
	out, exit := f.Run(f.t.Context(), "status", "--json")
	var list []jobStatus
	if err := json.Unmarshal([]byte(out), &list); err != nil {
		f.t.Fatal(err, exit)
	}
	if f.needsAttention(list[0].State) != (exit != nil) {
		f.t.Fatalf("the worst state is %s, and the exit is %v", list[0].State, exit)
	}
	jobs := map[string]jobStatus{}
	for _, s := range list {
		jobs[s.Site+"/"+s.Table] = s
	}
	return jobs
}

// eventually waits for a condition, and shows the status if it never holds.
func (f *fixture) eventually(what string, holds func() bool) {
	f.t.Helper()
	held := false
	defer func() {
		if !held {
			out, _ := f.Run(f.t.Context(), "status")
			f.t.Log(out)
		}
	}()
	rig.Await(f.t, what, holds)
	held = true
}

// becomes waits for a job's state.
func (f *fixture) becomes(job string, state string) (s jobStatus) {
	f.t.Helper()
	f.eventually(fmt.Sprintf("%s is %s", job, state), func() bool {
		s = f.status()[job]
		return s.State == state
	})
	return s
}

// answers waits for an HTTP status.
func (f *fixture) answers(p *rig.Listener, path string, want int) {
	f.t.Helper()
	f.eventually(fmt.Sprintf("/%s answers %d", path, want), func() bool {
		got, _, err := p.Get(path)
		f.must(err)
		return got == want
	})
}

// reports waits for a metric's value.
func (f *fixture) reports(p *rig.Listener, series string, want float64) {
	f.t.Helper()
	f.eventually(fmt.Sprintf("%s is %v", series, want), func() bool {
		got, has := f.metrics(p)[series]
		return has && got == want
	})
}

func (f *fixture) metrics(p *rig.Listener) map[string]float64 {
	f.t.Helper()
	all, err := p.Metrics()
	f.must(err)
	return all
}

func (f *fixture) count(query string) (n int) {
	f.t.Helper()
	f.must(f.DB.QueryRowContext(f.t.Context(), query).Scan(&n))
	return n
}

func (f *fixture) endsEqual() {
	f.t.Helper()
	f.eventually("MySQL equals the stores", func() bool { return f.Check(f.t.Context()) == nil })
}

// tool finds a program that .ci/install-monitoring installs.
func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not installed; run .ci/install-monitoring", name)
	}
	return path
}
