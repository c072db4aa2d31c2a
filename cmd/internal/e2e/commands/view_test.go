package commands

import (
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestAViewInPlaceOfATable(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		f := newFixture(t, db)
		f.store("1", nil)
		name := f.spec("dlvrun").Tables[0].Target.Name
		db.Script(t, "CREATE VIEW "+name+" AS SELECT 1 AS one")
		out := f.run(1, "setup")
		rig.Contains(t, out, name+" in MySQL is a view", "Rename the view")
		if strings.Contains(out, "created "+name+"\n") {
			t.Errorf("setup claims to have created it:\n%s", out)
		}
		rig.Contains(t, details(f.check(1), "drift"), name+" in MySQL is a view")

		db.Script(t, "RENAME TABLE "+name+" TO shops_view")
		rig.Contains(t, f.run(0, "setup"), "created "+name+"\n")
		same(t, "the view", db.Texts(t, "SELECT one FROM shops_view")[0][0], "1")
	})
}
