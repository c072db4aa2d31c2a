package machine

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// computedView describes a system table without storage. from is SQLite text, and
// each column is a pair: its name, marked as a view's, and its SQLite expression.
func computedView(name, from string, columns ...string) *Table {
	var specs, items []string
	for i := 0; i < len(columns); i += 2 {
		specs = append(specs, columns[i])
	}
	t := view{columns: strings.Join(specs, " ")}.table(-1)
	t.Library, t.Name, _ = strings.Cut(name, ".")
	t.Keys = nil
	for i, c := range t.Columns {
		item := columns[2*i+1]
		if collation := c.Type.Class().Collation(); collation != "" {
			item += " COLLATE " + collation
		}
		items = append(items, fmt.Sprintf("%s AS c%d", item, i))
	}
	t.Source = "SELECT " + strings.Join(items, ",") + " FROM " + from
	return t
}

// listedView is a computedView of fixed rows. An empty string is NULL.
func listedView(name, specs string, rows [][]string) *Table {
	var columns []string
	for i, spec := range strings.Fields(specs) {
		columns = append(columns, spec, fmt.Sprintf("column%d", i+1))
	}
	// The first row only gives the list its width.
	from := "(VALUES (NULL" + strings.Repeat(",NULL", len(columns)/2-1) + ")"
	for _, row := range rows {
		values := make([]string, len(row))
		for i, v := range row {
			values[i] = "nullif(CAST(x'" + hex.EncodeToString([]byte(v)) + "' AS TEXT), '')"
		}
		from += ",(" + strings.Join(values, ",") + ")"
	}
	return computedView(name, from+") WHERE column1 IS NOT NULL", columns...)
}

// computedViews describes the catalog of schemas, views, triggers and journals.
func computedViews(c *dialect.Catalog) []*Table {
	var schemas, views, triggers, dependencies [][]string
	for _, library := range c.Libraries() {
		schemas = append(schemas, []string{library, systemLibrary(&Table{Library: library}), dialect.User})
	}
	for _, t := range c.Tables {
		if t.View != nil {
			views = append(views, []string{t.Library, t.Name, systemLibrary(t), t.SystemName, t.View.SQL, dialect.User, "N"})
		}
		for _, g := range t.Triggers {
			event, enabled := g.Events[0], "Y"
			if len(g.Events) > 1 {
				event = "MULTI"
			}
			if g.Disabled {
				enabled = "N"
			}
			triggers = append(triggers, []string{g.Library, g.Name, event, t.Library, t.Name, systemLibrary(t), t.SystemName,
				"AFTER", "ROW", g.Mode, enabled, "Y", g.Body, g.Created, g.Comment})
			for _, used := range c.Tables {
				if slices.Contains(g.Text.Uses, used.String()) {
					dependencies = append(dependencies, []string{g.Library, g.Name, used.Library, used.Name, pick(used.View != nil, "VIEW", "TABLE").(string)})
				}
			}
		}
	}
	return append([]*Table{
		listedView("QSYS2.SYSSCHEMAS", "SCHEMA_NAME SYSTEM_SCHEMA_NAME SCHEMA_OWNER", schemas),
		listedView("QSYS2.SYSVIEWS", "TABLE_SCHEMA TABLE_NAME SYSTEM_VIEW_SCHEMA SYSTEM_VIEW_NAME VIEW_DEFINITION VIEW_OWNER IS_UPDATABLE:1", views),
		listedView("QSYS2.SYSTRIGGERS", `TRIGGER_SCHEMA TRIGGER_NAME EVENT_MANIPULATION EVENT_OBJECT_SCHEMA EVENT_OBJECT_TABLE SYSTEM_EVENT_OBJECT_SCHEMA
			SYSTEM_EVENT_OBJECT_TABLE ACTION_TIMING ACTION_ORIENTATION TRIGGER_MODE ENABLED:1 OPERATIVE:1 ACTION_STATEMENT CREATED:@ LONG_COMMENT`, triggers),
		listedView("QSYS2.SYSTRIGDEP", "TRIGGER_SCHEMA TRIGGER_NAME OBJECT_SCHEMA OBJECT_NAME OBJECT_TYPE", dependencies),
		tableStatistics(c),
		activeJobInfo,
	}, journalViews...)
}

var journalViews = []*Table{
	displayJournal(),
	computedView("QSYS2.SYSTEM_STATUS_INFO", "sim_state",
		"JOURNAL_CACHE_WAIT_TIME:#", fmt.Sprintf("coalesce(json_extract(settings, '$.CacheWait'), %d)", defaultCacheWait)),
	computedView("QSYS2.JOURNAL_INFO", "sim_journal AS j JOIN sim_receiver AS r ON r.id = j.receiver",
		"JOURNAL_LIBRARY", "j.library", "JOURNAL_NAME", "j.name", "ATTACHED_JOURNAL_RECEIVER_LIBRARY", "j.library",
		"ATTACHED_JOURNAL_RECEIVER_NAME", "r.name", "JOURNAL_TYPE", "'*LOCAL'", "JOURNAL_STATE", ifListed("Standby", "*STANDBY", "*ACTIVE"),
		"JOURNAL_CACHE", ifListed("Cached", "YES", "NO"),
		"NUMBER_JOURNAL_RECEIVERS:#", fmt.Sprintf("(SELECT count(*) FROM sim_receiver WHERE id >> %d = j.id)", serialBits),
		"MANAGE_RECEIVER_OPTION", "'*USER'", "DELETE_RECEIVER_OPTION", ifListed("DeleteReceivers", "YES", "NO"), "MINIMIZE_ESD_FOR_FILES", "j.minimized"),
	computedView("QSYS2.JOURNAL_RECEIVER_INFO", fmt.Sprintf("sim_receiver AS r JOIN sim_journal AS j ON j.id = r.id >> %d", serialBits)+
		" WHERE NOT EXISTS (SELECT 1 FROM sim_state, json_each(settings, '$.Revoked') WHERE value = j.library || '/' || r.name || ' *JRNRCV')",
		"JOURNAL_RECEIVER_LIBRARY", "j.library", "JOURNAL_RECEIVER_NAME", "r.name", "JOURNAL_LIBRARY", "j.library", "JOURNAL_NAME", "j.name",
		"STATUS", "iif(r.detached IS NULL, 'ATTACHED', 'ONLINE')", "FIRST_SEQUENCE_NUMBER:#", sequenceAt("min"), "LAST_SEQUENCE_NUMBER:#", sequenceAt("max"),
		"ATTACH_TIMESTAMP:@", "r.attached", "DETACH_TIMESTAMP:@", "r.detached",
		"PREVIOUS_JOURNAL_RECEIVER_LIBRARY", "iif(r.previous IS NULL, NULL, j.library)", "PREVIOUS_JOURNAL_RECEIVER", "r.previous",
		"NEXT_JOURNAL_RECEIVER_LIBRARY", "iif(r.next IS NULL, NULL, j.library)", "NEXT_JOURNAL_RECEIVER", "r.next", "MINIMIZE_ESD_FOR_FILES", "j.minimized"),
}

// ifListed chooses between two texts, by whether a list in the Settings names the journal j.
func ifListed(setting, listed, unlisted string) string {
	return fmt.Sprintf("iif(EXISTS (SELECT 1 FROM sim_state, json_each(settings, '$.%s') WHERE value = j.library || '/' || j.name), '%s', '%s')",
		setting, listed, unlisted)
}
