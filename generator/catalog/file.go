package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Version is the snapshot format that this release writes, and the newest that it reads.
const Version = 1

const maxFileSize = 64 << 20

// ReadSource reads a group's snapshot. A missing file is an error that wraps fs.ErrNotExist.
func ReadSource(path string) (*Source, error) {
	s, err := read[Source](path, `run "ccdgen introspect" to write it again`)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; run \"ccdgen introspect\" to write the snapshot", err)
	}
	return s, err
}

// ReadTarget reads the snapshot of MySQL. A missing file means that no table exists yet.
func ReadTarget(path string) (*Target, error) {
	t, err := read[Target](path, `run "ccdgen introspect --target DSN" to write it again`)
	if errors.Is(err, fs.ErrNotExist) {
		return &Target{Version: Version}, nil
	}
	if err != nil {
		return nil, err
	}
	for i := range t.Tables {
		t.Tables[i].Normalize()
	}
	return t, nil
}

// read gives the remedy for a file that is damaged.
func read[S Source | Target](path, remedy string) (*S, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	damaged := func(err error) error {
		where := path
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			where = fmt.Sprintf("%s:%d", path, 1+bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n")))
		}
		return fmt.Errorf("%s: not a snapshot: %w; %s", where, err, remedy)
	}

	var head struct {
		Version int `json:"version"`
	}
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return nil, damaged(err)
	case head.Version < 1:
		return nil, damaged(errors.New("it has no version"))
	case head.Version > Version:
		return nil, fmt.Errorf("%s: version %d is newer than this ccdgen reads (%d); upgrade ccdgen", path, head.Version, Version)
	}
	snapshot := new(S)
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(snapshot); err != nil {
		return nil, damaged(err)
	}
	return snapshot, nil
}

// Sort puts the tables in the order of the file: by library, then name.
func (s *Source) Sort() {
	slices.SortFunc(s.Tables, func(a, b Table) int {
		return cmp.Or(cmp.Compare(a.Library, b.Library), cmp.Compare(a.Name, b.Name))
	})
}

// Encode gives the snapshot's file: tables sorted, and a line for each column and key.
func (s *Source) Encode() []byte {
	sorted := Source{Version: Version, Tables: append([]Table{}, s.Tables...)}
	sorted.Sort()
	return encode(sorted)
}

// Encode gives the snapshot's file: tables sorted, and a line for each column and key.
func (t *Target) Encode() []byte {
	sorted := Target{Version: Version, Detailed: t.Detailed, Tables: append([]TargetTable{}, t.Tables...)}
	slices.SortFunc(sorted.Tables, func(a, b TargetTable) int { return cmp.Compare(a.Name, b.Name) })
	return encode(sorted)
}

// encode indents JSON down to the items of a table's lists, which stay on one line.
func encode[S Source | Target](snapshot S) []byte {
	const brokenLevels = 4 // the snapshot, its tables, a table, its lists
	var compact bytes.Buffer
	enc := json.NewEncoder(&compact)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(snapshot); err != nil {
		panic(err) // strings, numbers and slices always encode
	}

	var out []byte
	depth, inString, escaped := 0, false, false
	newline := func(indent int) {
		if depth <= brokenLevels {
			out = append(append(out, '\n'), bytes.Repeat([]byte("  "), indent)...)
		}
	}
	for _, c := range compact.Bytes() {
		switch {
		case inString:
			out = append(out, c)
			inString, escaped = escaped || c != '"', !escaped && c == '\\'
		case c == '{' || c == '[':
			out = append(out, c)
			depth++
			newline(depth)
		case c == '}' || c == ']':
			if trimmed := bytes.TrimRight(out, " \n"); trimmed[len(trimmed)-1] == '[' {
				out = trimmed
			} else {
				newline(depth - 1)
			}
			out = append(out, c)
			depth--
		case c == ':', c == ',' && depth > brokenLevels:
			out = append(out, c, ' ')
		case c == ',':
			out = append(out, c)
			newline(depth)
		default:
			out = append(out, c)
			inString = c == '"'
		}
	}
	return out
}
