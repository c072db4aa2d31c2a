package remote

import (
	"bytes"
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
	if err := checkOut(ctx, dir, "go.mod", "go.sum", "runtime", "cmd/internal/bench/generated"); err != nil {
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
	return buildIn(ctx, dir, folder+"/deployed")
}

// BuildReleaseBench gives the release's own benchmark, which has to run in that folder. It leaves out the slow rivals.
func BuildReleaseBench(ctx context.Context, dir string) (string, error) {
	if err := checkOut(ctx, dir, "."); err != nil {
		return "", err
	}
	// It does that only under its profilers, which would slow it.
	lab := filepath.Join(dir, "cmd/internal/bench/lab.go")
	text, err := os.ReadFile(lab)
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(lab, bytes.Replace(text, []byte("if l.profiling {"), []byte("if true {"), 1), 0o666); err != nil {
		return "", err
	}
	return buildIn(ctx, dir, "cmd/internal/bench")
}

func checkOut(ctx context.Context, dir string, paths ...string) error {
	git := rig.App{Binary: "git", Dir: rig.Path()}
	if _, err := git.Run(ctx, "cat-file", "-e", Release+"^{commit}"); err != nil {
		return ErrNoHistory
	}
	archive := filepath.Join(dir, "release.tar")
	if _, err := git.Run(ctx, append([]string{"archive", "--output", archive, Release, "--"}, paths...)...); err != nil {
		return err
	}
	_, err := rig.App{Binary: "tar", Dir: dir}.Run(ctx, "-xf", archive)
	return err
}

func buildIn(ctx context.Context, dir, program string) (string, error) {
	binary := filepath.Join(dir, "released")
	// Without its paths, a build in a new folder is served by go's cache.
	if _, err := (rig.App{Binary: "go", Dir: dir}).Run(ctx, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./"+program); err != nil {
		return "", err
	}
	return binary, nil
}
