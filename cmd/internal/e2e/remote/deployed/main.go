// Command deployed is the benchmark's deployment, with its sites in the process that started it.
// This file is built against a release too.
package main

import (
	"database/sql"
	"os"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/remote/link"
	"github.com/ccdgen/ccdgen/runtime/app"
)

func main() {
	sql.Register("ccdsim", link.Driver{Socket: os.Getenv(link.SocketVariable)})
	app.Main(project())
}
