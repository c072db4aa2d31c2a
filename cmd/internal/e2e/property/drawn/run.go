package drawn

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

var (
	seeds    = flag.Int("seeds", 18, "seeds for each pool, each of which gives a plain history and a shop's")
	onlySeed = flag.Int("seed", 0, "run only this history")
	only     = flag.String("only", "", "play only the projects whose name holds this, such as shop, plain or journal")
	mariaDB  = flag.Bool("mariadb", false, "use MariaDB even if MySQL is installed")
	shrink   = flag.Int("shrink", 150, "the most replays for cutting down a history that fails")
)

func flavor(t *testing.T) server.Flavor {
	if *mariaDB {
		return server.MariaDB
	}
	return rig.AnyProgram(t).Flavor
}

func (p *project) name() string {
	if p.isShop {
		return "shop," + strings.ReplaceAll(string(p.feed), " ", "-")
	}
	return "plain," + strings.ReplaceAll(string(p.feed), " ", "-")
}

func (p *project) isChosen() bool { return strings.Contains(p.name(), *only) }

// Programs are a project's generated jobs, before and after its change of config.
type Programs [2]*ccd.Project

// Run plays the histories of a pool, whose feeds take the seeds in turn.
func Run(t *testing.T, pool int, programs []Programs) {
	first, last := 1, *seeds
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}
	counts := &tally{counts: map[string]int{}}
	t.Cleanup(func() {
		fmt.Printf("pool %d: %s\n", pool, counts)
		for _, word := range []string{"ok", "fresh", "equal"} {
			if !t.Failed() && counts.counts["claims of "+word] == 0 {
				t.Errorf("no claim of %s was checked", word)
			}
		}
	})
	for i, p := range drawPool(pool) {
		if !p.isChosen() {
			continue
		}
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			var s *stage
			for seed := first; seed <= last; seed++ {
				if feeds[seed%len(feeds)] != p.feed {
					continue
				}
				if s == nil {
					s = newStage(t, p, pool, i, programs[i])
				}
				t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { s.test(t, seed, counts) })
			}
		})
	}
}

// test plays a seed's history. The first fault of each kind is cut down and printed in full.
func (s *stage) test(t *testing.T, seed int, counts *tally) {
	counts.add("histories")
	w := s.play(t, drawHistory(s.project, s.pool, seed), counts)
	if w.fault == nil {
		return
	}
	counts.add("failures")
	kind := w.fault.kind
	again := fmt.Sprintf("go test -C cmd/internal/e2e ./property/drawn -pool %d -seed %d -only %s -mariadb=%t", s.pool, seed, s.name(), *mariaDB)
	if s.shown[kind] {
		t.Fatalf("%s: %s\n%s", kind, w.fault.detail, again)
	}
	s.shown[kind] = true
	w.shrink(*shrink, func(h history) bool {
		replay := s.play(t, h, nil)
		same := replay.fault != nil && replay.fault.kind == kind
		if same {
			w = replay
		}
		return same
	})
	t.Fatalf("%s: %s\n%s\n\n%s", kind, w.fault.detail, again, w.report())
}

// report gives all that it takes to play a history again by hand.
func (w *world) report() string {
	return fmt.Sprintf("%s\n-- The history\n%s\n\n-- What happened\n%s-- %s", w.project, w.history, &w.diary, w.fault.kind)
}

// tally counts what the histories did and checked. A nil one counts nothing.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[what]++
}

func (t *tally) String() string {
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		parts = append(parts, fmt.Sprint(t.counts[what], " ", what))
	}
	return list(parts)
}
