package testbed

import (
	"errors"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/demo"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

func options(t *testing.T, app string) demo.Options {
	rig.AnyProgram(t)
	return demo.Options{Root: rig.Path(), App: app, Stores: 2, Duration: 2 * time.Second, Seed: 1, Out: t.Output()}
}

func TestExampleEndsEqual(t *testing.T) {
	o := options(t, rig.Binary(t, "cmd/retail"))
	if err := demo.Run(t.Context(), o); err != nil {
		t.Fatal(err)
	}
}

func TestFailsWhenTheAppDoesNothing(t *testing.T) {
	app, err := exec.LookPath("true")
	if err != nil {
		t.Fatal(err)
	}
	if err := demo.Run(t.Context(), options(t, app)); err == nil || !strings.Contains(err.Error(), "ended before it was told to") {
		t.Fatalf("got %v", err)
	}
}

// rehearsal takes a site down as the demo's output advises, and then ends the demo.
type rehearsal struct {
	t   *testing.T
	end chan struct{}
}

var advisedSite = regexp.MustCompile(`ccdsim fault (\S+)`)

func (r rehearsal) Write(line []byte) (int, error) {
	if advice := advisedSite.FindSubmatch(line); advice != nil {
		defer close(r.end)
		s, err := site.Open(string(advice[1]))
		if err == nil {
			err = errors.Join(s.SetFaults(r.t.Context(), site.Faults{Down: true}), s.Close())
		}
		if err != nil {
			r.t.Error(err)
		}
	}
	return r.t.Output().Write(line)
}

func TestADemoThatStaysOutlivesAnOutage(t *testing.T) {
	o := options(t, rig.Binary(t, "cmd/retail"))
	r := rehearsal{t, make(chan struct{})}
	o.Stay = r.end
	o.Out = r
	rig.Must(t, demo.Run(t.Context(), o))
}
