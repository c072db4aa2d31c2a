package oracle

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// Own says how to judge the columns that only MySQL has, in the tables whose source has a serial.
type Own struct {
	// Serial is a source column that tells a row from any other for all its life.
	Serial string
	// Note is a column that the shop fills, and Others are further ones that must not change, such as an id.
	Note   string
	Others []string
}

// OwnRow is a row of one site, by its source table and its serial.
type OwnRow struct{ Site, Table, Serial string }

// OwnValues holds the text of each live row's own columns.
type OwnValues map[OwnRow]string

// FillOwn has the shop give each row a new note, which no other has.
func (o *Oracle) FillOwn(ctx context.Context, target *sql.DB, own Own) error {
	filled := map[string]bool{}
	for _, t := range o.tables {
		if t.find(own.Serial) < 0 || filled[t.Target] {
			continue
		}
		filled[t.Target] = true
		if _, err := target.ExecContext(ctx, "UPDATE "+backquote(t.Target)+" SET "+backquote(own.Note)+" = UUID()"); err != nil {
			return err
		}
	}
	return nil
}

// ReadOwn reads them. MySQL must equal the sites, each of which has a site column.
func (o *Oracle) ReadOwn(ctx context.Context, target *sql.DB, own Own, sites ...Site) (OwnValues, error) {
	values := OwnValues{}
	for _, t := range o.tables {
		for _, s := range sites {
			if t.group.Name != s.Group || t.find(own.Serial) < 0 {
				continue
			}
			if err := t.readOwn(ctx, target, own, s.ID, values); err != nil {
				return nil, fmt.Errorf("MySQL table %s: %w", t.Target, err)
			}
		}
	}
	return values, nil
}

func (t *table) readOwn(ctx context.Context, target *sql.DB, own Own, site string, values OwnValues) error {
	columns := []string{backquote(own.Note)}
	for _, name := range own.Others {
		columns = append(columns, backquote(name))
	}
	query := "SELECT " + backquote(t.columns[t.find(own.Serial)].mapping.Target) + ", CONCAT_WS(' ', " + strings.Join(columns, ", ") + ")" +
		" FROM " + backquote(t.Target) + " WHERE " + backquote(t.group.SiteColumn.Name) + " = ?"
	args := []any{site}
	for _, m := range t.marks() {
		query += " AND NOT (" + m.holds + ")"
		args = append(args, m.args...)
	}
	return eachRow(ctx, target, query, args, func(row []sql.NullString) {
		values[OwnRow{site, t.Name, row[0].String}] = row[1].String
	})
}

// Move is what has become of a row's key.
type Move int

const (
	// Stayed is no move. The row must keep its own columns.
	Stayed Move = iota
	// Paired is a move to a free key, of which the feed gives both keys. They follow unless a read of the source comes first.
	Paired
	// Unpaired is one that ccdgen has to guess, or finds among reconciles.
	Unpaired
	// Shifted is a swap or a shift, after which they stay with the key.
	Shifted
	moveKinds
)

// OwnTally counts the rows that were there both times by their Move, and those of them that kept their own columns.
type OwnTally [moveKinds]struct{ Rows, Kept int }

// Judge compares later values with these. It fails if a row has other ones although it never left its key.
func (before OwnValues) Judge(after OwnValues, moveOf func(OwnRow) Move, tally *OwnTally) error {
	var lost []string
	for row, was := range before {
		now, lives := after[row]
		if !lives {
			continue
		}
		move := moveOf(row)
		tally[move].Rows++
		switch {
		case now == was:
			tally[move].Kept++
		case move == Stayed:
			lost = append(lost, fmt.Sprintf("site %s, table %s, serial %s: had %q, has %q", row.Site, row.Table, row.Serial, was, now))
		}
	}
	if lost != nil {
		slices.Sort(lost)
		return fmt.Errorf("%d rows have lost the shop's own columns:\n%s", len(lost), strings.Join(lost[:min(len(lost), 10)], "\n"))
	}
	return nil
}
