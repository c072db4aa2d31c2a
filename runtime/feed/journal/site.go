package journal

import (
	"context"
	"database/sql/driver"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
	"github.com/ccdgen/ccdgen/runtime/variant"
)

// site is how one machine names the journal and the tables. System names that
// were made up from long ones differ between machines.
type site struct {
	// library is the journal's.
	library string
	files   []file
	// objects names the files whose entries are read, and byObject gives the position of each in files.
	objects  []string
	byObject map[string]int
}

type file struct {
	library, name string
	format        uint32
	// resized is as in Record.
	resized []*Field
	// first, if not empty, is the one member whose entries are read.
	first string
	// fault is nil unless the table has stopped alone.
	fault *ccd.Problem
}

// object is the file as an entry names it, less the member.
func (f file) object() string { return fmt.Sprintf("%-10s%-10s", f.name, f.library) }

func (f file) String() string { return f.library + "/" + f.name }

// journal names the journal as CL does.
func (f *feed) journal() string { return f.site.library + "/" + f.Name }

func trimmed(cell value.Cell) string { return strings.TrimRight(cell.Text, " ") }

// named binds text to markers, given as pairs of a marker and its value.
func named(pairs ...string) ccd.Args {
	return ccd.Args{Value: func(marker string, _ int) driver.Value {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == marker {
				return pairs[i+1]
			}
		}
		return nil
	}}
}

// Survey looks at every table afresh, and gives the faults of those that stop alone.
func (f *feed) Survey(ctx context.Context, src ccd.Source) ([]*ccd.Problem, error) {
	if err := f.survey(ctx, src); err != nil {
		return nil, err
	}
	return f.site.faults(), nil
}

func (s *site) faults() (faults []*ccd.Problem) {
	for _, found := range s.files {
		if found.fault != nil {
			faults = append(faults, found.fault)
		}
	}
	return faults
}

// survey reads the site's names. It fails unless each table has a format that
// its decoder can read and is in the journal, or else stops alone.
func (f *feed) survey(ctx context.Context, src ccd.Source) error {
	f.site = nil
	s := &site{library: src.Library(f.Library), byObject: map[string]int{}}
	for i, t := range f.tables {
		found, err := f.surveyFile(ctx, src, i)
		if err := f.stopAlone(&found, err); err != nil {
			return err
		}
		if t.Source.Library == f.Library && found.library != "" {
			s.library = found.library
		}
		s.files = append(s.files, found)
	}

	journals, asked := map[string]string{}, map[string]bool{}
	for i := range s.files {
		found := &s.files[i]
		if found.fault == nil && !asked[found.library] {
			asked[found.library] = true
			err := src.Query(ctx, f.SQL.Journaled, named("library", found.library), func(row value.Image) error {
				journals[found.library+"/"+trimmed(row[0])] = trimmed(row[1]) + "/" + trimmed(row[2])
				return nil
			})
			if err != nil {
				return err
			}
		}
		if found.fault == nil {
			misplaced := requireJournal(f.tables[i].Name, *found, journals[found.String()], s.library+"/"+f.Name)
			if err := f.stopAlone(found, misplaced); err != nil {
				return err
			}
		}
		if found.fault == nil {
			s.objects = append(s.objects, found.object())
			s.byObject[found.object()] = i
		}
	}
	if err := f.surveyMembers(ctx, src, s.files); err != nil {
		return err
	}
	if len(s.objects) == 0 {
		s.objects = []string{noObject}
	}
	f.site = s
	return nil
}

// noObject is no file's name. A list in SQL cannot be empty.
const noObject = "*NONE"

// stopAlone gives a file the fault that stops its table alone, and gives any other back.
func (f *feed) stopAlone(found *file, err error) error {
	p := ccd.AsProblem(err)
	if p == nil || !f.StopsAlone(p.Table) {
		return err
	}
	found.fault = p
	found.format = 0
	return nil
}

func requireJournal(table string, found file, have, want string) error {
	p := &ccd.Problem{Class: ccd.Schema, Table: table}
	switch have {
	case want:
		return nil
	case "":
		p.What = fmt.Sprintf("%s is not journaled, or the profile may not see its journal", found)
		p.Remedy = fmt.Sprintf("Run STRJRNPF FILE(%s) JRN(%s) IMAGES(*BOTH), or give the profile *USE to the journal", found, want)
	default:
		p.What = fmt.Sprintf("%s is journaled to %s, not %s", found, have, want)
		p.Remedy = "Name that journal under capture in ccdgen.yaml, or see the site's libraries in deploy.yaml"
	}
	return p
}

const regenerate = "Run ccdgen introspect and go generate, and deploy. The new program reconciles the table and goes on"

func (f *feed) surveyFile(ctx context.Context, src ccd.Source, table int) (found file, err error) {
	t := f.tables[table]
	want := slices.DeleteFunc(slices.Clone(f.members[table].Format), func(c Field) bool { return slices.Contains(f.lacks, c.Optional) })
	changed := func(column, what string) error {
		return &ccd.Problem{
			Class: ccd.Schema, Table: t.Name, Column: column, Remedy: regenerate,
			What: fmt.Sprintf("the record format of %s has changed, so its journal entries cannot be read: %s", found, what),
		}
	}
	at := 0
	args := named("library", src.Library(t.Source.Library), "table", t.Source.Name)
	err = src.Query(ctx, f.SQL.Format, args, func(row value.Image) error {
		found.library, found.name = trimmed(row[0]), trimmed(row[1])
		have := liveField(row[2:])
		at++
		switch {
		case at > len(want):
			return changed(have.Name, "the column was added")
		case !variant.Alike(want[at-1].Name, have.Name) && trimmed(row[3]) != want[at-1].Name:
			return changed(have.Name, "the column stands where "+want[at-1].Name+" did")
		case want[at-1].matches(have):
			found.resized = append(found.resized, nil)
		case want[at-1].serves(have, &t.Source):
			want[at-1] = want[at-1].resized(have)
			found.resized = append(found.resized, &want[at-1])
		default:
			return changed(have.Name, "the column is wider, or its type, CCSID or date format is another")
		}
		return nil
	})
	switch {
	case err != nil:
		return found, err
	case at == 0:
		return found, &ccd.Problem{
			Class: ccd.Schema, Table: t.Name, What: t.Source.Name + " is not at the site, or the profile may not see it",
			Remedy: "See the site's libraries in deploy.yaml",
		}
	case at < len(want):
		return found, changed(want[at].Name, "the column was dropped")
	}
	sum := []byte(found.object())
	for _, c := range want {
		sum = fmt.Appendln(sum, c.Name, c.Type, c.Length, c.Scale, c.CCSID, c.Format)
	}
	found.format = crc32.ChecksumIEEE(sum)
	return found, nil
}

// liveField puts a row of the catalog in the snapshot's terms.
func liveField(row value.Image) Field {
	column := ibmi.Describe(row[2:7])
	c := Field{Name: trimmed(row[0]), Type: column.Type, Length: column.Length, Scale: column.Scale, CCSID: column.CCSID}
	switch c.Type {
	case "DATE":
		c.Format = trimmed(row[7])
	case "TIME":
		c.Format = trimmed(row[8])
	}
	if c.Format = strings.TrimPrefix(c.Format, "*"); c.Format == "ISO" {
		c.Format = ""
	}
	return c
}
