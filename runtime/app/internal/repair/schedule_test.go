package repair

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploytest"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/feed/scan"
)

// verifyLog stands for MySQL and for two sites that first ran at began, and take ten minutes each to verify.
type verifyLog struct {
	sites    []*site.Site
	began    time.Time
	last     map[string]map[string]time.Time
	verifies []string
	// away and failing hold, by site, for how long it cannot be verified, and for how long its verify fails.
	away, failing map[string]time.Duration
}

func newVerifyLog(t *testing.T) *verifyLog {
	c := deploytest.Load(t, "sites: [{id: A, group: store, source: 'sim:a'}, {id: B, group: store, source: 'sim:b'}, {id: C, group: kiosk, source: 'files:c'}]")
	l := &verifyLog{sites: site.NewSet(c, site.Target{}).All, began: time.Now(), last: map[string]map[string]time.Time{}}
	for _, s := range l.sites {
		l.note(s)
	}
	return l
}

func (l *verifyLog) note(s *site.Site) {
	l.last[s.ID] = map[string]time.Time{}
	for _, j := range s.Jobs {
		l.last[s.ID][j.Spec.Name] = time.Now()
	}
}

func (l *verifyLog) verify(ctx context.Context, s *site.Site) (failed bool, err error) {
	started := time.Since(l.began)
	select {
	case <-ctx.Done():
		return false, nil
	case <-time.After(10 * time.Minute):
	}
	l.verifies = append(l.verifies, fmt.Sprint(s.ID, " ", started))
	if started < l.failing[s.ID] {
		return true, nil
	}
	l.note(s)
	return false, nil
}

// run is a process with verify_every: 24h that lives for so long.
func (l *verifyLog) run(t *testing.T, life time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), life)
	defer cancel()
	schedule := &verifySchedule{
		every: 24 * time.Hour, sites: l.sites, log: slog.New(slog.DiscardHandler), verify: l.verify,
		lastVerified: func(context.Context) (map[string]map[string]time.Time, error) { return l.last, nil },
		verifiable: func(_ context.Context, due []*site.Site) ([]*site.Site, error) {
			return slices.DeleteFunc(due, func(s *site.Site) bool { return time.Since(l.began) < l.away[s.ID] }), nil
		},
	}
	schedule.run(ctx)
}

func (l *verifyLog) want(t *testing.T, want string) {
	t.Helper()
	if got := fmt.Sprint(l.verifies); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestANightlyRestartLeavesTheVerifyDaily(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newVerifyLog(t)
		for range 3 {
			l.run(t, 23*time.Hour)
			time.Sleep(time.Hour)
		}
		l.want(t, "[A 24h1m0s B 24h11m0s A 48h11m0s B 48h22m0s]")
	})
}

func TestARoundThatWasCutShortGoesOnWithTheLongestOverdue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newVerifyLog(t)
		for range 2 {
			time.Sleep(25 * time.Hour)
			l.run(t, 15*time.Minute)
		}
		l.want(t, "[A 25h1m0s B 50h16m0s]")
	})
}

func TestASiteThatMissesItsVerifyIsNotPutOffForADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newVerifyLog(t)
		l.failing = map[string]time.Duration{"A": 25 * time.Hour}
		l.away = map[string]time.Duration{"B": 26 * time.Hour}
		l.run(t, 40*time.Hour)
		l.want(t, "[A 24h0m0s A 25h10m0s B 26h0m0s]")
	})
}

func TestAScanIsNotVerifiedOnTheSchedule(t *testing.T) {
	if isWorthVerifying(&ccd.Job{Spec: &ccd.Spec{Capture: &scan.Capture{}}}, nil) || !isWorthVerifying(&ccd.Job{Spec: &ccd.Spec{}}, nil) {
		t.Error("only a scan is to be passed by")
	}
}
