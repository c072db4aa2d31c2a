package journal

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"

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
	largestWindow  = 1 << 20
	windowGrowth   = 4
)

// cursor reads the entries of a range of places. A statement keeps to one
// receiver, in which no sequence number repeats.
//
// The attached receiver counts entries that are still in the journal's cache, and
// that no read returns. So a cursor passes a place there only once a read has
// returned that entry or a later one.
type cursor struct {
	*feed
	src   ccd.Source
	chain chain
	// next is the first place that has not been read.
	next, end int64
	// cycle, if not 0, keeps to one transaction, all of whose entries have been returned before.
	cycle  int64
	window int64
	// back is how far before next a read starts, so that it starts on an entry which is not in the cache.
	back int64

	// behind is the time of the last entry before next that the last read returned, if any.
	behind string
	// newest is the last entry that was passed, wanted or not. It has only a place and a time.
	newest entry
	// short is true if the range ends with entries that the last read did not return.
	short bool
}

func (c *cursor) done() bool { return c.next > c.end || c.short }

var (
	errEnough    = errors.New("enough entries")
	errLongImage = errors.New("an image is longer than its cast")
)

// read sends one statement, and gives up to about most entries. It may give none.
func (c *cursor) read(ctx context.Context, most int) ([]entry, error) {
	most = max(most, smallestWindow)
	c.window = max(c.window, int64(most))
	r := c.chain.holding(c.next)
	first := max(c.next-r.base, r.first)
	end := min(r.last, c.end-r.base)
	last := min(first+c.window-1, end)
	if r.attached && c.cycle == 0 && r.last-last < cacheReach {
		last = end // no range may end in the cache
	}
	if first > last {
		c.next = c.end + 1
		return nil, nil
	}

	entries, err := c.fetch(ctx, r, first, last, most)
	if errors.Is(err, errLongImage) && !c.largeImages {
		c.largeImages = true
		entries, err = c.fetch(ctx, r, first, last, most)
	}
	full := errors.Is(err, errEnough)
	if err != nil && !full {
		return nil, err
	}

	before := c.next
	c.next = max(c.next, c.newest.place+1)
	switch {
	case full:
		c.window = c.next - r.base - first
	case c.cycle != 0 || !r.attached && last == end:
		c.next = r.base + last + 1
	case last == end:
		c.short = c.next <= c.end
	}
	switch {
	case full || last == end:
	case c.next == before:
		c.window *= windowGrowth // all of it was hidden
	case len(entries) < most/2:
		c.window = min(windowGrowth*c.window, largestWindow)
	}
	if c.next != before {
		c.back = min(c.back, 1)
	}
	return entries, nil
}

// fetch gives the wanted entries among some sequence numbers of r. With errEnough, there are more.
func (c *cursor) fetch(ctx context.Context, r *receiver, first, last int64, most int) (entries []entry, err error) {
	statement, ofTransaction := c.SQL.reads(c.largeImages)
	if c.cycle != 0 {
		statement = ofTransaction
	}
	err = c.src.Query(ctx, statement, c.args(r, first, last), func(row value.Image) error {
		e, wanted, err := c.entryOf(row)
		switch {
		case err != nil:
			return err
		case e.place < first:
			c.behind = e.at.String()
			return nil
		case wanted && len(entries) == most:
			return errEnough
		}
		e.place += r.base
		c.newest = entry{place: e.place, at: e.at}
		if wanted {
			entries = append(entries, e)
		}
		return nil
	})
	return entries, err
}

func (c *cursor) args(r *receiver, first, last int64) ccd.Args {
	awaited := c.unseen.place - r.base
	markers := []string{
		"first", digits(max(r.first, first-c.back)), "next", digits(first), "last", digits(last), "cycle", digits(c.cycle),
		"tail", digits(last - hiddenReach), "awaited", digits(awaited), "awaitedEnd", digits(awaited + hiddenReach),
	}
	// The attached receiver's last number may be in the cache, so a range that goes to it is left open.
	if !r.attached || last < r.last || c.cycle != 0 {
		markers = append(markers, "ending", digits(last))
	}
	args := c.displayArgs(r.receiverID, markers...)
	others := args.Value
	args.Items = len(c.site.objects)
	args.Value = func(marker string, item int) driver.Value {
		if marker == "object" {
			return c.site.objects[item]
		}
		return others(marker, item)
	}
	return args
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
	if trimmed(row[13]) != "1" {
		return e, false, nil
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
		if length := trimmed(row[12]); row[11].Null && length != "" && length != "0" {
			return e, false, errLongImage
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
