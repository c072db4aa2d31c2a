package record

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Writer writes changes so that a Reader of the same dialect gives them back.
type Writer struct {
	dialect Dialect
	columns []Column
	out     *bufio.Writer
	escaper *strings.Replacer
	line    []byte
	records int64
}

// NewWriter makes a Writer, which has to be flushed.
func NewWriter(out io.Writer, d Dialect, columns []Column) *Writer {
	w := &Writer{dialect: d.complete(), columns: columns, out: bufio.NewWriter(out)}
	quote := string(w.dialect.Quote)
	if w.escaper = strings.NewReplacer(quote, quote+quote); d.Escape == Backslash {
		w.escaper = strings.NewReplacer(quote, `\`+quote, `\`, `\\`, "\n", `\n`, "\r", `\r`)
	}
	return w
}

// Records counts the records that have been written.
func (w *Writer) Records() int64 { return w.records }

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

// Write writes one change. A refresh is written as an insert. After an error
// the output is not fit to use.
func (w *Writer) Write(e *ccd.Entry) error {
	multiple := w.dialect.Form == Multiple
	switch insert := e.Op == ccd.Insert || e.Op == ccd.Refresh; {
	case insert && multiple:
		return w.record(e, "I", e.After)
	case insert:
		return w.record(e, "I", nil, e.After)
	case e.Op == ccd.Delete && multiple:
		return w.record(e, "D", e.Before)
	case e.Op == ccd.Delete:
		return w.record(e, "D", e.Before, nil)
	case e.Op == ccd.Update && multiple:
		return cmp.Or(w.record(e, "B", e.Before), w.record(e, "A", e.After))
	case e.Op == ccd.Update:
		return w.record(e, "U", e.Before, e.After)
	}
	return fmt.Errorf("a change of kind %q has no record", e.Op)
}

func (w *Writer) record(e *ccd.Entry, kind string, images ...value.Image) error {
	origin := cmp.Or(e.Origin, &ccd.Origin{})
	cells := []value.Cell{{Text: e.At.String()}, {Text: cmp.Or(origin.Transaction, "0")}, {Text: kind}, {Text: origin.User}}
	for _, image := range images {
		for _, c := range w.columns {
			cell := value.Cell{Null: true}
			if len(image) > 0 && c.Kind != Skipped {
				cell, image = image[0], image[1:]
			}
			switch {
			case c.Kind == Binary && w.dialect.Binary == Hex:
				cell.Text = hex.EncodeToString([]byte(cell.Text))
			case c.Kind == Binary && w.dialect.Binary == Base64:
				cell.Text = base64.StdEncoding.EncodeToString([]byte(cell.Text))
			}
			cells = append(cells, cell)
		}
	}
	d := w.dialect
	w.line = w.line[:0]
	for _, cell := range cells {
		switch {
		case cell.Null:
			w.line = append(w.line, d.Null...)
		case d.Escape == Unescaped && strings.IndexByte(cell.Text, d.Quote) >= 0:
			return errors.New("a value holds a quote, which the dialect cannot escape")
		default:
			w.line = append(append(append(w.line, d.Quote), w.escaper.Replace(cell.Text)...), d.Quote)
		}
		w.line = append(w.line, d.Delimiter)
	}
	if len(w.line) > MaxBytes {
		return fmt.Errorf("a record is over the limit of %d MiB", MaxBytes>>20)
	}
	w.records++
	_, err := w.out.Write(append(w.line[:len(w.line)-1], d.lineEnd()...))
	return err
}
