package guest

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	stockidentity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/locks/generated/identity"
	stockjournal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/locks/generated/journal"
	stockscan "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/locks/generated/scan"
	stocktimestamp "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/locks/generated/timestamp"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// stockProjects holds each config of the fixture locks by its feed. In MySQL, item is written in source order and bin as a net effect.
var stockProjects = map[string]*ccd.Project{
	"identity":  stockidentity.Project(stockidentity.Hooks{}),
	"timestamp": stocktimestamp.Project(stocktimestamp.Hooks{}),
	"journal":   stockjournal.Project(stockjournal.Hooks{}),
	"scan":      stockscan.Project(stockscan.Hooks{}),
}

// stock is a deployment of one store, whose tables ITEM and BIN are loaded.
type stock struct{ *rig.Rig }

// newStock gives both tables the rows 1 to n.
func newStock(t *testing.T, db *rig.Database, feed string, n int) *stock {
	t.Helper()
	project := fixtures.Project("locks", stockProjects[feed])
	path := filepath.Join(project.Dir, "schemas", feed+".yaml")
	project.Oracle = func(string) (*oracle.Oracle, error) { return oracle.Load(path) }
	s := &stock{rig.New(t, project, db)}
	s.Must(s.DB.CreateOwnTables(t.Context(), project.Dir))
	s.Settings = "verify_settle: 1ms\ninterval: 100ms\n"
	s.AddStore("1", s.Path("site.db"), path)
	s.App(0, "setup")
	s.App(0, "run --once") // a journal is read from its first contact

	rows := func(format string) string {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprintf(format, i+1)
		}
		return " VALUES " + strings.Join(list, ", ") + ";"
	}
	s.Must(s.Site.ScriptUncaptured(t.Context(), "INSERT INTO ITEM"+rows("(%d, 0)")+"INSERT INTO BIN"+rows("('A', %d, 0)"), nil))
	s.App(0, "load")
	s.App(0, "run --once")
	return s
}

// shopSession is a transaction of the shop's, which fails where it would wait two seconds for a lock.
type shopSession struct {
	t    *testing.T
	conn *sql.Conn
}

func (s *stock) shopBegins(statements ...string) *shopSession {
	s.T.Helper()
	conn, err := s.DB.Conn(s.T.Context())
	s.Must(err)
	s.T.Cleanup(func() {
		_, _ = conn.ExecContext(s.T.Context(), "ROLLBACK")
		_ = conn.Raw(func(c any) error { return c.(interface{ Close() error }).Close() })
		_ = conn.Close()
	})
	shop := &shopSession{s.T, conn}
	shop.does("SET innodb_lock_wait_timeout = 2, lock_wait_timeout = 2", "BEGIN")
	shop.does(statements...)
	return shop
}

func (s *shopSession) does(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		if _, err := s.conn.ExecContext(s.t.Context(), statement); err != nil {
			s.t.Fatalf("the shop's %s: %v", statement, err)
		}
	}
}

// comesTo waits until a query gives what is wanted.
func (s *stock) comesTo(query, want string) {
	s.T.Helper()
	s.Await(query+" to give "+want, func() bool { return s.InMySQL(query) == want })
}

// statusSays waits until status has a text.
func (s *stock) statusSays(text string) {
	s.T.Helper()
	s.Await("status to say "+text, func() bool {
		p := s.Start(s.T.Context(), "status")
		p.Wait()
		return strings.Contains(p.Output(), text)
	})
}

// endsEqual wants one more run to make MySQL equal, and status to say so.
func (s *stock) endsEqual() {
	s.T.Helper()
	s.App(0, "run --once")
	s.Equal()
	s.App(0, "status")
}

// countSent counts the statements that hold any of some texts, from now on.
func (s *stock) countSent(texts ...string) *atomic.Int64 {
	link, dsn := s.DB.Proxy(s.T)
	s.Target = dsn
	var n atomic.Int64
	link.SetRule(func(statement string) proxy.Action {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(statement, text) }) {
			n.Add(1)
		}
		return proxy.Action{}
	})
	return &n
}
