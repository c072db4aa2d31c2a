// Package chaos runs two processes of a real deployment binary against live
// simulated sites and a private MySQL with its replica, breaks all of them at random, and then
// asks the oracle whether a change was lost.
//
// A run has rounds, each judged by itself, because a later change or reconcile
// would cover up an earlier loss. A seed fixes the workload and the draws of the
// faults, but not what they meet: that is up to the schedulers.
package chaos

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// Options sets up a run.
type Options struct {
	// Project is the folder that holds schemas/ccdgen.yaml, and App its built deployment.
	Project, App string
	// Judge is the project's oracle. It is needed only if the project has hooks.
	Judge *oracle.Oracle
	// MySQLScript, if not empty, creates the user's own tables before setup.
	MySQLScript string
	// Prepare lists commands of App to run after setup, such as "capture start".
	Prepare [][]string
	Server  server.Program
	// Own is zero unless the shop's own columns are judged too.
	Own oracle.Own

	// Stores is the number of sites of each group that has a site column. Other groups have one.
	Stores int
	// Changes and Faults are the least that the Rounds must have in all.
	Changes, Faults, Rounds int
	// Rate is the most changes a second, over all sites.
	Rate int
	// Outages is the mean time between two stops or failovers of MySQL. A process is struck about six times as often.
	Outages time.Duration
	// StallAfter is how long replication may make no progress.
	StallAfter time.Duration
	Seed       uint64

	// Logs, if not empty, is a folder in which the processes' logs are kept.
	Logs string
	Out  io.Writer
}

// run is the state that outlasts a round.
type run struct {
	Options
	mysql servers
	dir   string
	// dsn is the processes' account at firstAddr, where the primary is until the first failover.
	dsn, firstAddr string
	sites          []*liveSite
	replicas       []*replica
	faults         tally
	streams        uint64
	// own is what the shop's own columns held after the last round.
	own oracle.OwnValues
	// sender is the client of the sites that push.
	sender *http.Client
}

// Run fails unless every round ends with MySQL equal to the sources and the
// change tables empty. It leaves nothing behind but the logs that were asked for.
func Run(ctx context.Context, options Options) (report *Report, err error) {
	r, start := &run{Options: options}, time.Now()
	if r.App, err = filepath.Abs(r.App); err != nil {
		return nil, err
	}
	if r.Judge == nil {
		if r.Judge, err = oracle.Load(r.configPath()); err != nil {
			return nil, err
		}
	}
	if err := r.mysql.start(ctx, r.Server); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	r.sayf("%s, %d sites, %d processes, seed %d", r.Server, len(r.sites), len(r.replicas), r.Seed)

	report = &Report{}
	for n := 1; n <= r.Rounds; n++ {
		if err := r.round(ctx, n, report); err != nil {
			return nil, fmt.Errorf("round %d of seed %d: %w", n, r.Seed, err)
		}
	}
	report.Faults, report.Elapsed = r.faults.snapshot(), time.Since(start)
	return report, nil
}

func (r *run) configPath() string { return filepath.Join(r.Project, "schemas", "ccdgen.yaml") }

func (r *run) sayf(format string, args ...any) { _, _ = fmt.Fprintf(r.Out, format+"\n", args...) }

// draws gives each part of the run a random stream of its own.
func (r *run) draws() *rand.Rand {
	r.streams++
	return rand.New(rand.NewPCG(r.Seed, r.streams))
}

func (r *run) prepare(ctx context.Context) (err error) {
	first := r.mysql.primary.Load()
	r.firstAddr = first.Addr()
	r.dir = first.TempDir()
	if r.Logs == "" {
		r.Logs = r.dir
	}
	if err := os.MkdirAll(r.Logs, 0o777); err != nil {
		return err
	}
	dba, err := first.CreateDatabase(ctx, database)
	if err != nil {
		return err
	}
	if r.MySQLScript != "" {
		if err := server.RunScript(ctx, dba, r.MySQLScript); err != nil {
			return fmt.Errorf("create the MySQL tables: %w", err)
		}
	}
	if r.dsn, err = server.CreateAccount(ctx, dba); err != nil {
		return err
	}
	roots, err := server.WriteCertificate(r.dir)
	if err != nil {
		return err
	}
	r.sender = &http.Client{Timeout: 4 * longestDelay, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	if err := r.createSites(ctx); err != nil {
		return err
	}
	for _, name := range []string{"a", "b"} {
		p, err := r.newReplica(name)
		if err != nil {
			return err
		}
		r.replicas = append(r.replicas, p)
	}
	for _, args := range append([][]string{{"setup"}}, r.Prepare...) {
		if err := r.command(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) close() (err error) {
	for _, p := range r.replicas {
		err = errors.Join(err, p.close())
	}
	for _, s := range r.sites {
		err = errors.Join(err, s.DB.Close(), s.operator.Close())
	}
	return errors.Join(err, r.mysql.close())
}

// pause gives false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

func between(draws *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(draws.Float64()*float64(most-least))
}

func pick[T any](draws *rand.Rand, from ...T) T { return from[draws.IntN(len(from))] }
