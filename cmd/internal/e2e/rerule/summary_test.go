package rerule

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/summary"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

const (
	byRun    = "existing rows need a repair, and `run` does it by itself"
	noRepair = "existing rows need no repair"
)

func input(name string) string { return filepath.Join(fixtures.Dir("rerule"), "schemas", name) }

// generate gives the files of a config that stands beside the fixture's snapshots.
func generate(t *testing.T, text string) map[string][]byte {
	dir := t.TempDir()
	rig.WriteFile(t, filepath.Join(dir, "go.mod"), "module example.com/shop\n")
	rig.Must(t, os.CopyFS(filepath.Join(dir, "schemas"), os.DirFS(input(""))))
	path := filepath.Join(dir, "schemas", "ccdgen.yaml")
	rig.WriteFile(t, path, text)
	cfg, err := config.Load(path)
	rig.Must(t, err)
	out, err := generator.Generate(cfg)
	rig.Must(t, err)
	files := map[string][]byte{}
	for _, f := range out.Files {
		files[f.Path] = f.Data
	}
	return files
}

// summarize gives what the summary says, by package.
func summarize(t *testing.T, before, after map[string][]byte) map[string]string {
	mysql, err := catalog.ReadTarget(input("mysql.json"))
	rig.Must(t, err)
	said := map[string]string{}
	for _, e := range summary.Compare(before, after, mysql) {
		said[strings.Fields(e.Title)[0]] = strings.Join(e.Changes, "\n")
	}
	return said
}

func TestEachRuleAloneIsNamedAndJudged(t *testing.T) {
	t.Parallel()
	base := rig.ReadFile(t, input("before.yaml"))
	before := generate(t, base)
	for _, c := range []struct{ old, new, pkg, says, verdict string }{
		{"YYMMDD", "DDMMYY", "val", "date of column BORN changed from YYMMDD to DDMMYY", byRun},
		{"Y/N", "N/Y", "val", "flag of column LIVE changed from Y/N to N/Y", byRun},
		{"decimals: 2", "decimals: 3", "val", "decimals of column PRICE changed from 2 to 3", byRun},
		{"CODE: {}", "CODE: {trim: left}", "val", "trim of column CODE changed from none to left", byRun},
		{"QTY: {}", "QTY: {null_if: [0, 9]}", "val", "null_if of column QTY changed from none to '0', '9'", byRun},
		{"zone: UTC", "zone: Asia/Tokyo", "val", "zone of column SEEN changed from UTC to Asia/Tokyo", byRun},
		{"UPPER(NAME)", "LOWER(NAME)", "val", "derive of MySQL column title changed from (UPPER(NAME)) to (LOWER(NAME))", byRun},
		{"UPPER(NAME)", "upper( name )", "val", "derive of MySQL column title changed", noRepair},
		{"{title: UPPER(NAME)}", "{}", "val", "to none; the column keeps its values", byRun},
		{"maker", "seller", "val", "lookup of column BRAND changed from (brands.id where code = BRAND and kind = 'maker') to (", byRun},
		{"maker}", "maker}, missing: null", "val", "kind = 'maker', or else NULL)", byRun},
		{"owner: erp", `owner: "a\n\": */"`, "con_table", `constant of MySQL column owner changed from 'erp' to 'a ": */'`, byRun},
		{"{name: FIL}", "{name: FIL, filter: K > 1}", "fil", "filter changed from none to (K > 1); a repair deletes the rows", byRun},
		{"{name: FIL}", "{name: FIL, hook_version: b}", "fil", "hook_version changed from none to b", byRun},
		{"PAN: {}", "PAN: {mask: hash}", "card", "mask of column PAN changed from none to a hash of 64 digits; the program needs CCDGEN_MASK_KEY", byRun},
		{"PAN: {}", "PAN: {mask: {constant: x}}", "card", "mask of column PAN changed from none to the constant 'x'; a repair masks the live rows, but any old column that is kept,", byRun},
		{"PAN: {}}", "PAN: {mask: hash}}, exclude: [PAN]", "card", "mask while excluded of column PAN changed from none to hidden in rejects", byRun},
		{"k < 10", "k < 20", "sco", "scope changed from (k < 10) to (k < 20)", byRun},
		{"{name: STA}", "{name: STA, stamps: {updated: updated_at}}", "sta", "stamps updated changed from none to updated_at", noRepair},
		{"{name: DEL}", "{name: DEL, on_delete: {stamp: deleted_at}}", "del", "on_delete changed from none to (stamp deleted_at)", byRun},
		{"MARK, on_delete: {stamp: deleted_at}", "MARK", "mark", "to none; a repair deletes for good", byRun},
		{"{stamp: deleted_at}", "{stamp: deleted_at, set: {active: 0}}", "mark", "to (stamp deleted_at, set active = '0')", byRun},
	} {
		said := summarize(t, before, generate(t, strings.Replace(base, c.old, c.new, 1)))
		rig.Contains(t, said[c.pkg], c.says, c.verdict)
		if len(said) != 1 {
			t.Errorf("%s: the summary is %q", c.new, said)
		}
	}
}

func TestAHistoryIsNotRepaired(t *testing.T) {
	t.Parallel()
	const history = "groups: [{name: store, library: APPLIB, capture: {sequence: AUD_SEQ}, tables: [{name: REN, shape: history, filter: K > 1}]}]"
	before := generate(t, strings.Replace(history, "K > 1", "K > 0", 1))
	rig.Contains(t, summarize(t, before, generate(t, history))["ren"], "to (K > 1)\n"+noRepair+": a history")
	both := strings.Replace(history, "history", "[mirror, history]", 1)
	rig.Contains(t, summarize(t, before, generate(t, both))["ren"], byRun, "its history keeps its rows")
}
