package shoptypes

import (
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestExplainTakesAKeyInEitherSpelling(t *testing.T) {
	eachServer(t, func(s shop) {
		s.SQL(`INSERT INTO ZEROS VALUES ('00042', 1); INSERT INTO RIGHTS VALUES ('   AB', 2); INSERT INTO SPELLED VALUES (7, 3);
			INSERT INTO RATE VALUES ('  15', 250, 'n/a')`)
		s.sync()
		for _, c := range []struct{ table, key, found string }{
			{"zeros", "00042", "K=00042"},
			{"zeros", "42", "K=00042"},
			{"rights", "AB", `K="   AB"`},
			{"rights", "   AB", `K="   AB"`},
			{"spelled", "007", "K=7"},
			{"rate", "  15", `K="  15"`},
			{"rate", "1.5", `K="  15"`},
		} {
			p := s.StartArgs(s.T.Context(), "explain", "--table", c.table, "--key", c.key)
			s.Must(p.Expect(0))
			rig.Contains(s.T, p.Stdout(), ": "+c.found+"\n", "The row is equal")
		}

		// The source has a key that cannot be mapped, and MySQL one that no source key gives.
		s.quiet("INSERT INTO ZEROS VALUES ('4X', 1)")
		s.App(1, "explain --table zeros --key 4X", "bad row: .*is not digits")
		s.DB.Script(s.T, "INSERT INTO spelled (k, n) VALUES ('008', 1)")
		s.App(1, "explain --table spelled --key k=008", "No key of the source leads to this row")
	})
}

func TestExplainPointsToARightJustifiedKey(t *testing.T) {
	eachServer(t, func(s shop) {
		s.SQL("INSERT INTO FOLDED VALUES ('   AB', 1)")
		s.sync()
		s.App(0, "explain --table folded --key AB", "no such row", "There is a row for --key 'K=   AB'")
		s.App(2, "explain --table timed --key in --key 1", "all as at the source, or all as in MySQL")
	})
}
