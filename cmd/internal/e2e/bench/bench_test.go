package main

import (
	"bytes"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// Every side of every contest has to give the right checksum. The times are not judged.
func TestContestsGiveRightResults(t *testing.T) {
	if _, err := server.Find(server.MySQL); err != nil {
		t.Skip(err)
	}
	var out bytes.Buffer
	l := &lab{out: &out, rounds: 2, scale: 0.01}
	if err := l.run(t.Context(), []string{"apply", "hot", "order", "shop", "guest", "load", "stores", "quarter", "journal"}); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	if bars := bytes.Count(drawChart(l.contests), []byte(">ccdgen<")); bars != 6 {
		t.Errorf("the chart has %d bars for ccdgen, want 6", bars)
	}
	rig.Contains(t, out.String(), "the shop alone", "the shop beside the catch-up", "deadlocks", "by the journal", "99% in")
}
