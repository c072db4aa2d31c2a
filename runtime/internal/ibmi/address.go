package ibmi

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Our own drivers. Their errors hold no password or row value, and their values are exact.
const (
	simDriver = "ccdsim"
	db2Driver = "ccddb2"
)

// split gives an address's driver and DSN. The driver is empty if the address names none.
func split(address string) (name, dsn string) {
	scheme, rest, _ := strings.Cut(address, ":")
	switch scheme {
	case "sim":
		return simDriver, rest
	case "db2":
		return db2Driver, rest
	case "sql":
		if name, dsn, found := strings.Cut(rest, ":"); found {
			return name, dsn
		}
	}
	return "", ""
}

// driverName is what a message may repeat. Anything else could be a DSN with no driver before it.
var driverName = regexp.MustCompile(`^[\w./-]{1,40}$`)

// DriverOf gives the database/sql driver for an address, and its DSN.
func DriverOf(address string) (name, dsn string, err error) {
	name, dsn = split(address)
	linked := sql.Drivers()
	switch {
	case slices.Contains(linked, name):
		return name, dsn, nil
	case name == simDriver:
		return "", "", errors.New("this program has no driver for sim sources; build it without -tags db2, or with -tags db2,sim (for make, DB2_TAGS=db2,sim); " +
			"a project that has no sim.go must import runtime/sim in main.go")
	case name == db2Driver:
		return "", "", errors.New("this program has no driver for db2 sources; import runtime/ibmi/db2 in main.go")
	case !strings.HasPrefix(address, "sql:"):
		return "", "", errors.New(`a source starts with "db2:" or "sim:", or is sql:DRIVER:DSN`)
	case !driverName.MatchString(name):
		return "", "", fmt.Errorf("a sql: source is written sql:DRIVER:DSN, where DRIVER is one of: %s", strings.Join(linked, ", "))
	}
	return "", "", fmt.Errorf(`this program links no driver %q, only: %s; to add it, "go get" its package, import that as _ in main.go, and build again`,
		name, strings.Join(linked, ", "))
}

// Relocate gives a simulator's address with its file, and the options after that, passed through move.
// Any other address stays as it is.
func Relocate(address string, move func(file string) string) string {
	name, dsn := split(address)
	if name != simDriver {
		return address
	}
	return strings.TrimSuffix(address, dsn) + move(dsn)
}

var (
	passwordKeyword = regexp.MustCompile(`(?i)[:;?&]\s*(pwd|password)\s*=`)
	userKeyword     = regexp.MustCompile(`(?i)(^|;)\s*UID\s*=`)
	// urlUser is the start of a URL, up to the @ after its user.
	urlUser = regexp.MustCompile(`^[\w+.-]+://([^/?#]+)@`)
)

// HasPassword reports whether an address names a password in a form that WithPassword knows.
func HasPassword(address string) bool {
	_, dsn := split(address)
	user := urlUser.FindStringSubmatch(dsn)
	return passwordKeyword.MatchString(address) || user != nil && strings.Contains(user[1], ":")
}

// WithPassword adds a password to an address. It guesses at no form, since a wrong guess costs a sign-on.
func WithPassword(address, password string) (string, error) {
	name, dsn := split(address)
	user := urlUser.FindString(dsn)
	switch {
	case name == simDriver && strings.Contains(dsn, "?"):
		return address + "&password=" + url.QueryEscape(password), nil
	case name == simDriver:
		return address + "?password=" + url.QueryEscape(password), nil
	case name != db2Driver && user != "":
		at := len(address) - len(dsn) + len(user) - len("@")
		return address[:at] + url.UserPassword("", password).String() + address[at:], nil
	case name != db2Driver && !userKeyword.MatchString(dsn):
		return "", errors.New("it needs a DSN of the form SCHEME://USER@HOST or UID=USER;... For any other, put the password in the DSN as a ${VARIABLE}")
	case strings.ContainsAny(password, ";{} "):
		password = "{" + strings.ReplaceAll(password, "}", "}}") + "}"
	}
	return strings.TrimSuffix(address, ";") + ";PWD=" + password, nil
}
