package monitor

import (
	"context"
	"log/slog"
	"time"
)

// A fault that the whole fleet meets, or that comes and goes, is logged
// repeatLimit times in a repeatWindow, and then counted.
const (
	repeatLimit  = 20
	repeatWindow = time.Minute
)

// repeats holds the messages of the present windows.
type repeats map[string]*repeat

type repeat struct {
	level slog.Level
	since time.Time
	times int
}

func (r *repeats) log(log *slog.Logger, level slog.Level, message string, args ...any) {
	if *r == nil {
		*r = repeats{}
	}
	seen := (*r)[message]
	if seen == nil {
		seen = &repeat{level: level, since: time.Now()}
		(*r)[message] = seen
	}
	if seen.times++; seen.times <= repeatLimit {
		log.Log(context.Background(), level, message, args...)
	}
}

// sumUp ends the windows of at least the given age, and says what they held back.
func (r *repeats) sumUp(log *slog.Logger, age time.Duration) {
	for message, seen := range *r {
		if time.Since(seen.since) < age {
			continue
		}
		if delete(*r, message); seen.times > repeatLimit {
			log.Log(context.Background(), seen.level, message, "repeats_not_logged", seen.times-repeatLimit)
		}
	}
}
