package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/alter"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
)

// definitions remembers, by table, the last definition that had not drifted.
type definitions struct {
	mu     sync.Mutex
	passed map[*ccd.Table]passedDefinition
}

type passedDefinition struct {
	text    string
	at      time.Time
	warning *ccd.Problem
}

// definitionLife is how long an unchanged definition is trusted. It does not
// show triggers, or foreign keys to the table.
const definitionLife = 10 * time.Second

var innoDB = regexp.MustCompile(`(?m)^\)( /\*!.*?\*/)? ENGINE=InnoDB\b`)

// Drift implements ccd.Store.
func (s *Store) Drift(ctx context.Context, t *ccd.Table) (warning *ccd.Problem, err error) {
	return s.drift(ctx, s.db, t)
}

// drift costs one cheap statement while the table stays as it is, so every
// commit can afford it. Strict mode alone would let MySQL round a number.
func (s *Store) drift(ctx context.Context, q querier, t *ccd.Table) (*ccd.Problem, error) {
	text, err := tableDefinition(ctx, q, t.Target.Name)
	if errors.Is(err, errNoTable) {
		return nil, missingTable(t)
	}
	if err != nil {
		return nil, err
	}
	s.definitions.mu.Lock()
	last := s.definitions.passed[t]
	s.definitions.mu.Unlock()
	if last.text == text && time.Since(last.at) < definitionLife {
		// A child's new cascade is not in its parent's definition, and one commit could remove replicated rows by it.
		var keys liveTable
		if slices.ContainsFunc(t.Target.ForeignKeys, func(k ccd.ForeignKey) bool { return k.Replicated }) {
			err = keys.readForeignKeys(ctx, q, t.Target.Name)
		}
		if err != nil || keys.cascade(t.Target.ForeignKeys) == "" && keys.newKey(t.Target.ForeignKeys) == "" {
			return last.warning, err
		}
	}
	live, err := describe(ctx, q, t.Target.Name)
	if err != nil {
		return nil, err
	}
	if p := compare(t, live, innoDB.MatchString(text)); p != nil {
		p.Class, p.Table, p.Remedy = ccd.Schema, t.Name, driftRemedy(t, live, alter.Shown(text))
		return nil, p
	}
	passed := passedDefinition{text: text, at: time.Now()}
	for _, c := range live.Columns {
		if isMirror(t) && findColumn(t.Target.Columns, c.Name) == nil && !containsFold(t.Target.Own, c.Name) {
			passed.warning = &ccd.Problem{
				Class: ccd.Notice, Table: t.Name, Column: c.Name, Remedy: remedy.RegenerateTarget,
				What: "it was added to " + t.Target.Name + " in MySQL, and may not follow a row whose key changes",
			}
		}
	}
	s.definitions.mu.Lock()
	defer s.definitions.mu.Unlock()
	if s.definitions.passed == nil {
		s.definitions.passed = map[*ccd.Table]passedDefinition{}
	}
	s.definitions.passed[t] = passed
	return passed.warning, nil
}

// tableDefinition is definition, but gives errNoTable only if the name is free.
// A view needs another remedy, since CREATE TABLE IF NOT EXISTS passes over it.
func tableDefinition(ctx context.Context, q querier, name string) (string, error) {
	text, err := definition(ctx, q, name)
	if !errors.Is(err, errNoTable) {
		return text, err
	}
	var views int
	if err := eachRow(ctx, q, func(rows *sql.Rows) error { return rows.Scan(&views) },
		"SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND TABLE_TYPE = 'VIEW'", name); err != nil {
		return "", err
	}
	if views == 0 {
		return "", errNoTable
	}
	return "", &ccd.Problem{
		Class: ccd.Schema, What: name + " in MySQL is a view, and ccdgen writes only to tables",
		Remedy: "Rename the view, then run setup or restore the table. Or give the table another target in ccdgen.yaml: " + remedy.RegenerateTarget,
	}
}

// newKey gives a foreign key that was not there at generation, or "".
func (t *liveTable) newKey(was []ccd.ForeignKey) string {
	for _, have := range t.ForeignKeys {
		if !slices.ContainsFunc(was, func(k ccd.ForeignKey) bool { return k.Name == have.Name }) {
			return have.Name
		}
	}
	return ""
}

// cascade gives a foreign key between replicated tables that now has a cascade, or "".
func (t *liveTable) cascade(was []ccd.ForeignKey) string {
	for _, key := range was {
		if key.Replicated && !key.MayCascade && slices.Contains(t.cascading, key.Name) {
			return key.Name
		}
	}
	return ""
}

// compare gives the first change that could make a generated statement write wrong.
func compare(t *ccd.Table, live liveTable, transactional bool) *ccd.Problem {
	was := t.Target
	changed := func(column, format string, args ...any) *ccd.Problem {
		return &ccd.Problem{Column: column, What: was.Name + " in MySQL " + fmt.Sprintf(format, args...)}
	}
	if !transactional {
		return changed("", "is not an InnoDB table")
	}
	key := []string{}
	for _, at := range t.Source.KeyColumns() {
		key = append(key, t.Source.Columns[at].Target)
	}
	for _, want := range was.Columns {
		want = respelled(want)
		have := findColumn(live.Columns, want.Name)
		switch isKey := containsFold(key, want.Name) || want.Name == was.SiteColumn; {
		case have == nil:
			return changed(want.Name, "has no such column")
		case !alter.Holds(have.Type, want.Type):
			return changed(want.Name, "has it as %s, and had %s at generation", have.Type, want.Type)
		case want.Nullable && !have.Nullable:
			return changed(want.Name, "no longer allows NULL in it")
		case have.Collation != want.Collation && (isKey || !strings.HasPrefix(have.Collation, "utf8mb4_")):
			return changed(want.Name, "has it in %s, and had %s at generation", have.Collation, want.Collation)
		}
	}
	if unfilled := live.unfilled(t); len(unfilled) > 0 {
		return changed(unfilled[0].Name, "has it as NOT NULL with no default, and nothing is mapped to it")
	}
	for _, columns := range live.Unique {
		if !slices.ContainsFunc(was.Unique, sameColumns(columns)) {
			return changed("", "has a new unique key on (%s)", strings.Join(columns, ", "))
		}
	}
	for _, columns := range was.Unique {
		ours := !slices.ContainsFunc(key, func(name string) bool { return !containsFold(columns, name) })
		if ours && !slices.ContainsFunc(live.Unique, sameColumns(columns)) {
			return changed("", "has lost its unique key on (%s)", strings.Join(columns, ", "))
		}
	}
	if name := live.newKey(was.ForeignKeys); name != "" {
		return changed("", "has the new foreign key %s", name)
	}
	if name := live.cascade(was.ForeignKeys); name != "" {
		return changed("", "has a cascade on the foreign key %s, which would remove replicated rows", name)
	}
	if len(live.Triggers) > 0 && len(was.Triggers) == 0 {
		return changed("", "has the new trigger %s", live.Triggers[0])
	}
	return nil
}

func findColumn(columns []ccd.TargetColumn, name string) *ccd.TargetColumn {
	for i := range columns {
		if strings.EqualFold(columns[i].Name, name) {
			return &columns[i]
		}
	}
	return nil
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func sameColumns(a []string) func([]string) bool {
	return func(b []string) bool {
		return len(a) == len(b) && !slices.ContainsFunc(a, func(name string) bool { return !containsFold(b, name) })
	}
}
