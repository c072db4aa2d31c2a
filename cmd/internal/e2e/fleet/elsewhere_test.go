package fleet

import (
	"syscall"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

func TestAMissingShardShowsInTheMetricsOfTheOthers(t *testing.T) {
	t.Parallel()
	const unpolled = "ccdgen_sites_not_polled"
	f := newFixture(t, 2, "interval: 100ms\nstall_after: 1s")
	first := f.start("--site", "1")
	f.becomes("2/stkbal", "not polled")
	f.reports(first, unpolled, 1)

	// A site that is down is polled all the same, until its process dies too.
	f.must(f.store(2).SetFaults(t.Context(), site.Faults{Down: true}))
	second := f.start("--site", "2")
	f.becomes("2/stkbal", "unreachable")
	f.reports(first, unpolled, 0)
	_ = second.End(syscall.SIGKILL)
	f.reports(first, unpolled, 1)
}
