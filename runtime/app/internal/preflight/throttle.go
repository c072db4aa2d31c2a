package preflight

import (
	"cmp"
	"context"
)

// checkThrottle reads each gauge once. One that cannot be read would hold every load
// for good, and is a failure. Lag, or a replica that has been stopped, is a warning.
func (t *Target) checkThrottle(ctx context.Context) {
	if t.Throttle == nil {
		return
	}
	t.run("throttle", func() {
		for _, p := range t.Throttle.Read(ctx) {
			found := *p
			found.What += ", so loads and catch-ups wait"
			found.Remedy = cmp.Or(found.Remedy, "None is needed if that passes")
			t.problem("", &found)
		}
	})
}
