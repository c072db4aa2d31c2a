package monitor

import (
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// State is the one word for a job's condition.
type State string

// The states, which docs/reference/states.md explains.
const (
	NeedsRepair   State = "needs repair"
	Stopped       State = "stopped"
	SignOnRefused State = "sign-on refused"
	Held          State = "held"
	Unreachable   State = "unreachable"
	Failing       State = "failing"
	NotPolled     State = "not polled"
	Stalled       State = "stalled"
	NoAnswer      State = "no answer"
	Alerted       State = "alert"
	Silent        State = "silent"
	HasRejects    State = "rejects"
	Waiting       State = "waiting"
	Paused        State = "paused"
	Quiet         State = "quiet"
	Throttled     State = "throttled"
	Reconciling   State = "reconciling"
	Loading       State = "loading"
	Behind        State = "behind"
	Late          State = "late"
	NotStarted    State = "not started"
	NotLoaded     State = "not loaded"
	Retired       State = "retired"
	OK            State = "ok"
)

// states runs from worst to best.
var states = []State{
	NeedsRepair, Stopped, SignOnRefused, Held, Unreachable, Failing, NotPolled, Stalled,
	NoAnswer, Alerted, Silent, HasRejects, Waiting,
	Paused, Quiet, Throttled, Reconciling, Loading, Behind, Late, NotStarted, NotLoaded, Retired, OK,
}

func (s State) rank() int { return slices.Index(states, s) }

// NeedsAttention reports whether an operator has to act.
func (s State) NeedsAttention() bool { return s.rank() < Paused.rank() }

// IsStuck reports whether a job in this state applies nothing.
func (s State) IsStuck() bool { return s != NeedsRepair && s.rank() <= Stalled.rank() }

// rests reports whether a job in this state is not meant to keep to its schedule.
func (s State) rests() bool { return s == Paused || s == Quiet || s == Retired }

// seesQueue reports whether the last poll of a job in this state has measured its backlog.
func (s State) seesQueue() bool {
	return s == Stalled || !s.IsStuck() && !s.rests() && s != NoAnswer && s != Throttled
}

// stateOf gives the state of a job with a stored fault of the class.
func stateOf(class string) State {
	switch class {
	case "":
		return ""
	case ccd.SignOn.String():
		return SignOnRefused
	case ccd.Held.String():
		return Held
	case ccd.Reconnect.String():
		return Unreachable
	case ccd.Retry.String():
		return Failing
	}
	return Stopped
}
