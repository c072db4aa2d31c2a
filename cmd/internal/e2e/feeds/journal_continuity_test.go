package feeds

import (
	"database/sql"
	"testing"

	earlier "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/journal/earlier/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// rewrite changes the simulator's store of entries, for what no command of it does.
func (s *journalShop) rewrite(statement string) {
	s.T.Helper()
	file, err := sql.Open("sqlite", s.Site.Path)
	s.Must(err)
	defer func() { s.Must(file.Close()) }()
	_, err = file.ExecContext(s.T.Context(), statement)
	s.Must(err)
}

func TestATableIsAddedWhileATransactionOnItIsOpen(t *testing.T) {
	s := newJournalShop(t)
	later := s.Project.Jobs
	s.Project.Jobs = earlier.Project(earlier.Hooks{})
	s.SQL("ALTER TABLE ORDER_HEADER DROP COLUMN NOTE")
	s.sync()
	rig.Must(t, s.Site.Job("SLOW").Script(t.Context(), "BEGIN; INSERT INTO ORDER_LINE (ID, AMOUNT) VALUES (1, 1)", nil))
	s.SQL("INSERT INTO ORDER_HEADER VALUES (1, 1)")
	s.sync()
	s.SQL("ALTER TABLE ORDER_HEADER ADD COLUMN NOTE VARCHAR(8)")
	s.Project.Jobs = later
	s.App(1, "run --once", "a lock at the source")
	s.reconciles.Store(0)
	rig.Must(t, s.Site.Job("SLOW").Script(t.Context(), "COMMIT", nil))
	s.sync()
	s.equal(1)
}

func TestASiteThatIsPutBackAndPassesThePositionHasAGap(t *testing.T) {
	s := contacted(t)
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)")
	s.sync()
	rig.Must(t, s.Site.ScriptUncaptured(t.Context(), "DELETE FROM ORDER_HEADER WHERE ID = 1", nil))
	s.rewrite("DELETE FROM sim_entry WHERE place >= (SELECT min(place) FROM sim_entry WHERE code = 'R')")
	s.SQL("INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (2, 2), (3, 3), (4, 4)")
	s.App(1, "run --once", "has a gap.*restore")
	s.equal(journalTables)
}

func TestATimeOnStandbyIsAGap(t *testing.T) {
	s := contacted(t)
	rig.Must(t, s.Site.ScriptUncaptured(t.Context(), "INSERT INTO ORDER_HEADER (ID, TOTAL) VALUES (1, 1)", nil))
	rig.Must(t, s.Site.Command(t.Context(), "SNDJRNE JRN(APPLIB/QSQJRN)"))
	s.rewrite("UPDATE sim_entry SET code = 'J', type = 'SX' WHERE code = 'U'")
	s.App(1, "run --once", "has a gap: it was on standby")
	s.equal(journalTables)
}
