package main

import (
	"os"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/bench/generated"
	journaled "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/bench/journal/generated"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

func project() *ccd.Project {
	if os.Getenv("CCDGEN_BENCH_FEED") == "journal" {
		return journaled.Project(journaled.Hooks{})
	}
	return generated.Project(generated.Hooks{})
}
