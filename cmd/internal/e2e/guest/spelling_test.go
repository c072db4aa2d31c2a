package guest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

const tariffInUTF8 = "ALTER TABLE tariff MODIFY code VARCHAR(4) COLLATE utf8mb3_bin NOT NULL"

func TestUTF8AndUTF8MB3AreOneCollationToAProgram(t *testing.T) {
	inEachOffice(t, func(o *office) {
		o.DB.Script(o.T, tariffInUTF8)
		// So was code generated from a snapshot of MySQL 8.0.20.
		columns := o.generated("tariff").Target.Columns
		for i, c := range columns {
			if c.Name == "code" {
				columns[i] = ccd.TargetColumn{Name: c.Name, Type: c.Type, Collation: "utf8_bin"}
			}
		}
		o.arrives("INSERT INTO TARIFF VALUES (2, 'A', 1)")
		o.App(0, "check")

		o.DB.Script(o.T, strings.Replace(tariffInUTF8, "_bin", "_general_ci", 1))
		o.App(1, "run --once", "has it in utf8mb3_general_ci, and had utf8mb3_bin")
	})
}

func TestUTF8AndUTF8MB3AreOneCollationToTheGenerator(t *testing.T) {
	t.Parallel()
	o := newOffice(t, rig.MySQL(t))
	o.DB.Script(t, tariffInUTF8)
	dir := t.TempDir()
	o.Must(os.CopyFS(filepath.Join(dir, "schemas"), os.DirFS(filepath.Join(o.Project.Dir, "schemas"))))
	rig.WriteFile(t, filepath.Join(dir, "go.mod"), "module office\n")
	ccdgen := func(args ...string) {
		t.Helper()
		rig.Command(t, dir, nil, rig.Binary(t, "cmd/ccdgen"), append(args, "--config", "schemas/identity.yaml")...)
	}
	ccdgen("introspect", "--target", o.DB.DSN)
	ccdgen("generate")

	snapshot := filepath.Join(dir, "schemas", "mysql.json")
	rig.Contains(t, rig.ReadFile(t, snapshot), "utf8mb3_bin")
	rig.WriteFile(t, snapshot, strings.ReplaceAll(rig.ReadFile(t, snapshot), "utf8mb3_bin", "utf8_bin"))
	ccdgen("introspect", "--check", "--target", o.DB.DSN)
	ccdgen("diff")
}
