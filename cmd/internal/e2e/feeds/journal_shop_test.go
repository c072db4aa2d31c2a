package feeds

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	shopjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/journal/shop/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

// journalShop is a deployment of the one site 1.
type journalShop struct {
	*rig.Rig
	// reconciles counts those that began, each of which could hide a fault of the feed.
	reconciles *atomic.Int64
}

// journalProject is new each time, since some tests change its jobs.
func journalProject() rig.Project {
	return fixtures.Project("journal/shop", shopjobs.Project(shopjobs.Hooks{}))
}

func newJournalShop(t *testing.T) *journalShop {
	return newShopOf(t, journalProject())
}

func newShopOf(t *testing.T, project rig.Project) *journalShop {
	t.Parallel()
	s := &journalShop{rig.New(t, project, rig.MySQL(t)), new(atomic.Int64)}
	if _, err := os.Stat(filepath.Join(project.Dir, "schemas", "web.sql")); err == nil {
		s.Must(s.DB.CreateOwnTables(t.Context(), project.Dir))
	}
	s.AddSite("1", "store")
	sim.SetHook(s.Site.Path, func(_ context.Context, statement string, done bool) error {
		if done && strings.Contains(statement, "walk_first.sql") {
			s.reconciles.Add(1)
		}
		return nil
	})
	t.Cleanup(func() { sim.SetHook(s.Site.Path, nil) })
	s.App(0, "setup")
	return s
}

// contacted has made first contact.
func contacted(t *testing.T) *journalShop {
	return newJournalShop(t).contact()
}

func (s *journalShop) contact() *journalShop {
	s.sync()
	s.reconciles.Store(0)
	return s
}

func (s *journalShop) sync() {
	s.T.Helper()
	s.App(0, "run --once")
}

// equal asks the oracle, and wants so many reconciles since the last time.
func (s *journalShop) equal(reconciles int64) {
	s.T.Helper()
	s.Equal()
	if got := s.reconciles.Swap(0); got != reconciles {
		s.T.Errorf("%d reconciles, want %d", got, reconciles)
	}
}
