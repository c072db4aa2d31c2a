package chaos

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

const database = "chaos"

// servers is a primary and its replica, which change places at each failover.
type servers struct {
	primary atomic.Pointer[server.Server]
	standby *server.Replica
	// outages counts the faults that have met a process at work, and lossIn is the last round in which commits were lost.
	outages, lossIn int
}

// start flushes each commit. Without that, a crash of MySQL may lose commits by design.
func (s *servers) start(ctx context.Context, program server.Program) error {
	primary, err := server.Start(ctx, program, server.Options{Durable: true})
	if err != nil {
		return err
	}
	s.primary.Store(primary)
	if s.standby, err = server.StartReplica(ctx, primary); err != nil {
		return errors.Join(err, primary.Close())
	}
	return nil
}

func (s *servers) close() error { return errors.Join(s.standby.Close(), s.primary.Load().Close()) }

// open connects to the primary with every privilege, past the proxies.
func (s *servers) open() (*sql.DB, error) { return open(s.primary.Load()) }

// open logs no broken connection, since most are broken on purpose.
func open(s *server.Server) (*sql.DB, error) {
	config, err := mysql.ParseDSN(s.DSN(database))
	if err != nil {
		return nil, err
	}
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	return sql.OpenDB(connector), err
}

// direct is the processes' account at the primary, past the proxies.
func (r *run) direct() string {
	return strings.Replace(r.dsn, "("+r.firstAddr+")", "("+r.mysql.primary.Load().Addr()+")", 1)
}

// interruptMySQL kills the primary, fails over and restarts by turns. Lost commits
// start reconciles, so they come only in the rounds that have others.
func (r *run) interruptMySQL(ctx context.Context, round int, draws *rand.Rand) (err error) {
	inUse := slices.ContainsFunc(r.replicas, (*replica).atWork)
	fault := []Fault{mysqlKilled, failedOver, mysqlRestarted}[r.mysql.outages%3]
	if hasUpkeep(round) && r.mysql.lossIn != round {
		fault = commitsLost
	}
	switch fault {
	case mysqlKilled:
		r.mysql.primary.Load().Kill()
		err = r.mysql.primary.Load().Restart(ctx)
	case mysqlRestarted:
		err = r.mysql.primary.Load().Restart(ctx)
	case failedOver:
		err = r.failOver(ctx)
	default:
		inUse, err = r.failOverLosing(ctx, between(draws, time.Second/2, 2*time.Second))
	}
	switch {
	case !inUse:
		return err
	case fault == commitsLost:
		r.mysql.lossIn = round
	default:
		r.mysql.outages++
	}
	r.faults.add(fault)
	return err
}

// failOver promotes the replica once it has everything, and has the old primary follow it.
func (r *run) failOver(ctx context.Context) error {
	old, standby := r.mysql.primary.Load(), r.mysql.standby
	if err := old.SetReadOnly(ctx, true); err != nil {
		return err
	}
	if err := standby.CatchUp(ctx); err != nil {
		return err
	}
	from, err := standby.LogPosition(ctx)
	if err != nil {
		return err
	}
	if err := r.promote(ctx); err != nil {
		return err
	}
	return r.mysql.follow(ctx, old, from)
}

// failOverLosing promotes a replica that has received nothing for a while. It reports whether that lacks a commit of ours.
func (r *run) failOverLosing(ctx context.Context, lag time.Duration) (lost bool, err error) {
	old, standby := r.mysql.primary.Load(), r.mysql.standby
	if err := standby.CatchUp(ctx); err != nil {
		return false, err
	}
	if err := standby.StopReceiver(ctx); err != nil {
		return false, err
	}
	pause(ctx, lag)
	if err := errors.Join(old.SetReadOnly(ctx, true), standby.StopApplier(ctx)); err != nil {
		return false, err
	}
	had, errOld := commitsOn(ctx, old)
	has, errNew := commitsOn(ctx, standby.Server)
	if err := errors.Join(errOld, errNew); err != nil {
		return false, err
	}
	if err := r.promote(ctx); err != nil {
		return false, err
	}

	// The old primary has what the new one lacks, so it starts again as a copy. The processes first have time to meet both.
	pause(ctx, longestDelay)
	from, err := old.CopyFrom(ctx, standby.Server)
	if err != nil {
		return false, err
	}
	return has < had, r.mysql.follow(ctx, old, from)
}

func commitsOn(ctx context.Context, s *server.Server) (commits int64, err error) {
	db, err := open(s)
	if err != nil {
		return 0, err
	}
	err = db.QueryRowContext(ctx, "SELECT COALESCE(SUM(version), 0) FROM ccdgen_progress").Scan(&commits)
	return commits, errors.Join(err, db.Close())
}

// promote leads new connections to the replica. Those that are open stay with the old primary.
func (r *run) promote(ctx context.Context) error {
	standby := r.mysql.standby
	err := standby.Promote(ctx)
	for _, p := range r.replicas {
		err = errors.Join(err, p.proxy.Redirect(standby.Addr()))
	}
	r.mysql.standby = &server.Replica{Server: r.mysql.primary.Swap(standby.Server)}
	return err
}

// follow makes the old primary the replica.
func (s *servers) follow(ctx context.Context, old *server.Server, from server.LogPosition) error {
	standby, err := old.Follow(ctx, s.primary.Load(), from)
	if err != nil {
		return err
	}
	s.standby = standby
	return errors.Join(old.SetReadOnly(ctx, true), standby.StartReceiver(ctx), standby.StartApplier(ctx))
}
