package guest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

// withChildren gives a table of so many rows, each with a child that we cannot see.
func withChildren(t *testing.T, table string, rows int, rules string) *plain {
	project := table
	if _, known := plainProjects[table]; !known {
		project = "seqnet"
	}
	p := newPlain(t, rig.MySQL(t), project)
	p.table = table
	p.fill(rows)
	p.adopt(rules)
	return p
}

// wantChildren takes each child's id and key.
func (p *plain) wantChildren(want string) {
	p.T.Helper()
	p.Want("SELECT id, k FROM "+p.child+" ORDER BY id", want)
}

func TestAGapThatIsClosedInTheNextBatchKeepsChildren(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"seqnet", "seqown"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			p := withChildren(t, table, 3, bothCascade)
			p.Settings += "batch_rows: 1\n"
			p.arrives("DELETE FROM T WHERE K = 1", "UPDATE T SET K = 1 WHERE K = 2", "UPDATE T SET K = 2 WHERE K = 3")
			p.wantChildren("2 1, 3 2")
		})
	}
}

func TestADeleteAndAnInsertOfOneKeyInTwoBatchesKeepItsChild(t *testing.T) {
	t.Parallel()
	p := withChildren(t, "seqnet", 2, bothCascade)
	p.Settings += "batch_rows: 1\n"
	p.arrives("DELETE FROM T WHERE K = 1", "INSERT INTO T VALUES (1, 'A', 1, 1, 5)")
	p.wantChildren("1 1, 2 2")
}

func TestRenumberedLinesKeepTheirChildren(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"seqnet", "tsnet"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			p := withChildren(t, table, 3, bothCascade)
			p.arrives("UPDATE T SET K = 4 WHERE K = 3", "UPDATE T SET K = 3 WHERE K = 2", "UPDATE T SET K = 2 WHERE K = 1")
			p.wantChildren("1 2, 2 3, 3 4")
		})
	}
}

func TestChildrenFollowAShift(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"seqnet", "jrnnet"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			p := withChildren(t, table, 3, bothCascade)
			p.DB.Script(t, "ALTER TABLE "+p.child+" ADD PRIMARY KEY (site_id, k, sub)")
			p.arrives("UPDATE T SET K = K + 1")
			p.wantChildren("1 2, 2 3, 3 4")
			p.arrives("UPDATE T SET K = K + 1", "UPDATE T SET QTY = 1", "UPDATE T SET K = K + 1")
			p.wantChildren("1 4, 2 5, 3 6")
		})
	}
}

func TestAShiftThatBatchesCutGoesOnWithOneChildARow(t *testing.T) {
	t.Parallel()
	p := withChildren(t, "seqnet", 3, bothCascade)
	p.DB.Script(t, "ALTER TABLE "+p.child+" ADD PRIMARY KEY (site_id, k, sub)")
	p.Settings += "batch_rows: 2\n"
	p.arrives("UPDATE T SET K = K + 1")
	p.wantChildren("2 2, 3 3")
}

func TestANewUniqueKeyThatTheSourceKeepsStopsNothing(t *testing.T) {
	t.Parallel()
	p := withChildren(t, "tsnet", 3, bothCascade)
	p.DB.Script(t, "CREATE UNIQUE INDEX one_bin ON tsnet (site_id, bin)")
	p.arrives("UPDATE T SET QTY = 1 WHERE K = 2", "UPDATE T SET BIN = 9 WHERE K = 1", "UPDATE T SET BIN = 1 WHERE K = 2")
	p.arrives("UPDATE T SET QTY = 2 WHERE K = 1", "UPDATE T SET QTY = 2 WHERE K = 2",
		"UPDATE T SET BIN = 7 WHERE K = 3", "UPDATE T SET BIN = 3 WHERE K = 2", "UPDATE T SET BIN = 1 WHERE K = 1")
}

// Each statement changes one row, and run is live.
func TestChildrenFollowRandomKeyChanges(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		table string
		reuse bool
		batch int
	}{{"seqnet", true, 5}, {"seqnet", true, 1000}, {"trgnet", true, 3}, {"jrnnet", true, 5}, {"ccdnet", true, 5}, {"seqown", true, 5}, {"tsnet", false, 5}, {"tsnet", false, 1000}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			const rows = 60
			p := withChildren(t, c.table, rows, bothCascade)
			p.Settings += fmt.Sprintf("batch_rows: %d\ninterval: 100ms\nlisten: 127.0.0.1:0\n", c.batch)
			run := p.Start(t.Context(), "run")
			p.change(randomChanges(rows, c.reuse)...)
			run.Stop()
			p.arrives()
			p.survivorsKeptTheirChildren(rows)
		})
	}
}

// The source moves on between any two of our statements, so each re-read runs ahead of the queue.
func TestChildrenFollowKeyChangesThatRaceTheRereads(t *testing.T) {
	t.Parallel()
	for table, seeds := range map[string][]uint64{"seqnet": {1, 3, 4}, "trgnet": {0, 2, 5, 15}, "jrnnet": {1}, "ccdnet": {1}, "seqown": {1}} {
		for _, seed := range seeds {
			t.Run(fmt.Sprint(table, seed), func(t *testing.T) {
				t.Parallel()
				const rows = 60
				p := withChildren(t, table, rows, bothCascade)
				changes := randomChanges(rows, true)
				random := rand.New(rand.NewPCG(seed, 3))
				sim.SetHook(p.Site.Path, func(context.Context, string, bool) error {
					if random.IntN(3) == 0 {
						n := min(len(changes), random.IntN(20))
						p.change(changes[:n]...)
						changes = changes[n:]
					}
					return nil
				})
				defer sim.SetHook(p.Site.Path, nil)
				for len(changes) > 0 {
					p.Start(t.Context(), "run --once --table "+table).Wait()
				}
				p.arrives()
				p.survivorsKeptTheirChildren(rows)
			})
		}
	}
}

// randomChanges gives up to 900 changes, each of one row. With reuse, keys are used again and again.
func randomChanges(rows int, reuse bool) (changes []string) {
	random := rand.New(rand.NewPCG(1, 2))
	idAt := map[int]int{}
	for k := 1; k <= rows; k++ {
		idAt[k] = k
	}
	for n := 1000; n < 1900; n++ {
		k, to := random.IntN(rows+15)+1, random.IntN(rows+15)+1
		where := fmt.Sprint(" WHERE K = ", k)
		if !reuse {
			where, to = fmt.Sprint(" WHERE ID = ", k), n
		}
		switch op := random.IntN(20); {
		case op < 8:
			changes = append(changes, fmt.Sprint("UPDATE T SET QTY = ", n, where))
		case !reuse:
			changes = append(changes, fmt.Sprint("UPDATE T SET K = ", to, where))
		case op == 8 && n%3 == 0:
			changes = append(changes, "DELETE FROM T "+where)
			delete(idAt, k)
		case idAt[to] != 0:
		case op == 9:
			changes = append(changes, fmt.Sprintf("INSERT INTO T VALUES (%d, 'A', %d, %[2]d, 0)", to, n))
			idAt[to] = n
		case idAt[k] != 0:
			changes = append(changes, fmt.Sprint("UPDATE T SET K = ", to, where))
			idAt[to] = idAt[k]
			delete(idAt, k)
		}
	}
	return changes
}

func (p *plain) survivorsKeptTheirChildren(rows int) {
	p.T.Helper()
	want := p.InMySQL(fmt.Sprint("SELECT COUNT(*) FROM ", p.table, " WHERE id <= ", rows))
	p.Want("SELECT COUNT(*) FROM "+p.child+" JOIN "+p.table+" USING (site_id, k, sub, id)", want)
}

// The source does not enforce the key, so two rows are at 2 for a moment. That looks like a shift.
func TestARowThatPassesOverAnothersKeyLeavesItAsItWas(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.MySQL(t), "identity", 1)
	s.SQL("INSERT INTO BIN VALUES ('B', 1, 11), ('B', 2, 22)")
	s.App(0, "run --once")
	s.Must(s.Site.ScriptUncaptured(t.Context(), `UPDATE BIN SET ID = 3 WHERE QTY = 11;
		INSERT INTO CCDLIB.BIN (AISLE, ID, QTY, AUD_ENTTYP, AUD_TS) VALUES ('B', 1, 11, 'UB', CURRENT TIMESTAMP), ('B', 2, 11, 'UP', CURRENT TIMESTAMP),
		('B', 2, 11, 'UB', CURRENT TIMESTAMP), ('B', 3, 11, 'UP', CURRENT TIMESTAMP)`, nil))
	s.endsEqual()
}
