package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/status"
	"github.com/ccdgen/ccdgen/runtime/internal/flatfile/record"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/shape"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// stream exports one site's history of one table.
//
// A file is written under its open name and synced, then the bookmark moves past
// it, and then it is renamed. So after a crash, the open file that the bookmark
// names is whole and is renamed, and any other is written again.
type stream struct {
	*exporter
	site    *ccd.Site
	table   *ccd.Table
	history history
	dir     string
	// waiting is when changes were first seen beyond the bookmark, or zero.
	waiting time.Time
	// mayHaveFailed is true until this process has cleared any failure that status shows.
	mayHaveFailed bool
}

// record puts a failure, or with nil its end, into status.
func (s *stream) record(ctx context.Context, outcome error) {
	task := mysql.Task{Kind: monitor.Export, Name: s.Name, Site: s.site.ID, Table: s.table.Name}
	status.RecordTask(ctx, s.store, s.log, task, outcome)
}

func (s *stream) path(name record.Name) string { return filepath.Join(s.dir, name.String()) }

func (s *stream) flag() string { return filepath.Join(s.dir, record.StoppedName(s.table.Source.Name)) }

func (s *stream) flagStopped(context.Context) error { return os.WriteFile(s.flag(), nil, 0o666) }

// resume finishes or removes what a crash has left, and takes the flag down.
func (s *stream) resume(ctx context.Context) error {
	mark, err := s.marks.Get(ctx, s.site.ID, s.table.Name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	if err := os.Remove(s.flag()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	last, _ := record.ParseName(mark.File)
	files, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		name, ok := record.ParseName(file.Name())
		ours := ok && name.Table == s.table.Source.Name && name.String() == file.Name() && name.Extra == ""
		if !ours || !name.Open {
			continue
		}
		if name.Stamp == last.Stamp {
			err = s.harden(name, last)
		} else {
			err = os.Remove(s.path(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeDue writes the files that a threshold calls for.
func (s *stream) writeDue(ctx context.Context) error { return s.write(ctx, false) }

// writeAll writes every change up to now.
func (s *stream) writeAll(ctx context.Context) error { return s.write(ctx, true) }

func (s *stream) write(ctx context.Context, all bool) error {
	if err := s.writeFiles(ctx, all); err != nil {
		return err
	}
	// While changes wait for a threshold, nothing has shown that they can be written.
	if s.mayHaveFailed && s.waiting.IsZero() {
		s.mayHaveFailed = false
		s.record(ctx, nil)
	}
	return nil
}

func (s *stream) writeFiles(ctx context.Context, all bool) error {
	mark, err := s.marks.Get(ctx, s.site.ID, s.table.Name)
	if err != nil {
		return err
	}
	// This is read first, so every row up to it is either seen below or deleted.
	issued, err := s.lastIssued(ctx)
	if err != nil {
		return err
	}
	end, err := s.history.LastID(ctx, s.store, s.site)
	if err != nil {
		return err
	}
	if end > mark.ID && s.waiting.IsZero() {
		s.waiting = time.Now()
	}
	all = all || time.Since(s.waiting) >= s.Every
	for all && end > mark.ID || end-mark.ID >= int64(s.Rows) {
		next, err := s.writeFile(ctx, mark)
		if err != nil {
			return err
		}
		if next == mark {
			break
		}
		mark = next
	}
	if end > mark.ID {
		return nil
	}
	s.waiting = time.Time{}
	if mark.ID == 0 || issued <= mark.ID {
		return nil
	}
	s.reportLost(ctx, mark.ID+1, issued)
	return s.marks.Set(ctx, s.site.ID, s.table.Name, mysql.Bookmark{ID: issued, File: mark.File})
}

// lastIssued gives the last id that the history gave out, whether or not its row is still there.
func (s *stream) lastIssued(ctx context.Context) (int64, error) {
	note, err := s.store.SoleNote(ctx, s.site.ID, s.table.Name, shape.LastIssued)
	if err != nil || note == nil {
		return 0, err
	}
	return strconv.ParseInt(note[0].Text, 10, 64)
}

func (s *stream) reportLost(ctx context.Context, first, last int64) {
	const what = "changes were deleted from the history before their export"
	const remedy = "Reload the table downstream, and keep every row after last_id in ccdgen_export from now on"
	s.lostChanges = true
	s.log.Error(what, "site", s.site.ID, "table", s.table.Name, "first", first, "last", last, "remedy", remedy)
	s.record(ctx, &ccd.Problem{Class: ccd.Alert, What: fmt.Sprintf("%s: DM_ID %d to %d", what, first, last), Remedy: remedy})
}

func (s *stream) writeFile(ctx context.Context, mark mysql.Bookmark) (mysql.Bookmark, error) {
	open := record.Name{Table: s.table.Source.Name, Stamp: nextStamp(mark.File), Open: true}
	file, err := os.OpenFile(s.path(open), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return mark, err
	}
	w := record.NewWriter(file, record.Dialect{Form: s.Form}, recordColumns(s.table, s.history.SourceFields()))
	id, err := s.copyChanges(ctx, w, mark.ID)
	// The file is whole on disk before the bookmark moves past it.
	err = cmp.Or(err, w.Flush())
	err = cmp.Or(err, file.Sync())
	err = cmp.Or(err, file.Close())
	err = cmp.Or(err, s.syncDir())
	if err != nil || id == mark.ID {
		return mark, cmp.Or(err, os.Remove(s.path(open)))
	}
	hard := record.Name{Table: open.Table, Stamp: open.Stamp, Records: w.Records()}
	next := mysql.Bookmark{ID: id, File: hard.String()}
	// After an error here the bookmark may have moved, so the file stays for resume to judge.
	if err := s.marks.Set(ctx, s.site.ID, s.table.Name, next); err != nil {
		return mark, err
	}
	return next, s.harden(open, hard)
}

// copyChanges writes one file's changes after an id, and gives the last one's.
func (s *stream) copyChanges(ctx context.Context, w *record.Writer, id int64) (int64, error) {
	page := max(1, min(s.config.BatchRows, s.config.BatchBytes/(2*s.table.Source.Width())))
	for left := s.Rows; left > 0; {
		rows, err := s.history.Read(ctx, s.store, s.site, id, min(left, page))
		if err != nil || len(rows) == 0 {
			return id, err
		}
		for i := range rows {
			row := &rows[i]
			if id > 0 && row.ID != id+1 {
				s.reportLost(ctx, id+1, row.ID-1)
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

func (s *stream) harden(open, hard record.Name) error {
	if err := os.Rename(s.path(open), s.path(hard)); err != nil {
		return err
	}
	s.Hardened(s.path(hard))
	return s.syncDir()
}

func (s *stream) syncDir() error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be synced there
	}
	dir, err := os.Open(s.dir)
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

// recordColumns lays a record out as the source table is, with NULL for the columns that MySQL does not get.
// The derived columns follow.
func recordColumns(t *ccd.Table, fields []string) []record.Column {
	read := slices.Concat(t.Source.Columns, t.Source.Derived)
	for i := range read {
		if read[i].Masked {
			// The hash of a binary column is text.
			read[i].Wire = ccd.Text
		}
	}
	mapped := record.Columns(slices.DeleteFunc(read, func(c ccd.Column) bool { return c.Target == "" }))
	columns := make([]record.Column, len(fields))
	for i, name := range fields {
		columns[i] = record.Column{Name: name, Kind: record.Skipped}
		// A derived column may be named like an excluded one.
		isDue := len(mapped) > len(t.Source.Derived) || len(mapped) == len(fields)-i
		if isDue && mapped[0].Name == name {
			columns[i] = mapped[0]
			mapped = mapped[1:]
		}
	}
	return columns
}
