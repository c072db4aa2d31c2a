package oracle

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// noRow, followed by a code that no row has, stands for its id. Like null, it is no value's cell.
const noRow = "\xffno row "

// lookup is the rule of one column.
type lookup struct {
	// at is the position of the column that has the rule, and by those of the columns that must match.
	at int
	by []int
	// theirs holds, for each of by, the other table's column.
	theirs []string
	// idColumn is the other table's column for the id.
	idColumn string
	// limits holds the values that further columns of it must have, and siteColumn the one that must hold the site's id.
	limits     map[string]string
	siteColumn string
}

// parents are the rows that a lookup can find at one site.
type parents struct {
	idOf map[string]string
	// codeOf gives the value that matches the column which has the rule.
	codeOf map[string]string
}

// isLookedUpBy reports whether one of the table's lookups goes by a source column.
func (t *table) isLookedUpBy(name, systemName string) bool {
	for _, rule := range t.Columns {
		if rule.Lookup == nil {
			continue
		}
		sources := slices.Collect(maps.Values(rule.Lookup.By))
		if slices.Contains(sources, name) || systemName != "" && slices.Contains(sources, systemName) {
			return true
		}
	}
	return false
}

// addLookups reads the tables that t's lookups name, and gives each code the type of the column that it must match.
func (o *Oracle) addLookups(ctx context.Context, target *sql.DB, t *table) error {
	for at, c := range t.columns {
		rule := c.mapping.Lookup
		if rule == nil {
			continue
		}
		types, err := columnTypes(ctx, target, rule.Table)
		if err != nil {
			return err
		}
		l := &lookup{at: at, limits: map[string]string{}, siteColumn: rule.Site}
		for _, name := range slices.Sorted(maps.Keys(rule.By)) {
			position := at
			if source := rule.By[name]; source != "" {
				position = t.find(source)
			}
			if position < 0 {
				return fmt.Errorf("a lookup goes by %s, which is no column", rule.By[name])
			}
			l.by = append(l.by, position)
			l.theirs = append(l.theirs, name)
			if code := t.columns[position]; position == at || code.into == "" {
				code.setType(types[strings.ToLower(name)])
				code.onlyMatched = position != at
			}
		}
		o.limit(l, t, types)
		if err := l.findIDColumn(ctx, target, rule.Table); err != nil {
			return err
		}
		t.lookups = append(t.lookups, l)
	}
	return nil
}

// limit adds the lookup's fixed values, and what it need not be told: the site, and the constants of the other table's only writer.
func (o *Oracle) limit(l *lookup, t *table, types map[string]string) {
	rule := t.columns[l.at].mapping.Lookup
	writers := slices.DeleteFunc(slices.Clone(o.all), func(w *table) bool { return !strings.EqualFold(w.Target, rule.Table) })
	if len(writers) == 1 {
		for name, text := range writers[0].Constants {
			// A marked row has lost such a constant, and is still found.
			if writers[0].OnDelete == nil || writers[0].OnDelete.Set[name] == "" {
				l.limits[name] = text
			}
		}
	}
	maps.Copy(l.limits, rule.Where)

	site := t.group.SiteColumn
	ours := len(writers) == 0 || slices.ContainsFunc(writers, func(w *table) bool { return w.group == t.group })
	if l.siteColumn == "" && site != nil && ours && types[strings.ToLower(site.Name)] != "" && rule.Where[site.Name] == "" {
		l.siteColumn = site.Name
	}
}

func (l *lookup) findIDColumn(ctx context.Context, target *sql.DB, other string) error {
	const query = `SELECT COLUMN_NAME FROM information_schema.STATISTICS
		WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND INDEX_NAME = 'PRIMARY'`
	var open []string
	err := eachRow(ctx, target, query, []any{other}, func(row []sql.NullString) {
		if _, fixed := l.limits[row[0].String]; !fixed && row[0].String != l.siteColumn {
			open = append(open, row[0].String)
		}
	})
	if err != nil {
		return err
	}
	if len(open) != 1 {
		return fmt.Errorf("%s has no primary key of one column", other)
	}
	l.idColumn = open[0]
	return nil
}

// readParents reads every row that a lookup can find at a site, marked or not.
func (t *table) readParents(ctx context.Context, target *sql.DB, l *lookup, site string) (parents, error) {
	list := []string{asText(l.idColumn)}
	for _, name := range l.theirs {
		list = append(list, asText(name))
	}
	conditions := []string{"TRUE"}
	var args []any
	for name, text := range l.limits {
		conditions = append(conditions, backquote(name)+" = ?")
		args = append(args, text)
	}
	if l.siteColumn != "" {
		conditions = append(conditions, backquote(l.siteColumn)+" = ?")
		args = append(args, site)
	}
	other := t.columns[l.at].mapping.Lookup.Table
	query := "SELECT " + strings.Join(list, ", ") + " FROM " + backquote(other) + " WHERE " + strings.Join(conditions, " AND ")

	found := parents{idOf: map[string]string{}, codeOf: map[string]string{}}
	err := eachRow(ctx, target, query, args, func(row []sql.NullString) {
		code := make([]string, len(l.by))
		for i, position := range l.by {
			switch v := row[1+i]; {
			case !v.Valid:
				return
			case t.standsForID(l, position):
				code[i] = v.String
			default:
				code[i] = t.columns[position].cell(v.String)
			}
		}
		found.idOf[spellCode(code)] = row[0].String
		found.codeOf[row[0].String] = code[slices.Index(l.by, l.at)]
	})
	return found, err
}

// standsForID reports whether a column that a lookup goes by has a lookup of its own.
func (t *table) standsForID(l *lookup, position int) bool {
	return position != l.at && t.columns[position].mapping.Lookup != nil
}

// spellCode gives the same text for the codes that Db2 takes for equal.
func spellCode(cells []string) string {
	var text string
	for _, cell := range cells {
		text += show(strings.TrimRight(cell, " "))
	}
	return text
}

// withIDs gives a source row's cells as MySQL should hold them.
func (c *comparison) withIDs(site string, cells []string) []string {
	written := slices.Clone(cells)
	for i, column := range c.columns {
		if column.onlyMatched {
			written[i] = null
		}
	}
	for _, l := range c.lookups {
		written[l.at] = c.idFor(site, l, cells)
	}
	return written
}

func (c *comparison) idFor(site string, l *lookup, cells []string) string {
	code := make([]string, len(l.by))
	for i, position := range l.by {
		code[i] = cells[position]
		if c.standsForID(l, position) {
			code[i] = c.idFor(site, c.lookupAt(position), cells)
		}
	}
	id, found := c.parents[site][l].idOf[spellCode(code)]
	switch {
	case slices.Contains(code, null):
		return null
	case found:
		return id
	case strings.EqualFold(c.columns[l.at].mapping.Lookup.Missing, "null"):
		return null
	}
	return noRow + spellCode(code)
}

// isID reports whether idFor has found a row.
func isID(cell string) bool { return cell != null && !strings.HasPrefix(cell, noRow) }

// lookupAt gives the lookup of the column at a position, or nil.
func (t *table) lookupAt(position int) *lookup {
	for _, l := range t.lookups {
		if l.at == position {
			return l
		}
	}
	return nil
}

// keyLinks gives the lookups in a row's key. The source's cells are nil for a row that only MySQL has.
func (c *comparison) keyLinks(site string, source, got []string) (links []Link) {
	for _, l := range c.lookups {
		column := c.columns[l.at]
		switch {
		case !column.inKey:
		case source != nil:
			links = append(links, Link{Column: column.source.Name, Code: source[l.at], Finds: isID(c.idFor(site, l, source))})
		default:
			code, found := c.parents[site][l].codeOf[got[l.at]]
			links = append(links, Link{Column: column.source.Name, Code: code, Dangles: !found})
		}
	}
	return links
}
