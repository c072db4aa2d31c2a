package workload_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
)

func TestALookupOutlastsASecondListing(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../e2e/fixtures/reuse/schemas")))
	path := filepath.Join(dir, "ccdgen.yaml")
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, append(text, "      - {name: PAGE, target: slugs, exclude: [CAT]}\n"...), 0o600))
	schema, err := workload.Load(path, "store")
	must(t, err)
	s := newSite(t, schema)
	run(t, s, schema, 1, 200)
	if count(t, s, "APPLIB.PAGE") == 0 {
		t.Error("no page was made")
	}
}
