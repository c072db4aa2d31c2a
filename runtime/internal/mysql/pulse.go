package mysql

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// A pulse is a row of ccdgen_pulse, by which one process speaks for many jobs at
// once. A job follows a pulse while its entry in ccdgen_site.checks names it.
//
// The invariant: the process has found every job that follows a pulse idle at
// the pulse's idle time or later. So a job leaves, in its site's row, in the transaction that
// moves the pulse past it. A pulse that nobody moves any more stays true.
type pulse struct {
	id int64
	// serial counts its writes. It is zero until the first.
	serial int64
	// bound is how long a follower may go unseen. Jobs of like intervals share a pulse.
	bound time.Duration
	// idle and due are as stored, at written.
	idle, due, written time.Time
}

const (
	// pulseSlack is how much later than planned a poll may end, and still hold its pulse back.
	pulseSlack = 2 * time.Second
	// longestBound is for jobs that are polled so seldom that their own rows cost little.
	longestBound = 10 * time.Minute
	// pulseRest is the least time between two writes of a pulse whose jobs are no more often polled.
	pulseRest = 1500 * time.Millisecond
)

func newPulse(bound time.Duration) *pulse {
	// JSON keeps 53 bits exactly.
	return &pulse{id: 1 + rand.Int64N(1<<52), bound: bound}
}

// boundFor gives the bound for a job that is next heard of within a time. The steps are an eighth, or a second.
func boundFor(within time.Duration) time.Duration {
	bound := pulseSlack
	for bound < within+pulseSlack {
		bound += max(time.Second, bound/8)
	}
	return bound
}

// suits reports whether a follower can stay. It is lenient, so that the jitter of polls moves no job.
func (p *pulse) suits(within time.Duration) bool {
	return within+pulseSlack/2 <= p.bound && p.bound <= boundFor(within+within/4+time.Second)
}

// rests reports whether the pulse's next write can wait.
func (p *pulse) rests() bool { return p.bound > 2*pulseSlack && time.Since(p.written) < pulseRest }

var errPulseLost = &ccd.Problem{Class: ccd.Retry, What: "MySQL has gone back to an earlier state of ccdgen_pulse"}

// write stores the pulse. It fails if MySQL has lost an earlier write, as in a
// failover: a job that had left may then follow the pulse again.
func (p *pulse) write(ctx context.Context, tx *sql.Tx, clocks clocks) error {
	p.serial++
	p.written = time.Now()
	if p.serial == 1 {
		_, err := tx.ExecContext(ctx, "INSERT INTO ccdgen_pulse (id, serial, idle, due) VALUES (?, 1, ?, ?)", p.id, clocks.millis(p.idle), clocks.millis(p.due))
		return err
	}
	result, err := tx.ExecContext(ctx, "UPDATE ccdgen_pulse SET serial = ?, idle = ?, due = ? WHERE id = ? AND serial = ?",
		p.serial, clocks.millis(p.idle), clocks.millis(p.due), p.id, p.serial-1)
	if err != nil {
		return err
	}
	n, err := result.RowsAffected()
	if err == nil && n != 1 {
		return errPulseLost
	}
	return err
}

// remove deletes a pulse that has no followers, and those of processes that died over a month ago.
func (p *pulse) remove(ctx context.Context, tx *sql.Tx, clocks clocks) error {
	_, err := tx.ExecContext(ctx, "DELETE FROM ccdgen_pulse WHERE id = ? OR due < ?", p.id, clocks.millis(time.Now().AddDate(0, -1, 0)))
	return err
}

// storedPulses holds the times of every pulse by its id, in milliseconds since 1970.
type storedPulses map[int64]struct{ idle, due int64 }

// readPulses must come before the read of the sites' rows, or a job could be seen
// to follow a pulse that has since left it behind. It gives none if setup has yet to make the table.
func readPulses(ctx context.Context, q querier) (storedPulses, error) {
	pulses := storedPulses{}
	rows, err := q.QueryContext(ctx, "SELECT id, idle, due FROM ccdgen_pulse")
	if errors.Is(err, &gomysql.MySQLError{Number: 1146}) || errors.Is(err, &gomysql.MySQLError{Number: 1142}) {
		return pulses, nil
	}
	if err != nil {
		return nil, classify(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var id int64
		var times struct{ idle, due int64 }
		if err := rows.Scan(&id, &times.idle, &times.due); err != nil {
			return nil, classify(err)
		}
		pulses[id] = times
	}
	return pulses, classify(rows.Err())
}

// looked is when a job was last found idle, or zero.
func (s storedPulses) looked(c check) int64 { return max(c.Idle, c.Looked, s[orZero(c.Pulse)].idle) }

// due is when a job's next turn is overdue, or zero if none is planned.
func (s storedPulses) due(c check) int64 {
	if orZero(c.Due) == 0 {
		return 0
	}
	return max(*c.Due, s[orZero(c.Pulse)].due, s[orZero(c.Waits)].due)
}

func orZero(n *int64) int64 {
	if n == nil {
		return 0
	}
	return *n
}
