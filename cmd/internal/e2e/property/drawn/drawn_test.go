package drawn

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

var (
	firstPool = flag.Int("pool", 1, "the first pool of projects")
	pools     = flag.Int("pools", 1, "the number of pools")
)

func TestClaimsHoldAndRemediesWork(t *testing.T) {
	// The pools' binaries use this one's server.
	server := rig.SharedVariable(flavor(t)) + "=" + rig.Shared(t, flavor(t)).DSN
	for pool := *firstPool; pool < *firstPool+*pools; pool++ {
		t.Run(fmt.Sprint("pool", pool), func(t *testing.T) {
			args := []string{"-test.parallel=6"}
			for _, name := range []string{"seeds", "seed", "only", "mariadb", "shrink"} {
				args = append(args, "-"+name+"="+flag.Lookup(name).Value.String())
			}
			histories := exec.CommandContext(t.Context(), Build(t, pool), args...)
			histories.Env = append(os.Environ(), server, "CCDGEN_MASK_KEY=the key under which the drawn masks hide their values")
			histories.Stdout = t.Output()
			histories.Stderr = histories.Stdout
			rig.Must(t, histories.Run())
		})
	}
}
