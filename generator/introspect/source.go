package introspect

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// Name names an IBM i table by its SQL or system name, in catalog form.
type Name struct{ Library, Table string }

// String gives the name as LIBRARY.TABLE.
func (n Name) String() string { return n.Library + "." + n.Table }

// Source reads tables from an IBM i's catalog. Those that do not exist are left out.
func Source(ctx context.Context, db *sql.DB, names []Name) (*catalog.Source, error) {
	s := &catalog.Source{Version: catalog.Version}
	var refusals []error
	for _, name := range names {
		if s.Table(name.Library, name.Table) != nil {
			continue
		}
		t, err := readTable(ctx, db, name)
		switch {
		case errors.Is(err, errNoData):
			refusals = append(refusals, fmt.Errorf("%s %w", name, err))
		case err != nil:
			return nil, fmt.Errorf("table %s: %w", name, err)
		case t != nil:
			s.Tables = append(s.Tables, *t)
		}
	}
	if len(refusals) > 0 {
		return nil, errors.Join(refusals...)
	}
	s.Sort()
	return s, nil
}

var errNoData = errors.New("is an alias or a source file; name the table, view or file that holds the data")

// isView is true of the TABLE_TYPE of a view and of a logical file.
func isView(kind text) bool { return kind == "V" || kind == "L" }

func readTable(ctx context.Context, db *sql.DB, name Name) (*catalog.Table, error) {
	type tableRow struct{ name, systemLibrary, systemName, kind, fileType, label text }
	var r, found tableRow
	err := query(ctx, db, "db2-table", []any{name.Library, name.Table, name.Table},
		[]any{&r.name, &r.systemLibrary, &r.systemName, &r.kind, &r.fileType, &r.label}, func() {
			if string(found.name) != name.Table { // an SQL name comes before a system name
				found = r
			}
		})
	switch {
	case err != nil || found.name == "":
		return nil, err
	case found.fileType == "S", found.kind != "T" && found.kind != "P" && found.kind != "M" && !isView(found.kind):
		return nil, errNoData
	}
	t := &catalog.Table{
		Library: name.Library, Name: string(found.name), SystemName: string(found.systemName),
		Label: string(found.label), DDS: found.kind == "P" || found.kind == "L", View: isView(found.kind),
	}
	if err := readColumns(ctx, db, t); err != nil {
		return nil, err
	}
	if err := readFormats(ctx, db, t); err != nil {
		return nil, err
	}
	if t.View {
		t.Normalize()
		return t, nil
	}
	if err := readConstraints(ctx, db, t); err != nil {
		return nil, err
	}
	if err := readIndexes(ctx, db, t, string(found.systemLibrary)); err != nil {
		return nil, err
	}
	if err := readKeyed(ctx, db, t, string(found.systemLibrary)); err != nil {
		return nil, err
	}
	// The members of an SQL table are partitions, and a query reads them all.
	if t.DDS {
		var members int
		err = query(ctx, db, "db2-members", []any{t.Library, t.Name}, []any{&members}, func() {
			if members > 1 {
				t.Members = members
			}
		})
	}
	t.Normalize()
	return t, err
}

// columnRow is a row of QSYS2.SYSCOLUMNS2.
type columnRow struct {
	name, systemName, dataType                 text
	length, precision, scale, fraction, ccsid  int
	nullable, identity, hidden, label, heading text
}

func readColumns(ctx context.Context, db *sql.DB, t *catalog.Table) error {
	var r columnRow
	err := query(ctx, db, "db2-columns", []any{t.Library, t.Name},
		[]any{&r.name, &r.systemName, &r.dataType, &r.length, &r.precision, &r.scale, &r.fraction, &r.ccsid,
			&r.nullable, &r.identity, &r.hidden, &r.label, &r.heading},
		func() { t.Columns = append(t.Columns, r.column()) })
	if err == nil && len(t.Columns) == 0 {
		return errors.New("the catalog shows no columns; give the user SELECT on the table")
	}
	return err
}

// readFormats finds how a physical file's record spells its dates and times.
// A catalog too old to say leaves them at ISO. A journal's decoder then refuses
// any other form, since none can be mistaken for it.
func readFormats(ctx context.Context, db *sql.DB, t *catalog.Table) error {
	civil := func(c catalog.Column) bool { return c.Type == catalog.Date || c.Type == catalog.Time }
	if !t.DDS || !slices.ContainsFunc(t.Columns, civil) {
		return nil
	}
	var name, date, time text
	err := query(ctx, db, "db2-formats", []any{t.Library, t.Name}, []any{&name, &date, &time}, func() {
		if c := t.Column(string(name)); c != nil {
			c.Format = string(cmp.Or(date, time))
		}
	})
	var failure interface{ SQLState() string }
	if errors.As(err, &failure) && failure.SQLState() == noSuchColumn {
		return nil
	}
	return err
}

const noSuchColumn = "42703"

// shortSpellings holds the types whose names DATA_TYPE cuts to eight characters or fewer.
var shortSpellings = map[text]catalog.Type{
	"VARG": catalog.VarGraphic, "VARBIN": catalog.VarBinary, "TIMESTMP": catalog.Timestamp, "FLOAT": catalog.Double,
}

func (r columnRow) column() catalog.Column {
	c := catalog.Column{
		Name: string(r.name), SystemName: string(r.systemName),
		Type:     cmp.Or(shortSpellings[r.dataType], catalog.Type(r.dataType)),
		Nullable: r.nullable != "N", Identity: r.identity == "YES", Hidden: r.hidden == "P",
	}
	c.Label = cmp.Or(string(r.label), c.Heading(string(r.heading)))
	// LENGTH counts characters, digits or bytes of storage, by type.
	switch c.Type {
	case catalog.Char, catalog.VarChar, catalog.Clob, catalog.Graphic, catalog.VarGraphic, catalog.DBClob:
		c.Length, c.CCSID = r.length, r.ccsid
	case catalog.Binary, catalog.VarBinary, catalog.Blob:
		c.Length = r.length
	case catalog.Decimal, catalog.Numeric:
		c.Length, c.Scale = r.length, r.scale
	case catalog.SmallInt, catalog.Integer, catalog.BigInt:
		if r.scale > 0 {
			c.Length, c.Scale = cmp.Or(r.precision, r.length), r.scale
		}
	case catalog.Double:
		if r.length == 4 {
			c.Type = catalog.Real
		}
	case catalog.DecFloat:
		if c.Length = 34; r.precision == 16 || r.length == 8 {
			c.Length = 16
		}
	case catalog.Timestamp:
		c.Scale = r.fraction
	}
	return c
}

func readConstraints(ctx context.Context, db *sql.DB, t *catalog.Table) error {
	var name, last, kind, column text
	return query(ctx, db, "db2-constraints", []any{t.Library, t.Name}, []any{&name, &kind, &column}, func() {
		if name != last || len(t.Keys) == 0 {
			t.Keys, last = append(t.Keys, catalog.Key{Kind: catalog.UniqueKey}), name
		}
		k := &t.Keys[len(t.Keys)-1]
		if kind == "PRIMARY KEY" {
			k.Kind = catalog.PrimaryKey
		}
		k.Columns = append(k.Columns, sqlName(t, string(column)))
	})
}

// readKeyed finds the key of a physical file that is keyed without UNIQUE. It
// only becomes an index, so a profile that may not read it does without.
func readKeyed(ctx context.Context, db *sql.DB, t *catalog.Table, systemLibrary string) error {
	ownKey := func(k catalog.Key) bool { return k.Kind == catalog.PhysicalKey || k.Kind == catalog.PrimaryKey }
	if !t.DDS || slices.ContainsFunc(t.Keys, ownKey) {
		return nil
	}
	fields, err := texts(ctx, db, "db2-file-key", systemLibrary, t.SystemName)
	if isRefusal(err) {
		return nil
	}
	for _, field := range fields {
		t.Keyed = append(t.Keyed, sqlName(t, field))
	}
	return err
}

func sqlName(t *catalog.Table, column string) string {
	if c := t.Column(column); c != nil {
		return c.Name
	}
	return column
}

func readIndexes(ctx context.Context, db *sql.DB, t *catalog.Table, systemLibrary string) error {
	type indexRow struct {
		kind, library, name, systemLibrary, systemName text
		columns                                        int
	}
	var r indexRow
	indexes := map[indexRow]bool{} // the view has a row for each member
	err := query(ctx, db, "db2-indexes", []any{t.Library, t.Name},
		[]any{&r.kind, &r.library, &r.name, &r.systemLibrary, &r.systemName, &r.columns}, func() { indexes[r] = true })
	if err != nil {
		return err
	}
	for index := range indexes {
		k := catalog.Key{Kind: catalog.IndexKey}
		switch index.kind {
		case "INDEX":
			k.Columns, err = texts(ctx, db, "db2-index-key", string(index.library), string(index.name))
		case "LOGICAL":
			k.Columns, err = texts(ctx, db, "db2-file-key", string(index.systemLibrary), string(index.systemName))
		default:
			k.Kind = catalog.PhysicalKey
			k.Columns, err = texts(ctx, db, "db2-file-key", systemLibrary, t.SystemName)
		}
		if err != nil {
			return fmt.Errorf("the key of %s: %w", index.name, err)
		}
		// A logical file of several formats lists the keys of them all.
		if len(k.Columns) != index.columns {
			continue
		}
		for i, column := range k.Columns {
			k.Columns[i] = sqlName(t, column)
		}
		t.Keys = append(t.Keys, k)
	}
	return nil
}
