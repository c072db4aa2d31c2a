package ccd

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestRowsAreKeptOnlyIfAPollWillSoonPruneThem(t *testing.T) {
	for name, c := range map[string]struct {
		interval, quietIn, want time.Duration
	}{
		"a short interval":  {2 * time.Second, time.Hour, 2 * time.Second},
		"a long interval":   {10 * time.Second, time.Hour, 0},
		"quiet hours ahead": {2 * time.Second, 18 * time.Second, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(c.interval, 1, "a")
			p := w.Pollers[0]
			p.Quiet = func(now time.Time) (from, until time.Time) { return now.Add(c.quietIn), never }
			w.plan(time.Now())
			if got := p.keepingInterval(0, &queueHead{}); got != c.want {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
			}
		})
	}
}
