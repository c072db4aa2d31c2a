package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// StoredEntry is a rejected change. It names its columns, so that it can still
// be read after the table has changed.
type StoredEntry struct {
	Op      ccd.Op      `json:"op"`
	Code    string      `json:"code,omitempty"`
	Columns []string    `json:"columns"`
	Before  value.Image `json:"before,omitempty"`
	After   value.Image `json:"after,omitempty"`
}

func entryText(table *ccd.Table, e *ccd.Entry) ([]byte, error) {
	stored := StoredEntry{Op: e.Op, Code: e.Code, Before: withheld(table, e.Before), After: withheld(table, e.After)}
	for _, c := range table.Source.Columns {
		stored.Columns = append(stored.Columns, c.Name)
	}
	return json.Marshal(stored)
}

// withheld gives an image, which may be nil or cut short, without the values of its masked columns.
func withheld(table *ccd.Table, image value.Image) value.Image {
	image = slices.Clone(image)
	for i, c := range table.Source.Columns {
		if c.Masked && i < len(image) && !image[i].Null {
			image[i].Text = "(masked)"
		}
	}
	return image
}

func (t *tx) KeepRolledBack(ctx context.Context, table *ccd.Table, e *ccd.Entry) error {
	text, err := entryText(table, e)
	if err != nil {
		return err
	}
	origin := cmp.Or(e.Origin, &ccd.Origin{})
	const keep = "INSERT INTO ccdgen_rolled_back (site, table_name, changed_at, source_transaction, source_user, entry) VALUES (?, ?, ?, ?, ?, ?)"
	_, err = t.change(ctx, keep, t.site, table.Name, e.At.String(), origin.Transaction, origin.User, string(text))
	return err
}

func (t *tx) Reject(ctx context.Context, table *ccd.Table, e *ccd.Entry, why *ccd.Problem) error {
	text, err := entryText(table, e)
	if err != nil {
		return err
	}
	entry := string(text)
	const overhead = 4096
	if len(entry)+strings.Count(entry, `\`)+strings.Count(entry, `'`)+strings.Count(entry, `"`)+overhead > t.MaxStatement() {
		// What cannot be stored whole is not stored at all.
		return why
	}
	reason := *why
	reason.Site, reason.Table, reason.Column = "", "", ""
	id, err := rejectDigest(table, e)
	if err != nil {
		return err
	}
	const store = "INSERT INTO ccdgen_reject (site, table_name, digest, rejected_at, column_name, reason, entry)" +
		" VALUES (?, ?, ?, UTC_TIMESTAMP(6), ?, ?, ?) ON DUPLICATE KEY UPDATE rejected_at = UTC_TIMESTAMP(6)"
	_, err = t.change(ctx, store, t.site, table.Name, id, why.Column, reason.Error(), entry)
	return err
}

// rejectDigest knows a bad row again. Every walk and re-read meets it, and that is still one reject.
func rejectDigest(table *ccd.Table, e *ccd.Entry) ([]byte, error) {
	key := table.Source.MaskKey
	if key == nil {
		images, err := json.Marshal([]value.Image{withheld(table, e.Before), withheld(table, e.After)})
		return digest(images), err
	}
	images, err := json.Marshal([]value.Image{e.Before, e.After})
	keyed := key.ForRows()
	keyed.Write(images)
	return digest(keyed.Sum(nil)), err
}

// WithoutRejected gives those of a table's entries that are not stored as rejects.
func (s *Store) WithoutRejected(ctx context.Context, site string, table *ccd.Table, entries []ccd.Entry) (others []ccd.Entry, err error) {
	if table.Source.HasMask && table.Source.MaskKey == nil {
		// The digests leave masked columns out, and the row may have been corrected in one.
		return entries, nil
	}
	stored := map[string]bool{}
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var id string
		err := rows.Scan(&id)
		stored[id] = true
		return err
	}, "SELECT digest FROM ccdgen_reject WHERE site = ? AND table_name = ?", site, table.Name)
	if err != nil || len(stored) == 0 {
		return entries, err
	}
	for _, e := range entries {
		id, err := rejectDigest(table, &e)
		if err != nil {
			return nil, err
		}
		if !stored[string(id)] {
			others = append(others, e)
		}
	}
	return others, nil
}

func (t *tx) DropReject(ctx context.Context, id int64) error {
	_, err := t.change(ctx, "DELETE FROM ccdgen_reject WHERE id = ? AND site = ?", id, t.site)
	return err
}

// Reject is a change that could not be applied.
type Reject struct {
	ID         int64     `json:"id"`
	Site       string    `json:"site"`
	Table      string    `json:"table"`
	RejectedAt time.Time `json:"rejected_at"`
	Column     string    `json:"column,omitempty"`
	Reason     string    `json:"reason"`
}

// Rejects lists every reject, oldest first.
func (s *Store) Rejects(ctx context.Context) (rejects []Reject, err error) {
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var r Reject
		err := rows.Scan(&r.ID, &r.Site, &r.Table, moment{&r.RejectedAt}, &r.Column, &r.Reason)
		r.RejectedAt = r.RejectedAt.UTC().Round(time.Second)
		rejects = append(rejects, r)
		return err
	}, "SELECT id, site, table_name, "+age("rejected_at")+", column_name, reason FROM ccdgen_reject ORDER BY id")
	return rejects, err
}

// EachReject calls each with the rejects of a site's table, oldest first. They have no time.
func (s *Store) EachReject(ctx context.Context, site, table string, each func(Reject, *StoredEntry)) error {
	return eachRow(ctx, s.db, func(rows *sql.Rows) error {
		r := Reject{Site: site, Table: table}
		var text []byte
		if err := rows.Scan(&r.ID, &r.Column, &r.Reason, &text); err != nil {
			return err
		}
		var e StoredEntry
		if err := json.Unmarshal(text, &e); err != nil {
			return err
		}
		each(r, &e)
		return nil
	}, "SELECT id, column_name, reason, entry FROM ccdgen_reject WHERE site = ? AND table_name = ? ORDER BY id", site, table)
}

// RejectedEntry reads the change of a reject. It is nil if there is no such reject.
func (s *Store) RejectedEntry(ctx context.Context, id int64) (e *StoredEntry, err error) {
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var text []byte
		if err := rows.Scan(&text); err != nil {
			return err
		}
		return json.Unmarshal(text, &e)
	}, "SELECT entry FROM ccdgen_reject WHERE id = ?", id)
	return e, err
}

// Discard removes a reject for good.
func (s *Store) Discard(ctx context.Context, id int64) error {
	return s.exec(ctx, "DELETE FROM ccdgen_reject WHERE id = ?", id)
}

// Keys gives the source keys of the change. It gives false if the table's key has changed since.
func (e *StoredEntry) Keys(t *ccd.Table) (keys []value.Image, ok bool) {
	positions := t.Source.KeyColumns()
	for i, at := range positions {
		if positions[i] = slices.Index(e.Columns, t.Source.Columns[at].Name); positions[i] < 0 {
			return nil, false
		}
	}
	for _, image := range []value.Image{e.Before, e.After} {
		if image != nil {
			keys = append(keys, ccd.Pick(nil, image, positions))
		}
	}
	return keys, true
}

// PurgeRejects removes a site's rejects, which hold its rows' values.
func (s *Store) PurgeRejects(ctx context.Context, site string) error {
	return s.exec(ctx, "DELETE FROM ccdgen_reject WHERE site = ?", site)
}
