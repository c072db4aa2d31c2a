package guest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestALoadOrARepairKeepsTheChildOfAQueuedKeyChange(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"seqnet", "jrnnet", "tsnet", "seqown"} {
		for command, status := range map[string]int{"load": 0, "verify --repair --wait 1ms": 1} {
			t.Run(table+","+command, func(t *testing.T) {
				t.Parallel()
				p := withChildren(t, table, 2, bothCascade)
				p.Settings += "verify_settle: 1ms\n"
				p.DB.Script(t, "INSERT INTO "+table+" (site_id, k, sub, id, bin, qty) VALUES (1, 50, 'A', 50, 50, 0)")
				p.change("UPDATE T SET K = 101 WHERE K = 1")
				p.App(status, command+" --table "+table)
				p.Want("SELECT k FROM "+table+" WHERE k < 100 ORDER BY k", "1, 2")
				p.arrives()
				p.wantChildren("1 101, 2 2")
			})
		}
	}
}

func TestAnAutomaticReconcileKeepsTheChildOfAQueuedKeyChange(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"seqnet", "seqpart"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			p := withChildren(t, table, 2, bothCascade)
			p.arrives("UPDATE T SET QTY = 50")
			p.adopt(bothCascade)
			p.Settings += "batch_rows: 4\n"
			p.SQL("INSERT INTO CCDLIB." + strings.ToUpper(table) + " (AUD_TS, AUD_ENTTYP) VALUES (CURRENT TIMESTAMP, 'RS')")
			for i := range 12 {
				p.change(fmt.Sprint("UPDATE T SET QTY = ", 60+i, " WHERE K = 2"))
			}
			p.arrives("UPDATE T SET K = 101 WHERE K = 1")
			p.wantChildren("1 101, 2 2")
		})
	}
}

func TestARepairKeepsTheChildThatForbadeAKeyChange(t *testing.T) {
	t.Parallel()
	p := withChildren(t, "seqnet", 2, "ON DELETE CASCADE")
	p.Settings += "verify_settle: 1ms\non_bad_row: reject\n"
	p.change("UPDATE T SET K = 101 WHERE K = 1")
	p.App(1, "run --once")
	p.App(1, "verify --repair --table seqnet", "rejects retry")
	p.App(0, "load --table seqnet")
	p.wantChildren("1 1, 2 2")

	p.adopt(bothCascade)
	p.App(0, "rejects retry")
	p.Equal()
	p.wantChildren("1 101, 1 101, 2 2")
}

func TestAPurgeTakesTheRowOfARejectedKeyChange(t *testing.T) {
	t.Parallel()
	p := withChildren(t, "seqnet", 2, "ON DELETE CASCADE")
	p.Settings += "on_bad_row: reject\n"
	p.change("UPDATE T SET K = 101 WHERE K = 1")
	p.App(1, "run --once")
	p.App(0, "site retire --purge 1", "deleted 2 rows from seqnet")
}

func TestALoadFailsForAnOrphanThatWaitsBesideAQueuedKeyChange(t *testing.T) {
	t.Parallel()
	p := withChildren(t, "seqnet", 2, bothCascade)
	p.DB.Script(t, `CREATE TABLE known (k INT PRIMARY KEY); INSERT INTO known VALUES (1), (2), (101);
		ALTER TABLE seqnet ADD FOREIGN KEY (k) REFERENCES known (k)`)
	p.Must(p.Site.ScriptUncaptured(t.Context(), "INSERT INTO SEQNET VALUES (9, 'A', 9, 9, 0)", nil))
	p.change("UPDATE T SET K = 101 WHERE K = 1")
	p.App(1, "load --table seqnet", "a foreign key to be met")
	p.DB.Script(t, "INSERT INTO known VALUES (9)")
	p.App(0, "load --restart --table seqnet", "run will apply them")
}

func TestAFirstLoadLocksNoRows(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.MySQL(t), "identity", 5)
	s.DB.Script(t, "DELETE FROM bin")
	locks := s.countSent("bin lock.sql")
	s.App(0, "load --table bin")
	s.Equal()
	if n := locks.Load(); n > 0 {
		t.Errorf("%d statements looked for rows to lock", n)
	}
}
