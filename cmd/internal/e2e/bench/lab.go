package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/bench/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// lab is the server that is measured, and the results so far.
type lab struct {
	out    io.Writer
	rounds int
	scale  float64
	// profiling leaves the slow rivals out, and lists what MySQL spends its time on.
	profiling bool
	// repeats is true if the release is to repeat the parts that it has.
	repeats bool
	release release

	mysql *server.Server
	db    *sql.DB
	dsn   string
	dir   string
	// primaries holds, by runner, the server whose binary log the measured one replicates.
	// Each has its own, since a log must end where the runner's work does.
	primaries map[string]*primary
	contests  []contest
}

func (l *lab) run(ctx context.Context, chosen []string) (err error) {
	if err := rig.CheckFixtures(); err != nil {
		return err
	}
	program, err := server.Find(server.MySQL)
	if err != nil {
		return err
	}
	// Durability, the binary log and the buffer pool are the server's defaults.
	flags := []string{"--server-id=2", "--replica-parallel-workers=4"}
	if l.mysql, err = server.Start(ctx, program, server.Options{Durable: true, Flags: flags}); err != nil {
		return err
	}
	l.primaries = map[string]*primary{}
	defer func() {
		for _, p := range l.primaries {
			err = errors.Join(err, p.close())
		}
		err = errors.Join(err, l.mysql.Close())
	}()
	l.dir = l.mysql.TempDir()
	if l.dsn, l.db, err = openShop(ctx, l.mysql); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.db.Close()) }()
	if err := os.CopyFS(l.dir, schemas); err != nil {
		return err
	}
	deploy, err := l.writeDeploy("", []string{"sim:none.db"})
	if err != nil {
		return err
	}
	if err := deployment(ctx, deploy, "setup"); err != nil {
		return err
	}
	l.printf("%s, %d cores, %s, median of %d\n", program, runtime.NumCPU(), runtime.Version(), l.rounds)
	for _, p := range parts {
		if slices.Contains(chosen, p.name) {
			if err := l.runPart(ctx, p); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
		}
	}
	return nil
}

func (l *lab) runPart(ctx context.Context, p part) error {
	if l.profiling {
		return l.profilePart(ctx, p)
	}
	if err := p.run(l, ctx); err != nil || !l.repeats || p.releaseScale == 0 {
		return err
	}
	return l.repeatByRelease(ctx, p)
}

func (l *lab) profilePart(ctx context.Context, p part) error {
	if err := l.startStatementProfile(ctx); err != nil {
		return err
	}
	if err := p.run(l, ctx); err != nil {
		return err
	}
	return l.printStatementProfile(ctx)
}

func openShop(ctx context.Context, s *server.Server) (dsn string, db *sql.DB, err error) {
	shop, err := rig.CreateDatabase(ctx, s.DSN(""), "shop")
	if err != nil {
		return "", nil, err
	}
	return shop.Target, shop.DB, shop.CreateOwnTables(ctx, fixtures.Dir("bench"))
}

func (l *lab) printf(format string, args ...any) { _, _ = fmt.Fprintf(l.out, format, args...) }

// size scales a count, for trial runs.
func (l *lab) size(n int) int { return max(1, int(float64(n)*l.scale)) }

// writeDeploy writes a deploy.yaml whose sites are numbered from 1.
func (l *lab) writeDeploy(settings string, sources []string) (path string, err error) {
	deploy := rig.Deploy{Target: l.dsn, Settings: settings, Paced: true}
	for i, source := range sources {
		deploy.List(strconv.Itoa(i+1), "store", source, "")
	}
	path = filepath.Join(l.dir, "deploy.yaml")
	return path, deploy.Save(path)
}

// deployment runs a command in this process.
func deployment(ctx context.Context, deploy string, args ...string) error {
	program := rig.App{Jobs: generated.Project(generated.Hooks{})}
	_, err := program.Run(ctx, append([]string{"--deploy", deploy}, args...)...)
	return err
}

// forget empties the target and makes ccdgen forget every site.
func (l *lab) forget(ctx context.Context) error {
	for _, table := range slices.Concat(tables, []string{offer, "ccdgen_progress", "ccdgen_note", "ccdgen_binding", "ccdgen_status", "ccdgen_site", "ccdgen_lease", "ccdgen_pulse"}) {
		if _, err := l.db.ExecContext(ctx, "TRUNCATE TABLE "+table); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(l.dir, ".ccdgen-state"))
}

// runner is one side of a contest. What it does before it gives its function is not timed.
type runner struct {
	name    string
	prepare func(ctx context.Context) (run func() error, err error)
}

// contest is the median times of runners that did the same work. The first is the yardstick.
type contest struct {
	title string
	names []string
	times []time.Duration
}

// contest runs every runner once a round, each from the same start, and checks each result.
func (l *lab) contest(ctx context.Context, title string, w *work, runners ...runner) error {
	if l.profiling {
		runners = slices.DeleteFunc(runners, func(r runner) bool {
			return slices.Contains([]string{articleName, inlineName, replicaName, batchedName}, r.name)
		})
	}
	want := w.checksum()
	samples, used := make([][]time.Duration, len(runners)), make([]cpu, len(runners))
	for round := range l.rounds {
		for turn := range runners {
			i := (turn + round) % len(runners)
			if err := errors.Join(l.forget(ctx), w.fill(ctx, l.db)); err != nil {
				return err
			}
			run, err := runners[i].prepare(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", runners[i].name, err)
			}
			runtime.GC()
			before, started := l.cpu(ctx), time.Now()
			err = run()
			samples[i] = append(samples[i], time.Since(started))
			after := l.cpu(ctx)
			used[i].mysql += (after.mysql - before.mysql) / time.Duration(l.rounds)
			used[i].own += (after.own - before.own) / time.Duration(l.rounds)
			if err == nil {
				err = want.verify(ctx, l.db)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", runners[i].name, err)
			}
		}
	}
	c := contest{title: title}
	l.printf("\n%s: %d changes\n", title, w.count())
	for i, r := range runners {
		c.names, c.times = append(c.names, r.name), append(c.times, median(samples[i]))
		l.printf("  %-28s %7.3f s (%.3f to %.3f) %9.0f a second %6.2f times; mean CPU: MySQL %.2f s, client %.2f s\n", r.name, c.times[i].Seconds(),
			slices.Min(samples[i]).Seconds(), slices.Max(samples[i]).Seconds(),
			float64(w.count())/c.times[i].Seconds(), c.ratio(i), used[i].mysql.Seconds(), used[i].own.Seconds())
	}
	l.contests = append(l.contests, c)
	return nil
}

func (c contest) ratio(i int) float64 { return c.times[0].Seconds() / c.times[i].Seconds() }

func median[T int64 | time.Duration](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}
