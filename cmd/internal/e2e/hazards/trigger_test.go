package hazards

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	nettrigger "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/hazards/net/generated/trigger"
	orderedtrigger "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/hazards/ordered/generated/trigger"
)

func triggerFixtures() []*fixture {
	return []*fixture{
		{feed: "trigger", strategy: "net", project: nettrigger.Project(nettrigger.Hooks{})},
		{feed: "trigger", strategy: "ordered", project: orderedtrigger.Project(orderedtrigger.Hooks{})},
	}
}

func (f *fixture) isTrigger() bool { return f.feed == "trigger" }

// notOfTriggers matches a line about LiveAudit's own tables and entries, about a clear, which fires no trigger, or that drops the table.
var notOfTriggers = regexp.MustCompile(`CCDLIB\b[^.]|CCDLIB\.[^CVH]|(^|\] |=> )(changes|scramble|refresh) |TRUNCATE|DROP TABLE ITEM`)

// notForTriggers gives the other cases that assume LiveAudit. Where triggers
// have an answer of their own, it is in scenarios/trigger.
var notForTriggers = []string{
	// Their counts assume two rows for an update.
	"a-tie-of-ten-batches", "a-tie-of-50000-updates", "a-prune-stops-half-way",
	// It counts re-reads, and this feed has its own.
	"many-keys",
	// A site's first contact is their subject, and subscribe has made it.
	"a-site-that-did-move", "a-new-site-is-given-a-machine-that-is-taken", "added-before-a-run",
	// With no receipt, the job loads the table by itself.
	"to-before-the-first-run",
}

// countOfImages counts a queue as LiveAudit's would be: an update has two images.
func (f *fixture) countOfImages() string {
	if f.isTrigger() {
		return "COUNT(*) + COUNT(CASE WHEN CDC_OP = 'U' THEN 1 END)"
	}
	return "COUNT(*)"
}

func servesTrigger(c *scenario) bool {
	name, _, _ := strings.Cut(c.name, ",")
	return slices.Contains(c.only, "trigger") ||
		!slices.Contains(notForTriggers, name) && !slices.ContainsFunc(c.lines, func(l line) bool { return notOfTriggers.MatchString(l.text) })
}

// subscribe starts capture at a site before the case changes it, and finishes
// the first load, which would otherwise do the triggers' work.
func (w *world) subscribe(s *store) error {
	if !w.fixture.isTrigger() || s.met {
		return nil
	}
	s.met = true
	// The group's probe looks into the change tables of the tables that the case leaves out, too.
	for _, t := range w.fixture.config.Groups[0].Tables {
		if !slices.Contains(w.scenario.tables, t.Name) {
			if _, err := s.Exec(w.ctx, "CREATE TABLE CCDLIB."+t.Capture.Table+" (UNUSED INT)"); err != nil {
				return err
			}
		}
	}
	return errors.Join(w.do("app capture start --site "+s.id, s.id), w.do("sync --site "+s.id, s.id))
}
