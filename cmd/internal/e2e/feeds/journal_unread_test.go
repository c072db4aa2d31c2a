package feeds

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"context"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	unread "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/journal/unread/generated"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

func unreadShop(t *testing.T) *journalShop {
	return newShopOf(t, fixtures.Project("journal/unread", unread.Project(unread.Hooks{}))).contact()
}

func TestValuesThatNoImageGivesAreReadFromTheTable(t *testing.T) {
	s := unreadShop(t)
	for _, script := range []string{
		`INSERT INTO MEMO VALUES (1, 1.5, 'first', 7), (2, NULL, NULL, 8); INSERT INTO OFFER VALUES (1, BX'00FF', 1), (2, BX'01', 0);
		 INSERT INTO SCAN (ID, PAGES) VALUES (1, 12); INSERT INTO CLOCK VALUES ('13.05.00', 1)`,
		"UPDATE MEMO SET NOTES = 'only the large object' WHERE ID = 1",
		"UPDATE OFFER SET QTY = 1 - QTY; UPDATE MEMO SET ID = ID + 1; UPDATE CLOCK SET AMPM = '01.00.00'",
		"DELETE FROM MEMO WHERE ID = 2; INSERT INTO MEMO VALUES (9, 9, 'gone before it is read', 9); DELETE FROM MEMO WHERE ID = 9",
	} {
		s.SQL(script)
		s.sync()
		s.equal(0)
	}
	s.Want("SELECT id, IBMSNAP_OPERATION, notes FROM memo_R ORDER BY id", "1 D only the large object, 2 D only the large object, 3 I NULL")

	s.SQL("BEGIN; INSERT INTO MEMO VALUES (5, 5, 'undone', 5); ROLLBACK")
	s.sync()
	s.Want("SELECT entry LIKE '%(not in the journal)%' FROM ccdgen_rolled_back", "1")
}

func TestOwnColumnsFollowARowThatHasMovedOnBeforeItIsRead(t *testing.T) {
	for _, rows := range []int{1, 100} {
		t.Run(fmt.Sprint("batches of ", rows), func(t *testing.T) {
			s := unreadShop(t)
			s.Settings = fmt.Sprint("batch_rows: ", rows)
			s.SQL("INSERT INTO ARTICLE VALUES (1, 'a', 1), (7, 'leaves the filter', 1)")
			s.sync()
			s.DB.Script(t, "UPDATE article SET web_note = 42")
			s.SQL(`UPDATE ARTICLE SET NOTES = 'b' WHERE ID = 1; UPDATE ARTICLE SET ID = 2 WHERE ID = 1; UPDATE ARTICLE SET ID = 3 WHERE ID = 2;
				UPDATE ARTICLE SET QTY = 0 WHERE ID = 7`)
			s.sync()
			s.equal(0)
			s.Want("SELECT id, notes, web_note FROM article", "3 b 42")
		})
	}
}

func TestRandomChangesOfRowsThatAreReadFromTheTable(t *testing.T) {
	s := unreadShop(t)
	random := rand.New(rand.NewPCG(1, 0))
	for round := range 12 {
		s.Settings = fmt.Sprint("batch_rows: ", 1+random.IntN(12))
		for step := range 24 {
			table := []string{"MEMO", "OFFER", "ARTICLE"}[random.IntN(3)]
			id, other, qty := random.IntN(5), random.IntN(5), random.IntN(3)*(step+1)
			statement := []string{
				fmt.Sprintf("INSERT INTO %s (ID, QTY) VALUES (%d, %d)", table, id, qty),
				fmt.Sprintf("INSERT INTO %s (ID, QTY) VALUES (%d, %d)", table, other, qty),
				fmt.Sprintf("UPDATE %s SET QTY = %d WHERE ID = %d", table, qty, id),
				fmt.Sprintf("UPDATE %s SET ID = %d WHERE ID = %d", table, other, id),
				fmt.Sprintf("UPDATE %s SET ID = 4 - ID", table),
				fmt.Sprintf("DELETE FROM %s WHERE ID = %d", table, id),
			}[random.IntN(6)]
			if _, err := s.Site.Exec(t.Context(), statement); err != nil && !strings.Contains(err.Error(), "803") {
				t.Fatalf("round %d: %s: %v", round, statement, err)
			}
		}
		s.sync()
		s.equal(0)
	}
}

func TestAChangeWhoseKeyNoImageGivesReconcilesToTheEnd(t *testing.T) {
	s := unreadShop(t)
	s.SQL("INSERT INTO LATEKEY VALUES ('a', 1), ('b', 2), ('c', 3), ('d', 4), ('e', 5), ('f', 6), ('g', 7)")
	s.sync()
	s.equal(1)

	s.Settings = "batch_rows: 2"
	// The first row changes again after each of the first chunks, which must not send the reconcile back.
	var order []string
	sim.SetHook(s.Site.Path, func(ctx context.Context, statement string, done bool) error {
		for _, name := range []string{"walk_first", "walk_next"} {
			if !done || !strings.Contains(statement, name) {
				continue
			}
			if order = append(order, name); len(order) < 3 {
				_, err := s.Site.Exec(ctx, fmt.Sprintf("UPDATE LATEKEY SET NOTES = 'v%d' WHERE ID = 1", len(order)))
				return err
			}
		}
		return nil
	})
	s.SQL("DELETE FROM LATEKEY WHERE ID = 7")
	s.sync()
	s.Equal()
	if passes := strings.Split(strings.Join(order, " "), "walk_first")[1:]; len(passes) != 2 || strings.Count(passes[0], "walk_next") < 2 {
		t.Errorf("want two whole passes, got %v", order)
	}
}
