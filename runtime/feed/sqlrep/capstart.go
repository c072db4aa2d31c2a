package sqlrep

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/queue"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// Capture records nothing of a table until it gets a CAPSTART, and answers a clear by
// calling for a full refresh and another CAPSTART. So each new start is a gap in the log.
// An extract changes nothing at the source, so it is the prune after it that signals.

const (
	// signalEvery spaces the signals that are refused or get no answer.
	signalEvery = time.Minute
	// signalsInARow is how many go out at once, if Capture takes each start back before it is seen.
	signalsInARow = 3
)

// handshake is this process's attempt to start Capture.
type handshake struct {
	sent  time.Time
	tries int
	// refused is true if a signal could not be sent, and failed once an attempt has come to nothing.
	refused, failed bool
	// unjournaled holds the system name of each table, by its place in the set, that was not signalled for lack of a journal.
	unjournaled map[int]string
}

// capturing is a look at Capture's state. It comes before the log is measured, so the log then holds all from before each start.
type capturing struct {
	registrations []registration
	// signal is true if a CAPSTART is to be sent, and awaited while its answer may yet come.
	signal, awaited bool
}

// lookAtCapture tells the batch if a table's changes are not captured.
func (f *feed) lookAtCapture(ctx context.Context, src ccd.Source, b *ccd.Batch, r *receipt, wait time.Duration) (c capturing, err error) {
	c.registrations, err = f.registrations(ctx, src)
	if ccd.Is(err, ccd.Schema) {
		f.goOnBlind(b, r, err)
		return c, nil
	}
	if err != nil {
		return c, err
	}
	c.signal, c.awaited = f.handshake.next(c.registrations, wait)
	if c.awaited && !f.handshake.failed {
		return c, nil
	}
	for i, registered := range c.registrations {
		b.Uncaptured = f.uncaptured(src, i, registered)
		if b.Uncaptured == nil {
			continue
		}
		switch file := f.handshake.unjournaled[i]; {
		case !registered.wantsSignal():
		case file != "":
			b.Uncaptured.What = "it is not journaled, so Capture is not signalled and its changes are not captured"
			b.Uncaptured.Remedy = "Run STRJRNPF FILE(" + file + ") JRN(library/journal) IMAGES(*BOTH), or give the profile *USE to its journal. The table is then reconciled"
		case !f.handshake.refused:
			b.Uncaptured.What = "Capture has not answered its CAPSTART signal, so its changes are not captured"
			b.Uncaptured.Remedy = "See that Capture runs (STRDPRCAP), and that " + f.set[0].Schema + ".IBMSNAP_SIGNAL is the table of signals for this table's journal"
		}
		break
	}
	return c, nil
}

// goOnBlind is for a profile with the grants of the first release, which cover no more than the log.
func (f *feed) goOnBlind(b *ccd.Batch, r *receipt, err error) {
	if ibmi.IsMissing(err) {
		return
	}
	b.Warning = unreadable(err)
	if !slices.ContainsFunc(r.Members, func(m member) bool { return m.Latest != "" }) {
		b.Uncaptured = unreadable(err)
	}
}

// next says whether to signal now, and whether to wait for an answer.
func (h *handshake) next(all []registration, wait time.Duration) (signal, awaited bool) {
	if !slices.ContainsFunc(all, registration.wantsSignal) {
		*h = handshake{}
		return false, false
	}
	if time.Since(h.sent) >= signalEvery {
		h.tries = 0
	}
	takenBack := slices.ContainsFunc(all, func(r registration) bool { return r.wantsSignal() && r.answer == "" })
	switch {
	case h.tries == 0, takenBack && !h.refused && h.tries < signalsInARow:
		return true, true
	case !h.refused && time.Since(h.sent) < wait:
		return false, true
	}
	h.failed = true
	return false, false
}

// signal sends a CAPSTART for each table that still wants one. Capture's answer
// for a table without a journal would make it look captured, so that gets none.
func (f *feed) signal(ctx context.Context, src ccd.Source) error {
	all, err := f.registrations(ctx, src)
	f.handshake.unjournaled = map[int]string{}
	for i, r := range all {
		if err != nil || !r.wantsSignal() {
			continue
		}
		source := f.tables[i].Source
		file, journaled, unknown := ibmi.Journaled(ctx, src, ibmi.Object{Library: source.Library, Name: source.Name})
		switch {
		case unknown != nil && !ccd.Is(unknown, ccd.Schema):
			return unknown
		case unknown == nil && file != "" && !journaled:
			f.handshake.unjournaled[i] = file
			continue
		}
		args := ccd.Args{Value: func(string, int) driver.Value { return r.id }}
		_, err = src.Exec(ctx, f.control.reset, args)
		if err == nil {
			_, err = src.Exec(ctx, f.control.signal, args)
		}
	}
	if err != nil && !ccd.Is(err, ccd.Schema) {
		return err
	}
	f.handshake.sent = time.Now()
	f.handshake.tries++
	f.handshake.refused = err != nil || len(f.handshake.unjournaled) > 0
	return nil
}

// noteFirstStarts gives a start to each member that has none. If Capture began after the
// set's position, which an earlier release may have stored, that is a new start like any other.
func (c capturing) noteFirstStarts(r *receipt, joined []int) (changed bool) {
	for i, registered := range c.registrations {
		m := &r.Members[i]
		if m.Started != "" {
			continue
		}
		changed = true
		m.Started = registered.start()
		if len(r.Position) > 0 && registered.since > fmt.Sprintf("%X", r.Position) && !slices.Contains(joined, i) {
			m.Started = notStarted
		}
	}
	return changed
}

// followStarts reconciles each table that has a new start, once the batch ends the log.
// Until then, changes from before a clear could bring back rows that the reconcile has deleted.
func (f *feed) followStarts(b *ccd.Batch, r *receipt, c capturing) {
	r.Signal = c.signal
	b.Prune = b.Prune || c.signal
	if c.awaited && b.Backlog == 0 {
		b.Backlog = 1
		b.Pairing = true
	}
	for i, registered := range c.registrations {
		m := &r.Members[i]
		if b.Backlog > 0 || m.Started == registered.start() {
			continue
		}
		why, what := ccd.Cleared, "Capture has called for a full refresh, as it does after a clear, so the table is reconciled"
		if m.Started == notStarted {
			why, what = ccd.Gap, "Capture has been started, so the table is reconciled"
		}
		// A batch has one reason, and only a clear may pass the guard against large deletes.
		if b.Reconcile != "" && b.Reconcile != ccd.Cleared {
			why = b.Reconcile
		}
		reconcile(b, why, i)
		m.Started = registered.start()
		// A history gets a warning of its own.
		if b.Warning == nil && !queue.KeepsHistory(f.tables[i]) {
			b.Warning = &ccd.Problem{Class: ccd.Notice, Table: m.Name, What: what}
		}
	}
}

// Baseline notes the starts that a first load's rows are read under.
func (f *feed) Baseline(ctx context.Context, src ccd.Source) (*ccd.Batch, error) {
	b := &ccd.Batch{}
	r, _, err := f.readReceipt(nil)
	if err != nil {
		return nil, err
	}
	all, err := f.registrations(ctx, src)
	if ccd.Is(err, ccd.Schema) {
		f.goOnBlind(b, r, err)
		return b, nil
	}
	if (capturing{registrations: all}).noteFirstStarts(r, nil) {
		b.Receipt = r.encode()
	}
	if at := slices.IndexFunc(all, func(r registration) bool { return !r.active() }); at >= 0 {
		b.Uncaptured = f.uncaptured(src, at, all[at])
	}
	return b, err
}
