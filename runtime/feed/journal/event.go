package journal

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// event is what an entry about a whole file or member means.
type event uint8

const (
	noEvent event = iota
	// cleared and rewritten files have changed without an entry for each row.
	cleared
	rewritten
	// moved files may have their records at other numbers, or in other members.
	moved
	// redefined files may also have another format, name, journal or first member.
	redefined
	// standby is about every file of the journal.
	standby
)

func (f *feed) eventOf(e *entry) event {
	switch e.code + e.kind {
	case "JSI", "JSX":
		return standby
	case "DTQ":
		return rewritten
	case "DCG", "DCT", "DDT", "DDF", "DDZ", "DFM", "DFN", "DEF", "DJF", "FMM":
		return redefined
	}
	if e.code != "F" {
		return noEvent
	}
	return f.memberEventOf(e)
}

func (f *feed) memberEventOf(e *entry) event {
	byMember := f.tables[e.table].Source.Has(ccd.MemberName)
	// A rename's entry has only one of the two names, and a restored member may become the first.
	if e.kind != "MN" && e.kind != "MR" && !f.takes(e) {
		return noEvent
	}
	switch e.kind {
	case "CR":
		return cleared
	case "AY", "RC", "MF":
		return rewritten
	case "CE", "IZ":
		return either(f.byNumber(e.table), moved, rewritten)
	case "RG", "RM":
		return either(f.byNumber(e.table), moved, noEvent)
	case "MD", "DM":
		return either(byMember, cleared, redefined)
	case "MC", "MN", "JM":
		return either(byMember, moved, redefined)
	case "EJ", "MR":
		return redefined
	}
	return noEvent
}

func either(first bool, a, b event) event {
	if first {
		return a
	}
	return b
}

func (s *scan) takeEvent(ctx context.Context, e *entry, what event) error {
	file := &s.receipt.Files[e.table]
	if e.cycle != 0 {
		// A reconcile that starts now may see the table as it was before.
		if t := s.transactionOf(e); !slices.Contains(t.Cleared, file.Table) {
			t.Cleared = append(t.Cleared, file.Table)
		}
	}
	switch {
	case e.place <= file.Until:
	case what == cleared:
		s.reconcile(ccd.Cleared, e.table)
	case what == rewritten:
		s.reconcile(ccd.Gap, e.table)
	case what == moved:
		s.reconcile(ccd.Renumbered, e.table)
	default:
		if err := s.survey(ctx, s.src); err != nil {
			return err
		}
		// The format is right now, but may have been another in between.
		file.Until = s.chain.end()
		file.Member = s.site.files[e.table].first
		s.reconcile(ccd.Gap, e.table)
		if s.site.files[e.table].fault != nil {
			return nil
		}
		s.warn(&ccd.Problem{
			Class: ccd.Notice, Table: file.Table,
			What: "the file or its journaling was changed (entry " + e.code + " " + e.kind + "), so the table is reconciled",
		})
	}
	return nil
}
