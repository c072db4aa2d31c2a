package render

import (
	"strings"

	"github.com/ccdgen/ccdgen/generator/internal/plan"
)

// eventData is for the files of one trigger.
type eventData struct {
	tableData
	Event plan.Event
}

func (f *folder) addTrigger(g *plan.Trigger) {
	const dir = "feed/trigger/"
	f.add(dir, "bound.sql", "extract.sql", "prune.sql",
		"schema_create.sql", "subscribers_create.sql", "subscribers_drop.sql",
		"cdc_create.sql", "cdc_add.sql", "cdc_widen.sql", "cdc_drop.sql", "view_latest.sql", "view_consumed.sql",
		"subscribers.sql", "queued.sql", "subscribe.sql", "resubscribe.sql", "unsubscribe.sql", "discard.sql")
	if g.KeepsHistory {
		f.add(dir, "view_history.sql")
	}
	for _, e := range g.Events {
		for _, step := range []string{"create", "drop"} {
			file := "on_" + strings.ToLower(e.Verb) + "_" + step + ".sql"
			f.pages = append(f.pages, page{f.table.Package + "/" + file, dir + "trigger_" + step + ".sql", eventData{tableData{f.table, file}, e}})
		}
	}
}
