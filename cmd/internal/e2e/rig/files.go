package rig

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// e2e is this module's folder in the checkout.
const e2e = "cmd/internal/e2e"

// checkout is found from the folder in which the test or the tool started.
var checkout = sync.OnceValue(func() string {
	dir, err := os.Getwd()
	for err == nil {
		if _, absent := os.Stat(filepath.Join(dir, e2e, "go.mod")); absent == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	panic("run this inside ccdgen's checkout")
})

// Path gives the absolute path of a file of the checkout, such as "docs/how-to/export.md".
func Path(name ...string) string { return filepath.Join(checkout(), filepath.Join(name...)) }

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ReadFile gives the text of a file.
func ReadFile(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	Must(t, err)
	return string(text)
}

// WriteFile writes a file, and makes its folder.
func WriteFile(t testing.TB, path, text string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(t, os.WriteFile(path, []byte(text), 0o600))
}
