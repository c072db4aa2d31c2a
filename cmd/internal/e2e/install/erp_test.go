package install

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
)

func TestERPExample(t *testing.T) {
	const key = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	t.Setenv("CCDGEN_MASK_KEY", key)
	u := newTerminal(t, filepath.Join(t.TempDir(), "home"))
	u.session("$ make -s -C \"$CHECKOUT\" install\n")
	u.follow(rig.Path("docs/tutorial/erp-into-shop.md"))

	// The simulator's own changes suit every rule too, and the oracle judges them.
	u.db = rig.MySQL(t)
	u.env = append(u.env, "MYSQL_DSN="+u.db.Target)
	u.mysql("SOURCE schemas/web.sql")
	u.session(`
$ rm -r sites .ccdgen-state && sed -i /s017/d deploy.yaml
$ ccdsim create sites/hq.db --project . --group office && ./app setup && ./app load
...
$ for seed in 1 2 3; do ccdsim workload sites/hq.db --project . --group office --changes 500 --seed $seed && ./app run --once || exit; done
...
`)
	office, err := sql.Open("ccdsim", filepath.Join(u.dir, "sites", "hq.db"))
	rig.Must(t, err)
	defer func() { rig.Must(t, office.Close()) }()
	judge, err := oracle.Load(filepath.Join(u.dir, "schemas", "ccdgen.yaml"), "store")
	rig.Must(t, err)
	report, err := judge.Compare(t.Context(), u.db.DB, oracle.Site{ID: "HQ", Group: "office", DB: office})
	rig.Must(t, err)
	rig.Must(t, report.Err())
	for _, table := range report.Tables {
		if table.Rows == 0 {
			t.Errorf("a table has no rows: %+v", table)
		}
	}
	if verified := u.run("./app verify"); strings.Count(verified, " equal\n") != 5 {
		t.Errorf("want 5 equal tables:\n%s", verified)
	}
}
