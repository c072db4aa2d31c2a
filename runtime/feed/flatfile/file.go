package flatfile

import (
	"bufio"
	"context"
	"errors"
	"io"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/flatfile/record"
)

// cursor reads a file's changes in order.
type cursor struct {
	version
	records *record.Reader
	// at counts and digests the changes that have been read.
	at       point
	digester digester
}

func (f *feed) open(folder *Folder, v version) *cursor {
	c := &cursor{version: v, records: f.reader(f.table, bufio.NewReaderSize(&stream{folder: folder, version: v}, 256<<10))}
	if key := f.table.Source.MaskKey; key != nil {
		c.digester.keyed = key.ForRows()
	}
	return c
}

// next gives a change and its digest, or io.EOF.
func (c *cursor) next(ctx context.Context) (ccd.Entry, uint64, error) {
	e, err := c.records.Read()
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return e, 0, placed(c.File, err)
	}
	e.Origin.File = c.File
	change := c.digester.of(&e)
	c.at = c.at.then(change)
	return e, change, nil
}

// skipTo passes over changes until n have been read.
func (c *cursor) skipTo(ctx context.Context, n int64) error {
	for c.at.N < n {
		if _, _, err := c.next(ctx); err != nil {
			return err
		}
	}
	return nil
}

// resume passes over the changes that are taken, which must still be the same.
// Whatever follows them may have been corrected.
func (c *cursor) resume(ctx context.Context, taken point) error {
	if err := c.skipTo(ctx, taken.N); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if c.at.N != taken.N || c.at.Sum != taken.Sum && taken.Sum != unknownSum {
		return stop("Put back the file that was applied. If this is another one, give it a later time in its name",
			"%s does not start with the %d changes that were applied from a file of that name", c.File, taken.N)
	}
	return nil
}

// survey reads a whole file before any more of it is applied, and counts its
// changes. It shows those that are not yet taken to the search, if there is one.
func (f *feed) survey(ctx context.Context, c *cursor, name record.Name, taken point, replay *search) (int64, error) {
	err := c.resume(ctx, taken)
	for err == nil {
		var e ccd.Entry
		var change uint64
		if e, change, err = c.next(ctx); err == nil && replay != nil {
			replay.see(&e, change)
		}
	}
	switch records := c.records.Records(); {
	case !errors.Is(err, io.EOF):
		return 0, err
	case records == 0:
		return 0, stop("Copy the file again. If it is meant to be empty, move it out of the folder", "%s, line 1: there is no record, so the file may be cut", c.File)
	case name.Records > 0 && name.Records != records && name.Records != c.at.N:
		// Whether an update of two lines counts as one record or two is not documented.
		return 0, stop("Copy the file again. If it is whole, correct the count in its name",
			"%s, line %d: the file ends after %d records, and its name says %d", c.File, c.records.Line(), records, name.Records)
	}
	return c.at.N, nil
}
