package sources

import (
	"strings"
	"testing"
)

const unconverted = "could not be converted by the source"

// spoilt has an assignment for each kind of column. X'FF' is no UTF-8.
var spoilt = map[string]string{
	"NOTE@": "NOTE@ = X'FF'",       // nullable
	"NAME":  "NAME = X'FF'",        // NOT NULL, but null_if lets MySQL's take NULL
	"KIND":  "KIND = X'FF20'",      // the filter reads it
	"ITEM#": "ITEM# = X'FF202020'", // the key
}

const mended = "UPDATE ITEM SET ITEM# = X'41202020', NAME = X'41', NOTE@ = X'4E554C4C', KIND = X'4F4B' WHERE QTY IS NOT NULL"

func TestAValueThatArrivesAsNullUnannouncedIsABadRow(t *testing.T) {
	eachFeed(t, func(s *store) {
		s.start()
		s.SQL(twoItems)
		s.App(0, "run --once")
		s.hasTwoItems()
		for column, assignment := range spoilt {
			s.SQL("UPDATE ITEM SET " + assignment + " WHERE QTY IS NOT NULL")
			s.Says(1, "run --once", column)
			s.Want("SELECT code FROM item WHERE code <> 'B' AND (name IS NULL OR note IS NULL OR kind IS NULL)", "")
			s.SQL(mended)
			s.App(0, "resume")
			s.App(0, "run --once")
			s.hasTwoItems()
		}
		s.App(0, "verify")
	})
}

func TestLoadAndVerifyTakeAnUnannouncedNullForABadRow(t *testing.T) {
	t.Parallel()
	s := newStore(t, "identity")
	s.Must(s.Site.ScriptUncaptured(t.Context(), twoItems, nil))
	s.App(0, "load")
	s.hasTwoItems()
	for column, assignment := range spoilt {
		// Row B has NULL in MySQL, so it would pass for equal.
		s.Must(s.Site.ScriptUncaptured(t.Context(), "UPDATE ITEM SET "+assignment+" WHERE QTY IS NULL", nil))
		s.Says(1, "verify --table item", column, "1 unreadable")
		s.Says(1, "load --table item", column, unconverted)
		s.Must(s.Site.ScriptUncaptured(t.Context(), "UPDATE ITEM SET ITEM# = X'42202020', NAME = X'42', NOTE@ = NULL, KIND = NULL WHERE QTY IS NULL", nil))
		s.App(0, "resume")
		s.App(0, "load --table item")
		s.App(0, "verify")
	}
}

func TestARereadTakesAnUnannouncedNullForABadRow(t *testing.T) {
	t.Parallel()
	s := newStore(t, "identity")
	s.SQL(twoItems)
	s.start()
	s.SQL("DELETE FROM ITEM WHERE QTY IS NOT NULL")
	s.Must(s.Site.ScriptUncaptured(t.Context(), "INSERT INTO ITEM (ITEM#, NAME, NOTE@) VALUES (X'41202020', X'41', X'FF')", nil))
	s.Says(1, "run --once", "NOTE@", unconverted)
	s.hasTwoItems()
}

func TestOtherRowsPassOneThatCannotBeConverted(t *testing.T) {
	eachFeed(t, func(s *store) {
		s.Settings += "on_bad_row: reject\n"
		s.start()
		s.SQL("INSERT INTO ITEM (ITEM#, NAME, NOTE@) VALUES (X'30202020', X'30', X'FF'), (X'FF202020', X'31', NULL);" + twoItems)
		s.Start(s.T.Context(), "run --once").Wait()
		s.hasTwoItems()
		s.Want("SELECT code FROM item ORDER BY 1", "A, B")
		s.Want("SELECT COUNT(*) FROM ccdgen_reject", "2")
	})
}

// The simulator holds no date that cannot be converted, so a driver stands in for that.
func TestADateOrANumberThatArrivesAsNullIsABadRow(t *testing.T) {
	t.Parallel()
	for column, assignment := range map[string]string{"SEEN": "SEEN = '1666-06-06'", "COST$": "COST$ = 1666"} {
		s := newStore(t, "timestamp")
		s.List("1", "store", "sql:other:nulls|"+s.Site.Path, "")
		s.SQL(twoItems)
		s.start()
		s.SQL("UPDATE ITEM SET " + assignment)
		s.Says(1, "run --once", column, unconverted)
		s.hasTwoItems()
	}
}

func TestAnOptionalColumnThatASiteLacksIsStillNull(t *testing.T) {
	t.Parallel()
	s := newStore(t, "timestamp")
	s.SQL(strings.ReplaceAll(`ALTER TABLE APPLIB.% DROP COLUMN MEMO#; ALTER TABLE CCDLIB.% DROP COLUMN MEMO#;
		INSERT INTO APPLIB.% VALUES (1); UPDATE APPLIB.% SET ID = 2`, "%", "ORD#HDR"))
	s.start()
	s.Want("SELECT id, memo FROM orders", "2 NULL")
}

// A view may compute any column, so its integers too can fail.
func TestAViewsIntegerThatArrivesAsNullIsABadRow(t *testing.T) {
	t.Parallel()
	s := newStore(t, "scan")
	s.List("1", "store", "sql:other:nulls|"+s.Site.Path, "")
	s.SQL("INSERT INTO TALLY VALUES (X'41', -9223372036854775807), (X'42', NULL)")
	s.start()
	s.SQL("UPDATE TALLY SET QTY = 1666 WHERE QTY IS NOT NULL")
	s.Says(1, "run --once", "QTY", unconverted)
	s.Want("SELECT qty FROM tally ORDER BY name", "-9223372036854775807, NULL")
}
