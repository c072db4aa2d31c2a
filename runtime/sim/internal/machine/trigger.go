package machine

import (
	"context"
	"errors"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// maxFiring is how deep triggers may set off others.
const maxFiring = 200

var events = map[dialect.Kind]string{dialect.Insert: "INSERT", dialect.Update: "UPDATE", dialect.Delete: "DELETE"}

func fires(g dialect.Trigger, event string) bool {
	return !g.Disabled && slices.Contains(g.Events, event)
}

// fire runs a table's triggers for each row that s has changed, oldest trigger first.
func (m *Machine) fire(ctx context.Context, s *Statement, out Outcome) error {
	t := out.Table
	if len(t.Triggers) == 0 || m.Uncaptured {
		return nil
	}
	m.firing++
	defer func() { m.firing-- }()
	if m.firing > maxFiring {
		return data.Errorf(-724, "54038", "triggers set each other off more than %d deep", maxFiring)
	}
	assigned := func(name string) bool {
		return slices.Contains(s.Targets, t.Ordinal(name)) || slices.Contains(s.Defaults, t.Ordinal(name))
	}
	var triggers []dialect.Trigger
	var actions []dialect.Action
	for _, g := range t.Triggers {
		if !fires(g, events[s.Kind]) || s.Kind == dialect.Update && g.Columns != nil && !slices.ContainsFunc(g.Columns, assigned) {
			continue
		}
		// A trigger runs with its owner's authority.
		translated, err := m.translate(g.Text.SQL, Options{Operator: true, Firing: true, Library: g.Text.Library, Job: m.options.Job})
		if err != nil {
			return triggerError(g, err)
		}
		triggers, actions = append(triggers, g), append(actions, translated.Action)
	}
	width := len(t.Columns)
	for _, c := range out.Changes {
		bound := make([]Value, 1+2*width)
		bound[0] = out.At
		copy(bound[1:], c.Before)
		copy(bound[1+width:], c.After)
		for i, a := range actions {
			if err := m.act(ctx, a, bound); err != nil {
				return triggerError(triggers[i], err)
			}
		}
	}
	return nil
}

func (m *Machine) act(ctx context.Context, a dialect.Action, bound []Value) error {
	if a.When != nil {
		if rows, err := m.all(ctx, a.When.SQL, a.When.Args(bound)); err != nil || rows[0][0] != int64(1) {
			return err
		}
	}
	for _, s := range a.Body {
		if _, err := m.run(ctx, s, bound, false); err != nil {
			return err
		}
	}
	return nil
}

// triggerError names the trigger, unless the error is already another's, or is a wait that ended.
func triggerError(g dialect.Trigger, err error) error {
	if e, ok := errors.AsType[*data.Error](err); ok && slices.Contains([]int{-723, -724, -913, -952}, e.Code) {
		return err
	}
	return data.Errorf(-723, "09000", "SQL trigger %s in %s failed: %v", g.Name, g.Library, err)
}
