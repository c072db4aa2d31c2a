package lookups

import (
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	webshop "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/webshop/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// Each site looks up its own categories, in a table that several groups write.
func TestACodeThatPassesAtOneSiteReconcilesNoOther(t *testing.T) {
	t.Parallel()
	r := rig.New(t, fixtures.Project("webshop", webshop.Project(webshop.Hooks{})), rig.MySQL(t))
	r.Settings = "verify_settle: 1ms\n"
	r.Must(r.DB.CreateOwnTables(t.Context(), r.Project.Dir))
	r.AddSite("1", "identity")
	r.AddSite("2", "identity")
	r.AddSite("3", "stamped")
	for _, s := range r.Sites {
		r.Must(s.Script(t.Context(), `INSERT INTO CAT VALUES ('A', 'Tools', 1); INSERT INTO ITEM VALUES (1, 'saw', 'A', '', '', 0, 0, 1)`, nil))
	}
	r.App(0, "setup")
	r.App(0, "load")
	r.App(0, "run --once")

	for _, change := range []string{`UPDATE CAT SET CODE = 'B'`, `INSERT INTO CAT VALUES ('A', 'Toys', 2)`} {
		r.SQL(change)
		r.App(0, "run --once --site 1 --table cat")
	}
	r.App(0, "status", `(?m)^1\s+item\s+reconciling`, `(?m)^2\s+item\s+ok`, `(?m)^3\s+stamped_item\s+ok`)
	r.App(0, "run --once")
	r.Want("SELECT p.site_id, c.name FROM products p JOIN categories c ON c.id = category_id ORDER BY 1", "1 Toys, 2 Tools, 3 Tools")
}
