package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// References are followed a field at a time. So files may refer to each other, and
// a field that cannot be read costs only the files that use that field.

// field is a field's entry, with the column that it comes to.
type field struct {
	*entry
	format *format
	column catalog.Column
	// round is when column was last worked out, and fault why that failed.
	round int
	fault error
}

// owner is where a file's fields are described: in a record format, or in an SQL table.
type owner struct {
	format *format
	table  *table
}

// fileName reads NAME, LIB/NAME, or System/38's NAME.LIB.
func fileName(reference string) objectName {
	if library, name, qualified := strings.Cut(reference, "/"); qualified {
		return objectName{library, name}
	}
	name, library, _ := strings.Cut(reference, ".")
	return objectName{library, name}
}

// fileNamed finds the table that DDS refers to. DDS source does not say which
// library it is compiled into, so one table of that name will do.
func (s *schema) fileNamed(reference, library string) *table {
	name := fileName(reference)
	return cmp.Or(s.byName[name], s.tableNamed(objectName{library, name.name}))
}

// sourcesFor gives the DDS sources that a reference may mean, the likeliest first: the
// nearest to the file that refers, and then the one that is taken of two namesakes.
func (s *schema) sourcesFor(from *ddsFile, reference string) []*ddsFile {
	name := fileName(reference)
	if t := s.byName[name]; t != nil && name.library != from.library {
		return nil // SQL has put a table in that very library
	}
	sources := slices.DeleteFunc(slices.Clone(s.sources[name.name]), func(f *ddsFile) bool { return f == from })
	slices.Reverse(sources)
	rank := func(f *ddsFile) int {
		if s.found[f.path] {
			return 2 * f.nearness(from.file)
		}
		return 2*f.nearness(from.file) + 1
	}
	slices.SortStableFunc(sources, func(a, b *ddsFile) int { return rank(b) - rank(a) })
	return sources
}

// basedOn gives the physical files of a logical file's format.
func (r *format) basedOn() []string {
	return slices.Concat(r.record.arguments("PFILE"), r.record.arguments("JFILE"))
}

// owners gives r itself or, if it lists no fields, those of the file whose fields it has.
func (s *schema) owners(r *format, seen map[*format]bool) []owner {
	if len(r.fields) > 0 {
		return []owner{{format: r}}
	}
	if seen[r] {
		return nil
	}
	seen[r] = true
	return s.ownersIn(r.file, cmp.Or(r.record.argument("FORMAT", 0), r.record.argument("PFILE", 0)), r.record.name, seen)
}

// ownersIn gives the owners of the fields of the file that from refers to. The record
// format's name, which may be empty, chooses among those of a logical file.
func (s *schema) ownersIn(from *ddsFile, reference, record string, seen map[*format]bool) []owner {
	var all []owner
	sources := s.sourcesFor(from, reference)
	for _, f := range sources {
		formats := f.formats
		if i := slices.IndexFunc(formats, func(r *format) bool { return r.record.name == record }); i >= 0 {
			formats = formats[i : i+1]
		}
		for _, r := range formats {
			all = append(all, s.owners(r, seen)...)
		}
	}
	// SQL may have added columns to a physical file.
	t := s.byName[objectName{from.library, fileName(reference).name}]
	if len(sources) == 0 {
		t = s.fileNamed(reference, from.library)
	}
	if t != nil {
		all = append(all, owner{table: t})
	}
	return all
}

// sharedColumns gives the columns of the format that r names with FORMAT.
func (s *schema) sharedColumns(r *format) ([]catalog.Column, error) {
	reference := r.record.argument("FORMAT", 0)
	owners := s.ownersIn(r.file, reference, r.record.name, map[*format]bool{})
	if len(owners) == 0 {
		return nil, s.notFound(r.record.at, r.file, reference)
	}
	if owners[0].table != nil {
		return slices.Clone(owners[0].table.Columns), nil
	}
	shared := &table{Table: catalog.Table{Library: r.file.library, Name: r.file.name}}
	own := *owners[0].format
	own.record = &entry{} // its fields, and not once more a FORMAT of its own
	if err := s.addFields(shared, &own); err != nil {
		return nil, r.record.at.errorf("it has the format of %s: %w", fileName(reference).name, err)
	}
	return shared.Columns, nil
}

// notFound says why a reference leads to no fields.
func (s *schema) notFound(at place, from *ddsFile, reference string) error {
	name := fileName(reference)
	if sources := s.sourcesFor(from, reference); len(sources) > 0 && sources[0].err != nil {
		return at.errorf("it takes fields from %s: %w", name.name, sources[0].err)
	}
	return missingTable{name: name, at: at}
}

// columnOf works a field out once in a round, since the next may know more SQL tables.
func (s *schema) columnOf(f *field) (catalog.Column, error) {
	if s.depth == maxDepth {
		return catalog.Column{}, f.at.errorf("references lead through more than %d fields", maxDepth)
	}
	if f.round == 0 || f.round < s.round && f.fault != nil {
		f.round = s.round
		f.fault = circular{f.entry} // for whoever comes back to it meanwhile
		s.depth++
		f.column, f.fault = s.workOut(f)
		s.depth--
	}
	return f.column, f.fault
}

type circular struct{ *entry }

func (c circular) Error() string { return c.at.errorf("field %s refers to itself", c.name).Error() }

func (s *schema) workOut(f *field) (c catalog.Column, err error) {
	e := *f.entry
	logical := f.format.isLogical()
	switch {
	case e.err != nil:
		return c, e.err
	case logical:
		e.reference = true
		c, err = s.physicalField(f)
	case e.reference:
		if c, err = s.referenced(f); err != nil && e.isComplete() {
			c, err = catalog.Column{}, nil
		}
	}
	if err != nil {
		return c, err
	}
	alias := e.argument("ALIAS", 0)
	if alias == "" && c.SystemName != "" {
		alias = c.Name
	}
	c.Name, c.SystemName = e.name, ""
	if alias != "" {
		c.Name, c.SystemName = alias, e.name
	}
	c.Length = cmp.Or(c.Length, integerDigits[c.Type])
	c.Nullable = e.has("ALWNULL") || logical && c.Nullable
	c.Identity, c.Hidden = false, false
	heading := strings.Join(strings.Fields(strings.Join(e.arguments("COLHDG"), " ")), " ")
	c.Label = s.readable(e.at, cmp.Or(e.argument("TEXT", 0), c.Label, heading))
	if err := e.fieldType(&c, f.format.file.head); err != nil {
		return c, e.at.errorf("field %s: %w", e.name, err)
	}
	return c, nil
}

// isComplete reports whether a field overrides all that a reference could say of its type.
func (e *entry) isComplete() bool {
	absolute := func(written string) bool { return written != "" && !strings.ContainsAny(written, "+-") }
	switch e.dataType {
	case "P", "S", "B":
		return absolute(e.length) && absolute(e.decimals)
	case "A":
		return absolute(e.length)
	}
	return false
}

// referenced finds the field that an R in column 29 copies.
func (s *schema) referenced(f *field) (catalog.Column, error) {
	own := f.format.file
	// RECORD/FIELD is spelled like LIB/FILE.
	name := fileName(cmp.Or(f.argument("REFFLD", 0), f.name))
	reference := cmp.Or(f.argument("REFFLD", 1), own.head.argument("REF", 0), "*SRC")
	if reference == "*SRC" || fileName(reference).name == own.name && f.format.byName[name.name] != f {
		return s.fieldIn([]owner{{format: f.format}}, f, name.name, own.name)
	}
	record := name.library
	if f.argument("REFFLD", 1) == "" {
		record = cmp.Or(record, own.head.argument("REF", 1))
	}
	file := fileName(reference).name
	s.noteReference(file, own.name, file == fileName(own.head.argument("REF", 0)).name)
	return s.fieldIn(s.ownersIn(own, reference, record, map[*format]bool{}), f, name.name, reference)
}

// physicalField finds the field that a logical file's field shows.
func (s *schema) physicalField(f *field) (catalog.Column, error) {
	if f.has("SST", "CONCAT") {
		return catalog.Column{}, f.at.errorf("field %s is derived with SST or CONCAT, and only the system can work out its type", f.name)
	}
	files := f.format.basedOn()
	if chosen := f.argument("JREF", 0); chosen != "" {
		if n, err := strconv.Atoi(chosen); err == nil && n >= 1 && n <= len(files) {
			chosen = files[n-1]
		}
		files = []string{chosen}
	}
	var owners []owner
	reference := ""
	for _, reference = range files {
		owners = append(owners, s.ownersIn(f.format.file, reference, "", map[*format]bool{})...)
	}
	return s.fieldIn(owners, f, cmp.Or(f.argument("RENAME", 0), f.name), reference)
}

// fieldIn gives f the field of a name from the first owner that has one.
func (s *schema) fieldIn(owners []owner, f *field, name, reference string) (catalog.Column, error) {
	for _, o := range owners {
		if o.table != nil {
			if c := o.table.column(name); c != nil {
				return *c, nil
			}
		} else if found := o.format.byName[name]; found != nil {
			c, err := s.columnOf(found)
			if err != nil && found.format != f.format {
				err = inherited(f, err)
			}
			return c, err
		}
	}
	if len(owners) == 0 {
		return catalog.Column{}, s.notFound(f.at, f.format.file, reference)
	}
	return catalog.Column{}, f.at.errorf("field %s refers to %s, which is not a field of %s", f.name, name, fileName(reference).name)
}

// inheritedFault is a fault in another file, and the field that it reaches.
type inheritedFault struct {
	field *field
	cause error
}

// inherited keeps only the two ends of a chain of references.
func inherited(f *field, err error) error {
	switch e := err.(type) {
	case missingTable:
		return missingTable{name: e.name, at: f.at}
	case inheritedFault:
		return inheritedFault{f, e.cause}
	}
	return inheritedFault{f, err}
}

func (e inheritedFault) Error() string {
	return e.field.at.errorf("field %s refers to a field that cannot be read: %v", e.field.name, e.cause).Error()
}

func (e inheritedFault) Unwrap() error { return e.cause }
