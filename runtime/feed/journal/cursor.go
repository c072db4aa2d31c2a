package journal

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strconv"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// entry is a journal entry that ends a transaction, or is about standby or one of the job's tables.
type entry struct {
	place, cycle int64
	code, kind   string
	at           value.Timestamp
	table        int
	slot         slot
	user         string
	minimized    bool
	nulls, data  string
}

// The window is the range of sequence numbers that one statement covers. The
// source sorts all that it selects, so a limit on rows would not bound its work.
const (
	smallestWindow = 64
	largestWindow  = 1 << 16
)

// cursor reads the entries of a range of places. A statement keeps to one
// receiver, in which no sequence number repeats.
type cursor struct {
	*feed
	src   ccd.Source
	chain chain
	// next is the first place that has not been read.
	next, end int64
	// cycle, if not 0, keeps to one transaction.
	cycle  int64
	window int64
}

func (c *cursor) done() bool { return c.next > c.end }

var errEnough = errors.New("enough entries")

// read sends one statement, and gives up to about most entries. It may give none.
func (c *cursor) read(ctx context.Context, most int) (entries []entry, err error) {
	most = max(most, smallestWindow)
	c.window = max(c.window, int64(most))
	r := c.chain.holding(c.next)
	first := max(c.next-r.base, r.first)
	last := min(first+c.window-1, r.last, c.end-r.base)
	if first > last {
		c.next = c.end + 1
		return nil, nil
	}
	statement := c.SQL.Entries
	if c.cycle != 0 {
		statement = c.SQL.Transaction
	}
	args := named("library", c.site.library, "journal", c.Name, "receiverLibrary", r.Library, "receiver", r.Name,
		"first", strconv.FormatInt(first, 10), "last", strconv.FormatInt(last, 10), "cycle", strconv.FormatInt(c.cycle, 10))
	others := args.Value
	args.Items, args.Value = len(c.site.objects), func(marker string, item int) driver.Value {
		if marker == "object" {
			return c.site.objects[item]
		}
		return others(marker, item)
	}

	err = c.src.Query(ctx, statement, args, func(row value.Image) error {
		e, wanted, err := c.entryOf(row)
		if err != nil || !wanted {
			return err
		}
		if len(entries) == most {
			last = e.place - 1
			return errEnough
		}
		e.place += r.base
		entries = append(entries, e)
		return nil
	})
	switch {
	case errors.Is(err, errEnough):
		c.window = last - first + 1
	case err != nil:
		return nil, err
	case len(entries) < most/2:
		c.window = min(2*c.window, largestWindow)
	}
	c.next = r.base + last + 1
	return entries, nil
}

// entryOf leaves the sequence number in place of the place. The changes
// of an excluded job, and of a member that is not replicated, are not wanted.
func (c *cursor) entryOf(row value.Image) (e entry, wanted bool, err error) {
	e = entry{
		code: trimmed(row[1]), kind: trimmed(row[2]), slot: slot{Object: row[6].Text}, user: trimmed(row[8]),
		minimized: !slices.Contains([]string{"", "0", "NO"}, trimmed(row[9])), nulls: row[10].Text, data: row[11].Text,
	}
	if e.place, err = sequenceOf(row[0]); err != nil {
		return e, false, err
	}
	if e.cycle, err = sequenceOf(row[3]); err != nil {
		return e, false, err
	}
	if e.at, err = entryTime(row[5]); err != nil {
		return e, false, err
	}
	if e.code == "C" || e.code == "J" {
		return e, true, nil
	}
	var ours bool
	if e.table, ours = c.site.byObject[withoutMember(e.slot.Object)]; !ours {
		return e, false, &ccd.Problem{
			Class: ccd.Schema, What: "the journal spells a file's name otherwise than the catalog: " + e.slot.Object,
			Remedy: "Give the profile the CCSID in which the file was named",
		}
	}
	if e.code == "R" {
		if !c.takes(&e) {
			return e, false, nil
		}
		e.slot.RRN, err = sequenceOf(row[4])
	}
	changesRows := e.code == "R" || e.kind == "CR"
	return e, !changesRows || !c.members[e.table].excludes(trimmed(row[7])), err
}

func entryTime(cell value.Cell) (value.Timestamp, error) {
	at, err := value.ParseTimestamp(cell.Text)
	if err != nil {
		return at, &ccd.Problem{Class: ccd.Schema, What: "a journal entry has no valid timestamp", Remedy: "Run check"}
	}
	return at, nil
}

// withoutMember gives the first 20 characters of an entry's object, padded.
func withoutMember(object string) string {
	const length = 20
	n := 0
	for i := range object {
		if n++; n > length {
			return object[:i]
		}
	}
	return object + "                    "[n:]
}
