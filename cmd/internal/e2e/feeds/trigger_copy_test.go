package feeds

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	shapedjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/shaped/trigger/generated"
	loggedjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/trigger/logged/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

const feedIsOK = `(?m)^S001( +ok)+ *$`

func TestCheckFindsTheTriggersThatCrtdupobjCopied(t *testing.T) {
	for name, c := range map[string]struct{ command, copy string }{
		"into another library": {"CRTDUPOBJ ITEM APPLIB *FILE TEST DATA(*YES)", "TEST.ITEM"},
		"under another name":   {"crtdupobj obj(item) fromlib(*libl) objtype(*file) newobj(item2) data(*yes) trg(*yes)", "APPLIB.ITEM2"},
		"by a restore":         {"RSTOBJ ITEM APPLIB TAP01 RSTLIB(TEST)", "TEST.ITEM"},
	} {
		t.Run(name, func(t *testing.T) {
			r := started(t)
			r.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1)")
			for _, command := range []string{"CRTLIB TEST", "SAVOBJ ITEM APPLIB TAP01", "CRTDUPOBJ ITEM APPLIB *FILE NEWOBJ(BARE) TRG(*NO)"} {
				r.Must(r.Site.Command(t.Context(), command))
			}
			r.AtSite("SELECT COUNT(*) FROM BARE", "0")
			r.App(0, "check", feedIsOK)

			r.Must(r.Site.Command(t.Context(), c.command))
			r.SQL("UPDATE " + c.copy + " SET QTY = 9")
			r.AtSite(queues, "ccdgen 2")
			out := r.App(0, "check", c.copy+" has triggers that write to CDC_ITEM", `TRG\(\*NO\)`)
			r.SQL(strings.Join(regexp.MustCompile(`DROP TRIGGER \S+;`).FindAllString(out, -1), "\n"))
			r.AtSite(triggers, "3")
			r.SQL("DELETE FROM " + c.copy)
			r.AtSite(queues, "ccdgen 2")
			r.App(0, "check", feedIsOK)
			r.App(0, "run --once")
			r.Equal()
		})
	}
}

func TestAHistoryBesideACopyThatCrtdupobjMade(t *testing.T) {
	t.Parallel()
	const history = "SELECT DM_OPERATION_TYPE, COALESCE(AFTER_k, BEFORE_k), ROUND(AFTER_qty) FROM shtrg_history ORDER BY DM_ID"
	r := rig.New(t, fixtures.Project("property/shaped/trigger", shapedjobs.Project(shapedjobs.Hooks{})), rig.MySQL(t))
	r.AddSite("1", "store")
	r.App(0, "setup")
	r.Settings = "batch_rows: 2"
	r.App(0, "capture start")
	r.SQL(`INSERT INTO SHTRG VALUES (1, 'a', 1, 1, 1), (2, 'a', 2, 2, 2);
		CALL QSYS2.QCMDEXC('CRTDUPOBJ SHTRG APPLIB *FILE TEST DATA(*YES)');
		UPDATE TEST.SHTRG SET QTY = 9; UPDATE SHTRG SET QTY = 3 WHERE K = 1; DELETE FROM TEST.SHTRG WHERE K = 2;
		INSERT INTO TEST.SHTRG VALUES (7, 'a', 7, 7, 7); UPDATE SHTRG SET QTY = 4 WHERE K = 1`)
	r.App(0, "run --once", "a copy of the table")
	r.Want(history, "I 1 1, I 2 2, U 1 3, U 1 4")
	r.Equal()

	// With no copy in sight, these may be real changes that a restore has hidden.
	r.DB.Script(t, "DELETE FROM shtrg_history")
	r.SQL("UPDATE TEST.SHTRG SET QTY = 8 WHERE K = 1; DROP TABLE TEST.SHTRG")
	r.App(0, "run --once", "the history has taken changes that the table does not show")
	r.Want(history, "U 1 8")
	r.Equal()

	r.DB.Script(t, "DELETE FROM shtrg_history")
	r.SQL("UPDATE SHTRG SET QTY = 5 WHERE K = 1; TRUNCATE SHTRG IGNORE DELETE TRIGGERS")
	r.App(0, "run --once", "After a TRUNCATE or a restore, run verify --repair")
	r.Want(history, "U 1 5")
	r.App(0, "verify --repair --settle 0s")
	r.Equal()
}

func TestAHistoryTakesNoChangeOfACopyWhileTheRecordIsLocked(t *testing.T) {
	t.Parallel()
	const history = "SELECT DM_OPERATION_TYPE, AFTER_qty FROM item_history ORDER BY DM_ID"
	r := rig.Deployed(t, fixtures.Project("trigger/logged", loggedjobs.Project(loggedjobs.Hooks{})), rig.MySQL(t))
	r.App(0, "capture start")
	r.App(0, "run --once")
	r.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1); CALL QSYS2.QCMDEXC('CRTDUPOBJ ITEM APPLIB *FILE TEST DATA(*YES)')")
	edit := r.Site.Job("EDIT")
	r.Must(edit.Script(t.Context(), "SELECT * FROM ITEM FOR UPDATE", nil))
	r.App(0, "run --once")
	r.Want(history, "I 1")

	r.SQL("UPDATE TEST.ITEM SET QTY = 9; DELETE FROM TEST.ITEM")
	r.App(1, "run --once", "holds a lock")
	r.Want(history, "I 1")
	r.Must(edit.Script(t.Context(), "COMMIT", nil))
	r.App(0, "run --once", "a copy of the table")
	r.Want(history, "I 1")
	r.Equal()
}

func TestALockedRecordDelaysNoChangeThatItShows(t *testing.T) {
	r := started(t)
	r.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1), ('B', 'b', 2)")
	r.Must(r.Site.Job("EDIT").Script(t.Context(), "SELECT * FROM ITEM WHERE SKU = 'A' FOR UPDATE", nil))
	r.App(0, "run --once")
	r.Want("SELECT sku FROM item ORDER BY sku", "A, B")
}
