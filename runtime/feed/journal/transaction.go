package journal

import (
	"context"
	"hash/crc32"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

func (s *scan) openAt(cycle int64) int {
	return slices.IndexFunc(s.receipt.Open, func(t *transaction) bool { return t.Cycle == cycle })
}

// transactionOf opens one at its first entry for the job's tables. So others'
// transactions cost nothing, and hold no receiver.
func (s *scan) transactionOf(e *entry) *transaction {
	if at := s.openAt(e.cycle); at >= 0 {
		return s.receipt.Open[at]
	}
	t := &transaction{Cycle: e.cycle, First: e.place, Last: e.place}
	s.receipt.Open = append(s.receipt.Open, t)
	return t
}

// end takes a commit (CM), a rollback (RB) or a rollback that was cut short (CN).
func (s *scan) end(e *entry) {
	if e.cycle == 0 {
		return
	}
	t := &transaction{Cycle: e.cycle, First: e.place}
	at := s.openAt(e.cycle)
	if at >= 0 {
		t = s.receipt.Open[at]
		s.receipt.Open = slices.Delete(s.receipt.Open, at, at+1)
	}
	inMemory := len(t.entries) == t.Count
	began := s.chain.began(e.cycle, t.First)
	spansUntil := func(f fileState) bool { return began <= f.Until && f.Until < e.place }
	if began <= s.receipt.Since || slices.ContainsFunc(s.receipt.Files, spansUntil) {
		// It was open when reading began, for the job or for one table. The reconcile of that time may have
		// passed its rows before it committed.
		t.First, t.Last, t.Undoes, inMemory = min(began, t.First), e.place, true, false
	} else if at < 0 {
		return
	}

	for i, table := range s.tables {
		if slices.Contains(t.Cleared, table.Name) {
			s.reconcile(ccd.Cleared, i)
		}
	}
	p := &replay{scan: s, commit: e.place, rolledBack: e.kind == "RB", befores: map[slot]entry{}}
	audited := slices.ContainsFunc(s.members, func(c *Capture) bool { return c.KeepRolledBack })
	switch gone := t.First < s.chain.start(); {
	case e.kind == "CN":
		s.gap("a rollback was ended early")
	case p.rolledBack && (gone || !audited):
	case gone:
		s.gap("the receiver in which a transaction began is gone")
	case inMemory:
		p.findUndone(t.entries)
		*s.tail() = p.appendChanges(*s.tail(), t.entries)
		p.close()
	default:
		s.use(e, max(1, t.Count))
		p.entries = s.cursor(t.First, t.Last, t.Cycle)
		if 0 < t.Count && t.Count <= s.limit.Rows {
			p.entries.window = largestWindow
		}
		if t.Undoes && !p.rolledBack {
			p.preview = new(*p.entries)
		}
		s.ready = append(s.ready, part{replay: p})
	}
}

// replay gives the changes of a transaction that has ended.
//
// A rollback to a savepoint, or of a failed statement, writes an entry that
// undoes each change, newest first. Neither may show, so a first pass finds the
// changes that were undone. It keeps only their numbers, as runs.
type replay struct {
	*scan
	commit     int64
	rolledBack bool
	// preview and entries read the two passes, unless the transaction is in memory.
	preview, entries *cursor
	done             bool

	// counted and given are how many changes each pass has seen.
	counted, given int
	undone         []run
	// balance is zero in the end if what was dropped lay in the slots that the undoing entries name.
	balance uint64
	befores map[slot]entry
}

// run is the changes from first to before end.
type run struct{ first, end int }

// step sends one statement, and appends the changes that it gives.
func (p *replay) step(ctx context.Context, changes []ccd.Entry) ([]ccd.Entry, error) {
	if p.preview != nil && !p.preview.done() {
		entries, err := p.preview.read(ctx, p.limit.Rows)
		p.findUndone(entries)
		return changes, err
	}
	entries, err := p.entries.read(ctx, p.limit.Rows)
	if err != nil {
		return nil, err
	}
	if changes = p.appendChanges(changes, entries); p.entries.done() {
		p.close()
	}
	return changes, nil
}

func (p *replay) findUndone(entries []entry) {
	for i := range entries {
		switch e := &entries[i]; {
		case !e.isChange():
		case !e.undoes():
			p.counted++
		default:
			p.balance += e.slot.sum()
			if n := len(p.undone); n == 0 || p.undone[n-1].end < p.counted {
				p.undone = append(p.undone, run{p.counted, p.counted})
			}
			n := len(p.undone)
			p.undone[n-1].first--
			if n > 1 && p.undone[n-2].end == p.undone[n-1].first {
				p.undone[n-2].end, p.undone = p.counted, p.undone[:n-1]
			}
		}
	}
}

func (p *replay) appendChanges(changes []ccd.Entry, entries []entry) []ccd.Entry {
	for i := range entries {
		e := &entries[i]
		if e.code == "R" && e.kind == "UB" {
			p.befores[e.slot] = *e
		}
		if !e.isChange() || e.undoes() {
			continue
		}
		var before *entry
		if found, ok := p.befores[e.slot]; ok && e.isAfter() {
			before = &found
			delete(p.befores, e.slot)
		}
		for len(p.undone) > 0 && p.undone[0].end <= p.given {
			p.undone = p.undone[1:]
		}
		undone := len(p.undone) > 0 && p.undone[0].first <= p.given
		if p.given++; undone {
			p.balance -= e.slot.sum()
		}
		if dropped := undone || p.rolledBack; !dropped || p.members[e.table].KeepRolledBack {
			changes = p.appendChange(changes, before, e, p.commit, dropped)
		}
	}
	return changes
}

func (p *replay) close() {
	if p.done = true; p.rolledBack {
		return
	}
	for _, e := range p.befores {
		p.lone(e.table)
	}
	if p.balance != 0 {
		p.reconcile(ccd.Gap, p.every()...)
		p.warn(&ccd.Problem{Class: ccd.Notice, What: "a transaction undid changes out of order, so the journal's tables are reconciled"})
	}
}

// sum spreads slots over 64 bits, so that sums of different ones differ.
func (s slot) sum() uint64 {
	const odd = 0x9E3779B97F4A7C15
	x := (uint64(crc32.ChecksumIEEE([]byte(s.Object)))<<32 + uint64(s.RRN)) * odd
	return (x ^ x>>32) * odd
}
