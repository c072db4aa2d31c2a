package mysql

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// RejectedMoves gives the old and the new key of each of a table's key changes that is stored as a reject.
func (t *tx) RejectedMoves(ctx context.Context, table *ccd.Table) (moves [][2]value.Image, err error) {
	const updates = `SELECT entry FROM ccdgen_reject WHERE site = ? AND table_name = ? AND entry LIKE '{"op":"update"%'`
	err = eachRow(ctx, t.sql, func(rows *sql.Rows) error {
		var text []byte
		if err := rows.Scan(&text); err != nil {
			return err
		}
		var e StoredEntry
		if err := json.Unmarshal(text, &e); err != nil {
			return err
		}
		if keys, ok := e.Keys(table); ok && len(keys) == 2 && !slices.Equal(keys[0], keys[1]) {
			moves = append(moves, [2]value.Image(keys))
		}
		return nil
	}, updates, t.site, table.Name)
	return moves, err
}
