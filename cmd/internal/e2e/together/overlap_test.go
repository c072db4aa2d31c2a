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
	"regexp"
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

// Two real processes run the same jobs, and are killed. The first begins each round alone, and so keeps rows and
// prunes without the lock when the second joins it. Replies are lost at both ends, and some prunes are slow.
// A reconcile could hide a loss, so what has left a queue is checked at each prune too.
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
	// A job counts as busy only if its polls keep to their interval, also on a slow machine.
	c.Settings = "interval: 300ms\n"
	c.App(0, "run --once")
	// A socket's path must be short.
	dir, err := os.MkdirTemp("", "sites")
	c.Must(err)
	defer func() { c.Must(os.RemoveAll(dir)) }()
	sites, err := remote.Serve(c.T.Context(), filepath.Join(dir, "socket"))
	c.Must(err)
	closeSites := sync.OnceValue(sites.Close)
	defer func() { _ = closeSites() }() // for a test that ends early
	shared, kept := c.beFaulty(d)

	processes := make([]*rig.Process, len(programs))
	kill := make([]context.CancelFunc, len(programs))
	start := func(i int) {
		var ctx context.Context
		ctx, kill[i] = context.WithCancel(c.T.Context())
		processes[i] = rig.App{Binary: programs[i], Env: []string{sites.Env()}}.Start(ctx, "--deploy", c.File, "run", "--listen", "off")
	}
	end := func(i int) {
		kill[i]()
		processes[i].Wait()
	}
	trade := func() {
		for range 8 {
			c.changeAtRandom(d)
			time.Sleep(time.Duration(d.roll(150)) * time.Millisecond)
		}
	}
	for round := 0; round < 3 || shared.count() < 30 || kept.count() < 3; round++ {
		if round == 30 {
			c.T.Fatalf("only %d transactions were shared, and %d commits added to kept rows", shared.count(), kept.count())
		}
		start(0)
		for before, n := kept.count(), 0; n < 5 && kept.count() == before; n++ {
			trade()
		}
		start(1)
		trade()
		i := d.roll(len(programs))
		end(i)
		start(i)
		trade()
		end(0)
		end(1)
	}
	c.Must(closeSites())

	c.link.SetRule(nil)
	for _, s := range c.Sites {
		c.Must(s.SetFaults(c.T.Context(), site.Faults{}))
		sim.SetHook(s.Path, nil)
	}
	c.App(0, "run --once")
	c.Equal()
}

// beFaulty lists the shared transactions, and the commits that have followed another of their job with no prune between.
func (c *chain) beFaulty(d *dice) (shared, kept *sent) {
	shared, kept = &sent{}, &sent{}
	savedRow := regexp.MustCompile(`\('(\d+)', '(\w+)', (\d+), 1, `)
	// unpruned holds the version of each job's last shared commit, until a prune is begun.
	var unpruned sync.Map
	c.link.SetRule(func(statement string) proxy.Action {
		if strings.Contains(statement, "INTO ccdgen_progress /* share */") {
			shared.add(statement)
			for _, row := range savedRow.FindAllStringSubmatch(statement, -1) {
				version, _ := strconv.Atoi(row[3])
				if last, is := unpruned.Swap(row[1]+row[2], version); is && last == version-1 {
					kept.add(statement)
				}
			}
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
			if !strings.Contains(statement, "prune.sql") {
				return nil
			}
			table := strings.Fields(statement)[2]
			unpruned.Delete(id + table)
			switch {
			case done:
				c.hasWhatHasLeft(id, table)
			case d.roll(25) == 0:
				time.Sleep(700 * time.Millisecond)
			}
			return nil
		})
	}
	return shared, kept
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
		if id == "1" && d.roll(10) > 0 {
			// Its rows can be kept.
			script = "UPDATE # SET QTY = QTY + 1 WHERE SKU = 'A';"
		}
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
