package feeds

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	pages "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/journal/pages/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

func pagesShop(t *testing.T) *journalShop {
	return newShopOf(t, fixtures.Project("journal/pages", pages.Project(pages.Hooks{}))).contact()
}

// syncReads is sync, and counts the statements that read rows from the tables.
func (s *journalShop) syncReads() int64 {
	var reads atomic.Int64
	sim.SetHook(s.Site.Path, func(_ context.Context, statement string, done bool) error {
		if done && (strings.Contains(statement, "reread.sql") || strings.Contains(statement, "walk_first.sql")) {
			reads.Add(1)
		}
		return nil
	})
	s.sync()
	return reads.Load()
}

func TestTextOfEveryScriptComesFromTheJournalAlone(t *testing.T) {
	s := pagesShop(t)
	words := map[int]string{
		420: "مرحبا 12", 424: "שלום abc", 838: "สวัสดี", 870: "Žluťoučký Łódź", 871: "Þórður", 875: "Καλημέρα",
		1025: "Привет", 1026: "İığüşöç", 1047: "[a^b]", 1112: "Ačiū", 1122: "Jäääär š", 1123: "Ґїє", 1153: "Győr €",
		930: "ｶﾅ東京a都", 933: "서울 a시", 935: "北京a市", 937: "臺北日a", 939: "a東京\u3000", 1388: "镕a㐀", 1399: "𠮟か゚€",
		5026: "一二三四五六七", 5035: "日a本b語",
		300: "東\u3000京", 834: "서울", 835: "臺北", 837: "北京", 16684: "𠮟𠮟𠮟𠮟",
	}
	for ccsid, word := range words {
		s.SQL(fmt.Sprintf("INSERT INTO WORDS (ID, C%d, V%[1]d) VALUES (%[1]d, '%s', '%[2]s')", ccsid, word))
	}
	s.SQL(`INSERT INTO KANJI VALUES ('東京', 'a日本', '大阪　', '京都', 'ｶﾅ'), ('', '', '', '', '');
		UPDATE KANJI SET CODE = '横浜' WHERE CODE = '東京'; INSERT INTO NAMED VALUES ('山田', '臺北')`)
	if reads := s.syncReads(); reads != 0 {
		t.Errorf("%d reads of the tables, want none", reads)
	}
	for ccsid, word := range words {
		s.Want(fmt.Sprintf("SELECT c%d, v%[1]d FROM words WHERE id = %[1]d", ccsid), word+" "+word)
	}
	s.Want("SELECT code, opened, CHAR_LENGTH(onlydb), either, kana FROM kanji WHERE code <> ''", "横浜 a日本 3 京都 ｶﾅ")
	s.Equal()
	s.App(0, "verify")

	// The shifts count.
	s.AtSite("SELECT LENGTH(V5035), HEX(V5035) FROM WORDS WHERE ID = 5035", "14 0E45620F810E45660F820E48E70F")
	if _, err := s.Site.Exec(t.Context(), "INSERT INTO WORDS (ID, V930) VALUES (1, '一二三四五六七八')"); err == nil || !strings.Contains(err.Error(), "404") {
		t.Errorf("18 bytes in a VARCHAR(16): %v", err)
	}
}

func TestTextThatIsNotSureIsReadFromTheTable(t *testing.T) {
	s := pagesShop(t)
	s.SQL("INSERT INTO NAMED VALUES ('１−２', 'key')")
	s.sync()
	s.equal(1)
	s.SQL("DELETE FROM NAMED")
	s.sync()
	s.equal(1)

	for _, statement := range []string{
		"INSERT INTO ADDRESS VALUES (1, '１−２〜', 1)",
		"INSERT INTO LOGGED VALUES (1, '１−２', 1); UPDATE LOGGED SET STREET = '３〜'",
		"INSERT INTO RAW VALUES (1, X'C10E80410F40')", // a code that has no character
	} {
		s.SQL(statement)
		if s.syncReads() == 0 {
			t.Errorf("%s: the row was not read from the table", statement)
		}
		s.App(0, "verify")
	}
	s.Want("SELECT street FROM address", "１−２〜")
	s.Want("SELECT AFTER_street FROM logged_log ORDER BY 1", "１−２, ３〜")

	// A field that was cut in a character is no fault once the row is mended.
	s.SQL("INSERT INTO RAW VALUES (2, X'C1C20E456245'); UPDATE RAW SET TEXT = X'C1C20E45620F' WHERE ID = 2")
	s.sync()
	s.Want("SELECT text FROM raw WHERE id = 2", "AB日")

	// While the site cannot read it either, the job stops, and loses nothing.
	s.SQL("UPDATE RAW SET TEXT = X'C1C20E456245' WHERE ID = 2; INSERT INTO ADDRESS VALUES (2, '本町', 1)")
	s.App(1, "run --once", "could not be converted by the source")
	s.SQL("UPDATE RAW SET TEXT = X'C1C240404040' WHERE ID = 2")
	s.sync()
	s.App(0, "verify")
}

func TestRandomChangesOfSureAndUnsureText(t *testing.T) {
	s := pagesShop(t)
	random := rand.New(rand.NewPCG(1, 0))
	for round := range 15 {
		s.Settings = fmt.Sprint("batch_rows: ", 1+random.IntN(30))
		for range 40 {
			table := []string{"ADDRESS", "OFFER", "LOGGED"}[random.IntN(3)]
			street := []string{"１−２", "〜", "本町", "駅前"}[random.IntN(4)]
			id, other, qty := random.IntN(4), random.IntN(4), random.IntN(3)
			statement := []string{
				fmt.Sprintf("INSERT INTO %s VALUES (%d, '%s', %d)", table, id, street, qty),
				fmt.Sprintf("UPDATE %s SET STREET = '%s' WHERE ID = %d", table, street, id),
				fmt.Sprintf("UPDATE %s SET QTY = %d WHERE ID = %d", table, qty, id),
				fmt.Sprintf("UPDATE %s SET ID = %d WHERE ID = %d", table, other, id),
				fmt.Sprintf("UPDATE %s SET ID = 3 - ID", table),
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

func TestWorkloadWritesTextThatEveryPageHolds(t *testing.T) {
	s := pagesShop(t)
	schema, err := workload.Load(fixtures.Dir("journal/pages/schemas/ccdgen.yaml"), "store")
	s.Must(err)
	w, err := workload.New(t.Context(), s.Site, schema, 7)
	s.Must(err)
	s.Must(w.Run(t.Context(), 500))
	s.sync()
	s.equal(0)
}
