//go:build vendoring

package main

// No build has this tag, but "go mod vendor" follows every tag. It so copies each
// package that generated code can import, and a vendored project can change its capture.
import (
	_ "github.com/ccdgen/ccdgen/runtime/feed/flatfile"
	_ "github.com/ccdgen/ccdgen/runtime/feed/journal"
	_ "github.com/ccdgen/ccdgen/runtime/feed/liveaudit"
	_ "github.com/ccdgen/ccdgen/runtime/feed/scan"
	_ "github.com/ccdgen/ccdgen/runtime/feed/sqlrep"
	_ "github.com/ccdgen/ccdgen/runtime/feed/trigger"
)
