package sources

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	danish "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/danish/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

var advisedCommand = regexp.MustCompile(`CHGUSRPRF USRPRF\(\w+\) CCSID\(\d+\)`)

func (s *store) setCCSID(at *site.Site, ccsid int) {
	s.Must(at.Command(s.T.Context(), fmt.Sprintf("CHGUSRPRF USRPRF(CCDSIM) CCSID(%d)", ccsid)))
}

func TestCheckSaysWhatToSetWhereTheCCSIDSpellsNamesOtherwise(t *testing.T) {
	t.Parallel()
	s := newStore(t, "identity")
	for _, ccsid := range []int{273, 277, 278, 280, 284, 285, 297, 871, 1026, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1149} {
		s.setCCSID(s.Site, ccsid)
		advice := s.App(1, "check", `a CCSID that spells \S*[#$@]\S* as `, "failures: 1,")
		s.Must(s.Site.Command(t.Context(), advisedCommand.FindString(advice)))
		s.App(0, "check")
	}
	for _, ccsid := range []int{500, 1140, 1148} {
		s.setCCSID(s.Site, ccsid)
		s.App(0, "check")
	}
}

func TestAGroupWhoseSitesDifferInCCSID(t *testing.T) {
	eachFeed(t, func(s *store) {
		second := s.addSite("2")
		s.setCCSID(second, 277)
		s.App(1, "run --once", "(?i)check")
		advice := s.App(1, "check", "failure: drift: site 2\n")
		s.Must(second.Command(s.T.Context(), advisedCommand.FindString(advice)))
		s.start()
		s.SQL(twoItems)
		s.Must(second.Script(s.T.Context(), twoItems+"INSERT INTO ORD#HDR VALUES (1, 'æ#')", nil))
		s.App(0, "run --once")
		s.App(0, "check")
		s.Want("SELECT COUNT(*) FROM item", "4")
		s.Want("SELECT site_id, memo FROM orders", "2 æ#")
	})
}

func TestColumnsAreKnownInACatalogThatKeepsTheMachinesCCSID(t *testing.T) {
	eachFeed(t, func(s *store) {
		// In 273 only the @ is another character, so the names of the tables stay.
		s.Must(s.Site.SetFaults(s.T.Context(), site.Faults{CatalogCCSID: 273}))
		s.setCCSID(s.Site, 273)
		s.Must(s.Site.Command(s.T.Context(), advisedCommand.FindString(s.App(1, "check"))))
		s.start()
		s.SQL(twoItems)
		s.App(0, "run --once")
		s.hasTwoItems()
		s.App(0, "check")
	})
}

func TestAProjectInADanishSitesSpellingRunsAtAnAmericanOne(t *testing.T) {
	t.Parallel()
	american := newStore(t, "timestamp").Site
	r := rig.New(t, fixtures.Project("sources/danish", danish.Project(danish.Hooks{})), rig.MySQL(t))
	r.List("1", "store", american.Source(), "")
	r.App(0, "setup")
	advice := r.App(1, "check", "spells ORDÆHDR as ORD#HDR", `CCSID\(277\)`)
	r.Must(american.Command(t.Context(), advisedCommand.FindString(advice)))
	r.App(0, "check")
	r.Must(american.Script(t.Context(), "INSERT INTO ORD#HDR VALUES (1, '#')", nil))
	r.App(0, "run --once")
	r.Want("SELECT id, memo FROM orders", "1 #")
}
