package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// firstUserID leaves room for more system tables.
const firstUserID = 100

// owner are the columns that name a table, in the views that describe one.
const owner = "TABLE_SCHEMA TABLE_NAME SYSTEM_TABLE_SCHEMA:10 SYSTEM_TABLE_NAME:10 "

const columnsView = owner + `COLUMN_NAME SYSTEM_COLUMN_NAME:10 ORDINAL_POSITION:# DATA_TYPE LENGTH:# NUMERIC_SCALE:#
	NUMERIC_PRECISION:# DATETIME_PRECISION:# CHARACTER_MAXIMUM_LENGTH:# CHARACTER_OCTET_LENGTH:# CCSID:# STORAGE:# IS_NULLABLE:1
	IS_IDENTITY IDENTITY_GENERATION HIDDEN:1 HAS_DEFAULT:1 COLUMN_DEFAULT COLUMN_TEXT COLUMN_HEADING LONG_COMMENT
	USER_DEFINED_TYPE_SCHEMA USER_DEFINED_TYPE_NAME DATE_FORMAT TIME_FORMAT`

// A view is a system table. A column is a VARCHAR unless it is marked :# for an
// integer or :n for CHAR(n), or :@ for a timestamp. rows gives what the view says of one table, less the
// owner columns; columns that a row does not reach are NULL.
type view struct {
	names, columns string
	rows           func(t *Table) [][]any
}

// views are stored as t1, t2 and so on: add only at the end, and raise fileVersion.
var views = []view{
	{"SYSIBM.SYSDUMMY1", "IBMREQD:1", nil},
	{"SYSIBMADM.ENV_SYS_INFO", "OS_NAME OS_VERSION OS_RELEASE HOST_NAME", nil},
	{"QSYS2.SYSTABLES", owner + "TABLE_TYPE:1 FILE_TYPE:1 TABLE_TEXT COLUMN_COUNT:# ROW_LENGTH:# TABLE_OWNER LONG_COMMENT BASE_TABLE_CATALOG BASE_TABLE_SCHEMA BASE_TABLE_NAME", tableRows},
	{"QSYS2.SYSCOLUMNS QSYS2.SYSCOLUMNS2", columnsView, columnRows},
	{"QSYS2.SYSCST", owner + "CONSTRAINT_SCHEMA CONSTRAINT_NAME CONSTRAINT_TYPE CONSTRAINT_KEYS:# CONSTRAINT_STATE ENABLED",
		perKey(func(t *Table, k Key) []any {
			return []any{t.Library, k.Name, indexTypes[k.Kind], len(k.Columns), "ESTABLISHED", "YES"}
		}, dialect.Primary, dialect.Unique)},
	{"QSYS2.SYSKEYCST", owner + "CONSTRAINT_SCHEMA CONSTRAINT_NAME COLUMN_NAME SYSTEM_COLUMN_NAME:10 ORDINAL_POSITION:# COLUMN_POSITION:#",
		perKeyColumn(func(t *Table, k Key, c Column, position int) []any {
			return []any{t.Library, k.Name, c.Name, c.SystemName, position, t.Ordinal(c.Name) + 1}
		}, dialect.Primary, dialect.Unique)},
	{"QSYS2.SYSINDEXES", owner + "INDEX_SCHEMA INDEX_NAME SYSTEM_INDEX_SCHEMA:10 SYSTEM_INDEX_NAME:10 IS_UNIQUE:1 COLUMN_COUNT:# IS_SPANNING_INDEX INDEX_HAS_SEARCH_CONDITION:1 SEARCH_CONDITION",
		perKey(func(t *Table, k Key) []any {
			return []any{t.Library, k.Name, systemLibrary(t), indexFile(t, k), pick(k.Kind == dialect.Index, "U", "D"), len(k.Columns), "N", "N"}
		}, dialect.Index, dialect.Duplicates)},
	{"QSYS2.SYSKEYS", "INDEX_SCHEMA INDEX_NAME SYSTEM_INDEX_SCHEMA:10 SYSTEM_INDEX_NAME:10 COLUMN_NAME SYSTEM_COLUMN_NAME:10 ORDINAL_POSITION:# COLUMN_POSITION:# ORDERING:1 COLUMN_IS_EXPRESSION:1 KEY_EXPRESSION",
		perKeyColumn(func(t *Table, k Key, c Column, position int) []any {
			return []any{t.Library, k.Name, systemLibrary(t), indexFile(t, k), c.Name, c.SystemName, position, t.Ordinal(c.Name) + 1, "A", "N"}
		}, dialect.Index, dialect.Duplicates)},
	{"QSYS2.SYSPARTITIONINDEXES", owner + "TABLE_PARTITION INDEX_SCHEMA INDEX_NAME INDEX_TYPE SYSTEM_INDEX_SCHEMA:10 SYSTEM_INDEX_NAME:10 UNIQUE COLUMN_NAMES NUMBER_KEY_COLUMNS:# SPARSE DERIVED_KEY SORT_SEQUENCE SEARCH_CONDITION", partitionIndexRows},
	{"QSYS2.SYSPARTITIONSTAT", owner + "TABLE_PARTITION PARTITION_NUMBER:# NUMBER_ROWS:# NUMBER_DELETED_ROWS:#", func(t *Table) (rows [][]any) {
		// See withStatistics for the two IDs.
		for i, member := range t.MemberList {
			rows = append(rows, []any{member.Name, i + 1, member.ID, t.ID})
		}
		return rows
	}},
	{"QSYS2.JOURNALED_OBJECTS", "JOURNAL_LIBRARY JOURNAL_NAME OBJECT_TYPE OBJECT_LIBRARY OBJECT_NAME FILE_TYPE JOURNAL_IMAGES OMIT_JOURNAL_ENTRY", func(t *Table) [][]any {
		if t.Unjournaled {
			return nil
		}
		library, name, _ := strings.Cut(cmp.Or(t.Journal, defaultJournal(t)), "/")
		return [][]any{{library, name, "*FILE", systemLibrary(t), t.SystemName, "PHYSICAL", pick(t.AfterOnly, "*AFTER", "*BOTH"), "*OPNCLO"}}
	}},
	{"QSYS.QADBKATR", "DBKLIB:10 DBKFIL:10 DBKFLD:10 DBKPOS:# DBKORD:1", perKeyColumn(func(t *Table, k Key, c Column, position int) []any {
		if indexTypes[k.Kind] == "PHYSICAL" && slices.ContainsFunc(t.Keys, func(k Key) bool { return k.Kind == dialect.Primary }) {
			return nil
		}
		return []any{systemLibrary(t), cmp.Or(indexFile(t, k), any(t.SystemName)), c.SystemName, position, "A"}
	}, dialect.Primary, dialect.Physical, dialect.Keyed, dialect.Index, dialect.Duplicates)},
}

var indexTypes = map[KeyKind]string{
	dialect.Primary: "PRIMARY KEY", dialect.Unique: "UNIQUE", dialect.Physical: "PHYSICAL", dialect.Keyed: "PHYSICAL",
	dialect.Index: "INDEX", dialect.Duplicates: "INDEX",
}

func pick(first bool, a, b any) any {
	if first {
		return a
	}
	return b
}

func systemLibrary(t *Table) string { return shortName(t.Library) }

func shortName(name string) string { return systemName(name, func(string) bool { return false }) }

// indexFile gives an index's system name. Other keys are no files and have none.
func indexFile(t *Table, k Key) any {
	if indexTypes[k.Kind] != "INDEX" {
		return nil
	}
	if validSystemName.MatchString(k.Name) {
		return k.Name
	}
	return fmt.Sprintf("QX%05d%03d", t.ID, slices.IndexFunc(t.Keys, func(o Key) bool { return o.Name == k.Name }))
}

func perKey(row func(*Table, Key) []any, kinds ...KeyKind) func(*Table) [][]any {
	return perKeyColumn(func(t *Table, k Key, _ Column, position int) []any {
		if position > 1 {
			return nil
		}
		return row(t, k)
	}, kinds...)
}

func perKeyColumn(row func(t *Table, k Key, c Column, position int) []any, kinds ...KeyKind) func(*Table) [][]any {
	return func(t *Table) (rows [][]any) {
		for _, k := range t.Keys {
			for i, name := range k.Columns {
				if r := row(t, k, t.Columns[t.Ordinal(name)], i+1); r != nil && slices.Contains(kinds, k.Kind) {
					rows = append(rows, r)
				}
			}
		}
		return rows
	}
}

func tableRows(t *Table) [][]any {
	length := 0
	for _, c := range t.Columns {
		length += c.Type.Size()
	}
	return [][]any{{pick(t.View != nil, "V", pick(t.DDS, "P", "T")), "D", t.Label, len(t.Columns), length, dialect.User, pick(t.Comment == "", nil, t.Comment)}}
}

var catalogSpellings = map[string]string{"VARGRAPHIC": "VARG", "VARBINARY": "VARBIN", "TIMESTAMP": "TIMESTMP", "REAL": "FLOAT", "DOUBLE": "FLOAT"}

// described completes the type of a view's column, where an expression leaves it open.
func described(t Type) Type {
	if t.Class() == data.Text && t.CCSID == 0 {
		t.CCSID = 37
	}
	if t.Class().Stringy() && t.Length == 0 {
		t.Length = 2000
	}
	return t
}

func columnRows(t *Table) (rows [][]any) {
	for i, c := range t.Columns {
		typ := described(c.Type)
		length := typ.Size()
		var scale, precision, datetimePrecision, characters, octets, ccsid any
		switch class := typ.Class(); {
		case typ.Name == "BOOLEAN":
		case class == data.Decimal:
			length, scale, precision = typ.Length, typ.Scale, typ.Length
		case class == data.Integer:
			scale, precision = 0, map[int]int{2: 5, 4: 10, 8: 19}[length]
		case class == data.Float:
			precision = pick(length == 4, 24, 53)
		case class == data.DecFloat:
			precision = typ.Length
		case class.Datetime():
			datetimePrecision, ccsid = typ.Scale, 37
		default:
			length, characters, octets, ccsid = typ.Length, typ.Length, typ.Size(), pick(class == data.Binary, data.BitData, typ.CCSID)
		}
		hasDefault := pick(c.Identity, "J", pick(c.Nullable || c.Default != "" || t.DDS, "Y", "N"))
		rows = append(rows, []any{c.Name, c.SystemName, i + 1, cmp.Or(catalogSpellings[typ.Name], typ.Name), length, scale,
			precision, datetimePrecision, characters, octets, ccsid, typ.Size(), pick(c.Nullable, "Y", "N"),
			pick(c.Identity, "YES", "NO"), pick(c.Identity, "BY DEFAULT", nil), pick(c.Hidden, "P", "N"), hasDefault,
			pick(c.Default == "" || c.Default == dialect.TypeDefault, nil, strings.TrimSpace(c.Default)), pick(c.Label == "", nil, c.Label),
			nil, nil, nil, nil, pick(typ.Name == "DATE", cmp.Or(c.Format, "ISO"), nil), pick(typ.Name == "TIME", cmp.Or(c.Format, "ISO"), nil)})
	}
	return rows
}

func partitionIndexRows(t *Table) (rows [][]any) {
	for _, member := range t.MemberList {
		for _, k := range t.Keys {
			file := indexFile(t, k)
			rows = append(rows, []any{member.Name, t.Library, pick(indexTypes[k.Kind] == "PHYSICAL", t.Name, k.Name), indexTypes[k.Kind],
				pick(file == nil, nil, systemLibrary(t)), file, pick(k.Kind.IsUnique(), "UNIQUE", "FIFO"),
				strings.Join(k.Columns, ", "), len(k.Columns), "NO", "NO", "NO"})
		}
	}
	return rows
}

// table describes the view under its first name.
func (v view) table(index int) *Table {
	t := &Table{ID: index + 1, System: true}
	for _, spec := range strings.Fields(v.columns) {
		name, size, _ := strings.Cut(spec, ":")
		c := Column{Name: name, Type: Type{Name: "VARCHAR", Length: 2000, CCSID: 37}, Nullable: true}
		if n, err := strconv.Atoi(size); err == nil {
			c.Type.Name, c.Type.Length = "CHAR", n
		} else if size == "#" {
			c.Type = Type{Name: "BIGINT"}
		} else if size == "@" {
			c.Type = Type{Name: "TIMESTAMP", Scale: 6}
		}
		t.Columns = append(t.Columns, c)
	}
	if strings.HasPrefix(v.columns, owner) {
		for _, name := range []string{"TABLE_NAME", "SYSTEM_TABLE_NAME"} {
			t.Keys = append(t.Keys, Key{Kind: dialect.Duplicates, Columns: []string{name}})
		}
	}
	return t
}

// systemTables describes the system tables of a site that has the given tables.
func systemTables(user []*Table) (tables []*Table) {
	for i, v := range views {
		for _, name := range strings.Fields(v.names) {
			t := v.table(i)
			t.Library, t.Name, _ = strings.Cut(name, ".")
			switch t.Name {
			case "ENV_SYS_INFO":
				t.Columns[t.Ordinal("HOST_NAME")].Computed = dialect.ServerName
			case "SYSPARTITIONSTAT":
				withStatistics(t, user)
			}
			tables = append(tables, t)
		}
	}
	return tables
}

func (m *Machine) createCatalog(library string) error {
	for i, v := range views {
		if err := m.createStorage(v.table(i)); err != nil {
			return err
		}
	}
	if _, err := m.exec("INSERT INTO t1 VALUES ('Y'); INSERT INTO t2 VALUES ('IBM i', '7', '5', NULL)"); err != nil {
		return err
	}
	return m.saveCatalog(dialect.Catalog{Library: library, Level: level})
}

// fillSystemTables writes the catalog's rows anew. They are stored, not computed,
// so that opening a site and reading its catalog stay cheap.
func (m *Machine) fillSystemTables(c dialect.Catalog) error {
	for i, v := range views {
		if v.rows == nil {
			continue
		}
		if err := m.fillSystemTable(v.table(i), v.rowsOf(c)); err != nil {
			return err
		}
	}
	return nil
}

// rowsOf gives all of a view's rows. What is in a QTEMP has none.
func (v view) rowsOf(c dialect.Catalog) (rows [][]any) {
	listsFiles := v.names == "QSYS2.SYSTABLES"
	for _, t := range c.Tables {
		if dialect.IsPrivate(t.Library) || t.View != nil && !listsFiles && v.columns != columnsView {
			continue
		}
		for _, values := range v.rows(t) {
			if strings.HasPrefix(v.columns, owner) {
				values = append([]any{t.Library, t.Name, systemLibrary(t), t.SystemName}, values...)
			}
			rows = append(rows, values)
		}
	}
	for _, a := range c.Aliases {
		if listsFiles && !dialect.IsPrivate(a.Library) {
			rows = append(rows, []any{a.Library, a.Name, shortName(a.Library), shortName(a.Name), "A", "D", "", 0, 0, dialect.User, nil, nil, a.FileLibrary, a.File})
		}
	}
	return rows
}

func (m *Machine) fillSystemTable(system *Table, rows [][]any) error {
	if _, err := m.exec("DELETE FROM " + system.Storage()); err != nil {
		return err
	}
	insert := insertInto(system)
	for _, values := range rows {
		row := make([]Value, len(system.Columns)+1)
		for j, value := range values {
			stored, from, err := data.FromGo(value)
			if err == nil {
				row[j], err = data.Convert(stored, from, system.Columns[j].Type, data.Cast)
			}
			if err != nil {
				return err
			}
		}
		if _, err := m.exec(insert, row...); err != nil {
			return err
		}
	}
	return nil
}
