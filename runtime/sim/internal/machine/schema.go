package machine

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// schema is a catalog and the translations made for it. Sites with the same
// tables share one, so a fleet translates each statement once.
type schema struct {
	hash    string
	catalog *dialect.Catalog // with the system tables
	inserts map[int]string   // each table's INSERT, by ID

	mu         sync.Mutex
	statements map[translation]*Statement
	size       int
}

type translation struct {
	text    string
	options Options
}

// The caches are emptied when they reach these sizes.
const (
	maxSchemas     = 64
	maxCachedBytes = 4 << 20
)

var schemas = struct {
	sync.Mutex
	byHash map[string]*schema
}{byHash: map[string]*schema{}}

func hashOf(definition string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(definition))) }

func (m *Machine) loadSchema(hash string) error {
	schemas.Lock()
	s := schemas.byHash[hash]
	schemas.Unlock()
	if s != nil {
		m.schema = s
		return nil
	}
	row, err := m.one("SELECT definition FROM sim_catalog")
	if err != nil {
		return err
	}
	// DDL may have come in since hash was read, so the definition is filed under its own.
	definition, _ := row[0].(string)
	s = &schema{hash: hashOf(definition), catalog: &dialect.Catalog{}, inserts: map[int]string{}, statements: map[translation]*Statement{}}
	if err := json.Unmarshal([]byte(definition), s.catalog); err != nil {
		return err
	}
	files := withoutViews(s.catalog.Tables)
	for _, file := range files {
		if file.MemberList == nil {
			// An earlier ccdsim wrote it; see upgrade.
			file.MemberList = []dialect.Member{{ID: file.ID, Name: file.SystemName}}
		}
		for _, t := range file.Each() {
			s.inserts[t.ID] = insertInto(t)
		}
	}
	s.catalog.Tables = append(s.catalog.Tables, systemTables(files)...)
	s.catalog.Tables = append(s.catalog.Tables, computedViews(s.catalog)...)
	schemas.Lock()
	defer schemas.Unlock()
	if len(schemas.byHash) >= maxSchemas {
		clear(schemas.byHash)
	}
	schemas.byHash[s.hash], m.schema = s, s
	return nil
}

func withoutViews(tables []*Table) []*Table {
	return slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool { return t.View != nil })
}

// saveTables is saveCatalog for a change of tables alone.
func (m *Machine) saveTables(tables []*Table) error {
	c := *m.schema.catalog
	c.Tables = tables
	return m.saveCatalog(c)
}

// saveCatalog stores the user's objects and makes QSYS2 follow.
func (m *Machine) saveCatalog(c dialect.Catalog) error {
	definition, err := json.Marshal(c)
	if err != nil {
		return err
	}
	hash := hashOf(string(definition))
	if _, err := m.exec("UPDATE sim_catalog SET definition = ?", string(definition)); err != nil {
		return err
	}
	if _, err := m.exec("UPDATE sim_state SET catalog_hash = ?", hash); err != nil {
		return err
	}
	if err := m.loadSchema(hash); err != nil {
		return err
	}
	return m.fillSystemTables(c)
}

// tables gives the user's tables and views. They are shared: change only a Clone.
func (m *Machine) tables() []*Table {
	return slices.DeleteFunc(slices.Clone(m.schema.catalog.Tables), func(t *Table) bool { return t.System })
}

// Find gives the table of that SQL name or system name, or nil.
func (m *Machine) Find(library, name string) *Table { return m.schema.catalog.Find(library, name) }

// Prepare translates a statement for the catalog as of the last Sync or Begin.
func (m *Machine) Prepare(text string) (*Statement, error) { return m.translate(text, m.jobOptions()) }

func (m *Machine) translate(text string, o Options) (*Statement, error) {
	s, key := m.schema, translation{text, o}
	s.mu.Lock()
	statement := s.statements[key]
	s.mu.Unlock()
	if statement != nil {
		return statement, nil
	}
	statement, err := dialect.Translate(s.catalog, text, o)
	if err != nil || len(text) > maxCachedBytes/16 {
		return statement, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size += len(text); s.size > maxCachedBytes {
		clear(s.statements)
		s.size = len(text)
	}
	key.text = strings.Clone(text) // it may be a piece of a long script
	s.statements[key] = statement
	return statement, nil
}

func storageColumns(t *Table) string {
	names := make([]string, len(t.Columns))
	for i := range names {
		names[i] = fmt.Sprintf("c%d", i)
	}
	return strings.Join(names, ",")
}

// insertInto takes the row, then its RRN.
func insertInto(t *Table) string {
	return fmt.Sprintf("INSERT INTO %s (%s,rowid) VALUES (%s?)", t.Storage(), storageColumns(t), strings.Repeat("?,", len(t.Columns)))
}

// keyColumns joins a key's SQLite columns, each followed by suffix.
func keyColumns(t *Table, k Key, suffix, separator string) string {
	names := make([]string, len(k.Columns))
	for i, name := range k.Columns {
		names[i] = fmt.Sprintf("c%d%s", t.Ordinal(name), suffix)
	}
	return strings.Join(names, separator)
}
