package testbed

import (
	"errors"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/chaos"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
)

func TestChaosInAShopsOwnTablesLosesNothing(t *testing.T) {
	t.Parallel()
	o, err := chaos.Options{
		Server: rig.AnyProgram(t), Changes: 3000, Faults: 20, Rounds: 2, Rate: 400,
		Outages: 6 * time.Second, StallAfter: 2 * time.Minute, Seed: 1, Out: t.Output(),
	}.ForWebShop(fixtures.Dir("webshop"))
	rig.Must(t, errors.Join(err, rig.CheckFixtures()))
	o.App = rig.Binary(t, o.Project)
	report, err := chaos.Run(t.Context(), o)
	rig.Must(t, err)
	t.Logf("\n%v", report)
	if report.Own[oracle.Stayed].Kept == 0 || report.Own[oracle.Unpaired].Kept == 0 {
		t.Errorf("the shop's own columns were not judged: %+v", report.Own)
	}
}
