package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// ddsFile is the source of a physical or logical file.
type ddsFile struct {
	file
	library, name, label string
	head                 *entry // the file-level keywords
	formats              []*format
	// misfit is set if it was read by words, and lostLabel if it was read without a label.
	misfit, lostLabel error
	// doubted is set if a line may be a comment or not.
	doubted error
	// err says why it is not defined, or not yet.
	err error
}

// format is a record format. One without fields has those of another file.
type format struct {
	file   *ddsFile
	record *entry
	fields []*field
	byName map[string]*field
	keys   []*entry
	// other is its first select, omit or join line.
	other *entry
}

// group puts each entry under its record format.
func (f *ddsFile) group(entries []*entry) {
	var r *format
	for _, e := range entries {
		switch {
		case e.kind == "R":
			r = &format{file: f, record: e, byName: map[string]*field{}}
			f.formats = append(f.formats, r)
		case r == nil:
		case e.kind == "K":
			r.keys = append(r.keys, e)
		case e.kind != "":
			r.other = cmp.Or(r.other, e)
		case r.other != nil && r.other.kind != "J": // one more condition of a select or omit
		default:
			r.fields = append(r.fields, &field{entry: e, format: r})
			r.byName[e.name] = cmp.Or(r.byName[e.name], r.fields[len(r.fields)-1])
		}
	}
}

func (r *format) isLogical() bool { return r.record.has("PFILE", "JFILE") }

func (f *ddsFile) isLogical() bool { return len(f.formats) > 0 && f.formats[0].isLogical() }

// addDDS lets other files refer to a source. It gives nil if the source has a fault.
func (s *schema) addDDS(source file, library string) *ddsFile {
	f, err := parseDDS(source, s.found[source.path])
	f.library, f.err = library, err
	s.sources[f.name] = append(s.sources[f.name], f)
	s.subject = f.name
	switch {
	case err == nil:
		if f.doubted != nil {
			s.warn(Remark, f.doubted)
		}
		if f.lostLabel != nil {
			s.warn(Remark, fmt.Errorf("%w; the label is skipped", f.lostLabel))
		}
		return f
	case errors.Is(err, errNoDDS):
		s.warn(Remark, err)
	case f.isLogical(), strings.HasPrefix(extension(f.path), "LF"): // it could only have given a key
		s.warn(Remark, fmt.Errorf("%w; the logical file is skipped", err))
	default:
		s.leaveOut(f)
	}
	return nil
}

// leaveOut reports a physical file that cannot be defined.
func (s *schema) leaveOut(f *ddsFile) {
	s.subject = f.name
	if missing, ok := errors.AsType[missingTable](f.err); ok {
		s.warn(Incomplete, missing.at.errorf("file %s is left out: it takes fields from %s; add that file's source, or read the table from a machine's catalog", f.name, missing.name.name))
		return
	}
	s.fail(f.path, f.err, "file "+f.name+" is left out")
}

// definePhysical defines the files whose references can be resolved, and gives the others.
func (s *schema) definePhysical(files []*ddsFile) (rest []*ddsFile) {
	s.round++
	for _, f := range files {
		s.subject = f.name
		t, err := s.physical(f)
		if err == nil {
			err = s.define(t, false)
		}
		if f.err = err; err != nil {
			rest = append(rest, f)
		} else if f.misfit != nil {
			s.warn(ByWords, f.misfit)
		}
	}
	return rest
}

func (s *schema) physical(f *ddsFile) (*table, error) {
	r := f.formats[0]
	t := &table{Table: catalog.Table{Library: f.library, Name: f.name, DDS: true}, at: r.record.at}
	extra := r.other
	if len(f.formats) > 1 {
		extra = f.formats[1].record
	}
	if extra != nil {
		return nil, extra.at.errorf("a physical file has one record format and no %s line; a logical file needs PFILE", extra.kind)
	}
	if err := s.addFields(t, r); err != nil {
		return nil, err
	}
	if len(t.Columns) == 0 {
		return nil, t.at.errorf("file %s has no fields; a logical file needs PFILE", f.name)
	}
	t.Label = s.readable(t.at, f.label)
	t.text = r.record.argument("TEXT", 0)

	switch path := s.accessPath(r); {
	case len(path.fields) == 0:
	case !path.unique: // such a key only orders the records
		t.Keyed = path.fields
	case path.partial == nil:
		k := key{Key: catalog.Key{Kind: catalog.PhysicalKey, Columns: path.fields}, at: path.at}
		if err := t.addKey(k); err != nil {
			return nil, k.at.errorf("%w", err)
		}
	}
	return t, nil
}

// addFields gives t the fields of its own record format, or of the one that it shares.
func (s *schema) addFields(t *table, r *format) error {
	if r.record.has("FORMAT") {
		shared, err := s.sharedColumns(r)
		if err != nil {
			return err
		}
		t.Columns = shared
	}
	taken := map[string]bool{}
	for _, f := range r.fields {
		taken[f.name], taken[f.argument("ALIAS", 0)] = true, true
	}
	for _, f := range r.fields {
		c, err := s.columnOf(f)
		if err != nil {
			return err
		}
		// An alias that came with a reference gives way to every other name.
		if !f.has("ALIAS") && taken[c.Name] {
			c.Name, c.SystemName = f.name, ""
		}
		taken[c.Name] = true
		if err := t.addColumn(c); err != nil {
			return f.at.errorf("%w", err)
		}
	}
	return nil
}
