package property

import (
	"fmt"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/sqlrep/generated"
)

var (
	replicated   = fixtures.Project("property/sqlrep", generated.Project(generated.Hooks{}))
	sqlRepTables = []string{"CDNET", "CDOWN", "CCDNET", "CCDPART"}
)

// inTransactions spreads a history over transactions, of which some are rolled back.
func inTransactions(w *world) {
	job, open := w.Site.Job("TILL"), false
	run := func(statement string) {
		w.note("   %s", statement)
		if err := job.Script(w.T.Context(), statement, nil); err != nil {
			w.T.Errorf("%s: %v", statement, err)
		}
	}
	w.abandon = func() { open = false }
	w.settle = func() {
		if open {
			run([]string{"COMMIT", "COMMIT", "ROLLBACK"}[w.IntN(3)])
		}
		open = false
	}
	w.write = func(statement string) error {
		if !open && w.IntN(2) == 0 {
			open = true
			run("BEGIN")
		}
		_, err := job.Exec(w.T.Context(), statement)
		if w.IntN(4) == 0 {
			w.settle()
		}
		return err
	}
}

func TestSQLRepTargetEndsEqualToSource(t *testing.T) {
	eachWorld(t, replicated, sqlRepTables, func(w *world) {
		inTransactions(w)
		endsEqual(w)
	})
}

// Someone else prunes the start of the log, with no regard for the set's position.
func TestSQLRepTargetEndsEqualWhenTheLogIsPruned(t *testing.T) {
	eachWorld(t, replicated, []string{"CDNET", "CDOWN"}, func(w *world) {
		ctx := w.T.Context()
		w.change(30)
		w.Must(w.write("INSERT INTO CDOWN VALUES (99, 'a', 0, 99, 0)"))
		w.converge()
		for range 4 {
			w.change(20)
			commits, err := w.Site.Query(ctx, "SELECT HEX(IBMSNAP_COMMITSEQ) FROM ASN.IBMSNAP_UOW ORDER BY 1")
			w.Must(err)
			if len(commits) > 1 {
				prune := fmt.Sprintf("DELETE FROM ASN.IBMSNAP_UOW WHERE IBMSNAP_COMMITSEQ < X'%s'", commits[w.IntN(len(commits))][0])
				w.note("%s", prune)
				w.Must(w.Site.Script(ctx, prune, nil))
			}
			w.runAndDie()
		}
		w.approveAll()
		w.converge()
	})
}
