package status

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploytest"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

const sites = `flows: [{name: mart, steps: [a.sql]}]
sites:
  - {id: S1, group: store, source: 'sim:1.db'}
  - {id: S2, group: store, source: 'sim:2.db'}
  - {id: F, group: kiosk, source: 'files:spool'}`

func TestNobodyIsSentToReadASiteWithoutADatabase(t *testing.T) {
	set := site.NewSet(deploytest.Load(t, sites), site.Target{})
	for _, c := range []struct {
		site     string
		restored bool
		state    monitor.State
		remedy   string
	}{
		{"S1", false, monitor.NotLoaded, "Run load"},
		{"F", false, monitor.NotLoaded, "load --declare --site F"},
		{"S1", true, monitor.NeedsRepair, "verify --repair"},
		{"F", true, monitor.NeedsRepair, "back from the archive"},
	} {
		s := set.Find(c.site)
		seen := map[*ccd.Job]int64{}
		if c.restored {
			seen[s.Jobs[0]] = 1
		}
		state := &outcome.SiteState{Progress: map[string]*ccd.Progress{}}
		got := Reader{Config: set.Config}.judgeSite(s, state, mysql.Runs{}, seen).Jobs[0]
		if got.State != c.state || !strings.Contains(got.Remedy, c.remedy) {
			t.Errorf("%+v: got %s: %s", c, got.State, got.Remedy)
		}
	}
}

func TestATaskShowsWithTheJobsThatItConcerns(t *testing.T) {
	set := site.NewSet(deploytest.Load(t, sites), site.Target{})
	failures := []mysql.Failure{
		{Task: mysql.Task{Kind: monitor.Flow, Name: "mart"}},
		{Task: mysql.Task{Kind: monitor.Flow, Name: "removed"}},
		{Task: mysql.Task{Kind: monitor.Export, Name: "out", Site: "S1", Table: "sale"}},
	}
	for want, sel := range map[string]site.Selection{
		"[flow mart export out]": {},
		"[flow mart]":            {Sites: []string{"S2"}},
		"[export out]":           {Tables: []string{"sale"}},
		"[]":                     {Sites: []string{"F"}},
	} {
		chosen, err := set.Selected(sel)
		var got []string
		for _, s := range judgeTasks(set.Config, chosen, failures) {
			got = append(got, s.Task)
		}
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%+v: got %v, %v", sel, got, err)
		}
	}
}

type taskLog struct{ stored string }

func (l *taskLog) Failed(_ context.Context, _ mysql.Task, p *ccd.Problem) error {
	l.stored = p.Error()
	return nil
}

func (l *taskLog) Recovered(context.Context, mysql.Task) error {
	l.stored = "recovered"
	return nil
}

func TestOnlyAnEndedTaskIsRecorded(t *testing.T) {
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx     context.Context
		outcome error
		want    string
	}{
		{t.Context(), nil, "recovered"},
		{t.Context(), errors.New("full"), "full. Correct the cause, and run the flow again"},
		{t.Context(), &ccd.Problem{Table: "sale", What: "caf\xe9", Remedy: "Wait"}, "caf?. Wait"},
		{t.Context(), &ccd.Problem{Class: ccd.Stale}, ""},
		{interrupted, nil, ""},
	} {
		var store taskLog
		RecordTask(c.ctx, &store, slog.New(slog.DiscardHandler), mysql.Task{Kind: monitor.Flow}, c.outcome)
		if store.stored != c.want {
			t.Errorf("%v: stored %q, want %q", c.outcome, store.stored, c.want)
		}
	}
}
