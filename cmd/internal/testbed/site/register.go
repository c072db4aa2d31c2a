package site

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/sim/machine"
)

// The control tables that say which of SQL Replication's registrations Capture has started.
const (
	registerTable      = "IBMSNAP_REGISTER"
	subscriptionsTable = "IBMSNAP_PRUNCNTL"
	signalTable        = "IBMSNAP_SIGNAL"
)

// controlTables describes those of one Capture schema, with their main columns.
func controlTables(schema string) []catalog.Table {
	text := func(name string, length int) catalog.Column {
		return catalog.Column{Name: name, Type: catalog.VarChar, Length: length, CCSID: 37, Nullable: true}
	}
	char := func(name string, length, ccsid int) catalog.Column {
		return catalog.Column{Name: name, Type: catalog.Char, Length: length, CCSID: ccsid, Nullable: true}
	}
	point := func(name string) catalog.Column { return char(name, 10, catalog.BitData) }
	at := func(name string) catalog.Column { return catalog.Column{Name: name, Type: catalog.Timestamp, Scale: 6} }
	ofSource := func(columns ...catalog.Column) []catalog.Column {
		synchTime := at("SYNCHTIME")
		synchTime.Nullable = true
		return append([]catalog.Column{
			text("SOURCE_OWNER", 30), text("SOURCE_TABLE", 128), {Name: "SOURCE_VIEW_QUAL", Type: catalog.SmallInt},
			text("PHYS_CHANGE_OWNER", 30), text("PHYS_CHANGE_TABLE", 128), point("SYNCHPOINT"), synchTime,
		}, columns...)
	}
	return []catalog.Table{
		{Library: schema, Name: registerTable, Columns: ofSource(char("GLOBAL_RECORD", 1, 37), text("CD_OWNER", 30), text("CD_TABLE", 128),
			point("CD_OLD_SYNCHPOINT"), point("CD_NEW_SYNCHPOINT"), char("STATE", 1, 37), char("STATE_INFO", 8, 37))},
		{Library: schema, Name: subscriptionsTable, Columns: ofSource(char("APPLY_QUAL", 18, 37), char("SET_NAME", 18, 37), text("MAP_ID", 10))},
		{Library: schema, Name: signalTable, Columns: []catalog.Column{
			at("SIGNAL_TIME"), text("SIGNAL_TYPE", 30), text("SIGNAL_SUBTYPE", 30), text("SIGNAL_INPUT_IN", 500), char("SIGNAL_STATE", 1, 37), point("SIGNAL_LSN"),
		}},
	}
}

// control names one of the control tables in SQL.
func (a audit) control(table string) string {
	return `"` + strings.ReplaceAll(a.SQLRep.Schema, `"`, `""`) + `".` + table
}

// isRegistered is false for a CCD table, which Apply fills, and at a site that an earlier ccdsim made.
func (s *Site) isRegistered(a audit) bool {
	return a.SQLRep != nil && a.SQLRep.Type != "ccd" && s.m.Find(a.SQLRep.Schema, registerTable) != nil
}

// onRegistrations runs f in one transaction, for each table that has a CD table.
func (s *Site) onRegistrations(ctx context.Context, f func(a audit, place int) error) error {
	return s.Update(ctx, func(*Tx) error {
		list, err := s.auditList()
		for i, a := range list {
			if err == nil && s.isRegistered(a) {
				err = f(a, i)
			}
		}
		return err
	})
}

// register enters a table as started, with one subscription. Its position is below that of any change.
func (s *Site) register(a audit, place int) error {
	const source = " (SOURCE_OWNER, SOURCE_TABLE, PHYS_CHANGE_OWNER, PHYS_CHANGE_TABLE, "
	const start = 1
	_, err := s.m.Exec("INSERT INTO "+a.control(registerTable)+source+"CD_OWNER, CD_TABLE, CD_OLD_SYNCHPOINT, GLOBAL_RECORD, STATE) VALUES (?, ?, ?, ?, ?, ?, ?, 'N', 'A')",
		[]any{a.Library, a.Table, a.ChangeLibrary, a.ChangeTable, a.ChangeLibrary, a.ChangeTable, position(start)})
	if err != nil {
		return err
	}
	_, err = s.m.Exec("INSERT INTO "+a.control(subscriptionsTable)+source+"APPLY_QUAL, SET_NAME, MAP_ID, SYNCHPOINT) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		[]any{a.Library, a.Table, a.ChangeLibrary, a.ChangeTable, cmp.Or(a.SQLRep.ApplyQualifier, "CCDGEN"), strings.ToUpper(a.SQLRep.Set), strconv.Itoa(place), position(start)})
	return err
}

// StopCapture leaves SQL Replication's tables registered, as they are before their first CAPSTART.
func (s *Site) StopCapture(ctx context.Context) error {
	return s.onRegistrations(ctx, func(a audit, _ int) error { return s.callForRefresh(a) })
}

// callForRefresh takes back a table's start. Capture records no more of it until the next CAPSTART.
func (s *Site) callForRefresh(a audit) error {
	const format = "UPDATE %s SET %s WHERE SOURCE_OWNER = ? AND SOURCE_TABLE = ? WITH NC"
	source := []any{a.Library, a.Table}
	if _, err := s.m.Exec(fmt.Sprintf(format, a.control(registerTable), "STATE = 'I', CD_OLD_SYNCHPOINT = NULL"), source); err != nil {
		return err
	}
	_, err := s.m.Exec(fmt.Sprintf(format, a.control(subscriptionsTable), "SYNCHPOINT = NULL, SYNCHTIME = NULL"), source)
	return err
}

// started leaves out the writers whose registration Capture has not started, or gives up for the event.
func (s *Site) started(writers []auditWriter, out machine.Outcome) (active []auditWriter, err error) {
	for _, w := range writers {
		if !s.isRegistered(w.audit) {
			active = append(active, w)
			continue
		}
		if out.Event == "CR" || out.Event == "MD" || out.Event == "EJ" {
			if err := s.callForRefresh(w.audit); err != nil {
				return nil, err
			}
		}
		records, err := s.isActive(w.audit)
		if err != nil {
			return nil, err
		}
		if records {
			active = append(active, w)
		}
	}
	return active, nil
}

// isActive reads the register's rows as they are stored: a query would end the statement that is being captured.
func (s *Site) isActive(a audit) (active bool, err error) {
	t := s.m.Find(a.SQLRep.Schema, registerTable)
	err = s.m.Scan(t, func(_ []int64, rows [][]machine.Value) error {
		for _, row := range rows {
			of := func(column string) machine.Value { return row[t.Ordinal(column)] }
			if of("SOURCE_OWNER") == a.Library && of("SOURCE_TABLE") == a.Table {
				active = of("STATE") == "A" && of("CD_OLD_SYNCHPOINT") != nil
			}
		}
		return nil
	})
	return active, err
}
