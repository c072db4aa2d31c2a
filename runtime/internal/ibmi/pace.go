package ibmi

import (
	"context"
	"sync"
	"time"
)

// Pace spaces out the calls of DISPLAY_JOURNAL over all of a site's connections.
// IBM warns that frequent ones can disrupt a machine.
type Pace struct {
	mu sync.Mutex
	// last is the time of each journal's latest call, which may be yet to come.
	last map[string]time.Time
}

// await takes a journal's next turn, and waits for it.
func (p *Pace) await(ctx context.Context, journal string, interval time.Duration) error {
	p.mu.Lock()
	turn := p.last[journal].Add(interval)
	if now := time.Now(); turn.Before(now) {
		turn = now
	}
	if p.last == nil {
		p.last = map[string]time.Time{}
	}
	p.last[journal] = turn
	p.mu.Unlock()

	select {
	case <-time.After(time.Until(turn)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
