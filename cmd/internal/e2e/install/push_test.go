package install

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/files/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestExampleOfPush(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	const key = "Private-key-of-site-4"
	blocks := rig.ExampleBlocks(t, "how-to/push.md")
	r := rig.New(t, fixtures.Project("files", generated.Project(generated.Hooks{})), rig.MySQL(t))
	r.Settings = "listen: off\n" + strings.Replace(blocks["yaml"][0], `":9641"`, "127.0.0.1:0", 1)
	setup := r.App(0, "setup")
	r.Write("s004.key", "\uFEFF"+key+"\r\n")
	receiver := r.Receive()
	for _, want := range blocks["json"] {
		if got := r.Shell(blocks["sh"][0], "URL="+receiver.URL, "KEY="+key); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	r.Want("SELECT id, QUOTE(name) FROM staff", "1 'Ann'")
	r.Want("SELECT sku FROM item", "A1")
	if out := setup + r.App(0, "check"); strings.Contains(out, key) {
		t.Errorf("the key is in:\n%s", out)
	}
}
