package lookups

import (
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	deleting "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/circles/generated/deleting"
	marking "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/circles/generated/marking"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// office is a deployment whose departments and employees look each other up, and whose desks are marked when they are deleted.
type office struct{ *rig.Rig }

func inAnOffice(t *testing.T, test func(office)) {
	t.Parallel()
	for _, flavor := range []server.Flavor{server.MySQL, server.MariaDB} {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			project := fixtures.Project("circles", deleting.Project(deleting.Hooks{}))
			db := rig.Shared(t, flavor)
			rig.Must(t, db.CreateOwnTables(t.Context(), project.Dir))
			o := office{rig.Deployed(t, project, db)}
			o.Settings = "verify_settle: 0s\n"
			o.App(0, "load")
			test(o)
		})
	}
}

// change makes changes at the site, which one run must bring.
func (o office) change(script string) {
	o.T.Helper()
	o.SQL(script)
	o.App(0, "run --once")
	o.Equal()
}

func TestRowsOfTwoTablesLookEachOtherUp(t *testing.T) {
	inAnOffice(t, func(o office) {
		o.change(`INSERT INTO DEPT VALUES (1, 10, NULL); INSERT INTO EMP VALUES (10, 100, 1, NULL)`)

		// A circle stays out for as long as one of its rows lacks a parent.
		o.SQL(`INSERT INTO DEPT VALUES (2, 20, NULL); INSERT INTO EMP VALUES (20, 200, 2, 30)`)
		o.App(1, "run --once")
		o.Want("SELECT code FROM dept UNION ALL SELECT code FROM emp", "1, 10")
		o.change(`INSERT INTO EMP VALUES (30, 300, 2, 20)`)
	})
}

func TestARowLooksUpOneThatHasItsIDInTheKey(t *testing.T) {
	inAnOffice(t, func(o office) {
		o.change(`INSERT INTO DEPT VALUES (1, NULL, 101); INSERT INTO ROOM VALUES (1, 0, 101), (1, 1, 111)`)
		o.change(`UPDATE DEPT SET CODE = 2, LOBBY = 202; UPDATE ROOM SET DEPT = 2; INSERT INTO ROOM VALUES (2, 2, 202)`)
		o.Want("SELECT COUNT(*) FROM ccdgen_reject", "0")
	})
}

func TestADeleteIsNotLostWhenItsParentIsRenumberedWhileItWaits(t *testing.T) {
	inAnOffice(t, func(o office) {
		o.change(`INSERT INTO DEPT VALUES (1, NULL, 101); INSERT INTO ROOM VALUES (1, 0, 101)`)
		o.SQL(`DELETE FROM ROOM`)
		o.App(1, "run --once")
		o.SQL(`UPDATE DEPT SET CODE = 2, LOBBY = NULL`)
		o.App(0, "run --once --table dept")
		o.change(`INSERT INTO DEPT VALUES (3, NULL, NULL)`)
	})
}

func TestRowsThatReferToThemselvesOrEachOtherAreDeleted(t *testing.T) {
	inAnOffice(t, func(o office) {
		o.change(`INSERT INTO EMP VALUES (1, 1, NULL, 1), (2, 2, NULL, 3), (3, 3, NULL, 2), (4, 4, NULL, 4), (5, 5, NULL, 4)`)
		o.change(`DELETE FROM EMP WHERE CODE < 4`)

		// A row whose delete goes on waiting keeps its own id.
		o.SQL(`DELETE FROM EMP WHERE CODE = 4`)
		o.App(1, "run --once")
		o.Want("SELECT code, boss_id = id FROM emp ORDER BY code", "4 1, 5 0")

		o.change(`INSERT INTO DEPT VALUES (1, 5, NULL); UPDATE EMP SET DEPT = 1, BOSS = NULL`)
		o.change(`DELETE FROM DEPT; DELETE FROM EMP`)
	})
}

func TestARepairGoesOnToTheRowsThatFoundARepairedRow(t *testing.T) {
	inAnOffice(t, func(o office) {
		o.change(`INSERT INTO EMP VALUES (1, 100, NULL, NULL), (2, 200, NULL, NULL); INSERT INTO DESK VALUES (7, 100)`)
		o.Must(o.Site.ScriptUncaptured(o.T.Context(), `UPDATE EMP SET BADGE = 300 - BADGE`, nil))
		o.App(0, "verify --repair")
		o.Equal()
	})
}

func TestADeleteGoesThroughOnceItsCodeAndItsChildrenHavePassedOn(t *testing.T) {
	inAnOffice(t, func(o office) {
		o.change(`INSERT INTO EMP VALUES (1, 100, NULL, NULL); INSERT INTO DESK VALUES (7, 100)`)
		o.change(`DELETE FROM EMP; INSERT INTO EMP VALUES (2, 100, NULL, NULL)`)
	})
}

// everyCommandSays wants a remedy from each command that meets the waiting delete of employee 1.
func (o office) everyCommandSays(remedy string) {
	o.T.Helper()
	for _, command := range []string{"run --once", "status", "explain --table emp --key CODE=1", "load --table emp", "pause --drain --table emp"} {
		o.Says(1, command, remedy)
	}
	o.App(0, "resume --table emp")
}

func TestARepairFreesADeleteThatWaitsForAnOldID(t *testing.T) {
	inAnOffice(t, func(o office) {
		o.change(`INSERT INTO EMP VALUES (1, 100, NULL, NULL); INSERT INTO DESK VALUES (7, 100)`)
		o.DB.Script(o.T, `UPDATE emp SET badge = 999`)
		o.SQL(`DELETE FROM EMP; INSERT INTO EMP VALUES (2, 100, NULL, NULL)`)
		o.everyCommandSays("verify --repair of their table")
		o.App(0, "verify --repair --table desk")
		o.App(0, "run --once")
		o.Equal()
	})
}

func TestAnOnDeleteFreesADeleteThatWaitsForMarkedRows(t *testing.T) {
	inAnOffice(t, func(o office) {
		o.change(`INSERT INTO EMP VALUES (1, 100, NULL, NULL); INSERT INTO DESK VALUES (7, 100)`)
		o.SQL(`DELETE FROM DESK; DELETE FROM EMP`)
		o.everyCommandSays("give its table an on_delete too")

		o.Project.Jobs = marking.Project(marking.Hooks{})
		o.App(0, "run --once")
		o.App(0, "status")
		o.Want("SELECT e.deleted_at IS NULL, d.deleted_at IS NULL FROM desk d JOIN emp e ON e.id = emp_id", "0 0")
	})
}

func TestARowWhoseParentHasACodeThatTheSourceCannotHoldIsExtra(t *testing.T) {
	inAnOffice(t, func(o office) {
		o.DB.Script(o.T, `INSERT INTO dept (id, code) VALUES (50, 5000000000); INSERT INTO room (dept_id, floor_no, door) VALUES (50, 0, 1)`)
		o.App(1, "verify --table room", `extra\s+DEPT=\(id 50\)`)
		o.App(0, "verify --repair --table room")
		o.Want("SELECT COUNT(*) FROM room", "0")
	})
}

func TestAKeyWaitsForTheDeleteOfItsLikeInAnotherCase(t *testing.T) {
	inAnOffice(t, func(o office) {
		o.change(`INSERT INTO TEAM VALUES ('a', 1, NULL), ('b', 2, 'a')`)
		o.SQL(`DELETE FROM TEAM WHERE CODE = 'a'; INSERT INTO TEAM VALUES ('A', 3, NULL)`)
		o.App(1, "run --once")
		o.Says(1, "status", "waiting")
		o.change(`UPDATE TEAM SET PARENT = NULL`)
	})
}
