package liveaudit

import (
	"cmp"
	"context"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/queue"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// IBM CDC reads the journal, so after an EJ it captures nothing. The table is
// reconciled then, and again once journaling is seen to have started.

// askEvery spaces the looks at JOURNALED_OBJECTS, which is a slow view.
const askEvery = time.Minute

// journaling follows a table's EJ rows from batch to batch.
type journaling struct {
	// ended is the timestamp of an EJ that nothing has made good yet, or empty.
	ended string
	// resumed is true if something has, in this batch.
	resumed bool
}

// see takes the next row. A refresh needs no journal, so its rows prove nothing.
func (j *journaling) see(k kind, at value.Timestamp) {
	switch {
	case k == journalEnded:
		j.ended = at.Db2()
	case j.ended == "":
	case k == journalStarted && at.Db2() >= j.ended, (k == inserted || k == deleted || k == after) && at.Db2() > j.ended:
		*j = journaling{resumed: true}
	}
}

// reportJournaling completes a batch that began after the receipt last.
func (f *feed) reportJournaling(ctx context.Context, src ccd.Source, b *ccd.Batch, last receipt, j journaling) (err error) {
	if j.ended != "" && (j.ended != last.Ended || time.Since(f.asked) >= askEvery) {
		var journaled bool
		source := f.table.Source
		f.file, journaled, err = ibmi.Journaled(ctx, src, ibmi.Object{Library: source.Library, Name: source.Name})
		if err != nil && !ccd.Is(err, ccd.Schema) {
			return err
		}
		if journaled {
			j = journaling{resumed: true}
		} else {
			f.asked = time.Now()
		}
	}
	if j.resumed {
		b.Reconcile = cmp.Or(b.Reconcile, ccd.Gap)
		b.Warning = &ccd.Problem{Class: ccd.Notice, What: "the table's journaling was ended for a while, so it is reconciled"}
		if queue.KeepsHistory(f.table) {
			b.Warning.What += ". Its history lacks the changes of that time"
		}
	}
	if j.ended != "" {
		b.Uncaptured = &ccd.Problem{
			What:   "its journaling has ended, so its changes are not captured",
			Remedy: "Run STRJRNPF FILE(" + cmp.Or(f.file, "library/file") + ") JRN(library/journal) IMAGES(*BOTH), and see that IBM CDC mirrors the table again. It is then reconciled",
		}
	}
	if b.Receipt == nil && j.ended == last.Ended {
		return nil
	}
	if b.Receipt == nil {
		b.Receipt = last.encode()
	}
	if j.ended == "" && last.Ended == "" {
		return nil
	}
	return setEnded(b, j.ended)
}

func setEnded(b *ccd.Batch, ended string) error {
	r, err := readReceipt(b.Receipt)
	r.Ended = ended
	b.Receipt = r.encode()
	return err
}
