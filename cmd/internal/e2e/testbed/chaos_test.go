package testbed

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/chaos"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/demo"
)

// example is a short run of the retail example.
func example(t *testing.T) chaos.Options {
	program := rig.AnyProgram(t)
	judge, err := demo.Oracle(rig.Path())
	rig.Must(t, err)
	return chaos.Options{
		Project: rig.Path(), App: rig.Binary(t, "cmd/retail"), Judge: judge, MySQLScript: rig.ReadFile(t, rig.Path("schemas/web.sql")), Server: program,
		Stores: 5, Changes: 10_000, Faults: 60, Rounds: 2, Rate: 1500,
		Outages: 6 * time.Second, StallAfter: 3 * time.Minute, Seed: 1, Out: t.Output(),
	}
}

func TestExampleLosesNothing(t *testing.T) {
	o := example(t)
	report, err := chaos.Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("\n%v", report)
	for f, n := range report.Faults {
		if n == 0 && chaos.Fault(f) != chaos.ReceiverChanged && chaos.Fault(f) != chaos.JournalCached && !chaos.Fault(f).MovesRecords() { // the example has no such tables
			t.Errorf("never struck: %v", chaos.Fault(f))
		}
	}
	if report.Changes.Total() < o.Changes || report.Faults.Total() < o.Faults || report.Rows == 0 {
		t.Error("the run did less than it was asked to")
	}
	// The workload waits behind a full queue, so this holds on a slow machine too.
	if share := report.Applied(); share < 0.4 {
		t.Errorf("only %.2f of the changes were applied under the faults", share)
	}
}

func TestFailsWhenAProcessEndsByItself(t *testing.T) {
	o := example(t)
	// The second process exits at once.
	script := fmt.Sprintf("#!/bin/sh\ncase \"$2\" in */b.yaml) exit 0;; esac\nexec %q \"$@\"\n", o.App)
	o.App = filepath.Join(t.TempDir(), "retail.sh")
	if err := os.WriteFile(o.App, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := chaos.Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "process b: it ended by itself") {
		t.Fatalf("got %v", err)
	}
}
