package main

import (
	"context"
	"strings"
	"time"
)

const (
	// aWait is long enough to call a read one that waits.
	aWait = 3 * time.Second
	// noWait is far longer than a read of three rows, and far shorter than a file's record wait.
	noWait = 20 * time.Second
)

// lockedPairs gives the pairs while another job has changed the second, and not committed.
func (t *trial) lockedPairs() (file, job) {
	f := t.journaledPairs()
	application := t.begin()
	application.do("UPDATE " + f.String() + " SET V = 21 WHERE K = 2")
	return f, application
}

func (t *trial) readWithin(limit time.Duration, query string) (string, error) {
	ctx, cancel := context.WithTimeout(t.ctx, limit)
	defer cancel()
	return t.query(ctx, query)
}

func (t *trial) wantAtOnce(f file, clauses, want string) {
	query := "SELECT A.K, A.V FROM " + f.String() + " AS A " + clauses
	rows, err := t.readWithin(noWait, query)
	t.endOn(err, fails, query)
	t.want(clauses, rows, want)
}

func lockWait(t *trial) {
	f, _ := t.lockedPairs()
	query := "SELECT A.V FROM " + f.String() + " AS A WHERE A.K = 2 FOR READ ONLY WITH CS WAIT FOR OUTCOME"
	rows, err := t.readWithin(aWait, query)
	if err == nil {
		t.end(fails, "the read did not wait, and gave %q", rows)
	}
	if !strings.HasPrefix(stateOf(err), "57") {
		t.endOn(err, fails, query)
	}
}

func lockSkip(t *trial) {
	f, _ := t.lockedPairs()
	t.wantAtOnce(f, "ORDER BY A.K FOR READ ONLY WITH CS SKIP LOCKED DATA", "1|10 3|30")
	t.wantAtOnce(f, "ORDER BY A.K FOR READ ONLY WITH UR", "1|10 2|21 3|30")
}

func lockCommitted(t *trial) {
	f, application := t.lockedPairs()
	application.do("DELETE FROM " + f.String() + " WHERE K = 3")
	t.wantAtOnce(f, "WHERE NOT (A.K = 2) ORDER BY A.K FOR READ ONLY WITH CS USE CURRENTLY COMMITTED", "1|10 3|30")
}
