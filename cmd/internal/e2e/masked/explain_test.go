package masked

import (
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestExplainHonoursMasksAndFiltersInEveryFeed(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"ccdgen", "stamped", "trigger", "journal", "sqlrep", "scan"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := deployed(t, rig.MySQL(t), name)
			explain := func(status int, id string, patterns ...string) {
				t.Helper()
				s.App(status, "explain --table customers --key "+id, patterns...)
				s.App(status, "explain --table cust --json --key "+id)
			}
			onItsWay := "\nqueued: "
			if name == "scan" {
				onItsWay = "\nnot scanned: "
			}
			s.SQL(customer(1, "NULL", "Y", born) + "INSERT INTO CUST (ID, NOTE) VALUES (2, 'test')")
			explain(1, "1", onItsWay, `PHONE +\(masked\) +phone +1231 +-`, `NOTE +\(masked\)`)
			s.App(0, "run --once")
			explain(0, "1", "The row is equal", hashOf(firstKey, "4111987654321001"))
			explain(0, "2", "\nfiltered out: ")

			// As a row from before the mask is.
			s.DB.Script(t, "UPDATE customers SET name = 'Zebedee'; INSERT INTO customers (id, vip, name, phone) VALUES (2, 0, 'Zebedee', '7025550')")
			explain(1, "1", `\(masked\)  <- differs`, "differs in name")
			explain(1, "2", "should not", "\nfiltered out: ")
			s.App(0, "explain --table customers --key 1 --repair")
			s.App(0, "explain --table customers --key 2 --repair")
			s.Want(masks, firstMasks(firstKey))

			s.SQL(customer(3, "NULL", "N", neverBorn) + customer(4, "9", "N", born))
			explain(1, "3", "\nbad row: .*column BORN")
			s.App(1, "run --once")
			explain(1, "3", "\nstopped: ", "rejects skip")
			s.Settings += "on_bad_row: reject\n"
			s.App(1, "run --once")
			explain(1, "3", "\nrejected: ")
			explain(1, "4", "\nwaiting: .*customers_agent")

			for _, secret := range secrets {
				if strings.Contains(s.Printed(), secret) {
					t.Errorf("%s was printed:\n%s", secret, s.Printed())
				}
			}
		})
	}
}

func TestExplainOfASourceTableThatIsListedTwice(t *testing.T) {
	t.Parallel()
	s := deployed(t, rig.MySQL(t), "ccdgen")
	s.SQL(customer(1, "NULL", "Y", born))
	s.App(0, "run --once")
	s.DB.Script(t, "DELETE FROM cards")
	s.App(0, "explain --table customers --key 1")
	s.App(1, "explain --table CUST --key 1", "(?s)to customers.*is equal.*to cards.*MySQL has no such row")
	s.App(2, "explain --table cust_history --key 1", "history")
	s.App(0, "explain --table CUST --key 1 --repair")
	s.equal()

	s.DB.Script(t, "UPDATE cust_staging SET IBMSNAP_OPERATION = 'D'")
	s.App(1, "explain --table CUST --key id=1", "(?s)to customers.*is equal.*to cust_staging.*MySQL has no such row.*to cards")
}
