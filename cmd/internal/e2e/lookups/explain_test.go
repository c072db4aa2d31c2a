package lookups

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

const saw = "explain --site 1 --table item --key 100"

// explains wants the result and the causes, as "different: paused, queued", and gives the text for a person.
func (s *shop) explains(command, want string) string {
	s.T.Helper()
	status := 1
	if strings.HasPrefix(want, "equal") {
		status = 0
	}
	var answer struct {
		Rows []struct {
			Result  string
			Reasons []struct{ Cause string }
		}
	}
	s.Must(json.Unmarshal([]byte(s.Says(status, command+" --json").Stdout()), &answer))
	var causes []string
	for _, reason := range answer.Rows[0].Reasons {
		causes = append(causes, reason.Cause)
	}
	text := s.Says(status, command).Stdout()
	if got := strings.TrimSuffix(answer.Rows[0].Result+": "+strings.Join(causes, ", "), ": "); got != want {
		s.T.Fatalf("%s: got %q, want %q\n%s", command, got, want, text)
	}
	return text
}

var printedCommand = regexp.MustCompile(`run: (.*?)(\. To write.*)?\n`)

// follow runs the first command that a text advises.
func (s *shop) follow(text string) {
	s.T.Helper()
	s.App(0, printedCommand.FindStringSubmatch(text)[1])
}

func TestExplainFollowsAChangeFromTheSourceToMySQL(t *testing.T) {
	eachFeed(t, sourced, func(s *shop) {
		s.stocked()
		s.explains(saw, "equal")
		s.App(0, saw, `CAT +TOOL +category_id +1 +1\n`, `BRAND +"" +brand_id +NULL +NULL\n`)

		s.SQL("UPDATE ITEM SET NAME = 'Rip saw' WHERE ITEMNO = 100")
		text := s.explains(saw, "different: queued")
		rig.Contains(s.T, text, `"Rip saw"  Saw  <- differs`, "The row differs in name.", "1 change of this row")
		s.explains("explain --table item --key 200", "equal")
		s.follow(text)
		s.explains(saw, "equal")

		s.App(0, "pause --table item")
		s.SQL("DELETE FROM STOCK WHERE ITEMNO = 100; DELETE FROM ITEM WHERE ITEMNO = 100")
		s.follow(s.explains(saw, "extra: paused, queued"))
		s.App(0, "run --once")
		rig.Contains(s.T, s.explains(saw, "equal"), "The source has no such row. MySQL's row is marked as deleted.")
	})
}

func TestExplainChangesNothingUnlessItRepairsItsOneRow(t *testing.T) {
	eachFeed(t, sourced, func(s *shop) {
		s.stocked()
		s.DB.Script(s.T, "UPDATE products SET name = 'Wrong', views = 9")
		s.SQL("UPDATE STOCK SET QTY = 6")
		writes := s.countEach("INSERT ", "UPDATE ", "DELETE ")
		rig.Contains(s.T, s.explains(saw, "different: changed elsewhere"), "add --repair")
		s.explains("explain --table stock --key 100 --key A --key 1", "different: queued")
		if n := writes[0].Load() + writes[1].Load() + writes[2].Load(); n > 0 {
			s.T.Errorf("it sent MySQL %d writes", n)
		}

		s.App(0, saw+" --repair", `Saw +Wrong  <- differs`, "Repaired")
		s.Want("SELECT id, name, views FROM products ORDER BY id", "1 Saw 9, 2 Wrong 9")
		s.Want("SELECT qty FROM stock ORDER BY id", "5, 7")

		s.DB.Script(s.T, "UPDATE products SET name = 'Axe', deleted_at = NOW() WHERE id = 2; INSERT INTO prices (site_id, code, amt) VALUES (1, 'X', 1)")
		s.explains("explain --table item --key 200", "missing: changed elsewhere")
		s.App(0, "explain --table item --key 200 --repair")
		s.explains("explain --table price --key X", "extra: changed elsewhere")
		s.App(0, "explain --table price --key X --repair")
		s.App(0, "run --once")
		s.App(0, "verify")
	})
}

func TestExplainTakesEachOfMySQLsKeys(t *testing.T) {
	eachFeed(t, sourced[:1], func(s *shop) {
		s.stocked()
		for _, key := range []string{"200", "00200", "ITEMNO=200", "erp_id=200", "2", "id=2", "axe", "sku=AXE", "1 --key axe", "site_id=1 --key sku=axe"} {
			s.App(0, "explain --table products --key "+key, "ITEM to products: ITEMNO=200\n", "The row is equal")
		}
		for _, key := range []string{"200 --key A --key 1", "bin=1 --key aisle=A --key itemno=200", "id=2", "product_id=2 --key bin_id=1"} {
			s.App(0, "explain --table stock --key "+key, "ITEMNO=200 AISLE=A BIN=1\n", "The row is equal")
		}
		s.App(0, "explain --table stock --key id=2", "(?s)to stock: ITEMNO=200 .*to stock_R: ITEMNO=200 ")
		s.App(0, "explain --table stock_R --key 200 --key A --key 1", "STOCK to stock_R", "The row is equal")

		// The source's key comes first.
		s.change(0, "INSERT INTO ITEM VALUES (1, 'awl', 'Awl', 'TOOL', '')")
		s.App(0, "explain --table item --key 1", "ITEMNO=1\n", "For that one, give --key id=1")

		s.DB.Script(s.T, "INSERT INTO products (id, site_id, erp_id, sku, name) VALUES (50, 1, 777, 'own', 'Own')")
		for _, key := range []string{"id=99", "id=50", "2A", "sku=o'"} {
			s.explains("explain --table item --key "+key, "unknown: unknown")
		}
		s.App(0, "explain --table item --key 999", "The source has no such row. MySQL has no such row.")
		s.App(2, "explain --table item --key name=Axe", `source's key is \(ITEMNO\), and MySQL's is \(erp_id\) or \(id\) or \(sku\)`)
		s.App(0, "explain --table bin --key a --key 1", "There is a row for --key A --key 1")
		s.App(2, "explain --table bin --key AISLE=A --key 1", "name all of a key's columns, or none")
		s.App(2, "explain --table item --key site_id=2 --key sku=axe", "no key")
		s.App(2, "explain --table bin --key A --key 1 --key 2", "one --key for each column")
		s.App(2, "explain --table bin --key A --key B", "can have such a key")
		s.App(2, "explain --table item", "--key")
		s.App(2, "explain --table nothing --key 1", "nothing")
	})
}

func TestExplainNamesWhatARowWaitsFor(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.change(1, "INSERT INTO ITEM VALUES (100, 'saw', 'Saw', 'TOOL', '')")
		rig.Contains(s.T, s.explains(saw, "missing: waiting"), "finds nothing in categories", "TOOL")
		s.change(0, "INSERT INTO CAT VALUES ('TOOL', '')")
		s.Want("SELECT name FROM products", "Saw")
	})
}

func TestExplainOfAStrayRow(t *testing.T) {
	eachFeed(t, sourced[:1], func(s *shop) {
		s.stocked()
		s.DB.Script(s.T, "UPDATE stock SET bin_id = 77 WHERE id = 1")
		const stray = "explain --table stock --key id=1"
		text := s.explains(stray, "extra: changed elsewhere")
		rig.Contains(s.T, text, "(id 77)")
		s.App(1, stray+" --repair", "Nothing was repaired")
		s.follow(text)
		s.App(0, "verify")
	})
}

func TestExplainOfARejectedRow(t *testing.T) {
	eachFeed(t, sourced, func(s *shop) {
		s.stocked()
		s.Settings += "on_bad_row: reject\n"
		reject := func(name string) string {
			s.DB.Script(s.T, "ALTER TABLE products ADD CONSTRAINT short CHECK (LENGTH(name) < 9)")
			s.change(1, "UPDATE ITEM SET NAME = '"+name+"' WHERE ITEMNO = 100")
			text := s.explains(saw, "different: rejected")
			s.explains("explain --table item --key 200", "equal")
			s.App(1, saw+" --repair", "The repair met this")
			s.DB.Script(s.T, "ALTER TABLE products DROP CONSTRAINT short")
			return text
		}
		s.follow(reject("A long name"))
		s.explains(saw, "equal")

		s.change(0, "UPDATE ITEM SET NAME = 'Saw' WHERE ITEMNO = 100")
		reject("A longer name")
		s.App(0, saw+" --repair")
		s.Want("SELECT COUNT(*) FROM ccdgen_reject", "0")

		s.change(0, "UPDATE ITEM SET NAME = 'Saw' WHERE ITEMNO = 100")
		reject("A third name")
		s.change(0, "UPDATE ITEM SET NAME = 'Saw' WHERE ITEMNO = 100")
		s.follow(s.explains(saw, "equal: rejected"))
		s.App(0, "status")
	})
}

func TestExplainOfATableThatWasNeverLoaded(t *testing.T) {
	eachFeed(t, sourced[:1], func(s *shop) {
		second := s.AddStore("2", s.Path("second.db"), s.Project.Dir+"/schemas/identity.yaml")
		s.Must(second.ScriptUncaptured(s.T.Context(), "INSERT INTO PRICE VALUES ('A', 1.5), ('B', 2)", nil))
		s.App(2, "explain --table price --key A", "name one with --site")
		s.App(0, "explain --site 2 --table price --key B --repair")
		s.Want("SELECT code FROM prices", "B")
		s.follow(s.explains("explain --site 2 --table price --key A", "missing: not loaded"))
		s.explains("explain --site 2 --table price --key A", "equal")
	})
}

func TestExplainShowsMySQLsRowWhileTheSiteIsDown(t *testing.T) {
	eachFeed(t, sourced[:1], func(s *shop) {
		s.stocked()
		s.Must(s.Site.SetFaults(s.T.Context(), site.Faults{Down: true}))
		rig.Contains(s.T, s.explains(saw, "unknown: source not read"), "Saw")
		s.App(1, saw+" --repair", "Nothing was repaired")
		s.Want("SELECT COUNT(*) FROM products WHERE deleted_at IS NULL", "2")
	})
}

func TestExplainOfASiteThatOnlySendsFiles(t *testing.T) {
	eachFeed(t, []string{"files"}, func(s *shop) {
		s.stocked()
		rig.Contains(s.T, s.explains(saw, "unknown: unknown"), "Saw", "Every change of this row that it has sent is applied")
		s.App(1, saw+" --repair", "Nothing was repaired")
		for _, change := range []string{"UPDATE ITEM SET NAME = 'Rip saw' WHERE ITEMNO = 100", "UPDATE ITEM SET NAME = 'Adze' WHERE ITEMNO = 200"} {
			s.SQL(change)
			s.deliver()
		}
		rig.Contains(s.T, s.explains(saw, "different: queued"), "Rip saw", "A later file may change it again")
		if text := s.App(1, "explain --table item --key 200", "may be among it"); slices.Contains(strings.Fields(text), "applied.") {
			s.T.Errorf("it speaks for a file that it has not read:\n%s", text)
		}
	})
}

func TestExplainOfARejectFromFiles(t *testing.T) {
	eachFeed(t, []string{"files"}, func(s *shop) {
		s.stocked()
		s.Settings += "on_bad_row: reject\n"
		s.DB.Script(s.T, "ALTER TABLE products ADD CONSTRAINT short CHECK (LENGTH(name) < 9)")
		s.change(1, "UPDATE ITEM SET NAME = 'A long name' WHERE ITEMNO = 100")
		text := s.explains(saw, "unknown: rejected, unknown")
		s.change(0, "UPDATE ITEM SET NAME = 'Rip saw' WHERE ITEMNO = 100")
		s.follow(text)
		s.Want("SELECT name FROM products WHERE erp_id = 100", "Rip saw")
		s.App(0, "status")
	})
}

func TestExplainLeavesAQueuedKeyChangeToTheJob(t *testing.T) {
	eachFeed(t, sourced, func(s *shop) {
		s.stocked()
		s.SQL("INSERT INTO ITEM VALUES (300, 'awl', 'Awl', 'TOOL', '')")
		s.App(0, "run --once")
		s.DB.Script(s.T, "UPDATE products SET views = 9 WHERE erp_id = 300")
		s.SQL("UPDATE ITEM SET ITEMNO = 301, SKU = 'pin' WHERE ITEMNO = 300")
		s.App(1, "explain --table item --key 301 --repair", "Nothing was repaired, since .* key")
		s.follow(s.App(1, "explain --table item --key 300 --repair", "Nothing was repaired, since .* key"))
		s.Want("SELECT erp_id, views FROM products WHERE erp_id >= 300", "301 9")
	})
}

func TestExplainOfARowThatWaitsForTheQueue(t *testing.T) {
	eachFeed(t, sourced[:1], func(s *shop) {
		s.stocked()
		s.SQL("UPDATE BIN SET CODE = 3 WHERE CODE = 2")
		s.StartArgs(s.T.Context(), "load", "--table", "bin").Wait()
		const bin = "explain --table bin --key A --key 2"
		s.follow(s.App(1, bin, "waits for queued changes to be applied.\n  Wait for the job's next poll"))
		s.explains(bin, "equal")
	})
}
