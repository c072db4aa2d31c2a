package sim_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/runtime/sim"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/machine"
)

const count = "SELECT COUNT(*) FROM L.T"

func (f fixture) set(t *testing.T, faults machine.Faults) {
	t.Helper()
	check(t, f.operator.Configure(t.Context(), func(s *machine.Settings) { s.Faults = faults }))
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func ping(dsn string) string {
	db, err := sql.Open("ccdsim", dsn)
	if err == nil {
		err = errors.Join(db.Ping(), db.Close())
	}
	return state(err)
}

func TestOnlySitesOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "none.db")
	want(t, ping(path), "08001")
	if _, err := os.Stat(path); err == nil {
		t.Error("the file was created")
	}
	check(t, os.WriteFile(path, []byte("some other file"), 0o600))
	want(t, ping(path), "08001")
	want(t, ping(newFixture(t, "").path+"?latncy=1ms"), "08001")
}

func TestDownAndPassword(t *testing.T) {
	f := newFixture(t, "")
	f.set(t, machine.Faults{Down: true})
	want(t, f.show(count), "08S01")
	want(t, f.show(count), "08001")
	f.set(t, machine.Faults{Password: "p&q"})
	want(t, f.show(count), "28000")
	want(t, ping(f.path+"?password=p%26q"), "<nil>")
	if n, err := f.operator.Refused(); n != 1 || sim.Stats(f.path).Connections != 0 {
		t.Errorf("%d refusals (%v), %+v", n, err, sim.Stats(f.path))
	}
}

func TestWaitsEndWithTheContext(t *testing.T) {
	f := newFixture(t, "")
	ends := func(statement string) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		if _, err := f.ExecContext(ctx, statement); state(err) != "57014" || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", statement, err)
		}
	}
	for _, faults := range []machine.Faults{{Hung: true}, {Latency: time.Hour}} {
		f.set(t, faults)
		ends("DELETE FROM L.T")
		f.set(t, machine.Faults{})
		want(t, f.show(count), "6")
	}
	ends("WITH R(N) AS (VALUES 1 UNION ALL SELECT N FROM R) SELECT COUNT(*) FROM R")
	check(t, f.operator.Begin(t.Context()))
	ends("DELETE FROM L.T")
	f.operator.Rollback()
	want(t, f.show(count), "6")
}

func TestFailuresAroundADelete(t *testing.T) {
	f := newFixture(t, "")
	for _, c := range []struct {
		faults      machine.Faults
		state, left string
	}{{machine.Faults{FailBefore: 1}, "08S01", "6"}, {machine.Faults{HalfDelete: 1}, "57033", "3"}, {machine.Faults{FailAfter: 1}, "08S01", "0"}} {
		f.set(t, c.faults)
		_, err := f.Exec("DELETE FROM L.T WITH NC")
		want(t, state(err), c.state)
		f.set(t, machine.Faults{})
		want(t, f.show(count), c.left)
	}
}

func TestSeedFixesTheFailures(t *testing.T) {
	history := func() (h string) {
		f := newFixture(t, "")
		f.set(t, machine.Faults{FailBefore: 0.3, Seed: 7})
		for range 20 {
			h += f.show(count) + " "
		}
		return h
	}
	first := history()
	want(t, history(), first)
	if !strings.Contains(first, "6 ") || !strings.Contains(first, "08S01") {
		t.Errorf("history: %s", first)
	}
}

func TestUnjournaledAndDenied(t *testing.T) {
	f := newFixture(t, "")
	mark := func(unjournaled, denied bool) {
		check(t, f.operator.Write(t.Context(), func() error { return f.operator.Mark(f.operator.Find("L", "T"), unjournaled, denied) }))
	}
	mark(true, false)
	_, err := f.Exec("DELETE FROM L.T")
	want(t, state(err), "55019")
	_, err = f.Exec("DELETE FROM L.T WITH NC")
	check(t, err)
	want(t, f.show("SELECT OBJECT_NAME FROM QSYS2.JOURNALED_OBJECTS ORDER BY 1"), "Q;X")
	mark(false, true)
	want(t, f.show(count), "42501")
}

func TestHookCountersAndTransactions(t *testing.T) {
	f := newFixture(t, "")
	tx, err := f.Begin()
	check(t, err)
	_, err = tx.Exec("DELETE FROM L.T")
	check(t, errors.Join(err, tx.Rollback()))

	before := sim.Stats(f.path)
	sim.SetHook(f.path, func(ctx context.Context, statement string, done bool) (err error) {
		if done && statement == count {
			_, err = f.ExecContext(ctx, "DELETE FROM L.T WHERE N < 0")
		}
		return err
	})
	want(t, f.show(count), "6")
	sim.SetHook(f.path, nil)
	want(t, f.show(count), "4")
	if after := sim.Stats(f.path); after.Statements-before.Statements != 3 || after.Rows-before.Rows != 4 {
		t.Errorf("from %+v to %+v", before, after)
	}
}

func BenchmarkConnect(b *testing.B) {
	f := newFixture(b, "")
	for b.Loop() {
		if got := ping(f.path); got != "<nil>" {
			b.Fatal(got)
		}
	}
}
