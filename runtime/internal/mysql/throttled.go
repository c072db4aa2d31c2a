package mysql

import (
	"context"
	"time"
)

// throttled is the part of a job's entry in ccdgen_site.checks that says why it waits.
// It lapses, in milliseconds since 1970, since the process that waits may be killed.
type throttled struct {
	Why   string `json:"why"`
	Until int64  `json:"until"`
}

// RecordThrottled shows in a job's status, for a span of time, why it waits. A span of zero takes that back.
func (s *Store) RecordThrottled(ctx context.Context, site, job, why string, span time.Duration) error {
	if span == 0 {
		return s.exec(ctx, "UPDATE ccdgen_site SET checks = JSON_MERGE_PATCH(checks, JSON_OBJECT(?, JSON_OBJECT('throttled', NULL))) WHERE site = ?", job, site)
	}
	const note = "INSERT INTO ccdgen_site (site, checks, class, fault, remedy, code_hash)" +
		" VALUES (?, JSON_OBJECT(?, JSON_OBJECT('throttled', JSON_OBJECT('why', ?, 'until', " + clock + " + ?))), '', '', '', '')" +
		" ON DUPLICATE KEY UPDATE checks = JSON_MERGE_PATCH(checks, VALUES(checks))"
	return s.exec(ctx, note, site, job, why, span.Milliseconds())
}
