package mysql

import (
	"context"
	"database/sql"
	"time"
)

// Times are stored by MySQL's clock and read back as ages, so the clocks of the
// machines that run and watch the fleet need not agree.
const ago = "UTC_TIMESTAMP(6) - INTERVAL ? MICROSECOND"

func ageOf(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: time.Since(t).Microseconds(), Valid: !t.IsZero()}
}

// age selects a time column, for a moment to scan.
func age(column string) string { return "TIMESTAMPDIFF(MICROSECOND, " + column + ", UTC_TIMESTAMP(6))" }

type moment struct{ t *time.Time }

// Scan implements sql.Scanner.
func (m moment) Scan(v any) error {
	var micros sql.NullInt64
	err := micros.Scan(v)
	if micros.Valid {
		*m.t = time.Now().Add(-time.Duration(micros.Int64) * time.Microsecond)
	}
	return err
}

// clock reads MySQL's time in milliseconds since 1970.
const clock = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000"

// atMicros is the time that clocks.micros gives.
const atMicros = "TIMESTAMP '1970-01-01 00:00:00.000000' + INTERVAL ? MICROSECOND"

// clocks is MySQL's clock, in milliseconds, and ours just after. A time that goes by it can be
// early, but never late. One that goes by its age is late by however long its statement is held up.
type clocks struct {
	theirs int64
	ours   time.Time
	// server is whose clock it is.
	server string
}

func readClocks(ctx context.Context, q querier) (c clocks, err error) {
	err = eachRow(ctx, q, func(rows *sql.Rows) error { return rows.Scan(&c.theirs, &c.server) }, "SELECT "+clock+", "+serverName)
	c.ours = time.Now()
	return c, err
}

func (c clocks) millis(t time.Time) int64 { return c.micros(t).Int64 / 1000 }

// near reports whether stored milliseconds are a time, give or take what two readings of the clocks may differ by. Zero is none.
func (c clocks) near(stored int64, t time.Time) bool {
	if t.IsZero() {
		return stored == 0
	}
	return (time.Duration(stored-c.millis(t)) * time.Millisecond).Abs() < 250*time.Millisecond
}

func (c clocks) micros(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: 1000*c.theirs + t.Sub(c.ours).Microseconds(), Valid: !t.IsZero()}
}
