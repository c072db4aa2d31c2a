package chaos

import (
	"os"
	"path/filepath"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
)

// ForWebShop gives the options for the fixture webshop, which is in dir.
func (o Options) ForWebShop(dir string) (Options, error) {
	script, err := os.ReadFile(filepath.Join(dir, "schemas", "web.sql"))
	o.Project = dir
	o.MySQLScript = string(script)
	o.Judge = nil
	o.Stores = 2
	o.Prepare = [][]string{{"capture", "start"}, {"run", "--once"}, {"load"}}
	o.Own = oracle.Own{Serial: "SERIAL", Note: "shop_note", Others: []string{"id", "created_at"}}
	return o, err
}
