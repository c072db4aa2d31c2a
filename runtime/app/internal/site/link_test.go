package site

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

func TestRepeatRidesOutWhatMayPass(t *testing.T) {
	s := setOf(t, allKinds).Find("P")
	passing := errors.New("deadlock")
	stopping := &ccd.Problem{Class: ccd.Schema}
	for name, c := range map[string]struct {
		turns  []error
		want   error
		waited time.Duration
	}{
		"a fault that stops":       {[]error{stopping}, stopping, 0},
		"too many in a row":        {slices.Repeat([]error{passing}, linkTries), passing, 3 * time.Second},
		"a success between others": {[]error{passing, passing, passing, passing, nil, passing, nil}, nil, 3200 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			started := time.Now()
			left := c.turns
			turn := func(context.Context, ccd.Source) (ccd.Result, error) {
				err := left[0]
				left = left[1:]
				return ccd.Result{}, err
			}
			err := NewLink(s, ReadOnly).Repeat(t.Context(), turn, func(ccd.Result) (bool, error) { return len(left) == 0, nil })
			if !errors.Is(err, c.want) || len(left) > 0 || time.Since(started) != c.waited {
				t.Errorf("%s: got %v after %v, with %d turns left", name, err, time.Since(started), len(left))
			}
		})
	}
}

func TestADrainEndsAtTheChangesMadeSinceItBegan(t *testing.T) {
	busy := func(backlog int64, lag time.Duration) ccd.Result {
		return ccd.Result{Changes: 10, Backlog: backlog, Lag: lag, More: true}
	}
	for name, turns := range map[string][]ccd.Result{
		"an empty queue":               {{}},
		"a queue that never empties":   {busy(20, time.Hour), busy(50, time.Hour), busy(50, time.Hour), busy(50, time.Second)},
		"a clock that has gone back":   {busy(20, 0), busy(20, 0), busy(20, 0)},
		"an image without its partner": {{Changes: 10, More: true, After: time.Second}, {}},
	} {
		b := newBacklog()
		for i, turn := range turns {
			if got := b.drainedBy(turn, time.Minute); got != (i == len(turns)-1) {
				t.Errorf("%s: drained is %t after turn %d", name, got, i+1)
			}
		}
	}
}

func TestOnlyAJobThatOwesNothingIsHandedOver(t *testing.T) {
	table := func(p ccd.TableProgress) []*ccd.TableProgress { return []*ccd.TableProgress{&p} }
	for i, c := range []struct {
		progress ccd.Progress
		want     bool
	}{
		{ccd.Progress{Paused: true}, true},
		{ccd.Progress{Paused: true, Tables: table(ccd.TableProgress{Walk: &ccd.Walk{Reason: ccd.Load}})}, true},
		{ccd.Progress{}, false},
		{ccd.Progress{Paused: true, PausedUntil: time.Now().Add(time.Hour)}, false},
		{ccd.Progress{Paused: true, Unpruned: true}, false},
		{ccd.Progress{Paused: true, Tables: table(ccd.TableProgress{Waiting: 1})}, false},
		{ccd.Progress{Paused: true, Tables: table(ccd.TableProgress{Walk: &ccd.Walk{Reason: ccd.Repair}})}, false},
	} {
		if got := isHandedOver(&c.progress); got != c.want {
			t.Errorf("case %d: got %t", i, got)
		}
	}
}

// failingSession answers every Exec with err.
type failingSession struct {
	ccd.Session
	err error
}

func (s failingSession) Exec(context.Context, *ccd.Statement, ccd.Args) (int64, error) {
	return 0, s.err
}

// successes is a Watch that counts them.
type successes int

func (*successes) Asking() {}

func (n *successes) Answered(succeeded bool) {
	if succeeded {
		*n++
	}
}

func TestOnlyASuccessCountsAsAnAnswer(t *testing.T) {
	for want, err := range []error{errors.New("timeout"), nil} {
		var answers successes
		session := monitored{failingSession{err: err}, &answers}
		if _, got := session.Exec(t.Context(), nil, ccd.Args{}); !errors.Is(got, err) || int(answers) != want {
			t.Errorf("with %v, got %v and %d answers", err, got, answers)
		}
	}
}

// slowSession gives so many rows, with a pause before each.
type slowSession struct {
	ccd.Session
	rows  int
	pause time.Duration
}

func (s slowSession) Query(_ context.Context, _ *ccd.Statement, _ ccd.Args, each func(value.Image) error) error {
	for range s.rows {
		time.Sleep(s.pause)
		if err := each(nil); err != nil {
			return err
		}
	}
	return nil
}

func TestRowsThatComeSlowlyAreAnAnswerEachSecond(t *testing.T) {
	for pause, want := range map[time.Duration]int{0: 1, 250 * time.Millisecond: 11} {
		synctest.Test(t, func(t *testing.T) {
			var answers successes
			session := monitored{slowSession{rows: 40, pause: pause}, &answers}
			err := session.Query(t.Context(), nil, ccd.Args{}, func(value.Image) error { return nil })
			if err != nil || int(answers) != want {
				t.Errorf("a row each %v: got %v and %d answers, want %d", pause, err, answers, want)
			}
		})
	}
}
