package throttle

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// slow is an instrument that finds nothing wrong, after a time.
type slow struct {
	takes time.Duration
	reads atomic.Int64
}

func (s *slow) Read(ctx context.Context) *ccd.Problem {
	s.reads.Add(1)
	select {
	case <-time.After(s.takes):
	case <-ctx.Done():
	}
	return nil
}

func (*slow) Close() {}

func TestManyJobsShareOneReading(t *testing.T) {
	for takes, c := range map[time.Duration]struct {
		held  bool
		reads int64
	}{time.Millisecond: {false, 40}, 3 * time.Second: {true, 4}, time.Hour: {true, 1}} {
		synctest.Test(t, func(t *testing.T) {
			instrument := &slow{takes: takes}
			g := newGauge(instrument, "it", time.Minute)
			defer g.close()
			end := time.Now().Add(10 * time.Second)
			var jobs sync.WaitGroup
			for range 50 {
				jobs.Go(func() {
					for time.Now().Before(end) {
						asked := time.Now()
						g.refresh()
						if held := g.verdict(t.Context()) != nil; held != c.held || time.Since(asked) > answerWithin {
							t.Errorf("a reading of %v: held is %t after %v", takes, held, time.Since(asked))
							return
						}
						time.Sleep(10 * time.Millisecond)
					}
				})
			}
			jobs.Wait()
			if reads := instrument.reads.Load(); reads > c.reads {
				t.Errorf("%d readings of %v in 10 s", reads, takes)
			}
		})
	}
}
