package derby

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/generated"
	"github.com/ccdgen/ccdgen/generator/catalog"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/ibmi"
)

var update = flag.Bool("update", false, "rewrite testdata/generated.txt")

// lacking are the parts of Db2 for i that Derby has not, each with the error that it gives.
var lacking = []struct {
	feature     string
	used, error *regexp.Regexp
}{
	{"common table expressions", regexp.MustCompile(`(?m)^WITH \w+ AS`), regexp.MustCompile(`^42X01 .*"WITH"`)},
	{"RRN", regexp.MustCompile(`\bRRN\(`), regexp.MustCompile(`^42Y03 'RRN'|^42X04 Column 'C'`)},
	{"HEX", regexp.MustCompile(`\bHEX\(`), regexp.MustCompile(`^42Y03 'HEX'`)},
}

// Derby runs each statement that the example sends, or lacks something that the statement uses.
func TestGeneratedStatements(t *testing.T) {
	var report strings.Builder
	for _, group := range generated.Project(generated.Hooks{}).Groups {
		source, err := catalog.ReadSource("../../../../schemas/" + group.Name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		statements := sent(t, group)
		results, err := Run(t.Context(), source.Tables, statements)
		if err != nil {
			t.Fatal(err)
		}
		for i, r := range results {
			fmt.Fprintf(&report, "%s: %s\n", r.Name, verdict(t, statements[i], r))
		}
	}
	const golden = "testdata/generated.txt"
	if *update {
		if err := os.WriteFile(golden, []byte(report.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil || string(want) != report.String() {
		t.Errorf("%s is stale (%v); review the result of go test -update. Now:\n%s", golden, err, &report)
	}
}

func verdict(t *testing.T, s Statement, r Result) string {
	switch {
	case r.Err == nil && len(r.Respelled) == 0:
		return "runs as written"
	case r.Err == nil:
		return "runs, respelled: " + strings.Join(r.Respelled, "; ")
	}
	var features []string
	explained := false
	for _, l := range lacking {
		if l.used.MatchString(s.SQL) {
			features, explained = append(features, l.feature), explained || l.error.MatchString(r.Err.SQLState+" "+r.Err.Message)
		}
	}
	if !explained {
		t.Errorf("Derby refuses %s for no known reason: %v", s.Name, r.Err)
	}
	return "not run, Derby lacks: " + strings.Join(features, "; ")
}

// sent gives the statements that a group's sites get, and makes sure that no Db2 statement is overlooked.
func sent(t *testing.T, group *ccd.Group) (all []Statement) {
	add := func(name string, s *ccd.Statement) {
		text, _ := s.Append(nil, &ccd.Filling{Value: func(text []byte, _, _ int) []byte { return append(text, '?') }}, 0, 2)
		all = append(all, Statement{Name: name, SQL: string(text)})
	}
	add(group.Probe.Name, group.Probe)
	for _, spec := range group.Jobs {
		statements := spec.Capture.Statements(nil)
		for _, table := range spec.Tables {
			statements = append(statements, table.Reread, table.WalkFirst, table.WalkNext, table.LocksFirst, table.LocksNext, table.Count)
		}
		for _, s := range statements {
			add(spec.Name+"/"+s.Name, s)
		}
		files, _ := fs.Glob(spec.Files, "*.sql")
		for _, file := range files {
			for _, s := range statementsIn(spec.Files, file) {
				switch {
				case !strings.Contains("\n"+s.Text(), "\n-- Db2 for i"), ibmi.Script(s) == "":
				case strings.HasPrefix(file, "ccd_"): // DDL that ccdgen only prints
				case !slices.ContainsFunc(statements, func(tried *ccd.Statement) bool { return tried.Name == s.Name }):
					t.Errorf("%s/%s is for Db2, and was not tried", spec.Name, s.Name)
				}
			}
		}
	}
	return all
}

var nameLine = regexp.MustCompile(`(?m)^-- name: (\w+)`)

// statementsIn gives a file's named statements, or the whole file if it has none.
func statementsIn(files fs.FS, file string) (all []*ccd.Statement) {
	whole := ccd.SQL(files, file)
	for _, m := range nameLine.FindAllStringSubmatch(whole.Text(), -1) {
		all = append(all, ccd.NamedSQL(files, file, m[1]))
	}
	if all == nil {
		return []*ccd.Statement{whole}
	}
	return all
}
