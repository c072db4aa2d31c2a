package site

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/runtime/sim/machine"
)

// SQL Replication's columns, and its table of committed transactions.
const (
	uowID     = "IBMSNAP_UOWID"
	commitSeq = "IBMSNAP_COMMITSEQ"
	intentSeq = "IBMSNAP_INTENTSEQ"
	operation = "IBMSNAP_OPERATION"
	logMarker = "IBMSNAP_LOGMARKER"
	authID    = "IBMSNAP_AUTHID"
	rrnColumn = "IBMQSQ_RRN"
	uowTable  = "IBMSNAP_UOW"
)

// replicationTables derives a table's CCD table, or its CD table and Capture's own tables.
func replicationTables(app catalog.Table, table config.Table) []catalog.Table {
	c := table.Capture
	sequence := func(name string) catalog.Column {
		return catalog.Column{Name: name, Type: catalog.Char, Length: 10, CCSID: catalog.BitData}
	}
	op, marker := catalog.Column{Name: operation, Type: catalog.Char, Length: 1, CCSID: 37}, catalog.Column{Name: logMarker, Type: catalog.Timestamp, Scale: 6}
	t := catalog.Table{Library: c.Library, Name: c.Table, Columns: []catalog.Column{sequence(uowID), sequence(intentSeq), op}}
	if c.SQLRep.Type == "ccd" {
		t.Columns = []catalog.Column{sequence(commitSeq), sequence(intentSeq), op, marker}
	}
	prefixes := []string{""}
	if c.SQLRep.Updates == "before_image" {
		prefixes = append(prefixes, c.SQLRep.BeforePrefix)
	}
	for _, prefix := range prefixes {
		for _, column := range app.Columns {
			column.Name, column.SystemName, column.Nullable, column.Identity, column.Hidden = prefix+column.Name, "", true, false, false
			t.Columns = append(t.Columns, column)
		}
	}
	if table.RecordNumber != "" {
		t.Columns = append(t.Columns, recordNumberColumn(rrnColumn))
	}
	if c.SQLRep.Type == "ccd" {
		return []catalog.Table{t}
	}
	return append(controlTables(c.SQLRep.Schema), t, catalog.Table{Library: c.SQLRep.Schema, Name: uowTable, Columns: []catalog.Column{
		sequence(uowID), sequence(commitSeq), marker, {Name: authID, Type: catalog.VarChar, Length: 30, CCSID: 37}}})
}

// prepareReplication gives t the indexes that Capture's tables have, and makes the clear of a CCD table's source
// a delete of each row, unless it is captured by record number.
func prepareReplication(t *machine.Table, list []audit) {
	t.SlowClear = slices.ContainsFunc(list, func(a audit) bool {
		return a.SQLRep != nil && a.SQLRep.Type == "ccd" && a.RecordNumber == "" && a.Library == t.Library && a.Table == t.Name
	})
	for _, first := range []string{uowID, commitSeq} {
		if t.Ordinal(first) < 0 || slices.ContainsFunc(t.Keys, func(k machine.Key) bool { return k.Columns[0] == first }) {
			continue
		}
		key := machine.Key{Kind: machine.Duplicates, Columns: []string{first}}
		if t.Ordinal(intentSeq) >= 0 {
			key.Columns = append(key.Columns, intentSeq)
		}
		t.Keys = append(t.Keys, key)
	}
}

// position is a log position, as ten bytes.
func position(n int64) []byte { return binary.BigEndian.AppendUint64(make([]byte, 2, 10), uint64(n)) }

// mark is what Capture says of a change or a transaction. All its numbers come from the site's one counter.
type mark struct {
	unit, intent, commit int64
	rrn                  int64
	operation, at        string
}

// row gives a row of t with those of the columns of Capture filled that t has.
func (k mark) row(t *machine.Table) (row []machine.Value, err error) {
	row = machine.NewRow(t)
	for i := 0; i < len(row) && err == nil; i++ {
		switch c := &t.Columns[i]; c.Name {
		case uowID:
			row[i], err = machine.Stored(c, position(k.unit))
		case intentSeq:
			row[i], err = machine.Stored(c, position(k.intent))
		case commitSeq:
			row[i], err = machine.Stored(c, position(k.commit))
		case operation:
			row[i], err = machine.Stored(c, k.operation)
		case logMarker:
			row[i], err = machine.Stored(c, k.at)
		case rrnColumn:
			row[i], err = machine.Stored(c, k.rrn)
		case authID:
			row[i], err = machine.Stored(c, machine.User)
		}
	}
	return row, err
}

// replicate writes a statement's changes. Outside a transaction it is one by itself.
// An event of a whole member leaves no row: Capture asks for a full refresh instead.
func (s *Site) replicate(writers []auditWriter, out machine.Outcome) error {
	writers, err := s.started(writers, out)
	if err != nil || len(writers) == 0 || len(out.Changes) == 0 {
		return err
	}
	room := 2*len(out.Changes) + 2
	first, err := s.m.Count(room)
	k, open := mark{unit: first, commit: first + int64(room) - 1, at: out.At}, s.m.Undoable()
	if open != nil {
		// Until the commit, the transaction's own number stands in for its position.
		if open.Tag == 0 {
			err = cmp.Or(err, s.m.TagUnit(first))
		}
		k.unit, k.commit = open.Tag, open.Tag
	}
	for _, w := range writers {
		k.intent = first
		write := func(operation string, image, before []machine.Value) {
			if k.intent, k.operation = k.intent+1, operation; err == nil {
				err = w.replicate(k, image, before)
			}
		}
		for _, c := range out.Changes {
			k.rrn = c.RRN
			switch {
			case c.Before == nil:
				write("I", c.After, nil)
			case c.After == nil:
				write("D", c.Before, nil)
			case w.SQLRep.Updates == "delete_insert":
				write("D", c.Before, nil)
				write("I", c.After, nil)
			default:
				write("U", c.After, c.Before)
			}
		}
	}
	if err != nil || open != nil {
		return err
	}
	return s.writeUOW(k)
}

// replicate adds one change row. A table without a commit position gets it at once, and keeps it after a rollback.
func (w auditWriter) replicate(k mark, image, before []machine.Value) error {
	row, err := k.row(w.to)
	for i := 0; i < len(row) && err == nil; i++ {
		c, j, from := &w.to.Columns[i], w.sources[i], image
		if name, ok := strings.CutPrefix(c.Name, w.SQLRep.BeforePrefix); ok && j < 0 {
			j, from = w.from.Ordinal(name), before
		}
		if j < 0 || from == nil {
			continue
		}
		row[i], err = captured(c, from[j], w.from.Columns[j].Type)
	}
	switch {
	case err != nil:
		return fmt.Errorf("change table %s: %w", w.to, err)
	case w.to.Ordinal(commitSeq) < 0:
		return w.m.AppendForGood(w.to, row, k.at)
	}
	return w.m.Append(w.to, row, k.at)
}

// writeUOW enters a committed transaction in the UOW table of each Capture schema.
func (s *Site) writeUOW(k mark) error {
	list, err := s.auditList()
	var done []string
	for _, a := range list {
		if err != nil || a.SQLRep == nil || a.SQLRep.Type == "ccd" || slices.Contains(done, a.SQLRep.Schema) {
			continue
		}
		done = append(done, a.SQLRep.Schema)
		t := s.m.Find(a.SQLRep.Schema, uowTable)
		if t == nil {
			return fmt.Errorf("changes cannot be captured: %s.%s is missing; create it, or turn capture off", a.SQLRep.Schema, uowTable)
		}
		var row []machine.Value
		if row, err = k.row(t); err == nil {
			err = s.m.AppendForGood(t, row, k.at)
		}
	}
	return err
}

// settle follows a COMMIT or a ROLLBACK TO SAVEPOINT in SQL Replication's tables.
func (s *Site) settle(out machine.Outcome) error {
	if u := s.m.Unit(); out.Undone > 0 && u.Tag > 0 {
		return s.onReplicationTables(func(t *machine.Table) (string, []any) {
			if t.Ordinal(commitSeq) >= 0 {
				return "", nil
			}
			return "DELETE FROM %s WHERE " + uowID + " = ? AND " + intentSeq + " > ? WITH NC", []any{position(u.Tag), position(out.Undone)}
		})
	}
	if out.Committed == nil || out.Committed.Tag == 0 {
		return nil
	}
	commit, err := s.m.Count(1)
	k := mark{unit: out.Committed.Tag, commit: commit, at: out.At}
	return cmp.Or(err, s.writeUOW(k), s.onReplicationTables(func(t *machine.Table) (string, []any) {
		switch {
		case t.Ordinal(commitSeq) < 0:
			return "", nil
		case t.Ordinal(logMarker) < 0:
			return "UPDATE %s SET " + commitSeq + " = ? WHERE " + commitSeq + " = ?", []any{position(k.commit), position(k.unit)}
		}
		return "UPDATE %s SET " + commitSeq + " = ?, " + logMarker + " = ? WHERE " + commitSeq + " = ?", []any{position(k.commit), k.at, position(k.unit)}
	}))
}

// onReplicationTables runs on each CD or CCD table the statement, if any, that f gives with %s for the table.
func (s *Site) onReplicationTables(f func(*machine.Table) (string, []any)) error {
	list, err := s.auditList()
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	for _, a := range list {
		t := s.m.Find(a.ChangeLibrary, a.ChangeTable)
		if err != nil || a.SQLRep == nil || t == nil {
			continue
		}
		if format, args := f(t); format != "" {
			_, err = s.m.Exec(fmt.Sprintf(format, quote(t.Library)+"."+quote(t.Name)), args)
		}
	}
	return err
}
