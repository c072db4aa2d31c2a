package ccd

import (
	"testing"
	"time"
)

func TestEndlessDoubtCostsFewReconciles(t *testing.T) {
	const reconcileTakes = 10 * time.Minute
	var part TableProgress
	var ends time.Time
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	reconciles := func(doubtEvery time.Duration) (n int) {
		for passed := time.Duration(0); passed < 24*time.Hour; passed += time.Minute {
			now = now.Add(time.Minute)
			if part.Walk != nil && !now.Before(ends) {
				part.Walk = nil
				part.rest(now)
			}
			if passed%doubtEvery == 0 {
				part.doubt(now)
			}
			if part.startOwed(now) {
				ends = now.Add(reconcileTakes)
				n++
			}
		}
		return n
	}
	if n := reconciles(time.Minute); n != 12 {
		t.Errorf("the first day has %d", n)
	}
	if n := reconciles(time.Minute); n > 4 {
		t.Errorf("the second day has %d", n)
	}

	reconciles(24 * time.Hour)
	part.doubt(now)
	if !part.startOwed(now) || part.Doubt.Rest != firstRest {
		t.Errorf("after a calm day, the doubt is %+v", part.Doubt)
	}
}

type copyShape struct{ Copy }

func TestAFailoverExcusesMissingNumbersOnlyUntilATablesReconcileStarts(t *testing.T) {
	started := &TableProgress{Name: "x", Loaded: true, Walk: &Walk{Reason: failover, Started: true}}
	next := &TableProgress{Name: "y", Loaded: true, Walk: &Walk{Reason: failover}}
	spec := &Spec{Tables: []*Table{{Name: "x", Shape: copyShape{}}, {Name: "y", Shape: copyShape{}}}}
	job := &turn{Job: &Job{Spec: spec}, progress: &Progress{Tables: []*TableProgress{started, next}}}
	warning := job.doubt(numbersMissing)
	if warning == nil || !started.Doubt.Owed || next.Doubt.Owed {
		t.Errorf("the warning is %v; owed for the started one: %v, and for the next: %v", warning, started.Doubt.Owed, next.Doubt.Owed)
	}
}
