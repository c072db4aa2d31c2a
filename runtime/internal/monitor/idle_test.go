package monitor

import (
	"testing"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

type scanning struct{ ccd.Capture }

func (scanning) Scans() {}

func TestATurnWithNothingNewIsNotRecorded(t *testing.T) {
	scanner := &ccd.Job{Spec: &ccd.Spec{Name: "item", Capture: scanning{}}}
	began := time.Now().Add(-time.Minute)
	for name, c := range map[string]struct {
		job      *ccd.Job
		result   ccd.Result
		recorded bool
		// idle is when the second such turn finds the job idle: never, now, or as of when it began.
		idle string
	}{
		"a notice that stands":   {job, ccd.Result{Warning: &ccd.Problem{Class: ccd.Notice, What: "added"}}, false, "now"},
		"an alert":               {job, ccd.Result{Warning: &ccd.Problem{Class: ccd.Alert, What: "gap"}}, true, "never"},
		"the middle of a scan":   {scanner, ccd.Result{Walked: 9, AsOf: began, More: true}, false, "never"},
		"the end of a scan":      {scanner, ccd.Result{Walked: 9, AsOf: began}, false, "began"},
		"a scan that finds rows": {scanner, ccd.Result{Changes: 1, Walked: 9, AsOf: began}, true, "never"},
		"a reconcile":            {job, ccd.Result{Walked: 9, AsOf: began}, true, "never"},
		"a throttle":             {job, ccd.Result{Throttled: "lag", Backlog: 500, More: true}, false, "never"},
	} {
		s := newSaved()
		for range 2 {
			s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: c.job, Result: c.result}}})
		}
		idle := "now"
		switch at := s.sites[0].Checks["item"].Idle; {
		case at.IsZero():
			idle = "never"
		case at.Equal(began):
			idle = "began"
		}
		if recorded := len(s.jobs) > 0; recorded != c.recorded || idle != c.idle {
			t.Errorf("%s: recorded is %t, and idle %s", name, recorded, idle)
		}
	}
}

func TestAThrottleHidesNoRowThatHasStoppedTheJob(t *testing.T) {
	for class, stays := range map[ccd.Class]bool{ccd.Data: true, ccd.Retry: false} {
		s := newSaved()
		s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Problem: &ccd.Problem{Class: class, What: "no"}}}})
		s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Result: ccd.Result{Throttled: "lag", Backlog: 500, More: true}}}})
		now := s.Recorder.jobs[subject{"1", "item"}]
		if (now.Fault.Class != "") != stays || !now.Stalled.IsZero() || !now.Fresh.IsZero() {
			t.Errorf("after a fault of class %v: %+v", class, now)
		}
	}
}
