package ddl

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// file is a source file whose lines end in \n.
type file struct{ path, text string }

func extension(path string) string {
	return strings.ToUpper(strings.TrimPrefix(filepath.Ext(path), "."))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// load reads each file once, a folder's in order of name.
func load(paths []string) ([]file, error) {
	var files []file
	seen := map[string]bool{}
	for _, root := range paths {
		names, err := Files(root)
		if err != nil {
			return nil, err
		}
		for _, path := range names {
			abs, err := filepath.Abs(path)
			if err != nil {
				return nil, err
			}
			if seen[abs] {
				continue
			}
			seen[abs] = true
			text, err := readText(path)
			if err != nil {
				return nil, err
			}
			files = append(files, file{path, text})
		}
	}
	return files, nil
}

// Files gives the files that Read reads for a path: the path itself or, if it is
// a folder, the source files below it.
func Files(root string) ([]string, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{root}, nil
	}
	var paths []string
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && d.IsDir():
			return fs.SkipDir
		case hidden || d.IsDir() || !isSource(filepath.Join(root, name)):
		case len(paths) == maxFiles:
			return fmt.Errorf("holds more than %d source files", maxFiles)
		default:
			paths = append(paths, filepath.Join(root, name))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root, err)
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s: the folder holds no SQL and no DDS of a table, in a file such as NAME.sql, NAME.table, NAME.pf, NAME.dds or NAME.mbr", root)
	}
	// Numbered scripts run in the order of their numbers: V2 before V10.
	keys := map[string]string{}
	for _, path := range paths {
		keys[path] = digits.ReplaceAllStringFunc(path, func(n string) string { return fmt.Sprintf("%020s", n) })
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Compare(keys[a], keys[b]) })
	return paths, nil
}

var digits = regexp.MustCompile(`\d+`)

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileSize {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB; split it", path, maxFileSize>>20)
	}
	text := lineEnds.Replace(string(data))
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", place{path, 1 + strings.Count(before, "\n")}.errorf(notUTF8)
	}
	return withoutSequenceNumbers(text), nil
}
