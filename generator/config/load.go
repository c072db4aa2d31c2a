package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

const (
	// formatVersion is the newest format of ccdgen.yaml that this release reads.
	formatVersion = 1
	maxFileSize   = 4 << 20
	// maxValues bounds what aliases can expand to.
	maxValues = 1 << 20
	// maxProblems is the most that one run reports.
	maxProblems = 100
)

// Load reads a ccdgen.yaml and fills in its defaults. The error holds the
// problems of the file, one a line, each as "file:line: what".
func Load(path string) (*Config, error) {
	root, err := readYAML(path)
	if err != nil {
		return nil, err
	}
	// A newer format has keys that we would call unknown, so its version is the only thing worth saying.
	if version := versionOf(root); version > formatVersion {
		return nil, fmt.Errorf("%s:%d: version %d is newer than this ccdgen reads (%d); upgrade ccdgen",
			path, root.Line, version, formatVersion)
	}

	l := &loader{lines: map[any]int{}}
	c := &Config{Dir: filepath.Dir(path)}
	l.decode(root, reflect.ValueOf(c).Elem(), "the file")
	if l.values > maxValues {
		return nil, fmt.Errorf("%s: holds more than %d values, counting each use of an alias", path, maxValues)
	}
	if root.Kind == yaml.MappingNode {
		l.complete(c)
	}
	if len(l.problems) == 0 {
		return c, nil
	}
	slices.SortStableFunc(l.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, p := range slices.Compact(l.problems) {
		errs = append(errs, fmt.Errorf("%s:%d: %s", path, p.line, p.text))
	}
	return nil, errors.Join(errs...)
}

// versionOf leaves the library's decoder out, which compares every two keys.
func versionOf(root *yaml.Node) (version int) {
	for pair := range slices.Chunk(root.Content, 2) {
		if root.Kind == yaml.MappingNode && pair[0].Value == "version" {
			version, _ = strconv.Atoi(pair[1].Value) // decode reports what is no number
		}
	}
	return version
}

func readYAML(path string) (*yaml.Node, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	if data, err = yamlText(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	var root *yaml.Node
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		err := dec.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s:1: the file is empty; it needs a list of groups", path)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(path, data)
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("%s:%d: a second YAML document; remove the --- line", path, doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}
