package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// offer is a table as a shop has it: a surrogate id, a bin's id in place of its code, a foreign key, a case-blind key, and stamps.
const (
	offer        = "offer"
	offerColumns = "sku, descr, bin_id, qty, held, price, cost, state, sold, changed"
	// offerRows gives its rows as the other tables hold them. A row that lacks a stamp is left out.
	offerRows = "(SELECT offer.*, bins.code AS bin FROM offer JOIN bins ON bins.id = bin_id WHERE created_at <= updated_at) AS offer"
	findBin   = "SELECT id FROM bins WHERE code = ?"
)

func (l *lab) shopTable(ctx context.Context) error {
	if err := fillBins(ctx, l.db); err != nil {
		return err
	}
	w := l.fourSites(offer, l.size(changesPerSite), func(s *stream, _ int, random *rand.Rand) { s.mixed(random) })
	return l.contest(ctx, "A shop's table: an id, a lookup and stamps", w,
		l.articleBy(articleName, w, lookUpByRow), l.articleBy(inlineName, w, lookUpInline), l.fromImages(w, false))
}

func fillBins(ctx context.Context, db *sql.DB) error {
	var codes []string
	for item := range aisles * shelves {
		codes = append(codes, "('"+newRow(item, 0)[binAt]+"')")
	}
	_, err := db.ExecContext(ctx, "INSERT INTO bins (code) VALUES "+strings.Join(codes, ","))
	return err
}

// insertOffers gives the statement that adds starting rows.
func insertOffers(site int, rows []*row) string {
	var list []string
	for _, r := range rows {
		before, after := strings.Join(r[:binAt], "','"), strings.Join(r[binAt+1:], "','")
		list = append(list, fmt.Sprintf("(%d,'%s',(SELECT id FROM bins WHERE code = '%s'),'%s',NOW(),NOW())", site, before, r[binAt], after))
	}
	return "INSERT INTO offer (site_id, " + offerColumns + ", created_at, updated_at) VALUES " + strings.Join(list, ",")
}

// offerTexts gives a job's statements, in which bin stands for the bin's id.
func offerTexts(bin string) map[ccd.Op]string {
	markers := slices.Repeat([]string{"?"}, len(row{}))
	markers[binAt] = bin
	var assignments []string
	for i, column := range strings.Split(offerColumns, ", ") {
		assignments = append(assignments, column+" = "+markers[i])
	}
	return map[ccd.Op]string{
		ccd.Insert: "INSERT INTO offer (" + offerColumns + ", site_id, created_at, updated_at) VALUES (" + strings.Join(markers, ", ") + ", ?, NOW(), NOW())",
		ccd.Update: "UPDATE offer SET " + strings.Join(assignments, ", ") + ", updated_at = NOW() WHERE site_id = ? AND sku = ?",
		ccd.Delete: "DELETE FROM offer WHERE site_id = ? AND sku = ?",
	}
}

// lookUpInline finds each id inside the statement that writes the row.
func lookUpInline(ctx context.Context, db *sql.DB, site int, _ string, changes []change) error {
	texts := offerTexts("(" + findBin + ")")
	return inCommits(ctx, db, changes, func(tx *preparedTx, c change) error {
		return tx.exec(ctx, texts[c.op], c.arguments(site))
	})
}

// lookUpByRow asks for each id, and then writes the row.
func lookUpByRow(ctx context.Context, db *sql.DB, site int, _ string, changes []change) error {
	texts := offerTexts("?")
	return inCommits(ctx, db, changes, func(tx *preparedTx, c change) error {
		arguments := c.arguments(site)
		if c.after != nil {
			find, err := tx.statement(ctx, findBin)
			if err != nil {
				return err
			}
			var id int64
			if err := find.QueryRowContext(ctx, c.after[binAt]).Scan(&id); err != nil {
				return err
			}
			arguments[binAt] = id
		}
		return tx.exec(ctx, texts[c.op], arguments)
	})
}
