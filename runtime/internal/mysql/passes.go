package mysql

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Codes pass between the rows of different writers, so their notes belong to no site.

var (
	_ knot.PassReader = (*Store)(nil)
	_ knot.PassWriter = (*tx)(nil)
)

const (
	// vacated is the note of a value that a row has given up. Its From is that row's id.
	vacated ccd.Note = "vacated"
	// renumbered is the note of such an id. Its From is the value.
	renumbered ccd.Note = "renumbered"
)

const selectPasses = "SELECT source_key FROM ccdgen_note WHERE site = '' AND table_name = '' AND note = 'passed'"

// storedPass is the text of a note of that kind.
type storedPass struct {
	Site  string `json:"site,omitempty"`
	Code  string `json:"code"`
	Token string `json:"token"`
}

func passDigest(code knot.Code) []byte { return digest([]byte(code.Site + "\x00" + code.Name)) }

// Vacate implements knot.PassWriter.
func (t *tx) Vacate(ctx context.Context, name string, givenUp []knot.Holder, taken []value.Image) (passed bool, err error) {
	common := &tx{store: t.store, sql: t.sql}
	var values, rows []storedNote
	var ids []value.Image
	for _, was := range givenUp {
		values = append(values, asideNote(&knot.Aside{Key: was.Value, From: was.ID}))
		if was.Renumbered {
			rows = append(rows, asideNote(&knot.Aside{Key: was.ID, From: was.Value}))
			ids = append(ids, was.ID)
		}
	}
	reused, err := common.forget(ctx, name, vacated, taken)
	if err != nil {
		return false, err
	}
	if _, err := common.forget(ctx, name, renumbered, ids); err != nil {
		return false, err
	}
	if _, err := common.addNotes(ctx, name, vacated, values); err != nil {
		return false, err
	}
	_, err = common.addNotes(ctx, name, renumbered, rows)
	return reused, err
}

// forget removes the notes of some keys, and reports whether there was any.
// Few keys have one. A DELETE of all could scan the table, and wait for the notes of every open transaction.
func (t *tx) forget(ctx context.Context, name string, note ccd.Note, keys []value.Image) (bool, error) {
	noted, err := t.Noted(ctx, name, note, keys)
	if err != nil {
		return false, err
	}
	var found []value.Image
	for i, key := range keys {
		if noted[i] {
			found = append(found, key)
		}
	}
	_, err = t.SetNotes(ctx, name, note, nil, found)
	return len(found) > 0, err
}

// FormerCodes implements knot.PassWriter.
func (t *tx) FormerCodes(ctx context.Context, name string, ids []value.Cell) ([]value.Image, error) {
	common := &tx{store: t.store, sql: t.sql}
	keys := make([]value.Image, len(ids))
	for i, id := range ids {
		keys[i] = value.Image{id}
	}
	rows, err := common.notesOf(ctx, name, renumbered, keys)
	if err != nil {
		return nil, err
	}
	former := make([]value.Image, len(ids))
	for i, row := range rows {
		if row != nil {
			former[i] = row.From
		}
	}
	values, err := common.notesOf(ctx, name, vacated, former)
	for i, last := range values {
		if last == nil || !slices.Equal(last.From, keys[i]) {
			former[i] = nil
		}
	}
	return former, err
}

// Pass implements knot.PassWriter.
func (t *tx) Pass(ctx context.Context, code knot.Code) error {
	const pass = "INSERT INTO ccdgen_note (site, table_name, note, digest, source_key) VALUES ('', '', 'passed', ?, ?)" +
		" ON DUPLICATE KEY UPDATE source_key = VALUES(source_key)"
	text, _ := json.Marshal(storedPass{code.Site, code.Name, rand.Text()[:12]}) // texts always marshal
	_, err := t.change(ctx, pass, passDigest(code), string(text))
	return err
}

// Passes implements knot.PassReader.
func (s *Store) Passes(ctx context.Context, codes []knot.Code) (knot.Passes, error) {
	return readPasses(ctx, s.db, codes)
}

// Passes implements knot.PassWriter.
func (t *tx) Passes(ctx context.Context, codes []knot.Code) (knot.Passes, error) {
	return readPasses(ctx, t.sql, codes)
}

func readPasses(ctx context.Context, from querier, codes []knot.Code) (knot.Passes, error) {
	digests := make([]any, len(codes))
	for i, code := range codes {
		digests[i] = passDigest(code)
	}
	passes := knot.Passes{}
	return passes, eachRow(ctx, from, scanPassInto(passes), selectPasses+" AND digest IN ("+list("?", len(codes))+")", digests...)
}

func scanPassInto(passes knot.Passes) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var text []byte
		if err := rows.Scan(&text); err != nil {
			return err
		}
		var stored storedPass
		err := json.Unmarshal(text, &stored)
		passes[knot.Code{Site: stored.Site, Name: stored.Code}] = stored.Token
		return err
	}
}
