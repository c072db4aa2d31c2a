package deploy

import (
	"slices"
	"time"
)

// Throttle is the key throttle of deploy.yaml. Without Replicas or Query, nothing is throttled.
type Throttle struct {
	// Replicas are each HOST:PORT or a DSN, and may hold ${VARIABLES}.
	Replicas []string      `yaml:"replicas"`
	MaxLag   time.Duration `yaml:"max_lag"`
	Query    string        `yaml:"query"`
	// SteadyRows is the most changes of a job at once that are no catch-up, and go on.
	SteadyRows int `yaml:"steady_rows"`
}

var defaultThrottle = Throttle{MaxLag: 2 * time.Second, SteadyRows: 100}

// IsSet reports whether there is anything to go by.
func (t Throttle) IsSet() bool { return len(t.Replicas) > 0 || t.Query != "" }

func (t Throttle) check(need func(ok bool, key, fault string)) {
	need(!slices.Contains(t.Replicas, ""), "throttle.replicas", "has an empty item; give HOST:PORT or a DSN")
	need(t.MaxLag >= time.Second, "throttle.max_lag", "must be at least 1s, since a replica gives its lag in whole seconds")
	need(t.MaxLag == defaultThrottle.MaxLag || len(t.Replicas) > 0, "throttle.max_lag", "does nothing without throttle.replicas")
	need(t.SteadyRows >= 0 && t.SteadyRows <= 1_000_000, "throttle.steady_rows", "must be from 0 to 1000000")
}
