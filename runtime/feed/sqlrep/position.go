package sqlrep

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/stored"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

const receiptFormat = 32

// receipt is a set's synchpoint, and what shows whether the log still agrees with it.
type receipt struct {
	// Position is the last commit that is applied, and Previous the one of the batch before.
	Position []byte `json:"position,omitempty"`
	Previous []byte `json:"previous,omitempty"`
	// Latest is the latest commit time so far, in Db2's spelling.
	Latest string `json:"latest,omitempty"`
	// Lost is true if the log no longer held Position, and a reconcile has been started for that.
	Lost bool `json:"lost,omitempty"`
	// Until, after the log was found reset, is the commit at which the reconcile
	// starts. Earlier rows may be older than the gap, and would undo what it writes.
	Until   []byte   `json:"until,omitempty"`
	Members []member `json:"members,omitempty"`
	// Signal is true until the prune has sent Capture its CAPSTART.
	Signal bool `json:"signal,omitempty"`
}

// member is one table's part of a receipt.
type member struct {
	Name string `json:"name"`
	// Listings is as in ccd.Table. An older program drops it, and reconciles a table whose name it lacks.
	Listings []string `json:"listings,omitempty"`
	// Last is the commit of its last applied change, unless that has been pruned.
	Last []byte `json:"last,omitempty"`
	// Unpruned counts the rows of the last batch, until they are pruned.
	Unpruned int64 `json:"unpruned,omitempty"`
	// Marker is the time that its log had for the commit at Position, if it had that commit.
	Marker string `json:"marker,omitempty"`
	// Latest is the latest time of its applied changes, in Db2's spelling. Repeats
	// is what that was when the log went back: no change up to it is applied again before Until.
	Latest  string `json:"latest,omitempty"`
	Repeats string `json:"repeats,omitempty"`
	// Started is the start of its registration that the table was last loaded or reconciled under.
	Started string `json:"started,omitempty"`
}

func (r *receipt) encode() []byte { return stored.Encode(receiptFormat, r) }

// restarted gives the receipt that reads a log from its start, and reconciles at a commit.
func (r *receipt) restarted(until value.Bytes) *receipt {
	again := &receipt{Until: []byte(until)}
	for _, m := range r.Members {
		again.Members = append(again.Members, member{Name: m.Name, Listings: m.Listings, Latest: m.Latest, Repeats: m.Latest, Started: m.Started})
	}
	return again
}

// readReceipt gives a member for each table, and the tables that have joined the set since.
func (f *feed) readReceipt(text []byte) (r *receipt, joined []int, err error) {
	last, err := stored.Decode[receipt](receiptFormat, text)
	members := make([]member, len(f.tables))
	for i, t := range f.tables {
		if at := slices.IndexFunc(last.Members, func(m member) bool { return t.WasNamed(m.Name, m.Listings) }); at >= 0 {
			members[i] = last.Members[at]
		} else if len(last.Position) > 0 {
			joined = append(joined, i)
		}
		members[i].Name = t.Name
		members[i].Listings = t.Listings
	}
	last.Members = members
	return &last, joined, err
}

// extent is what the set's logs hold.
type extent struct {
	// newest is the highest commit of all. upTo holds each log's highest up to
	// the position. Each is empty if there is none.
	newest value.Bytes
	upTo   []value.Bytes
	now    value.Cell
	// markers holds each log's time for the commit at the position, or "".
	markers []string
}

// marker gives that of a member's log. CD tables share one.
func (e extent) marker(member int) string { return e.markers[min(member, len(e.markers)-1)] }

// rewritten reports whether the commit at the position is another than the one that was applied.
func (e extent) rewritten(r *receipt) bool {
	for i, m := range r.Members {
		if now := e.marker(i); m.Marker != "" && now != "" && now != m.Marker {
			return true
		}
	}
	return false
}

func (f *feed) measure(ctx context.Context, src ccd.Source, position []byte) (e extent, err error) {
	if len(position) == 0 {
		position = []byte(lowest)
	}
	for _, c := range f.logs() {
		row, err := ibmi.Row(ctx, src, c.Bound, ccd.Args{Value: func(string, int) driver.Value { return position }})
		if err != nil {
			return e, err
		}
		e.newest, e.upTo, e.now = max(e.newest, value.Bytes(row[0].Text)), append(e.upTo, value.Bytes(row[1].Text)), row[2]
		e.markers = append(e.markers, strings.TrimSpace(row[3].Text))
	}
	return e, nil
}

// late gives the CCD tables that have gained rows at or below the position.
func (f *feed) late(r *receipt, e extent) (tables []int) {
	for i := 0; f.set[0].JoinOn == "" && len(r.Position) > 0 && i < len(f.set); i++ {
		if e.upTo[i] > value.Bytes(r.Members[i].Last) {
			tables = append(tables, i)
		}
	}
	return tables
}

// wentBack reports whether the log ends below the position, or has grown past it
// again. A CCD table that we prune is empty up to the position, so there it is any row.
func (f *feed) wentBack(r *receipt, e extent) bool {
	if e.rewritten(r) || slices.ContainsFunc(f.late(r, e), func(i int) bool { return f.set[i].Prune != nil }) {
		return true
	}
	return e.newest != "" && e.newest < value.Bytes(r.Position) && f.keepsPosition(r)
}

// keepsPosition reports whether the position's own row is one that we do not prune.
func (f *feed) keepsPosition(r *receipt) bool {
	return f.set[0].JoinOn != "" || slices.ContainsFunc(r.Members, func(m member) bool { return slices.Equal(m.Last, r.Position) })
}

// prunedPast reports whether the position's own row is gone. Logs are pruned
// from their start, so while it is there, all that follows it is too.
func (f *feed) prunedPast(r *receipt, e extent) bool {
	return len(r.Position) > 0 && f.keepsPosition(r) && !slices.Contains(e.upTo, value.Bytes(r.Position))
}

// reconcile adds to a batch a reconcile of some tables, or of all if none is given.
func reconcile(b *ccd.Batch, why ccd.Reason, tables ...int) {
	switch {
	case len(tables) == 0 || b.Reconcile != "" && len(b.ReconcileTables) == 0:
		b.ReconcileTables = nil
	default:
		b.ReconcileTables = slices.Compact(slices.Sorted(slices.Values(append(b.ReconcileTables, tables...))))
	}
	b.Reconcile = why
}

// judge starts the reconciles that the log's state calls for, and moves r on for what they cover.
func (f *feed) judge(b *ccd.Batch, r *receipt, e extent) {
	if f.prunedPast(r, e) && (!r.Lost || e.newest > value.Bytes(r.Position)) {
		reconcile(b, ccd.Gap)
		r.Lost, b.Warning = true, &ccd.Problem{
			Class: ccd.Notice, What: "the log has been pruned up to the set's position or past it, so its tables are reconciled",
			Remedy: "If this recurs, hold back Capture's pruning with sqlrep.apply_qualifier, or keep a CCD table's rows for longer",
		}
	}
	for _, i := range f.late(r, e) {
		reconcile(b, ccd.Gap, i)
		r.Members[i].Last, b.Warning = []byte(e.upTo[i]), &ccd.Problem{
			Class: ccd.Notice, Table: f.tables[i].Name, What: "its change table has gained rows behind the set's position, so it is reconciled",
			Remedy: "If this recurs, give tables that different subscription sets fill different sqlrep.set names",
		}
	}
}

// readAgain is the warning that a log which went back has been read to its end.
func (f *feed) readAgain() *ccd.Problem {
	p := &ccd.Problem{
		Class: ccd.Notice, What: "the log has gone back behind the set's position, so it was read again and its tables are reconciled",
		Remedy: "After a restore or a cold start of Capture, nothing is needed",
	}
	for _, t := range f.tables {
		for _, output := range t.Outputs() {
			if _, copies := output.Shape.(ccd.Copy); !copies {
				p.Class, p.Remedy = ccd.Alert, "Reload the tables wherever the set's histories are exported to"
				p.What += ". The history " + output.Target.Name + " is not: it may hold changes that the source has lost, and lack others"
				return p
			}
		}
	}
	return p
}
