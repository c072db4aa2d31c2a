package ibmi

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"regexp"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// db2Error is what each driver returns, a foreign one by way of siteError. Its text holds no row value or password.
type db2Error interface {
	error
	SQLState() string
	SQLCode() int
}

const reconnectRemedy = "Check the link and the machine; ccdgen keeps trying"

// SignOnRefused is the problem of a site whose password was refused, now or earlier.
func SignOnRefused() *ccd.Problem {
	return &ccd.Problem{
		Class:  ccd.SignOn,
		What:   "sign-on was refused, and is not tried again with this password lest the profile be disabled",
		Remedy: "Correct the password, or enable the profile and run resume",
	}
}

// IsServiceFailure reports whether err is SQL0443: a service such as DISPLAY_JOURNAL has refused a call.
func IsServiceFailure(err error) bool {
	e, ok := errors.AsType[db2Error](err)
	return ok && (e.SQLCode() == -443 || e.SQLCode() == 0 && e.SQLState() == "38501")
}

// IsMissing reports whether err says that a table does not exist.
func IsMissing(err error) bool {
	e, ok := errors.AsType[db2Error](err)
	return ok && (e.SQLCode() == -204 || e.SQLState() == "42704")
}

// unauthorized finds a missing authority in the text of SQL0443, which has no code of its own for that.
var unauthorized = regexp.MustCompile(`(?i)CPF98(02|20|22)|not authori[sz]ed|authority`)

// busyStates are those of a lock, a deadlock and a limit on resources.
var busyStates = []string{"40001", "57005", "57007", "57011", "57014", "57033"}

// classify goes by SQLCODE first, since drivers differ in the SQLSTATE that they report.
func classify(ctx context.Context, err error) *ccd.Problem {
	p := &ccd.Problem{Class: ccd.Retry, What: "the source failed", Err: err}
	set := func(class ccd.Class, what, remedy string) *ccd.Problem {
		p.Class, p.What, p.Remedy = class, what, remedy
		return p
	}
	var code int
	var state string
	if e, ok := errors.AsType[db2Error](err); ok {
		code, state = e.SQLCode(), e.SQLState()
	}
	class := func(prefix string) bool { return strings.HasPrefix(state, prefix) }
	switch {
	case code == -30082 || class("28"):
		return SignOnRefused()
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		p.Err = nil
		return set(ccd.Reconnect, "the source did not answer in time", "Check the link, and look for a job that holds a lock on the table")
	case code == -30080 || code == -30081 || class("08") || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone):
		return set(ccd.Reconnect, "the connection was lost", reconnectRemedy)
	case IsServiceFailure(err) && (state == "42501" || unauthorized.MatchString(err.Error())):
		return set(ccd.Schema, "the profile lacks an authority", "Give it the one that the message names. A journal needs *USE and *OBJEXIST, and *USE to its receivers")
	case IsServiceFailure(err):
		return set(ccd.Reconnect, "a system service failed", "ccdgen tries again on a new connection. If this lasts, look up the message's id")
	case code == -519 || state == "24506":
		return set(ccd.Reconnect, "the connection takes no more statements", reconnectRemedy)
	case state == stateUntold:
		// The link may be gone, for all that we know.
		return set(ccd.Reconnect, "the source failed, and its driver does not say how", "Give the driver a function with ibmi.RegisterSQLState in main.go")
	case state == stateInexact:
		return set(ccd.Schema, "the driver gave a value in a type that may not be exact", "Set the driver to give decimals, dates and times as text, or use another")
	case code == -913 || code == -911 || code == -910 || code == -904 || code == -952 || code == -666 || code == 0 && slices.Contains(busyStates, state):
		return set(ccd.Retry, "the source is busy", "If this lasts, look for a job that holds a lock on the table")
	case code == -551 || code == -552 || state == "42501":
		return set(ccd.Schema, "the profile lacks an authority", "Have the GRANTs from setup --print-source approved")
	case code == -7008 || state == "55019":
		return set(ccd.Schema, "a table is not journaled", "Journal it, or connect without commitment control")
	case code == -204 || code == -205 || code == -206 || state == "42704" || state == "42703":
		return set(ccd.Schema, "a table or a column is missing", "Run check, and see the site's libraries in deploy.yaml")
	case code == -802 || code == -330 || code == -332 || code == -180 || code == -181 || code == -420 || state == "57017" || class("22"):
		return set(ccd.Data, "the source cannot read one of its own values",
			"Correct the row there, or give the column a blank or ccsid rule in ccdgen.yaml")
	case class("42") || class("54"):
		return set(ccd.Schema, "the source refused the statement", "Run check, and see that the release is 7.3 or later")
	}
	return p
}
