package journal

import (
	"encoding/binary"
	"fmt"
	"strconv"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

func (e *entry) isBefore() bool { return e.kind == "UB" || e.kind == "BR" }
func (e *entry) isAfter() bool  { return e.kind == "UP" || e.kind == "UR" }

// isChange is true of one entry for each row that is changed: of an update's two, the second.
func (e *entry) isChange() bool { return e.code == "R" && e.kind != "IL" && !e.isBefore() }

// undoes is true if a rollback made the change.
func (e *entry) undoes() bool { return e.kind == "UR" || e.kind == "DR" }

func placeBytes(place int64) value.Bytes {
	return value.Bytes(binary.BigEndian.AppendUint64(nil, uint64(place)))
}

// appendChange decodes a change that became final at the place commit. before
// is nil unless it is an update that has its before image.
func (s *scan) appendChange(changes []ccd.Entry, before, e *entry, commit int64, rolledBack bool) []ccd.Entry {
	file := &s.receipt.Files[e.table]
	if e.place <= file.Until {
		if commit > file.Until && !rolledBack {
			// The reconcile that stands in for it may have come before the commit.
			s.reconcile(ccd.Gap, e.table)
		}
		return changes
	}
	if before != nil && before.place <= file.Until {
		s.reconcile(ccd.Gap, e.table)
		return changes
	}
	if s.hidesKey(e.table) && !rolledBack {
		s.reconcile(ccd.Unnamed, e.table)
		return changes
	}
	c := ccd.Entry{
		Table: e.table, Code: e.kind, RolledBack: rolledBack, At: e.at, Sequence: e.place,
		Origin: &ccd.Origin{User: e.user, Commit: placeBytes(commit), Intent: placeBytes(e.place)},
	}
	if e.cycle != 0 {
		c.Origin.Transaction = strconv.FormatInt(e.cycle, 10)
	}
	s.unsure = unsure{}
	switch {
	case before != nil:
		c.Op, c.WholeBefore = ccd.Update, true
		c.Before, c.After = s.imageOf(before, &c), s.imageOf(e, &c)
	case e.kind == "PT" || e.kind == "PX" || e.kind == "UR":
		c.Op = ccd.Insert
		c.After = s.imageOf(e, &c)
	case e.kind == "UP" && s.byNumber(e.table):
		c.Op = ccd.Update
		c.Before, c.After = s.onlyPlace(e), s.imageOf(e, &c)
	case e.kind == "UP":
		s.lone(e.table)
		c.Op = ccd.Refresh
		c.After = s.imageOf(e, &c)
	case e.kind != "DL" && e.kind != "DR":
		c.After = s.unreadable(e, &c, "is of a type that cannot be applied", "See what wrote it")
	case e.data == "" && s.byNumber(e.table):
		c.Op = ccd.Delete
		c.Before = s.onlyPlace(e)
	case e.data == "":
		s.lone(e.table)
		return changes
	default:
		c.Op, c.WholeBefore = ccd.Delete, true
		c.Before = s.imageOf(e, &c)
	}
	if c.Why == nil && !rolledBack {
		return s.appendOrReread(changes, c)
	}
	if !rolledBack {
		// An unknown entry stops the job, so this is committed only if an operator
		// skips it. The table is then reconciled, and one skip passes all like it.
		c.Op, file.Until = ccd.Unknown, s.chain.end()
	}
	return append(changes, c)
}

func (s *scan) imageOf(e *entry, c *ccd.Entry) value.Image {
	if e.minimized {
		return s.unreadable(e, c, "holds only the changed part of its record",
			"Run CHGJRN JRN("+s.journal()+") JRNRCV(*GEN) MINENTDTA(*NONE)")
	}
	s.record.resized = s.site.files[e.table].resized
	image, ok := s.record.decode(s.members[e.table].Read, e.data, e.nulls)
	if !ok {
		return s.unreadable(e, c, fmt.Sprintf("is not of the generated record format (it has %d bytes, the format %d)", len(e.data), s.record.at),
			"If the file has changed, run ccdgen introspect and go generate, and deploy; the new program reconciles the table")
	}
	place := s.placeOf(e)
	for _, cell := range s.record.unsure {
		s.unsure.add(s.tables[e.table].Source.Columns[len(place)+cell])
	}
	if place != nil {
		return append(place, image...)
	}
	return image
}

// unreadable says why an entry cannot be applied. Its fields are NULL but for the
// first, which keeps the record's bytes in hex, unless a masked value may be among them.
func (s *scan) unreadable(e *entry, c *ccd.Entry, what, remedy string) value.Image {
	in := s.chain.holding(e.place)
	c.Why = &ccd.Problem{Class: ccd.Data, What: fmt.Sprintf("entry %d (R %s) in receiver %s %s", e.place-in.base, e.kind, in, what), Remedy: remedy}
	image := s.onlyPlace(e)
	if !s.tables[e.table].Source.HasMask {
		image[min(len(s.placeOf(e)), len(image)-1)] = value.Cell{Text: fmt.Sprintf("x'%X'", e.data)}
	}
	return image
}
