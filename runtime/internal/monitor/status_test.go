package monitor

import (
	"slices"
	"testing"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

func TestWhenAJobIsNotPolled(t *testing.T) {
	now := time.Now()
	old := now.Add(-time.Hour)
	for name, c := range map[string]struct {
		check  outcome.Check
		limits Limits
		late   bool
	}{
		"just set up":            {outcome.Check{}, Limits{Every: time.Second}, false},
		"only ever run once":     {outcome.Check{Idle: old}, Limits{Every: time.Second}, false},
		"shards are starting":    {outcome.Check{}, Limits{Every: time.Second, Running: now}, false},
		"its shard is missing":   {outcome.Check{}, Limits{Every: time.Second, Running: old}, true},
		"just run once, by hand": {outcome.Check{Idle: now}, Limits{Every: time.Second, Running: old}, false},
		"its run has died":       {outcome.Check{Idle: now, Due: old}, Limits{Every: time.Second}, true},
		"made manual since":      {outcome.Check{Due: old}, Limits{Manual: true, Running: old}, false},
	} {
		c.limits.Stall = time.Minute
		site := &outcome.SiteState{SiteRecord: outcome.SiteRecord{Checks: map[string]outcome.Check{"item": c.check}}}
		if state := Judge(site, job.Spec, c.limits).State; (state == "not polled") != c.late {
			t.Errorf("%s: got %s", name, state)
		}
	}
}

func TestAJoinedJobListsItsTables(t *testing.T) {
	tables := []*ccd.Table{{Name: "head"}, {Name: "line"}}
	joined := Judge(&outcome.SiteState{}, &ccd.Spec{Name: "orders", Tables: tables}, Limits{})
	single := Judge(&outcome.SiteState{}, &ccd.Spec{Name: "head", Tables: tables[:1]}, Limits{})
	if !slices.Equal(joined.Tables, []string{"head", "line"}) || single.Tables != nil {
		t.Errorf("got %v and %v", joined.Tables, single.Tables)
	}
}
