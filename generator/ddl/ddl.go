// Package ddl reads table definitions from Db2 for i SQL and from DDS source,
// so that ccdgen can work without a connection.
package ddl

import (
	"errors"
	"slices"
	"strings"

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

// Read reads the tables that files, or the files in folders, define. Tables
// that name no library get defaultLibrary. The files may come in any order.
// Each warning, and each line of the error, starts with a file and a line.
func Read(defaultLibrary string, paths ...string) (tables []catalog.Table, warnings []string, err error) {
	files, err := load(paths)
	if err != nil {
		return nil, nil, err
	}
	return read(defaultLibrary, files)
}

func read(library string, files []file) ([]catalog.Table, []string, error) {
	s := newSchema()
	var scripts []file
	var physical, logical []*ddsFile
	for _, f := range files {
		if f.isDevice() {
			s.warnf(place{f.path, 1}, "skipped the DDS of a display or printer file")
			continue
		}
		if !f.isDDS() {
			scripts = append(scripts, f)
			continue
		}
		switch dds, err := parseDDS(f); {
		case errors.Is(err, errNoDDS):
			s.warnings = append(s.warnings, err.Error())
		case err != nil && strings.HasPrefix(extension(f.path), "LF"): // it could only have given a key
			s.warnings = append(s.warnings, err.Error()+"; the logical file is skipped")
		case err != nil:
			s.errs = append(s.errs, err)
		case dds.isLogical():
			logical = append(logical, dds)
		default:
			physical = append(physical, dds)
		}
	}

	// SQL may alter or replace a physical file, and DDS may refer to an SQL table.
	physical = s.definePhysical(physical, library)
	for _, f := range scripts {
		s.runScript(f.path, f.text, library)
	}
	for _, f := range s.definePhysical(physical, library) {
		s.warnf(f.head.at, "file %s is left out: it takes fields from %s; add that file's source", f.name, f.needs)
	}
	s.runReady()
	s.searchLibraries(library)
	for _, f := range logical {
		s.logicalKey(f, library)
	}

	if len(s.errs) > 0 {
		return nil, s.warnings, errors.Join(s.errs[:min(len(s.errs), maxErrors)]...)
	}
	s.warnOfLeftovers()
	tables := s.result()
	return tables, slices.Compact(s.warnings), nil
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
