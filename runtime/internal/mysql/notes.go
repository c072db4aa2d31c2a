package mysql

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// notesPerStatement keeps even the longest keys within a packet of 1 MiB.
const notesPerStatement = 100

const whereNote = " FROM ccdgen_note WHERE site = ? AND table_name = ? AND note = ? AND digest "

func digest(text []byte) []byte {
	sum := sha256.Sum256(text)
	return sum[:16]
}

func keyText(key value.Image) []byte {
	text, _ := json.Marshal(key) // a cell always marshals
	return text
}

// list gives n copies of item, for VALUES or IN.
func list(item string, n int) string { return strings.Repeat(", "+item, n)[2:] }

func (t *tx) amongKeys(table string, note ccd.Note, keys []value.Image) (string, []any) {
	args := []any{t.site, table, string(note)}
	for _, key := range keys {
		args = append(args, digest(keyText(key)))
	}
	return whereNote + "IN (" + list("?", len(keys)) + ")", args
}

func (t *tx) Noted(ctx context.Context, table string, note ccd.Note, keys []value.Image) ([]bool, error) {
	found := map[string]bool{}
	for keys := range slices.Chunk(keys, 10*notesPerStatement) {
		where, args := t.amongKeys(table, note, keys)
		err := eachRow(ctx, t.sql, func(rows *sql.Rows) error {
			var text string
			err := rows.Scan(&text)
			found[text] = true
			return err
		}, "SELECT source_key"+where, args...)
		if err != nil {
			return nil, err
		}
	}
	noted := make([]bool, len(keys))
	for i := 0; i < len(keys) && len(found) > 0; i++ {
		noted[i] = found[string(keyText(keys[i]))]
	}
	return noted, nil
}

func (t *tx) Notes(ctx context.Context, table string, note ccd.Note, after value.Image, limit int) ([]value.Image, error) {
	from := []byte{}
	if after != nil {
		from = digest(keyText(after))
	}
	return readNotes(ctx, t.sql, t.site, table, note, from, limit)
}

// readNotes gives up to limit keys, in the order of their digests, from after the given one.
func readNotes(ctx context.Context, q querier, site, table string, note ccd.Note, after []byte, limit int) (keys []value.Image, err error) {
	err = eachRow(ctx, q, func(rows *sql.Rows) error {
		var text []byte
		if err := rows.Scan(&text); err != nil {
			return err
		}
		keys = append(keys, nil)
		return json.Unmarshal(text, &keys[len(keys)-1])
	}, "SELECT source_key"+whereNote+"> ? ORDER BY digest LIMIT ?", site, table, string(note), after, limit)
	return keys, err
}

func (t *tx) SetNotes(ctx context.Context, table string, note ccd.Note, add, remove []value.Image) (change int64, err error) {
	for keys := range slices.Chunk(remove, 10*notesPerStatement) {
		where, args := t.amongKeys(table, note, keys)
		n, err := t.change(ctx, "DELETE"+where, args...)
		if err != nil {
			return 0, err
		}
		change -= n
	}
	for keys := range slices.Chunk(add, notesPerStatement) {
		var args []any
		for _, key := range keys {
			text := keyText(key)
			args = append(args, t.site, table, string(note), digest(text), string(text))
		}
		n, err := t.change(ctx, "INSERT INTO ccdgen_note (site, table_name, note, digest, source_key) VALUES "+
			list("(?, ?, ?, ?, ?)", len(keys))+" ON DUPLICATE KEY UPDATE note = note", args...)
		if err != nil {
			return 0, err
		}
		change += n
	}
	return change, nil
}

// SoleNote gives the key of a note that a site's table has at most once, or nil.
func (s *Store) SoleNote(ctx context.Context, site, table string, note ccd.Note) (value.Image, error) {
	keys, err := readNotes(ctx, s.db, site, table, note, []byte{}, 1)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	return keys[0], nil
}

// WaitingKeys gives up to limit of the keys that wait for a foreign key. It takes no lock.
func (s *Store) WaitingKeys(ctx context.Context, site, table string, limit int) ([]value.Image, error) {
	return readNotes(ctx, s.db, site, table, ccd.Waiting, []byte{}, limit)
}
