package ibmi

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Unwrap turns the cells that a statement selected for columns of t, or for a
// change table's copies of them, into those of an image.
func Unwrap(t *ccd.SourceTable, lacks []string, columns []ccd.Column, image value.Image) error {
	for i := range columns {
		switch column, cell := &columns[i], &image[i]; {
		case cell.Null && column.MarksNull:
			*cell = value.Cell{Text: value.Unconverted}
		case cell.Null:
		case column.MarksNull && strings.TrimRight(cell.Text, " ") == "NULL":
			*cell = value.Cell{Null: true}
		case column.Wire == ccd.Text:
			if err := unwrapText(column, cell); err != nil {
				return err
			}
			if len(lacks) > 0 && strings.HasSuffix(cell.Text, " ") && slices.Contains(lacks, padded(t, copiedField(*column))) {
				cell.Text = strings.TrimRight(cell.Text, " ")
			}
		case column.Wire == ccd.Plain && strings.HasPrefix(cell.Text, "x"):
			cell.Text = invalidNumber(strings.TrimRight(cell.Text[1:], " "))
		}
	}
	return nil
}

// KeyOf gives the columns of a table's key, in its order.
func KeyOf(t *ccd.SourceTable) (columns []ccd.Column) {
	for _, at := range t.KeyColumns() {
		columns = append(columns, t.Columns[at])
	}
	return columns
}

// unwrapText takes the closing full stop off a text.
func unwrapText(column *ccd.Column, cell *value.Cell) error {
	var whole bool
	if cell.Text, whole = strings.CutSuffix(cell.Text, "."); !whole {
		return &ccd.Problem{
			Class:  ccd.Schema,
			Column: column.Name,
			What:   "the driver cut a text value short",
			Remedy: "Check the connection's code page and the column's CCSID, and that the value holds no zero byte",
		}
	}
	// The value of a widened column, cut by our cast just after blanks,
	// would lose them as pad and pass for a shorter one.
	if len(cell.Text) > column.Length && strings.HasSuffix(cell.Text, " ") && utf8.RuneCountInString(cell.Text) > column.Length {
		return &ccd.Problem{Class: ccd.Data, Column: column.Name, What: "a value is longer than its declared length", Remedy: remedy.Regenerate}
	}
	return nil
}

// invalidNumber gives the cell of a packed or zoned field that holds no number, as
// the journal's decoder does: a blank for the column's blank rule, or else its bytes.
func invalidNumber(hex string) string {
	if strings.ReplaceAll(hex, "40", "") == "" {
		return " "
	}
	return "x'" + hex + "'"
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

// Identity tells one key or row from another, as the source spells them. NULL differs from any text.
func Identity(image value.Image) string {
	var text []byte
	for _, cell := range image {
		if !cell.Null {
			text = strconv.AppendInt(text, int64(len(cell.Text)), 10)
		}
		text = append(append(text, ':'), cell.Text...)
	}
	return string(text)
}
