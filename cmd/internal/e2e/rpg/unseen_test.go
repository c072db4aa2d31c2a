package rpg

import "testing"

// An IPL resets the catalog's counts, and SQL Replication tells of neither command.
func TestUpkeepThatEndsWithAnIPLIsFollowed(t *testing.T) {
	eachFeed(t, numberFeeds, func(s *shop) {
		s.SQL(moves(5) + "DELETE FROM MOVES WHERE QTY < 3")
		s.sync()
		s.cl("RGZPFM FILE(APPLIB/MOVES)", "PWRDWNSYS RESTART(*YES)")
		s.sync()
		s.Want(allMoves, "1 I00003 3, 2 I00002 4, 3 I00001 5")

		s.cl("CLRPFM FILE(APPLIB/MOVES)", "PWRDWNSYS RESTART(*YES)")
		s.sync()
		s.Want(allMoves, "")
	})
}

// The catalog is as it was, and LiveAudit tells of no rename. Its changes have the passing name.
func TestAMemberThatIsRenamedChangedAndRenamedBack(t *testing.T) {
	eachFeed(t, memberFeeds, func(s *shop) {
		s.SQL("INSERT INTO SALES VALUES ('F', 1); INSERT INTO PRICES VALUES ('A', 1)")
		s.sync()
		s.cl("RNMM FILE(APPLIB/SALES) MBR(SALES) NEWMBR(WORK)", "RNMM FILE(APPLIB/PRICES) MBR(PRICES) NEWMBR(WORK)")
		s.SQL("UPDATE SALES SET ITEM = 'G'; UPDATE PRICES SET AMT = 2")
		s.cl("RNMM FILE(APPLIB/SALES) MBR(WORK) NEWMBR(SALES)", "RNMM FILE(APPLIB/PRICES) MBR(WORK) NEWMBR(PRICES)")
		s.sync()
		s.Want(allSales, "SALES 1 G")
		s.Want("SELECT price_list, amt FROM prices", "PRICES 2.00")
	})
}
