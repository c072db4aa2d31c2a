package flatfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/flatfile/record"
)

// archive is the folder, below a site's, that applied files are moved to.
const archive = "archive"

// Folder is a site whose files arrive in a folder. It implements ccd.Session.
type Folder struct {
	unasked
	path string
}

// OpenFolder fails unless there is such a folder. It makes none, since a share
// that is not mounted would then look like a quiet site.
func OpenFolder(path string) (*Folder, error) {
	f, err := os.Open(path)
	if err == nil {
		_, err = f.ReadDir(1)
		_ = f.Close() // it was only read
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, unreadable(err)
	}
	return &Folder{path: path}, nil
}

func unreadable(err error) *ccd.Problem {
	return &ccd.Problem{Class: ccd.Reconnect, What: "its folder cannot be read", Err: err, Remedy: "See that the folder is there, and that this user may read it and its files"}
}

func (f *Folder) at(names ...string) string { return filepath.Join(f.path, filepath.Join(names...)) }

// hardened is a file that CDC has finished, or one whose name only starts like such a file's.
type hardened struct {
	record.Name
	file string
}

// listing is what a folder holds of one table.
type listing struct {
	// files are in the order in which they take effect.
	files []hardened
	// stopped names the flag, if it is there.
	stopped string
	// strays look like the table's, but have no name that says when their turn is.
	strays []string
}

func (l listing) strayNote() string {
	switch len(l.strays) {
	case 0:
		return ""
	case 1:
		return l.strays[0] + " is not named as a data file, and is never read"
	}
	return fmt.Sprintf("%s and %d more are not named as data files, and are never read", l.strays[0], len(l.strays)-1)
}

// strayEnd is what follows the table in a stray's name. After an underscore, a longer table's name may go on.
var strayEnd = regexp.MustCompile(`^(\.[^@]|_D?\d{6})`)

// isQualified reports whether a file is the table's but for a library in front.
func isQualified(file, table string) bool {
	if file[0] == '.' || !strings.Contains(strings.ToUpper(file), "."+strings.ToUpper(table)) {
		return false
	}
	name, ok := record.ParseName(file)
	return ok && !name.Open && strings.HasSuffix(strings.ToUpper(name.Table), "."+strings.ToUpper(table))
}

func list(path, table string) (l listing, err error) {
	entries, err := os.ReadDir(path)
	for _, e := range entries {
		file := e.Name()
		if len(file) <= len(table) || !strings.EqualFold(file[:len(table)], table) {
			if isQualified(file, table) {
				l.strays = append(l.strays, file)
			}
			continue
		}
		if rest := strings.ToUpper(file[len(table):]); rest == ".STOPPED" || rest == "_STOPPED" {
			l.stopped = file
		} else if name, ok := record.ParseName(file); ok && !name.Open && len(name.Table) == len(table) {
			l.files = append(l.files, hardened{name, file})
		} else if !ok && strayEnd.MatchString(rest) {
			l.strays = append(l.strays, file)
		}
	}
	slices.SortFunc(l.files, func(a, b hardened) int {
		return cmp.Or(cmp.Compare(a.Stamp, b.Stamp), cmp.Compare(a.Extra, b.Extra), cmp.Compare(a.file, b.file))
	})
	return l, err
}

// version tells one state of a file from another.
type version struct {
	File           string
	Size, Modified int64
}

func versionOf(info fs.FileInfo) version {
	return version{info.Name(), info.Size(), info.ModTime().UnixNano()}
}

func (f *Folder) version(file string) (version, error) {
	info, err := os.Stat(f.at(file))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return version{}, moved(file)
	case err != nil:
		return version{}, unreadable(err)
	case !info.Mode().IsRegular():
		return version{}, stop("Move it out of the folder", "%s is not a file", file)
	}
	return versionOf(info), nil
}

func moved(file string) *ccd.Problem {
	return &ccd.Problem{Class: ccd.Retry, What: file + " changed or went while it was read", Remedy: "Copy a file under a name that starts with a full stop, and rename it when it is whole"}
}

// stream reads one version of a file, or fails. It keeps the file open only
// during a read, so it can be kept between batches and needs no closing.
type stream struct {
	folder *Folder
	version
	offset int64
}

func (s *stream) Read(p []byte) (int, error) {
	file, err := os.Open(s.folder.at(s.File))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, moved(s.File)
	}
	if err != nil {
		return 0, unreadable(err)
	}
	defer func() { _ = file.Close() }()
	n, err := file.ReadAt(p, s.offset)
	if info, err := file.Stat(); err != nil || versionOf(info) != s.version {
		return 0, moved(s.File)
	}
	s.offset += int64(n)
	return n, err
}

// isArchived reports whether the archive holds the same bytes under the same name.
func (f *Folder) isArchived(file string) bool {
	digest := func(path string) []byte {
		in, err := os.Open(path)
		if err != nil {
			return nil
		}
		defer func() { _ = in.Close() }()
		sum := sha256.New()
		if _, err := io.Copy(sum, in); err != nil {
			return nil
		}
		return sum.Sum(nil)
	}
	kept := digest(f.at(archive, file))
	return kept != nil && bytes.Equal(kept, digest(f.at(file)))
}

// archive moves a file to a name that is free, and gives that name. The lock on
// the job's progress row keeps any other process from taking it meanwhile.
func (f *Folder) archive(file string) (string, error) {
	err := os.MkdirAll(f.at(archive), 0o777)
	name := file
	for n := 1; err == nil; n++ {
		if _, err = os.Lstat(f.at(archive, name)); err == nil {
			name = fmt.Sprintf("%s.%d", file, n)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = os.Rename(f.at(file), f.at(archive, name))
	}
	if err != nil {
		p := stop("Let this user write the folder and the archive in it", "%s is applied, but cannot be archived", file)
		p.Err = err
		return "", p
	}
	// A move that a power cut undid would bring the file back as a late one.
	for _, path := range []string{f.at(archive), f.path} {
		if dir, err := os.Open(path); err == nil {
			_, _ = dir.Sync(), dir.Close() // not every file system can
		}
	}
	return name, nil
}

// flagNote says that capture has ended, or is empty.
func (f *Folder) flagNote(flag string) string {
	info, err := os.Stat(f.at(flag))
	if flag == "" || err != nil {
		return ""
	}
	return fmt.Sprintf("%s says that capture stopped at %s", flag, info.ModTime().UTC().Format(time.RFC3339))
}

// Strangers gives the hardened files and the strays that belong to none of the jobs, and so are never read.
func (f *Folder) Strangers(specs []*ccd.Spec) ([]string, error) {
	entries, err := os.ReadDir(f.path)
	var files []string
	for _, e := range entries {
		name, ok := record.ParseName(e.Name())
		if ok && !name.Open && !strings.HasPrefix(name.Table, ".") && !slices.ContainsFunc(specs, func(s *ccd.Spec) bool {
			c, ok := s.Capture.(*Capture)
			return ok && strings.EqualFold(c.Name, name.Table)
		}) {
			files = append(files, e.Name())
		}
	}
	for _, s := range specs {
		if c, ok := s.Capture.(*Capture); ok && err == nil {
			var l listing
			l, err = list(f.path, c.Name)
			// Those with a data file's name are judged above, against every job.
			files = append(files, slices.DeleteFunc(l.strays, func(file string) bool { return isQualified(file, c.Name) })...)
		}
	}
	return files, err
}
