package ddl

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// twins are two definitions of one table.
type twins struct {
	taken, other *table
	// sameColumns is as they stood when they met, before any later ALTER.
	sameColumns bool
}

// inFile is a table's name in the statements of one file.
type inFile struct {
	file string
	name objectName
}

// define adds a table. Of two definitions the later is taken, unless only the earlier
// one's file was named by itself. If both were, and differ, it takes OR REPLACE.
func (s *schema) define(t *table, replace bool) error {
	if s.columns += len(t.Columns); s.columns > maxAllColumns {
		return t.at.errorf("the files define more than %d columns in all", maxAllColumns)
	}
	for _, name := range t.names() {
		old := s.byName[name]
		if old == nil {
			continue
		}
		same := slices.EqualFunc(old.Columns, t.Columns, sameColumn)
		switch {
		case !s.found[old.at.file] && s.found[t.at.file]:
			s.twins = append(s.twins, twins{old, t, same})
			s.shadowed[inFile{t.at.file, name}] = t
			return nil
		case !same && !replace && !s.found[old.at.file]:
			return t.at.errorf("table %s is defined with other columns at %s; leave one of the two out", name, old.at)
		case old.at.file != t.at.file || !replace:
			other := *old
			s.twins = append(s.twins, twins{old, &other, same})
		}
		// Indexes outlive a replacement, as long as their columns do.
		for _, k := range old.keys {
			if k.Kind == catalog.IndexKey && (same || replace) {
				t.keys = append(t.keys, k)
			}
		}
		s.remove(old)
		// An index is found through its table, so the table stays the same object.
		*old = *t
		t = old
	}
	s.tables = append(s.tables, t)
	s.register(t)
	return nil
}

func sameColumn(a, b catalog.Column) bool {
	a.Label, b.Label = "", ""
	return a == b
}

// sameKeys leaves out indexes, which other files add to whichever table is taken.
func sameKeys(a, b *table) bool {
	own := func(t *table) []key {
		return slices.DeleteFunc(slices.Clone(t.keys), func(k key) bool { return k.Kind == catalog.IndexKey })
	}
	return slices.Equal(a.Keyed, b.Keyed) && slices.EqualFunc(own(a), own(b), func(a, b key) bool { return slices.Equal(a.Columns, b.Columns) })
}

// warnOfTwins says which definition was taken, wherever the other differs.
func (s *schema) warnOfTwins() {
	for _, pair := range s.twins {
		differs := "other columns"
		if pair.sameColumns {
			differs = "another key"
		}
		if pair.sameColumns && sameKeys(pair.taken, pair.other) {
			continue
		}
		choose := `name its file by itself too, after the folder, in --ddl or under "ddl" in the config`
		if pair.taken.at.file == pair.other.at.file || !s.found[pair.taken.at.file] {
			choose = "leave this one out"
		}
		s.subject = pair.taken.Name
		s.passedOver[pair.other.at.file] = true
		s.warn(DefinedTwice, pair.taken.at.errorf("this definition of table %s is taken, and not the one with %s at %s; to take that one, %s",
			pair.taken, differs, pair.other.at, choose))
	}
}

var (
	migrationName = regexp.MustCompile(`^[Vv]?\d`)
	cleanUpName   = regexp.MustCompile(`(?i)clean|undo|down|rollback|uninstall|drop_?all`)
)

// isLooseScript reports whether a file was found in a folder, and is no step of a
// numbered series. Nothing says that such a script was ever run.
func (s *schema) isLooseScript(path string) bool {
	name := filepath.Base(path)
	return s.found[path] && (!migrationName.MatchString(name) || cleanUpName.MatchString(name))
}

// warnOfLooseChange tells of a change that such a script makes to another file's table.
func (s *schema) warnOfLooseChange(at place, t *table, change string) {
	if at.file != t.at.file && s.isLooseScript(at.file) {
		s.warnf(at, "this statement %s of table %s, which %s defines; if it was never run, take the script out of the folder", change, t, t.at)
	}
}

// undoCleanUps brings back the tables that a folder's script for uninstalling has
// dropped. Only a step of a numbered series is taken to drop another file's table for good.
func (s *schema) undoCleanUps() {
	s.dropped = slices.DeleteFunc(s.dropped, func(d drop) bool {
		if !s.isLooseScript(d.at.file) {
			return false
		}
		if again := s.byName[d.table.names()[0]]; again != nil {
			s.twins = append(s.twins, twins{again, d.table, slices.EqualFunc(again.Columns, d.table.Columns, sameColumn)})
			return true
		}
		s.subject = d.table.Name
		s.warnf(d.at, "skipped this DROP statement, as part of a script that cleans up: table %s is kept", d.table)
		s.tables = append(s.tables, d.table)
		s.register(d.table)
		return true
	})
}
