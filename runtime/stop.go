package ccd

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// A table of a job may stop alone, while the job's position moves on past its changes.
// Its stop and the reconcile that stands in for them are committed no later than that
// position. The reconcile waits, and begins when an inspection finds the table mended.

// Stop is why a table has stopped alone.
type Stop struct {
	Column string `json:"column,omitempty"`
	What   string `json:"what"`
	Remedy string `json:"remedy,omitempty"`
}

// Stops holds the tables that have stopped alone, by name.
type Stops map[string]Stop

// parted is a Capture that can go on without some of its tables.
type parted interface{ StopsAlone(table string) bool }

// surveyor is the Feed of such a capture. Survey looks at each table afresh, and gives what Batch.Stopped would.
type surveyor interface {
	Survey(ctx context.Context, src Source) ([]*Problem, error)
}

func (s *Spec) stopsAlone(table string) bool {
	capture, ok := s.Capture.(parted)
	return ok && capture.StopsAlone(table)
}

func (s *Spec) has(table string) bool {
	return slices.ContainsFunc(s.Tables, func(t *Table) bool { return t.Name == table })
}

func (s *Spec) isParted() bool {
	return slices.ContainsFunc(s.Tables, func(t *Table) bool { return s.stopsAlone(t.Name) })
}

// take notes a fault that stops its table alone, and gives any other back. A table keeps its first fault.
// The listings of one source table are written together, and so stop together.
func (s Stops) take(spec *Spec, table string, err error) error {
	if !Is(err, Schema) || !spec.stopsAlone(table) {
		return err
	}
	p := AsProblem(err)
	for _, name := range spec.listedWith(table) {
		if _, stopped := s[name]; !stopped {
			s[name] = Stop{Column: p.Column, What: (&Problem{What: p.What, Err: p.Err}).Fault(), Remedy: p.Remedy}
		}
	}
	return nil
}

// Of gives a table's fault, or nil.
func (s Stops) Of(table string) *Problem {
	stop, stopped := s[table]
	if !stopped {
		return nil
	}
	return &Problem{Class: Schema, Table: table, Column: stop.Column, What: stop.What, Remedy: stop.Remedy}
}

// Problem gives the first table's fault and names the others, or is nil if there is none.
func (s Stops) Problem() *Problem {
	if len(s) == 0 {
		return nil
	}
	const named = 10
	names := slices.Sorted(maps.Keys(s))
	p := s.Of(names[0])
	p.What += ". It has stopped alone"
	for _, other := range names[1:min(len(names), named)] {
		p.What += ", as has " + other
	}
	if len(names) > named {
		p.What += ", as have others"
	}
	return p
}

// asError is Problem, without the nil pointer that would pass for an error.
func (s Stops) asError() error {
	if len(s) == 0 {
		return nil
	}
	return s.Problem()
}

// Stops gives those of a job's tables that have stopped alone.
func (p *Progress) Stops(spec *Spec) Stops {
	stops := Stops{}
	for _, part := range p.Tables {
		if part.Stopped != nil && spec.has(part.Name) {
			stops[part.Name] = *part.Stopped
		}
	}
	return stops
}

// Findings is what Job.Inspect gives, with the faults of the tables that stop alone.
type Findings struct {
	Lacks   []string
	Warning *Problem
	Stops   Stops
}

// Examine is Inspect, but does not fail for a table that stops alone. It changes nothing, not even j.
func (j *Job) Examine(ctx context.Context, src Source) (found Findings, err error) {
	found.Stops = Stops{}
	found.Lacks, found.Warning, err = j.inspectSource(ctx, src, found.Stops)
	if err == nil && j.Spec.isParted() {
		err = j.survey(ctx, src, j.Spec.Capture.Open(j.Spec.Captured(), found.Lacks), found.Stops)
	}
	return found, err
}

// inspectSource looks at the tables one by one only if it has to tell whose a fault is.
func (j *Job) inspectSource(ctx context.Context, src Source, stops Stops) (lacks []string, warning *Problem, err error) {
	lacks, warning, err = j.Inspect(ctx, src, j.Spec)
	if !Is(err, Schema) || !j.Spec.isParted() {
		return lacks, warning, err
	}
	for _, table := range j.Spec.Tables {
		one := *j.Spec
		one.Tables = []*Table{table}
		lacked, added, err := j.Inspect(ctx, src, &one)
		if err := stops.take(j.Spec, table.Name, err); err != nil {
			return nil, nil, err
		}
		lacks = append(lacks, lacked...)
		warning = cmp.Or(warning, added)
	}
	slices.Sort(lacks)
	return slices.Compact(lacks), warning, nil
}

func (j *Job) survey(ctx context.Context, src Source, feed Feed, stops Stops) error {
	faults, err := feed.(surveyor).Survey(ctx, src)
	for _, p := range faults {
		err = cmp.Or(err, stops.take(j.Spec, p.Table, p))
	}
	return err
}

// finishStops completes the stops of an inspection that began at started, and makes them the job's.
func (j *Job) finishStops(ctx context.Context, src Source, stops Stops, started time.Time) error {
	if !j.Spec.isParted() {
		return nil
	}
	if err := j.survey(ctx, src, j.feed, stops); err != nil {
		return err
	}
	for _, table := range j.Spec.Tables {
		if j.stops.Of(table.Name) == nil || stops.Of(table.Name) != nil || j.NextChunk == nil {
			continue
		}
		// No catalog shows a missing authority, so one row is read before the table counts as mended.
		trial := &Work{Site: j.Site, Table: table, Source: src, Lacks: j.lacks, Target: j.Store, Progress: &TableProgress{Walk: &Walk{Started: true}}}
		if _, _, err := j.NextChunk(ctx, trial, 1); Is(err, Schema) {
			_ = stops.take(j.Spec, table.Name, err) // it has stopped alone before
		}
	}
	j.stops = stops
	j.lookAgain = time.Now().Add(max(stoppedRetry, stoppedShare*time.Since(started)))
	return nil
}

// stoppedShare keeps the inspections of a job with a stopped table to a small part of its time.
const stoppedShare = 20

// stopsDiffer reports whether this process's last look differs from the one that is stored.
func (t *turn) stopsDiffer() bool {
	return t.progress != nil && !maps.Equal(t.stops, t.progress.Stops(t.Spec))
}

// stopsNeedLook is true if a table may have been mended, or another process's look may be the later one.
func (t *turn) stopsNeedLook() bool {
	return t.stopsDiffer() || len(t.stops) > 0 && time.Now().After(t.lookAgain)
}

// saveStops commits the job's stops. Each table that stops or is mended has its reconcile begin anew.
func (t *turn) saveStops(ctx context.Context) error {
	// A stopped table that has left the job would owe its reconcile for ever.
	t.progress.Tables = slices.DeleteFunc(t.progress.Tables, func(part *TableProgress) bool {
		return part.Stopped != nil && !t.Spec.has(part.Name)
	})
	if !t.stopsDiffer() {
		return nil
	}
	for _, table := range t.Spec.Tables {
		part := t.progress.Table(table.Name)
		stop, stopped := t.stops[table.Name]
		if !stopped && part.Stopped == nil {
			continue
		}
		part.Stopped = nil
		if stopped {
			part.Stopped = &stop
		}
		if part.Loaded {
			part.Reconcile(Gap)
		} else {
			part.Reconcile(Load)
		}
	}
	return t.commit(ctx, nil)
}

// stopAlone stops the tables that have the faults, unless they have stopped already.
func (t *turn) stopAlone(ctx context.Context, faults ...*Problem) error {
	if len(faults) == 0 {
		return nil
	}
	for _, p := range faults {
		if err := t.stops.take(t.Spec, p.Table, p); err != nil {
			return err
		}
	}
	return t.saveStops(ctx)
}

// canStopAlone reports whether an attempt may pass without the table that made it fail.
func (t *turn) canStopAlone(p *Problem) bool {
	return p.Class == Schema && t.Spec.stopsAlone(p.Table) && t.stops.Of(p.Table) == nil
}

// stopAfter is stopAlone for a failed attempt, whose changes to the progress are not to be kept.
func (t *turn) stopAfter(ctx context.Context, p *Problem) error {
	if err := t.begin(ctx); err != nil {
		return err
	}
	return t.stopAlone(ctx, p)
}

// blame names the table of a fault, if that may stop it alone.
func (t *turn) blame(table *Table, err error) error {
	p := AsProblem(err)
	if p.Table != "" || !t.Spec.stopsAlone(table.Name) {
		return err
	}
	p.Table = table.Name
	return p
}

// running leaves out the entries of the tables that have stopped.
func (t *turn) running(entries []Entry) []Entry {
	if len(t.stops) == 0 {
		return entries
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		_, stopped := t.stops[t.Spec.Tables[e.Table].Name]
		return stopped
	})
}
