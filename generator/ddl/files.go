package ddl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
)

// file is a source file whose lines end in \n.
type file struct {
	path, text string
	// route is the first of the given folders that holds the file, and then the
	// folders below that one. It is empty for a file that is in none of them.
	route []string
}

func extension(path string) string {
	return strings.ToUpper(strings.TrimPrefix(filepath.Ext(path), "."))
}

var errNoSource = errors.New("the folder holds no SQL and no DDS of a table, in a file such as NAME.sql, NAME.table, NAME.pf, NAME.dds or NAME.mbr")

// load reads each file once, a folder's in order of name.
func (s *schema) load(paths []string, encodingName string) ([]file, error) {
	other, err := encodingNamed(encodingName)
	if err != nil {
		return nil, err
	}
	listed, err := s.list(paths, other)
	if err != nil {
		return nil, err
	}
	var files []file
	for _, f := range listed {
		if f.text, err = readText(f.path, other); err != nil {
			s.fail(f.path, err, "the file is left out")
			continue
		}
		files = append(files, f)
	}
	return files, nil
}

// list gives the files without their text, and notes those that only a folder led to.
func (s *schema) list(paths []string, other encoding.Encoding) ([]file, error) {
	var files []file
	var empty []error
	position := map[string]int{}
	for _, root := range paths {
		names, closed, err := filesIn(root, other)
		if errors.Is(err, errNoSource) {
			empty = append(empty, err)
		} else if err != nil {
			return nil, err
		}
		for _, err := range closed {
			s.warn(Unreadable, fmt.Errorf("%w; the folder is left out", err))
		}
		for _, path := range names {
			abs, err := filepath.Abs(path)
			if err != nil {
				return nil, err
			}
			if _, seen := position[abs]; !seen {
				position[abs] = len(files)
				files = append(files, file{path: path})
				s.found[path] = true
			}
			f := &files[position[abs]]
			if path == root {
				s.found[f.path] = false
			} else if f.route == nil {
				f.route = routeTo(path, root)
			}
		}
	}
	if len(files) == 0 && len(empty) > 0 {
		return nil, errors.Join(empty...)
	}
	for _, err := range empty {
		s.warn(Remark, err)
	}
	return files, nil
}

func routeTo(path, root string) []string {
	below, _ := filepath.Rel(root, path) // path was made from root
	steps := strings.Split(below, string(filepath.Separator))
	return append([]string{root}, steps[:len(steps)-1]...)
}

// nearness counts the folders that two files are both in.
func (f file) nearness(other file) int {
	n := 0
	for n < min(len(f.route), len(other.route)) && f.route[n] == other.route[n] {
		n++
	}
	return n
}

// Files gives the files that Read reads for a path: the path itself or, if it is
// a folder, the source files below it.
func Files(root string) ([]string, error) {
	paths, _, err := filesIn(root, nil)
	return paths, err
}

// filesIn also gives the faults of the folders below root that it could not open.
func filesIn(root string, other encoding.Encoding) (paths []string, closed []error, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, nil, err
	}
	if !info.IsDir() {
		return []string{root}, nil, nil
	}
	top := root + string(filepath.Separator) // which follows a link
	err = filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		switch {
		case path == top:
			return err
		case err != nil:
			closed = append(closed, err)
		case strings.HasPrefix(d.Name(), ".") && d.IsDir():
			return fs.SkipDir
		case strings.HasPrefix(d.Name(), "."), d.IsDir(), isSpecial(path, d), !isSource(path, other):
		case len(paths) == maxFiles:
			return fmt.Errorf("holds more than %d source files", maxFiles)
		default:
			paths = append(paths, path)
		}
		return nil
	})
	if err == nil && len(paths) == 0 {
		err = errNoSource
	}
	if err != nil {
		return nil, closed, fmt.Errorf("%s: %w", root, err)
	}
	// Numbered scripts run in the order of their numbers: V2 before V10.
	keys := map[string]string{}
	for _, path := range paths {
		keys[path] = digits.ReplaceAllStringFunc(path, func(n string) string { return fmt.Sprintf("%020s", n) })
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Compare(keys[a], keys[b]) })
	return paths, closed, nil
}

var digits = regexp.MustCompile(`\d+`)

// isSpecial recognises a pipe or a device, on which a read could wait for ever, and a link to a folder.
func isSpecial(path string, d fs.DirEntry) bool {
	if d.Type().IsRegular() {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}
