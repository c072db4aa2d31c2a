package guest

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	parts "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/ordinary/chain/generated"
	byfiles "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/flatfile/generated"
	byjournal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/journal/generated"
	byliveaudit "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/liveaudit/generated"
	bysqlrep "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/sqlrep/generated"
	bytrigger "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/trigger/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// plainProjects holds, by the name of a table whose strategy is the net effect, the project that has it.
var plainProjects = map[string]rig.Project{
	"seqnet": fixtures.Project("property/liveaudit", byliveaudit.Project(byliveaudit.Hooks{})),
	"tsnet":  fixtures.Project("property/liveaudit", byliveaudit.Project(byliveaudit.Hooks{})),
	"trgnet": fixtures.Project("property/trigger", bytrigger.Project(bytrigger.Hooks{})),
	"jrnnet": fixtures.Project("property/journal", byjournal.Project(byjournal.Hooks{})),
	"ccdnet": fixtures.Project("property/sqlrep", bysqlrep.Project(bysqlrep.Hooks{})),
	"fltnet": fixtures.Project("property/flatfile", byfiles.Project(byfiles.Hooks{})),
}

// plain is a deployment with such a table, to which a table refers that our account cannot see.
type plain struct {
	*rig.Rig
	table, child string
}

func newPlain(t *testing.T, db *rig.Database, table string) *plain {
	t.Helper()
	p := &plain{Rig: rig.New(t, plainProjects[table], db), table: table, child: db.Name + "_hidden.child"}
	p.Must(db.CreateOwnTables(t.Context(), p.Project.Dir))
	if table == "fltnet" {
		p.Must(os.Mkdir(p.Path("spool"), 0o700))
		p.List("1", "store", "files:spool", "")
	} else {
		p.AddSite("1", "store")
	}
	p.App(0, "setup")
	if table == "trgnet" {
		p.App(0, "capture start")
	}
	p.App(0, "run --once")
	p.DB.Script(t, "CREATE DATABASE "+db.Name+"_hidden")
	dropLater(p.Rig, db.Name+"_hidden")
	return p
}

// adopt gives each row a child that remembers its ID.
func (p *plain) adopt(rules string) {
	p.DB.Script(p.T, fmt.Sprintf(`DROP TABLE IF EXISTS %[1]s;
		CREATE TABLE %[1]s (site_id INT, k INT, sub CHAR(2) COLLATE utf8mb4_bin, id INT,
			FOREIGN KEY (site_id, k, sub) REFERENCES %[2]s.%[3]s (site_id, k, sub) %[4]s);
		INSERT INTO %[1]s SELECT site_id, k, sub, id FROM %[3]s`, p.child, p.DB.Name, p.table, rules))
}

// change runs statements at the source, in which T is the table.
func (p *plain) change(statements ...string) {
	p.T.Helper()
	for _, statement := range statements {
		p.SQL(strings.Replace(statement, " T ", " "+strings.ToUpper(p.table)+" ", 1))
	}
}

func (p *plain) arrives(statements ...string) {
	p.T.Helper()
	p.change(statements...)
	p.App(0, "run --once")
	p.Equal()
}

// fill adds the rows whose K and ID are 1 to n.
func (p *plain) fill(n int) {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%[1]d, 'A', %[1]d, %[1]d, 0)", i+1)
	}
	p.arrives("INSERT INTO T VALUES " + strings.Join(rows, ", "))
}

// childrenFollowed wants n children, each with the row that it was given to.
func (p *plain) childrenFollowed(n int) {
	p.T.Helper()
	p.Want("SELECT COUNT(*) FROM "+p.child+" JOIN "+p.table+" USING (site_id, k, sub, id)", fmt.Sprint(n))
}

const bothCascade = "ON DELETE CASCADE ON UPDATE CASCADE"

func TestAKeyChangeKeepsAChildThatWeCannotSee(t *testing.T) {
	t.Parallel()
	run := func(table string, flavor server.Flavor, batch int) {
		t.Run(fmt.Sprint(table, ",", flavor, ",", batch), func(t *testing.T) {
			t.Parallel()
			p := newPlain(t, rig.Shared(t, flavor), table)
			p.fill(12)
			p.adopt(bothCascade)
			p.Settings += fmt.Sprintf("batch_rows: %d\n", batch)
			p.arrives(
				"UPDATE T SET K = 101 WHERE K = 1",
				"UPDATE T SET QTY = 1 WHERE K = 2", "UPDATE T SET K = 102, SUB = 'B' WHERE K = 2", "UPDATE T SET QTY = 2 WHERE K = 102",
				"UPDATE T SET K = 103 WHERE K = 3", "UPDATE T SET K = 203 WHERE K = 103",
				"UPDATE T SET K = 104 WHERE K = 4", "UPDATE T SET K = 4 WHERE K = 104",
				"DELETE FROM T WHERE K = 5", "UPDATE T SET K = 5 WHERE K = 6")
			p.childrenFollowed(11)
			if batch > 2 {
				p.arrives("UPDATE T SET K = K + 1000 WHERE K = 7", "INSERT INTO T VALUES (7, 'A', 77, 77, 0)")
				p.Want("SELECT COUNT(*) FROM "+p.child+" WHERE id = 7", "1")
			}
			if batch > 2 && table != "tsnet" {
				p.arrives("UPDATE T SET K = K + 2000, QTY = 9")
				p.childrenFollowed(11)
			}
		})
	}
	for _, table := range []string{"seqnet", "tsnet", "trgnet", "jrnnet", "ccdnet"} {
		run(table, server.MySQL, 1000)
		run(table, server.MySQL, 2)
	}
	run("seqnet", server.MariaDB, 1000)
	run("seqnet", server.MySQL80, 1000)
}

func TestAKeyChangeInAFileOrARequestKeepsAChildThatWeCannotSee(t *testing.T) {
	t.Parallel()
	p := newPlain(t, rig.MySQL(t), "fltnet")
	record := func(kind string, k, id int) string {
		return fmt.Sprintf(`"2026-03-01 09:00:00","0","%s","APP","%d","A","%d","%[3]d","0"`+"\n", kind, k, id)
	}
	move := func(from, to, id int) string { return record("B", from, id) + record("A", to, id) }
	p.Write("spool/FLTNET.D2026060.T090001000", record("I", 1, 1)+record("I", 2, 2))
	p.App(0, "run --once")
	p.adopt(bothCascade)
	p.Write("spool/FLTNET.D2026060.T090002000", move(1, 11, 1)+move(2, 12, 2)+move(12, 22, 2))
	p.App(0, "run --once")
	p.Want("SELECT k FROM "+p.child+" ORDER BY id", "11, 22")

	const key = "the-key-of-site-one"
	p.Settings += rig.PushSettings
	rig.WriteCertificate(t, p.Dir)
	p.List("1", "store", "push:key="+key, "")
	receiver := p.Receive()
	defer receiver.Stop()
	if reply := receiver.Push("1", key, "1", rig.Part{Table: "FLTNET", Records: move(11, 31, 1)}); reply.Status != http.StatusOK {
		t.Fatalf("the push was answered with %+v", reply)
	}
	p.Want("SELECT k FROM "+p.child+" ORDER BY id", "31, 22")
}

func TestAKeyChangeThatAHiddenChildForbidsIsABadRowAndItsRetryAnUpdate(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"seqnet", "tsnet", "jrnnet"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			p := newPlain(t, rig.MySQL(t), table)
			p.fill(2)
			p.adopt("ON DELETE CASCADE")
			p.change("UPDATE T SET K = K + 10 WHERE K = 1")
			p.App(1, "run --once", "MySQL has to keep the row")
			p.Settings += "on_bad_row: reject\n"
			p.change("UPDATE T SET K = K + 10 WHERE K = 2")
			p.App(1, "run --once")
			// This puts a row at the new key.
			p.change("UPDATE T SET QTY = 5 WHERE K = 12")
			p.App(0, "run --once")
			p.App(1, "rejects retry", "MySQL has to keep the row")
			p.Want("SELECT k FROM "+p.child+" ORDER BY k", "1, 2")

			p.adopt(bothCascade)
			p.App(0, "rejects retry")
			p.Equal()
			p.Want("SELECT k FROM "+p.child+" ORDER BY k", "11, 12, 12")
		})
	}
}

func TestManyKeyChangesTakeFewStatements(t *testing.T) {
	t.Parallel()
	p := newPlain(t, rig.MySQL(t), "seqnet")
	p.fill(400)
	p.adopt(bothCascade)
	link, target := p.DB.Proxy(t)
	p.Target = target
	var statements atomic.Int64
	link.SetRule(func(statement string) proxy.Action {
		if strings.Contains(statement, "/* ccdgen seqnet ") {
			statements.Add(1)
		}
		return proxy.Action{}
	})
	p.arrives("UPDATE T SET K = K + 1000 WHERE K <= 300", "UPDATE T SET K = K + 1000, QTY = 1 WHERE K > 1200", "UPDATE T SET QTY = 2 WHERE K < 1000")
	p.childrenFollowed(400)
	if statements.Load() > 30 {
		t.Errorf("400 key changes took %d statements", statements.Load())
	}
}

func TestRowsThatWaitForEachOtherKeepChildrenThatWeCannotSee(t *testing.T) {
	inEachOffice(t, func(o *office) {
		ofDept := hiddenChild(o.Rig, "dept", "id", bothCascade)
		ofStaff := hiddenChild(o.Rig, "staff", "id", bothCascade)
		o.arrives(officeCircles + "; INSERT INTO DEPT (ID, CODE) VALUES (5, 'FUN'); INSERT INTO STAFF (ID, DEPT) VALUES (6, 5)")
		o.DB.Script(o.T, "INSERT INTO "+ofDept+" SELECT site_id, id FROM dept; INSERT INTO "+ofStaff+" SELECT site_id, id FROM staff")
		o.arrives(officeRenumbered)
		o.Want("SELECT ref FROM "+ofDept+" ORDER BY ref", "15, 19")
		o.Want("SELECT ref FROM "+ofStaff+" ORDER BY ref", "11, 12, 13, 14, 16")
		o.arrives("DELETE FROM STAFF; DELETE FROM DEPT")
		o.Want("SELECT ref FROM "+ofDept+" UNION SELECT ref FROM "+ofStaff, "")
	})
}

func TestAWarehousesKeyChangeThatTheStoresFollowKeepsAChildThatWeCannotSee(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		r := rig.New(t, fixtures.Project("ordinary/chain", parts.Project(parts.Hooks{})), db)
		r.Must(db.CreateOwnTables(t.Context(), r.Project.Dir))
		warehouse, store := r.AddSite("w", "warehouse"), r.AddSite("1", "store")
		r.App(0, "setup")
		r.SQL("INSERT INTO PART VALUES (1, 'NUT')")
		r.Must(store.Script(t.Context(), "INSERT INTO STOCK VALUES (7, 1)", nil))
		r.App(0, "run --once")
		hidden := db.Name + "_hidden"
		db.Script(t, fmt.Sprintf(`CREATE DATABASE %[1]s;
			CREATE TABLE %[1]s.child (part INT, FOREIGN KEY (part) REFERENCES %[2]s.part (id) %[3]s); INSERT INTO %[1]s.child VALUES (1)`, hidden, db.Name, bothCascade))
		dropLater(r, hidden)

		for _, change := range []string{"UPDATE PART SET ID = 100", "UPDATE PART SET CODE = 'BOLT'"} {
			r.Must(warehouse.Script(t.Context(), change, nil))
			r.App(1, "run --once", "wait")
		}
		db.Script(t, "INSERT INTO "+hidden+".child VALUES (100)")
		r.Must(store.Script(t.Context(), "UPDATE STOCK SET PART = 100", nil))
		r.App(0, "run --once")
		r.Equal()
		r.Want("SELECT part FROM "+hidden+".child", "100, 100")
	})
}

func TestAKeyChangeThatWaitsKeepsAChildThatWeCannotSee(t *testing.T) {
	t.Parallel()
	p := newPlain(t, rig.MySQL(t), "seqnet")
	p.fill(1)
	p.adopt(bothCascade)
	p.DB.Script(t, `CREATE TABLE known (k INT PRIMARY KEY); INSERT INTO known VALUES (1);
		ALTER TABLE seqnet ADD FOREIGN KEY (k) REFERENCES known (k)`)
	for _, change := range []string{"UPDATE T SET K = 2", "UPDATE T SET QTY = 1", "UPDATE T SET K = 3"} {
		p.change(change)
		p.App(1, "run --once", "wait")
	}
	p.DB.Script(t, "INSERT INTO known VALUES (3)")
	p.arrives()
	p.childrenFollowed(1)
}
