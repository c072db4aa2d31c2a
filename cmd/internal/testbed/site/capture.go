package site

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/runtime/sim/machine"
)

// audit says where LiveAudit writes an application table's changes. The site file keeps a list of them.
type audit struct {
	Library, Table             string
	ChangeLibrary, ChangeTable string
	Timestamp, EntryType       string
	// RecordNumber and Member are the columns for &CNTRRN and &MEMBER, which a change table may lack.
	RecordNumber, Member string `json:",omitempty"`
	// Codes gives the site's own code for each of IBM's that it translates.
	Codes map[string]string `json:",omitempty"`
	// SQLRep is set where SQL Replication's Capture writes instead.
	SQLRep *config.SQLRep `json:",omitempty"`
}

// audits is the site's list, read again whenever its text changes.
type audits struct {
	text []byte
	list []audit
}

func (s *Site) auditList() ([]audit, error) {
	if text := s.m.Audits(); !bytes.Equal(text, s.audits.text) {
		var list []audit
		if err := json.Unmarshal(text, &list); err != nil {
			return nil, err
		}
		s.audits = audits{text, list}
	}
	return s.audits.list, nil
}

// writers gives a writer for each of a table's change tables.
func (s *Site) writers(t *machine.Table) (writers []auditWriter, err error) {
	list, err := s.auditList()
	if err != nil {
		return nil, err
	}
	for _, a := range list {
		if a.Library != t.Library || a.Table != t.Name {
			continue
		}
		w := auditWriter{audit: a, m: s.m, from: t, to: s.m.Find(a.ChangeLibrary, a.ChangeTable)}
		if w.to == nil {
			return nil, fmt.Errorf("%s cannot be captured: its change table %s.%s is missing; create it, or turn capture off", t, a.ChangeLibrary, a.ChangeTable)
		}
		if w.timestamp, w.entryType = w.to.Ordinal(a.Timestamp), w.to.Ordinal(a.EntryType); a.SQLRep == nil && (w.timestamp < 0 || w.entryType < 0) {
			return nil, fmt.Errorf("%s cannot be captured: %s needs the columns %s and %s", t, w.to, a.Timestamp, a.EntryType)
		}
		w.recordNumber, w.member = w.auditColumn(a.RecordNumber), w.auditColumn(a.Member)
		w.sources = make([]int, len(w.to.Columns))
		for i, c := range w.to.Columns {
			if w.sources[i] = i; i >= len(t.Columns) || t.Columns[i].Name != c.Name {
				w.sources[i] = t.Ordinal(c.Name)
			}
		}
		writers = append(writers, w)
	}
	return writers, nil
}

// auditWriter writes images to a change table. Columns match by name, so either table may drift.
type auditWriter struct {
	audit
	m                    *machine.Machine
	from, to             *machine.Table
	timestamp, entryType int
	recordNumber, member int   // -1 where there is none
	sources              []int // for each column of the change table, the application's or -1
}

// auditColumn finds an optional column of the change table. One that the application's table has too holds its data.
func (w auditWriter) auditColumn(name string) int {
	if name == "" || w.from.Ordinal(name) >= 0 {
		return -1
	}
	return w.to.Ordinal(name)
}

// write adds one change row. A control row has no image and the number 0, and takes the defaults.
func (w auditWriter) write(code, at string, rrn int64, image []machine.Value) (err error) {
	row := machine.NewRow(w.to)
	for i, j := range w.sources {
		switch c := &w.to.Columns[i]; {
		case i == w.timestamp:
			row[i], err = machine.Assign(c, at, machine.Type{Name: "TIMESTAMP", Scale: 6})
		case i == w.entryType:
			row[i], err = machine.Stored(c, cmp.Or(w.Codes[code], code))
		case i == w.recordNumber:
			row[i], err = machine.Stored(c, rrn)
		case i == w.member:
			row[i], err = machine.Stored(c, w.from.Member())
		case image == nil || j < 0:
		default:
			row[i], err = captured(c, image[j], w.from.Columns[j].Type)
		}
		if err != nil {
			return fmt.Errorf("change table %s: %w", w.to, err)
		}
	}
	return w.m.Append(w.to, row, at)
}

// captured gives a value as a change table's column holds it. Invalid decimal data
// keeps its bytes: capture reads the journal, and cannot fail the application's write.
func captured(c *machine.Column, v machine.Value, from machine.Type) (machine.Value, error) {
	_, invalid := v.([]byte)
	if c.Type == from || invalid && (c.Type.Name == "DECIMAL" || c.Type.Name == "NUMERIC") {
		return v, nil
	}
	return machine.Assign(c, v, from)
}

// capture writes a statement's changes, all under its one timestamp.
func (s *Site) capture(out machine.Outcome) error {
	for _, part := range out.Parts {
		if err := s.capture(part); err != nil {
			return err
		}
	}
	if len(out.Changes) == 0 && out.Event == "" {
		return nil
	}
	// Both products read the journal.
	if out.Table.Unjournaled && out.Event != "EJ" {
		return nil
	}
	writers, err := s.writers(out.Table)
	if err == nil && len(writers) > 0 && writers[0].SQLRep != nil {
		return s.replicate(writers, out)
	}
	for _, w := range writers {
		if out.Event != "" && err == nil {
			err = w.write(out.Event, out.At, 0, nil)
		}
		for i := 0; i < len(out.Changes) && err == nil; i++ {
			switch c := out.Changes[i]; {
			case c.Before == nil:
				err = w.write("PT", out.At, c.RRN, c.After)
			case c.After == nil:
				err = w.write("DL", out.At, c.RRN, c.Before)
			default:
				if err = w.write("UB", out.At, c.RRN, c.Before); err == nil {
					err = w.write("UP", out.At, c.RRN, c.After)
				}
			}
		}
	}
	return err
}

// Refresh writes what a CDC refresh of an application table does: for each member RS, then an RR for each row.
func (s *Site) Refresh(ctx context.Context, table string) error {
	return s.onTable(ctx, table, func(t *machine.Table) error {
		for _, member := range t.Each() {
			if err := s.refresh(member); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Site) refresh(t *machine.Table) error {
	writers, err := s.writers(t)
	if err != nil || len(writers) == 0 || writers[0].SQLRep != nil {
		return cmp.Or(err, fmt.Errorf("%s has no LiveAudit change table", t))
	}
	for _, w := range writers {
		if err := w.write("RS", s.m.Now(), 0, nil); err != nil {
			return err
		}
		err := s.m.Scan(t, func(rrns []int64, rows [][]machine.Value) (err error) {
			for i := 0; i < len(rows) && err == nil; i++ {
				err = w.write("RR", s.m.Now(), rrns[i], rows[i])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
