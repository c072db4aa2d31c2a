// Package ddl reads table definitions from Db2 for i SQL and from DDS source,
// so that ccdgen can work without a connection.
package ddl

import (
	"errors"
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// Limits on input. Those on names, columns and keys are Db2's own.
const (
	maxFileSize   = 16 << 20
	maxFiles      = 50_000
	maxDepth      = 100
	maxName       = 128
	maxColumns    = 8000
	maxKeyColumns = 120
	maxAllColumns = 1_000_000
	maxErrors     = 50
)

// Reader reads source files, and folders of them.
type Reader struct {
	// Library is that of the tables that name none.
	Library string
	// Encoding, such as windows-1252, is that of the files which are not UTF-8.
	Encoding string
	// Progress, if it is set, is told how many of the files are read.
	Progress func(done, total int)
}

// Result is what the files define.
type Result struct {
	// Tables are in the order of their definition. FieldReferences are those
	// among them that seem only to describe fields for other files.
	Tables, FieldReferences []catalog.Table
	// Views are those that select plain columns from one table.
	Views []catalog.Table
	// Files are the source files that could be opened.
	Files    []string
	Warnings []Warning
}

// Read reads files, and the files in folders, which may come in any order. What
// cannot be read is an error in a file that paths names, and a warning in one that
// was found in a folder. With an error, the result holds only warnings.
func (r Reader) Read(paths ...string) (Result, error) {
	s := newSchema()
	files, err := s.load(paths, r.Encoding)
	if err != nil {
		return Result{}, err
	}
	return s.read(r, files)
}

// Read is Reader.Read for the tables alone. Tables that name no library get
// defaultLibrary. Each warning, and each line of the error, starts with a file.
func Read(defaultLibrary string, paths ...string) (tables []catalog.Table, warnings []string, err error) {
	result, err := Reader{Library: defaultLibrary}.Read(paths...)
	for _, w := range result.Warnings {
		warnings = append(warnings, w.Text)
	}
	return result.Tables, warnings, err
}

func (s *schema) read(r Reader, files []file) (Result, error) {
	library, done := r.Library, 0
	advance := func() {
		if done++; r.Progress != nil {
			r.Progress(done, len(files))
		}
	}
	var result Result
	var scripts []file
	var physical, logical []*ddsFile
	for _, f := range files {
		result.Files = append(result.Files, f.path)
		switch {
		case f.isDevice():
			s.warnf(place{f.path, 1}, "skipped the DDS of a display or printer file")
		case !f.isDDS():
			scripts = append(scripts, f)
			continue
		default:
			switch dds := s.addDDS(f, library); {
			case dds == nil:
			case dds.isLogical():
				logical = append(logical, dds)
			default:
				physical = append(physical, dds)
			}
		}
		advance()
	}

	// SQL may alter or replace a physical file, and DDS may refer to an SQL table.
	physical = s.definePhysical(physical)
	for _, f := range scripts {
		s.runScript(f.path, f.text, library)
		advance()
	}
	s.undoCleanUps()
	for _, f := range s.definePhysical(physical) {
		s.leaveOut(f)
	}
	s.runReady()
	s.searchLibraries(library)
	s.warnOfTwins()
	for _, f := range logical {
		s.logicalKey(f)
	}

	if len(s.errs) > 0 {
		return Result{Warnings: s.warnings}, errors.Join(s.errs[:min(len(s.errs), maxErrors)]...)
	}
	s.warnOfLeftovers()
	result.Tables = s.result()
	result.FieldReferences = s.fieldReferences()
	result.Views = s.readViews()
	result.Warnings = slices.Compact(s.warnings)
	return result, nil
}

// Parse is Read for SQL that is in no file. It gives no warnings.
func Parse(defaultLibrary, sql string) ([]catalog.Table, error) {
	s := newSchema()
	s.runScript("", lineEnds.Replace(sql), defaultLibrary)
	if len(s.errs) > 0 {
		return nil, errors.Join(s.errs...)
	}
	return s.result(), nil
}
