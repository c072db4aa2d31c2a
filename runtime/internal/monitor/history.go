package monitor

import (
	"encoding/json"
	"slices"
	"time"
)

const (
	// historySpan is how far back the page shows lag, and historyStep the least time between two of its samples.
	historySpan = time.Hour
	historyStep = 4 * time.Second
	// sampleEvery is the most time between them while nobody asks.
	sampleEvery = 15 * time.Second
)

// sample is a lag in seconds, at a Unix time.
type sample struct {
	at  uint32
	lag float32
}

// MarshalJSON implements json.Marshaler.
func (s sample) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		At  uint32  `json:"at"`
		Lag float32 `json:"lag"`
	}{s.at, s.lag})
}

// history is the lag of the fleet and of each site, as this process has read it.
type history struct {
	sampled time.Time
	fleet   []sample
	sites   map[string][]sample
}

// add only appends to a series or cuts its start off, so one that was handed out stays as it is.
func (h *history) add(fleet Fleet, now time.Time) {
	if now.Sub(h.sampled) < historyStep {
		return
	}
	h.sampled = now
	extend := func(series []sample, lag *float64) []sample {
		oldest := uint32(now.Add(-historySpan).Unix())
		for len(series) > 0 && series[0].at < oldest {
			series = series[1:]
		}
		if lag == nil {
			return series
		}
		return append(series, sample{uint32(now.Unix()), float32(*lag)})
	}
	sites := make(map[string][]sample, len(fleet.Sites))
	for _, site := range fleet.Sites {
		sites[site.ID] = extend(h.sites[site.ID], site.lag())
	}
	h.sites = sites
	var longest *float64
	if lags := fleet.lags(); len(lags) > 0 {
		longest = new(slices.Max(lags))
	}
	h.fleet = extend(h.fleet, longest)
}
