package ibmi

import (
	"context"
	"strconv"
	"strings"
	"unicode/utf8"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Unwrap takes the closing full stop off each text cell of an image.
func Unwrap(columns []ccd.Column, image value.Image) error {
	for i := range columns {
		if cell := &image[i]; columns[i].Wire == ccd.Text && !cell.Null {
			var whole bool
			if cell.Text, whole = strings.CutSuffix(cell.Text, "."); !whole {
				return &ccd.Problem{
					Class:  ccd.Schema,
					Column: columns[i].Name,
					What:   "the driver cut a text value short",
					Remedy: "Check the connection's code page and the column's CCSID, and that the value holds no zero byte",
				}
			}
			// The value of a widened column, cut by our cast just after blanks,
			// would lose them as pad and pass for a shorter one.
			if length := columns[i].Length; len(cell.Text) > length && strings.HasSuffix(cell.Text, " ") && utf8.RuneCountInString(cell.Text) > length {
				return &ccd.Problem{Class: ccd.Data, Column: columns[i].Name, What: "a value is longer than its declared length", Remedy: remedy.Regenerate}
			}
		}
	}
	return nil
}

// Images runs a statement that selects a table's images.
func Images(ctx context.Context, src ccd.Source, t *ccd.Table, s *ccd.Statement, args ccd.Args, each func(value.Image) error) error {
	return src.Query(ctx, s, args, func(image value.Image) error {
		if err := Unwrap(t.Source.Columns, image); err != nil {
			return err
		}
		return each(image)
	})
}

// Row runs a statement that selects one row.
func Row(ctx context.Context, src ccd.Source, s *ccd.Statement, args ccd.Args) (row value.Image, err error) {
	err = src.Query(ctx, s, args, func(image value.Image) error {
		row = image
		return nil
	})
	if err == nil && row == nil {
		err = &ccd.Problem{Class: ccd.Retry, What: s.Name + " gave no row"}
	}
	return row, err
}

// Count runs a statement that selects one number.
func Count(ctx context.Context, src ccd.Source, s *ccd.Statement) (int64, error) {
	row, err := Row(ctx, src, s, ccd.Args{})
	if err != nil {
		return 0, err
	}
	return Number(row[0])
}

// Number reads a count, an RRN or a sequence number.
func Number(cell value.Cell) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimRight(strings.TrimSpace(cell.Text), ".,"), 10, 64)
	if err != nil {
		return 0, &ccd.Problem{Class: ccd.Schema, What: "a count or a sequence is not a whole number", Remedy: "Make the sequence column a BIGINT identity column"}
	}
	return n, nil
}
