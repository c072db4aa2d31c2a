package monitor

import "slices"

// Mark is what a job is counted as. A job has one State, but can be both paused and not loaded.
type Mark string

// The marks. A job is on time only if it has no other.
const (
	MarkAttention   Mark = "needs attention"
	MarkLate        Mark = "late"
	MarkPaused      Mark = "paused"
	MarkNotLoaded   Mark = "not loaded"
	MarkReconciling Mark = "reconciling"
	MarkThrottled   Mark = "throttled"
	MarkUnknown     Mark = "not known"
	MarkQuiet       Mark = "quiet"
	MarkRetired     Mark = "retired"
	MarkOnTime      Mark = "on time"
)

// marks runs from worst to best.
var marks = []Mark{MarkAttention, MarkLate, MarkPaused, MarkNotLoaded, MarkReconciling, MarkThrottled, MarkUnknown, MarkQuiet, MarkRetired, MarkOnTime}

func (f *facts) marks(state State) (has []Mark) {
	if state == Retired {
		return []Mark{MarkRetired}
	}
	mark := func(m Mark, holds bool) {
		if holds {
			has = append(has, m)
		}
	}
	isBehind := f.isLate() || f.isOverdue(f.fresh)
	mark(MarkAttention, state.NeedsAttention())
	mark(MarkLate, isBehind && !state.rests() && !state.NeedsAttention() && state != Loading)
	mark(MarkPaused, state == Paused)
	mark(MarkNotLoaded, !f.loaded)
	mark(MarkReconciling, state == Reconciling || state == Loading && f.loaded)
	mark(MarkThrottled, state == Throttled)
	mark(MarkQuiet, state == Quiet)
	// Nobody knows when a job without a plan is next looked at.
	isUnplanned := f.Manual || !f.isPlanned()
	mark(MarkUnknown, has == nil && (f.fresh.IsZero() || isUnplanned && f.isOld()))
	mark(MarkOnTime, has == nil)
	return has
}

// MarkCount is how many sites have a job with a mark. Those that are on time have no job with another.
type MarkCount struct {
	Mark  Mark `json:"mark"`
	Sites int  `json:"sites"`
}

// countMarks gives an item for each mark.
func countMarks(statuses []Status) []MarkCount {
	bySite := map[string][]Mark{}
	for _, s := range statuses {
		for _, m := range s.Marks {
			if !slices.Contains(bySite[s.Site], m) {
				bySite[s.Site] = append(bySite[s.Site], m)
			}
		}
	}
	counts := make([]MarkCount, len(marks))
	for i, m := range marks {
		counts[i].Mark = m
		for _, has := range bySite {
			if slices.Contains(has, m) && (m != MarkOnTime || len(has) == 1) {
				counts[i].Sites++
			}
		}
	}
	return counts
}
