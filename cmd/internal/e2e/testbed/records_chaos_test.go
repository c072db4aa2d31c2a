package testbed

import (
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/chaos"
)

func TestChaosAmongRecordsAndMembersLosesNothing(t *testing.T) {
	t.Parallel()
	program := rig.AnyProgram(t)
	rig.Must(t, rig.CheckFixtures())
	project := fixtures.Dir("records")
	report, err := chaos.Run(t.Context(), chaos.Options{
		Project: project, App: rig.Binary(t, project), Server: program,
		Stores: 2, Changes: 3000, Faults: 20, Rounds: 1, Rate: 400,
		Outages: 6 * time.Second, StallAfter: 2 * time.Minute, Seed: 1, Out: t.Output(),
	})
	rig.Must(t, err)
	t.Logf("\n%v", report)
	for f, n := range report.Faults {
		if n == 0 && chaos.Fault(f).MovesRecords() {
			t.Errorf("never struck: %v", chaos.Fault(f))
		}
	}
	if min(report.Changes.Twins, report.Numbered, report.ByMember, report.Scanned) == 0 {
		t.Error("the run lacks duplicates, record numbers, members or scans")
	}
}
