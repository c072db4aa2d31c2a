// Package scaffold writes a user's own module, starting from the DDL or the
// catalog of their tables, and from the MySQL tables that they have already.
package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/output"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/runtime/mysql"
)

// Captures and Shapes are the words that Options takes, the default first.
var (
	Captures = []string{"liveaudit", "trigger", "journal", "sqlrep", "flatfile", "scan"}
	Shapes   = []string{"mirror", "history", "staging"}
)

// Options describes the module to write.
type Options struct {
	Dir string
	// DDL lists files and folders.
	DDL []string
	// Encoding is that of the files which are not UTF-8.
	Encoding string
	// Source is read in place of DDL.
	Source *Database
	// Tables holds the patterns of the tables to take. Only with DDL may it be empty, for all.
	Tables []string
	// Target, if it is set, holds MySQL tables to be matched by names and labels.
	Target *Database
	// Access is what it takes to sign on to MySQL, with paths from the working directory.
	Access mysql.Access
	// SiteColumn is a MySQL column's name, or "none". If it is empty, Create chooses.
	SiteColumn string
	// ChangeLibrary holds the change tables. If it is empty, it is CCDLIB.
	ChangeLibrary  string
	Capture, Shape string
	// NoSequence is for change tables without an identity column.
	NoSequence bool
	// DeployFiles adds a Dockerfile, a StatefulSet, a systemd unit, alert rules and a Grafana dashboard.
	DeployFiles bool
	// CcdgenDir is ccdgen's source. If it is empty, Create looks for it.
	CcdgenDir string
	// Progress, if it is set, is told how far each step has come.
	Progress func(step string, done, total int)
}

func (o Options) progress(step string, done, total int) {
	if o.Progress != nil {
		o.Progress(step, done, total)
	}
}

// Result says what became of the tables.
type Result struct {
	// Tables is the number that are replicated.
	Tables int
	// Warnings names the tables and columns that are not, as far as a screen holds them.
	// Unprinted counts the others.
	Warnings  []string
	Unprinted int
	// Summary has a line for each reason. Report is the path of the file that lists every case.
	Summary []string
	Report  string
	// Matches says, a line at a time, which MySQL table and columns each table was given.
	Matches []string
	// Variables are those that the config names in place of an address that was given.
	Variables []string
	// Introspect is that command, with the flags that it needs in the module's folder.
	Introspect string
}

const (
	configFile   = "schemas/ccdgen.yaml"
	snapshotFile = "schemas/store.json"
	targetFile   = "schemas/mysql.json"
	configSchema = "schemas/ccdgen.schema.json"
	deploySchema = "schemas/deploy.schema.json"
	reportFile   = "schemas/init-report.txt"
)

// Create writes the module. It has put it to the generator before it writes
// anything, so nothing in the module is refused, and a refusal leaves no trace.
func Create(ctx context.Context, o Options) (Result, error) {
	if err := o.check(); err != nil {
		return Result{}, err
	}
	checkout, err := findCheckout(o.CcdgenDir)
	if err != nil {
		return Result{}, err
	}
	o.ChangeLibrary = cmp.Or(config.Name(o.ChangeLibrary), defaultChangeLibrary)
	source, err := o.Source.open(ctx, "--dsn")
	if err != nil {
		return Result{}, err
	}
	if source != nil {
		defer func() { _ = source.Close() }()
	}
	in, err := o.read(ctx, source)
	failed, _ := summarize(in.notes)
	if err != nil {
		return failed, err
	}
	d := newDraft(o, in)
	if err := d.propose(ctx, o); err != nil {
		return failed, err
	}
	variables := d.nameDatabases(o)
	files, err := d.copyDDL(o.DDL, in.files)
	if err != nil {
		return Result{}, err
	}
	files[configSchema], files[deploySchema] = config.EditorSchemas()
	if files["go.mod"], files["go.sum"], err = moduleFiles(d.Module, checkout); err != nil {
		return Result{}, err
	}
	if err := d.settle(ctx, o, source, files); err != nil {
		return failed, err
	}
	if err := d.noteUnjournaled(ctx, source); err != nil {
		return failed, err
	}
	for _, name := range []string{"main.go", "sim.go", "deploy.yaml", "Makefile", ".gitignore"} {
		if files[name], err = render(strings.TrimPrefix(name, "."), d); err != nil {
			return Result{}, err
		}
	}
	if o.DeployFiles {
		if err := addOperations(files, d.Module); err != nil {
			return Result{}, err
		}
	}
	result, report := summarize(slices.Concat(in.notes, d.notes()))
	if len(result.Summary) > 0 {
		files[reportFile], result.Report = report, filepath.Join(o.Dir, reportFile)
	}
	o.progress("Writing the module", 0, 1)
	kept, err := write(o.Dir, files)
	if err != nil {
		return Result{}, err
	}
	result.Tables, result.Matches, result.Variables = len(d.replicated()), d.matches(), variables
	result.Introspect = d.Introspect()
	result.Warnings = append(result.Warnings, kept...)
	return result, nil
}

func (o Options) check() error {
	var errs []error
	if !slices.Contains(Captures, o.Capture) {
		errs = append(errs, fmt.Errorf("--capture %q is not one of: %s", o.Capture, strings.Join(Captures, ", ")))
	}
	if !slices.Contains(Shapes, o.Shape) {
		errs = append(errs, fmt.Errorf("--shape %q is not one of: %s", o.Shape, strings.Join(Shapes, ", ")))
	}
	if _, err := o.patterns(); err != nil {
		errs = append(errs, err)
	}
	if o.Target != nil && o.Shape != "mirror" {
		errs = append(errs, fmt.Errorf("--target matches the tables of a mirror; those of --shape %s are ccdgen's own, so leave one of the two out", o.Shape))
	}
	if info, err := os.Stat(o.Dir); err == nil && !info.IsDir() {
		errs = append(errs, fmt.Errorf("%s is a file; DIR is the folder of the new module", o.Dir))
	}
	for _, name := range []string{configFile, "go.mod", "main.go", "generated"} {
		if _, err := os.Lstat(filepath.Join(o.Dir, name)); err == nil {
			errs = append(errs, exists(filepath.Join(o.Dir, name)))
			break
		}
	}
	return errors.Join(errs...)
}

func exists(path string) error {
	return fmt.Errorf("%s exists already, and init overwrites nothing; choose another folder", path)
}

// write adds files to dir, which may be a new repository that holds the DDL and
// a .gitignore or Makefile of its own. It warns of those that it kept.
func write(dir string, files map[string][]byte) (kept []string, err error) {
	wanted := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if _, err := os.Lstat(path); err != nil {
			wanted[path] = files[name]
			continue
		}
		switch old, err := os.ReadFile(path); {
		case err == nil && bytes.Equal(old, files[name]):
		case name == ".gitignore" || name == "Makefile":
			kept = append(kept, fmt.Sprintf("%s exists and was kept; add these lines to it:\n%s", path, bytes.TrimSpace(files[name])))
		default:
			return nil, exists(path)
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, "sites"), 0o777); err != nil {
		return nil, err
	}
	return kept, output.Replace(wanted)
}
