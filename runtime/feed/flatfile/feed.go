package flatfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/stored"
	"github.com/ccdgen/ccdgen/runtime/internal/mask"
)

const receiptFormat = 80

// receipt is how far a table's files are applied.
type receipt struct {
	// File is the last one that was begun, and Stamp the time in its name.
	File, Stamp string
	// Taken is its changes that are applied or were dropped. More is true if it has others.
	Taken point
	More  bool
	// Done is the file to archive, as it was read.
	Done version
	// Archived is File in the archive, once it is there.
	Archived version
	Memory   memory
	// Flag is what status says of the STOPPED flag.
	Flag string
	// Stray is what it says of files that look like the table's, and are never read.
	Stray string `json:",omitempty"`
	// MaskKey is the digest of the key that changes are digested under, if the table has a mask.
	MaskKey string `json:",omitempty"`
}

// unknownSum is that of changes which were digested under another key. Only their number can be checked.
const unknownSum = 0

// takeMaskKey lets a file that is half applied go on after a change of the key.
func (r *receipt) takeMaskKey(key *mask.Key) {
	digest := ""
	if key != nil {
		digest = key.Digest()
	}
	if r.MaskKey != digest {
		r.MaskKey = digest
		r.Taken.Sum = unknownSum
	}
}

func (r *receipt) into(b *ccd.Batch) *ccd.Batch {
	var notes []string
	if r.More {
		notes = append(notes, fmt.Sprintf("%s is applied up to its change %d", r.File, r.Taken.N))
	} else if r.File != "" {
		notes = append(notes, "the last file was "+r.File)
	}
	notes = slices.DeleteFunc(append(notes, r.Flag, r.Stray), func(note string) bool { return note == "" })
	b.Order, b.Receipt, b.Note, b.Prune = ccd.Unsourced, stored.Encode(receiptFormat, r), strings.Join(notes, "; "), r.Done.File != ""
	return b
}

// feed reads one table's files. All that it keeps between batches can be found again from the receipt.
type feed struct {
	*Capture
	table *ccd.Table
	// cursor is where the last batch ended, in a surveyed file of so many changes.
	cursor  *cursor
	changes int64
	// level, once looked is true, is a stamp beyond which the archive was seen to hold nothing.
	level  string
	looked bool
}

func folderOf(src ccd.Source) (*Folder, error) {
	if folder, ok := recordsOf(src).(*Folder); ok {
		return folder, nil
	}
	return nil, stop("Give the site a source of files:DIR or push: in deploy.yaml", "the table is captured in flat files, and the site's source is a database")
}

// Settled implements ccd.Feed. Only a look into the folder can tell.
func (f *feed) Settled([]byte) bool { return false }

// Extract implements ccd.Feed. A batch holds changes of one file.
func (f *feed) Extract(ctx context.Context, src ccd.Source, last []byte, limit ccd.Limit) (*ccd.Batch, error) {
	folder, err := folderOf(src)
	if err != nil {
		return nil, err
	}
	r, err := stored.Decode[receipt](receiptFormat, last)
	if err != nil {
		return nil, err
	}
	r.takeMaskKey(f.table.Source.MaskKey)
	found, err := list(folder.path, f.Name)
	if err != nil {
		return nil, unreadable(err)
	}
	waiting, err := f.withoutCopies(folder, &r, found.files)
	if err != nil {
		return nil, err
	}
	if err := f.checkArchive(folder, &r, waiting); err != nil {
		return nil, err
	}
	b, flag, stray := &ccd.Batch{}, r.Flag, r.Stray
	r.Flag, r.Stray, r.Done = folder.flagNote(found.stopped), found.strayNote(), version{}
	if r.Stray != "" && r.Stray != stray {
		b.Warning = &ccd.Problem{Class: ccd.Notice, What: r.Stray, Remedy: fmt.Sprintf("If it holds changes, name it as %s.Dyyyyddd.ThhmmssSSS. If not, move it out of the folder", f.Name)}
	}
	if len(waiting) == 0 && !r.More {
		if r.Flag == flag && r.Stray == stray {
			return &ccd.Batch{Order: ccd.Unsourced}, nil
		}
		return r.into(b), nil
	}

	next, repeated, err := choose(folder, &r, waiting)
	if err != nil {
		return nil, err
	}
	v, err := folder.version(next.file)
	if err != nil {
		return nil, err
	}
	b.Backlog = int64(len(waiting) - 1)
	if repeated {
		r.Done, b.Warning = v, notice("%s came again, and is only archived", next.file)
	} else if err := f.take(ctx, folder, next, v, &r, b, limit.Rows); err != nil {
		f.cursor = nil
		return nil, err
	}
	return r.into(b), nil
}

// withoutCopies leaves out what stands beside a file that has had its turn: an editor's copy, or the like.
func (f *feed) withoutCopies(folder *Folder, r *receipt, files []hardened) ([]hardened, error) {
	var archived listing
	if slices.ContainsFunc(files, func(h hardened) bool { return h.Extra != "" && h.Stamp < r.Stamp }) {
		var err error
		if archived, err = list(folder.at(archive), f.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, unreadable(err)
		}
	}
	return slices.DeleteFunc(files, func(h hardened) bool {
		return h.Extra != "" && (h.Stamp == r.Stamp || h.Stamp < r.Stamp && hasStamp(archived.files, h.Stamp))
	}), nil
}

func notice(format string, args ...any) *ccd.Problem {
	return &ccd.Problem{Class: ccd.Notice, What: fmt.Sprintf(format, args...)}
}

// choose gives the file whose turn it is, and whether it has had one before.
func choose(folder *Folder, r *receipt, waiting []hardened) (next hardened, repeated bool, err error) {
	if r.More {
		// The count in its name may have been corrected.
		at := slices.IndexFunc(waiting, func(h hardened) bool { return h.Stamp == r.Stamp })
		if at < 0 {
			// Another process may have finished it since the receipt was read.
			return next, false, &ccd.Problem{Class: ccd.Retry, What: fmt.Sprintf("%s has gone, and only its first %d changes are applied", r.File, r.Taken.N), Remedy: "Put it back"}
		}
		return waiting[max(at, slices.IndexFunc(waiting, func(h hardened) bool { return h.file == r.File }))], false, nil
	}
	switch next = waiting[0]; {
	case next.Extra != "":
		err = stop("Rename it when it is whole and unpacked, or move it out of the folder", "%s has more in its name than a data file, and later files wait for it", next.file)
	case next.file == r.File || next.Stamp > r.Stamp:
	case folder.isArchived(next.file):
		repeated = true
	case next.Stamp < r.Stamp:
		err = stop("Its changes would undo later ones. Move it out of the folder, and have CDC refresh the table",
			"%s, line 1: the file is late, since %s is already applied", next.file, r.File)
	}
	return next, repeated, err
}

// take puts the file's next changes into the batch, and moves the receipt past them.
func (f *feed) take(ctx context.Context, folder *Folder, next hardened, v version, r *receipt, b *ccd.Batch, rows int) (err error) {
	// A file that was whole is begun again if it has come back, or has grown.
	begins := !r.More
	if begins && next.file != r.File {
		r.Taken = point{}
	}
	var replay *search
	if begins {
		replay = r.Memory.search()
	}
	if begins || f.cursor == nil || f.cursor.version != v {
		if f.changes, err = f.survey(ctx, f.open(folder, v), next.Name, r.Taken, replay); err != nil {
			return err
		}
		f.cursor = nil
	}
	if f.cursor == nil || f.cursor.at != r.Taken {
		f.cursor = f.open(folder, v)
		if err := f.cursor.resume(ctx, r.Taken); err != nil {
			return err
		}
	}
	c := f.cursor
	if begins && replay.seen > 0 {
		repeats, reached := replay.verdict()
		if repeats > 0 {
			b.Warning = notice("the first %d changes of %s repeat applied ones, as after dmterminate, and were dropped", repeats, next.file)
		} else if r.Memory.Replay != nil {
			b.Warning = &ccd.Problem{
				Class:  ccd.Alert,
				What:   fmt.Sprintf("%s was dropped as the start of a replay, and %s does not go on with that", r.File, next.file),
				Remedy: "If its records were not repeats of older ones, have CDC refresh the table",
			}
		}
		r.Memory.Replay = reached
		if err := c.skipTo(ctx, c.at.N+repeats); err != nil {
			return err
		}
	}
	for size := 0; c.at.N < f.changes && len(b.Entries) < rows && size < batchBytes; {
		e, change, err := c.next(ctx)
		if err != nil {
			return err
		}
		r.Memory.add(&e, change, begins && len(b.Entries) == 0)
		e.Sequence, size = r.Memory.End.N, size+sizeOf(&e)
		b.Entries = append(b.Entries, e)
	}
	r.File, r.Stamp, r.Taken, r.More, r.Archived = next.file, next.Stamp, c.at, c.at.N < f.changes, version{}
	if b.Backlog += f.changes - c.at.N; !r.More {
		r.Done, f.cursor = v, nil
	}
	if hardenedAt, err := time.Parse("2006002150405", next.Stamp[:len(next.Stamp)-3]); err == nil {
		b.Lag = max(0, time.Since(hardenedAt))
	}
	return nil
}

// checkArchive fails if the archive holds changes that MySQL lacks.
func (f *feed) checkArchive(folder *Folder, r *receipt, waiting []hardened) error {
	// A copy that stalled at the end of a line looked whole, and went on after the move.
	if info, err := os.Stat(folder.at(archive, r.Archived.File)); r.Archived.File != "" && err == nil && info.Size() > r.Archived.Size {
		return stop(fmt.Sprintf("Move it back as %s, and the rest of it is applied", r.File), "%s/%s has grown since it was applied", archive, r.Archived.File)
	}
	// An archive can be large. Only a new process, or a receipt that goes back, has to look.
	wentBack := f.level > r.Stamp || r.More && !hasStamp(waiting, r.Stamp)
	if f.looked && !wentBack {
		f.level = r.Stamp
		return nil
	}
	archived, err := list(folder.at(archive), f.Name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return unreadable(err)
	}
	at := slices.IndexFunc(archived.files, func(h hardened) bool { return r.lacks(h) && h.Extra == "" })
	if at < 0 {
		f.level, f.looked = r.Stamp, true
		return nil
	}
	if missed := archived.files[at]; !hasStamp(waiting, missed.Stamp) {
		// Another process may have archived it since the receipt was read, so this is tried again.
		p := &ccd.Problem{
			Class:  ccd.Retry,
			What:   fmt.Sprintf("%s is archived, but MySQL has only got as far as %s, as after a restore", missed.file, r.File),
			Remedy: "Move it and the table's later files back from the archive",
		}
		switch r.Stamp {
		case missed.Stamp:
			p.What = fmt.Sprintf("%s is archived, but MySQL has only its first %d changes, as after a restore", missed.file, r.Taken.N)
		case "":
			p.What = missed.file + " is archived, but MySQL has had none of the table's files, as when it is new or restored"
			p.Remedy += ". If the table has been loaded since, move them somewhere else"
		}
		return p
	}
	return nil
}

// lacks reports whether some of a file's changes are not applied.
func (r *receipt) lacks(h hardened) bool {
	return h.Stamp > r.Stamp || h.Stamp == r.Stamp && r.More
}

func hasStamp(files []hardened, stamp string) bool {
	return slices.ContainsFunc(files, func(h hardened) bool { return h.Stamp == stamp })
}

// Prune implements ccd.Feed. It archives the file only as it was read: one that
// has changed since stays, and the next batch finds out how.
func (f *feed) Prune(_ context.Context, src ccd.Source, last []byte, _ bool) (*ccd.Batch, error) {
	folder, err := folderOf(src)
	if err != nil {
		return nil, err
	}
	r, err := stored.Decode[receipt](receiptFormat, last)
	if err != nil {
		return nil, err
	}
	done := r.Done
	switch info, err := os.Stat(folder.at(done.File)); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, unreadable(err)
	case versionOf(info) == done:
		name, err := folder.archive(done.File)
		if err != nil {
			return nil, err
		}
		if done.File == r.File {
			r.Archived = version{File: name, Size: done.Size}
		}
	}
	r.Done = version{}
	return r.into(&ccd.Batch{}), nil
}
