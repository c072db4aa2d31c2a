package feeds

import (
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	alone "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/journal/alone/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/runtime/feed/journal"
)

func aloneShop(t *testing.T) *journalShop {
	s := newShopOf(t, fixtures.Project("journal/alone", alone.Project(alone.Hooks{})))
	s.SQL("INSERT INTO FRAIL VALUES (1, 1), (2, 2); INSERT INTO SOUND VALUES (1, 1)")
	return s
}

const (
	changeFrail = "UPDATE FRAIL SET QTY = QTY + 10; DELETE FROM FRAIL WHERE ID = 2"
	startFrail  = "CALL QSYS2.QCMDEXC('STRJRNPF FILE(APPLIB/FRAIL) JRN(APPLIB/QSQJRN) IMAGES(*BOTH)')"
)

// tableFaults each change FRAIL's rows while it has the fault.
var tableFaults = []struct {
	name, says  string
	cause, mend func(*journalShop)
}{
	{
		"missing", "not at the site",
		func(s *journalShop) { s.SQL("DROP TABLE FRAIL") },
		func(s *journalShop) {
			s.SQL("CREATE TABLE FRAIL (ID INT NOT NULL PRIMARY KEY, QTY INT NOT NULL); INSERT INTO FRAIL VALUES (1, 11), (3, 3)")
		},
	},
	{
		"another format", "the column was added",
		func(s *journalShop) { s.SQL("ALTER TABLE FRAIL ADD COLUMN MORE INT; " + changeFrail) },
		func(s *journalShop) { s.SQL("ALTER TABLE FRAIL DROP COLUMN MORE") },
	},
	{
		"not journaled", "is not journaled",
		func(s *journalShop) { s.SQL("CALL QSYS2.QCMDEXC('ENDJRNPF FILE(APPLIB/FRAIL)'); " + changeFrail) },
		func(s *journalShop) { s.SQL(startFrail) },
	},
	{
		"no authority", "lacks an authority",
		func(s *journalShop) {
			s.SQL("TRUNCATE TABLE FRAIL; INSERT INTO FRAIL VALUES (3, 3)")
			s.Must(s.Site.SetAuthorized(s.T.Context(), "FRAIL", false))
		},
		func(s *journalShop) { s.Must(s.Site.SetAuthorized(s.T.Context(), "FRAIL", true)) },
	},
	{
		"drift in MySQL", "qty",
		func(s *journalShop) {
			s.DB.Script(s.T, "ALTER TABLE frail MODIFY qty TINYINT NOT NULL")
			s.SQL(changeFrail)
		},
		func(s *journalShop) { s.DB.Script(s.T, "ALTER TABLE frail MODIFY qty INT NOT NULL") },
	},
}

const freshJobs = "SELECT COUNT(fresh_at) FROM ccdgen_freshness"

func TestATableStopsAloneAndIsReconciledWhenItIsMended(t *testing.T) {
	t.Parallel()
	for _, fault := range tableFaults {
		for _, start := range []string{"after a run", "from the first run"} {
			t.Run(fault.name+" "+start, func(t *testing.T) {
				s := aloneShop(t)
				if start == "after a run" {
					s.contact()
				}
				fault.cause(s)
				for _, want := range []string{"1 2", "1 3"} {
					s.SQL("UPDATE SOUND SET QTY = QTY + 1")
					s.App(1, "run --once", "table=frail", fault.says)
					s.Want("SELECT id, qty FROM sound", want)
				}
				s.App(1, "status", `qsqjrn +stopped`, "table frail: .*"+fault.says+".*stopped alone")
				s.App(1, "status --json", `"stopped_tables": ?\[\s*"frail"\s*\]`)
				s.Want(freshJobs, "0")
				s.App(1, "check", "(?i)frail")
				s.App(1, "verify --settle 0s", `frail.*failed`, `sound.*equal`)
				s.DB.Script(t, "DELETE FROM sound")
				s.App(1, "load", "table frail: .*only the other tables")
				s.Want("SELECT id, qty FROM sound", "1 3")

				fault.mend(s)
				s.reconciles.Store(0)
				s.sync()
				s.equal(1)
				s.App(0, "status", `qsqjrn +ok`)
				s.Want(freshJobs, "1")
				s.SQL("UPDATE FRAIL SET QTY = 99")
				s.sync()
				s.equal(0)
			})
		}
	}
}

func TestAFaultThatCameAndWentBetweenTwoPollsLosesNothing(t *testing.T) {
	t.Parallel()
	for _, fault := range tableFaults {
		t.Run(fault.name, func(t *testing.T) {
			s := aloneShop(t).contact()
			fault.cause(s)
			fault.mend(s)
			s.sync()
			s.Equal()
		})
	}
}

func TestLoadGoesOnWithoutAStoppedTableAndTakesItUpLater(t *testing.T) {
	s, missing := aloneShop(t), tableFaults[0]
	missing.cause(s)
	s.App(1, "load", "table frail: .*not at the site")
	s.Want("SELECT id, qty FROM sound", "1 1")
	s.App(1, "status", "stopped")
	s.App(1, "run --dry-run", "not at the site")
	s.App(1, "pause --drain", "not at the site")
	missing.mend(s)
	s.App(0, "load")
	s.Equal()
}

func TestAStoppedTableThatLeavesTheJobOwesNothing(t *testing.T) {
	s := aloneShop(t).contact()
	tableFaults[0].cause(s)
	s.App(1, "run --once")
	jobs := s.Project.Jobs.Groups[0].Jobs
	frail, sound := jobs[0].Members[0], jobs[0].Members[1]
	sound.Capture.(*journal.Capture).SQL = frail.Capture.(*journal.Capture).SQL
	jobs[0] = journal.Join(jobs[0].Name, sound)

	s.SQL("UPDATE SOUND SET QTY = 2")
	s.sync()
	s.App(0, "status", "qsqjrn +ok")
	s.Want(freshJobs, "1")
	s.Want("SELECT state LIKE '%frail%' FROM ccdgen_progress", "0")
}

func TestATransactionThatOutlastsAStopArrives(t *testing.T) {
	s := aloneShop(t).contact()
	s.SQL("CALL QSYS2.QCMDEXC('ENDJRNPF FILE(APPLIB/FRAIL)')")
	s.App(1, "run --once")
	s.SQL(startFrail)
	rig.Must(t, s.Site.Job("SLOW").Script(t.Context(), "BEGIN; INSERT INTO FRAIL VALUES (7, 7); INSERT INTO SOUND VALUES (7, 7)", nil))
	s.App(1, "run --once", "a lock at the source")
	rig.Must(t, s.Site.Job("SLOW").Script(t.Context(), "COMMIT", nil))
	s.sync()
	s.Equal()
}

// A run that goes on meets each fault in mid-work, and not when it inspects the site.
func TestARunningProgramStopsATableAloneAndTakesItUpAgain(t *testing.T) {
	t.Parallel()
	for _, fault := range tableFaults[2:] {
		t.Run(fault.name, func(t *testing.T) {
			s := aloneShop(t).contact()
			s.Settings = "interval: 20ms\nlisten: 127.0.0.1:0"
			run, err := s.Start(t.Context(), "run").Listening(t.Context())
			s.Must(err)
			arrives := func(change, query, want string) {
				s.SQL(change)
				s.Await(change, func() bool { return s.InMySQL(query) == want })
			}
			arrives("UPDATE SOUND SET QTY = 2", "SELECT qty FROM sound", "2")
			s.App(0, "pause")
			fault.cause(s)
			s.App(0, "resume")
			arrives("UPDATE SOUND SET QTY = 3", "SELECT qty FROM sound", "3")
			s.Await("the stop shows in the metrics", func() bool {
				series, err := run.Metrics()
				return err == nil && series[`ccdgen_jobs{state="stopped",table="store.applib.qsqjrn"}`] == 1
			})
			arrives("UPDATE SOUND SET QTY = 4", "SELECT qty FROM sound", "4")
			s.Want(freshJobs, "0")

			fault.mend(s)
			s.Await("the job recovers", func() bool { return strings.Contains(run.Log(), "recovered") && s.InMySQL(freshJobs) == "1" })
			s.Equal()
			run.Stop()
		})
	}
}
