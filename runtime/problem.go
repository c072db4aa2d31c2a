package ccd

import (
	"errors"
	"strings"
)

// Problem is an error that an operator can act on. Its text holds no row value
// and no password.
type Problem struct {
	Class               Class
	Site, Table, Column string
	What, Remedy        string
	// Constraint names the foreign key that refused a row, or is "(unnamed)" if MySQL does not say.
	Constraint string
	// Err is the cause, if its text is safe to show.
	Err error
}

// Class says what is done about a Problem.
type Class uint8

const (
	// Retry: the mini-cycle may pass if it is tried again, perhaps smaller.
	Retry Class = iota
	// Reconnect: the site cannot be reached. A statement in flight may have taken effect.
	Reconnect
	// SignOn: the site refused the password. Trying again would disable the profile.
	SignOn
	// Schema: a table, an authority or a setting is not as it was at generation.
	Schema
	// Data: one row cannot be applied.
	Data
	// Conflict: a row's unique value is held by another row.
	Conflict
	// Early: a row breaks a foreign key.
	Early
	// Stale: another writer has moved the job on, and nothing was written.
	Stale
	// Held: the job waits for an operator's approval.
	Held
	// Alert: the job goes on, but someone has to look.
	Alert
	// Notice: the job goes on, and repairs what it can.
	Notice
)

// String gives the name under which a class is stored and shown.
func (c Class) String() string {
	return [...]string{"retry", "reconnect", "sign-on", "schema", "data", "conflict", "early", "stale", "held", "alert", "notice"}[c]
}

// Error gives the place, the fault and the remedy in one line.
func (p *Problem) Error() string {
	text := p.Fault()
	if p.Site != "" {
		text = "site " + p.Site + ": " + text
	}
	if p.Remedy != "" {
		text += ". " + p.Remedy
	}
	return text
}

// Fault is Error without the site and the remedy.
func (p *Problem) Fault() string {
	var parts []string
	if p.Table != "" {
		parts = append(parts, "table "+p.Table)
	}
	if p.Column != "" {
		parts = append(parts, "column "+p.Column)
	}
	if p.What != "" {
		parts = append(parts, p.What)
	}
	if p.Err != nil {
		parts = append(parts, p.Err.Error())
	}
	return strings.Join(parts, ": ")
}

// Unwrap gives the cause.
func (p *Problem) Unwrap() error { return p.Err }

// Stops reports whether trying again is of no use until something is changed.
func (p *Problem) Stops() bool {
	return p.Class == SignOn || p.Class == Schema || p.Class == Data || p.Class == Held
}

// AsProblem gives a copy of the Problem in err. An error of no known kind is
// worth a retry, and nil is nil.
func AsProblem(err error) *Problem {
	if err == nil {
		return nil
	}
	if p, ok := errors.AsType[*Problem](err); ok {
		clone := *p
		return &clone
	}
	return &Problem{Class: Retry, Err: err}
}

// Is reports whether err is a Problem of the class.
func Is(err error, class Class) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Class == class
}
