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
