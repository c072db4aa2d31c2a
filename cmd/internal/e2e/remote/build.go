package remote

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// Release is the commit whose deployment BuildRelease builds.
const Release = "8185ca4"

// JournalEnv has today's program read the same tables by the journal feed.
const JournalEnv = "CCDGEN_BENCH_FEED=journal"

const folder = "cmd/internal/e2e/remote"

// releaseProject stands for deployed/project.go. The release had generated the same tables.
const releaseProject = `package main

import (
	"github.com/ccdgen/ccdgen/cmd/internal/bench/generated"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

func project() *ccd.Project { return generated.Project(generated.Hooks{}) }
`

// ErrNoHistory is BuildRelease's in an archive or a shallow clone.
var ErrNoHistory = errors.New("git's history lacks the release " + Release)

// Build gives today's program.
func Build(ctx context.Context) (string, error) { return rig.Build(ctx, folder+"/deployed") }

// BuildRelease gives the release's program, which it builds in an empty folder.
func BuildRelease(ctx context.Context, dir string) (string, error) {
	git := rig.App{Binary: "git", Dir: rig.Path()}
	if _, err := git.Run(ctx, "cat-file", "-e", Release+"^{commit}"); err != nil {
		return "", ErrNoHistory
	}
	archive := filepath.Join(dir, "release.tar")
	if _, err := git.Run(ctx, "archive", "--output", archive, Release, "--", "go.mod", "go.sum", "runtime", "cmd/internal/bench/generated"); err != nil {
		return "", err
	}
	if _, err := (rig.App{Binary: "tar", Dir: dir}).Run(ctx, "-xf", archive); err != nil {
		return "", err
	}
	for _, name := range []string{"link", "deployed"} {
		if err := os.CopyFS(filepath.Join(dir, folder, name), os.DirFS(rig.Path(folder, name))); err != nil {
			return "", err
		}
	}
	if err := os.WriteFile(filepath.Join(dir, folder, "deployed", "project.go"), []byte(releaseProject), 0o666); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "released")
	// Without its paths, a build in a new folder is served by go's cache.
	_, err := rig.App{Binary: "go", Dir: dir}.Run(ctx, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./"+folder+"/deployed")
	return binary, err
}
