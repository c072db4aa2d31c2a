package rpg

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestExamplesOfTheJournalAndTheScan(t *testing.T) {
	pages := map[feed]string{byJournal: "how-to/use-a-journal.md", byScan: "how-to/scan.md"}
	eachFeed(t, []feed{byJournal, byScan}, func(s *shop) {
		blocks := rig.ExampleBlocks(s.T, pages[s.feed])
		rig.Contains(s.T, rig.ReadFile(s.T, filepath.Join(s.Project.Dir, "schemas", string(s.feed)+".yaml")), blocks["yaml"][0])
		s.SQL(moves(3))
		for line := range strings.Lines(blocks["sh"][0]) {
			s.App(0, strings.TrimPrefix(line, "./app "))
		}
		s.Want("SELECT COUNT(*) FROM moves", "3")
	})
}
