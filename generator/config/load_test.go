package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ccdgen.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestDefaultsAndNames(t *testing.T) {
	c, err := load(t, `groups:
  - name: store
    library: applib
    site_column: store_no
    capture: {sequence: aud_seq, sequence_optional: yes}
    tables:
      - item
      - name: '"Mixed"'
        key: ord#
        capture: {sequence: none, table: mixed_a}
        columns:
          ord#: order_no
          qty: {ccsid: 037, blank: null}
`)
	if err != nil {
		t.Fatal(err)
	}
	capture := Capture{Kind: "liveaudit", Library: "CCDLIB", Table: "MIXED_A", Timestamp: "AUD_TS", EntryType: "AUD_ENTTYP", RecordNumber: "AUD_RRN", Member: "AUD_MEMBER"}
	sequenced := capture
	sequenced.Table, sequenced.Sequence, sequenced.SequenceOptional = "ITEM", "AUD_SEQ", true
	want := []Table{
		{Name: "ITEM", Library: "APPLIB", Target: "item", Shapes: []string{"mirror"}, Shape: "mirror", Capture: sequenced, Line: 7},
		{Name: "Mixed", Library: "APPLIB", Target: "mixed", Shapes: []string{"mirror"}, Shape: "mirror", Capture: capture, Line: 8, Key: []string{"ORD#"},
			Columns: map[string]Column{"ORD#": {Target: "order_no"}, "QTY": {CCSID: 37, Blank: "null"}}},
	}
	g := c.Groups[0]
	if !reflect.DeepEqual(g.Tables, want) || *g.SiteColumn != (SiteColumn{"store_no", "VARCHAR(32)"}) || c.Output != "../generated" {
		t.Errorf("got %+v\nwant tables %+v", c, want)
	}
}

func TestProblems(t *testing.T) {
	for text, wants := range map[string][]string{
		"groups:\n- name: mysql\n  libary: A\n- name: ../x\n  library: A\n  library: B\n  tables:\n  - t\n  - {name: T, columns: {a: x, A: y}}\n": {
			"yaml:2: a group cannot be named mysql", `yaml:3: unknown key "libary"; the nearest valid key is "library"`,
			`yaml:4: group name "../x"`, "yaml:6: library is given twice", "yaml:9: column a is given twice",
		},
		"groups:\n- name: a\n  tables:\n  - name: T\n    columns:\n      A: {mask: null}\n      B:\n        mask:\n      C: {null_if: NULL}\n": {
			"yaml:6: mask has no value", "yaml:8: mask has no value", "yaml:9: null_if has no value",
		},
		"version: 2\nnew: 1":                     {"version 2 is newer"},
		strings.Repeat("output: x\n", 50_000):    {"yaml:2: output is given twice"},
		"groups: " + strings.Repeat("[", 20_000): {"max depth"},
		"groups: [&g {tables: [&t {key: [" + strings.Repeat("k,", 200) + "]}" + strings.Repeat(",*t", 200) + "]}" + strings.Repeat(",*g", 200) + "]": {"more than 1048576 values"},
		"&a\n<<: *a":                            {"nested more than 16 deep"},
		"```yaml\ngroups: []":                   {"yaml:1: a tab, ` or @"},
		"\noutput: \"C:\\Users\"":               {"yaml:2:", "in single quotes"},
		"\noutput: \"..\\generated\"":           {"yaml:2:", "in single quotes"},
		"groups: [{name: a, source:db2:PWD=x}]": {"yaml:1: a value is read as a key"},
		"# nothing":                             {"the file is empty"},
		"groups:\n\t- name: a":                  {"yaml:2:", "not tabs"},
		"groups: &a [*a]":                       {"yaml:1:"},
		"groups: []\n---\ngroups: []":           {"yaml:2: a second document"},
		strings.Repeat("#", 4<<20+1):            {"over the limit of 4 MiB"},
	} {
		_, err := load(t, text)
		for _, want := range wants {
			if err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(want)) {
				t.Errorf("%.30q: got %v\nwant %s", text, err, want)
			}
		}
	}
}
