package ddl

import (
	"errors"
	"fmt"
)

// Warning is something in a file that was passed over or assumed.
type Warning struct {
	Reason Reason
	// Table is the name of the table that it is about, without its library, if that is known.
	Table string
	// Text starts with the file and, where there is one, the line.
	Text string
}

// Reason sorts warnings for a summary.
type Reason int

// The reasons, the gravest first.
const (
	// Unreadable is a member or a statement that is left out for a fault in it.
	Unreadable Reason = iota
	// NotUTF8 is one that is left out for want of Reader.Encoding.
	NotUTF8
	// Incomplete is a table that is left out because the source does not give all of its columns.
	Incomplete
	// DefinedTwice is a definition that gave way to another.
	DefinedTwice
	// ByWords is a member that is out of the columns of DDS, and was read by the order of its words.
	ByWords
	// Remark loses no table.
	Remark
	// LabelNotUTF8 is a file whose labels need Reader.Encoding.
	LabelNotUTF8
)

const nameEncoding = `name the file's encoding with --encoding, or with "encoding" in the config, as in windows-1252`

var errNotUTF8 = errors.New("the text is not UTF-8; " + nameEncoding)

func reasonOf(err error) Reason {
	if errors.Is(err, errNotUTF8) {
		return NotUTF8
	}
	if _, missing := errors.AsType[missingTable](err); missing {
		return Incomplete
	}
	return Unreadable
}

func (s *schema) warn(reason Reason, err error) {
	s.warnings = append(s.warnings, Warning{reason, s.subject, err.Error()})
}

func (s *schema) warnf(at place, format string, args ...any) {
	s.warn(Remark, at.errorf(format, args...))
}

// fail reports a fault in a file. If the file was found in a folder, the others
// go on, and lost says what the fault has cost.
func (s *schema) fail(path string, err error, lost string) {
	if !s.found[path] {
		s.errs = append(s.errs, err)
		return
	}
	s.warn(reasonOf(err), fmt.Errorf("%w; %s", err, lost))
}

// readable gives a label, or nothing if some of its bytes are not text.
func (s *schema) readable(at place, label string) string {
	if isText(label) {
		return label
	}
	if !s.badLabels[at.file] {
		s.badLabels[at.file] = true
		s.warn(LabelNotUTF8, at.errorf("labels that are not UTF-8 are dropped; to keep them, %s", nameEncoding))
	}
	return ""
}
