package shell

import (
	"runtime"

	"github.com/ccdgen/ccdgen/runtime/app/release"
)

// Version is what --version prints.
func Version() string { return release.Version() + ", built with " + runtime.Version() }
