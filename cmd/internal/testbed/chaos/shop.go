package chaos

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// shopSessions is how many transactions the shop has open at once.
const shopSessions = 2

// shop holds locks in the replicated tables until the storm ends. A transaction that fails, as when MySQL is away, is not counted.
func (r *run) shop(storm context.Context, draws *rand.Rand) {
	for pause(storm, between(draws, tick, time.Second)) {
		if r.holdRows(storm, draws) == nil {
			r.faults.add(shopHeldRows)
		}
	}
}

// holdRows locks some rows of a table and, as is MySQL's default, the gaps between them.
func (r *run) holdRows(storm context.Context, draws *rand.Rand) error {
	db, err := r.mysql.open()
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	var table string
	const anyTable = "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME NOT LIKE 'ccdgen%' ORDER BY RAND(?) LIMIT 1"
	if err := db.QueryRowContext(storm, anyTable, draws.Int32()).Scan(&table); err != nil {
		return err
	}
	tx, err := db.BeginTx(storm, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	lock := fmt.Sprintf("SELECT 1 FROM `%s` LIMIT %d %s", strings.ReplaceAll(table, "`", "``"), pick(draws, 1, 20, 400), pick(draws, "FOR UPDATE", "LOCK IN SHARE MODE"))
	if err := tx.QueryRowContext(storm, lock).Scan(new(int)); err != nil {
		return err
	}
	pause(storm, between(draws, 0, pick(draws, 100*time.Millisecond, longestDelay)))
	if !slices.ContainsFunc(r.replicas, (*replica).atWork) {
		return sql.ErrNoRows
	}
	return nil
}
