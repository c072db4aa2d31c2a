// Command ccdgen generates typed jobs, with their exact SQL, that keep MySQL
// equal to tables on IBM i. See "ccdgen help" and docs/how-to/start-a-project.md.
package main

import (
	"github.com/ccdgen/ccdgen/cmd/internal/cli"
	_ "github.com/ccdgen/ccdgen/runtime/ibmi/db2" // db2: sources
	_ "github.com/ccdgen/ccdgen/runtime/sim"      // sim: sources
)

func main() { cli.Main() }
