package main

import (
	"context"
	"database/sql"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

// job plays an application that has a transaction open, beside the trial's own session.
type job struct {
	t   *trial
	run func(statement string) error
}

func (j job) do(statements ...string) {
	for _, statement := range statements {
		j.t.endOn(j.run(statement), notTried, statement)
	}
}

// begin opens a transaction, which COMMIT or ROLLBACK ends. The trial's end rolls it back.
func (t *trial) begin() job {
	if t.driver == simDriver {
		return t.beginSimulated()
	}
	other := &session{machine: t.machine}
	t.endings = append(t.endings, other.close)
	conn, err := other.connect(t.ctx)
	t.endOn(err, notTried, "a second connection")
	tx, err := conn.BeginTx(context.Background(), nil)
	t.endOn(err, notTried, "a transaction")
	t.endings = append(t.endings, func() { _ = tx.Rollback() }) // it may have ended
	return job{t, func(statement string) error { return runIn(t.ctx, tx, statement) }}
}

func runIn(ctx context.Context, tx *sql.Tx, statement string) error {
	switch statement {
	case "COMMIT":
		return tx.Commit()
	case "ROLLBACK":
		return tx.Rollback()
	}
	_, err := tx.ExecContext(ctx, statement)
	return err
}

// beginSimulated uses a named job, since the simulator gives a client's transaction neither record locks nor a commit cycle.
func (t *trial) beginSimulated() job {
	path, _, _ := strings.Cut(t.dsn, "?")
	s, err := site.Open(path)
	t.endOn(err, notTried, "a second connection")
	application := s.Job("APP")
	j := job{t, func(statement string) error {
		_, err := application.Exec(context.Background(), statement)
		return err
	}}
	t.endings = append(t.endings, func() {
		_ = j.run("ROLLBACK") // it may have ended
		_ = s.Close()
	})
	j.do("BEGIN")
	return j
}
