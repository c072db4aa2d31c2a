package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/remote"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

// usage is what a fleet has cost so far.
type usage struct {
	at time.Time
	// mysql leaves out the benchmark's own reader, and simulator is this whole process.
	mysql, program, simulator time.Duration
	// commits counts the transactions that reached the binary log.
	commits, questions int64
	asked              sim.Counters
}

// traded is the outcome of one program's work.
type traded struct {
	shown   []shown
	length  time.Duration
	elapsed time.Duration
	used    usage
}

// tradeWith runs a program on new stores until all their sales show, and checks the result.
func (l *lab) tradeWith(ctx context.Context, t trading, program string) (result traded, err error) {
	config, env := "ccdgen.yaml", []string{}
	if t.journal {
		config, env = "journal.yaml", []string{remote.JournalEnv}
	}
	// Real stores share neither MySQL's disk nor its processor, so these are kept in memory and collect little garbage.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	dir, err := os.MkdirTemp(inMemory(), "stores")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	m := &market{}
	if m.stores, err = l.newStoresIn(dir, config, t.stores); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, m.stores.close()) }()
	if m.reader, err = l.db.Conn(ctx); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, m.reader.Close()) }()
	sites, err := remote.Serve(ctx, filepath.Join(l.dir, "sites.sock"))
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, sites.Close()) }()
	deploy, err := l.writeDeploy(fmt.Sprint("interval: ", t.interval), m.stores.sources(slowLink))
	if err = errors.Join(err, l.forget(ctx)); err != nil {
		return result, err
	}

	run := rig.App{Binary: program, Env: append(env, sites.Env())}.Start(ctx, "--deploy", deploy, "run", "--listen", "off")
	defer func() { err = errors.Join(err, run.End(syscall.SIGTERM)) }()
	// A store's first poll checks each table for drift, and a job's first change makes its progress row.
	if err := awaitEach(ctx, m.stores, statementsOf(m.stores), int64(2*len(tables)+3)); err != nil {
		return result, err
	}
	if t.journal {
		// A journal is read from each store's first contact, which also loads its tables.
		err = await(ctx, func() (met bool, err error) {
			err = l.db.QueryRowContext(ctx, `SELECT COUNT(*) >= ? FROM ccdgen_progress WHERE receipt <> '' AND state NOT LIKE '%"walk"%'`, t.stores).Scan(&met)
			return met, err
		})
	}
	if err == nil {
		_, err = m.sell(ctx, oneOfEach(t.stores))
	}
	if err != nil {
		return result, err
	}

	if l.profiling {
		err = l.startStatementProfile(ctx)
	}
	before, beforeErr := l.usage(ctx, m, run)
	if err = errors.Join(err, beforeErr); err != nil {
		return result, err
	}
	result.length = time.Duration(t.seconds) * time.Second
	if result.shown, err = m.sell(ctx, t.sales(rand.New(rand.NewPCG(1, 0)), t.stores, t.seconds)); err != nil {
		return result, err
	}
	after, err := l.usage(ctx, m, run)
	result.elapsed = after.at.Sub(before.at)
	result.used = usage{
		mysql: after.mysql - before.mysql, program: after.program - before.program, simulator: after.simulator - before.simulator,
		commits: after.commits - before.commits, questions: after.questions - before.questions,
		asked: sim.Counters{Statements: after.asked.Statements - before.asked.Statements, Rows: after.asked.Rows - before.asked.Rows},
	}
	return result, errors.Join(err, m.sold.verify(ctx, l.db))
}

// inMemory gives a folder in memory that has room for the stores, or else "".
func inMemory() string {
	const folder, needed = "/dev/shm", 4 << 30
	var room syscall.Statfs_t
	if syscall.Statfs(folder, &room) != nil || room.Bavail*uint64(room.Bsize) < needed {
		return ""
	}
	return folder
}

// oneOfEach is a sale for every table of every store.
func oneOfEach(stores int) (sales []sale) {
	for store := range stores {
		for table := range tables {
			sales = append(sales, sale{store: store, table: table})
		}
	}
	return sales
}

func (l *lab) usage(ctx context.Context, m *market, run *rig.Process) (u usage, err error) {
	var reader string
	if err := m.reader.QueryRowContext(ctx, "SELECT THREAD_OS_ID FROM performance_schema.threads WHERE PROCESSLIST_ID = CONNECTION_ID()").Scan(&reader); err != nil {
		return u, err
	}
	both := l.cpu(ctx)
	u = usage{
		at: time.Now(), asked: m.stores.asked(), simulator: both.own,
		mysql: both.mysql - processorTime(reader+"/task/"+reader), program: processorTime(strconv.Itoa(run.ID())),
	}
	if u.commits, err = l.status(ctx, "Binlog_cache_use"); err != nil {
		return u, err
	}
	u.questions, err = l.status(ctx, "Questions")
	return u, err
}

// delay gives the time within which a share of the sales showed, of those that were due from one time to before another.
func (t traded) delay(share float64, from, to time.Duration) float64 {
	var delays []time.Duration
	for _, s := range t.shown {
		if from <= s.due && s.due < to {
			delays = append(delays, s.delay)
		}
	}
	if len(delays) == 0 {
		return math.NaN()
	}
	slices.Sort(delays)
	return delays[int(share*float64(len(delays)))].Seconds()
}

func (t traded) describe(name string) string {
	changes, seconds, third := float64(len(t.shown)), t.elapsed.Seconds(), t.length/3
	return fmt.Sprintf("  %s: half visible in %.2f s, 99%% in %.2f s (by thirds of the time: %.2f, %.2f, %.2f)\n", name, t.delay(0.5, 0, t.length),
		t.delay(0.99, 0, t.length), t.delay(0.99, 0, third), t.delay(0.99, third, 2*third), t.delay(0.99, 2*third, t.length)) +
		fmt.Sprintf("    a change: %.2f statements and %.2f rows fetched or deleted at the stores; %.2f statements, %.3f commits and %.0f µs in MySQL\n",
			float64(t.used.asked.Statements)/changes, float64(t.used.asked.Rows)/changes, float64(t.used.questions)/changes,
			float64(t.used.commits)/changes, float64(t.used.mysql.Microseconds())/changes) +
		fmt.Sprintf("    cores in use: MySQL %.2f, the program %.2f, the simulated stores %.2f\n",
			t.used.mysql.Seconds()/seconds, t.used.program.Seconds()/seconds, t.used.simulator.Seconds()/seconds)
}
