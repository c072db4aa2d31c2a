package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Error is a fault in the records. It holds no value of theirs.
type Error struct {
	// Line is where the record starts.
	Line                 int
	Column, What, Remedy string
}

// Error gives the line and the fault.
func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.What) }

const (
	original = "Put the file in place as its formatter wrote it"
	cutShort = "Copy the file again. If it is whole, correct the line"
)

// scanner splits bytes into records, and those into fields.
type scanner struct {
	Dialect
	in *bufio.Reader
	// most is the number of fields that are kept. Any more are only counted.
	most int
	// line is the one being read, and first the one on which the record starts.
	line, first int

	text   []byte
	fields []field
	count  int
	size   int
	// breaks has a bit for each kind of line end that stands unescaped in a value.
	breaks lineEnd
}

type field struct {
	end  int
	null bool
}

type lineEnd uint8

const (
	lf lineEnd = 1 << iota
	cr
	crlf
)

func (s *scanner) fault(what, remedy string) *Error {
	return &Error{Line: s.first, What: what, Remedy: remedy}
}

// next gives the fields of the next record, or io.EOF. It passes over empty lines.
func (s *scanner) next() ([]value.Cell, error) {
	s.text, s.fields, s.count, s.size, s.breaks = s.text[:0], s.fields[:0], 0, 0, 0
	for {
		s.first = s.line
		b, err := s.in.ReadByte()
		if err != nil {
			return nil, err
		}
		if s.endLine(b) == 0 {
			_ = s.in.UnreadByte() // a byte has just been read
			break
		}
	}
	for {
		after, err := s.field()
		if errors.Is(err, io.EOF) {
			return nil, s.fault("the last record has no line end, so the file may be cut", "Copy the file again. If it is whole, add the line end")
		}
		if err != nil {
			return nil, err
		}
		if end := s.endLine(after); end != 0 {
			return s.cells(), s.checkBreaks(end)
		}
	}
}

// endLine gives the kind of line end that starts with b, if any, and reads the rest of it.
func (s *scanner) endLine(b byte) lineEnd {
	if b != '\n' && b != '\r' {
		return 0
	}
	if s.line++; b == '\n' {
		return lf
	}
	if s.skip('\n') {
		return crlf
	}
	return cr
}

// skip reads the next byte if it is b. An error is met again by the next read.
func (s *scanner) skip(b byte) bool {
	if next, _ := s.in.Peek(1); len(next) == 0 || next[0] != b {
		return false
	}
	_, _ = s.in.Discard(1)
	return true
}

// checkBreaks refuses what a tool that changes line ends may have done to values.
func (s *scanner) checkBreaks(end lineEnd) error {
	own := lf
	if s.CRLF {
		own = crlf
	}
	if end != own && s.breaks&end != 0 {
		return s.fault("a value holds a line break, and the line ends are not the dialect's, so it may have been changed with them",
			original+", or set line_end to what that writes")
	}
	return nil
}

func (s *scanner) read() (byte, error) {
	if s.size++; s.size > MaxBytes {
		return 0, s.fault(fmt.Sprintf("the record is over the limit of %d MiB", MaxBytes>>20), "See that no closing quote is missing")
	}
	return s.in.ReadByte()
}

func (s *scanner) ends(b byte) bool { return b == s.Delimiter || b == '\n' || b == '\r' }

// field reads one field, and gives the byte after it.
func (s *scanner) field() (after byte, err error) {
	s.count++
	start, null := len(s.text), false
	if after, err = s.read(); err == nil && after == s.Quote {
		after, err = s.quoted()
	} else if err == nil {
		for ; err == nil && !s.ends(after); after, err = s.read() {
			s.text = append(s.text, after)
		}
		bare := s.text[start:]
		if null = string(bare) == s.Null; err == nil && !null && !s.Unquoted {
			err = s.unquoted(bare)
		}
	}
	if null || s.count > s.most {
		s.text = s.text[:start]
	}
	if s.count <= s.most {
		s.fields = append(s.fields, field{len(s.text), null})
	}
	return after, err
}

func (s *scanner) unquoted(bare []byte) error {
	switch {
	case bytes.IndexByte(bare, 0) >= 0:
		return s.fault("the file is not UTF-8 text", original)
	case s.count == 1 && len(bytes.TrimSpace(bare)) == 0:
		return s.fault("the line has blanks or nothing where DM_TIMESTAMP should be", "Remove the line")
	}
	return s.fault(fmt.Sprintf("field %d has no quotes. A spreadsheet drops them, and with them leading zeros and the difference between NULL and empty text", s.count),
		original+", with no header. If that writes no quotes, set unquoted")
}

// quoted reads a value whose opening quote has been read.
func (s *scanner) quoted() (after byte, err error) {
	for {
		b, err := s.read()
		switch {
		case errors.Is(err, io.EOF):
			return 0, s.fault(fmt.Sprintf("the file ends inside field %d, so it is cut or lacks a quote", s.count), cutShort)
		case err != nil:
			return 0, err
		case b == '\\' && s.Escape == Backslash:
			if b, err = s.escaped(); err != nil {
				return 0, err
			}
		case b == '\n' || b == '\r':
			end := s.endLine(b)
			if s.breaks |= end; end == crlf {
				s.text, b, s.size = append(s.text, b), '\n', s.size+1
			}
		case b != s.Quote:
		case s.Escape == Doubled && s.skip(s.Quote):
			s.size++
		case s.Escape == Unescaped && !s.closes():
		default:
			if after, err = s.read(); err == nil && !s.ends(after) {
				err = s.strayQuote(after)
			}
			return after, err
		}
		s.text = append(s.text, b)
	}
}

func (s *scanner) strayQuote(after byte) error {
	if s.count == 1 && strings.IndexByte(",;|\t", after) >= 0 {
		return s.fault(fmt.Sprintf("the fields are separated by %q, and not by %q", after, s.Delimiter), original+", or set delimiter")
	}
	return s.fault(fmt.Sprintf("field %d goes on after a quote, where a delimiter or the line end should be", s.count),
		"Correct the line. If the formatter leaves quotes in values as they are, set escape: none")
}

func (s *scanner) escaped() (byte, error) {
	b, err := s.read()
	if i := strings.IndexByte("nrt", b); i >= 0 {
		return "\n\r\t"[i], err
	}
	if err == nil && b != '\\' && b != s.Quote && b != s.Delimiter {
		err = s.fault(fmt.Sprintf("field %d has a backslash that escapes nothing", s.count), "Correct the line, or the setting escape")
	}
	return b, err
}

// closes reports whether the unescaped quote that has just been read ends its
// value. If it only seems to, the record has too many fields or too few.
func (s *scanner) closes() bool {
	for n := 1; ; n++ {
		ahead, _ := s.in.Peek(n)
		if len(ahead) < n {
			return true
		}
		switch b := ahead[n-1]; {
		case b == '\n' || b == '\r':
			return true
		case b != s.Delimiter:
			return n > 1 && (b == s.Quote || s.Unquoted || s.Null != "" && b == s.Null[0])
		}
	}
}

// cells share one string, which is one allocation.
func (s *scanner) cells() []value.Cell {
	text, cells, start := string(s.text), make([]value.Cell, len(s.fields)), 0
	for i, f := range s.fields {
		cells[i], start = value.Cell{Text: text[start:f.end], Null: f.null}, f.end
	}
	return cells
}
