package lookups

import "testing"

func TestUpdatedMovesOnlyWhenAValueDoes(t *testing.T) {
	const (
		age   = `UPDATE products SET created_at = '2001-06-01', updated_at = '2001-06-01'`
		moved = "SELECT erp_id FROM products WHERE YEAR(updated_at) > 2001 OR YEAR(created_at) > 2001 ORDER BY erp_id"
	)
	eachFeed(t, everyFeed, func(s *shop) {
		s.change(0, `INSERT INTO CAT VALUES ('TOOL', ''); INSERT INTO ITEM VALUES `+rows(8, "%[1]d, 's%[1]d', 'n', NULL, ''"))
		// Many rows go by one statement, and a single row by another.
		for _, touch := range []string{`UPDATE ITEM SET BRAND = 'NONE';`, ``} {
			for _, c := range []struct{ script, want string }{
				{`UPDATE ITEM SET BRAND = 'NIL' WHERE ITEMNO = 1`, ""},
				{`UPDATE ITEM SET NAME = CASE WHEN NAME = 'n' THEN 'N' ELSE 'n' END WHERE ITEMNO = 2`, "2"},
				{`UPDATE ITEM SET NAME = NAME || ' ' WHERE ITEMNO = 3`, "3"},
				{`UPDATE ITEM SET SKU = RTRIM(SKU) || 'x' WHERE ITEMNO = 4`, "4"},
				{`UPDATE ITEM SET CAT = CASE WHEN CAT IS NULL THEN 'TOOL' END WHERE ITEMNO = 5`, "5"},
			} {
				s.DB.Script(s.T, age)
				s.change(0, touch+c.script)
				s.Want(moved, c.want)
			}
		}
		for _, script := range []string{`DELETE FROM ITEM WHERE ITEMNO = 8`, `INSERT INTO ITEM VALUES (8, 's8', 'n', NULL, '')`} {
			s.DB.Script(s.T, age)
			s.change(0, script)
			s.Want(moved, "8")
		}
		s.Want("SELECT DISTINCT YEAR(created_at) FROM products", "2001")
		if s.feed != "files" {
			s.DB.Script(s.T, age)
			s.App(0, "load")
			s.Want(moved, "")
		}
	})
}

func TestStampsAreInUTCWhateverTheSessionsZone(t *testing.T) {
	eachFeed(t, sourced[:1], func(s *shop) {
		s.stocked()
		s.change(0, `DELETE FROM ITEM WHERE ITEMNO = 100`)
		// The session is 330 minutes ahead.
		s.Want(`SELECT ABS(UNIX_TIMESTAMP(created_at) - UNIX_TIMESTAMP()) < 3600, ABS(UNIX_TIMESTAMP(p.updated_at) - UNIX_TIMESTAMP()) < 3600,
			ABS(UNIX_TIMESTAMP(deleted_at) - UNIX_TIMESTAMP()) < 3600, ABS(TIMESTAMPDIFF(MINUTE, s.updated_at, UTC_TIMESTAMP())) < 60
			FROM products p JOIN stock s ON s.product_id = p.id WHERE erp_id = 100`, "1 1 1 1")
	})
}
