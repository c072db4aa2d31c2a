package record

import (
	"bufio"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Reader reads the changes of one table, and holds one of them at a time.
type Reader struct {
	scanner scanner
	columns []Column
	records int64
}

// NewReader reads UTF-8 or, after a byte-order mark, UTF-16.
func NewReader(in io.Reader, d Dialect, columns []Column) *Reader {
	text := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), 64<<10)
	return &Reader{columns: columns, scanner: scanner{Dialect: d.complete(), in: text, most: leading + 2*len(columns), line: 1}}
}

// Records counts the records that have been read.
func (r *Reader) Records() int64 { return r.records }

// Line is the number of the line that the Reader has got to.
func (r *Reader) Line() int { return r.scanner.line }

// Read gives the next change, or io.EOF. A fault in the records is an *Error,
// after which the Reader is of no more use.
func (r *Reader) Read() (ccd.Entry, error) {
	e, kind, row, err := r.record()
	if err != nil {
		return e, err
	}
	n := len(r.columns)
	single := len(row) == 2*n
	var before, after, unused []value.Cell
	switch {
	case kind == "I":
		e.Op, unused, after = ccd.Insert, row[:len(row)-n], row[len(row)-n:]
	case kind == "D":
		e.Op, before, unused = ccd.Delete, row[:n], row[n:]
	case kind == "U" && single:
		e.Op, before, after = ccd.Update, row[:n], row[n:]
	case kind == "B" && !single:
		e.Op, before = ccd.Update, row
	case kind == "A" && !single:
		return e, r.scanner.fault("an after image (A) has no before image (B) ahead of it", "Restore the missing line")
	case single:
		return e, r.scanner.fault("DM_OPERATION_TYPE is not I, U or D, as it is in Single Record form", "Correct the line")
	default:
		return e, r.scanner.fault("DM_OPERATION_TYPE is not I, B, A or D, as it is in Multiple Record form", "Correct the line")
	}
	if slices.ContainsFunc(unused, func(c value.Cell) bool { return !c.Null }) {
		return e, r.scanner.fault("the image that an insert or a delete lacks is not all NULL. A tool that puts quotes round every field turns NULL into empty text", original)
	}
	if e.Before, err = r.image(before); err == nil && kind == "B" {
		after, err = r.partner()
	}
	if err == nil {
		e.After, err = r.image(after)
	}
	e.WholeBefore = before != nil
	return e, err
}

// partner reads the after image of the before image that has just been read.
func (r *Reader) partner() ([]value.Cell, error) {
	lone := r.scanner.fault("a before image (B) has no after image (A) behind it", cutShort)
	_, kind, row, err := r.record()
	if errors.Is(err, io.EOF) || err == nil && kind != "A" {
		return nil, lone
	}
	return row, err
}

// maxOrigin is the most characters of DM_TXID and of DM_USER.
const maxOrigin = 128

func (r *Reader) record() (e ccd.Entry, kind string, row []value.Cell, err error) {
	s := &r.scanner
	cells, err := s.next()
	if err == nil {
		err = r.checkCount()
	}
	if err != nil {
		return e, "", nil, err
	}
	r.records++
	if e.At, err = value.ParseTimestamp(cells[0].Text); err != nil {
		return e, "", nil, s.fault("DM_TIMESTAMP is not a timestamp such as 2010-10-20 09:23:56", original+", with no header")
	}
	e.Origin = &ccd.Origin{Transaction: strings.TrimSpace(cells[1].Text), User: strings.TrimRight(cells[3].Text, " "), Line: s.first}
	for _, text := range []string{e.Origin.Transaction, e.Origin.User} {
		if !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxOrigin {
			return e, "", nil, s.fault(fmt.Sprintf("DM_TXID or DM_USER is not UTF-8 text of up to %d characters", maxOrigin), original)
		}
	}
	return e, cells[2].Text, cells[leading:], nil
}

// checkCount holds the record to the form, which the first record settles if the dialect does not.
func (r *Reader) checkCount() error {
	s := &r.scanner
	single, multiple := leading+2*len(r.columns), leading+len(r.columns)
	var wanted string
	switch {
	case s.count == single && s.Form != Multiple:
		s.Form = Single
		return nil
	case s.count == multiple && s.Form != Single:
		s.Form = Multiple
		return nil
	case s.Form == Single:
		wanted = fmt.Sprintf("%d in Single Record form", single)
	case s.Form == Multiple:
		wanted = fmt.Sprintf("%d in Multiple Record form", multiple)
	default:
		wanted = fmt.Sprintf("%d in Single Record form, or %d in Multiple Record form", single, multiple)
	}
	return s.fault(fmt.Sprintf("the record has %d fields, and the table's %d columns make %s", s.count, len(r.columns), wanted),
		"Correct the line. If the table has changed, run ccdgen introspect and ccdgen generate")
}

// image turns fields into cells, in place.
func (r *Reader) image(fields []value.Cell) (value.Image, error) {
	if fields == nil {
		return nil, nil
	}
	image := fields[:0]
	for i, cell := range fields {
		c := r.columns[i]
		var fault *Error
		switch {
		case c.Kind == Skipped:
			continue
		case cell.Null:
		case c.Kind == Binary:
			cell.Text, fault = r.binary(cell.Text)
		case !utf8.ValidString(cell.Text):
			fault = r.scanner.fault("a value is not UTF-8", original+", or save it as UTF-8")
		case c.Kind == Number && strings.ContainsAny(cell.Text, ",Ee"):
			cell.Text, fault = r.number(cell.Text)
		}
		if fault != nil {
			fault.Column = c.Name
			return nil, fault
		}
		image = append(image, cell)
	}
	return image[:len(image):len(image)], nil
}

func (r *Reader) binary(text string) (string, *Error) {
	decode := hex.DecodeString
	switch r.scanner.Binary {
	case Raw:
		return text, nil
	case Base64:
		decode = base64.StdEncoding.DecodeString
	}
	raw, err := decode(text)
	if err != nil {
		return "", r.scanner.fault("a binary value is not in the dialect's encoding", "Set binary to hex, base64 or raw, as the formatter writes it")
	}
	return string(raw), nil
}

// javaDecimal is how BigDecimal prints a very small number, or a round one. A
// spreadsheet's 1.23457E+11 and 1.2E-05, which have lost digits, do not match.
var javaDecimal = regexp.MustCompile(`^(-?)(\d)(?:\.(\d+))?[Ee](-[1-9]\d?|\+?\d)$`)

// number spells out an exponent.
func (r *Reader) number(text string) (string, *Error) {
	m := javaDecimal.FindStringSubmatch(text)
	if m == nil {
		return "", r.scanner.fault("a number has a comma, a letter, or an exponent such as a spreadsheet leaves when it drops digits", original)
	}
	exponent, _ := strconv.Atoi(m[4]) // the pattern has matched
	digits := m[2] + m[3]
	if exponent < 0 {
		return m[1] + "0." + strings.Repeat("0", -exponent-1) + digits, nil
	}
	digits += strings.Repeat("0", max(0, exponent+1-len(digits)))
	return m[1] + strings.TrimSuffix(digits[:exponent+1]+"."+digits[exponent+1:], "."), nil
}
