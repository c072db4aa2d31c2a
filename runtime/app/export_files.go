package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/flatfile/record"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/shape"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// outlet exports one site's history of one table.
//
// A file is written under its open name and synced, then the bookmark moves past
// it, and then it is renamed. So after a crash, the open file that the bookmark
// names is whole and is renamed, and any other is written again.
type outlet struct {
	*exporter
	site    *ccd.Site
	table   *ccd.Table
	history recorded
	dir     string
	// waiting is when changes were first seen beyond the bookmark, or zero.
	waiting time.Time
	// mayHaveFailed is true until this process has cleared any failure that status shows.
	mayHaveFailed bool
}

func (o *outlet) task() mysql.Task {
	return mysql.Task{Kind: monitor.Export, Name: o.name, Site: o.site.ID, Table: o.table.Name}
}

func (o *outlet) path(name record.Name) string { return filepath.Join(o.dir, name.String()) }

func (o *outlet) flag() string { return filepath.Join(o.dir, record.StoppedName(o.table.Source.Name)) }

func (o *outlet) flagStopped() error { return os.WriteFile(o.flag(), nil, 0o666) }

// resume finishes or removes what a crash has left, and takes the flag down.
func (o *outlet) resume(ctx context.Context) error {
	mark, err := o.marks.Get(ctx, o.site.ID, o.table.Name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(o.dir, 0o777); err != nil {
		return err
	}
	if err := os.Remove(o.flag()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	last, _ := record.ParseName(mark.File)
	files, err := os.ReadDir(o.dir)
	for i := 0; err == nil && i < len(files); i++ {
		switch name, ok := record.ParseName(files[i].Name()); {
		case !ok || !name.Open || name.Table != o.table.Source.Name || name.String() != files[i].Name() || name.Extra != "":
		case name.Stamp == last.Stamp:
			err = o.harden(name, last)
		default:
			err = os.Remove(o.path(name))
		}
	}
	return err
}

// drain writes the files that a threshold calls for or, with all, every change up to now.
func (o *outlet) drain(ctx context.Context, all bool) error {
	mark, err := o.marks.Get(ctx, o.site.ID, o.table.Name)
	if err != nil {
		return err
	}
	// This is read first, so every row up to it is either seen below or deleted.
	issued, err := o.lastIssued(ctx)
	if err != nil {
		return err
	}
	end, err := o.history.LastID(ctx, o.store, o.site)
	if end > mark.ID && o.waiting.IsZero() {
		o.waiting = time.Now()
	}
	all = all || time.Since(o.waiting) >= o.every
	for err == nil && (all && end > mark.ID || end-mark.ID >= int64(o.rows)) {
		before := mark
		if mark, err = o.writeFile(ctx, mark); mark == before {
			break
		}
	}
	if err != nil || end > mark.ID {
		return err
	}
	if o.waiting = (time.Time{}); mark.ID == 0 || issued <= mark.ID {
		return nil
	}
	o.missing(ctx, mark.ID+1, issued)
	return o.marks.Set(ctx, o.site.ID, o.table.Name, mysql.Bookmark{ID: issued, File: mark.File})
}

// lastIssued gives the last id that the history gave out, whether or not its row is still there.
func (o *outlet) lastIssued(ctx context.Context) (int64, error) {
	note, err := o.store.SoleNote(ctx, o.site.ID, o.table.Name, shape.LastIssued)
	if err != nil || note == nil {
		return 0, err
	}
	return strconv.ParseInt(note[0].Text, 10, 64)
}

func (o *outlet) missing(ctx context.Context, first, last int64) {
	const what, remedy = "changes were deleted from the history before their export", "Reload the table downstream, and delete only rows up to last_id in ccdgen_export"
	o.troubled = true
	o.log.Error(what, "site", o.site.ID, "table", o.table.Name, "first", first, "last", last, "remedy", remedy)
	o.report(ctx, o.task(), &ccd.Problem{Class: ccd.Alert, What: fmt.Sprintf("%s: DM_ID %d to %d", what, first, last), Remedy: remedy})
}

func (o *outlet) writeFile(ctx context.Context, mark mysql.Bookmark) (mysql.Bookmark, error) {
	open := record.Name{Table: o.table.Source.Name, Stamp: nextStamp(mark.File), Open: true}
	file, err := os.OpenFile(o.path(open), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return mark, err
	}
	w := record.NewWriter(file, o.dialect, recordColumns(o.table, o.history.SourceFields()))
	id, err := o.copyChanges(ctx, w, mark.ID)
	if err = cmp.Or(err, w.Flush(), file.Sync(), file.Close(), o.syncDir()); err != nil || id == mark.ID {
		return mark, cmp.Or(err, os.Remove(o.path(open)))
	}
	hard := record.Name{Table: open.Table, Stamp: open.Stamp, Records: w.Records()}
	next := mysql.Bookmark{ID: id, File: hard.String()}
	// After an error here the bookmark may have moved, so the file stays for resume to judge.
	if err := o.marks.Set(ctx, o.site.ID, o.table.Name, next); err != nil {
		return mark, err
	}
	return next, o.harden(open, hard)
}

// copyChanges writes one file's changes after an id, and gives the last one's.
func (o *outlet) copyChanges(ctx context.Context, w *record.Writer, id int64) (int64, error) {
	page := max(1, min(o.config.BatchRows, o.config.BatchBytes/(2*o.table.Source.Width())))
	for left := o.rows; left > 0; {
		rows, err := o.history.Read(ctx, o.store, o.site, id, min(left, page))
		if err != nil || len(rows) == 0 {
			return id, err
		}
		for i := range rows {
			row := &rows[i]
			if id > 0 && row.ID != id+1 {
				o.missing(ctx, id+1, row.ID-1)
			}
			// A record must have a time.
			row.At = cmp.Or(row.At, value.Timestamp{Date: value.Date{Year: 1970, Month: 1, Day: 1}})
			if err := w.Write(&row.Entry); err != nil {
				return id, err
			}
			id = row.ID
		}
		left -= len(rows)
	}
	return id, nil
}

func (o *outlet) harden(open, hard record.Name) error {
	if err := os.Rename(o.path(open), o.path(hard)); err != nil {
		return err
	}
	o.printf("%s\n", o.path(hard))
	return o.syncDir()
}

func (o *outlet) syncDir() error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be synced there
	}
	dir, err := os.Open(o.dir)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}

// nextStamp is later than the last file's, even if the clock has gone back: readers take files in that order.
func nextStamp(lastFile string) string {
	stamp := record.Stamp(time.Now())
	if last, ok := record.ParseName(lastFile); ok && stamp <= last.Stamp {
		const seconds = len("2006002150405")
		at, _ := time.Parse("2006002150405.000", last.Stamp[:seconds]+"."+last.Stamp[seconds:]) // Stamp wrote it
		return record.Stamp(at.Add(time.Millisecond))
	}
	return stamp
}
