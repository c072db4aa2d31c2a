package guest

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fleet"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

const countOrders = "SELECT COUNT(*) FROM orders"

// orderRows inserts the orders from one number up to another.
func orderRows(from, to int) string {
	var rows []string
	for id := from; id <= to; id++ {
		rows = append(rows, fmt.Sprintf("(%d, 'A')", id))
	}
	return "INSERT INTO ORD#HDR VALUES " + strings.Join(rows, ", ")
}

// ordersStatus gives the state of the job that writes orders at site 1, and why it is throttled.
func (c chain) ordersStatus() (state, why string) {
	c.T.Helper()
	p := c.Start(c.T.Context(), "status --json --site 1 --table ORD#HDR")
	p.Wait()
	var jobs []struct{ State, Throttled string }
	c.Must(json.Unmarshal([]byte(p.Stdout()), &jobs))
	return jobs[0].State, jobs[0].Throttled
}

func (c chain) isThrottled(because string) {
	c.T.Helper()
	c.Await("throttled, since "+because, func() bool {
		state, why := c.ordersStatus()
		return state == "throttled" && strings.Contains(why, because)
	})
}

func (c chain) isOK(orders string) {
	c.T.Helper()
	c.Await("ok with "+orders+" orders", func() bool {
		state, why := c.ordersStatus()
		return state == "ok" && why == "" && c.InMySQL(countOrders) == orders
	})
}

func (c chain) prints(p *rig.Process, pattern string) {
	c.T.Helper()
	_, err := p.Prints(c.T.Context(), regexp.MustCompile(pattern))
	c.Must(err)
}

func TestALoadAndACatchUpWaitForAReplica(t *testing.T) {
	t.Parallel()
	for flavor, grant := range map[server.Flavor]string{
		server.MySQL: "REPLICATION CLIENT", server.MySQL80: "REPLICATION CLIENT", server.MariaDB: "SLAVE MONITOR",
	} {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			db, primary := rig.Private(t, flavor, server.Logged())
			c := newChain(t, db, "identity", 1)
			replica, err := server.StartReplica(ctx, primary)
			c.Must(err)
			t.Cleanup(func() { c.Must(replica.Close()) })
			c.Must(replica.CatchUp(ctx))
			usual := c.Settings
			// The target's own address stands for a replica that has been promoted.
			c.Settings += fmt.Sprintf("throttle: {replicas: [%q, %q], max_lag: 1s}\n", replica.Addr(), primary.Addr())

			c.Says(1, "check", "replica "+replica.Addr()+" does not let the user read its lag", "GRANT "+grant+" ON *.*")
			db.Script(t, "GRANT "+grant+" ON *.* TO "+db.Name)
			c.Must(replica.CatchUp(ctx))
			if said := c.App(0, "check"); strings.Contains(said, "replica ") || strings.Contains(said, "ccdgen_pulse") {
				t.Error(said)
			}

			c.Must(replica.StopReceiver(ctx))
			c.App(0, "check", "has stopped replicating")
			c.Must(c.Site.ScriptUncaptured(ctx, orderRows(1, 20), nil))
			load := c.Start(ctx, "load --table ORD#HDR")
			c.prints(load, "throttled: replica "+replica.Addr()+" has stopped replicating")
			c.isThrottled("has stopped replicating")
			c.Want(countOrders, "0")
			c.Must(replica.StartReceiver(ctx))
			c.Must(load.Expect(0))
			c.isOK("20")

			// A reader at the replica holds its applier up.
			reader, err := sql.Open("mysql", replica.DSN(db.Name))
			c.Must(err)
			reader.SetMaxOpenConns(1)
			defer func() { _ = reader.Close() }()
			_, err = reader.ExecContext(ctx, "LOCK TABLES orders READ")
			c.Must(err)
			db.Script(t, "DELETE FROM orders WHERE id = 1")
			c.Await("the replica lags", func() bool { return strings.Contains(c.App(0, "check"), "more than 1s behind") })
			c.SQL(orderRows(21, 320))
			once := c.Start(ctx, "run --once")
			c.isThrottled("is more than 1s behind")
			c.Want(countOrders, "19")
			_, err = reader.ExecContext(ctx, "UNLOCK TABLES")
			c.Must(err)
			c.Must(once.Expect(0))
			c.isOK("319")

			// Promoted with no RESET, it still shows a source, from which it has stopped replicating.
			c.Must(replica.CatchUp(ctx))
			_, err = reader.ExecContext(ctx, "STOP REPLICA")
			c.Must(err)
			c.Must(replica.SetReadOnly(ctx, false))
			c.Settings = usual + fmt.Sprintf("throttle: {replicas: [%q]}\n", replica.Addr())
			c.Target = strings.Replace(db.Target, primary.Addr(), replica.Addr(), 1)
			if said := c.App(0, "check"); strings.Contains(said, "replica ") {
				t.Fatal(said)
			}
			c.App(0, "load --table ORD#HDR")
			c.Target = db.Target

			replica.Kill()
			c.Says(1, "check", "replica "+replica.Addr()+" cannot be read")
			_, password, _ := strings.Cut(db.Target[:strings.Index(db.Target, "@")], ":")
			if strings.Contains(c.Printed(), password) {
				t.Error("the password was printed")
			}
		})
	}
}

// withBrake sets a throttle that holds work back while the table brake has a row.
func (c chain) withBrake() (pull, release func()) {
	c.DB.Script(c.T, "CREATE TABLE brake (n INT)")
	c.Settings += "throttle: {query: SELECT n FROM brake, steady_rows: 5}\n"
	return func() { c.DB.Script(c.T, "INSERT INTO brake VALUES (1)") }, func() { c.DB.Script(c.T, "DELETE FROM brake") }
}

const byBrake = "throttle.query gives a number above zero"

func TestAThrottleHoldsACatchUpAndLetsTheSteadyFlowPass(t *testing.T) {
	t.Parallel()
	for _, feed := range []string{"identity", "journal", "sqlrep", "scan"} {
		t.Run(feed, func(t *testing.T) {
			t.Parallel()
			c := newChain(t, rig.MySQL(t), feed, 1)
			pull, release := c.withBrake()
			pull()
			run := c.Start(t.Context(), "run")
			c.SQL(orderRows(1, 3))
			c.isOK("3")

			c.App(0, "pause")
			c.SQL(orderRows(4, 40))
			queued := c.InMySQL("SELECT UTC_TIMESTAMP(6)")
			c.App(0, "resume")
			c.isThrottled(byBrake)
			c.Says(0, "status", "throttled: "+byBrake)
			c.prints(run, "throttled.*"+byBrake)
			listener, err := run.Listening(t.Context())
			c.Must(err)
			c.Await("the page and the metrics say so", func() bool {
				_, metrics, _ := listener.Get("metrics")
				_, page, _ := listener.Get("site.json?id=1")
				healthy, _, _ := listener.Get("healthz")
				return strings.Contains(metrics, `ccdgen_jobs{state="throttled"`) && strings.Contains(page, byBrake) && healthy == 200
			})
			c.Want(countOrders, "3")
			c.Want("SELECT COUNT(*) FROM ccdgen_freshness WHERE targets LIKE '%orders%' AND fresh_at > '"+queued+"'", "0")
			// It would wait for any open transaction of the job.
			c.DB.Script(t, "SET lock_wait_timeout = 5; LOCK TABLES orders WRITE, ccdgen_progress WRITE; UNLOCK TABLES")

			release()
			c.isOK("40")
		})
	}
}

func TestARepairAPurgeAndADrainWaitForTheThrottle(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), "identity", 1)
	c.SQL(orderRows(1, 10))
	c.App(0, "run --once")
	pull, release := c.withBrake()
	waits := func(command, before, after string) {
		pull()
		p := c.Start(t.Context(), command)
		c.prints(p, "throttled.*"+byBrake)
		c.Want(countOrders, before)
		release()
		c.Must(p.Expect(0))
		c.Want(countOrders, after)
	}
	c.DB.Script(t, "DELETE FROM orders WHERE id = 1")
	waits("verify --repair", "9", "10")
	c.SQL(orderRows(11, 20))
	waits("pause --drain", "10", "20")
	waits("site retire --purge 1", "20", "0")
}

func TestAReconcileInARunWaitsWhileChangesFlow(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), "identity", 1)
	pull, release := c.withBrake()
	pull()
	c.Must(c.Site.ScriptUncaptured(t.Context(), orderRows(1, 2), nil))
	load := c.Start(t.Context(), "load")
	c.isThrottled(byBrake)
	load.Stop()
	if state, _ := c.ordersStatus(); state != "loading" {
		t.Errorf("with nobody waiting, the job is %s", state)
	}

	c.Start(t.Context(), "run")
	c.SQL(orderRows(3, 3))
	c.Await("the change is applied", func() bool { return c.InMySQL("SELECT id FROM orders") == "3" })
	c.isThrottled(byBrake)
	release()
	c.isOK("3")
}

func TestAQueryThatFailsOrHangsThrottles(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		t.Parallel()
		c := newChain(t, db, "identity", 1)
		usual := c.Settings
		for query, says := range map[string]string{
			"SELECT n FROM nowhere": "nowhere' doesn't exist",
			"SELECT 'secret'":       "gives something other than a number",
			"SELECT NULL":           "gives something other than a number",
			"DELETE FROM orders":    "MySQL error 1792",
			"SELECT SLEEP(4)":       "does not answer within 2s",
		} {
			c.Settings = usual + fmt.Sprintf("throttle: {query: %q}\n", query)
			c.Says(1, "check", "throttle.query", says)
			if query == "SELECT SLEEP(4)" {
				ctx, stop := context.WithCancel(t.Context())
				load := c.Start(ctx, "load --table ORD#HDR")
				c.isThrottled(says)
				stop()
				load.Wait()
			}
		}
		if strings.Contains(c.Printed(), "secret") {
			t.Error("the query's value was printed")
		}
		for _, bad := range []string{"{max_lag: 5s}", `{replicas: ["${NO_SUCH_REPLICA}"]}`, `{replicas: ["me:secret@tcp(x"]}`, `{replicas: ["x:1"], max_lag: 10ms}`} {
			c.Settings = usual + "throttle: " + bad + "\n"
			if said := c.App(2, "load", "throttle"); strings.Contains(said, "secret") {
				t.Error(said)
			}
		}
	})
}

func TestAReloadChangesTheThrottle(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	f := &fleet.Fleet{Binary: rig.Binary(t, "cmd/retail"), Dir: t.TempDir(), DB: rig.MySQL(t), Stores: 1}
	t.Cleanup(func() { rig.Must(t, f.Close()) })
	rig.Must(t, f.Create(ctx, "interval: 100ms\nthrottle: {query: SELECT 1, steady_rows: 0}"))
	store, err := f.Store(ctx, 1)
	rig.Must(t, err)
	rig.Must(t, store.Workload.Fill(ctx, 70))
	p, err := f.Start(ctx)
	rig.Must(t, err)
	defer func() { _ = p.End(syscall.SIGKILL) }()
	isThrottled := func() bool {
		status, _ := f.Run(ctx, "status")
		return strings.Contains(status, "throttled")
	}
	rig.Await(t, "jobs are throttled", isThrottled)

	rig.Must(t, f.Deploy(1, "interval: 100ms"))
	rig.Must(t, p.Signal(syscall.SIGHUP))
	rig.Await(t, "they have caught up", func() bool { return f.Check(ctx) == nil })
	// Status is written a moment after the rows.
	rig.Await(t, "status no longer says throttled", func() bool { return !isThrottled() })
}
