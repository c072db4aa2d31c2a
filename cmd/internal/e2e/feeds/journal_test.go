package feeds

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	earlier "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/journal/earlier/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
	"github.com/ccdgen/ccdgen/runtime/feed/journal"
)

const journalTables = 4

func TestEveryTypeArrivesAsASelectGivesIt(t *testing.T) {
	s := contacted(t)
	schema, err := workload.Load(s.Project.Config(), "store")
	rig.Must(t, err)
	w, err := workload.New(t.Context(), s.Site, schema, 1)
	rig.Must(t, err)
	rig.Must(t, w.Fill(t.Context(), 40))
	rig.Must(t, w.Run(t.Context(), 200))
	s.sync()
	s.equal(0)
	s.App(0, "verify --settle 0s")
}

// Three tills keep the headers' totals equal to the lines' amounts, but only at
// their commits. The reader must find them equal whenever it looks.
func TestAReaderNeverSeesHalfATransaction(t *testing.T) {
	s := contacted(t)
	s.Settings = "batch_rows: 7\ninterval: 5ms"
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var running sync.WaitGroup
	run := s.Start(ctx, "run")
	running.Go(func() {
		defer stop()
		if err := run.Expect(0); err != nil {
			t.Error(err)
		}
	})
	const orders = 120
	seen, last := map[int]bool{}, make(chan struct{})
	running.Go(func() {
		defer close(last)
		for latest := 0; latest < orders; {
			var totals, amounts int
			err := s.DB.QueryRowContext(ctx, `SELECT COALESCE(SUM(total), 0), COALESCE(MAX(id), 0),
				(SELECT COALESCE(SUM(amount), 0) FROM order_line) FROM order_header`).Scan(&totals, &latest, &amounts)
			if seen[totals] = true; err != nil || totals != amounts {
				t.Errorf("totals %d, amounts %d, error %v", totals, amounts, err)
				return
			}
		}
	})

	random := rand.New(rand.NewPCG(1, 0))
	var tills [3][]string
	for order := 1; order < orders || len(tills[0])+len(tills[1])+len(tills[2]) > 0; {
		i := random.IntN(len(tills))
		if len(tills[i]) == 0 && order < orders {
			tills[i], order = saleStatements(random, order), order+1
		}
		if len(tills[i]) > 0 {
			_, err := s.Site.Job(fmt.Sprint("TILL", i)).Exec(ctx, tills[i][0])
			rig.Must(t, err)
			tills[i] = tills[i][1:]
		}
	}
	s.SQL(fmt.Sprintf("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (%d, 0)", orders))
	<-last
	stop()
	running.Wait()
	s.equal(0)
	if t.Logf("the reader saw %d states", len(seen)); len(seen) < 3 {
		t.Error("the reader saw nothing between the start and the end")
	}
}

func saleStatements(random *rand.Rand, order int) []string {
	statements, total := []string{"BEGIN", fmt.Sprintf("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (%d, 1)", order)}, 0
	for line := range 1 + random.IntN(8) {
		amount := 2 + random.IntN(50)
		insert := fmt.Sprintf("INSERT INTO ORDER_LINE (ID, AMOUNT) VALUES (%d, %d)", 100*order+line, amount)
		if random.IntN(5) == 0 {
			statements = append(statements, "SAVEPOINT P", insert, "ROLLBACK TO SAVEPOINT P", "RELEASE SAVEPOINT P")
		} else {
			statements, total = append(statements, insert), total+amount
		}
	}
	if random.IntN(5) == 0 {
		return append(statements, "ROLLBACK")
	}
	return append(statements, fmt.Sprintf("UPDATE ORDER_HEADER SET TOTAL = %d WHERE ID = %d", total, order), "COMMIT")
}

func TestLoadMayComeBeforeOrAfterTheFirstRun(t *testing.T) {
	t.Parallel()
	for _, commands := range [][]string{{"run --once"}, {"load", "run --once"}, {"run --once", "load", "run --once"}} {
		t.Run(strings.Join(commands, ","), func(t *testing.T) {
			s := newJournalShop(t)
			// It is open at first contact, and its entries are all before that.
			rig.Must(t, s.Site.Job("SLOW").Script(t.Context(), "BEGIN; INSERT INTO ORDER_LINE (ID, AMOUNT) VALUES (1, 1)", nil))
			for i, command := range commands {
				s.SQL(fmt.Sprintf("UPDATE ORDER_HEADER SET ID = ID + 1; INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, %d)", i))
				s.App(1, command, "lock(ed)? at the source")
			}
			s.reconciles.Store(0)
			s.equal(0)
			rig.Must(t, s.Site.Job("SLOW").Script(t.Context(), "COMMIT", nil))
			s.sync()
			s.equal(0)
			s.App(0, "status", `ok(?s).*oldest receiver still needed: APPLIB/QSQJRN0001`)
		})
	}
}

func TestDeploymentsAreIndependent(t *testing.T) {
	quick := contacted(t)
	slow := &journalShop{quick.Beside(journalProject(), ""), quick.reconciles}
	slow.sync()
	slow.equal(journalTables)
	quick.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1), (2, 2); CALL QSYS2.QCMDEXC('CHGJRN JRN(APPLIB/QSQJRN) JRNRCV(*GEN)')")
	quick.sync()
	quick.equal(0)
	quick.App(0, "status", "QSQJRN0002")
	slow.App(0, "status", "QSQJRN0001")
	slow.sync()
	slow.equal(0)
}

func TestANewProgramGoesOnAfterAChangeOfFormat(t *testing.T) {
	s := newJournalShop(t)
	later := s.Project.Jobs
	s.Project.Jobs = earlier.Project(earlier.Hooks{})
	s.SQL("ALTER TABLE ORDER_HEADER DROP COLUMN NOTE; INSERT INTO ORDER_LINE (ID, AMOUNT) VALUES (1, 1)")
	s.sync()
	s.SQL(`INSERT INTO ORDER_HEADER VALUES (1, 1); ALTER TABLE ORDER_HEADER ADD COLUMN NOTE VARCHAR(8);
		INSERT INTO ORDER_HEADER VALUES (2, 2, 'new')`)
	s.App(1, "run --once", "record format.*column=NOTE.*go generate")
	s.Project.Jobs = later
	s.sync()
	s.equal(1 + journalTables)
	s.SQL("UPDATE ORDER_HEADER SET NOTE = 'newer'")
	s.sync()
	s.equal(0)
}

func TestOneProgramServesASiteBeforeAndAfterItGainsAColumn(t *testing.T) {
	s := newJournalShop(t)
	s.SQL("ALTER TABLE ORDER_LINE DROP COLUMN GIFT")
	s.sync()
	s.SQL("INSERT INTO ORDER_LINE VALUES (1, 1)")
	s.sync()
	s.equal(journalTables)
	s.SQL("INSERT INTO ORDER_LINE VALUES (2, 2); ALTER TABLE ORDER_LINE ADD COLUMN GIFT CHAR(1); UPDATE ORDER_LINE SET GIFT = 'Y'")
	s.sync()
	s.reconciles.Store(0)
	s.SQL("INSERT INTO ORDER_LINE VALUES (3, 3, 'N')")
	s.sync()
	s.equal(0)
}

func TestARecordOfTheWrongLengthStopsTheJob(t *testing.T) {
	s := contacted(t)
	// The catalog agrees with this program, and its decoder expects two bytes more.
	capture := s.Project.Jobs.Groups[0].Jobs[0].Members[0].Capture.(*journal.Capture)
	read := capture.Read
	capture.Read = func(r *journal.Record) { read(r); r.Skip(2) }
	s.Settings = "on_bad_row: reject"
	s.SQL("INSERT INTO ORDER_LINE (ID, AMOUNT) VALUES (1, 1); INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (7, 1), (8, 2)")
	s.App(1, "run --once", `it has 18 bytes, the format 20.*table=order_header.*rejects skip`)
	s.App(0, "rejects skip --site 1 --table order_header", "stored as rejects")
	s.equal(1)
	s.App(0, "rejects show 1", "x'0000000700000001")
}

func TestABadFieldIsARejectThatKeepsItsBytes(t *testing.T) {
	s := contacted(t)
	s.Settings = "on_bad_row: reject"
	s.SQL(`INSERT INTO OLDFILE VALUES (1, 12345.67, 1, '2026-01-02', '2026-01-02', '2026-01-02', '2026-01-02', '13.00.00', '13.00.01', X'404040')`)
	s.App(1, "run --once")
	s.App(0, "rejects show 1", `(?s)QTY.*12345\.67`)
}

func TestCheck(t *testing.T) {
	s := newJournalShop(t)
	s.App(0, "check")
	rig.Must(t, s.Site.SetRelease(t.Context(), 7, 2))
	s.App(1, "check", `needs IBM i 7\.3 or later, and this is 7\.2`)
}
