package together

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/bench/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

// tables are four of a store's. In MySQL, shelf is written in source order and the others as a net effect.
var tables = []string{"stock", "sale", "line", "shelf"}

// chain is a deployment of some loaded stores, whose statements to MySQL pass a proxy.
type chain struct {
	*rig.Rig
	link *proxy.Proxy
	// rows counts those that changeAtRandom has added to each table.
	rows int
}

// newChain gives each of the tables the rows A and B.
func newChain(t *testing.T, db *rig.Database, stores int) *chain {
	t.Helper()
	c := &chain{Rig: rig.New(t, fixtures.Project("bench", generated.Project(generated.Hooks{})), db)}
	c.Must(db.CreateOwnTables(t.Context(), c.Project.Dir))
	c.link, c.Target = db.Proxy(t)
	c.Settings = "interval: 100ms\nlisten: 127.0.0.1:0\n"
	for id := 1; id <= stores; id++ {
		c.AddSite(strconv.Itoa(id), "store")
	}
	c.App(0, "setup")
	c.App(0, "load")
	c.everywhere(insert("A") + insert("B"))
	c.App(0, "run --once")
	return c
}

// insert is a statement in which # stands for the table.
func insert(sku string) string {
	return "INSERT INTO # VALUES ('" + sku + "', 'd', 'b', 0, 0, 1.25, 1, 'A', '2026-01-01', '2026-01-01-00.00.00');"
}

func insertInto(table, sku string) string { return strings.ReplaceAll(insert(sku), "#", table) }

// at runs a script at a store, once for each of the tables.
func (c *chain) at(id, script string) {
	c.T.Helper()
	var all strings.Builder
	for _, table := range tables {
		all.WriteString(strings.ReplaceAll(script, "#", table))
	}
	c.Must(c.Sites[id].Script(c.T.Context(), all.String(), nil))
}

func (c *chain) everywhere(script string) {
	c.T.Helper()
	for id := range c.Sites {
		c.at(id, script)
	}
}

func (c *chain) comesTo(query, want string) {
	c.T.Helper()
	c.Await(query+" to give "+want, func() bool { return c.InMySQL(query) == want })
}

// allHave waits until the tables have so many rows, all told, that meet a condition.
func (c *chain) allHave(rows int, condition string) {
	c.T.Helper()
	sum := "SELECT 0"
	for _, table := range tables {
		sum += " + (SELECT COUNT(*) FROM " + table + " WHERE " + condition + ")"
	}
	c.comesTo(sum, fmt.Sprint(rows))
}

// sent is a list of statements.
type sent struct {
	mu  sync.Mutex
	all []string
}

func (s *sent) add(statement string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = append(s.all, statement)
}

// count gives how many hold all of some texts.
func (s *sent) count(texts ...string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
next:
	for _, statement := range s.all {
		for _, text := range texts {
			if !strings.Contains(statement, text) {
				continue next
			}
		}
		n++
	}
	return n
}

// watchMySQL lists what is sent there from now on.
func (c *chain) watchMySQL() *sent {
	s := &sent{}
	c.link.SetRule(func(statement string) proxy.Action {
		s.add(statement)
		return proxy.Action{}
	})
	return s
}

// wantShared fails unless some jobs have written together.
func (c *chain) wantShared(mysql *sent) {
	c.T.Helper()
	if mysql.count("SELECT /* share */") == 0 {
		c.T.Error("no transaction was shared")
	}
}

// before has a store call a function before each statement.
func (c *chain) before(id string, call func(statement string)) {
	sim.SetHook(c.Sites[id].Path, func(_ context.Context, statement string, done bool) error {
		if !done {
			call(statement)
		}
		return nil
	})
	c.T.Cleanup(func() { sim.SetHook(c.Sites[id].Path, nil) })
}

// onceBefore is before for the first statement that holds a text.
func (c *chain) onceBefore(id, text string, call func()) {
	once := sync.OnceFunc(call)
	c.before(id, func(statement string) {
		if strings.Contains(statement, text) {
			once()
		}
	})
}

func (c *chain) endsEqual() {
	c.T.Helper()
	c.App(0, "run --once")
	c.Equal()
	c.App(0, "status")
}

// hang has a store never answer the statements that hold a text.
func (c *chain) hang(id, text string) {
	sim.SetHook(c.Sites[id].Path, func(ctx context.Context, statement string, _ bool) error {
		if strings.Contains(statement, text) {
			<-ctx.Done()
		}
		return nil
	})
	c.T.Cleanup(func() { sim.SetHook(c.Sites[id].Path, nil) })
}
