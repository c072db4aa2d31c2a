package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

const ccdgenModule = "github.com/ccdgen/ccdgen"

// builtIn is the folder in which make built this binary. The linker sets it,
// since a build with -trimpath keeps no other trace of its source.
var builtIn string

// findCheckout gives the absolute path of ccdgen's source: the given folder, or
// else the checkout that this binary sits in, was built from, or is run in.
func findCheckout(given string) (string, error) {
	if given != "" {
		if !isCheckout(given) {
			return "", fmt.Errorf("--ccdgen-dir %s is not ccdgen's source: it has no go.mod of module %s", given, ccdgenModule)
		}
		return filepath.Abs(given)
	}
	binary, _ := os.Executable()
	binary, _ = filepath.EvalSymlinks(binary)
	_, source, _, _ := runtime.Caller(0) // not absolute under -trimpath
	here, _ := os.Getwd()
	for _, at := range []string{filepath.Dir(binary), builtIn, filepath.Dir(source), here} {
		for ; filepath.IsAbs(at) && at != filepath.Dir(at); at = filepath.Dir(at) {
			if isCheckout(at) {
				return at, nil
			}
		}
	}
	return "", errors.New("cannot find ccdgen's source, which the new module builds against; unpack or clone it again if it has gone, and name its folder with --ccdgen-dir")
}

func isCheckout(dir string) bool {
	text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	return err == nil && modfile.ModulePath(text) == ccdgenModule
}

var notInPath = regexp.MustCompile(`[^a-z0-9]+`)

// modulePath names a module after its folder. The prefix keeps a folder such as
// "log" from clashing with the standard library.
func modulePath(dir string) string {
	abs, _ := filepath.Abs(dir)
	name := strings.Trim(notInPath.ReplaceAllString(strings.ToLower(filepath.Base(abs)), "-"), "-")
	if path := "example.com/" + name; module.CheckPath(path) == nil && name != "vendor" {
		return path
	}
	return "example.com/app"
}

// moduleFiles gives go.mod and go.sum. They require all that ccdgen does, at the
// same versions, so the go command has nothing to resolve or to fetch.
func moduleFiles(path, checkout string) (mod, sum []byte, err error) {
	name := filepath.Join(checkout, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, nil, err
	}
	own, err := modfile.Parse(name, text, nil)
	if err != nil {
		return nil, nil, err
	}
	if own.Go == nil {
		return nil, nil, fmt.Errorf("%s has no go line", name)
	}
	if sum, err = os.ReadFile(filepath.Join(checkout, "go.sum")); err != nil {
		return nil, nil, err
	}

	var b strings.Builder
	fmt.Fprintf(&b, "module %s\n\ngo %s\n\ntool %s/cmd/ccdgen\n\ntool %[3]s/cmd/ccdsim\n\n", path, own.Go.Version, ccdgenModule)
	fmt.Fprintf(&b, "replace %s => %s\n\nrequire %[1]s v0.0.0\n\nrequire (\n", ccdgenModule, modfile.AutoQuote(filepath.ToSlash(checkout)))
	for _, r := range own.Require {
		fmt.Fprintf(&b, "\t%s %s // indirect\n", r.Mod.Path, r.Mod.Version)
	}
	b.WriteString(")\n")
	return []byte(b.String()), sum, nil
}
