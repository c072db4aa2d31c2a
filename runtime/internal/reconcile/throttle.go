package reconcile

import (
	"context"
	"math"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
)

// awaitThrottle waits until the job may write a chunk. No transaction may be open.
func awaitThrottle(ctx context.Context, j *ccd.Job) error {
	if j.Throttle == nil {
		return nil
	}
	for j.Throttle(ctx, j, math.MaxInt64) != "" {
		if err := backoff.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	j.Throttle(ctx, j, 0)
	return nil
}
