package guest

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// alterOnline has pt-online-schema-change add an index to a table.
func (o *office) alterOnline(table, column string) {
	o.T.Helper()
	dsn, err := mysql.ParseDSN(o.DB.DSN)
	o.Must(err)
	host, port, err := net.SplitHostPort(dsn.Addr)
	o.Must(err)
	args := []string{
		"--no-version-check", "--recursion-method=none", "--max-load=Threads_running=10000", "--critical-load=Threads_running=10000",
		"--execute", "--chunk-size=10", "--sleep=0.05", "--alter=ADD INDEX (" + column + ")",
		"--alter-foreign-keys-method=rebuild_constraints",
		fmt.Sprintf("h=%s,P=%s,u=%s,p=%s,D=%s,t=%s", host, port, dsn.User, dsn.Passwd, dsn.DBName, table),
	}
	rig.Contains(o.T, rig.Command(o.T, o.Dir, nil, "pt-online-schema-change", args...), "Successfully altered")
}

// trade changes the source until it is stopped: each round adds, updates, renumbers and deletes parents, children and plain rows.
func (o *office) trade() (stop func()) {
	ctx, cancel := context.WithCancel(o.T.Context())
	done := make(chan error)
	go func() {
		var err error
		for n := 100; err == nil && ctx.Err() == nil; n++ {
			err = o.Site.Script(o.T.Context(), fmt.Sprintf(`BEGIN;
				INSERT INTO DEPT (ID, CODE) VALUES (%[1]d, '%[1]d'); INSERT INTO STAFF (ID, DEPT) VALUES (%[1]d, %[1]d); INSERT INTO RATE VALUES (2, '%[1]d', 0);
				UPDATE DEPT SET ID = -ID WHERE ID = %[2]d; UPDATE STAFF SET DEPT = -DEPT WHERE ID = %[2]d; UPDATE RATE SET AMT = %[1]d WHERE CODE = '%[2]d';
				DELETE FROM STAFF WHERE ID = %[3]d; DELETE FROM DEPT WHERE ID = -%[3]d; DELETE FROM RATE WHERE CODE = '%[3]d';
				COMMIT`, n, n-20, n-40), nil)
			// It keeps pace with replication, which so is at work throughout.
			_ = rig.Poll(ctx, func() error {
				return o.DB.QueryRowContext(ctx, "SELECT 1 FROM rate WHERE code = ?", fmt.Sprint(n)).Scan(new(int))
			})
		}
		done <- err
	}()
	return func() {
		cancel()
		o.Must(<-done)
	}
}

func TestPtOnlineSchemaChangeStopsNothing(t *testing.T) {
	if _, err := exec.LookPath("pt-online-schema-change"); err != nil {
		t.Skip("pt-online-schema-change is not installed: run .ci/install-percona")
	}
	t.Parallel()
	for _, c := range []struct {
		flavor       server.Flavor
		seesTriggers bool
	}{{server.MySQL, true}, {server.MySQL80, false}, {server.MariaDB, true}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			o := newOffice(t, rig.Shared(t, c.flavor))
			// That leaves staff a child and dept its parent.
			o.DB.Script(t, "ALTER TABLE staff DROP FOREIGN KEY staff_boss; ALTER TABLE dept DROP FOREIGN KEY dept_head")
			if !c.seesTriggers {
				o.DB.Script(t, fmt.Sprintf("REVOKE TRIGGER ON %[1]s.* FROM %[1]s", o.DB.Name))
			}
			o.Settings += "on_bad_row: reject\nlisten: 127.0.0.1:0\n"
			ctx, endRun := context.WithCancel(t.Context())
			run := o.Start(ctx, "run")
			stop := o.trade()
			o.Await("rows to renumber", func() bool { return o.InMySQL("SELECT COUNT(*) > 0 FROM dept WHERE id < 0") == "1" })

			o.alterOnline("rate", "amt")
			o.alterOnline("staff", "hired")
			o.alterOnline("dept", "blurb")
			stop()
			endRun()
			run.Wait()
			for line := range strings.Lines(run.Output()) {
				if strings.Contains(line, "level=ERROR") && !strings.Contains(line, "still refers to _") {
					t.Errorf("a job stopped: %s", line)
				}
			}
			o.App(0, "run --once")
			o.Equal()
			o.App(0, "check")
		})
	}
}

func TestAParentIsNotWrittenWhileItsChildrenReferToItsOldSelf(t *testing.T) {
	t.Parallel()
	o := newOffice(t, rig.MySQL(t))
	o.arrives("INSERT INTO SHIFT VALUES (20240101, NULL)")
	o.DB.Script(t, `INSERT INTO web_booking VALUES (1, '2024-01-01');
		CREATE TABLE _shift_new LIKE shift; INSERT INTO _shift_new SELECT * FROM shift; RENAME TABLE shift TO _shift_old, _shift_new TO shift`)
	o.SQL("DELETE FROM SHIFT")
	o.App(1, "run --once", "the foreign key booking_shift still refers to _shift_old")
	o.DB.Script(t, `ALTER TABLE web_booking DROP FOREIGN KEY booking_shift,
		ADD CONSTRAINT _booking_shift FOREIGN KEY (site_id, day) REFERENCES shift (site_id, day) ON DELETE CASCADE`)
	o.App(0, "run --once")
	o.Want("SELECT COUNT(*) FROM web_booking", "0")
}

func TestAParentIsNotWrittenWhileAChildElsewhereRefersToItsOldSelf(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		p := newPlain(t, db, "seqnet")
		p.fill(2)
		p.adopt(bothCascade)
		db.Script(t, fmt.Sprintf(`GRANT SELECT ON %s TO %s; CREATE TABLE _seqnet_new LIKE seqnet;
			INSERT INTO _seqnet_new SELECT * FROM seqnet; RENAME TABLE seqnet TO _seqnet_old, _seqnet_new TO seqnet`, p.child, db.Name))
		p.change("UPDATE T SET K = 101 WHERE K = 1")
		p.App(1, "run --once", "the foreign key child_ibfk_1 still refers to _seqnet_old")
		db.Script(t, fmt.Sprintf(`ALTER TABLE %s DROP FOREIGN KEY child_ibfk_1,
			ADD CONSTRAINT anew FOREIGN KEY (site_id, k, sub) REFERENCES %s.seqnet (site_id, k, sub) %s`, p.child, db.Name, bothCascade))
		p.arrives()
		p.childrenFollowed(2)
	})
}

// The tool's other method, drop_swap, is refused by Debian's release of it on every server that is supported. These are its last two steps.
func TestTheMomentWithoutATableStopsNothing(t *testing.T) {
	t.Parallel()
	for _, at := range []string{"SHOW CREATE TABLE `rate`", "/* ccdgen rate "} {
		o := newOffice(t, rig.MySQL(t))
		link, target := o.DB.Proxy(t)
		o.Target = target
		var dropped, renamed sync.Once
		link.SetRule(func(statement string) proxy.Action {
			if strings.Contains(statement, at) {
				dropped.Do(func() { o.DB.Script(t, "CREATE TABLE _rate_new LIKE rate; DROP TABLE rate") })
			}
			if strings.Contains(statement, "'_new'") {
				renamed.Do(func() { o.DB.Script(t, "RENAME TABLE _rate_new TO rate") })
			}
			return proxy.Action{}
		})
		o.arrives("INSERT INTO RATE VALUES (2, 'A', 1)")
	}
}
