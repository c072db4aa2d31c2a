package testbed

import (
	"database/sql"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

func TestTheProgramHasOnlyTheDocumentedGrants(t *testing.T) {
	var documented []string
	page := rig.ReadFile(t, rig.Path("docs/reference/privileges.md"))
	for _, grant := range regexp.MustCompile(`(?m)^GRANT (.*) ON shop\.\* TO ccdgen;`).FindAllStringSubmatch(page, -1) {
		documented = append(documented, strings.Split(grant[1], ", ")...)
	}
	slices.Sort(documented)
	for _, flavor := range []server.Flavor{server.MySQL, server.MySQL80, server.MariaDB} {
		t.Run(string(flavor), func(t *testing.T) {
			db := rig.Shared(t, flavor)
			program, err := sql.Open("mysql", rig.New(t, rig.Project{}, db).Target)
			rig.Must(t, err)
			defer func() { _ = program.Close() }()
			var version, granted string
			rig.Must(t, program.QueryRow(`SELECT VERSION(), GROUP_CONCAT(p ORDER BY p) FROM (
				SELECT privilege_type AS p FROM information_schema.schema_privileges UNION ALL
				SELECT privilege_type FROM information_schema.user_privileges WHERE privilege_type <> 'USAGE') AS held`).Scan(&version, &granted))
			if want := strings.Join(documented, ","); granted != want {
				t.Errorf("the account has %s, and the manual asks for %s", granted, want)
			}
			if flavor == server.MySQL80 && !strings.HasPrefix(version, "8.0.") {
				t.Errorf("the server is %s", version)
			}
		})
	}
}
