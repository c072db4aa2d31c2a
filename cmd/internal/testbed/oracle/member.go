package oracle

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// The source names of the two columns that are no field of the record.
const (
	memberName   = "*MEMBER"
	recordNumber = "*RRN"
)

// addPlaces starts the columns and the key with the member and the record number, where the config asks for them.
func (t *table) addPlaces() {
	add := func(source catalog.Column, target string) {
		t.key = append(t.key, len(t.columns))
		t.columns = append(t.columns, &column{source: source, mapping: config.Column{Target: target}, kind: kinds[source.Type], inKey: true})
	}
	if len(t.Members) > 0 && !t.firstOnly() {
		add(catalog.Column{Name: memberName, Type: catalog.Char}, cmp.Or(t.MemberColumn, "member_name"))
	}
	if t.RecordNumber != "" {
		add(catalog.Column{Name: recordNumber, Type: catalog.BigInt}, t.RecordNumber)
	}
}

func (t *table) firstOnly() bool { return slices.Equal(t.Members, []string{"FIRST"}) }

func (t *table) replicates(member string) bool {
	return slices.Equal(t.Members, []string{"ALL"}) || slices.ContainsFunc(t.Members, func(listed string) bool {
		prefix, generic := strings.CutSuffix(listed, "*")
		return member == listed || generic && strings.HasPrefix(member, prefix)
	})
}

// members lists those of a site's members that belong in MySQL.
func (t *table) members(ctx context.Context, conn *sql.Conn) (names []string, err error) {
	const query = "SELECT TABLE_PARTITION FROM QSYS2.SYSPARTITIONSTAT WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? ORDER BY PARTITION_NUMBER"
	err = eachRow(ctx, conn, query, []any{t.Library, t.source.Name}, func(row []sql.NullString) {
		names = append(names, strings.TrimRight(row[0].String, " "))
	})
	if t.firstOnly() {
		return names[:min(len(names), 1)], err
	}
	return slices.DeleteFunc(names, func(name string) bool { return !t.replicates(name) }), err
}

// eachMember calls read with the name in SQL of each member that belongs in MySQL. conn must be read's too, since QTEMP is its own.
func (t *table) eachMember(ctx context.Context, conn *sql.Conn, read func(from, member string) error) error {
	file := qualify(t.Library, t.source.Name)
	if len(t.Members) == 0 {
		return read(file, "")
	}
	names, err := t.members(ctx, conn)
	if err != nil {
		return err
	}
	const alias = "QTEMP.ORACLE_MEMBER"
	for _, name := range names {
		if _, err := conn.ExecContext(ctx, "CREATE OR REPLACE ALIAS "+alias+" FOR "+file+" ("+delimit(name)+")"); err != nil {
			return err
		}
		if err := read(alias, name); err != nil {
			return err
		}
	}
	return nil
}
