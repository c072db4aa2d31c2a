package internal

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	root   = "../.."
	module = "github.com/ccdgen/ccdgen/"
	driver = "github.com/ibmdb/go_ibm_db"

	appParts = "runtime/app/internal"
	testbed  = "cmd/internal/testbed"
	e2e      = "cmd/internal/e2e"
)

// layer is a package and those below it that have no layer of their own. They
// may import one another, and the layers that are listed.
type layer struct {
	name    string
	imports []string
}

var (
	core     = []string{"runtime", "runtime/value", "runtime/internal/hold"}
	onSource = []string{"runtime", "runtime/value", "runtime/internal/ibmi"}
	linked   = []string{"runtime", "runtime/value", "runtime/internal/mysql", "runtime/shape", "runtime/internal/monitor",
		"runtime/internal/ibmi", "runtime/feed", "runtime/internal/reconcile"}
)

var layers = []layer{
	{"runtime", []string{"runtime/value", "runtime/internal/backoff", "runtime/internal/hold", "runtime/internal/knot", "runtime/internal/mask", "runtime/internal/share"}},
	{"runtime/internal/hold", nil},
	{"runtime/internal/share", nil},
	{"runtime/internal/mask", []string{"runtime/value"}},
	{"runtime/internal/knot", []string{"runtime/value"}},
	{"runtime/internal/backoff", nil},
	{"runtime/configfile", nil},
	{"runtime/cmdline", nil},
	{"runtime/alter", nil},
	{"runtime/collation", nil},
	{"runtime/variant", nil},
	{"runtime/value", nil},
	{"runtime/internal/remedy", nil},
	{"runtime/internal/outcome", core},
	{"runtime/internal/trace", append([]string{"runtime/internal/knot"}, core...)},
	{"runtime/internal/mysql", append([]string{"runtime/alter", "runtime/configfile", "runtime/internal/backoff", "runtime/internal/remedy", "runtime/internal/outcome", "runtime/internal/knot", "runtime/internal/share"}, core...)},
	{"runtime/mysql", []string{"runtime", "runtime/internal/mysql"}},
	{"runtime/shape", append([]string{"runtime/internal/backoff", "runtime/internal/knot", "runtime/internal/mask", "runtime/internal/remedy", "runtime/internal/trace"}, core...)},
	{"runtime/internal/monitor", append([]string{"runtime/internal/outcome"}, core...)},
	{"runtime/internal/ibmi", append([]string{"runtime/internal/remedy", "runtime/internal/knot", "runtime/variant"}, core...)},
	{"runtime/internal/flatfile", core},
	{"runtime/ibmi", onSource},
	{"runtime/ibmi/db2", []string{"runtime/internal/backoff"}},
	{"runtime/internal/ebcdic", nil},
	{"runtime/feed", append([]string{"runtime/internal/flatfile", "runtime/internal/ebcdic", "runtime/internal/mask", "runtime/variant"}, onSource...)},
	{"runtime/internal/reconcile", append([]string{"runtime/internal/backoff", "runtime/internal/hold", "runtime/internal/knot"}, onSource...)},
	{"runtime/reconcile", []string{"runtime", "runtime/internal/reconcile"}},
	// The simulator shares nothing with the generator, whose faults it must catch.
	{"runtime/sim", []string{"runtime/value", "runtime/internal/ebcdic"}},
	{"runtime/app", ofApp("deploy site service repair explain export capture preflight progress status", "runtime/cmdline",
		"runtime/internal/backoff", "runtime/internal/flatfile", "runtime/internal/monitor", "runtime/internal/mysql")},
	{appParts + "/progress", nil},
	{appParts + "/deploy", ofApp("", "runtime/collation", "runtime/configfile", "runtime/shape", "runtime/internal/mysql")},
	{appParts + "/deploytest", ofApp("deploy", "runtime/feed", "runtime/shape")},
	{appParts + "/throttle", ofApp("deploy", "runtime/configfile", "runtime/internal/mysql")},
	{appParts + "/site", ofApp("deploy progress throttle", "runtime/configfile", "runtime/feed", "runtime/internal/backoff",
		"runtime/internal/ibmi", "runtime/internal/mysql", "runtime/internal/outcome", "runtime/internal/reconcile")},
	{appParts + "/status", ofApp("deploy site", "runtime/internal/ibmi", "runtime/internal/monitor", "runtime/internal/mysql", "runtime/internal/outcome")},
	{appParts + "/preflight", ofApp("site throttle", "runtime/internal/ibmi", "runtime/internal/mask", "runtime/internal/mysql", "runtime/variant")},
	{appParts + "/capture", ofApp("deploy site", "runtime/feed", "runtime/internal/ibmi")},
	{appParts + "/push", ofApp("deploy site", "runtime/feed", "runtime/internal/backoff", "runtime/internal/mysql")},
	{appParts + "/repair", ofApp("deploy site progress", "runtime/internal/backoff", "runtime/internal/ibmi", "runtime/internal/knot",
		"runtime/internal/mysql", "runtime/internal/reconcile")},
	{appParts + "/explain", ofApp("deploy site status repair progress", "runtime/internal/backoff", "runtime/internal/knot",
		"runtime/internal/monitor", "runtime/internal/mysql", "runtime/internal/reconcile", "runtime/internal/trace")},
	{appParts + "/export", ofApp("deploy site status", "runtime/shape", "runtime/internal/backoff", "runtime/internal/flatfile",
		"runtime/internal/monitor", "runtime/internal/mysql")},
	{appParts + "/service", ofApp("deploy site status push repair", "runtime/internal/backoff", "runtime/internal/monitor",
		"runtime/internal/mysql", "runtime/internal/outcome")},
	{"generated", linked},

	{"templates", nil},
	{"generator/catalog", []string{"runtime/alter"}},
	{"generator/config", []string{"generator/catalog", "runtime/configfile"}},
	{"generator/ddl", []string{"generator/catalog"}},
	{"generator/introspect", []string{"generator/catalog", "generator/config", "generator/ddl", "runtime/alter", "runtime/variant"}},
	{"generator/internal/expr", nil},
	{"generator/internal/plan", []string{"generator/internal/expr", "generator/catalog", "generator/config", "runtime/alter", "runtime/collation", "runtime/value"}},
	{"generator/internal/render", []string{"generator/internal/plan", "templates"}},
	{"generator", []string{"generator/catalog", "generator/config", "generator/internal/plan", "generator/internal/render"}},

	// These are parts of the commands. The rest of cmd has no layer, and may import any.
	{"cmd/internal/cli/output", nil},
	{"cmd/internal/cli/summary", []string{"generator/catalog", "generator/config", "runtime", "runtime/alter"}},
	{"cmd/internal/cli/scaffold", []string{"generator", "generator/catalog", "generator/config", "generator/ddl",
		"generator/introspect", "cmd/internal/cli/output", "templates", "runtime/mysql"}},
}

// ofApp lists the core, some of the packages below appParts, and other layers.
func ofApp(parts string, others ...string) []string {
	imports := slices.Concat(core, others)
	for part := range strings.FieldsSeq(parts) {
		imports = append(imports, appParts+"/"+part)
	}
	return imports
}

func within(path, parent string) bool { return path == parent || strings.HasPrefix(path, parent+"/") }

// layerOf finds the nearest layer. A new child of runtime, generator or appParts
// has none until it is given one.
func layerOf(pkg string) (found layer, ok bool) {
	for _, l := range layers {
		open := l.name != "runtime" && l.name != "generator" && (l.name != "runtime/app" || !within(pkg, appParts))
		if (pkg == l.name || open && within(pkg, l.name)) && len(l.name) > len(found.name) {
			found, ok = l, true
		}
	}
	return found, ok
}

// judge says what is wrong with one import, or nothing. pkg is relative to the module.
func judge(pkg string, isMain bool, imported string) string {
	ours, isOurs := strings.CutPrefix(imported, module)
	first, _, _ := strings.Cut(imported, "/")
	from, known := layerOf(pkg)
	to, _ := layerOf(ours)
	switch {
	case within(imported, driver) && from.name != "runtime/ibmi/db2":
		return "only runtime/ibmi/db2 may import the Db2 driver"
	case isOurs && to.name == "runtime/ibmi/db2" && from.name != to.name && !isMain:
		return "only a main may link it"
	case isOurs && within(ours, e2e) && !within(pkg, e2e):
		return "nothing may import e2e"
	case isOurs && within(ours, testbed) && (within(pkg, "cmd/internal/cli") || pkg == "cmd/ccdgen" || pkg == "cmd/retail"):
		return "the testbed is for ccdsim and the tests"
	case within(pkg, appParts) && (within(imported, "github.com/urfave/cli") || imported == "flag"):
		return "only the commands in runtime/app know of flags"
	case within(pkg, "cmd") && !known:
	case !known:
		return "the package has no layer; give it one in this test"
	case !isOurs && (slices.Contains(core, from.name) || from.name == "runtime/internal/backoff") && strings.Contains(first, "."):
		return "the core uses the standard library only"
	case isOurs && to.name != from.name && !slices.Contains(from.imports, to.name):
		return fmt.Sprintf("of ours, %s may import only %v", from.name, from.imports)
	}
	return ""
}

func TestImportsRunOneWay(t *testing.T) {
	// The test cache does not see what go list reads, but it sees this walk.
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && path != root && d.IsDir() && strings.HasPrefix(d.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	faults := map[string]bool{}
	for _, tags := range []string{"", "db2"} {
		for _, line := range slices.Concat(listImports(t, ".", tags, "runtime ccd"), listImports(t, e2e, tags, e2e+"/rig rig")) {
			words := strings.Fields(line)
			pkg := strings.TrimPrefix(words[0], module)
			for _, imported := range words[2:] {
				if why := judge(pkg, words[1] == "main", imported); why != "" && !faults[pkg+imported] {
					faults[pkg+imported] = true
					t.Errorf("%s imports %s: %s", pkg, imported, why)
				}
			}
		}
	}
}

// listImports gives a line for each package of the module in dir: its path, its name, and
// its imports, less those of its tests. One line must begin with expected.
func listImports(t *testing.T, dir, tags, expected string) []string {
	list := exec.Command("go", "list", "-e", "-tags="+tags, "-f", `{{.ImportPath}} {{or .Name "-"}} {{join .Imports " "}}`, "./...")
	list.Dir = filepath.Join(root, dir)
	list.Env = append(os.Environ(), "CGO_ENABLED=1")
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil || !strings.Contains(string(out), module+expected) {
		t.Fatalf("go list in %s: %v\n%s", dir, err, out)
	}
	return slices.Collect(strings.Lines(string(out)))
}

func TestWrongImportsAreCaught(t *testing.T) {
	for _, c := range [][2]string{
		{"runtime", "golang.org/x/sync/errgroup"},
		{"runtime/value", module + "runtime"},
		{"runtime/shape", module + "runtime/internal/mysql"},
		{"runtime/sim/internal/sql", module + "generator/internal/plan"},
		{"runtime/app", module + "runtime/sim"},
		{"runtime/app", module + "runtime/internal/ibmi"},
		{appParts + "/service", "github.com/urfave/cli/v2"},
		{appParts + "/service", module + "runtime/cmdline"},
		{appParts + "/deploy", module + appParts + "/site"},
		{appParts + "/unlisted", "fmt"},
		{"runtime/ibmi", module + "runtime/ibmi/db2"},
		{"runtime/internal/ibmi", module + "runtime/ibmi/db2"},
		{"runtime/feed/journal", module + "runtime/ibmi"},
		{"runtime/ibmi", driver + "/api"},
		{"runtime/unlisted", "fmt"},
		{"generated/item", module + "cmd/retail"},
		{"generator/internal/plan", module + "generator/internal/render"},
		{"generator/internal/unlisted", "fmt"},
		{"cmd/internal/cli/summary", module + "generator"},
		{"cmd/internal/cli/scaffold", module + "cmd/internal/testbed/site"},
		{"cmd/internal/cli", module + "runtime/ibmi/db2"},
		{"cmd/internal/cli", module + testbed + "/site"},
		{"cmd/ccdgen", module + testbed + "/server"},
		{"cmd/ccdsim", module + e2e + "/rig"},
		{testbed + "/demo", module + e2e},
	} {
		if judge(c[0], false, c[1]) == "" {
			t.Errorf("%s may import %s", c[0], c[1])
		}
	}
}

func TestTopLevel(t *testing.T) {
	allowed := strings.Fields("schemas generator templates generated runtime cmd docs go.mod go.sum Makefile README.md")
	entries, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	ignored, err := os.ReadFile(filepath.Join(root, ".gitignore"))
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		built := slices.Contains(strings.Fields(string(ignored)), "/"+e.Name()+"/")
		if !strings.HasPrefix(e.Name(), ".") && !built && !slices.Contains(allowed, e.Name()) {
			t.Errorf("%s stands at the top level, which holds only %v and dotfiles", e.Name(), allowed)
		}
	}
}

func TestThreeFoldersBesideTheCommands(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	var folders []string
	for _, e := range entries {
		if e.IsDir() {
			folders = append(folders, e.Name())
		}
	}
	if want := []string{"cli", "e2e", "testbed"}; !slices.Equal(folders, want) {
		t.Errorf("cmd/internal holds %v, want %v", folders, want)
	}
}
