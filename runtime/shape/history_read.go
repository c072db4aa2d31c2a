package shape

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Recorded is a row of a history.
type Recorded struct {
	ID int64
	// Entry's images hold the mapped columns, in MySQL's text. A lone image is a delete or an insert.
	ccd.Entry
}

// SourceFields gives h.Fields to a caller that knows neither K nor R.
func (h *History[K, R]) SourceFields() []string { return h.Fields }

// LastID gives the greatest id of a site's rows, or 0.
func (h *History[K, R]) LastID(ctx context.Context, target ccd.Reader, site *ccd.Site) (id int64, err error) {
	return lastID(ctx, h.Last, target, site)
}

func lastID(ctx context.Context, selectLast *ccd.Statement, target ccd.Reader, site *ccd.Site) (id int64, err error) {
	err = target.Query(ctx, fillSelect(selectLast, site, 0, 0), func(cells value.Image) (err error) {
		id, err = strconv.ParseInt(cells[0].Text, 10, 64)
		return err
	})
	return id, err
}

// Read gives up to limit of a site's rows after an id, in order.
func (h *History[K, R]) Read(ctx context.Context, target ccd.Reader, site *ccd.Site, after int64, limit int) (rows []Recorded, err error) {
	return readParts(ctx, h.Parts, target, site, after, limit)
}

func readParts(ctx context.Context, parts []HistoryPart, target ccd.Reader, site *ccd.Site, after int64, limit int) (rows []Recorded, err error) {
	for i, part := range parts {
		var found []value.Image
		err := target.Query(ctx, fillSelect(part.Select, site, after, limit), func(cells value.Image) error {
			found = append(found, cells)
			return nil
		})
		if err != nil {
			return nil, err
		}
		if i == 0 {
			if rows, err = startRows(found); err != nil {
				return nil, err
			}
			limit = len(rows)
		}
		for at := range rows {
			row := &rows[at]
			if at == len(found) || found[at][0].Text != strconv.FormatInt(row.ID, 10) {
				return nil, &ccd.Problem{
					Class:  ccd.Data,
					What:   fmt.Sprintf("the tables of the history disagree on whether there is a DM_ID %d", row.ID),
					Remedy: "Restore the rows that one of them lacks, or archive the same rows from all of them",
				}
			}
			for pair := range slices.Chunk(found[at][1:], 2) {
				row.Before, row.After = append(row.Before, pair[0]), append(row.After, pair[1])
			}
		}
	}
	return rows, nil
}

// startRows takes out of the first part's rows what only they have.
func startRows(found []value.Image) (rows []Recorded, err error) {
	ops := map[string]ccd.Op{inserted: ccd.Insert, loneAfter: ccd.Insert, updated: ccd.Update, deleted: ccd.Delete, loneBefore: ccd.Delete}
	rows = make([]Recorded, len(found))
	for i, cells := range found {
		row := &rows[i]
		if row.ID, err = strconv.ParseInt(cells[0].Text, 10, 64); err == nil && !cells[1].Null {
			row.At, err = value.ParseTimestamp(cells[1].Text)
		}
		if err != nil {
			return nil, err
		}
		row.Op, row.Origin = ops[cells[3].Text], &ccd.Origin{Transaction: cells[2].Text, User: cells[4].Text}
		found[i] = slices.Delete(cells, 1, 5)
	}
	return rows, nil
}

func fillSelect(s *ccd.Statement, site *ccd.Site, id int64, limit int) []byte {
	text, _ := s.Append(nil, &ccd.Filling{Value: func(text []byte, marker, _ int) []byte {
		switch s.Markers()[marker] {
		case "id":
			return strconv.AppendInt(text, id, 10)
		case "limit":
			return strconv.AppendInt(text, int64(limit), 10)
		}
		return append(text, site.Literal...)
	}}, 0, 1)
	return text
}
