package cmd

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/scaffold"
	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/config"
)

const checkout = ".."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func editorSchemas(t *testing.T) (ccdgen, deploy *schema) {
	c, d := config.EditorSchemas()
	return loadSchema(t, c), loadSchema(t, d)
}

// reference compares a file's schema and page with its Go types. Those are read
// from source, because deploy.yaml's are internal to the runtime.
type reference struct {
	*testing.T
	root    *schema
	structs map[string]*ast.StructType
	page    string
}

func TestSchemasAndPagesHaveEveryKey(t *testing.T) {
	ccdgen, deploy := editorSchemas(t)
	for _, c := range []struct {
		root           *schema
		pkg, typ, page string
	}{{ccdgen, "generator/config", "Config", "mapping.md"}, {deploy, "runtime/app/internal/deploy", "Config", "deployment.md"}} {
		r := reference{t, c.root, map[string]*ast.StructType{}, read(t, checkout, "docs", "reference", c.page)}
		paths, err := filepath.Glob(filepath.Join(checkout, c.pkg, "*.go"))
		must(t, err)
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			must(t, err)
			for node := range ast.Preorder(file) {
				if spec, ok := node.(*ast.TypeSpec); ok {
					if s, ok := spec.Type.(*ast.StructType); ok {
						r.structs[spec.Name.Name] = s
					}
				}
			}
		}
		r.compare(c.root.Title, c.typ, c.root)
	}
}

// keys gives the Go type of each key of a struct.
func (r reference) keys(typ string) map[string]string {
	keys := map[string]string{}
	for _, f := range r.structs[typ].Fields.List {
		if f.Tag == nil {
			continue
		}
		switch key := reflect.StructTag(strings.Trim(f.Tag.Value, "`")).Get("yaml"); key {
		case "-":
		case ",inline":
			maps.Copy(keys, r.keys(types.ExprString(f.Type)))
		default:
			keys[key] = strings.TrimPrefix(types.ExprString(f.Type), "*")
		}
	}
	return keys
}

func (r reference) compare(path, typ string, s *schema) {
	if s = r.root.resolve(s); s.AnyOf != nil {
		s = s.AnyOf[len(s.AnyOf)-1] // the long form
	}
	want := map[string]string{"string": "string", "time.Duration": "string", "int": "integer", "float64": "number", "bool": "boolean"}[typ]
	item, isList := strings.CutPrefix(typ, "[]")
	value, isMap := strings.CutPrefix(typ, "map[string]")
	switch {
	case isList && s.Items != nil:
		want = "array"
		r.compare(path, item, s.Items)
	case isMap && s.AdditionalProperties != nil:
		want = "object"
		r.compare(path, value, s.AdditionalProperties)
	case r.structs[typ] != nil:
		want = "object"
		keys := r.keys(typ)
		names := slices.Sorted(maps.Keys(keys))
		if has := slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(has, names) || s.AdditionalProperties == nil || !s.AdditionalProperties.never {
			r.Errorf("%s: the schema has the keys %v; it must have %v, and refuse others", path, has, names)
			return
		}
		for _, key := range names {
			property := s.Properties[key]
			if property.Description == "" && r.root.resolve(property).Description == "" {
				r.Errorf("%s.%s has no description", path, key)
			}
			if !regexp.MustCompile("(?m)^\\|.*`" + key + "`").MatchString(r.page) {
				r.Errorf("%s.%s is in no table of its page", path, key)
			}
			r.compare(path+"."+key, keys[key], property)
		}
	}
	if !slices.Contains(s.Type, want) && (want != "string" || s.Enum == nil) {
		r.Errorf("%s is a %s in Go, and %v in the schema", path, typ, s.Type)
	}
}

// TestChoicesAreTheGenerators gives each setting a wrong word, since a refusal lists the right ones.
func TestChoicesAreTheGenerators(t *testing.T) {
	root, _ := editorSchemas(t)
	dir := newProject(t, "liveaudit", "mirror")
	capture, column := root.Definitions["capture"].Properties, root.Definitions["column"].Properties
	choices := map[string]*schema{
		"shape: zz":                       root.Definitions["shape"],
		"waive: zz":                       root.Definitions["table"].Properties["waive"].AnyOf[0],
		"capture: {kind: zz}":             capture["kind"],
		"capture: {entry_types: {I: zz}}": capture["entry_types"].AdditionalProperties,
	}
	for key, s := range column {
		choices["columns: {N: {"+key+": zz}}"] = s
	}
	for _, kind := range capture["kind"].Enum {
		if settings := capture[kind]; settings != nil {
			for key, s := range settings.Properties {
				choices["capture: {kind: "+kind+", "+kind+": {"+key+": zz}}"] = s
			}
		}
	}
	for setting, s := range choices {
		if s.Enum == nil {
			continue
		}
		path := filepath.Join(dir, "schemas", "ccdgen.yaml")
		must(t, os.WriteFile(path, []byte("groups: [{name: store, library: APPLIB, tables: [{name: T, "+setting+"}]}]"), 0o600))
		cfg, err := config.Load(path)
		if err == nil {
			_, err = generator.Generate(cfg)
		}
		if err == nil {
			t.Errorf("%s is accepted", setting)
			continue
		}
		want := slices.DeleteFunc(slices.Clone(s.Enum), func(word string) bool { return word == "" })
		said, word := err.Error(), regexp.MustCompile(`\w+`)
		if list := regexp.MustCompile(`.*one of ([^;\n]*)`).FindStringSubmatch(said); list != nil {
			got := slices.DeleteFunc(word.FindAllString(list[1], -1), func(w string) bool { return w == "and" || w == "or" })
			if !slices.Equal(got, want) {
				t.Errorf("%s: the generator has %v, and the schema %v", setting, got, want)
			}
		} else if slices.ContainsFunc(want, func(w string) bool { return !slices.Contains(word.FindAllString(said, -1), w) }) {
			t.Errorf("%s: the schema has %v, and the generator says: %s", setting, want, said)
		}
	}
}

func newProject(t *testing.T, capture, shape string) string {
	dir, source := t.TempDir(), filepath.Join(t.TempDir(), "t.sql")
	must(t, os.WriteFile(source, []byte(`create table t (id int primary key, n dec(8), site_id int, doc xml);
		create table other.t (id int primary key); create table log (line char(80))`), 0o600))
	_, err := scaffold.Create(t.Context(), scaffold.Options{Dir: dir, DDL: []string{source}, Capture: capture, Shape: shape, CcdgenDir: checkout})
	must(t, err)
	return dir
}

// TestOurFilesAreValid finds each file's schema as an editor does, by its first line.
func TestOurFilesAreValid(t *testing.T) {
	root, deploy := editorSchemas(t)
	paths := []string{filepath.Join(checkout, "schemas", "ccdgen.yaml")}
	for _, kind := range root.Definitions["capture"].Properties["kind"].Enum {
		shape := "history"
		if kind == "scan" { // which sees no changes to keep
			shape = "mirror"
		}
		dir := newProject(t, kind, shape)
		paths = append(paths, filepath.Join(dir, "schemas", "ccdgen.yaml"), filepath.Join(dir, "deploy.yaml"))
	}
	for _, path := range paths {
		text := read(t, path)
		first, _, _ := strings.Cut(text, "\n")
		named, ok := strings.CutPrefix(first, "# yaml-language-server: $schema=")
		if !ok {
			t.Fatalf("%s names no schema", path)
		}
		s := loadSchema(t, []byte(read(t, filepath.Dir(path), named)))
		if faults := s.check(t, text); faults != "" || s.Title != filepath.Base(path) {
			t.Errorf("%s under the schema of %s: %s\n%s", path, s.Title, faults, text)
		}
	}
	for page, s := range map[string]*schema{"mapping.md": root, "deployment.md": deploy} {
		example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(read(t, checkout, "docs", "reference", page))[1]
		if faults := s.check(t, example); faults != "" {
			t.Errorf("the example of %s: %s", page, faults)
		}
	}
	const slips = "on_clear: wait\ninterval: 5\nbatch_rows: 0\nsites: [{id: 1, group: a, sorce: b}]\ntimeout: 5 s"
	const want = "line 1: not one of the choices; line 2: wrong type; line 3: out of range; line 4: unknown key; " +
		"line 4: source is missing; line 5: not of the pattern; line 1: target is missing"
	if got := deploy.check(t, slips); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
