package testbed

import (
	"database/sql"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

func TestAFailoverLosesWhatHadNotArrivedAndMovesOnlyNewLinks(t *testing.T) {
	for _, flavor := range rig.Flavors {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			db, primary := rig.Private(t, flavor, server.Logged())
			db.Script(t, "CREATE TABLE t (k INT PRIMARY KEY); INSERT INTO t VALUES (1)")
			replica, err := server.StartReplica(ctx, primary)
			rig.Must(t, err)
			t.Cleanup(func() { rig.Must(t, replica.Close()) })
			rig.Must(t, replica.StopApplier(ctx))
			db.Script(t, "INSERT INTO t VALUES (2)")
			rig.Must(t, replica.StartApplier(ctx))
			rig.Must(t, replica.CatchUp(ctx))
			rig.Must(t, replica.StopReceiver(ctx))
			db.Script(t, "INSERT INTO t VALUES (3)")

			link, dsn := db.Proxy(t)
			pool, err := sql.Open("mysql", dsn)
			rig.Must(t, err)
			defer func() { _ = pool.Close() }()
			old, err := pool.Conn(ctx)
			rig.Must(t, err)
			defer func() { _ = old.Close() }()
			rig.Must(t, replica.Promote(ctx))
			rig.Must(t, link.Redirect(replica.Addr()))

			const look = "SELECT CONCAT(COUNT(*), ' rows, read-only ', @@read_only + 0) FROM t"
			var before, after string
			rig.Must(t, old.QueryRowContext(ctx, look).Scan(&before))
			rig.Must(t, pool.QueryRowContext(ctx, look).Scan(&after))
			if before != "3 rows, read-only 1" || after != "2 rows, read-only 0" {
				t.Errorf("the old link sees %s, and a new one %s", before, after)
			}
		})
	}
}
