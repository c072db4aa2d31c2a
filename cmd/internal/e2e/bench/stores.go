package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/sim"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// slowLink is the round trip to a store.
const slowLink = "?latency=20ms"

// tableShares is the percentage of a store's changes that each table has.
var tableShares = []int{50, 15, 25, 5, 2, 1, 2}

func pickTable(random *rand.Rand) int {
	n := random.IntN(100)
	for i, share := range tableShares {
		if n -= share; n < 0 {
			return i
		}
	}
	return 0
}

// stores is a fleet of simulated sites.
type stores []*site.Site

// newStores makes n empty stores, in place of the last ones.
func (l *lab) newStores(n int) (stores, error) {
	return l.newStoresIn(filepath.Join(l.dir, "stores"), "ccdgen.yaml", n)
}

// newStoresIn is newStores for a folder, and one of the project's configs.
func (l *lab) newStoresIn(dir, configName string, n int) (all stores, err error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	first, err := rig.CreateStore(filepath.Join(dir, "1.db"), filepath.Join(l.dir, "schemas", configName))
	for all = (stores{first}); err == nil && len(all) < n; {
		var next *site.Site
		next, err = first.Clone(filepath.Join(dir, fmt.Sprint(len(all)+1, ".db")))
		all = append(all, next)
	}
	return all, err
}

func (all stores) close() (err error) {
	for _, s := range all {
		err = errors.Join(err, s.Close())
	}
	return err
}

func (all stores) sources(options string) (sources []string) {
	for _, s := range all {
		sources = append(sources, s.Source()+options)
	}
	return sources
}

// asked is what this process has asked of the stores so far.
func (all stores) asked() (total sim.Counters) {
	for _, s := range all {
		c := sim.Stats(s.Path)
		total.Statements, total.Rows = total.Statements+c.Statements, total.Rows+c.Rows
	}
	return total
}

func changeAtSource(tx *site.Tx, table string, c change) (err error) {
	switch c.op {
	case ccd.Insert:
		_, err = tx.Exec("INSERT INTO "+table+" VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", c.after.values()...)
	case ccd.Delete:
		_, err = tx.Exec("DELETE FROM "+table+" WHERE SKU = ?", c.before[0])
	default:
		_, err = tx.Exec("UPDATE "+table+" SET "+strings.ReplaceAll(columns, ",", " = ?,")+" = ? WHERE SKU = ?", append(c.after.values(), c.before[0])...)
	}
	return err
}

// play makes stores, and has them do the work, so that it waits in their change tables.
func (l *lab) play(ctx context.Context, w *work, n int) (stores, error) {
	all, err := l.newStores(n)
	for _, s := range w.streams {
		if err == nil {
			err = all[s.site-1].Fill(ctx, s.table, len(s.start), func(i int) []any { return s.start[i].values() })
		}
		if err == nil {
			err = all[s.site-1].Update(ctx, func(tx *site.Tx) (err error) {
				for _, c := range s.changes {
					err = errors.Join(err, changeAtSource(tx, s.table, c))
				}
				return err
			})
		}
	}
	if err != nil {
		return nil, err
	}
	return all, all.close()
}

// endToEnd drains five minutes of each store's changes, at four a second.
func (l *lab) endToEnd(ctx context.Context) error {
	w, n := &work{}, l.size(50)
	for id := 1; id <= n; id++ {
		first, random := len(w.streams), rand.New(rand.NewPCG(uint64(id), 0))
		for i, table := range tables {
			w.add(id, table, 20*tableShares[i])
		}
		for range 1200 {
			w.streams[first+pickTable(random)].mixed(random)
		}
	}
	cost := map[string]sim.Counters{}
	side := func(name string, drain func(context.Context, stores) error) runner {
		return runner{name, func(ctx context.Context) (func() error, error) {
			all, err := l.play(ctx, w, n)
			return func() error {
				before := all.asked()
				err := drain(ctx, all)
				cost[name] = sim.Counters{Statements: all.asked().Statements - before.Statements, Rows: all.asked().Rows - before.Rows}
				return err
			}, err
		}}
	}
	err := l.contest(ctx, fmt.Sprintf("End to end, %d stores 20 ms away", n), w,
		side(articleName, func(ctx context.Context, all stores) error {
			for _, s := range w.streams {
				if err := l.articleJob(ctx, all[s.site-1], s); err != nil {
					return err
				}
			}
			return nil
		}),
		side("ccdgen", func(ctx context.Context, all stores) error {
			deploy, err := l.writeDeploy("", all.sources(slowLink))
			if err != nil {
				return err
			}
			return deployment(ctx, deploy, "run", "--once")
		}))
	for _, name := range slices.Sorted(maps.Keys(cost)) {
		l.printf("  %-28s at the stores, a change: %.3f statements, %.2f rows fetched or deleted\n", name,
			float64(cost[name].Statements)/float64(w.count()), float64(cost[name].Rows)/float64(w.count()))
	}
	return err
}

// articleJob is the whole hand-built job: sign on, extract with a self-join on
// the timestamp, apply by row, and prune up to the highest timestamp.
func (l *lab) articleJob(ctx context.Context, store *site.Site, s *stream) (err error) {
	db, err := sql.Open("ccdsim", store.Path+slowLink)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	const image = "A.SKU, A.DESCR, A.BIN, A.QTY, A.HELD, CAST(A.PRICE AS CHAR(12)), CAST(A.COST AS CHAR(12)), A.STATE, CHAR(A.SOLD, ISO), CAST(A.CHANGED AS CHAR(26))"
	rows, err := db.QueryContext(ctx, fmt.Sprintf(`
		SELECT CAST(A.AUD_TS AS CHAR(26)), A.AUD_ENTTYP, A.SKU, %[2]s FROM CCDLIB.%[1]s AS A WHERE A.AUD_ENTTYP IN ('RR', 'PT', 'PX', 'DL')
		UNION ALL
		SELECT CAST(A.AUD_TS AS CHAR(26)), A.AUD_ENTTYP, B.SKU, %[2]s FROM CCDLIB.%[1]s AS B, CCDLIB.%[1]s AS A
		WHERE B.AUD_TS = A.AUD_TS AND B.AUD_ENTTYP = 'UB' AND A.AUD_ENTTYP = 'UP'
		ORDER BY 1`, s.table, image))
	if err != nil {
		return err
	}
	var changes []change
	var latest string
	err = value.ScanRows(rows, func(cells value.Image) error {
		c := change{ccd.Update, &row{cells[2].Text}, &row{}}
		for i := range c.after {
			c.after[i] = strings.TrimSpace(cells[3+i].Text)
		}
		changed, err := value.ParseTimestamp(c.after[9])
		c.after[9], latest = changed.String(), cells[0].Text
		switch cells[1].Text {
		case "PT":
			c.op, c.before = ccd.Insert, nil
		case "DL":
			c.op, c.after = ccd.Delete, nil
		}
		changes = append(changes, c)
		return err
	})
	if err = errors.Join(err, rows.Close()); err != nil || len(changes) == 0 {
		return err
	}
	if err := applyByRow(ctx, l.db, s.site, s.table, changes); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "DELETE FROM CCDLIB."+s.table+" WHERE AUD_TS <= CAST(? AS TIMESTAMP) WITH NC", latest)
	return err
}
