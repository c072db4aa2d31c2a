package masked

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestOnlyCommandsThatMapRowsNeedTheKey(t *testing.T) {
	t.Parallel()
	s := deployed(t, rig.MySQL(t), "ccdgen")
	s.SQL(customer(1, "NULL", "Y", born))
	s.App(0, "run --once")
	version := s.App(0, "--version")
	s.SQL(customer(2, "NULL", "Y", born))

	for key, fault := range map[string]string{"": "CCDGEN_MASK_KEY is not set", "whisper": "CCDGEN_MASK_KEY is shorter than 32"} {
		s.useKey(key)
		for _, command := range []string{"run", "run --once", "run --dry-run", "load", "verify", "rejects retry", "rejects skip"} {
			s.App(2, command, fault, "openssl rand -hex 32")
		}
		s.App(1, "check", "failure: masks", fault)
		for _, command := range []string{"setup", "status", "rejects list", "pause --site 1", "resume --site 1", "export --dir out"} {
			s.App(0, command)
		}
		s.Says(0, "--version", version)
	}
	s.Want("SELECT id FROM customers", "1")

	// A file of secrets leaves its line's end, which makes no other key.
	s.useKey(firstKey + "\n")
	s.App(0, "check", "MASKS")
	if out := s.App(0, "run --once"); strings.Contains(out, "has changed") {
		t.Errorf("the table was reconciled:\n%s", out)
	}
	s.equal()
	s.keepsSecrets()
}

func TestAnotherKeyReconcilesTheTable(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		s := deployed(t, db, "ccdgen")
		s.SQL(customer(1, "NULL", "Y", born))
		s.App(0, "run --once")
		s.Want("SELECT card, born FROM cards", "1001 "+hashOf(firstKey, "1984-03-17"))

		s.useKey(secondKey)
		s.App(0, "check", "warning: masks", "written under another CCDGEN_MASK_KEY")
		s.App(0, "status", "not loaded", "another CCDGEN_MASK_KEY")
		s.App(1, "verify")
		s.App(0, "run --once", "CCDGEN_MASK_KEY has changed, so it is reconciled")
		s.Want(masks, firstMasks(secondKey))
		s.Want(strings.Replace(masks, "customers", "cust_staging", 1), firstMasks(secondKey))
		s.App(0, "status")
		s.equal()
		s.keepsSecrets()
	})
}

func TestOfTwoProgramsWithDifferentKeysTheEarlierStops(t *testing.T) {
	t.Parallel()
	s := deployed(t, rig.MySQL(t), "ccdgen")
	s.Settings += "listen: off\ninterval: 20ms\n"
	s.SQL(customer(1, "NULL", "Y", born))
	earlier := s.Start(t.Context(), "run")
	s.Await("the first row", func() bool { return s.InMySQL(masks) == firstMasks(firstKey) })

	s.useKey(secondKey)
	s.Await("the advice", func() bool {
		status := s.Start(t.Context(), "status")
		status.Wait()
		return strings.Contains(status.Output(), "if it is meant to change, run load")
	})
	s.App(0, "load")
	s.SQL(customer(2, "NULL", "Y", born))
	_, err := earlier.Prints(t.Context(), regexp.MustCompile("a program with another CCDGEN_MASK_KEY has taken the table over"))
	s.Must(err)
	earlier.Stop()
	s.Want(masks, firstMasks(secondKey))
	s.Want("SELECT id FROM customers", "1")

	s.App(0, "run --once")
	s.equal()
}

func TestLastAndAConstantNeedNoKey(t *testing.T) {
	t.Parallel()
	s := deployed(t, rig.MySQL(t), "unhashed")
	s.useKey("")
	s.Settings += "on_bad_row: reject\n"
	s.SQL(customer(1, "NULL", "Y", neverBorn))
	s.App(1, "run --once")
	digest := s.InMySQL("SELECT HEX(digest) FROM ccdgen_reject")

	// The reject's digest says nothing of the masked value, and yet a scan sees that it was corrected.
	s.SQL("UPDATE CUST SET BORN = 19841398")
	s.App(1, "run --once")
	s.Want("SELECT HEX(digest) FROM ccdgen_reject", digest)
	s.SQL("UPDATE CUST SET BORN = 19840317")
	s.App(0, "run --once")
	s.Want("SELECT id, card, born FROM unhashed_customers", "1 1001 1900-01-01")
	s.keepsSecrets()
}
