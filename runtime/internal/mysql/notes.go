package mysql

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// notesPerStatement keeps a list of notes short.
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

// scanNote reads a note. Its text is the key's cells or, if it holds more, an object.
func scanNote(rows *sql.Rows) (*knot.Aside, error) {
	var a knot.Aside
	var text []byte
	if err := rows.Scan(&text); err != nil {
		return &a, err
	}
	if bytes.HasPrefix(text, []byte("{")) {
		return &a, json.Unmarshal(text, &a)
	}
	return &a, json.Unmarshal(text, &a.Key)
}

// notesOf gives each key's note, or nil.
func (t *tx) notesOf(ctx context.Context, table string, note ccd.Note, keys []value.Image) ([]*knot.Aside, error) {
	found := map[string]*knot.Aside{}
	for keys := range slices.Chunk(keys, 10*notesPerStatement) {
		where, args := t.amongKeys(table, note, keys)
		err := eachRow(ctx, t.sql, func(rows *sql.Rows) error {
			a, err := scanNote(rows)
			found[string(keyText(a.Key))] = a
			return err
		}, "SELECT source_key"+where, args...)
		if err != nil {
			return nil, err
		}
	}
	notes := make([]*knot.Aside, len(keys))
	for i := 0; i < len(keys) && len(found) > 0; i++ {
		notes[i] = found[string(keyText(keys[i]))]
	}
	return notes, nil
}

func (t *tx) Noted(ctx context.Context, table string, note ccd.Note, keys []value.Image) ([]bool, error) {
	notes, err := t.notesOf(ctx, table, note, keys)
	noted := make([]bool, len(notes))
	for i := range notes {
		noted[i] = notes[i] != nil
	}
	return noted, err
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
		a, err := scanNote(rows)
		keys = append(keys, a.Key)
		return err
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
	notes := make([]storedNote, len(add))
	for i, key := range add {
		notes[i] = plainNote(key)
	}
	added, err := t.addNotes(ctx, table, note, notes)
	return change + added, err
}

// storedNote is a row of ccdgen_note.
type storedNote struct{ digest, text []byte }

func plainNote(key value.Image) storedNote {
	text := keyText(key)
	return storedNote{digest(text), text}
}

// addNotes counts the notes that are new, and leaves the others as they are.
func (t *tx) addNotes(ctx context.Context, table string, note ccd.Note, notes []storedNote) (added int64, err error) {
	for len(notes) > 0 {
		var args []any
		count, size := 0, 0
		for _, n := range notes[:min(len(notes), notesPerStatement)] {
			// Escapes can double a text.
			size += 2*len(n.text) + 1024
			if size > t.MaxStatement() {
				break
			}
			args = append(args, t.site, table, string(note), n.digest, string(n.text))
			count++
		}
		if count == 0 {
			return 0, &ccd.Problem{Class: ccd.Data, What: "a row that has to wait is too long for max_allowed_packet", Remedy: "Raise max_allowed_packet in MySQL and restart the deployment"}
		}
		n, err := t.change(ctx, "INSERT INTO ccdgen_note (site, table_name, note, digest, source_key) VALUES "+
			list("(?, ?, ?, ?, ?)", count)+" ON DUPLICATE KEY UPDATE note = note", args...)
		if err != nil {
			return 0, err
		}
		added += n
		notes = notes[count:]
	}
	return added, nil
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

// WaitingNote gives what is stored for a key that waits, or nil. It takes no lock.
func (s *Store) WaitingNote(ctx context.Context, site, table string, key value.Image) (note *knot.Aside, err error) {
	err = eachRow(ctx, s.db, func(rows *sql.Rows) (err error) {
		note, err = scanNote(rows)
		return err
	}, "SELECT source_key"+whereNote+"= ?", site, table, string(ccd.Waiting), digest(keyText(key)))
	return note, err
}
