//go:build db2

package db2

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// dsn is a connection string, and its values by upper-case keyword.
type dsn struct {
	text   string
	values map[string]string
}

// parseDSN reads KEYWORD=value pairs separated by semicolons. Its errors quote
// nothing: a stray piece is most likely the tail of a password.
func parseDSN(text string) (dsn, error) {
	d := dsn{text: strings.TrimSpace(text), values: map[string]string{}}
	// The length is passed to the library in 16 bits.
	if len(d.text) > 16000 || strings.ContainsRune(d.text, 0) {
		return dsn{}, errors.New("the db2: connection string is longer than 16,000 bytes or holds a NUL")
	}
	rest := d.text
	for n := 1; ; n++ {
		if rest = strings.TrimLeft(rest, "; \t\r\n"); rest == "" {
			break
		}
		keyword, after, ok := strings.Cut(rest, "=")
		var value string
		if ok {
			value, rest, ok = cutValue(strings.TrimLeft(after, " "))
		}
		if !ok || strings.Contains(keyword, ";") {
			return dsn{}, fmt.Errorf("part %d of the db2: connection string is not KEYWORD=value; "+
				"put {braces} round a value that holds a semicolon or starts with a brace", n)
		}
		// As in ODBC, the first of a repeated keyword counts.
		if keyword = strings.ToUpper(strings.TrimSpace(keyword)); !d.has(keyword) {
			d.values[keyword] = value
		}
	}
	if len(d.values) == 0 {
		return dsn{}, errors.New("the db2: connection string is empty")
	}
	return d, nil
}

// cutValue splits off one value. Inside braces, }} stands for one brace.
func cutValue(s string) (value, rest string, ok bool) {
	if !strings.HasPrefix(s, "{") {
		value, rest, _ = strings.Cut(s, ";")
		return strings.TrimSpace(value), rest, true
	}
	for i := 1; i < len(s); i++ {
		if strings.HasPrefix(s[i:], "}}") {
			i++
		} else if s[i] == '}' {
			rest = strings.TrimLeft(s[i+1:], " \t\r\n")
			return strings.ReplaceAll(s[1:i], "}}", "}"), rest, rest == "" || rest[0] == ';'
		}
	}
	return "", "", false
}

func (d dsn) has(keywords ...string) bool {
	for _, k := range keywords {
		if _, ok := d.values[k]; ok {
			return true
		}
	}
	return false
}

// withDefaults returns the string to connect with. Unless told otherwise, IBM i Access ODBC
// creates an SQL package in QGPL, and clidriver waits for a connection as long as the operating
// system does. The isolation level is only a safeguard: each statement names its own.
func (d dsn) withDefaults(unixODBC bool) string {
	var defaults string
	if unixODBC {
		if !d.has("CMT", "COMMITMODE") {
			defaults += "CMT=1;"
		}
		if !d.has("XDYNAMIC", "EXTENDEDDYNAMIC") {
			defaults += "XDYNAMIC=0;"
		}
		return defaults + d.text
	}
	if !d.has("TXNISOLATION") {
		defaults += "TxnIsolation=2;"
	}
	if !d.has("CONNECTTIMEOUT") {
		defaults += fmt.Sprintf("ConnectTimeout=%d;", int(connectLimit.Seconds()))
	}
	return defaults + d.text
}

// address names the server, and stays the same when a password changes.
func (d dsn) address() string {
	var b strings.Builder
	for _, k := range []string{"DSN", "FILEDSN", "SYSTEM", "HOSTNAME", "SERVER", "PORT", "SERVICENAME", "DATABASE"} {
		b.WriteString(strings.ToUpper(d.values[k]) + ";")
	}
	return b.String()
}

// passwordLength is in IBM's message for a refused sign-on.
var passwordLength = regexp.MustCompile(`(?i),?\s*password length\s*[=:]?\s*\d+`)

// redact removes the string's passwords from a message, and their length.
func (d dsn) redact(message string) string {
	message = passwordLength.ReplaceAllString(message, "")
	for keyword, value := range d.values {
		if value != "" && (strings.Contains(keyword, "PWD") || strings.Contains(keyword, "PASSWORD")) {
			message = strings.NewReplacer(strings.ReplaceAll(value, "}", "}}"), "***", value, "***").Replace(message)
		}
	}
	return message
}
