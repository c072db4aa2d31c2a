package main

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

const (
	articleName = "the article's job"
	inlineName  = "the job, with a subquery"
	// articleCommit is the rows in one of its transactions.
	articleCommit = 2000
)

// article is a reconstruction of the hand-built job's apply: one job at a time,
// a prepared statement a row.
func (l *lab) article(w *work) runner { return l.articleBy(articleName, w, applyByRow) }

func (l *lab) articleBy(name string, w *work, apply applier) runner {
	return runner{name, func(ctx context.Context) (func() error, error) {
		return func() error {
			for _, s := range w.streams {
				if err := apply(ctx, l.db, s.site, s.table, s.changes); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}
}

func applyByRow(ctx context.Context, db *sql.DB, site int, table string, changes []change) error {
	texts := map[ccd.Op]string{
		ccd.Insert: "INSERT INTO " + table + " (" + columns + ", site_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		ccd.Update: "UPDATE " + table + " SET " + strings.ReplaceAll(columns, ",", " = ?,") + " = ? WHERE site_id = ? AND sku = ?",
		ccd.Delete: "DELETE FROM " + table + " WHERE site_id = ? AND sku = ?",
	}
	return inCommits(ctx, db, changes, func(tx *preparedTx, c change) error {
		return tx.exec(ctx, texts[c.op], c.arguments(site))
	})
}

// arguments are the new row, the site and the old key.
func (c change) arguments(site int) (values []any) {
	if c.after != nil {
		values = c.after.values()
	}
	values = append(values, site)
	if c.before != nil {
		values = append(values, c.before[0])
	}
	return values
}

// inCommits writes each change, in the job's transactions.
func inCommits(ctx context.Context, db *sql.DB, changes []change, write func(*preparedTx, change) error) error {
	for some := range slices.Chunk(changes, articleCommit) {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		prepared := &preparedTx{tx, map[string]*sql.Stmt{}}
		for _, c := range some {
			if err := write(prepared, c); err != nil {
				return errors.Join(err, tx.Rollback())
			}
		}
		if err := tx.Commit(); err != nil {
			return err
		}
	}
	return nil
}

// preparedTx prepares each text once.
type preparedTx struct {
	tx     *sql.Tx
	byText map[string]*sql.Stmt
}

func (p *preparedTx) statement(ctx context.Context, text string) (_ *sql.Stmt, err error) {
	if p.byText[text] == nil {
		p.byText[text], err = p.tx.PrepareContext(ctx, text)
	}
	return p.byText[text], err
}

func (p *preparedTx) exec(ctx context.Context, text string, arguments []any) error {
	statement, err := p.statement(ctx, text)
	if err == nil {
		_, err = statement.ExecContext(ctx, arguments...)
	}
	return err
}
