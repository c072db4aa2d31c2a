package sqlrep

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

const (
	signals     = "SELECT COUNT(*) FROM ASN.IBMSNAP_SIGNAL"
	clearOrders = "CALL QSYS2.QCMDEXC('CLRPFM APPLIB/ORDHDR');"
	fresh       = "SELECT COUNT(*) FROM ccdgen_status WHERE job = 'orders' AND fresh_at IS NOT NULL"
)

// loaded gives a deployment that has copied some orders.
func loaded(t *testing.T) *rig.Rig {
	r := newShop(t)
	r.SQL(order(1, 1) + order(2, 1))
	r.App(0, "load")
	quiet(t, r, "")
	r.Want(fresh, "1")
	return r
}

// followStatements runs at the site the statements that a message gives.
func followStatements(r *rig.Rig, out string) {
	r.T.Helper()
	statements := regexp.MustCompile(`UPDATE ASN\..*?'P'\);`).FindAllString(out, -1)
	if statements == nil {
		r.T.Fatalf("no statement in:\n%s", out)
	}
	r.SQL(strings.Join(statements, "\n"))
}

func TestCaptureRecordsNothingBeforeCapstart(t *testing.T) {
	r := newShop(t)
	r.Must(r.Site.StopCapture(t.Context()))
	r.SQL(order(1, 1))
	r.App(0, "load")
	r.SQL(order(2, 1))
	r.AtSite("SELECT COUNT(*) FROM REPL.CD_ORDHDR", "0")
	r.App(1, "status", `orders +alert`, "Capture has not been started")
	r.App(1, "check", "Capture has not been started", "CAPSTART")
	r.App(1, "verify --settle 0s --wait 1s")
	r.AtSite(signals, "0")

	r.App(0, "run --once")
	r.AtSite(signals, "3")
	r.Equal()
	r.SQL(order(3, 1))
	quiet(t, r, "")
	r.Equal()
	r.App(0, "status")
	r.App(0, "check")
}

func TestCaptureIsStartedByHandIfTheProfileMayNotSignal(t *testing.T) {
	for _, shownBy := range []string{"status", "check"} {
		t.Run(shownBy, func(t *testing.T) {
			r := loaded(t)
			r.Must(r.Site.SetAuthorized(t.Context(), "ASN.IBMSNAP_SIGNAL", false))
			r.SQL(clearOrders + order(3, 1))
			r.App(1, "run --once", "Capture has not been started")
			r.Equal()
			r.Want(fresh, "0")

			r.SQL(order(4, 1))
			followStatements(r, r.App(1, shownBy))
			r.App(0, "run --once")
			r.Equal()
			r.App(0, "status")
		})
	}
}

func TestCaptureAnswersAClearWithACallForARefresh(t *testing.T) {
	r := loaded(t)
	r.Settings = "batch_rows: 2"
	r.SQL("INSERT INTO ORDHDR WITH N (I) AS (VALUES 100 UNION ALL SELECT I + 1 FROM N WHERE I < 220) SELECT I, 0 FROM N")
	// These are still in the log, and must not bring their rows back.
	r.SQL(order(3, 1) + order(4, 1) + order(5, 1) + order(6, 1) + clearOrders + order(7, 1))
	r.AtSite("SELECT COUNT(*) FROM REPL.CD_ORDHDR WHERE IBMSNAP_OPERATION = 'D' OR ID = 7", "0")
	r.App(0, "run --once", "full refresh")
	r.Want("SELECT id FROM ordhdr", "7")
	r.SQL(order(8, 1))
	quiet(t, r, "")
	r.Equal()
}

func TestCaptureIsNotSignalledWhileJournalingHasEnded(t *testing.T) {
	r := loaded(t)
	r.Must(r.Site.Command(t.Context(), "ENDJRNPF APPLIB/ORDHDR"))
	out := r.App(1, "run --once", "it is not journaled")
	r.AtSite(signals, "0")
	r.Want(fresh, "0")

	r.SQL(order(3, 1))
	start := regexp.MustCompile(`STRJRNPF .*?\*BOTH\)`).FindString(out)
	r.Must(r.Site.Command(t.Context(), strings.Replace(start, "library/journal", "APPLIB/QSQJRN", 1)))
	r.App(0, "run --once")
	r.Equal()
	r.App(0, "status")
}

func TestAClearIsSeenThoughAnotherSubscriberHasStartedCaptureAgain(t *testing.T) {
	r := newShop(t)
	r.SQL("INSERT INTO ORDHDR VALUES (1, 1)")
	r.App(0, "load")
	r.SQL(clearOrders)
	followStatements(r, r.App(1, "check"))
	r.App(0, "run --once")
	r.Equal()
}

func TestTheSubscriptionsOfOthersAreNotSignalled(t *testing.T) {
	r := loaded(t)
	r.SQL("UPDATE ASN.IBMSNAP_PRUNCNTL SET APPLY_QUAL = 'MART'")
	r.App(0, "run --once")
	r.SQL(clearOrders)
	r.App(1, "run --once", "Capture has not been started.*Apply qualifier CCDGEN")
	r.AtSite(signals, "0")
	r.SQL("UPDATE ASN.IBMSNAP_PRUNCNTL SET APPLY_QUAL = 'CCDGEN'")
	r.App(0, "run --once")
	r.Equal()
}

func TestASignalThatCaptureDoesNotAnswerIsSentOnce(t *testing.T) {
	r := loaded(t)
	r.Settings = "pair_wait: 1ms"
	r.SQL(clearOrders)
	// Capture is down: it leaves the signal as it was written.
	sim.SetHook(r.Site.Path, func(ctx context.Context, statement string, done bool) error {
		if !done || !strings.Contains(statement, "INSERT INTO") {
			return nil
		}
		return r.Site.ScriptUncaptured(ctx, `UPDATE ASN.IBMSNAP_SIGNAL SET SIGNAL_STATE = 'P';
			UPDATE ASN.IBMSNAP_REGISTER SET STATE = 'I' WHERE SOURCE_TABLE = 'ORDHDR'`, nil)
	})
	r.App(1, "run --once", "has not answered.*STRDPRCAP")
	r.App(1, "run --once", "has not answered.*STRDPRCAP")
	sim.SetHook(r.Site.Path, nil)
	r.AtSite(signals, "1")
}

func TestARegistrationThatCaptureHasStopped(t *testing.T) {
	r := loaded(t)
	r.SQL("UPDATE ASN.IBMSNAP_REGISTER SET STATE = 'S', STATE_INFO = 'ASN2004' WHERE SOURCE_TABLE = 'ORDHDR';" + order(3, 1))
	r.App(1, "run --once", "ASN2004")
	r.AtSite(signals, "0")
	r.SQL(regexp.MustCompile(`UPDATE ASN\..*?;`).FindString(r.App(1, "status")))
	r.App(0, "run --once")
	r.Equal()
}

func TestARegisterThatTheProfileMayNotRead(t *testing.T) {
	r := newShop(t)
	r.App(0, "setup --print-source --profile P", "GRANT SELECT ON ASN.IBMSNAP_REGISTER", "GRANT SELECT ON ASN.IBMSNAP_PRUNCNTL")
	r.Must(r.Site.SetAuthorized(t.Context(), "ASN.IBMSNAP_REGISTER", false))
	r.App(0, "check", "Capture's state cannot be read")
	r.App(1, "run --once --table ordhdr", "Capture's state cannot be read")

	// A set that has had changes goes on as it did under the grants of the first release.
	r.SQL(order(1, 1))
	r.App(0, "run --once --table ordhdr", "Capture's state cannot be read")
	r.Equal()
	r.Must(r.Site.SetAuthorized(t.Context(), "ASN.IBMSNAP_REGISTER", true))
	quiet(t, r, "")
}
