package data

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Error is a Db2 error. Its text never holds a row value or a password. That of a refused sign-on has the password's length, as IBM's does.
type Error struct {
	Code    int
	State   string
	Message string
	Cause   error
}

// Errorf makes an Error.
func Errorf(code int, state, format string, args ...any) *Error {
	return &Error{Code: code, State: state, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Code <= -10000 {
		return fmt.Sprintf("SQ%05d (SQLSTATE %s): %s", -e.Code, e.State, e.Message)
	}
	return fmt.Sprintf("SQL%04d (SQLSTATE %s): %s", -e.Code, e.State, e.Message)
}

// SQLState gives the five-character SQLSTATE.
func (e *Error) SQLState() string { return e.State }

// SQLCode gives the negative SQLCODE.
func (e *Error) SQLCode() int { return e.Code }

func (e *Error) Unwrap() error { return e.Cause }

var errorText = regexp.MustCompile(`SQL(\d{4}) \(SQLSTATE (\w{5})\): (.*?)(?: \(\d+\))?$`)

// Recover finds the Error in a message. A callback's error crosses SQLite as text only.
func Recover(message string) (*Error, bool) {
	m := errorText.FindStringSubmatch(message)
	if m == nil {
		return nil, false
	}
	code, _ := strconv.Atoi(m[1])
	return &Error{Code: -code, State: m[2], Message: m[3]}, true
}

// IsMappingError reports whether err is about one value, which could not be converted or computed.
func IsMappingError(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && strings.HasPrefix(e.State, "22")
}

// errBadDecimal is what reading a numeric field that holds no number gives.
var errBadDecimal = Errorf(-802, "22023", "data mapping error: numeric data is not valid")
