package render

import (
	"strings"

	"github.com/ccdgen/ccdgen/generator/internal/plan"
)

// addSharedFeed adds the feed to the first listing of a source table, with the columns of all.
func (f *folder) addSharedFeed() {
	if !f.table.Leads() {
		return
	}
	shared := folder{table: f.table.Captured()}
	shared.addFeed()
	if f.table.Listings() != nil {
		shared.addFiles("table/", "listings.go")
	}
	if f.table.Listings() != nil && f.table.Scans() {
		for _, name := range []string{"walk_first", "walk_next", "locks_first", "locks_next", "reread"} {
			shared.addStatement(extractFile, "shared_"+name, "table/"+name, shared.data())
		}
	}
	f.pages = append(f.pages, shared.pages...)
}

// addFeed adds the feed's files, and its statements in the order in which they
// run. The feeds flatfile and scan send no SQL of their own, so they have none.
func (f *folder) addFeed() {
	switch t := f.table; {
	case t.LiveAudit != nil:
		f.addLiveAudit(t.LiveAudit)
	case t.Trigger != nil:
		f.addTrigger(t.Trigger)
	case t.Journal != nil:
		f.addJournal(t.Journal)
	case t.SQLRep != nil:
		f.addSQLRep(t.SQLRep)
	}
}

func (f *folder) addLiveAudit(a *plan.LiveAudit) {
	f.addFiles("feed/liveaudit/", "ccd_create.sql", "ccd_setup.sql", "ccd_undo.sql")
	if a.BySequence {
		f.addStatements(extractFile, "liveaudit/sequence_", "bound", "extract")
		f.addStatements(pruneFile, "liveaudit/sequence_", "prune")
	}
	if a.ByTimestamp {
		suffix := a.TimestampSuffix()
		f.addStatement(extractFile, "bound"+suffix, "liveaudit/timestamp_bound", f.data())
		f.addStatement(extractFile, "extract"+suffix, "liveaudit/timestamp_extract", f.data())
		f.addStatements(extractFile, "liveaudit/", "count_changes")
		f.addStatement(pruneFile, "prune"+suffix, "liveaudit/timestamp_prune", f.data())
	}
}

func (f *folder) addTrigger(g *plan.Trigger) {
	f.addStatements(extractFile, "trigger/", "bound", "extract")
	f.addStatements(pruneFile, "trigger/", "prune")

	add := func(names ...string) { f.addStatements(captureFile, "trigger/", names...) }
	addForEvents := func(step string) {
		for _, e := range g.Events {
			name := "on_" + strings.ToLower(e.Verb) + "_" + step
			f.addStatement(captureFile, name, "trigger/trigger_"+step, tableData{Table: f.table, Event: e})
		}
	}
	// capture start
	add("subscribers", "queued", "schema_create", "subscribers_create", "cdc_create", "cdc_add", "cdc_widen", "discard", "subscribe")
	addForEvents("create")
	add("view_latest", "view_consumed")
	if g.KeepsHistory {
		add("view_history")
	}
	add("resubscribe")
	// capture stop
	addForEvents("drop")
	add("cdc_drop", "unsubscribe", "subscribers_drop")
}

func (f *folder) addJournal(j *plan.Journal) {
	f.addFiles("feed/journal/", "record.go")
	if j.First {
		f.addStatements(extractFile, "journal/",
			"format", "journaled", "receivers", "stamp", "extract", "extract_transaction", "check_journal", "check_release")
	}
}

func (f *folder) addSQLRep(r *plan.SQLRep) {
	f.addStatements(extractFile, "sqlrep/", "bound", "extract")
	if r.Prune {
		f.addStatements(pruneFile, "sqlrep/", "prune")
	}
	if r.ApplyQualifier != "" {
		f.addStatements(pruneFile, "sqlrep/", "synchpoint")
	}
}
