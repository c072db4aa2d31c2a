package lookups

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	files "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/lookups/generated/files"
	identity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/lookups/generated/identity"
	journal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/lookups/generated/journal"
	timestamp "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/lookups/generated/timestamp"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

var (
	projects = map[string]*ccd.Project{
		"identity": identity.Project(identity.Hooks{}), "journal": journal.Project(journal.Hooks{}), "files": files.Project(files.Hooks{}),
		"timestamp": timestamp.Project(timestamp.Hooks{}),
	}
	sourced   = []string{"identity", "journal"}
	everyFeed = []string{"identity", "journal", "files"}
	// ownQueues have a job for each table, so either can be ahead.
	ownQueues = []string{"identity", "timestamp"}
)

const (
	products = "SELECT p.id, erp_id, sku, name, c.code, deleted_at IS NOT NULL FROM products p LEFT JOIN categories c ON c.id = category_id ORDER BY p.id"
	stock    = "SELECT s.id, p.erp_id, b.aisle, b.code, qty FROM stock s JOIN products p ON p.id = product_id LEFT JOIN bins b ON b.id = bin_id ORDER BY s.id"
	tree     = "SELECT c.code, p.code FROM categories c LEFT JOIN categories p ON p.id = c.parent_id ORDER BY c.code"
)

// shop is a deployment of the one site 1, which has been set up and loaded.
type shop struct {
	*rig.Rig
	feed string
	link *proxy.Proxy
	// sent counts the deliveries of files.
	sent int
}

// eachFeed runs a test with MySQL for each feed, and with MariaDB for the first.
func eachFeed(t *testing.T, feeds []string, test func(*shop)) {
	t.Parallel()
	run := func(feed string, flavor server.Flavor) {
		t.Run(fmt.Sprint(feed, ",", flavor), func(t *testing.T) {
			t.Parallel()
			test(newShop(t, feed, rig.Shared(t, flavor)))
		})
	}
	for _, feed := range feeds {
		run(feed, server.MySQL)
	}
	run(feeds[0], server.MariaDB)
}

func newShop(t *testing.T, feed string, db *rig.Database) *shop {
	s := &shop{Rig: rig.New(t, fixtures.Project("lookups", projects[feed]), db), feed: feed}
	s.Must(db.CreateOwnTables(t.Context(), s.Project.Dir))
	s.link, s.Target = db.Proxy(t)
	// No server has this zone by default, and no stamp may show it.
	s.Target += map[bool]string{false: "?", true: "&"}[strings.Contains(s.Target, "?")] + "time_zone=%27%2B05%3A30%27"
	s.Settings = "verify_settle: 1ms\n"

	// A site of files captures too, in change tables that only deliver reads.
	s.AddStore("1", s.Path("site.db"), filepath.Join(s.Project.Dir, "schemas", strings.Replace(feed, "files", "identity", 1)+".yaml"))
	if feed == "files" {
		s.Must(os.Mkdir(s.Path("spool"), 0o700))
		s.List("1", "store", "files:spool", "")
		s.App(0, "setup")
		s.App(0, "load --declare")
		return s
	}
	s.App(0, "setup")
	s.App(0, "run --once")
	s.App(0, "load")
	return s
}

// quiet changes the source without capture.
func (s *shop) quiet(script string) {
	s.T.Helper()
	s.Must(s.Site.ScriptUncaptured(s.T.Context(), script, nil))
}

// deliver writes what the site has captured as CDC's flat files.
func (s *shop) deliver() {
	s.sent++
	for table, columns := range map[string]string{
		"CAT": "CODE, PARENT", "ITEM": "ITEMNO, SKU, NAME, CAT, BRAND", "BIN": "AISLE, CODE", "STOCK": "ITEMNO, AISLE, BIN, QTY", "PRICE": "CODE, AMT",
	} {
		changes, err := s.Site.Query(s.T.Context(), "SELECT AUD_ENTTYP, "+columns+" FROM CCDLIB."+table+" ORDER BY AUD_SEQ")
		s.Must(err)
		var text strings.Builder
		for _, change := range changes {
			kind := map[string]string{"PT": "I", "PX": "I", "UB": "B", "UP": "A", "DL": "D"}[change[0]]
			line := fmt.Sprintf(`"2026-03-01 09:00:%02d","0","%s","APP","%s"`+"\n", s.sent, kind, strings.Join(change[1:], `","`))
			text.WriteString(strings.ReplaceAll(line, `"`+site.Null+`"`, ""))
		}
		if len(changes) > 0 {
			s.Write(fmt.Sprintf("spool/%s.D2026060.T0900%02d000", table, s.sent), text.String())
			s.quiet("DELETE FROM CCDLIB." + table)
		}
	}
}

// capture makes changes at the site, and has them ready for the next run.
func (s *shop) capture(script string) {
	s.T.Helper()
	s.SQL(script)
	if s.feed == "files" {
		s.deliver()
	}
}

// begin leaves a transaction of the shop open, with the locks of one statement.
func (s *shop) begin(statement string) *sql.Tx {
	s.T.Helper()
	tx, err := s.DB.BeginTx(s.T.Context(), nil)
	s.Must(err)
	_, err = tx.Exec(statement)
	s.Must(err)
	return tx
}

// change makes changes at the site and runs once, which must end with the status.
func (s *shop) change(status int, script string, patterns ...string) {
	s.T.Helper()
	s.capture(script)
	s.App(status, "run --once", patterns...)
	if status == 0 && s.feed != "files" {
		s.App(0, "verify")
	}
}

// stocked gives the shop the items 100 and 200 in the category TOOL, and stock of both in one bin.
func (s *shop) stocked() {
	s.T.Helper()
	s.change(0, `INSERT INTO CAT VALUES ('TOOL', ''); INSERT INTO BIN VALUES ('A', 1), ('A', 2)`)
	s.change(0, `INSERT INTO ITEM VALUES (100, 'saw', 'Saw', 'TOOL', ''), (200, 'axe', 'Axe', 'TOOL', '')`)
	s.change(0, `INSERT INTO STOCK VALUES (100, 'A', 1, 5), (200, 'A', 1, 7)`)
}

// count counts the statements that reach MySQL from now on, and hold the text.
func (s *shop) count(text string) *atomic.Int64 { return &s.countEach(text)[0] }

// countEach is count for several texts at once.
func (s *shop) countEach(texts ...string) []atomic.Int64 {
	// On a busy machine a batch would give way, and be counted twice.
	if !strings.Contains(s.Settings, "shop_wait") {
		s.Settings += "shop_wait: 1h\n"
	}
	counts := make([]atomic.Int64, len(texts))
	s.link.SetRule(func(statement string) proxy.Action {
		for i, text := range texts {
			if strings.Contains(statement, text) {
				counts[i].Add(1)
			}
		}
		return proxy.Action{}
	})
	return counts
}

// rows spells a list of VALUES, for 1 to n.
func rows(n int, format string) string {
	list := make([]string, n)
	for i := range list {
		list[i] = "(" + fmt.Sprintf(format, i+1) + ")"
	}
	return strings.Join(list, ", ")
}
