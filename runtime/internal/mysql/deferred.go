package mysql

import (
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// A part of a shared transaction may leave its last statements until the commit, where
// the rows of all parts go by one. If that fails, so does the whole, and no row is blamed.

const (
	deferredPerStatement = 250
	deferredBytes        = 512 << 10
)

// deferredRows is a statement's list. Each row has a literal for each marker.
type deferredRows struct {
	statement *ccd.Statement
	rows      [][]string
}

// Defers reports whether Defer takes a statement, which needs all its values to be in its list.
func (t *tx) Defers(s *ccd.Statement) bool {
	if !t.defers {
		return false
	}
	onlyList := true
	s.Append(nil, &ccd.Filling{Value: func(text []byte, _, _ int) []byte {
		onlyList = false
		return text
	}}, 0, 0)
	return onlyList
}

// Defer runs the statement before the part's next one on the shop's tables, or else at the commit.
func (t *tx) Defer(s *ccd.Statement, rows [][]string) {
	t.deferred = append(t.deferred, deferredRows{s, rows})
}

// onShop is writer.onShop, after what the part has deferred.
func (t *tx) onShop(ctx context.Context, statement func() error) error {
	deferred := t.deferred
	t.deferred = nil
	if err := t.sql.writeDeferred(ctx, deferred); err != nil {
		t.sql.lost = &ccd.Problem{Class: ccd.Retry, What: "a shared transaction has failed", Err: err}
		return t.sql.lost
	}
	return t.sql.onShop(statement)
}

// writeDeferred joins the lists of each statement, and keeps their order.
func (w *writer) writeDeferred(ctx context.Context, all []deferredRows) error {
	var statements []*ccd.Statement
	lists := map[*ccd.Statement][][]string{}
	for _, d := range all {
		if lists[d.statement] == nil {
			statements = append(statements, d.statement)
		}
		lists[d.statement] = append(lists[d.statement], d.rows...)
	}
	for _, s := range statements {
		if err := w.writeList(ctx, s, lists[s]); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) writeList(ctx context.Context, s *ccd.Statement, rows [][]string) error {
	filling := &ccd.Filling{
		MaxBytes: min(w.store.maxStatement, deferredBytes),
		Value:    func(text []byte, marker, item int) []byte { return append(text, rows[item][marker]...) },
	}
	var text []byte
	for next := 0; next < len(rows); {
		text, next = s.Append(text[:0], filling, next, min(len(rows), next+deferredPerStatement))
		err := w.onShop(func() error {
			_, err := w.ExecContext(ctx, string(text))
			return err
		})
		if err != nil {
			return classify(err)
		}
	}
	return nil
}
