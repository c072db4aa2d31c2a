package mysql

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
)

// ForeignKeys gives the keys from and to a table as they are now, in every database that our account can see.
// That is slow on a server with many tables, so a transaction reads them once.
func (t *tx) ForeignKeys(ctx context.Context, table *ccd.Table) ([]knot.ForeignKey, error) {
	if keys, read := t.foreignKeys[table]; read {
		return keys, nil
	}
	rules, err := readRules(ctx, t.sql, table.Target.Name, anyDatabase)
	if err != nil {
		return nil, err
	}
	keys, err := t.store.foreignKeys(ctx, t.sql, table, anyDatabase, rules)
	if err != nil {
		return nil, err
	}
	if t.foreignKeys == nil {
		t.foreignKeys = map[*ccd.Table][]knot.ForeignKey{}
	}
	t.foreignKeys[table] = keys
	return keys, nil
}

// MariaDB opens every table of the databases that are searched.
const (
	ourDatabase = "CONSTRAINT_SCHEMA = DATABASE()"
	anyDatabase = "TRUE"
)

func (s *Store) foreignKeys(ctx context.Context, q querier, t *ccd.Table, where string, rules []keyRules) (keys []knot.ForeignKey, err error) {
	const fromUs = "TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?"
	const toUs = "REFERENCED_TABLE_SCHEMA = DATABASE() AND REFERENCED_TABLE_NAME = ?"
	name := t.Target.Name
	err = eachRow(ctx, q, func(rows *sql.Rows) error {
		var k knot.ForeignKey
		var place int
		var column, parentColumn string
		err := rows.Scan(&k.Name, &place, &k.FromUs, &k.ToUs,
			&k.Child.Database, &k.Child.Table, &column, &k.Parent.Database, &k.Parent.Table, &parentColumn)
		if err != nil {
			return err
		}
		if place == 1 || keys == nil {
			keys = append(keys, k)
		}
		last := &keys[len(keys)-1]
		last.Child.Columns = append(last.Child.Columns, column)
		last.Parent.Columns = append(last.Parent.Columns, parentColumn)
		return nil
	}, "SELECT CONSTRAINT_NAME, ORDINAL_POSITION, "+fromUs+", "+toUs+","+
		" IF(TABLE_SCHEMA = DATABASE(), '', TABLE_SCHEMA), TABLE_NAME, COLUMN_NAME,"+
		" IF(REFERENCED_TABLE_SCHEMA = DATABASE(), '', REFERENCED_TABLE_SCHEMA), REFERENCED_TABLE_NAME, COALESCE(REFERENCED_COLUMN_NAME, '')"+
		" FROM information_schema.KEY_COLUMN_USAGE WHERE "+where+" AND REFERENCED_TABLE_NAME IS NOT NULL AND ("+fromUs+" OR "+toUs+")"+
		" ORDER BY TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, ORDINAL_POSITION", name, name, name, name)
	for i := range keys {
		k := &keys[i]
		for _, r := range rules {
			if r.database == k.Child.Database && r.name == k.Name {
				k.OnDelete = r.onDelete
				k.OnUpdate = r.onUpdate
			}
		}
		k.Replicated = s.isReplicated(k.Child) && s.isReplicated(k.Parent)
		if was := generatedAs(t, *k); was != nil {
			k.Was = was.Name
			k.Replicated = was.Replicated
		}
		if m := copyName.FindStringSubmatch(k.Child.Table); m != nil {
			k.OfCopy = s.isReplicated(knot.End{Database: k.Child.Database, Table: m[1]})
		}
	}
	return keys, err
}

// keyRules says whether a foreign key changes the children of a row that is deleted, and of one that is updated.
type keyRules struct {
	database, name     string
	child, parent      string
	onDelete, onUpdate bool
}

// readRules is cheaper than foreignKeys. MariaDB leaves out a child on which the account has only SELECT.
func readRules(ctx context.Context, q querier, table, where string) (all []keyRules, err error) {
	err = eachRow(ctx, q, func(rows *sql.Rows) error {
		var r keyRules
		err := rows.Scan(&r.database, &r.name, &r.child, &r.parent, &r.onDelete, &r.onUpdate)
		all = append(all, r)
		return err
	}, "SELECT IF(CONSTRAINT_SCHEMA = DATABASE(), '', CONSTRAINT_SCHEMA), CONSTRAINT_NAME, TABLE_NAME, REFERENCED_TABLE_NAME,"+
		" DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION'), UPDATE_RULE NOT IN ('RESTRICT', 'NO ACTION')"+
		" FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE "+where+" AND (TABLE_NAME = ? OR REFERENCED_TABLE_NAME IN (?, ?))",
		table, table, swappedOut(table))
	slices.SortFunc(all, func(a, b keyRules) int { return strings.Compare(a.name, b.name) })
	return all, err
}

// generatedAs finds a live key among those that the table had at generation. Of two that join the same columns, it takes the namesake.
func generatedAs(t *ccd.Table, live knot.ForeignKey) (found *ccd.ForeignKey) {
	for i, was := range t.Target.ForeignKeys {
		if isSameKey(was, live) && (found == nil || was.Name == live.Name) {
			found = &t.Target.ForeignKeys[i]
		}
	}
	return found
}

// isSameKey goes by what a key joins. Code from an older generator has only its
// name, to which pt-online-schema-change adds an underscore, or from which it takes one.
func isSameKey(was ccd.ForeignKey, live knot.ForeignKey) bool {
	if was.Joins == "" {
		return !was.Lookup && strings.TrimLeft(was.Name, "_") == strings.TrimLeft(live.Name, "_")
	}
	return strings.EqualFold(was.Joins, spell(live.Child)+" to "+spell(live.Parent))
}

// spell gives one half of ccd.ForeignKey.Joins.
func spell(end knot.End) string {
	table := end.Table
	if end.Database != "" {
		table = end.Database + "." + table
	}
	return table + " (" + strings.Join(end.Columns, ", ") + ")"
}

// isInOurDatabase is true of a key whose child is known to be there, so that the drift check would see it.
func isInOurDatabase(was ccd.ForeignKey) bool {
	child, _, spelled := strings.Cut(was.Joins, " (")
	return spelled && !strings.Contains(child, ".")
}
