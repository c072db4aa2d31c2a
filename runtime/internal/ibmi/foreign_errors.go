package ibmi

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// stateInexact is that of a value which a driver gave in a type that may have changed it.
	stateInexact = "07006"
	// stateUntold is that of an error whose driver does not tell it.
	stateUntold = "?????"
)

// siteError is a driver's error in Db2's terms. It does not wrap that, whose text may hold a password or a row value.
type siteError struct {
	state string
	code  int
	text  string
	// ended is a context's error.
	ended error
}

func (e *siteError) Error() string {
	switch {
	case e.state == stateUntold:
		return e.text + " (no SQLSTATE)"
	case e.code == 0:
		return fmt.Sprintf("%s (SQLSTATE %s)", e.text, e.state)
	}
	return fmt.Sprintf("%s (SQLSTATE %s, SQLCODE %d)", e.text, e.state, e.code)
}

func (e *siteError) SQLState() string { return e.state }
func (e *siteError) SQLCode() int     { return e.code }
func (e *siteError) Unwrap() error    { return e.ended }

// StateReader gives the SQLSTATE and the SQLCODE of a driver's error. Either may be zero.
type StateReader = func(error) (state string, code int)

var stateReaders sync.Map // by driver

// RegisterSQLState sets the StateReader of a driver.
func RegisterSQLState(driver string, read StateReader) { stateReaders.Store(driver, read) }

// errorReader makes the errors of one address fit to classify and to show.
type errorReader struct{ driver, dsn string }

func (r errorReader) isOurs() bool { return r.driver == simDriver || r.driver == db2Driver }

var (
	// passwordLength is in IBM's message for a refused sign-on.
	passwordLength = regexp.MustCompile(`(?i),?\s*password length\s*[=:]?\s*\d+`)
	// refusal finds the ids of IBM's messages for one.
	refusal = regexp.MustCompile(`CWBSY\d{4}|SQL?30082|CPF22E[2-5]`)
	// aboutPassword finds one in the words of a driver that tells no state.
	aboutPassword = regexp.MustCompile(`(?i)password\b\s*([^=\s]|$)|authenticat|credential|access denied`)
	// quotation is how a driver shows the piece of a DSN that it could not parse.
	quotation = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|'[^']*'|`[^`]*`")
)

// ofSignOn reads an error that came before any statement, and so quotes no row.
func (r errorReader) ofSignOn(err error) error {
	if _, isRead := errors.AsType[*siteError](err); isRead || err == nil {
		return err
	}
	if r.isOurs() {
		if !passwordLength.MatchString(err.Error()) {
			return err
		}
		e := r.read(err)
		e.text = "the sign-on was refused: the password is not correct"
		return e
	}
	e := r.read(err)
	if refusal.MatchString(err.Error()) || e.state == stateUntold && aboutPassword.MatchString(err.Error()) {
		// Some drivers file it under a link failure, and each retry would count against the profile.
		e.state = "28000"
	}
	if strings.HasPrefix(e.state, "28") || e.code == -30082 {
		e.text = strings.TrimSpace("the sign-on was refused " + refusal.FindString(r.withoutDSN(err.Error())))
		return e
	}
	e.text = r.withoutDSN(quotation.ReplaceAllString(passwordLength.ReplaceAllString(err.Error(), ""), hidden))
	return e
}

// ofStatement reads any later error of a foreign driver.
func (r errorReader) ofStatement(err error) error {
	if err == nil {
		return nil
	}
	e := r.read(err)
	e.text = fmt.Sprintf("driver %s failed with a %T, whose text is withheld because it may quote a row", r.driver, err)
	// The messages of these classes name only objects, hosts and pieces of the statement, in which every value is a marker.
	if slices.Contains([]string{"08", "38", "40", "42", "54", "55", "57"}, e.state[:2]) || e.code == -443 {
		e.text = r.withoutDSN(err.Error())
	}
	return e
}

// read gives an error's state and code, and no text.
func (r errorReader) read(err error) *siteError {
	e := &siteError{}
	if read, ok := stateReaders.Load(r.driver); ok {
		e.state, e.code = read.(StateReader)(err)
	}
	var stated interface{ SQLState() string }
	if e.state == "" && errors.As(err, &stated) {
		e.state = stated.SQLState()
	}
	var coded interface{ SQLCode() int }
	if e.code == 0 && errors.As(err, &coded) {
		e.code = coded.SQLCode()
	}
	for _, ended := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, ended) {
			e.ended = ended
		}
	}
	switch {
	case len(e.state) == len(stateUntold):
	case e.code != 0:
		e.state = "HY000"
	case e.ended != nil:
		e.state = "57014"
	case isLinkFailure(err):
		e.state = "08S01"
	default:
		e.state = stateUntold
	}
	return e
}

func isLinkFailure(err error) bool {
	_, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork || slices.ContainsFunc([]error{driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF},
		func(lost error) bool { return errors.Is(err, lost) })
}

const hidden = "***"

var (
	word      = regexp.MustCompile(`[\p{L}\p{N}]+`)
	dsnPiece  = regexp.MustCompile(`[^\s;:@&=/?,]+`)
	nonBlanks = regexp.MustCompile(`\S+`)
)

// withoutDSN gives a message's first line, less all that has a word or a piece of the DSN in it.
// The DSN's form is the driver's affair, so any part of it may be the password.
func (r errorReader) withoutDSN(message string) string {
	// A shorter word is hidden only where it stands alone, or little would be left.
	const telling = 4
	dsn := r.dsn
	for _, piece := range dsnPiece.FindAllString(r.dsn, -1) {
		if plain, err := url.QueryUnescape(piece); err == nil {
			dsn += " " + plain
		}
	}
	dsn = strings.ToUpper(dsn)
	secrets := append(word.FindAllString(dsn, -1), dsnPiece.FindAllString(dsn, -1)...)
	message, _, _ = strings.Cut(message, "\n")
	message = nonBlanks.ReplaceAllStringFunc(message, func(text string) string {
		upper := strings.ToUpper(text)
		words := word.FindAllString(upper, -1)
		isIn := func(secret string) bool {
			return slices.Contains(words, secret) || (len(secret) >= telling || !word.MatchString(secret)) && strings.Contains(upper, secret)
		}
		if slices.ContainsFunc(secrets, isIn) {
			return hidden
		}
		return text
	})
	return strings.TrimSpace(message)
}
