package mysql

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Lack is the privileges that the user needs on a table and does not have.
type Lack struct {
	Table      string
	Privileges []string
}

// controlTable finds each control table and its first column.
var controlTable = regexp.MustCompile(`CREATE TABLE IF NOT EXISTS (\w+) \(\s*(\w+)`)

// Lacks gives what the user lacks to replicate into the tables, which need not
// exist yet. The server judges, so roles and wildcards count.
func (s *Store) Lacks(ctx context.Context, tables []*ccd.Table) (lacks []Lack, err error) {
	try := func(table string, columns []string, privileges ...string) {
		var lacking []string
		for _, privilege := range privileges {
			if err != nil {
				return
			}
			var allowed bool
			if allowed, err = s.allows(ctx, probe(privilege, table, columns)); !allowed {
				lacking = append(lacking, privilege)
			}
		}
		if lacking != nil {
			lacks = append(lacks, Lack{table, lacking})
		}
	}
	for _, m := range controlTable.FindAllStringSubmatch(controlSQL, -1) {
		switch m[1] {
		case "ccdgen_pulse":
			// A run does without it. ViewReadsPulses tries its grants.
		case "ccdgen_meta":
			try(m[1], m[2:], "SELECT")
		default:
			try(m[1], m[2:], "SELECT", "INSERT", "UPDATE", "DELETE")
		}
	}
	for _, t := range tables {
		var columns []string
		for _, c := range t.Target.Columns {
			columns = append(columns, c.Name)
		}
		if _, copies := t.Shape.(ccd.Copy); copies {
			try(t.Target.Name, columns, "SELECT", "INSERT", "UPDATE", "DELETE")
		} else {
			try(t.Target.Name, columns, "SELECT", "INSERT")
		}
		for _, table := range t.Target.LooksUp {
			if !slices.ContainsFunc(lacks, func(l Lack) bool { return l.Table == table }) {
				try(table, nil, "SELECT")
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return lacks, nil
}

// CanCreate reports whether the user may create the control tables.
func (s *Store) CanCreate(ctx context.Context) (bool, error) {
	return s.allows(ctx, "CREATE TABLE IF NOT EXISTS ccdgen_meta (id INT)")
}

// probe is a statement that needs one privilege and no other.
func probe(privilege, table string, columns []string) string {
	names := make([]string, len(columns))
	for i, name := range columns {
		names[i] = quote(name)
	}
	switch table = quote(table); privilege {
	case "SELECT":
		return "SELECT " + cmp.Or(strings.Join(names, ", "), "1") + " FROM " + table
	case "INSERT":
		return "INSERT INTO " + table + " (" + strings.Join(names, ", ") + ") VALUES (" + list("?", len(names)) + ")"
	case "UPDATE":
		return "UPDATE " + table + " SET " + strings.Join(names, " = ?, ") + " = ? WHERE FALSE"
	}
	return "DELETE FROM " + table + " WHERE FALSE"
}

// allows prepares a statement and never runs it. The server looks at privileges
// before it looks for the table or its columns.
func (s *Store) allows(ctx context.Context, text string) (bool, error) {
	prepared, err := s.db.PrepareContext(ctx, text)
	if err == nil {
		return true, classify(prepared.Close())
	}
	if e, ok := errors.AsType[*gomysql.MySQLError](err); ok {
		switch e.Number {
		case 1044, 1142, 1143:
			return false, nil
		case 1146, 1054:
			return true, nil
		}
	}
	return false, classify(err)
}
