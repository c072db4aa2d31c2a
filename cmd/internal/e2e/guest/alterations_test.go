package guest

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestANewChildTableStopsNothing(t *testing.T) {
	inEachOffice(t, func(o *office) {
		o.arrives(toyDept + "; INSERT INTO RATE VALUES (2, 'A', 1)")
		o.DB.Script(o.T, `CREATE TABLE wish (site_id INT, code CHAR(4) COLLATE utf8mb4_bin, dept INT,
				FOREIGN KEY (site_id, code) REFERENCES rate (site_id, code) `+bothCascade+`,
				FOREIGN KEY (site_id, dept) REFERENCES dept (site_id, id) `+bothCascade+`);
			INSERT INTO wish VALUES (1, 'A', 1); CREATE INDEX by_amount ON rate (amt)`)
		o.arrives("UPDATE RATE SET CODE = 'B'; UPDATE DEPT SET ID = 2; UPDATE STAFF SET DEPT = 2")
		o.Want("SELECT code, dept FROM wish", "B 2")
		o.App(0, "check")
	})
}

func TestANewTriggerSeesEachChangeAsItWas(t *testing.T) {
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		p := newPlain(t, db, "seqnet")
		p.Settings += "interval: 100ms\nlisten: 127.0.0.1:0\n"
		p.fill(1)
		p.Start(t.Context(), "run")
		comesTo := func(query, want string) {
			t.Helper()
			p.Await(query+" to give "+want, func() bool { return p.InMySQL(query) == want })
		}
		p.change("UPDATE T SET QTY = 1")
		comesTo("SELECT qty FROM seqnet", "1.00")

		db.Script(t, `CREATE TABLE seen (n INT AUTO_INCREMENT PRIMARY KEY, what VARCHAR(20));
			CREATE TRIGGER i BEFORE INSERT ON seqnet FOR EACH ROW INSERT INTO seen (what) VALUES (CONCAT('+', NEW.k));
			CREATE TRIGGER u BEFORE UPDATE ON seqnet FOR EACH ROW INSERT INTO seen (what) VALUES (CONCAT(OLD.k, '>', NEW.k));
			CREATE TRIGGER d BEFORE DELETE ON seqnet FOR EACH ROW INSERT INTO seen (what) VALUES (CONCAT('-', OLD.k))`)
		// An upsert would fire the insert trigger too.
		qty := 1
		p.Await("an update that is only an update", func() bool {
			qty++
			db.Script(t, "DELETE FROM seen")
			p.change(fmt.Sprint("UPDATE T SET QTY = ", qty))
			comesTo("SELECT qty FROM seqnet", fmt.Sprint(qty, ".00"))
			return p.InMySQL("SELECT what FROM seen") == "1>1"
		})
		p.change("BEGIN; UPDATE SEQNET SET QTY = 0; UPDATE SEQNET SET K = 2; INSERT INTO SEQNET VALUES (3, 'A', 3, 3, 0); DELETE FROM SEQNET WHERE K = 2; COMMIT")
		comesTo("SELECT k FROM seqnet", "3")
		p.Want("SELECT what FROM seen ORDER BY n", "1>1, 1>1, 1>2, +3, -2")
	})
}

func TestANewParentMakesOrphansWaitAndADroppedOneFreesThem(t *testing.T) {
	inEachOffice(t, func(o *office) {
		o.DB.Script(o.T, `CREATE TABLE day (day DATE PRIMARY KEY);
			ALTER TABLE staff ADD CONSTRAINT staff_day FOREIGN KEY (hired) REFERENCES day (day)`)
		// No statement could check the new key, so this circle must not be written unchecked.
		o.waits("INSERT INTO STAFF VALUES (1, NULL, 2, 20240101), (2, NULL, 1, 20240101), (3, NULL, NULL, 20240202), (4, 9, NULL, NULL)")
		o.DB.Script(o.T, "INSERT INTO day VALUES ('2024-02-02')")
		o.App(1, "run --once", "wait")
		o.Want("SELECT id FROM staff", "3")

		o.DB.Script(o.T, "ALTER TABLE staff DROP FOREIGN KEY staff_day, DROP FOREIGN KEY staff_dept")
		o.App(0, "run --once")
		o.Equal()
	})
}

func TestARenamedForeignKeyIsTheSameKey(t *testing.T) {
	inEachOffice(t, func(o *office) {
		o.arrives(toyDept)
		const renamed = `ALTER TABLE staff DROP FOREIGN KEY staff_dept;
			ALTER TABLE staff ADD CONSTRAINT works_in FOREIGN KEY (site_id, dept) REFERENCES dept (site_id, id)`
		o.DB.Script(o.T, renamed)
		o.waits("UPDATE DEPT SET ID = 2")
		o.arrives("UPDATE STAFF SET DEPT = 2")
		o.arrives("INSERT INTO STAFF (ID, DEPT) VALUES (4, 9); INSERT INTO DEPT (ID, CODE, HEAD) VALUES (9, 'FUN', 4)")

		o.DB.Script(o.T, `ALTER TABLE staff DROP FOREIGN KEY works_in;
			ALTER TABLE staff ADD CONSTRAINT cascades FOREIGN KEY (site_id, dept) REFERENCES dept (site_id, id) ON DELETE CASCADE`)
		o.SQL("DELETE FROM DEPT")
		o.App(1, "run --once", "has a cascade on the foreign key cascades")
		o.Want("SELECT COUNT(*) FROM staff", "3")
	})
}

func TestANewKeyBetweenReplicatedTablesGoesOnUnlessItCascades(t *testing.T) {
	t.Parallel()
	o := newOffice(t, rig.MySQL(t))
	o.arrives("INSERT INTO DEPT (ID, CODE) VALUES (1, 'TOYS'); INSERT INTO RATE VALUES (2, 'A', 1)")
	const key = "ALTER TABLE rate ADD CONSTRAINT rate_dept FOREIGN KEY (site_id, amt) REFERENCES dept (site_id, id)"
	o.DB.Script(t, key+" ON DELETE CASCADE")
	o.SQL("DELETE FROM DEPT")
	o.App(1, "run --once --table dept", "has a cascade on the foreign key rate_dept")

	o.DB.Script(t, "ALTER TABLE rate DROP FOREIGN KEY rate_dept;"+key)
	o.App(1, "run --once", "wait", "new foreign key rate_dept between replicated tables")
	o.arrives("DELETE FROM RATE")
}

func TestANewUniqueKeyGoesOnUntilTwoRowsClash(t *testing.T) {
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		p := newPlain(t, db, "seqnet")
		p.Settings += "on_bad_row: reject\n"
		p.fill(2)
		db.Script(t, "CREATE UNIQUE INDEX one_bin ON seqnet (site_id, bin)")
		p.arrives("UPDATE T SET BIN = 3 WHERE K = 2", "UPDATE T SET BIN = 2 WHERE K = 1", "INSERT INTO T VALUES (4, 'A', 4, 1, 0)")
		p.change("UPDATE T SET BIN = 5 - BIN WHERE K < 3")
		p.App(1, "run --once", `has a new unique key on \(site_id, bin\), and two rows clash`)
		db.Script(t, "DROP INDEX one_bin ON seqnet")
		p.arrives()
	})
}

func TestCodeOfTheFirstReleaseKnowsARenamedKeyAndStopsForANewTrigger(t *testing.T) {
	t.Parallel()
	o := newOffice(t, rig.MySQL(t))
	// That code has no statement lock, and only the names of its foreign keys.
	for _, name := range []string{"dept", "staff", "rate"} {
		table := o.generated(name)
		reflect.ValueOf(table.Shape).Elem().FieldByName("Lock").SetZero()
		for i := range table.Target.ForeignKeys {
			table.Target.ForeignKeys[i].Joins = ""
		}
	}
	o.arrives(toyDept)
	o.DB.Script(t, `ALTER TABLE staff DROP FOREIGN KEY staff_dept,
		ADD CONSTRAINT _staff_dept FOREIGN KEY (site_id, dept) REFERENCES dept (site_id, id)`)
	o.waits("DELETE FROM DEPT")
	o.arrives("DELETE FROM STAFF")

	o.DB.Script(t, "CREATE TRIGGER tidy BEFORE INSERT ON rate FOR EACH ROW SET NEW.amt = NEW.amt")
	o.App(1, "run --once", "has the new trigger tidy")
}
