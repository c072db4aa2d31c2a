package install

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTheStepsThatInitPrintsEndWithALoadedTable(t *testing.T) {
	const equal = "...\nS001  item ... equal\n"
	lastOutput := map[string]string{"liveaudit": equal, "trigger": equal, "flatfile": "...\nS001  item   ok ...\n...\n"}
	for capture, last := range lastOutput {
		t.Run(capture, func(t *testing.T) {
			u := newTerminal(t, filepath.Join(t.TempDir(), "home"))
			u.session(`
$ go install -C "$CHECKOUT" ./cmd/ccdgen
$ echo 'CREATE TABLE ITEM (SKU INT NOT NULL PRIMARY KEY, NAME CHAR(9))' >item.sql
$ echo '"2026-03-01 09:00:00","0","I","APP",,,"1","Nails"' >ITEM.D2026060.T090000000
`)
			printed := u.run(`ccdgen init shop --ddl item.sql --ccdgen-dir "$CHECKOUT" --capture ` + capture)
			_, printed, _ = strings.Cut(printed, "Next:\n")
			script := ""
			for line := range strings.Lines(printed) {
				step, isStep := strings.CutPrefix(line, "  ")
				// The terminal has its own MYSQL_DSN.
				if isStep && !strings.HasPrefix(step, "export MYSQL_DSN=") {
					script += "$ " + strings.Replace(step, "FILES", "../ITEM.D*", 1) + "...\n"
				}
			}
			u.session(strings.TrimSuffix(script, "...\n") + last)
			u.session(`
$ ./app status
...
S001  item   ok ...
...
`)
		})
	}
}
