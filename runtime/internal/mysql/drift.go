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
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
)

// definitions remembers, by table, the last definition that had not drifted.
type definitions struct {
	mu     sync.Mutex
	passed map[*ccd.Table]passedDefinition
	// replicated holds the names, in lower case, of the tables that the deployment writes.
	replicated sync.Map
}

type passedDefinition struct {
	text string
	// rules and triggered are what the text does not show.
	rules     []keyRules
	triggered bool
	// at is when all of it was read, and triggersAt when the triggers last were.
	at, triggersAt time.Time

	novelties knot.Novelties
	warning   *ccd.Problem
}

func (d *definitions) last(t *ccd.Table) passedDefinition {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.passed[t]
}

func (d *definitions) keep(t *ccd.Table, passed passedDefinition) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.passed == nil {
		d.passed = map[*ccd.Table]passedDefinition{}
	}
	d.passed[t] = passed
}

func (d *definitions) noteTriggers(t *ccd.Table, triggered bool, at time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	passed, known := d.passed[t]
	if !known {
		return
	}
	if triggered == passed.triggered {
		passed.triggersAt = at
	} else {
		passed.at = time.Time{}
	}
	d.passed[t] = passed
}

// An unchanged definition does not show triggers, or foreign keys to the table. These say how long
// it is trusted all the same. Only a table with many commits a second has some that skip the triggers.
const (
	definitionLife = 10 * time.Second
	triggersLife   = 250 * time.Millisecond
)

var innoDB = regexp.MustCompile(`(?m)^\)( /\*!.*?\*/)? ENGINE=InnoDB\b`)

// Replicates says which tables the deployment writes, so that a new foreign key between two of them is known for one.
func (s *Store) Replicates(tables ...*ccd.Table) {
	for _, t := range tables {
		s.definitions.replicated.Store(strings.ToLower(t.Target.Name), true)
	}
}

func (s *Store) isReplicated(end knot.End) bool {
	_, is := s.definitions.replicated.Load(strings.ToLower(end.Table))
	return is && end.Database == ""
}

// Drift implements ccd.Store.
func (s *Store) Drift(ctx context.Context, t *ccd.Table) (warning *ccd.Problem, err error) {
	s.Replicates(t)
	passed, err := s.compareWithLast(ctx, s.db, t)
	if errors.Is(err, errNoTable) {
		s.awaitSwaps(ctx)
		passed, err = s.drift(ctx, s.db, t)
	}
	return passed.warning, err
}

// drift costs one cheap statement while the table stays as it is, so every
// commit can afford it. Strict mode alone would let MySQL round a number.
func (s *Store) drift(ctx context.Context, q querier, t *ccd.Table) (passedDefinition, error) {
	passed, err := s.compareWithLast(ctx, q, t)
	if errors.Is(err, errNoTable) {
		return passed, missingTable(t)
	}
	return passed, err
}

func (s *Store) compareWithLast(ctx context.Context, q querier, t *ccd.Table) (none passedDefinition, err error) {
	text, err := tableDefinition(ctx, q, t.Target.Name)
	if err != nil {
		return none, err
	}
	if last := s.definitions.last(t); last.text == text {
		if holds, err := s.stillHolds(ctx, q, t, last); err != nil || holds {
			return last, err
		}
	}
	now := time.Now()
	live, err := s.describe(ctx, q, t)
	if err != nil {
		return none, err
	}
	if p := compare(t, live, innoDB.MatchString(text)); p != nil {
		p.Class, p.Table, p.Remedy = ccd.Schema, t.Name, driftRemedy(t, live, alter.Shown(text))
		return none, p
	}
	if err := checkLeftBehind(ctx, q, t, live.rules); err != nil {
		return none, err
	}
	passed := passedDefinition{
		text: text, rules: live.rules, triggered: len(live.Triggers) > 0, at: now, triggersAt: now,
		novelties: live.novelties(t), warning: live.notice(t),
	}
	s.definitions.keep(t, passed)
	return passed, nil
}

// stillHolds looks at what a table's unchanged text does not show.
func (s *Store) stillHolds(ctx context.Context, q querier, t *ccd.Table, last passedDefinition) (bool, error) {
	if time.Since(last.at) >= definitionLife {
		return false, nil
	}
	// One commit could remove replicated rows by a child's new cascade.
	if slices.ContainsFunc(t.Target.ForeignKeys, func(k ccd.ForeignKey) bool { return k.Replicated }) {
		rules, err := readRules(ctx, q, t.Target.Name, ourDatabase)
		if err != nil || !slices.Equal(rules, last.rules) {
			return false, err
		}
	}
	return true, nil
}

// renewTriggers has drift read a table anew if it has got its first trigger, or lost its last. One statement serves all the tables.
func (s *Store) renewTriggers(ctx context.Context, q querier, tables []*ccd.Table) error {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *ccd.Table) bool { return len(t.Target.Triggers) > 0 || !isMirror(t) })
	isDue := func(t *ccd.Table) bool { return time.Since(s.definitions.last(t).triggersAt) >= triggersLife }
	if !slices.ContainsFunc(tables, isDue) {
		return nil
	}
	now := time.Now()
	triggered, err := readTriggered(ctx, q, tables)
	if err != nil {
		return err
	}
	for _, t := range tables {
		s.definitions.noteTriggers(t, containsFold(triggered, t.Target.Name), now)
	}
	return nil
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
	for _, columns := range was.Unique {
		if holdsAll(columns, key) && !slices.ContainsFunc(live.Unique, sameColumns(columns)) {
			return changed("", "has lost its unique key on (%s)", strings.Join(columns, ", "))
		}
	}
	if novelty := live.unsafeNovelty(t); novelty != "" {
		return changed("", "%s", novelty)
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
		return len(a) == len(b) && holdsAll(b, a)
	}
}
