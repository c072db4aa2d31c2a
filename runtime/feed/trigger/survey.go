package trigger

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Installation is what a site has of one table's capture.
type Installation struct {
	// Subscribers are the table's.
	Subscribers []Subscriber

	feed *feed
	src  ccd.Source
	// columns are those of the change table. There are none if it is missing.
	columns []ccd.Column
	// application holds those of the application's table.
	application []ccd.Column
	// hasSubscribers is true if CDC_SUBSCRIBERS exists, and elsewhere if it has rows for other tables.
	hasSubscribers, elsewhere bool
	// outdated is true if the triggers are recorded as another version's.
	outdated bool
	// untested is true if they write this version's rows, but without testing numbers.
	untested bool
	// queued counts this deployment's changes, subscribed or not.
	queued int64
	// subscription is the one of this deployment's name, and claim starts each token that a start writes.
	subscription subscription
	claim        string
	triggers     []liveTrigger
	views        []string
}

// Subscriber is a deployment that gets a table's changes.
type Subscriber struct {
	Name   string `json:"name"`
	Queued int64  `json:"queued"`
	// Oldest is the time of its oldest queued change, by the site's clock.
	Oldest string `json:"oldest,omitempty"`
}

// uninstalled is a capture whose tables need not exist yet.
type uninstalled struct{ *Capture }

func (uninstalled) ChangeTables([]*ccd.Table) []ccd.SourceTable { return nil }

// Survey reads what the site has, and changes nothing. If strict, it fails
// unless the table is as it was at generation, as triggers need it to be.
func (c *Capture) Survey(ctx context.Context, src ccd.Source, table *ccd.Table, strict bool) (*Installation, error) {
	lacks, _, err := ibmi.Inspect(ctx, src, &ccd.Spec{Capture: uninstalled{c}, Tables: []*ccd.Table{table}})
	if err != nil && (strict || !ccd.Is(err, ccd.Schema)) {
		return nil, err
	}
	return c.open(table, lacks).survey(ctx, src)
}

func (f *feed) survey(ctx context.Context, src ccd.Source) (*Installation, error) {
	tables := f.ChangeTables(nil)
	for _, view := range f.Objects.Views {
		tables = append(tables, ccd.SourceTable{Library: f.Library, Name: view.Name})
	}
	live, err := ibmi.Columns(ctx, src, append(tables, f.table.Source))
	if err != nil {
		return nil, err
	}
	in := &Installation{feed: f, src: src, claim: rand.Text()[:8], columns: live[0], hasSubscribers: len(live[1]) > 0}
	in.application = live[len(tables)]
	for i, columns := range live[:len(tables)] {
		control := named("CDC_SUBSCRIBER", "CDC_SEQ", "CDC_USER")
		if i < 2 {
			control = [][]ccd.Column{changeControl, subscriberControl}[i]
		}
		switch {
		case len(columns) == 0:
		case slices.ContainsFunc(control, func(c ccd.Column) bool { return find(columns, c.Name) == nil }):
			return nil, &ccd.Problem{
				Class: ccd.Schema, What: src.Library(f.Library) + "." + tables[i].Name + " exists and is not ccdgen's, so it is left alone",
				Remedy: "Give capture another library in ccdgen.yaml, or rename the object",
			}
		case i >= 2:
			in.views = append(in.views, tables[i].Name)
		}
	}
	if in.triggers, err = f.liveTriggers(ctx, src); err != nil {
		return nil, err
	}
	if p := f.misplaced(src, in.triggers); p != nil {
		return nil, p
	}
	return in, in.readSubscribers(ctx)
}

func find(columns []ccd.Column, name string) *ccd.Column {
	if i := slices.IndexFunc(columns, func(c ccd.Column) bool { return c.Name == name }); i >= 0 {
		return &columns[i]
	}
	return nil
}

func (in *Installation) readSubscribers(ctx context.Context) (err error) {
	var subscribers, queues [][]string
	if in.hasSubscribers {
		subscribers, err = texts(ctx, in.src, in.feed.Objects.Subscribers, ccd.Args{})
	}
	if err == nil && len(in.columns) > 0 {
		queues, err = texts(ctx, in.src, in.feed.Objects.Queued, ccd.Args{})
	}
	queueOf := func(name string) Subscriber {
		s := Subscriber{Name: name}
		if i := slices.IndexFunc(queues, func(row []string) bool { return row[0] == name }); i >= 0 {
			s.Queued, _ = strconv.ParseInt(queues[i][1], 10, 64) // COUNT is a number
			if oldest, err := value.ParseTimestamp(queues[i][2]); err == nil {
				s.Oldest = oldest.String()
			}
		}
		return s
	}
	for _, row := range subscribers {
		if row[0] != "1" {
			in.elsewhere = true
			continue
		}
		if row[1] == in.src.Subscriber() {
			in.subscription = subscription{token: row[3], started: row[4]}
		}
		in.Subscribers = append(in.Subscribers, queueOf(row[1]))
		in.outdated = in.outdated || strings.TrimSuffix(row[2], "T") != in.feed.layout
		in.untested = in.untested || in.feed.TestsNumbers && row[2] == in.feed.layout
	}
	in.queued = queueOf(in.src.Subscriber()).Queued
	return err
}

// Subscribed reports whether this deployment is among the subscribers.
func (in *Installation) Subscribed() bool {
	return slices.ContainsFunc(in.Subscribers, func(s Subscriber) bool { return s.Name == in.src.Subscriber() })
}

// Findings gives all that keeps capture from working for this deployment, and
// as notices what only slows it.
func (in *Installation) Findings(ctx context.Context) (findings []*ccd.Problem) {
	add := func(p *ccd.Problem) {
		if p != nil {
			findings = append(findings, p)
		}
	}
	if len(in.columns) == 0 && len(in.triggers) == 0 {
		return []*ccd.Problem{{Class: ccd.Schema, What: "capture has not been started", Remedy: "Run: capture start"}}
	}
	if !in.Subscribed() {
		add(notSubscribed(in.src))
	}
	add(in.feed.silent(in.src, in.triggers))
	missing, narrow, fault := in.compare()
	cutting := in.cutting()
	switch {
	case fault != nil:
		add(fault)
	case len(missing)+cutting > 0:
		add(&ccd.Problem{
			Class: ccd.Schema, Remedy: startRemedy,
			What: fmt.Sprintf("%s lacks %d columns, and %d are too narrow for the application's writes", in.feed.Table, len(missing), cutting),
		})
	case len(narrow) > 0:
		add(&ccd.Problem{
			Class: ccd.Notice, Remedy: startRemedy,
			What: fmt.Sprintf("%d columns of %s have to be widened before the table's are, or the application's writes will fail", len(narrow), in.feed.Table),
		})
	case in.outdated:
		add(&ccd.Problem{Class: ccd.Notice, What: "the triggers are another version's, so every changed row is read again", Remedy: startRemedy})
	case in.untested:
		add(&ccd.Problem{
			Class: ccd.Notice, Remedy: startRemedy,
			What: "the triggers are an earlier version's, which fail the application's write if a number holds invalid data",
		})
	}
	add(ccd.AsProblem(in.CheckJournal(ctx)))
	copied, err := in.feed.copies(ctx, in.src)
	add(copied)
	if p := ccd.AsProblem(err); p != nil {
		add(&ccd.Problem{Class: ccd.Notice, What: "not checked: whether a copy of the table has its triggers: " + p.Fault(), Remedy: "Let the profile read QSYS2.SYSTRIGDEP"})
	}
	return findings
}

// compare gives the marks of the columns that the change table lacks, and of those that can be widened.
func (in *Installation) compare() (missing, narrow []string, fault *ccd.Problem) {
	for _, want := range slices.Concat(in.feed.Columns, in.feed.Before) {
		switch have := find(in.columns, want.Name); {
		case have == nil:
			missing = append(missing, want.Field)
		case holds(*have, want):
		case holds(want, *have):
			narrow = append(narrow, want.Field)
		default:
			return nil, nil, &ccd.Problem{
				Class: ccd.Schema, Column: want.Name,
				What:   "its type in " + in.feed.Table + " cannot be changed to the table's without risk to queued changes",
				Remedy: "Run capture stop for every subscriber, with --force if changes are queued, and then capture start. The table is then reconciled",
			}
		}
	}
	return missing, narrow, nil
}

// cutting counts the columns of the change table that are too narrow for the site's table as it is.
func (in *Installation) cutting() (n int) {
	count := func(copied ccd.Column, at int) {
		read := in.feed.table.Source.Columns[at]
		have, application := find(in.columns, copied.Name), find(in.application, read.Name)
		if have == nil || application == nil {
			return
		}
		application.Key = read.Key
		if ibmi.Cuts(*have, *application) {
			n++
		}
	}
	for at, c := range in.feed.Columns {
		count(c, at)
	}
	for i, c := range in.feed.Before {
		count(c, in.feed.beforeAt[i])
	}
	return n
}

// holds reports whether a column of type a holds every value of type b, and is read the same way.
func holds(a, b ccd.Column) bool {
	switch b.Type {
	case "CHAR", "VARCHAR", "GRAPHIC", "VARGRAPHIC", "CLOB", "DBCLOB":
		// Pad is part of a value that is bytes.
		padded := b.Type == "CHAR" && (a.Wire == ccd.Binary || b.Wire == ccd.Binary)
		if a.CCSID != b.CCSID || padded && a.Length != b.Length {
			return false
		}
	}
	return ibmi.Holds(a, b)
}
