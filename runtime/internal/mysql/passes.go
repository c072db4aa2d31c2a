package mysql

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Codes pass between the rows of different writers, so their notes belong to no site.

var (
	_ knot.PassReader = (*Store)(nil)
	_ knot.PassReader = (*tx)(nil)
	_ knot.PassWriter = (*tx)(nil)
)

// vacated is the note of a value that a row has given up.
const vacated ccd.Note = "vacated"

const selectPasses = "SELECT source_key FROM ccdgen_note WHERE site = '' AND table_name = '' AND note = 'passed'"

// storedPass is the text of a note of that kind.
type storedPass struct {
	Site  string `json:"site,omitempty"`
	Code  string `json:"code"`
	Token string `json:"token"`
}

func passDigest(code knot.Code) []byte { return digest([]byte(code.Site + "\x00" + code.Name)) }

// Vacate implements knot.PassWriter.
func (t *tx) Vacate(ctx context.Context, name string, givenUp, taken []value.Image) (passed bool, err error) {
	common := &tx{store: t.store, sql: t.sql}
	// Few values have a note. A DELETE of all could scan the table, and wait for the notes of every open transaction.
	noted, err := common.Noted(ctx, name, vacated, taken)
	if err != nil {
		return false, err
	}
	var reused []value.Image
	for i, code := range taken {
		if noted[i] {
			reused = append(reused, code)
		}
	}
	_, err = common.SetNotes(ctx, name, vacated, givenUp, reused)
	return len(reused) > 0, err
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

// Passes implements knot.PassReader.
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
