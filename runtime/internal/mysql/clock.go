package mysql

import (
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
