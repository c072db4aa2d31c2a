package masked

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/ibmi"
)

// customer inserts a row that has a secret in every masked column. Its PIN spells Qz7pin.
func customer(id int, agent, vip string, born int) string {
	return fmt.Sprintf(`INSERT INTO CUST VALUES (%d, %s, '%s', ' Zebedee %[1]d ', 411198765432100%[1]d, '7025550123%[1]d', %[4]d, 86753.09,
		BX'517A3770696E', 'whisper', '078-05-1120');`, id, agent, vip, born)
}

const (
	born      = 19840317
	neverBorn = 19841399
	masks     = "SELECT name, card, phone, born, pay, pin FROM customers WHERE id = 1"
)

func firstMasks(key string) string {
	return hashOf(key, "Zebedee 1")[:32] + " " + hashOf(key, "4111987654321001") + " 1231 1900-01-01 0.00 " + hashOf(key, "Qz7pin")
}

func TestNoFeedLetsAClearValueOut(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"ccdgen", "stamped", "trigger", "journal", "sqlrep", "scan"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := deployed(t, rig.MySQL(t), name)
			s.SQL(customer(1, "NULL", "Y", born) + customer(2, "1", "N", born) + customer(3, "1", "N", born) +
				"INSERT INTO CUST (ID, VIP, CARD, PHONE) VALUES (4, 'N', 0, '  001234'), (5, 'N', 42, '0007025550123')")
			s.App(0, "run --dry-run", "insert")
			s.App(0, "run --once")
			s.Want(masks, firstMasks(firstKey))
			s.Want("SELECT id, name, card, CONCAT('[', phone, ']'), born, pay, pin FROM customers WHERE id > 3", "4 NULL NULL [] NULL NULL NULL")
			s.SQL("UPDATE CUST SET CARD = CARD + 10, NAME = 'Zebedee' WHERE ID = 2; DELETE FROM CUST WHERE ID = 3")
			s.App(0, "run --once")
			s.equal()

			// A row that is bad in a masked column, one that is bad in another, and one that MySQL refuses.
			s.DB.Script(t, "ALTER TABLE customers ADD CHECK (id <> 8)")
			s.SQL(customer(6, "NULL", "N", neverBorn) + customer(7, "NULL", "?", born) + customer(8, "NULL", "N", born))
			s.App(1, "run --once", "BORN")
			s.Settings += "on_bad_row: reject\n"
			s.App(1, "run --once")
			s.App(0, "run --once")
			s.Want("SELECT column_name FROM ccdgen_reject WHERE table_name = 'cust' ORDER BY 1", ", BORN, VIP")
			for _, id := range s.DB.Texts(t, "SELECT id FROM ccdgen_reject") {
				s.App(0, "rejects show "+id[0], `CARD .*"\(masked\)"`)
				s.App(0, "rejects show --json "+id[0])
			}
			s.App(1, "verify", "unreadable")
			s.App(1, "verify --json")
			s.App(1, "status")
			s.App(1, "rejects retry")
			s.keepsSecrets()

			s.Must(s.Site.ScriptUncaptured(t.Context(), fmt.Sprintf("UPDATE CUST SET BORN = %d, VIP = 'N' WHERE ID > 5; DELETE FROM CUST WHERE ID = 8", born), nil))
			s.App(0, "rejects retry")
			s.DB.Script(t, "UPDATE customers SET card = 'other' WHERE id = 1")
			s.App(1, "verify", "card")
			s.App(0, "verify --repair")
			s.App(0, "load --restart")
			s.equal()
			if name != "stamped" && name != "scan" {
				s.App(0, "export --dir out")
				rig.Contains(t, s.filesIn("out"), `"`+hashOf(firstKey, "4111987654321001")+`","1231","1900-01-01","0.00","`+hashOf(firstKey, "Qz7pin")+`"`)
			}
			s.keepsSecrets()
		})
	}
}

func TestAJournalKeepsNoClearRecord(t *testing.T) {
	t.Parallel()
	s := deployed(t, rig.MySQL(t), "journal")
	s.SQL(customer(1, "NULL", "Y", born) + "BEGIN;" + customer(2, "NULL", "Y", born) + "ROLLBACK")
	s.App(0, "run --once")
	s.Want("SELECT COUNT(*) > 0 FROM ccdgen_rolled_back WHERE entry LIKE '%(masked)%'", "1")

	// An entry of another format cannot be taken apart.
	s.Must(s.Site.ScriptUncaptured(t.Context(), "ALTER TABLE CUST ADD COLUMN RUSH INT", nil))
	s.SQL("UPDATE CUST SET VIP = 'N'")
	s.Must(s.Site.ScriptUncaptured(t.Context(), "ALTER TABLE CUST DROP COLUMN RUSH", nil))
	s.App(1, "run --once", "record format")
	s.Start(t.Context(), "rejects skip --site 1 --table cust").Wait()
	s.Want("SELECT COUNT(*) FROM ccdgen_reject", "1")
	s.equal()
	s.keepsSecrets()
}

// subscribed is a site as a deployment with the default subscriber sees it.
type subscribed struct{ ccd.Source }

func (subscribed) Subscriber() string { return "ccdgen" }

// A receipt has a CRC of each change row, from which a few unknown digits could be worked out.
func TestAReceiptSaysNothingOfAMaskedValue(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"ccdgen", "trigger"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := deployed(t, rig.MySQL(t), name)
			s.SQL(customer(1, "NULL", "Y", born) + "UPDATE CUST SET VIP = 'N'")
			src, err := ibmi.Connect(t.Context(), s.Site.Source(), time.Minute)
			s.Must(err)
			defer src.Close()
			spec := s.Project.Jobs.Groups[0].Jobs[0]
			stored := []byte(s.InMySQL("SELECT receipt FROM ccdgen_progress"))
			changeTable := spec.Capture.ChangeTables(spec.Captured())[0]
			receiptWith := func(field, value string) []byte {
				for _, c := range changeTable.Columns {
					if strings.HasSuffix(c.Field, field) {
						s.Must(s.Site.ScriptUncaptured(t.Context(), fmt.Sprintf("UPDATE %s.%s SET %s = %s", changeTable.Library, changeTable.Name, c.Name, value), nil))
					}
					// Triggers' changes count only if the table shows them.
					if c.Field == field {
						s.Must(s.Site.ScriptUncaptured(t.Context(), fmt.Sprintf("UPDATE CUST SET %s = %s", c.Name, value), nil))
					}
				}
				batch, err := spec.Capture.Open(spec.Captured(), nil).Extract(t.Context(), subscribed{src}, stored, ccd.Limit{Rows: 10})
				s.Must(err)
				if len(batch.Entries) != 2 {
					t.Fatalf("the batch has %d changes", len(batch.Entries))
				}
				return batch.Receipt
			}
			if !bytes.Equal(receiptWith("Card", "1"), receiptWith("Card", "2")) {
				t.Error("the receipt depends on a masked column")
			}
			if bytes.Equal(receiptWith("Agent", "1"), receiptWith("Agent", "2")) {
				t.Error("the receipt does not depend on the other columns")
			}
		})
	}
}
