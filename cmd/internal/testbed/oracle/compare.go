package oracle

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Compare reads every table of every site, and of MySQL. Rows in MySQL that
// belong to none of the sites are differences.
func (o *Oracle) Compare(ctx context.Context, target *sql.DB, sites ...Site) (*Report, error) {
	for _, s := range sites {
		if !slices.ContainsFunc(o.tables, func(t *table) bool { return t.group.Name == s.Group }) {
			return nil, fmt.Errorf("site %s: the project has no tables in group %q", s.ID, s.Group)
		}
	}
	report := &Report{}
	for _, t := range o.tables {
		typed, err := t.withTargetTypes(ctx, target)
		if err == nil {
			err = o.addLookups(ctx, target, typed)
		}
		if err != nil {
			return nil, fmt.Errorf("MySQL table %s: %w", t.Target, err)
		}
		c := &comparison{table: typed, want: map[rowID]sourceRow{}, owners: map[string]bool{}, parents: map[string]map[*lookup]parents{}}
		c.result = TableReport{Group: t.group.Name, Source: t.Name, Target: t.Target}
		for _, s := range sites {
			var err error
			if s.Group == t.group.Name {
				err = c.readSite(ctx, target, s)
			} else if o.feeds(s.Group, t.Target) {
				c.elsewhere = append(c.elsewhere, t.siteCell(s.ID))
			}
			if err != nil {
				return nil, fmt.Errorf("site %s, table %s: %w", s.ID, t.Name, err)
			}
		}
		if err := c.readTarget(ctx, target); err != nil {
			return nil, fmt.Errorf("MySQL table %s: %w", t.Target, err)
		}
		report.Tables = append(report.Tables, c.finish())
	}
	return report, nil
}

// Check is Compare for tests: a difference or a change that is still queued is an error too.
func (o *Oracle) Check(ctx context.Context, target *sql.DB, sites ...Site) error {
	report, err := o.Compare(ctx, target, sites...)
	if err != nil {
		return err
	}
	return report.Err()
}

// Pending counts the rows in a site's change tables.
func (o *Oracle) Pending(ctx context.Context, s Site) (int, error) {
	total := 0
	for _, t := range o.tables {
		if t.group.Name == s.Group && !t.repeats {
			n, err := t.pending(ctx, s)
			if err != nil {
				return 0, fmt.Errorf("site %s, table %s: %w", s.ID, t.Name, err)
			}
			total += n
		}
	}
	return total, nil
}

func (o *Oracle) feeds(group, target string) bool {
	return slices.ContainsFunc(o.all, func(t *table) bool { return t.group.Name == group && t.Target == target })
}

func qualify(library, name string) string { return delimit(library) + "." + delimit(name) }

// pending counts only the rows that ccdgen is to prune: not another subscriber's,
// and not those of a CD table that no commit vouches for.
func (t *table) pending(ctx context.Context, s Site) (n int, err error) {
	c := t.Capture
	query := "SELECT COUNT(*) FROM " + qualify(c.Library, c.Table) + " AS C"
	switch {
	case c.Kind == "liveaudit", c.Kind == "sqlrep" && c.SQLRep.Prune && c.SQLRep.Type == "ccd":
	case c.Kind == "trigger":
		query += " WHERE C.CDC_SUBSCRIBER = '" + cmp.Or(s.Subscriber, "ccdgen") + "'"
	case c.Kind == "sqlrep" && c.SQLRep.Prune:
		join := "IBMSNAP_UOWID"
		if t.changes != nil && t.changes.Column(join) == nil {
			join = "IBMSNAP_COMMITSEQ"
		}
		query += " JOIN " + qualify(c.SQLRep.Schema, "IBMSNAP_UOW") + " AS U ON U." + join + " = C." + join
	default:
		return 0, nil
	}
	err = s.DB.QueryRowContext(ctx, query).Scan(&n)
	return n, err
}

// siteCell spells a site's id as the site column holds it.
func (t *table) siteCell(id string) string {
	if t.group.SiteColumn == nil {
		return ""
	}
	if kind := strings.ToUpper(t.group.SiteColumn.Type); strings.Contains(kind, "INT") || strings.HasPrefix(kind, "DECIMAL") {
		return numberCell(id)
	}
	return id
}

type rowID struct{ site, key string }

// sourceRow holds a row's cells as MySQL should hold them, and with codes in place of ids. Both are nil if it is unmappable.
type sourceRow struct{ cells, codes []string }

// targetRow is a row in MySQL.
type targetRow struct {
	cells []string
	// wrong says what is amiss with its constants and marks, if the source has the row.
	wrong []string
	// deleted is true if it has every mark of on_delete.
	deleted bool
}

// comparison is the work on one table.
type comparison struct {
	*table
	want      map[rowID]sourceRow            // source rows that MySQL has not shown yet
	owners    map[string]bool                // the group's sites
	elsewhere []string                       // sites of other groups that write the same MySQL table
	parents   map[string]map[*lookup]parents // by site
	result    TableReport
}

func (c *comparison) id(site string, cells []string) rowID {
	parts := make([]string, len(c.key))
	for i, position := range c.key {
		parts[i] = show(strings.TrimRight(cells[position], " "))
	}
	return rowID{site, strings.Join(parts, ", ")}
}

func show(cell string) string {
	if cell == null {
		return "NULL"
	}
	if code, lacks := strings.CutPrefix(cell, noRow); lacks {
		return "the id of " + code + ", which no row has"
	}
	return strconv.Quote(cell)
}

func (c *comparison) note(kind Kind, id rowID, detail string, links ...Link) {
	c.result.Differences = append(c.result.Differences, Difference{Kind: kind, Site: id.site, Key: id.key, Detail: detail, Links: links})
}

func (c *comparison) readSite(ctx context.Context, target *sql.DB, s Site) error {
	site := c.siteCell(s.ID)
	if c.owners[site] {
		return fmt.Errorf("MySQL cannot tell it from another site of group %s", s.Group)
	}
	c.owners[site] = true
	pending, err := c.pending(ctx, s)
	if err != nil {
		return err
	}
	c.result.Pending += pending

	c.parents[site] = map[*lookup]parents{}
	for _, l := range c.lookups {
		if c.parents[site][l], err = c.readParents(ctx, target, l, site); err != nil {
			return err
		}
	}

	conn, err := s.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return c.eachMember(ctx, conn, func(from, member string) error {
		query, err := c.sourceQuery(ctx, conn, from, member)
		if err != nil {
			return err
		}
		return c.readRows(ctx, conn, query, site)
	})
}

func (c *comparison) readRows(ctx context.Context, conn *sql.Conn, query, site string) error {
	return eachRow(ctx, conn, query, nil, func(row []sql.NullString) {
		cells := make([]string, len(row))
		var bad []string
		for i, v := range row {
			cell, ok := null, true
			if v.Valid {
				cell, ok = c.columns[i].expect(v.String)
			}
			if !ok {
				cell, bad = v.String, append(bad, c.columns[i].source.Name+" is "+show(v.String))
			}
			cells[i] = cell
		}
		want := sourceRow{cells: c.withIDs(site, cells), codes: cells}
		id := c.id(site, want.cells)
		if _, twice := c.want[id]; twice {
			bad = append(bad, "the source has the key twice")
		}
		if bad != nil {
			c.note(Unmappable, id, strings.Join(bad, "; "))
			want = sourceRow{}
		}
		c.want[id] = want
		c.result.Rows++
	})
}

func (c *comparison) sourceQuery(ctx context.Context, conn *sql.Conn, from, member string) (string, error) {
	var list []string
	for _, col := range c.columns {
		present := 1
		if col.mapping.Optional {
			const count = "SELECT COUNT(*) FROM QSYS2.SYSCOLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND COLUMN_NAME = ?"
			if err := conn.QueryRowContext(ctx, count, c.Library, c.source.Name, col.source.Name).Scan(&present); err != nil {
				return "", err
			}
		}
		if present > 0 {
			list = append(list, col.sourceExpression(member))
		} else {
			list = append(list, "CAST(NULL AS INTEGER)")
		}
	}
	query := "SELECT " + strings.Join(list, ", ") + " FROM " + from + " AS A"
	if c.Filter != "" {
		query += " WHERE " + c.Filter
	}
	return query, nil
}

func (c *comparison) readTarget(ctx context.Context, target *sql.DB) error {
	list := []string{"''"}
	if s := c.group.SiteColumn; s != nil {
		list[0] = "CAST(" + backquote(s.Name) + " AS CHAR)"
	}
	for _, col := range c.columns {
		list = append(list, col.targetExpression())
	}
	// A constant is text in the config, and only MySQL knows what it means in its column.
	constants := slices.Sorted(maps.Keys(c.Constants))
	var args []any
	for _, name := range constants {
		list, args = append(list, backquote(name)+" <=> ?"), append(args, c.Constants[name])
	}
	marks := c.marks()
	for _, m := range marks {
		list = append(list, m.holds)
		args = append(args, m.args...)
	}
	query := "SELECT " + strings.Join(list, ", ") + " FROM " + backquote(c.Target)
	conditions, values := c.ownRows()
	args = append(args, values...)
	if c.Scope != "" {
		conditions = append(conditions, "("+c.Scope+")")
	}
	if conditions != nil {
		query += " WHERE " + strings.Join(conditions, " AND ")
	}

	cells := make([]string, len(c.columns))
	return eachRow(ctx, target, query, args, func(row []sql.NullString) {
		for i, col := range c.columns {
			switch v := row[1+i]; {
			case !v.Valid:
				cells[i] = null
			case col.mapping.Lookup != nil:
				cells[i] = v.String
			default:
				cells[i] = col.cell(v.String)
			}
		}
		got := targetRow{cells: cells, deleted: marks != nil}
		for i, name := range constants {
			if row[1+len(cells)+i].String != "1" {
				got.wrong = append(got.wrong, name+" is not "+show(c.Constants[name]))
			}
		}
		for i, m := range marks {
			holds := row[1+len(cells)+len(constants)+i].String == "1"
			got.deleted = got.deleted && holds
			if holds && !m.mapped {
				got.wrong = append(got.wrong, m.column+" marks it as deleted")
			}
		}
		c.judge(c.id(c.siteCell(row[0].String), cells), got)
	})
}

func (c *comparison) judge(id rowID, got targetRow) {
	want, found := c.want[id]
	delete(c.want, id)
	switch {
	case found:
		c.compareRows(id, want, got)
	case got.deleted:
	case c.owners[id.site]:
		c.note(Extra, id, "", c.keyLinks(id.site, nil, got.cells)...)
	case !slices.Contains(c.elsewhere, id.site):
		c.note(Extra, id, "the site is unknown")
	}
}

func (c *comparison) compareRows(id rowID, want sourceRow, got targetRow) {
	wrong := got.wrong
	var links []Link
	for i, cell := range want.cells {
		if got.cells[i] == cell {
			continue
		}
		column := c.columns[i]
		wrong = append(wrong, fmt.Sprintf("%s is %s, not %s", column.mapping.Target, show(got.cells[i]), show(cell)))
		if column.mapping.Lookup != nil && want.codes[i] != null {
			links = append(links, Link{Column: column.source.Name, Code: want.codes[i], Null: got.cells[i] == null, Finds: isID(cell)})
		}
	}
	if len(links) < len(wrong) {
		links = nil
	}
	if wrong != nil {
		c.note(Different, id, strings.Join(wrong, "; "), append(links, c.keyLinks(id.site, want.codes, got.cells)...)...)
	}
}

func (c *comparison) finish() TableReport {
	for id, want := range c.want {
		if want.cells != nil {
			c.note(Missing, id, "", c.keyLinks(id.site, want.codes, nil)...)
		}
	}
	slices.SortFunc(c.result.Differences, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(a.Site, b.Site), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Kind, b.Kind))
	})
	return c.result
}

// querier is a pool or one of its connections.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func eachRow(ctx context.Context, db querier, query string, args []any, visit func([]sql.NullString)) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	row, into := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range row {
		into[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		visit(row)
	}
	return rows.Err()
}
