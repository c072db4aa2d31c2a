package remedies

import (
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestTheRemediesOfADerivedColumnWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, rig.MySQL(t))
	p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY, N DECIMAL(7, 2) NOT NULL);")
	p.db.Script(t, `CREATE TABLE item (site INT, k INT, sold DATE, gross DECIMAL(9, 2), state VARCHAR(9), PRIMARY KEY (site, k));
		INSERT INTO item VALUES (0, 1, '2024-01-31', 1, 'own')`)
	p.configure("", "{name: ITEM, exclude: N, derive: {sold: N, gross: N * 1.19, state: 'active'}}")
	p.ccdgen(0, "introspect --target DSN")
	output := p.ccdgen(2, "generate")

	runAlters(t, p.db, output)
	p.configure("", "{name: ITEM, exclude: N, derive: {"+printed(t, output, `name it "(\w+)" under derive`)+": N"+
		", gross: '"+printed(t, output, `as in (ROUND.*\))`)+"', state: "+printed(t, output, `so write (".*")`)+"}}")
	p.ccdgen(0, "introspect --target DSN")
	p.ccdgen(0, "generate")
	want(t, p.db, "SELECT sold, sold_2 FROM item", "2024-01-31 0.00")
}

func TestARefusalNamesTheRuleOrTheExpressionThatMakesADate(t *testing.T) {
	t.Parallel()
	p := newProject(t, rig.MySQL(t))
	p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY, SOLD NUMERIC(8), AT NUMERIC(6), BORN CHAR(10), SEEN DATE);")
	p.db.Script(t, "CREATE TABLE item (site INT, k INT, sold DATETIME, at TIME, born DATE, seen VARCHAR(10), PRIMARY KEY (site, k))")
	p.configure("", "ITEM")
	p.ccdgen(0, "introspect --target DSN")
	output := p.ccdgen(2, "generate")

	rules := "SOLD: {" + printed(t, output, `SOLD: .* such as (date: \w+)`) + "}, AT: {" + printed(t, output, `AT: .* such as (time: \w+)`) + "}"
	derived := "born: " + printed(t, output, `(DATE\(BORN\)) under derive`) + ", seen: " + printed(t, output, `(CHAR\(SEEN\)) under derive`)
	p.configure("", "{name: ITEM, exclude: [BORN, SEEN], columns: {"+rules+"}, derive: {"+derived+"}}")
	p.ccdgen(0, "generate")
}
