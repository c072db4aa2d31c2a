package ddl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// schema is the state that statements act on.
type schema struct {
	tables  []*table
	byName  map[objectName]*table // under SQL and system names
	indexes map[objectName]*table
	columns int // ever defined, since LIKE can make many from little text

	// waiting holds the statements whose table is not defined yet, because
	// files come in any order. ready holds those whose table came since.
	waiting    map[objectName][]statement
	ready      []statement
	statements int // read so far

	// dropped holds the tables that one file defined and another dropped.
	dropped []drop

	types    map[string]bool
	typeUses []typeUse

	// twins holds the tables that are defined twice. shadowed holds the definitions that
	// gave way to an earlier one, and passedOver the files of all that gave way and differ.
	twins      []twins
	shadowed   map[inFile]*table
	passedOver map[string]bool

	// views stand after CREATE VIEW.
	views []parser

	// sources holds the DDS by name, and round counts the attempts to define it.
	sources map[string][]*ddsFile
	round   int
	// depth counts the references that are being followed.
	depth int
	// referrers gives the files that take fields from a file, and indexed those that have a logical file.
	referrers map[string]map[string]bool
	indexed   map[string]bool

	// found holds the files that were found in a folder, and not named by themselves.
	found map[string]bool
	// subject is the table that is being read, for the warnings.
	subject   string
	badLabels map[string]bool
	warnings  []Warning
	errs      []error
}

type table struct {
	catalog.Table
	at   place
	keys []key // become Table.Keys at the end
	// text is that of a physical file's record format.
	text string
}

// key is a unique key with what DROP needs to find it.
type key struct {
	catalog.Key
	names []string // of the constraint, or the SQL and system names of the index
	at    place
}

type drop struct {
	at    place
	table *table
}

type typeUse struct {
	at                  place
	table, column, name string
}

func newSchema() *schema {
	return &schema{
		byName:  map[objectName]*table{},
		indexes: map[objectName]*table{},
		waiting: map[objectName][]statement{},
		types:   map[string]bool{},

		shadowed:   map[inFile]*table{},
		passedOver: map[string]bool{},
		sources:    map[string][]*ddsFile{},
		referrers:  map[string]map[string]bool{},
		indexed:    map[string]bool{},
		found:      map[string]bool{},
		badLabels:  map[string]bool{},
	}
}

func (t *table) names() []objectName {
	names := []objectName{{t.Library, t.Name}}
	if t.SystemName != "" && t.SystemName != t.Name {
		names = append(names, objectName{t.Library, t.SystemName})
	}
	return names
}

func (t *table) String() string { return t.Library + "." + t.Name }

func (s *schema) register(t *table) {
	for _, name := range t.names() {
		s.byName[name] = t
		s.ready = append(s.ready, s.waiting[name]...)
		delete(s.waiting, name)
	}
}

// tableNamed gives the table of a name or else, as a library list would, the only one in any library.
func (s *schema) tableNamed(name objectName) *table {
	if t := s.byName[name]; t != nil {
		return t
	}
	var found *table
	for _, t := range s.tables {
		if t.Name != name.name && t.SystemName != name.name {
			continue
		}
		if found != nil {
			return nil
		}
		found = t
	}
	return found
}

func (s *schema) unregister(t *table) {
	for _, name := range t.names() {
		delete(s.byName, name)
	}
}

func (s *schema) remove(t *table) {
	s.unregister(t)
	s.tables = slices.DeleteFunc(s.tables, func(other *table) bool { return other == t })
}

// column finds a column by its SQL or system name, or by the system name that
// Db2 makes up for a long one: CUSTO00002 is the second that starts with CUSTO.
func (t *table) column(name string) *catalog.Column {
	if c := t.Column(name); c != nil || len(name) != 10 {
		return c
	}
	n, _ := strconv.Atoi(name[5:])
	for i, c := range t.Columns {
		if c.SystemName == "" && len(c.Name) > 10 && strings.HasPrefix(c.Name, name[:5]) {
			if n--; n == 0 {
				return &t.Columns[i]
			}
		}
	}
	return nil
}

func (t *table) addColumn(c catalog.Column) error {
	if len(t.Columns) == maxColumns {
		return fmt.Errorf("table %s has more than %d columns", t, maxColumns)
	}
	for _, name := range []string{c.Name, c.SystemName} {
		if name != "" && t.Column(name) != nil {
			return fmt.Errorf("table %s has two columns named %s", t, name)
		}
	}
	t.Columns = append(t.Columns, c)
	return nil
}

// addKey adds a key whose columns may be given by system name.
func (t *table) addKey(k key) error {
	if len(k.Columns) > maxKeyColumns {
		return fmt.Errorf("a key of table %s has more than %d columns", t, maxKeyColumns)
	}
	var columns []string
	for _, name := range k.Columns {
		c := t.column(name)
		if c == nil {
			return fmt.Errorf("the key names %s, which is not a column of table %s", name, t)
		}
		if !slices.Contains(columns, c.Name) {
			columns = append(columns, c.Name)
		}
		c.Nullable = c.Nullable && k.Kind != catalog.PrimaryKey
	}
	k.Columns = columns
	if k.Kind == catalog.PrimaryKey && slices.ContainsFunc(t.keys, func(old key) bool {
		return old.Kind == catalog.PrimaryKey && !slices.Equal(old.Columns, columns)
	}) {
		return fmt.Errorf("table %s has a primary key already", t)
	}
	t.keys = append(t.keys, k)
	return nil
}

// dropKeys reports whether any key matched.
func (t *table) dropKeys(match func(key) bool) bool {
	n := len(t.keys)
	t.keys = slices.DeleteFunc(t.keys, match)
	return len(t.keys) < n
}

// keyedColumns gives Keyed in SQL names. An index is only a help, so a field that is not there just ends it.
func (t *table) keyedColumns() (names []string) {
	for _, field := range t.Keyed {
		c := t.column(field)
		if c == nil {
			break
		}
		if !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// result gives the tables in the order of their definition.
func (s *schema) result() []catalog.Table {
	var tables []catalog.Table
	for _, t := range s.tables {
		s.subject = t.Name
		t.Keyed = t.keyedColumns()
		t.Keys = nil
		for _, k := range t.keys {
			t.Keys = append(t.Keys, k.Key)
		}
		t.Normalize()
		if len(t.Keys) == 0 && len(t.keys) > 0 {
			k := t.keys[0]
			s.warnf(k.at, "table %s: the unique key (%s) is not taken, because a column of it can be NULL or is gone",
				t, strings.Join(k.Columns, ", "))
		}
		tables = append(tables, t.Table)
	}
	return tables
}
