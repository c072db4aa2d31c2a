package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"
)

type outcome string

const (
	holds outcome = "holds"
	fails outcome = "FAILS"
	// notTried means that the machine or the profile did not allow what the trial needs first.
	notTried outcome = "not tried"
	// seen is a habit or a speed that ccdgen is safe with either way.
	seen outcome = "seen"
)

const (
	trialLimit    = 10 * time.Minute
	removalLimit  = 2 * time.Minute
	removalTries  = 3
	removalPause  = 2 * time.Second
	shownLongest  = 400
	shownEllipsis = "..."
)

type result struct {
	name    string
	outcome outcome
	details []string
	// left holds the statements that failed to remove an object.
	left []string
}

// trial is one attempt at an assumption. A method that meets a fault ends the attempt, as t.Fatal does in a test.
type trial struct {
	*session
	result
	ctx context.Context
	// endings end the trial's other jobs, and removals remove its objects. Both run newest first.
	endings  []func()
	removals []removal
}

// A removal takes one object away. It has nothing to do unless the query, if it has one, finds a row.
type removal struct{ statement, exists string }

func try(ctx context.Context, m *machine, a assumption) result {
	limited, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	t := &trial{session: &session{machine: m}, result: result{name: a.name, outcome: holds}, ctx: limited}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer t.survive()
		a.try(t)
	}()
	<-done
	if ctx.Err() != nil {
		t.outcome, t.details = notTried, []string{"Interrupted."}
	}
	t.cleanUp()
	return t.result
}

// survive keeps a fault of this program from leaving objects behind.
func (t *trial) survive() {
	if fault := recover(); fault != nil {
		t.outcome = fails
		t.note("The trial itself failed: %v", fault)
	}
}

func (t *trial) cleanUp() {
	for _, end := range slices.Backward(t.endings) {
		end()
	}
	// A job keeps its files open, and its journals in use, until it ends.
	t.close()
	defer t.close()
	for _, r := range slices.Backward(t.removals) {
		err := t.remove(r)
		for try := 1; err != nil && try < removalTries; try++ {
			time.Sleep(removalPause)
			err = t.remove(r)
		}
		if err != nil {
			t.left = append(t.left, r.statement)
			t.note("Not removed: %s\n%v", r.statement, err)
		}
	}
}

func (t *trial) remove(r removal) error {
	ctx, cancel := context.WithTimeout(context.Background(), removalLimit)
	defer cancel()
	if r.exists != "" {
		if found, err := t.query(ctx, r.exists); err == nil && found == "" {
			return nil
		}
	}
	return t.exec(ctx, r.statement)
}

func (t *trial) note(format string, args ...any) {
	t.details = append(t.details, fmt.Sprintf(format, args...))
}

func (t *trial) end(o outcome, format string, args ...any) {
	if t.outcome != fails {
		t.outcome = o
	}
	t.note(format, args...)
	runtime.Goexit()
}

func (t *trial) endOn(err error, o outcome, step string) {
	if err != nil {
		t.end(o, "%s\n%v", shown(step), err)
	}
}

// shown shortens a statement or a value for the report. It cuts at a blank, so that no half of a secret is left.
func shown(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if len(text) <= shownLongest {
		return text
	}
	return text[:strings.LastIndex(text[:shownLongest], " ")+1] + shownEllipsis
}

// given runs a statement that only prepares the trial.
func (t *trial) given(statement string, args ...any) {
	t.endOn(t.exec(t.ctx, statement, args...), notTried, statement)
}

// create runs a statement that makes an object. Ctrl-C waits for it, or it would not be known whether the object is there.
func (t *trial) create(statement, removal string) {
	t.endOn(t.ctx.Err(), notTried, statement)
	ctx, cancel := context.WithTimeout(context.Background(), removalLimit)
	defer cancel()
	t.endOn(t.exec(ctx, statement), notTried, statement)
	t.removeLater(removal, "")
}

func (t *trial) removeLater(statement, exists string) {
	t.removals = append(t.removals, removal{statement, exists})
}

// do runs a statement that has to work.
func (t *trial) do(statement string, args ...any) {
	t.endOn(t.exec(t.ctx, statement, args...), fails, statement)
}

// read runs a query that has to work.
func (t *trial) read(query string, args ...any) string {
	rows, err := t.query(t.ctx, query, args...)
	t.endOn(err, fails, query)
	return rows
}

// want lets the trial go on after a difference.
func (t *trial) want(what, got, want string) {
	if got != want {
		t.outcome = fails
		t.note("%s: got %q, want %q", what, shown(got), shown(want))
	}
}

// observe records what a statement did, where any answer will do.
func (t *trial) observe(what, rows string, err error) {
	t.outcome = seen
	if err != nil {
		rows = codesOf(err.Error())
	}
	t.note("%s: %s", what, shown(rows))
}
