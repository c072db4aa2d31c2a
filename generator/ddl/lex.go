package ddl

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	word                // a keyword or an ordinary name, in upper case
	delimited           // a name that stood in double quotes
	literal             // a string, without its quotes
	number
	symbol
	undecoded // a byte that is no text, or a delimited name that holds one
)

type token struct {
	text  string
	line  int32
	kind  tokenKind
	first bool // on its line
}

func (t token) is(text string) bool { return (t.kind == word || t.kind == symbol) && t.text == text }
func (t token) isName() bool        { return t.kind == word || t.kind == delimited }

func (t token) String() string {
	switch t.kind {
	case endOfText:
		return "the end of the statement"
	case literal:
		return "a string"
	}
	return fmt.Sprintf("%.40q", t.text)
}

// place is a line of a file. A statement that was given as text has no file.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.file == "" {
		return fmt.Sprintf("line %d", p.line)
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: "+format, append([]any{p}, args...)...)
}

type lexer struct {
	place
	rest   string
	tokens []token
	// terminator is what --#SET TERMINATOR has chosen. It counts only at the end of a line,
	// because # and @ are letters too.
	terminator string
}

var (
	numberPattern     = regexp.MustCompile(`^(\d+(\.\d*)?|\.\d+)([Ee][-+]?\d+)?`)
	terminatorPattern = regexp.MustCompile(`^--(?i)#SET\s+TERMINATOR\s+(\S+)`)
	clPattern         = regexp.MustCompile(`^(?i)CL[ \t]*:`)
)

// lex splits SQL, whose lines end in \n, into tokens. With an error, it gives those before it.
func lex(start place, text string) ([]token, error) {
	l := &lexer{place: start, rest: text}
	for l.rest != "" {
		if err := l.step(); err != nil {
			return l.tokens, err
		}
	}
	return l.tokens, nil
}

func (l *lexer) step() error {
	r, size := utf8.DecodeRuneInString(l.rest)
	switch {
	case unicode.IsSpace(r), r == '\ufeff', unicode.IsControl(r): // joined files hold byte-order marks, and old ones colour bytes and Ctrl-Z
		l.skip(size)
	case strings.HasPrefix(l.rest, "--"):
		line, _, _ := strings.Cut(l.rest, "\n")
		if m := terminatorPattern.FindStringSubmatch(line); m != nil {
			l.terminator = m[1]
		}
		l.skip(len(line))
	case l.atTerminator(l.rest):
		l.emit(symbol, ";", len(l.terminator))
	case strings.HasPrefix(l.rest, "/*"):
		return l.comment()
	case r == '\'':
		return l.quoted(literal, "string")
	case r == '"':
		return l.quoted(delimited, "name")
	case r == utf8.RuneError:
		l.emit(undecoded, l.rest[:size], size)
	case (r == 'C' || r == 'c') && l.atStart() && clPattern.MatchString(l.rest):
		l.command()
	case (r == '.' || r >= '0' && r <= '9') && numberPattern.MatchString(l.rest):
		n := numberPattern.FindString(l.rest)
		l.emit(number, n, len(n))
	case inName(r):
		name := leadingName(l.rest)
		if n := len(name) - len(l.terminator); n > 0 && l.atTerminator(l.rest[n:]) {
			name = name[:n]
		}
		l.emit(word, strings.ToUpper(name), len(name))
	default:
		l.emit(symbol, l.rest[:size], size)
	}
	return nil
}

func (l *lexer) atTerminator(text string) bool {
	after, found := strings.CutPrefix(text, l.terminator)
	if l.terminator == "" || !found {
		return false
	}
	after = strings.TrimLeft(after, " \t")
	return after == "" || after[0] == '\n'
}

// inName allows what $, # and @ turn into under the national code pages.
func inName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$#@£§¥", r)
}

func leadingName(s string) string { return s[:len(s)-len(strings.TrimLeftFunc(s, inName))] }

func (l *lexer) atStart() bool { return len(l.tokens) == 0 || l.tokens[len(l.tokens)-1].is(";") }

func (l *lexer) skip(n int) {
	l.line += strings.Count(l.rest[:n], "\n")
	l.rest = l.rest[n:]
}

func (l *lexer) emit(kind tokenKind, text string, n int) {
	first := len(l.tokens) == 0 || int(l.tokens[len(l.tokens)-1].line) < l.line
	l.tokens = append(l.tokens, token{text, int32(l.line), kind, first})
	l.skip(n)
}

func (l *lexer) comment() error {
	for i, depth := 0, 0; i+1 < len(l.rest); i++ {
		switch l.rest[i : i+2] {
		case "/*":
			if depth++; depth > maxDepth {
				return l.errorf("comments are nested more than %d deep", maxDepth)
			}
			i++
		case "*/":
			if depth--; depth == 0 {
				l.skip(i + 2)
				return nil
			}
			i++
		}
	}
	return l.errorf("the comment that starts here is never closed; comments nest, so each /* needs a */")
}

func (l *lexer) quoted(kind tokenKind, what string) error {
	text, n, ok := unquote(l.rest)
	switch {
	case !ok:
		return l.errorf("the %s that starts here has no closing %c", what, l.rest[0])
	case kind == delimited && !isText(text):
		kind = undecoded
	case kind == delimited:
		text = strings.TrimRight(text, " ")
	}
	l.emit(kind, text, n)
	return nil
}

// unquote reads the quoted text that s starts with, in which a doubled quote
// stands for one. It gives the number of bytes read.
func unquote(s string) (text string, n int, ok bool) {
	quote := s[:1]
	for n = 1; ; n++ {
		i := strings.Index(s[n:], quote)
		if i < 0 {
			return "", 0, false
		}
		if n += i + 1; !strings.HasPrefix(s[n:], quote) {
			return strings.ReplaceAll(s[1:n-1], quote+quote, quote), n, true
		}
	}
}

// command skips a CL command, which is not SQL: *LIBL/*ALL opens no comment.
// Without a semicolon, it ends where a line starts a statement.
func (l *lexer) command() {
	inString := false
	for i := range len(l.rest) {
		switch c := l.rest[i]; {
		case c == '\'':
			inString = !inString
		case c == ';' && !inString:
			l.skip(i)
			return
		case c == '\n':
			next := strings.TrimLeft(l.rest[i+1:], " \t")
			if verbs[strings.ToUpper(leadingName(next))] || strings.HasPrefix(next, "--") || strings.HasPrefix(next, "/*") {
				l.skip(i)
				return
			}
		}
	}
	l.skip(len(l.rest))
}
