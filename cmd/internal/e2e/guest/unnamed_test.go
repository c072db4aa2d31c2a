package guest

import "testing"

const toyDept = "INSERT INTO DEPT (ID, CODE) VALUES (1, 'TOYS'); INSERT INTO STAFF (ID, DEPT) VALUES (7, 1), (8, 1)"

func TestAChildWaitsForItsParentThoughMySQLNamesNoKey(t *testing.T) {
	inEachOffice(t, func(o *office) {
		o.waits("INSERT INTO STAFF (ID, DEPT) VALUES (7, 1)")
		o.arrives("INSERT INTO DEPT (ID, CODE) VALUES (1, 'TOYS')")
	})
}

func TestAParentWaitsForItsReplicatedChildrenThoughMySQLNamesNoKey(t *testing.T) {
	inEachOffice(t, func(o *office) {
		// With such a child, 8.4 names no key either.
		hiddenChild(o.Rig, "dept", "id", "ON UPDATE CASCADE")
		o.arrives(toyDept)
		o.DB.Script(o.T, "INSERT INTO web_page VALUES (1, 1)")
		o.waits("UPDATE DEPT SET ID = 2")
		o.arrives("UPDATE STAFF SET DEPT = 2")
		o.Want("SELECT dept FROM web_page", "2")
		o.waits("DELETE FROM DEPT")
		o.arrives("DELETE FROM STAFF")
	})
}

func TestCirclesAreUntiedThoughMySQLNamesNoKey(t *testing.T) {
	inEachOffice(t, func(o *office) {
		o.arrives(officeCircles)
		o.arrives(officeRenumbered)
		o.arrives("DELETE FROM STAFF; DELETE FROM DEPT")
	})
}

const (
	// Two rows refer to each other, one to itself, and two tables to each other.
	officeCircles = "INSERT INTO STAFF (ID, DEPT, BOSS) VALUES (1, NULL, 2), (2, NULL, 1), (3, NULL, 3), (4, 9, NULL);" +
		"INSERT INTO DEPT (ID, CODE, HEAD) VALUES (9, 'TOYS', 4)"
	officeRenumbered = "UPDATE STAFF SET ID = ID + 10, BOSS = BOSS + 10, DEPT = DEPT + 10; UPDATE DEPT SET ID = ID + 10, HEAD = HEAD + 10"
)

func TestAParentThatTheShopsRowsHoldIsABadRowThoughMySQLNamesNoKey(t *testing.T) {
	inEachOffice(t, func(o *office) {
		o.arrives(toyDept)
		o.DB.Script(o.T, "INSERT INTO web_order VALUES (1, 7)")
		o.SQL("DELETE FROM STAFF WHERE ID = 7")
		o.App(1, "run --once", "refer to the row, by the foreign key order_staff ", "rejects skip")
		o.DB.Script(o.T, "DELETE FROM web_order")
		o.App(0, "run --once")

		hidden := hiddenChild(o.Rig, "staff", "id", "")
		o.DB.Script(o.T, "INSERT INTO "+hidden+" VALUES (1, 8)")
		o.SQL("DELETE FROM STAFF")
		o.App(1, "run --once", "refer to the row, by (a foreign key that MySQL does not name|the foreign key child_ibfk_1) ", "rejects skip")
	})
}
