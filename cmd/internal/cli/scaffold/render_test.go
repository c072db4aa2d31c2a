package scaffold

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

func TestOddNamesStayText(t *testing.T) {
	pieces := []string{"A", "b", "NULL", "null", "NO", "~", "1E3", "#", " #", ": ", "$", "@", "'", `"`, `\`, "[", "{",
		",", "- ", "*", "&", "!", "%", "|", "<<", "\n", "\r", "\t", "\u0085", "\u2028", "\u00a0", "\ufeff", "Å", "ß", "${X}", "[[", "\x01"}
	// Every piece alone, and 500 names of two or three.
	names := slices.Clone(pieces)
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		var name strings.Builder
		for range 2 + random.IntN(2) {
			name.WriteString(pieces[random.IntN(len(pieces))])
		}
		names = append(names, name.String())
	}
	path := filepath.Join(t.TempDir(), "ccdgen.yaml")
	for _, odd := range names {
		if odd = strings.TrimRight(odd, " "); odd == "" {
			continue // a catalog keeps no trailing blanks
		}
		entry := table{
			Table: catalog.Table{Library: odd, Name: odd, Columns: []catalog.Column{{Name: odd, Label: odd}}}, Target: odd, ChangeTable: odd,
			Renamed: []rename{{Column: odd, Target: odd}, {"OTHER", odd, odd, &lookup{odd, odd, "''"}}}, Excluded: []exclusion{{Column: odd, Reason: odd}},
			Guess: odd, Stamps: stamps{odd, odd, odd, odd, "1"},
			existing: &catalog.TargetTable{Columns: []catalog.TargetColumn{{Name: "a" + odd}, {Name: "b" + odd, Nullable: true}}},
		}
		leftOut := entry
		leftOut.LeftOut = odd
		text, err := render("ccdgen.yaml", &draft{Library: "APPLIB", ChangeLibrary: "CCDLIB", Capture: "liveaudit", Shape: "mirror", DDL: []string{odd}, Tables: []*table{&leftOut, &entry}})
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, text, 0o666); err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Load(path)
		if err != nil || len(cfg.Groups[0].Tables) != 1 {
			t.Fatalf("%q: %v\n%s", odd, err, text)
		}
		g := cfg.Groups[0].Tables[0]
		got := []string{cfg.Groups[0].DDL[0], g.Name, g.Library, g.Target, g.Capture.Table, g.Columns[odd].Target, g.Exclude[0],
			g.Columns["OTHER"].Lookup.Table, g.Stamps.Created, g.Stamps.Updated, g.OnDelete.Stamp}
		if slices.ContainsFunc(got, func(s string) bool { return s != odd }) || g.OnDelete.Set[odd] != "1" {
			t.Fatalf("%q came back as %q", odd, got)
		}
	}
}

func TestCheckoutWithSpaces(t *testing.T) {
	checkout := filepath.Join(t.TempDir(), "My Tools", "ccdgen (1)")
	if err := os.MkdirAll(checkout, 0o777); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"go.mod": "module " + ccdgenModule + "\ngo 1.26.0\nrequire example.com/lib v1.2.3\n", "go.sum": "sums\n"} {
		if err := os.WriteFile(filepath.Join(checkout, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	mod, sum, err := moduleFiles(modulePath("log"), checkout)
	if err != nil {
		t.Fatal(err)
	}
	f, err := modfile.Parse("go.mod", mod, nil)
	if err != nil {
		t.Fatal(err)
	}
	if f.Module.Mod.Path != "example.com/log" || f.Replace[0].New.Path != filepath.ToSlash(checkout) ||
		f.Require[1].Mod.String() != "example.com/lib@v1.2.3" || string(sum) != "sums\n" {
		t.Errorf("go.mod:\n%s\ngo.sum:\n%s", mod, sum)
	}
}

func TestTheConfigSaysHowChangeTablesAreNamed(t *testing.T) {
	for kind, want := range map[string]string{
		"liveaudit": "found. A change table has the name of its table.\n",
		"trigger":   "found. A change table has the name of its table, after CDC_.\n",
		"journal":   "found.\n",
	} {
		text, err := render("ccdgen.yaml", &draft{Library: "APPLIB", Capture: kind, Shape: "mirror"})
		if err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s: %v\n%s", kind, err, text)
		}
	}
}

func TestOnlyLiveAuditGetsItsKeys(t *testing.T) {
	for _, kind := range Captures {
		text, err := render("ccdgen.yaml", &draft{Library: "APPLIB", Capture: kind, Shape: "mirror"})
		if err != nil || strings.Contains(string(text), "AUD_") != (kind == "liveaudit") {
			t.Errorf("%s: %v\n%s", kind, err, text)
		}
	}
}
