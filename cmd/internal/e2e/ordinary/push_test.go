package ordinary

import (
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestTheFirstRequestAfterAChangeOfMappingIsApplied(t *testing.T) {
	eachFeed(t, []feed{byPush}, func(s *shop) {
		s.seed("INSERT INTO DEPT (ID, CODE) VALUES (1, 'A')")
		s.DB.Script(s.T, "UPDATE ccdgen_progress SET state = JSON_SET(state, '$.tables[0].mapping.rules', 'earlier')")
		s.SQL("INSERT INTO DEPT (ID, CODE) VALUES (2, 'B')")
		s.deliver()
		s.Equal()
	})
}

// loadApart loads by a second deploy.yaml, whose jobs share the push job's notes but not its progress.
func (s *shop) loadApart() {
	s.list(byLiveAudit)
	s.Start(s.T.Context(), "load").Wait()
	s.list(s.feed)
}

func TestAKeyThatALoadLeftWaitingIsNotTakenForAPushedOne(t *testing.T) {
	t.Parallel()
	s := newShop(t, byPush, rig.MySQL(t))
	s.quiet("INSERT INTO STAFF (ID, DEPT) VALUES (1, 8)")
	s.loadApart()
	s.play("INSERT INTO STAFF (ID, DEPT) VALUES (2, 9)", "UPDATE STAFF SET DEPT = NULL WHERE ID = 1", "INSERT INTO DEPT (ID, CODE) VALUES (9, 'X')")
	s.App(0, "run --once")
	s.Equal()
}

func TestAPushedKeyThatALoadReleasesWaitsNoMore(t *testing.T) {
	t.Parallel()
	s := newShop(t, byPush, rig.MySQL(t))
	s.play("INSERT INTO DEPT (ID, CODE, REGION) VALUES (1, 'X', 5)")
	s.loadApart()
	s.DB.Script(t, "INSERT INTO region VALUES (5)")
	s.loadApart()
	s.App(0, "run --once")
	s.Equal()
}

func TestAPushedChangeReplacesTheRowThatALoadLeftWaiting(t *testing.T) {
	t.Parallel()
	for _, change := range []string{"UPDATE STAFF SET HIRED = 20240101", "DELETE FROM STAFF"} {
		s := newShop(t, byPush, rig.MySQL(t))
		s.quiet("INSERT INTO STAFF (ID, DEPT) VALUES (1, 8)")
		s.loadApart()
		s.play(change, "INSERT INTO STAFF (ID, DEPT) VALUES (2, 9)", "INSERT INTO DEPT (ID, CODE) VALUES (8, 'X'), (9, 'Y')")
		s.App(0, "run --once")
		s.Equal()
	}
}

func TestExplainShowsThePushedRowThatWaits(t *testing.T) {
	t.Parallel()
	s := newShop(t, byPush, rig.MySQL(t))
	s.play("INSERT INTO STAFF (ID, DEPT) VALUES (2, 9)")
	s.App(1, "explain --table staff --key 2", `DEPT +9 `, "\nwaiting: ", "the last one that the site has sent")
}
