package together

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/remote"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

var seeds = flag.Uint64("seeds", 2, "the number of random histories for each second process")

// dice is a source of chance for several goroutines.
type dice struct {
	mu     sync.Mutex
	random *rand.Rand
}

func (d *dice) roll(sides int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.random.IntN(sides)
}

// Two real processes run the same jobs, and are killed. Replies are lost at both ends, and some
// prunes outlast their lock. A reconcile could hide a loss, so what has left a queue is checked at each prune too.
func TestSharedTransactionsLoseNothingBesideAnotherProcess(t *testing.T) {
	today, err := remote.Build(t.Context())
	rig.Must(t, err)
	released, releaseErr := remote.BuildRelease(t.Context(), t.TempDir())
	for name, other := range map[string]string{"today": today, remote.Release: released} {
		for seed := range *seeds {
			t.Run(fmt.Sprint(name, ",", seed), func(t *testing.T) {
				t.Parallel()
				if name == remote.Release {
					if errors.Is(releaseErr, remote.ErrNoHistory) {
						t.Skip(releaseErr)
					}
					rig.Must(t, releaseErr)
				}
				overlap(newChain(t, rig.MySQL(t), 4), &dice{random: rand.New(rand.NewPCG(seed, 20))}, today, other)
			})
		}
	}
}

func overlap(c *chain, d *dice, programs ...string) {
	// A socket's path must be short.
	dir, err := os.MkdirTemp("", "sites")
	c.Must(err)
	defer func() { c.Must(os.RemoveAll(dir)) }()
	sites, err := remote.Serve(c.T.Context(), filepath.Join(dir, "socket"))
	c.Must(err)
	shared := c.beFaulty(d)

	processes := make([]*rig.Process, len(programs))
	kill := make([]context.CancelFunc, len(programs))
	start := func(i int) {
		var ctx context.Context
		ctx, kill[i] = context.WithCancel(c.T.Context())
		processes[i] = rig.App{Binary: programs[i], Env: []string{sites.Env()}}.Start(ctx, "--deploy", c.File, "run", "--listen", "off")
	}
	for i := range programs {
		start(i)
	}
	for round := 0; round < 6 || shared.count() < 30; round++ {
		if round == 60 {
			c.T.Fatalf("only %d transactions were shared", shared.count())
		}
		for range 8 {
			c.changeAtRandom(d)
			time.Sleep(time.Duration(d.roll(150)) * time.Millisecond)
		}
		i := d.roll(len(programs))
		kill[i]()
		processes[i].Wait()
		start(i)
	}
	for i := range programs {
		kill[i]()
		processes[i].Wait()
	}
	c.Must(sites.Close())

	c.link.SetRule(nil)
	for _, s := range c.Sites {
		c.Must(s.SetFaults(c.T.Context(), site.Faults{}))
		sim.SetHook(s.Path, nil)
	}
	c.App(0, "run --once")
	c.Equal()
}

// beFaulty lists the shared transactions.
func (c *chain) beFaulty(d *dice) *sent {
	shared := &sent{}
	c.link.SetRule(func(statement string) proxy.Action {
		if strings.Contains(statement, "INTO ccdgen_progress /* share */") {
			shared.add(statement)
		}
		sides := 400
		if statement == "COMMIT" {
			sides = 40
		}
		roll := d.roll(sides)
		// A process that cannot sign on ends.
		if strings.HasPrefix(statement, "SET ") || strings.HasPrefix(statement, "SELECT") && !strings.Contains(statement, "FOR UPDATE") {
			return proxy.Action{}
		}
		return proxy.Action{Cut: roll == 0, DropReply: roll == 1}
	})
	for id, s := range c.Sites {
		c.Must(s.SetFaults(c.T.Context(), site.Faults{FailBefore: 0.002, FailAfter: 0.002, HalfDelete: 0.02, Seed: uint64(d.roll(1000))}))
		sim.SetHook(s.Path, func(_ context.Context, statement string, done bool) error {
			switch {
			case !strings.Contains(statement, "prune.sql"):
			case done:
				c.hasWhatHasLeft(id, strings.Fields(statement)[2])
			case d.roll(25) == 0:
				time.Sleep(700 * time.Millisecond)
			}
			return nil
		})
	}
	return shared
}

// changeAtRandom changes every table of some stores. A change that is lost shows at the end, since each also leaves a row that is never touched again.
func (c *chain) changeAtRandom(d *dice) {
	for range 2 {
		id := strconv.Itoa(1 + d.roll(len(c.Sites)))
		c.rows++
		sku, other := fmt.Sprint("K", d.roll(6)), fmt.Sprint("K", d.roll(6))
		script := []string{
			"UPDATE # SET QTY = QTY + 1 WHERE SKU = '" + sku + "';",
			"DELETE FROM # WHERE SKU = '" + sku + "';" + insert(sku),
			"DELETE FROM # WHERE SKU = '" + sku + "'; UPDATE # SET SKU = '" + sku + "' WHERE SKU = '" + other + "';",
		}[d.roll(3)]
		c.at(id, script+insert(fmt.Sprint("N", c.rows)))
	}
}

// hasWhatHasLeft fails the test if MySQL lacks one of those rows, though its change is no longer queued.
func (c *chain) hasWhatHasLeft(id, table string) {
	rows, err := c.Sites[id].Query(c.T.Context(), "SELECT SKU FROM "+table+" WHERE SKU LIKE 'N%' AND SKU NOT IN (SELECT SKU FROM CCDLIB."+table+")")
	if err != nil {
		c.T.Error(err)
	}
	has, err := c.DB.Cells("SELECT sku FROM "+table+" WHERE site_id = ?", id)
	if err != nil {
		c.T.Error(err)
	}
	for _, row := range rows {
		sku := strings.TrimSpace(row[0])
		if !slices.ContainsFunc(has, func(cells []sql.NullString) bool { return cells[0].String == sku }) {
			c.T.Errorf("the insert of %s into %s has left the queue of store %s, and MySQL lacks it", sku, table, id)
		}
	}
}
