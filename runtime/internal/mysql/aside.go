package mysql

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"slices"
	"sync"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

var _ knot.Tx = (*tx)(nil)

// Aside implements knot.Tx.
func (t *tx) Aside(ctx context.Context, table string, keys []value.Image) ([]*knot.Aside, error) {
	return t.notesOf(ctx, table, ccd.Waiting, keys)
}

// SetAside implements knot.Tx.
func (t *tx) SetAside(ctx context.Context, table string, keys []*knot.Aside) error {
	notes := make([]storedNote, len(keys))
	for i, a := range keys {
		notes[i] = asideNote(a)
	}
	_, err := t.addNotes(ctx, table, ccd.Waiting, notes)
	return err
}

// asideNote gives what scanNote reads.
func asideNote(a *knot.Aside) storedNote {
	note := plainNote(a.Key)
	if a.From != nil || a.StandIn != nil || a.Moves || a.Postponed || a.Held || a.Deleted || a.Row != nil || a.Sealed != nil {
		note.text, _ = json.Marshal(a) // a cell always marshals
	}
	return note
}

// Unchecked implements knot.Tx. A session whose checks may be off is never used again.
func (t *tx) Unchecked(ctx context.Context, write func() error) error {
	err := t.Exec(ctx, []byte("SET foreign_key_checks = 0"))
	if err == nil {
		err = write()
	}
	if restoreErr := t.Exec(ctx, []byte("SET foreign_key_checks = 1")); restoreErr != nil {
		_ = t.sql.conn.Raw(func(any) error { return driver.ErrBadConn })
		return restoreErr
	}
	return err
}

// Join makes another job's progress row part of the transaction, if that is
// still at the version before p's.
func (t *tx) Join(ctx context.Context, job string, p *ccd.Progress) error {
	other := &tx{store: t.store, sql: t.sql, site: t.site, job: job}
	other.row.Version = p.Version - 1
	t.joined = append(t.joined, other)
	return other.save(ctx, "join", p)
}

// commits counts the transactions of this process that wrote each table.
type commits struct {
	mu    sync.Mutex
	count map[siteTable]int64
}

type siteTable struct{ site, table string }

func (c *commits) add(site string, written []*ccd.Table) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.count == nil {
		c.count = map[siteTable]int64{}
	}
	for _, t := range written {
		if slices.ContainsFunc(t.Target.ForeignKeys, func(k ccd.ForeignKey) bool { return k.Replicated }) {
			c.count[siteTable{"", ""}]++
			c.count[siteTable{"", t.Target.Name}]++
		}
		c.count[siteTable{site, t.Target.Name}]++
	}
}

// Commits counts this process's transactions that wrote a MySQL table for a site.
// For any site, or for any table and site, give "". Those count only tables that a foreign key joins to another of ours.
func (s *Store) Commits(site, table string) int64 {
	s.commits.mu.Lock()
	defer s.commits.mu.Unlock()
	return s.commits.count[siteTable{site, table}]
}
