package ordinary

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	files "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/ordinary/generated/files"
	identity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/ordinary/generated/identity"
	journal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/ordinary/generated/journal"
	scan "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/ordinary/generated/scan"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// feed is how a shop's changes arrive.
type feed string

const (
	byLiveAudit feed = "identity"
	byJournal   feed = "journal"
	byScan      feed = "scan"
	byFiles     feed = "files"
	// byFilesAndDatabase names the site's database too.
	byFilesAndDatabase feed = "files,database"
	byPush             feed = "push"
)

var (
	sourced   = []feed{byLiveAudit, byJournal, byFilesAndDatabase}
	everyFeed = []feed{byLiveAudit, byJournal, byFiles, byFilesAndDatabase, byPush}

	filesProject = files.Project(files.Hooks{})
	projects     = map[feed]*ccd.Project{
		byLiveAudit: identity.Project(identity.Hooks{}), byJournal: journal.Project(journal.Hooks{}), byScan: scan.Project(scan.Hooks{}),
		byFiles: filesProject, byFilesAndDatabase: filesProject, byPush: filesProject,
	}
)

const pushKey = "the-key-of-site-one"

// shop is a deployment of the one site 1, which has been set up.
type shop struct {
	*rig.Rig
	feed feed
	link *proxy.Proxy
	// sent counts the files and requests.
	sent int
}

// eachFeed runs a test with MySQL for each feed, and with MariaDB for the first.
func eachFeed(t *testing.T, feeds []feed, test func(*shop)) {
	t.Parallel()
	run := func(f feed, flavor server.Flavor) {
		t.Run(fmt.Sprint(f, ",", flavor), func(t *testing.T) {
			t.Parallel()
			test(newShop(t, f, rig.Shared(t, flavor)))
		})
	}
	for _, f := range feeds {
		run(f, server.MySQL)
	}
	run(feeds[0], server.MariaDB)
}

func newShop(t *testing.T, f feed, db *rig.Database) *shop {
	project := fixtures.Project("ordinary", projects[f])
	// A site of records captures too, in change tables that only deliver reads.
	capture := filepath.Join(project.Dir, "schemas", "identity.yaml")
	if f == byJournal || f == byScan {
		capture = filepath.Join(project.Dir, "schemas", string(f)+".yaml")
	}
	project.Oracle = func(string) (*oracle.Oracle, error) { return oracle.Load(capture) }
	s := &shop{Rig: rig.New(t, project, db), feed: f}
	s.Must(db.CreateOwnTables(t.Context(), project.Dir))
	s.link, s.Target = db.Proxy(t)
	s.Settings = "verify_settle: 1ms\n" + rig.PushSettings
	rig.WriteCertificate(t, s.Dir)

	s.AddStore("1", s.Path("site.db"), capture)
	s.Must(os.Mkdir(s.Path("spool"), 0o700))
	s.list(f)
	s.App(0, "setup")
	// A journal is read from its first contact.
	s.App(0, "run --once")
	return s
}

func (s *shop) list(f feed) {
	switch f {
	case byFiles:
		s.List("1", "store", "files:spool", "")
	case byFilesAndDatabase:
		s.List("1", "store", "files:spool", "database: sim:site.db")
	case byPush:
		s.List("1", "store", "push:key="+pushKey, "")
	default:
		s.List("1", "store", s.Site.Source(), "")
	}
}

func (s *shop) sendsRecords() bool { return projects[s.feed] == filesProject }

// quiet changes the source without capture.
func (s *shop) quiet(script string) {
	s.T.Helper()
	s.Must(s.Site.ScriptUncaptured(s.T.Context(), script, nil))
}

// records plays CDC for DataStage: it takes what the site has captured, with children before their parents.
func (s *shop) records() (parts []rig.Part) {
	tables := []struct{ name, columns string }{
		{"STAFF", "ID, DEPT, BOSS, HIRED"}, {"DEPT", "ID, CODE, HEAD, REGION"},
		{"RATE", "KIND, CODE, AMT"}, {"TARIFF", "KIND, CODE, AMT"}, {"SHIFT", "DAY, ENDS"},
	}
	s.sent++
	for _, table := range tables {
		rows, err := s.Site.Query(s.T.Context(), "SELECT AUD_ENTTYP, "+table.columns+" FROM CCDLIB."+table.name+" ORDER BY AUD_SEQ")
		s.Must(err)
		var text strings.Builder
		for _, row := range rows {
			kind := map[string]string{"PT": "I", "PX": "I", "UB": "B", "UP": "A", "DL": "D"}[row[0]]
			_, _ = fmt.Fprintf(&text, `"2026-03-01 09:00:%02d","0","%s","APP"`, s.sent, kind)
			for _, cell := range row[1:] {
				text.WriteString(",")
				if cell != site.Null {
					text.WriteString(`"` + cell + `"`)
				}
			}
			text.WriteString("\n")
		}
		if len(rows) > 0 {
			parts = append(parts, rig.Part{Table: table.name, Records: text.String()})
			s.quiet("DELETE FROM CCDLIB." + table.name)
		}
	}
	return parts
}

// push sends what the site has captured as one request.
func (s *shop) push() rig.Reply { return s.send(s.records()) }

func (s *shop) send(parts []rig.Part) rig.Reply {
	receiver := s.Receive()
	defer receiver.Stop()
	return receiver.Push("1", pushKey, fmt.Sprint(s.sent), parts...)
}

// deliver sends the changes of a site of records.
func (s *shop) deliver() {
	s.T.Helper()
	switch {
	case s.feed == byPush:
		if reply := s.push(); reply.Status != http.StatusOK {
			s.T.Fatalf("the push was answered with %+v", reply)
		}
	case s.sendsRecords():
		for _, part := range s.records() {
			s.Write(fmt.Sprintf("spool/%s.D2026060.T0900%02d000", part.Table, s.sent), part.Records)
		}
	}
}

// sync delivers the site's changes and runs once, which must end with the status.
func (s *shop) sync(status int, patterns ...string) string {
	s.T.Helper()
	s.deliver()
	return s.App(status, "run --once", patterns...)
}

// seed makes changes, and sees them arrive.
func (s *shop) seed(script string) {
	s.T.Helper()
	s.SQL(script)
	s.sync(0)
	s.Equal()
}

// load loads, by a second deploy.yaml where the site names no database.
func (s *shop) load(status int, patterns ...string) {
	s.T.Helper()
	if s.feed == byFiles {
		s.list(byLiveAudit)
	}
	s.App(status, "load", patterns...)
	s.list(s.feed)
}

// count counts the statements that reach MySQL from now on, and hold the text. A new connection's settings are not work.
func (s *shop) count(text string) *atomic.Int64 {
	// On a busy machine a batch would give way, and be counted twice.
	if !strings.Contains(s.Settings, "shop_wait") {
		s.Settings += "shop_wait: 1h\n"
	}
	var n atomic.Int64
	s.link.SetRule(func(statement string) proxy.Action {
		if strings.Contains(statement, text) && !strings.HasPrefix(statement, "SET SESSION") {
			n.Add(1)
		}
		return proxy.Action{}
	})
	return &n
}

func (s *shop) atMost(n *atomic.Int64, most int64) {
	s.T.Helper()
	s.T.Logf("%d statements", n.Load())
	if n.Load() > most {
		s.T.Errorf("%d statements, and no more than %d were expected", n.Load(), most)
	}
}

// rows spells a list of VALUES, for 1 to n.
func rows(n int, row func(i int) string) string {
	list := make([]string, n)
	for i := range list {
		list[i] = "(" + row(i+1) + ")"
	}
	return strings.Join(list, ", ")
}

// intact fails if a row lacks its parent.
func (s *shop) intact() {
	s.T.Helper()
	s.Want(`SELECT (SELECT COUNT(*) FROM staff WHERE dept NOT IN (SELECT id FROM dept) AND dept IS NOT NULL)
		+ (SELECT COUNT(*) FROM staff WHERE boss NOT IN (SELECT id FROM staff) AND boss IS NOT NULL)
		+ (SELECT COUNT(*) FROM dept WHERE head NOT IN (SELECT id FROM staff) AND head IS NOT NULL)
		+ (SELECT COUNT(*) FROM dept WHERE region NOT IN (SELECT id FROM region) AND region IS NOT NULL)
		+ (SELECT COUNT(*) FROM web_page WHERE dept NOT IN (SELECT id FROM dept))
		+ (SELECT COUNT(*) FROM web_order WHERE staff NOT IN (SELECT id FROM staff))`, "0")
}
