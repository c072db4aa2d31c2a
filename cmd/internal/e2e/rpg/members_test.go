package rpg

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/summary"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

const allSales = "SELECT member_name, rrn, item FROM sales ORDER BY 1, 2"

// addMember adds a member, with an alias of its own name and the file's first letter.
func (s *shop) addMember(file, member string) {
	s.T.Helper()
	s.cl("CHGPF FILE(APPLIB/"+file+") MAXMBRS(*NOMAX)", "ADDPFM FILE(APPLIB/"+file+") MBR("+member+")")
	s.SQL("CREATE OR REPLACE ALIAS APPLIB." + file[:1] + member + " FOR APPLIB." + file + " (" + member + ")")
}

func TestEveryMemberIsFollowed(t *testing.T) {
	eachFeed(t, memberFeeds, func(s *shop) {
		s.Settings += "batch_rows: 2\n"
		s.addMember("SALES", "Y2025")
		s.addMember("SALES", "EMPTY")
		s.addMember("SALES", "A#$@")
		s.SQL("INSERT INTO SALES VALUES ('F', 1); INSERT INTO SY2025 VALUES ('A', 1), ('B', 1), ('C', 1); INSERT INTO SA#$@ VALUES ('S', 1)")
		s.sync()
		s.Want(allSales, "A#$@ 1 S, SALES 1 F, Y2025 1 A, Y2025 2 B, Y2025 3 C")
		s.App(0, "check")
		s.App(0, "load --table sales", "loaded, 5 rows")

		s.SQL("DELETE FROM SY2025 WHERE ITEM = 'A'; UPDATE SALES SET ITEM = 'G'")
		s.cl("RGZPFM FILE(APPLIB/SALES) MBR(Y2025)", "RMVM FILE(APPLIB/SALES) MBR(A#$@)")
		s.sync()
		s.Want(allSales, "SALES 1 G, Y2025 1 B, Y2025 2 C")

		s.SQL("INSERT INTO SY2025 VALUES ('D', 1), ('E', 1), ('F', 1); DELETE FROM SY2025 WHERE ITEM > 'D'")
		s.cl("RNMM FILE(APPLIB/SALES) MBR(Y2025) NEWMBR(OLD)", "CLRPFM FILE(APPLIB/SALES) MBR(SALES)")
		s.sync()
		s.Want(allSales, "OLD 1 B, OLD 2 C, OLD 3 D")

		s.addMember("SALES", "COPIED")
		s.quiet("INSERT INTO SCOPIED VALUES ('Q', 1)")
		s.cl("RMVM FILE(APPLIB/SALES) MBR(SALES)")
		s.sync()
		s.Want(allSales, "COPIED 1 Q, OLD 1 B, OLD 2 C, OLD 3 D")
	})
}

func TestOnlyTheListedMembersArrive(t *testing.T) {
	eachFeed(t, memberFeeds, func(s *shop) {
		const prices = "SELECT price_list, item, amt FROM prices ORDER BY 1, 2"
		s.addMember("PRICES", "Y2026")
		s.addMember("PRICES", "DRAFT")
		s.sync()
		s.SQL("INSERT INTO PRICES VALUES ('A', 1); INSERT INTO PY2026 VALUES ('A', 2), ('B', 3); INSERT INTO PDRAFT VALUES ('A', 4), ('Z', 5)")
		s.sync()
		s.SQL("DELETE FROM PDRAFT WHERE ITEM = 'A'; UPDATE PY2026 SET ITEM = 'C' WHERE ITEM = 'B'")
		s.sync()
		s.Want(prices, "PRICES A 1.00, Y2026 A 2.00, Y2026 C 3.00")

		s.DB.Script(s.T, `INSERT INTO prices VALUES (1, 'DRAFT', 'Z', 5), (1, 'Y20"); x', 'A', 1), (1, 'Y2030', 'A', 1)`)
		s.App(1, "verify", `extra.*\*MEMBER="DRAFT"`)
		s.App(0, "verify --repair")
		s.Want(prices, "PRICES A 1.00, Y2026 A 2.00, Y2026 C 3.00")
	})
}

func TestAFileThatIsGoneIsNoEmptyOne(t *testing.T) {
	eachFeed(t, memberFeeds, func(s *shop) {
		s.SQL("INSERT INTO SALES VALUES ('F', 1)")
		s.sync()
		s.quiet("DROP TABLE SALES")
		s.App(1, "run --once", "APPLIB.SALES is not at the site")
		s.Want(allSales, "SALES 1 F")
	})
}

func TestNobodyGetsTheFirstMemberUntold(t *testing.T) {
	eachFeed(t, []feed{byScanOfFirst}, func(s *shop) {
		s.addMember("PRICES", "Y2026")
		s.SQL(prices("A") + "INSERT INTO PY2026 VALUES ('A', 2)")
		for _, command := range []string{"check", "load", "verify", "run --once", "status"} {
			s.App(0, command, "APPLIB.PRICES has 2 members, and only the first is replicated", "a list of members")
		}

		for _, entry := range summary.Compare(s.generate(byScanOfFirst), s.generate(byScan), &catalog.Target{}) {
			if strings.HasPrefix(entry.Title, "prices") {
				rig.Contains(s.T, strings.Join(entry.Changes, "\n"), "column *MEMBER added to the key", "the list of members changed")
			}
			for _, alter := range entry.Alters {
				s.DB.Script(s.T, alter)
			}
		}
		s.Project.Jobs = projects[byScan]
		s.App(1, "run --once --table prices", "approve --site 1 --table prices")
		s.App(0, "approve --site 1 --table prices")
		s.App(0, "run --once --table prices")
		s.Want("SELECT price_list, COUNT(*) FROM prices GROUP BY 1 ORDER BY 1", "PRICES 300, Y2026 1")
	})
}

// generate gives the files of one of the fixture's configs.
func (s *shop) generate(f feed) map[string][]byte {
	cfg, err := config.Load(filepath.Join(s.Project.Dir, "schemas", string(f)+".yaml"))
	s.Must(err)
	out, err := generator.Generate(cfg)
	s.Must(err)
	files := map[string][]byte{}
	for _, file := range out.Files {
		files[file.Path] = file.Data
	}
	return files
}

func TestASecondMemberStopsATableByRecordNumber(t *testing.T) {
	eachFeed(t, memberFeeds, func(s *shop) {
		s.SQL(moves(1))
		s.sync()
		s.addMember("MOVES", "OTHER")
		s.SQL("INSERT INTO MOTHER VALUES ('X', 9, 0)")
		s.App(1, "run --once", "APPLIB.MOVES has 2 members, each with its own record numbers")
		s.Want(allMoves, "1 I00001 1")

		s.cl("RMVM FILE(APPLIB/MOVES) MBR(OTHER)")
		s.App(0, "run --once")
		s.Want(allMoves, "1 I00001 1")
	})
}

func TestATableWhoseKeyGainsTheMemberIsMadeAnew(t *testing.T) {
	eachFeed(t, []feed{byScanOfFirst}, func(s *shop) {
		s.SQL("INSERT INTO PRICES VALUES ('A', 1)")
		s.sync()
		s.Project.Jobs = projects[byScan]
		const rename = "RENAME TABLE `prices` TO `prices_old`"
		s.App(1, "run --once --table prices", "then run setup. In MySQL, run: "+rename)
		s.DB.Script(s.T, rename)
		s.App(0, "setup")
		s.App(0, "run --once --table prices")
		s.Want("SELECT price_list, item, amt FROM prices", "PRICES A 1.00")
		s.Want("SELECT item FROM prices_old", "A")
	})
}

func TestHeldClearsGuardTheOtherMembers(t *testing.T) {
	eachFeed(t, []feed{byIdentity}, func(s *shop) {
		s.Settings += "on_clear: hold\n"
		s.addMember("PRICES", "Y2026")
		s.SQL(prices("A"))
		s.sync()
		s.quiet("DELETE FROM PRICES")
		s.cl("RMVM FILE(APPLIB/PRICES) MBR(Y2026)")
		s.App(1, "run --once", "would delete at least 300")
	})
}

func TestARenamedMemberIsALargeDeleteOnlyToAScan(t *testing.T) {
	eachFeed(t, memberFeeds, func(s *shop) {
		s.SQL(prices("A"))
		s.sync()
		s.cl("RNMM FILE(APPLIB/PRICES) MBR(PRICES) NEWMBR(Y2026)")
		if s.feed == byScan {
			s.App(1, "run --once", "approve --site 1 --table prices")
			s.App(0, "approve --site 1 --table prices")
		}
		s.sync()
	})
}

func TestAScratchMemberLetsAReconcileEnd(t *testing.T) {
	eachFeed(t, []feed{byIdentity, byTimestamp}, func(s *shop) {
		s.Settings += "batch_rows: 100\n"
		s.SQL(prices("A"))
		s.sync()
		scratch := func() {
			s.addMember("PRICES", "WORK") // which is not replicated
			s.SQL("INSERT INTO PWORK VALUES ('X', 1)")
			s.cl("RMVM FILE(APPLIB/PRICES) MBR(WORK)")
		}
		scratch()
		s.quiet("UPDATE PRICES SET AMT = 7")
		// The member comes and goes at the start of each pass, until one has got to the last row.
		passes := 0
		s.before("prices walk_first", func() {
			if passes++; passes < 10 && s.InMySQL("SELECT MIN(amt) FROM prices") != "7.00" {
				scratch()
			}
		})
		s.App(0, "run --once --table prices")
		if passes != 2 {
			s.T.Errorf("the reconcile began %d times", passes)
		}
	})
}

func TestAClearUnderAPassingNameIsFollowed(t *testing.T) {
	eachFeed(t, []feed{byIdentity, byTimestamp, byJournal}, func(s *shop) {
		s.SQL("INSERT INTO PRICES VALUES ('A', 1)")
		s.sync()
		s.cl("RNMM FILE(APPLIB/PRICES) MBR(PRICES) NEWMBR(WORK)", "CLRPFM APPLIB/PRICES WORK",
			"RNMM FILE(APPLIB/PRICES) MBR(WORK) NEWMBR(PRICES)", "PWRDWNSYS RESTART(*YES)")
		s.sync()
	})
}

func TestAFailedLookAtMembersIsNoConsent(t *testing.T) {
	eachFeed(t, []feed{byIdentity}, func(s *shop) {
		s.SQL("INSERT INTO MOVES VALUES ('FIRST', 1, 0)")
		s.sync()
		// The member comes after the look for drift, as it does beside a program that keeps running.
		looks := 0
		s.before("SYSPARTITIONSTAT", func() {
			if looks++; looks == 2 {
				s.addMember("MOVES", "OTHER")
			}
		})
		s.App(1, "run --once --table moves", "has 2 members")
		s.SQL("INSERT INTO MOTHER VALUES ('OTHER', 2, 0)")
		s.App(1, "run --once --table moves", "has 2 members")
		failed := false
		sim.SetHook(s.Site.Path, func(_ context.Context, statement string, after bool) error {
			if !after && !failed && strings.Contains(statement, "SYSPARTITIONSTAT") {
				failed = true
				return errors.New("SQL0913 row or object in use")
			}
			return nil
		})
		defer sim.SetHook(s.Site.Path, nil)
		s.App(1, "run --once --table moves")
	})
}

func TestARenameInTheMiddleOfAScanLosesNoRows(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.SQL(prices("A") + "INSERT INTO PRICES VALUES ('Z', 1)")
		s.sync()
		s.SQL("DELETE FROM PRICES WHERE ITEM = 'Z'") // so that the scan sweeps
		read, renamed := false, false
		sim.SetHook(s.Site.Path, func(_ context.Context, statement string, after bool) error {
			read = read || strings.Contains(statement, "prices walk_first")
			if read && !after && !renamed && strings.Contains(statement, "SYSPARTITIONSTAT") {
				renamed = true
				s.cl("RNMM FILE(APPLIB/PRICES) MBR(PRICES) NEWMBR(Y2026)")
			}
			return nil
		})
		defer sim.SetHook(s.Site.Path, nil)
		s.App(1, "run --once --table prices", "approve --site 1 --table prices")
		s.Want("SELECT COUNT(*) FROM prices WHERE price_list = 'Y2026'", "300")
		s.App(0, "approve --site 1 --table prices")
		s.sync()
	})
}

func TestAChangeOfMappingIsGuarded(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.SQL(prices("A"))
		s.sync()
		s.SQL("DELETE FROM PRICES;" + prices("B"))
		// As if the rows had been written by a program with another layout and the same key.
		s.DB.Script(s.T, `UPDATE ccdgen_progress SET state = REGEXP_REPLACE(state, '"layout": ?"[0-9]+"', '"layout":"1"')`)
		s.App(1, "run --once --table prices", "would delete at least 300")
	})
}
