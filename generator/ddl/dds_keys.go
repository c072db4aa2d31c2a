package ddl

import (
	"cmp"
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// derivingKeywords make a key something other than the values of fields.
var derivingKeywords = []string{"SST", "CONCAT", "TRNTBL", "ABSVAL", "DIGIT", "ZONE"}

// accessPath is the key of a physical or logical file.
type accessPath struct {
	at place
	// fields are named as in the physical file.
	fields []string
	unique bool
	// partial says why the fields do not identify every record, even if the key is unique.
	partial error
}

// accessPath gives the key of a file's first format: its own, or the one that REFACCPTH copies.
func (s *schema) accessPath(r *format) accessPath {
	from := r
	for range maxDepth {
		other := from.file.head.argument("REFACCPTH", 0)
		if other == "" {
			break
		}
		sources := s.sourcesFor(from.file, other)
		if len(sources) == 0 || len(sources[0].formats) == 0 {
			return s.sqlAccessPath(r, other)
		}
		from = sources[0].formats[0]
	}

	name := r.file.name
	path := accessPath{at: r.record.at, unique: from.file.head.has("UNIQUE")}
	if from.other != nil || len(from.file.formats) > 1 {
		path.partial = cmp.Or(from.other, r.record).at.errorf("the key of %s is not taken: with select/omit or several formats it does not cover every record", name)
	}
	for _, k := range from.keys {
		if k.name == "*NONE" {
			continue
		}
		described := s.describedAs(r, k.name)
		if k.has(derivingKeywords...) || described.has(derivingKeywords...) {
			path.partial = k.at.errorf("the key of %s is not taken: %s is derived", name, k.name)
		}
		path.at = k.at
		path.fields = append(path.fields, cmp.Or(described.argument("RENAME", 0), k.name))
	}
	return path
}

// describedAs gives the entry of a key field in r, or in the format that r shares. It is empty if there is none.
func (s *schema) describedAs(r *format, name string) *entry {
	for _, owner := range s.owners(r, map[*format]bool{}) {
		if owner.format != nil && owner.format.byName[name] != nil {
			return owner.format.byName[name].entry
		}
	}
	return &entry{}
}

// sqlAccessPath gives the primary key of an SQL table, which is its access path.
func (s *schema) sqlAccessPath(r *format, reference string) accessPath {
	t := s.fileNamed(reference, r.file.library)
	if t == nil {
		return accessPath{}
	}
	i := slices.IndexFunc(t.keys, func(k key) bool { return k.Kind == catalog.PrimaryKey })
	if i < 0 {
		return accessPath{}
	}
	return accessPath{at: r.record.at, fields: t.keys[i].Columns, unique: true}
}

// logicalKey gives a physical file the key of a logical file, if that is unique over all its records.
func (s *schema) logicalKey(f *ddsFile) {
	r := f.formats[0]
	for _, each := range f.formats {
		for _, physical := range each.basedOn() {
			s.indexed[fileName(physical).name] = true
		}
	}
	path := s.accessPath(r)
	if !path.unique || len(path.fields) == 0 || len(r.record.arguments("PFILE")) != 1 {
		return
	}
	physical := r.record.argument("PFILE", 0)
	s.subject = fileName(physical).name
	t := s.fileNamed(physical, f.library)
	sources := s.sourcesFor(f, physical)
	switch {
	case len(sources) > 0 && (t == nil || sources[0].err != nil || s.passedOver[sources[0].path]):
		// Its physical file has a warning of its own. A namesake's records need not obey this key.
	case t == nil:
		s.warnf(r.record.at, "the key of %s is not taken: there is no table %s", f.name, s.subject)
	case path.partial != nil:
		s.warn(Remark, path.partial)
	default:
		if f.misfit != nil {
			s.warn(ByWords, f.misfit)
		}
		if err := t.addKey(key{Key: catalog.Key{Kind: catalog.IndexKey, Columns: path.fields}, at: r.record.at}); err != nil {
			s.warnf(r.record.at, "the key of %s is not taken: %v", f.name, err)
		}
	}
}
