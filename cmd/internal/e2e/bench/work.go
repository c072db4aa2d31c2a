package main

import (
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// tables are the MySQL tables, busiest first.
var tables = []string{"stock", "sale", "line", "price", "buyer", "route", "shelf"}

const columns = "sku, descr, bin, qty, held, price, cost, state, sold, changed"

// row is the ten columns, as MySQL prints them.
type row [10]string

// The column at binAt names an aisle and a shelf.
const binAt, aisles, shelves = 2, 97, 89

// newRow is the version-th state of an item. Its key does not sort as its number does.
func newRow(item, version int) *row {
	n := item*31 + version*7
	return &row{
		fmt.Sprintf("P%011d", uint64(item)*2654435761%100_000_000_000), fmt.Sprintf("Brake pad set, ceramic, no. %d", item),
		fmt.Sprintf("A%02d-%02d", item%aisles, item%shelves), strconv.Itoa(n % 500), strconv.Itoa(version),
		fmt.Sprintf("%d.%02d", 5+n%300, n%100), fmt.Sprintf("%d.%02d", 3+item%200, item%100), "A",
		fmt.Sprintf("2026-%02d-%02d", 1+n%12, 1+n%28), fmt.Sprintf("2026-12-01 %02d:%02d:%02d.%06d", n%24, n%60, item%60, version%1_000_000),
	}
}

func (r *row) values() []any {
	values := make([]any, len(r))
	for i := range r {
		values[i] = r[i]
	}
	return values
}

// literal is the row in a list of VALUES. No text of ours has a quote.
func (r *row) literal(site int) string {
	return fmt.Sprintf("(%d,'%s')", site, strings.Join(r[:], "','"))
}

type change struct {
	op            ccd.Op
	before, after *row
}

// stream is one table of one site: its rows at the start, and its changes.
type stream struct {
	site    int
	table   string
	start   []*row
	changes []change
	// now holds the present row of each item, or nil.
	now []*row
}

// work is what every side of a contest has to do.
type work struct {
	streams []*stream
}

func (w *work) add(site int, table string, rows int) *stream {
	s := &stream{site: site, table: table}
	for item := range rows {
		s.now = append(s.now, newRow(item, 0))
	}
	s.start = append(s.start, s.now...)
	w.streams = append(w.streams, s)
	return s
}

func (s *stream) insert() {
	s.now = append(s.now, newRow(len(s.now), 0))
	s.changes = append(s.changes, change{ccd.Insert, nil, s.now[len(s.now)-1]})
}

func (s *stream) update(item int) {
	after := newRow(item, len(s.changes)+1)
	s.changes, s.now[item] = append(s.changes, change{ccd.Update, s.now[item], after}), after
}

// mixed makes 70% updates, 20% inserts, 5% deletes and 5% changes of key.
func (s *stream) mixed(random *rand.Rand) {
	item, n := random.IntN(len(s.now)), random.IntN(100)
	switch before := s.now[item]; {
	case n < 20 || before == nil:
		s.insert()
	case n < 25:
		s.changes, s.now[item] = append(s.changes, change{ccd.Delete, before, nil}), nil
	case n < 30:
		after := newRow(len(s.now), 0)
		s.now[item] = nil
		s.changes, s.now = append(s.changes, change{ccd.Update, before, after}), append(s.now, after)
	default:
		s.update(item)
	}
}

func (w *work) count() (n int) {
	for _, s := range w.streams {
		n += len(s.changes)
	}
	return n
}

// fill puts the starting rows into empty tables.
func (w *work) fill(ctx context.Context, db *sql.DB) error {
	const rowsPerStatement = 2000
	for _, s := range w.streams {
		for rows := range slices.Chunk(s.start, rowsPerStatement) {
			if _, err := db.ExecContext(ctx, s.insertAll(rows)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stream) insertAll(rows []*row) string {
	if s.table == offer {
		return insertOffers(s.site, rows)
	}
	var list []string
	for _, r := range rows {
		list = append(list, r.literal(s.site))
	}
	return "INSERT INTO " + s.table + " (site_id, " + columns + ") VALUES " + strings.Join(list, ",")
}

// checksum is the rows of all tables, and the sum of their CRCs.
type checksum struct{ rows, sum uint64 }

func (c *checksum) add(site int, table string, r *row) {
	c.rows++
	c.sum += uint64(crc32.ChecksumIEEE(fmt.Appendf(nil, "%s|%d|%s", table, site, strings.Join(r[:], "|"))))
}

func (w *work) checksum() (c checksum) {
	for _, s := range w.streams {
		for _, r := range s.now {
			if r != nil {
				c.add(s.site, s.table, r)
			}
		}
	}
	return c
}

func (c checksum) verify(ctx context.Context, db *sql.DB) error {
	var got checksum
	for _, table := range append(tables, offer) {
		from := table
		if table == offer {
			from = offerRows
		}
		var part checksum
		query := fmt.Sprintf("SELECT COUNT(*), COALESCE(SUM(CRC32(CONCAT_WS('|', '%s', site_id, %s))), 0) FROM %s", table, columns, from)
		if err := db.QueryRowContext(ctx, query).Scan(&part.rows, &part.sum); err != nil {
			return err
		}
		got = checksum{got.rows + part.rows, got.sum + part.sum}
	}
	if got != c {
		return fmt.Errorf("wrong result: MySQL has %+v, and should have %+v", got, c)
	}
	return nil
}

// newRisingRow is a new item whose key is above that of every earlier one.
func newRisingRow(item int) *row {
	r := newRow(item, 0)
	r[0] = fmt.Sprintf("P%011d", item)
	return r
}
