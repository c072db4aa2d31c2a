package monitor

import (
	"fmt"
	"testing"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// plain has no table, and so counts as loaded.
var plain = &ccd.Spec{Name: "item"}

func siteWith(check outcome.Check) *outcome.SiteState {
	return &outcome.SiteState{SiteRecord: outcome.SiteRecord{Checks: map[string]outcome.Check{"item": check}}}
}

// nightly is a cron schedule that comes at that time, and every 24 hours.
func nightly(at time.Time) func(time.Time) time.Time {
	return func(after time.Time) time.Time {
		next := at.Add(-72 * time.Hour)
		for !next.After(after) {
			next = next.Add(24 * time.Hour)
		}
		return next
	}
}

func TestAJobIsMarkedByItsSchedule(t *testing.T) {
	now := time.Now()
	ago := func(d time.Duration) time.Time { return now.Add(-d) }
	const day = 24 * time.Hour
	due, live := now.Add(time.Minute), ago(3*day)
	night := nightly(ago(time.Hour))
	for name, c := range map[string]struct {
		check      outcome.Check
		limits     Limits
		quietUntil time.Time
		want       string
	}{
		"a clock that is a little behind":  {outcome.Check{Idle: ago(time.Hour + time.Millisecond), Due: now.Add(day)}, Limits{Next: night}, time.Time{}, "[on time] true"},
		"a long nightly scan":              {outcome.Check{Idle: ago(day + time.Hour), Due: due}, Limits{Next: night, IsPolled: true}, time.Time{}, "[on time] true"},
		"one that has taken a whole day":   {outcome.Check{Idle: ago(2*day + time.Hour), Due: due}, Limits{Next: night, IsPolled: true}, time.Time{}, "[late] true"},
		"a nightly job that nobody polls":  {outcome.Check{Idle: ago(day + time.Hour), Due: due}, Limits{Next: night}, time.Time{}, "[late] true"},
		"quiet hours have just ended":      {outcome.Check{Idle: ago(8 * time.Hour), Due: due}, Limits{Every: time.Second, Running: live}, ago(time.Second), "[on time] true"},
		"quiet hours ended a while ago":    {outcome.Check{Idle: ago(8 * time.Hour), Due: due}, Limits{Every: time.Second, Running: live}, ago(time.Minute), "[late] true"},
		"a manual job":                     {outcome.Check{Idle: ago(30 * day)}, Limits{Manual: true, Running: live}, time.Time{}, "[not known] true"},
		"run --once, half a minute ago":    {outcome.Check{Idle: ago(30 * time.Second)}, Limits{Every: time.Second}, time.Time{}, "[on time] false"},
		"run --once, and nothing for long": {outcome.Check{Idle: ago(day)}, Limits{Every: time.Second}, time.Time{}, "[not known] true"},
	} {
		c.limits.Stall = time.Minute
		site := siteWith(c.check)
		site.QuietUntil = c.quietUntil
		s := Judge(site, plain, c.limits)
		if got := fmt.Sprint(s.Marks, s.BacklogStale); got != c.want {
			t.Errorf("%s: the marks, and whether the backlog is stale: got %s, want %s", name, got, c.want)
		}
	}
}

func TestASitesFaultIsNoOlderThanItsLastAnswer(t *testing.T) {
	now := time.Now()
	site := siteWith(outcome.Check{Idle: now.Add(-12 * time.Hour)})
	site.Checks["stock"] = outcome.Check{Idle: now.Add(-time.Minute)}
	site.Fault = outcome.Fault{Class: ccd.Reconnect.String(), Text: "down"}
	if s := Judge(site, plain, Limits{Every: 24 * time.Hour}); s.State != Unreachable || time.Since(s.Since) > time.Hour {
		t.Errorf("got %+v", s)
	}
}

func TestErrorsOfOtherNumbersAreOtherCauses(t *testing.T) {
	stopped := func(site, text string) Status { return Status{Site: site, State: Stopped, Error: text} }
	found := causesOf([]Status{stopped("1", "line 7: MySQL error 1264"), stopped("2", "line 9: MySQL error 1264"), stopped("3", "line 7: MySQL error 1406")})
	if len(found) != 2 || len(found[0].Sites) != 2 {
		t.Errorf("got %d causes, the first at %v", len(found), found[0].Sites)
	}
}

func TestQuietHoursLeaveABrokenJobItsLag(t *testing.T) {
	site := siteWith(outcome.Check{Idle: time.Now().Add(-48 * time.Hour)})
	site.QuietUntil = time.Now().Add(time.Hour)
	site.Progress = map[string]*ccd.Progress{"item": {Rewound: true}}
	if s := Judge(site, plain, Limits{Every: time.Second}); *s.judgedLag < 47*3600 {
		t.Errorf("a job that is %s has a lag of %v s", s.State, *s.judgedLag)
	}
}

func TestANightlyScanAddsToItsSitesLagOnlyOnceItIsLate(t *testing.T) {
	now := time.Now()
	atWork := outcome.Check{Idle: now.Add(-25 * time.Hour), Due: now.Add(time.Minute)}
	throttled := atWork
	throttled.Throttled = "a replica lags"
	for name, c := range map[string]struct {
		check    outcome.Check
		isPolled bool
		fault    outcome.Fault
		hours    int
	}{
		"at work":       {atWork, true, outcome.Fault{}, 0},
		"throttled":     {throttled, true, outcome.Fault{}, 1},
		"unreachable":   {atWork, true, outcome.Fault{Class: ccd.Reconnect.String()}, 1},
		"nobody has it": {atWork, false, outcome.Fault{}, 1},
	} {
		site := siteWith(c.check)
		site.Fault = c.fault
		s := Judge(site, plain, Limits{Next: nightly(now.Add(-time.Hour)), Stall: time.Minute, IsPolled: c.isPolled})
		if int(*s.judgedLag/3600) != c.hours || s.LateSeconds != *s.judgedLag || *s.LagSeconds < 25*3600 {
			t.Errorf("%s: of a lag of %v s, %v count and %v are late", name, *s.LagSeconds, *s.judgedLag, s.LateSeconds)
		}
	}
}

func TestAJobThatFallsBehindSaysSinceWhen(t *testing.T) {
	now := time.Now()
	site := siteWith(outcome.Check{Due: now.Add(time.Minute)})
	site.Jobs = map[string]outcome.JobRecord{"item": {Succeeded: now, Fresh: now.Add(-time.Hour), Backlog: 9000}}
	found := causesOf([]Status{Judge(site, plain, Limits{Every: time.Second})})
	if len(found) != 1 {
		t.Fatalf("got %d causes", len(found))
	}
	if c := found[0]; c.State != Behind || c.Text == "" || now.Sub(c.Since).Round(time.Minute) != time.Hour {
		t.Errorf("got %+v", c)
	}
}
