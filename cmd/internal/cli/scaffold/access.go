package scaffold

import (
	"regexp"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/mysql"
)

// accessFrom gives the same files by their paths from dir.
func accessFrom(dir string, a mysql.Access) mysql.Access {
	for _, path := range []*string{&a.PasswordFile, &a.CA, &a.Certificate, &a.Key} {
		if *path != "" {
			*path = pathFrom(dir, *path)
		}
	}
	return a
}

// Introspect is the command that reads the catalogs again, in the module's folder.
func (d *draft) Introspect() string {
	words := []string{"ccdgen introspect"}
	for _, flag := range []struct{ name, value string }{
		{"--target-password-file", d.Access.PasswordFile},
		{"--target-ca", d.Access.CA},
		{"--target-server-name", d.Access.ServerName},
		{"--target-certificate", d.Access.Certificate},
		{"--target-key", d.Access.Key},
	} {
		if flag.value != "" {
			words = append(words, flag.name, ShellWord(flag.value))
		}
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// ShellWord quotes a text for a shell, if it needs that.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
