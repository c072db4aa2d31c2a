package commands

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

var (
	// A command stands indented on a line of its own.
	blockCommand = regexp.MustCompile(`(?m)^ {4,}app ([^#\n]+)`)
	placeholders = strings.NewReplacer("S001", "1", "S017", "1")
)

// commands gives those of a section of a page, for site 1 of the example.
func (f *fleet) commands(page, heading string) (lines []string) {
	f.T.Helper()
	section := rig.Section(f.T, page, heading)
	for _, match := range blockCommand.FindAllStringSubmatch(section, -1) {
		lines = append(lines, placeholders.Replace(strings.TrimSpace(match[1])))
	}
	if len(lines) == 0 {
		f.T.Fatalf("%s has no command under %q", page, heading)
	}
	return lines
}

func TestCutOverAsThePageSays(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "1")
	f.Settings = quick + "verify_settle: 0s"
	stop := func() string { return "" }
	follow := func(heading string) {
		t.Helper()
		for _, line := range f.commands("how-to/cut-over.md", heading) {
			if line == "run" {
				stop = f.running()
			} else {
				f.Says(0, line)
			}
		}
	}

	// DataStage has filled MySQL, and knows nothing of the control tables.
	f.history(100)
	f.Says(0, "setup")
	f.Says(0, "load")
	f.DB.Script(t, "DROP VIEW ccdgen_freshness")
	f.DB.Script(t, "DROP TABLE "+f.InMySQL("SELECT GROUP_CONCAT(TABLE_NAME) FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME LIKE 'ccdgen%'"))
	follow("1. Shadow run")

	// It has lost one change, and others queue up once it is stopped.
	f.stock("1", 1)
	f.source("1", "UPDATE STKBAL SET SBONHD = 7")
	follow("2. Cut over")
	f.Await("the site runs", func() bool { return f.state("1", "stkbal") == "ok" })

	f.Must(f.work["1"].Run(t.Context(), 100))
	follow("3. Roll back")
	f.Equal()
	stop()

	follow("Keep a second deployment out")
	f.Says(0, "resume")
	follow("A site closes or moves")
	f.Await("the site runs again", func() bool { return f.state("1", "stkbal") == "ok" })
	stop()
	f.Equal()
}
