package feeds

import (
	"context"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/journal"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

const (
	cacheOn  = "CHGJRN JRN(APPLIB/QSQJRN) JRNCACHE(*YES)"
	cacheOff = "CHGJRN JRN(APPLIB/QSQJRN) JRNCACHE(*NO)"
	nextOne  = "CHGJRN JRN(APPLIB/QSQJRN) JRNRCV(*GEN)"
)

func (s *journalShop) cl(commands ...string) {
	s.T.Helper()
	for _, command := range commands {
		s.Must(s.Site.Command(s.T.Context(), command))
	}
}

// onRead calls f after each DISPLAY_JOURNAL, with their count so far and the statement.
func (s *journalShop) onRead(f func(n int64, statement string) error) *atomic.Int64 {
	reads := new(atomic.Int64)
	sim.SetHook(s.Site.Path, func(_ context.Context, statement string, done bool) error {
		if done && strings.Contains(statement, "walk_first.sql") {
			s.reconciles.Add(1)
		}
		if done && strings.Contains(statement, "DISPLAY_JOURNAL") {
			return f(reads.Add(1), statement)
		}
		return nil
	})
	return reads
}

// writeCacheAfter has the cache written out once so many reads have missed its entries.
func (s *journalShop) writeCacheAfter(reads int64) {
	s.onRead(func(n int64, _ string) error {
		if n == reads {
			s.cl(cacheOff, cacheOn)
		}
		return nil
	})
}

// withFirstReleaseSQL gives the job the statements that release 8185ca4 generated.
func (s *journalShop) withFirstReleaseSQL() *journalShop {
	files := os.DirFS("testdata/journal-8185ca4")
	sql := s.Project.Jobs.Groups[0].Jobs[0].Capture.(*journal.Capture).SQL
	sql.Entries = ccd.SQL(files, "extract.sql")
	sql.Transaction = ccd.SQL(files, "extract_transaction.sql")
	sql.Stamp = ccd.SQL(files, "stamp.sql")
	return s
}

func eachGeneration(t *testing.T, test func(*journalShop)) {
	t.Parallel()
	t.Run("generated now", func(t *testing.T) { test(newJournalShop(t)) })
	t.Run("first release", func(t *testing.T) { test(newJournalShop(t).withFirstReleaseSQL()) })
}

func TestEntriesInTheJournalsCacheAreNotSkipped(t *testing.T) {
	eachGeneration(t, func(s *journalShop) {
		s.contact()
		s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
		s.cl("CHGJRNA CACHEWAIT(600)", cacheOn)
		s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (2, 2); UPDATE ORDER_HEADER SET TOTAL = 7")
		s.writeCacheAfter(3)
		s.sync()
		s.equal(0)
	})
}

func TestFirstContactWithEntriesInTheCacheIsNoGap(t *testing.T) {
	s := newJournalShop(t)
	s.cl("CHGJRNA CACHEWAIT(600)", cacheOn)
	s.SQL(strings.Repeat("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1); DELETE FROM ORDER_HEADER;", 20))
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
	s.writeCacheAfter(8)
	s.sync()
	s.equal(journalTables)
	s.SQL("UPDATE ORDER_HEADER SET TOTAL = 2")
	s.cl(nextOne + " SEQOPT(*RESET)")
	s.SQL("UPDATE ORDER_HEADER SET TOTAL = 3")
	s.writeCacheAfter(3)
	s.sync()
	s.equal(0)
}

func TestRunOnceEndsOnAJournalWhoseCacheIsNeverEmpty(t *testing.T) {
	s := newJournalShop(t)
	s.cl("CHGJRNA CACHEWAIT(600)", cacheOn)
	s.onRead(func(int64, string) error {
		s.cl(cacheOff, cacheOn, "SNDJRNE JRN(APPLIB/QSQJRN)")
		return nil
	})
	s.contact()
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
	s.sync()
	s.equal(0)
}

// Entries that outlast the wait look like hidden ones, which must not hold a run for ever.
func TestEntriesThatOutlastTheCachesWaitAreStillRead(t *testing.T) {
	s := contacted(t)
	s.cl("CHGJRNA CACHEWAIT(600)", cacheOn)
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
	s.cl("CHGJRNA CACHEWAIT(1)")
	s.sync()
	s.cl(cacheOff)
	s.sync()
	s.equal(0)
}

func TestVerifyTakesAChangeInTheCacheAsQueued(t *testing.T) {
	s := contacted(t)
	s.Settings = "verify_settle: 0s"
	s.cl("CHGJRNA CACHEWAIT(600)", cacheOn)
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
	s.writeCacheAfter(3)
	s.App(1, "verify", "queued")
}

func TestATransactionIsReadAgainOnRelease73(t *testing.T) {
	eachGeneration(t, func(s *journalShop) {
		ctx := s.T.Context()
		s.Must(s.Site.SetRelease(ctx, 7, 3))
		s.contact()
		s.Must(s.Site.Job("SLOW").Script(ctx, "BEGIN; INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)", nil))
		s.Must(s.Site.Job("OTHER").Script(ctx, "BEGIN; INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (2, 2)", nil))
		s.sync()
		s.Must(s.Site.Job("OTHER").Script(ctx, "ROLLBACK", nil))
		s.Must(s.Site.Job("SLOW").Script(ctx, "INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (3, 3); COMMIT", nil))
		s.sync()
		s.equal(0)
		s.App(0, "check")
	})
}

func TestAConnectionIsReplacedAfterSQL0443(t *testing.T) {
	s := contacted(t)
	s.Settings = "interval: 20ms"
	s.cl(nextOne)
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
	// The receiver goes between the list of receivers and the read.
	var deleted atomic.Bool
	sim.SetHook(s.Site.Path, func(_ context.Context, statement string, done bool) error {
		if !done && strings.Contains(statement, "DISPLAY_JOURNAL") && !deleted.Swap(true) {
			s.cl("DLTJRNRCV JRNRCV(APPLIB/QSQJRN0001)")
		}
		return nil
	})
	running := s.Start(t.Context(), "run --listen off")
	s.Await("the row arrives", func() bool { return s.InMySQL("SELECT COUNT(*) FROM order_header") == "1" })
	running.Stop()
	if log := running.Output(); !strings.Contains(log, "SQL0443") || strings.Contains(log, "SQL0519") {
		t.Errorf("want the first failure and no other:\n%s", log)
	}
}

func TestAMissingAuthorityIsNoGap(t *testing.T) {
	t.Parallel()
	for _, object := range []string{"OBJ(APPLIB/QSQJRN) OBJTYPE(*JRN)", "OBJ(APPLIB/QSQJRN0001) OBJTYPE(*JRNRCV)", "OBJ(APPLIB/QSQJRN0002) OBJTYPE(*JRNRCV)"} {
		t.Run(object, func(t *testing.T) {
			s := contacted(t)
			s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
			s.cl(nextOne, nextOne, "RVKOBJAUT "+object)
			s.App(1, "run --once", `lacks an authority.*\*USE to its receivers`)
			s.cl("GRTOBJAUT " + object)
			s.sync()
			s.equal(0)
		})
	}
}

func TestAGapIsFoundThoughAnOlderReceiverMayNotBeRead(t *testing.T) {
	s := newJournalShop(t)
	s.cl(nextOne, "RVKOBJAUT OBJ(APPLIB/QSQJRN0001) OBJTYPE(*JRNRCV)")
	s.contact()
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
	s.cl(nextOne, "DLTJRNRCV JRNRCV(APPLIB/QSQJRN0002)")
	s.App(1, "run --once", "has a gap: receiver APPLIB/QSQJRN0002")
	s.equal(journalTables)
}

func TestDisplayJournalIsCalledAtMostOnceASecond(t *testing.T) {
	s := contacted(t)
	s.Paced = true
	s.Settings = "batch_rows: 2"
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6)")
	reads := s.onRead(func(int64, string) error { return nil })
	started := time.Now()
	s.sync()
	// A slow machine only makes the run longer, so this cannot fail by chance.
	if took := time.Since(started); reads.Load() != 3 || took < 2*time.Second {
		t.Errorf("%d calls in %v, want one for each of 3 batches, a second apart", reads.Load(), took)
	}
	s.equal(0)
}

func TestEntryDataIsNoLargeObjectUnlessAnImageIsLonger(t *testing.T) {
	s := contacted(t)
	var whole atomic.Int64
	s.onRead(func(_ int64, statement string) error {
		if strings.Contains(statement, "ENTRY_DATA") && !strings.Contains(statement, "ENTRY_DATA AS VARBINARY") {
			whole.Add(1)
		}
		return nil
	})
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
	s.sync()
	s.equal(0)
	if whole.Load() != 0 {
		t.Errorf("%d reads fetched large objects", whole.Load())
	}
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (2, 2)")
	s.rewrite("UPDATE sim_entry SET image = printf('%.33000c', '@') WHERE place = (SELECT max(place) FROM sim_entry)")
	s.App(1, "run --once", "it has 33000 bytes")
}

func TestReadsOfAJournalGrowWhileTheJobIsBehind(t *testing.T) {
	s := contacted(t)
	s.Settings = "batch_rows: 100"
	s.SQL("CREATE TABLE OTHER (N INTEGER); INSERT INTO OTHER VALUES (1)" + strings.Repeat("; INSERT INTO OTHER SELECT N FROM OTHER", 14))
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
	reads := s.onRead(func(int64, string) error { return nil })
	s.sync()
	s.equal(0)
	if reads.Load() > 5 {
		t.Errorf("%d calls for 16,384 entries of another table, want at most 5", reads.Load())
	}
}
