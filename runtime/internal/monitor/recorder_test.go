package monitor

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

var job = &ccd.Job{Spec: &ccd.Spec{Name: "item"}}

// saved is a Recorder that keeps what it last stored.
type saved struct {
	*Recorder
	log   strings.Builder
	sites []outcome.SiteRecord
	jobs  []outcome.JobRecord
	fault error
}

func newSaved() *saved {
	s := &saved{}
	s.Recorder = &Recorder{Log: slog.New(slog.NewTextHandler(&s.log, nil)), Overdue: time.Minute,
		Save: func(_ context.Context, sites []outcome.SiteRecord, jobs []outcome.JobRecord) error {
			s.sites, s.jobs = sites, jobs
			return s.fault
		}}
	return s
}

func (s *saved) poll(p ccd.Poll) {
	p.Site, p.Started = &ccd.Site{ID: "1"}, time.Now()
	s.Observe(&p)
	_ = s.Flush(context.Background())
}

func TestAJobIsBehindSinceItLastKeptUp(t *testing.T) {
	s := newSaved()
	behind := func(lag time.Duration) ccd.Turn {
		return ccd.Turn{Job: job, Result: ccd.Result{Changes: 5, Backlog: 9, Lag: lag, More: true}}
	}
	for i, step := range []struct {
		turn ccd.Turn
		want time.Duration
	}{
		{behind(time.Hour), time.Hour},
		{behind(10 * time.Minute), time.Hour},
		{ccd.Turn{Job: job, Problem: &ccd.Problem{What: "no"}}, time.Hour},
		{behind(time.Second), 0},
		{behind(5 * time.Minute), 5 * time.Minute},
		{ccd.Turn{Job: job}, 0},
	} {
		s.poll(ccd.Poll{Turns: []ccd.Turn{step.turn}})
		since := s.jobs[0].BehindSince
		if since.IsZero() != (step.want == 0) || step.want > 0 && time.Since(since).Round(time.Minute) != step.want {
			t.Errorf("step %d: behind since %v, want for %v", i, since, step.want)
		}
	}
}

func TestAJobIsNotBehindSinceBeforeItWasIdle(t *testing.T) {
	s := newSaved()
	s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Result: ccd.Result{Walked: 1, AsOf: time.Now().Add(-time.Hour)}}}})
	s.poll(ccd.Poll{Idle: []*ccd.Job{job}})
	s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Result: ccd.Result{Changes: 5, Backlog: 9, More: true}}}})
	if since := s.jobs[0].BehindSince; !since.IsZero() {
		t.Errorf("behind since %v", since)
	}
}

func TestAJobThatKeepsFailingDoesNotRepeatItsWarning(t *testing.T) {
	s := newSaved()
	failed := ccd.Turn{Job: job, Problem: &ccd.Problem{What: "no"}, Result: ccd.Result{Warning: &ccd.Problem{Class: ccd.Notice, What: "taken over"}}}
	for range 3 {
		s.poll(ccd.Poll{Turns: []ccd.Turn{failed}})
	}
	if strings.Count(s.log.String(), "taken over") != 1 {
		t.Error(s.log.String())
	}
}

func TestWhatATurnCountsAs(t *testing.T) {
	for name, c := range map[string]struct {
		turn                      ccd.Turn
		succeeded, fresh, stalled bool
	}{
		"drained":                {ccd.Turn{}, true, true, false},
		"a backlog":              {ccd.Turn{Result: ccd.Result{Changes: 5, Backlog: 9, Lag: time.Hour, More: true}}, true, true, false},
		"a backlog of no age":    {ccd.Turn{Result: ccd.Result{Changes: 5, Backlog: 9, More: true}}, true, false, false},
		"a walk":                 {ccd.Turn{Result: ccd.Result{Walked: 5, More: true}}, true, false, false},
		"keys wait":              {ccd.Turn{Result: ccd.Result{Waiting: 1}}, true, false, false},
		"needs repair":           {ccd.Turn{Result: ccd.Result{NeedsRepair: true}}, true, false, false},
		"another process has it": {ccd.Turn{Result: ccd.Result{More: true}}, false, false, true},
		"a fault":                {ccd.Turn{Problem: &ccd.Problem{What: "no"}}, false, false, false},
	} {
		s := newSaved()
		c.turn.Job = job
		s.poll(ccd.Poll{Turns: []ccd.Turn{c.turn}})
		if r := s.jobs[0]; r.Succeeded.IsZero() == c.succeeded || r.Fresh.IsZero() == c.fresh || r.Stalled.IsZero() == c.stalled || c.fresh && time.Since(r.Fresh) < c.turn.Lag {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestOnlyNewsIsStoredAndNothingIsLost(t *testing.T) {
	s := newSaved()
	empty := ccd.Poll{Turns: []ccd.Turn{{Job: job}}}
	s.poll(empty)
	if s.poll(empty); len(s.jobs) > 0 || !s.sites[0].Checks["item"].Clear {
		t.Errorf("a second empty turn stored %+v and %+v", s.sites, s.jobs)
	}
	if s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Result: ccd.Result{Paused: true}}}}); len(s.jobs) > 0 || s.sites[0].Checks["item"] != (outcome.Check{}) {
		t.Errorf("a paused turn stored %+v and %+v", s.sites, s.jobs)
	}
	s.fault = errors.New("away")
	s.poll(empty)
	s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Problem: &ccd.Problem{What: "no"}}}})
	s.fault = nil
	if s.poll(ccd.Poll{}); len(s.jobs) != 1 || s.jobs[0].Fault.Text != "no" || s.sites[0].Checks["item"].Clear {
		t.Errorf("once MySQL was back, it got %+v and %+v", s.sites, s.jobs)
	}
}

func TestRepeatsAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSaved()
		for i := range 1000 {
			s.Observe(&ccd.Poll{Site: &ccd.Site{ID: strconv.Itoa(i % 500)}, Started: time.Now(), Problem: &ccd.Problem{What: "away"}})
		}
		time.Sleep(repeatWindow)
		if err := s.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		if log := s.log.String(); strings.Count(log, "\n") != repeatLimit+1 || !strings.Contains(log, "repeats_not_logged=480") {
			t.Error(log)
		}
	})
}

func TestWedgedTakesADuePollThatNeverEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 10 * time.Minute
		s := newSaved()
		for range 60 {
			s.poll(ccd.Poll{Problem: &ccd.Problem{What: "down"}, Next: map[string]time.Time{"item": time.Now().Add(time.Minute)}})
			if time.Sleep(time.Minute); s.Wedged(limit) {
				t.Fatal("a site that is down wedges the process")
			}
		}
		s.poll(ccd.Poll{Next: map[string]time.Time{"item": time.Now().Add(24 * time.Hour)}})
		if time.Sleep(24 * time.Hour); s.Wedged(limit) {
			t.Error("a long wait wedges the process")
		}
		if time.Sleep(limit + time.Second); !s.Wedged(limit) {
			t.Error("a poll that never came goes unnoticed")
		}
	})
}

func TestALongTurnThatWorksIsNeitherWedgedNorLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 10 * time.Minute
		s := newSaved()
		for _, turn := range []string{"first", "second"} {
			for range 100 {
				s.Answered("1", []*ccd.Job{job}, true)
				time.Sleep(30 * time.Second)
				if err := s.Flush(t.Context()); err != nil || s.Wedged(limit) || !s.sites[0].Checks["item"].Due.After(time.Now()) {
					t.Fatalf("in the %s turn: %v, %+v", turn, err, s.sites)
				}
			}
			if time.Sleep(limit); !s.Wedged(limit) {
				t.Errorf("the %s turn hangs unnoticed", turn)
			}
			s.poll(ccd.Poll{Next: map[string]time.Time{"item": time.Now()}})
			time.Sleep(time.Second)
		}
	})
}

func TestAFallingBacklogIsProgress(t *testing.T) {
	s := newSaved()
	for _, c := range []struct {
		backlog int64
		stalled bool
	}{{900, true}, {600, false}, {300, false}, {300, true}, {400, true}, {0, true}} {
		s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Result: ccd.Result{Backlog: c.backlog, More: true}}}})
		if r := s.jobs[0]; r.Stalled.IsZero() == c.stalled || !r.Fresh.IsZero() {
			t.Errorf("at %d: got %+v", c.backlog, r)
		}
	}
}

func TestABusyJobsChangesAreRecordedOnlyNowAndThen(t *testing.T) {
	for silence, renewal := range map[time.Duration]time.Duration{0: time.Minute, time.Hour: time.Minute, time.Minute: 6 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := newSaved()
			s.Silences = map[string]time.Duration{"1": silence}
			records := 0
			for range 120 {
				s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Result: ccd.Result{Changes: 3, Lag: time.Second}}}})
				if check := s.sites[0].Checks["item"]; !check.Clear || !check.Idle.Equal(time.Now()) {
					t.Fatalf("a drained job is not fresh: %+v", check)
				}
				records += len(s.jobs)
				time.Sleep(time.Second)
			}
			if want := int(2 * time.Minute / renewal); records != want {
				t.Errorf("silent after %v: %d records, want %d", silence, records, want)
			}
			s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Result: ccd.Result{Changes: 3}}}})
			s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Result: ccd.Result{Changes: 3, Waiting: 1}}}})
			if len(s.jobs) != 1 || s.sites[0].Checks["item"].Clear {
				t.Errorf("a key that waits stored %+v and %+v", s.sites, s.jobs)
			}
		})
	}
}

func TestNobodyIsSentToVerifyASiteWithoutADatabase(t *testing.T) {
	s := newSaved()
	s.poll(ccd.Poll{Turns: []ccd.Turn{{Job: job, Result: ccd.Result{NeedsRepair: true}}}})
	if log := s.log.String(); !strings.Contains(log, "needs repair") || strings.Contains(log, "verify") {
		t.Error(log)
	}
}

func TestAHangIsStoredWithinSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSaved()
		stop := make(chan struct{})
		time.AfterFunc(6500*time.Millisecond, func() { close(stop) })
		s.Save = func(_ context.Context, sites []outcome.SiteRecord, _ []outcome.JobRecord) error {
			s.sites = append(s.sites, sites...)
			return nil
		}
		s.Asking("1")
		s.Run(t.Context(), stop)
		if len(s.sites) != 1 || s.sites[0].Fault != noAnswer {
			t.Errorf("got %+v", s.sites)
		}
	})
}
