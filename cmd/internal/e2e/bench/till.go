package main

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

// sale is one new row at a store. Keys rise, so a reader of MySQL can tell from the highest which are there.
type sale struct {
	// after is the time from the opening until it is due.
	after        time.Duration
	store, table int
	row          *row
}

// till holds the sales that a store has yet to make, oldest first.
type till struct {
	sync.Mutex
	store   *site.Site
	opening time.Time
	sales   []sale
}

// ring makes the sales that are due, whenever a statement reaches the store. No
// statement can tell that from making each on time, and the simulator, which
// shares the processor with what is measured, commits less often.
func (t *till) ring(ctx context.Context, _ string, done bool) error {
	t.Lock()
	defer t.Unlock()
	n := slices.IndexFunc(t.sales, func(s sale) bool { return s.after > time.Since(t.opening) })
	if n < 0 {
		n = len(t.sales)
	}
	if done || n == 0 {
		return nil
	}
	due := t.sales[:n]
	t.sales = t.sales[n:]
	return t.store.Update(ctx, func(tx *site.Tx) (err error) {
		for _, s := range due {
			err = errors.Join(err, changeAtSource(tx, tables[s.table], change{ccd.Insert, nil, s.row}))
		}
		return err
	})
}

// market is a fleet that is being polled, and what it has sold so far.
type market struct {
	stores stores
	// reader is the session that watches MySQL.
	reader *sql.Conn
	sold   checksum
}

// shown is a sale that a reader of MySQL has seen.
type shown struct{ due, delay time.Duration }

// sell has the stores make the sales, and gives how long each took to show.
func (m *market) sell(ctx context.Context, sales []sale) ([]shown, error) {
	// unseen holds the sales by table and store.
	unseen := make([][][]sale, len(tables))
	for i := range tables {
		unseen[i] = make([][]sale, len(m.stores))
	}
	tills := make([]till, len(m.stores))
	for _, s := range sales {
		s.row = newRisingRow(int(m.sold.rows))
		m.sold.add(s.store+1, tables[s.table], s.row)
		unseen[s.table][s.store] = append(unseen[s.table][s.store], s)
		tills[s.store].sales = append(tills[s.store].sales, s)
	}
	opening := time.Now()
	for i, store := range m.stores {
		tills[i].store = store
		tills[i].opening = opening
		sim.SetHook(store.Path, tills[i].ring)
		defer sim.SetHook(store.Path, nil)
	}

	var all []shown
	err := await(ctx, func() (bool, error) {
		time.Sleep(240 * time.Millisecond)
		for i, table := range tables {
			seen, err := m.look(ctx, table, unseen[i], opening)
			if err != nil {
				return false, err
			}
			all = append(all, seen...)
		}
		return len(all) == len(sales), nil
	})
	return all, err
}

// look takes out of unseen the sales that a table has now.
func (m *market) look(ctx context.Context, table string, unseen [][]sale, opening time.Time) (seen []shown, err error) {
	rows, err := m.reader.QueryContext(ctx, "SELECT site_id, MAX(sku) FROM "+table+" GROUP BY site_id")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var id int
		var highest string
		if err := rows.Scan(&id, &highest); err != nil {
			return nil, err
		}
		for open := &unseen[id-1]; len(*open) > 0 && (*open)[0].row[0] <= highest; *open = (*open)[1:] {
			due := (*open)[0].after
			seen = append(seen, shown{due, time.Since(opening) - due})
		}
	}
	return seen, rows.Err()
}
