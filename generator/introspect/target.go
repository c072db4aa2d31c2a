package introspect

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/alter"
)

// TargetNames lists the tables of the connection's database, and its views apart.
func TargetNames(ctx context.Context, db *sql.DB) (tables, views []string, err error) {
	var name, engine text
	err = query(ctx, db, "mysql-tables", nil, []any{&name, &engine, new(bool)}, func() {
		if engine == "VIEW" {
			views = append(views, string(name))
		} else {
			tables = append(tables, string(name))
		}
	})
	slices.Sort(tables)
	slices.Sort(views)
	return tables, views, err
}

// Target reads tables of the connection's database. Those that do not exist are
// left out. MySQL and MariaDB give the same snapshot for the same DDL.
func Target(ctx context.Context, db *sql.DB, tables []string) (*catalog.Target, error) {
	var database, name, engine text
	var foldsCase int
	if err := query(ctx, db, "mysql-database", nil, []any{&database, &foldsCase}, func() {}); err != nil {
		return nil, err
	}
	if database == "" {
		return nil, errors.New("the DSN names no database; end it with /name")
	}
	// spelled gives a table the caller's spelling where the server ignores case.
	spelled := func(name text) string {
		if i := slices.IndexFunc(tables, func(t string) bool { return strings.EqualFold(t, string(name)) }); i >= 0 && foldsCase != 0 {
			return tables[i]
		}
		return string(name)
	}

	target := &catalog.Target{Version: catalog.Version}
	stored := map[string]string{}
	var fromSetup bool
	err := query(ctx, db, "mysql-tables", nil, []any{&name, &engine, &fromSetup}, func() {
		if slices.Contains(tables, spelled(name)) {
			target.Tables = append(target.Tables, catalog.TargetTable{Name: spelled(name), Engine: string(engine), FromSetup: fromSetup})
			stored[spelled(name)] = string(name)
		}
	})
	if err != nil {
		return nil, err
	}
	target.Detailed = len(target.Tables) > 0
	slices.SortFunc(target.Tables, func(a, b catalog.TargetTable) int { return cmp.Compare(a.Name, b.Name) })

	foreignKeys, err := readForeignKeys(ctx, db, func(schema, table text) string {
		if schema == database {
			return spelled(table)
		}
		return string(schema + "." + table)
	})
	if err != nil {
		return nil, err
	}
	for i := range target.Tables {
		t := &target.Tables[i]
		if err := readTargetTable(ctx, db, t, stored[t.Name]); err != nil {
			return nil, fmt.Errorf("table %s: %w", t.Name, err)
		}
		t.Normalize()
		for _, k := range foreignKeys {
			if k.Table == t.Name || k.Parent == t.Name {
				t.ForeignKeys = append(t.ForeignKeys, k)
			}
		}
	}
	return target, nil
}

// jsonCheck matches what MariaDB adds to the definition of a JSON column.
var jsonCheck = regexp.MustCompile(` ?CHECK \(json_valid\(.*\)\)$`)

func showCreate(ctx context.Context, db *sql.DB, t *catalog.TargetTable, table string) (alter.Shown, error) {
	if t.Engine == "VIEW" {
		return "", nil
	}
	var shown string
	err := db.QueryRowContext(ctx, tag+"SHOW CREATE TABLE `"+strings.ReplaceAll(table, "`", "``")+"`").Scan(new(string), &shown)
	return alter.Shown(shown), err
}

func readTargetTable(ctx context.Context, db *sql.DB, t *catalog.TargetTable, table string) error {
	checks, err := texts(ctx, db, "mysql-checks", table)
	if err != nil {
		return err
	}
	shown, err := showCreate(ctx, db, t, table)
	if err != nil {
		return err
	}
	var name, typ, collation, extra text
	var nullable, hasDefault bool
	err = query(ctx, db, "mysql-columns", []any{table}, []any{&name, &typ, &collation, &nullable, &hasDefault, &extra}, func() {
		c := catalog.TargetColumn{
			Name: string(name), Type: string(typ),
			Collation: string(collation), Nullable: nullable,
			AutoIncrement: strings.Contains(string(extra), "auto_increment"),
			Generated:     strings.Contains(string(extra), " GENERATED"), // VIRTUAL or STORED, not DEFAULT_GENERATED
		}
		c.Default = !nullable && (hasDefault || c.AutoIncrement || c.Generated)
		if c.Generated {
			c.Reads = shown.Reads(c.Name)
		} else {
			c.Attributes = shown.Attributes(c.Name)
		}
		if typ == "tinyint(1)" || strings.HasSuffix(c.Type, " zerofill") {
			c.Display = string(typ)
		}
		if c.Type == "longtext" && c.Collation == "utf8mb4_bin" && slices.Contains(checks, c.Name) {
			c.Type, c.Collation = "json", ""
			c.Attributes = jsonCheck.ReplaceAllString(c.Attributes, "")
		}
		t.Columns = append(t.Columns, c)
	})
	if err != nil {
		return err
	}

	var column text
	var prefix bool
	err = query(ctx, db, "mysql-unique", []any{table}, []any{&name, &column, &prefix}, func() {
		if len(t.Unique) == 0 || t.Unique[len(t.Unique)-1].Name != string(name) {
			t.Unique = append(t.Unique, catalog.UniqueIndex{Name: string(name)})
		}
		u := &t.Unique[len(t.Unique)-1]
		if u.Partial = u.Partial || prefix || column == ""; column != "" {
			u.Columns = append(u.Columns, string(column))
		}
		if u.Partial {
			u.Parts = shown.KeyParts(u.Name)
		}
	})
	if err != nil {
		return err
	}
	order := func(u catalog.UniqueIndex) string {
		if u.Name == "PRIMARY" {
			return ""
		}
		return u.Name
	}
	slices.SortFunc(t.Unique, func(a, b catalog.UniqueIndex) int { return cmp.Compare(order(a), order(b)) })

	t.Triggers, err = texts(ctx, db, "mysql-triggers", table)
	slices.Sort(t.Triggers)
	return err
}

func readForeignKeys(ctx context.Context, db *sql.DB, tableName func(schema, table text) string) ([]catalog.ForeignKey, error) {
	// InnoDB has one behaviour for RESTRICT and NO ACTION, and each server has another as its default.
	rule := func(t text) string { return strings.Replace(string(t), "NO ACTION", "RESTRICT", 1) }
	var keys []catalog.ForeignKey
	var name, schema, table, column, parentSchema, parent, parentColumn, onDelete, onUpdate text
	err := query(ctx, db, "mysql-foreign-keys", nil,
		[]any{&name, &schema, &table, &column, &parentSchema, &parent, &parentColumn, &onDelete, &onUpdate}, func() {
			child := tableName(schema, table)
			if n := len(keys); n == 0 || keys[n-1].Name != string(name) || keys[n-1].Table != child {
				keys = append(keys, catalog.ForeignKey{
					Name: string(name), Table: child, Parent: tableName(parentSchema, parent),
					OnDelete: rule(onDelete), OnUpdate: rule(onUpdate),
				})
			}
			k := &keys[len(keys)-1]
			k.Columns, k.ParentColumns = append(k.Columns, string(column)), append(k.ParentColumns, string(parentColumn))
		})
	slices.SortFunc(keys, func(a, b catalog.ForeignKey) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Name, b.Name))
	})
	return keys, err
}
