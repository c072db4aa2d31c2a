package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/remote"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// release is what has been built of the release so far.
type release struct {
	dir, deployment, bench string
}

// releasedDeployment gives "" where git has no history.
func (l *lab) releasedDeployment(ctx context.Context) (_ string, err error) {
	if l.release.deployment != "" {
		return l.release.deployment, nil
	}
	dir, err := os.MkdirTemp(l.dir, "release")
	if err != nil {
		return "", err
	}
	l.release.deployment, err = remote.BuildRelease(ctx, dir)
	return l.release.deployment, l.unlessNoHistory(err)
}

func (l *lab) unlessNoHistory(err error) error {
	if errors.Is(err, remote.ErrNoHistory) {
		l.printf("  %v\n", err)
		return nil
	}
	return err
}

// timesTheFirst is a ratio to a rival that the release has left out.
var timesTheFirst = regexp.MustCompile(` +[\d.]+ times;| \([\d.]+ times the first\)`)

// repeatByRelease has the release's own benchmark do a part, with its own simulator and a server of its own.
func (l *lab) repeatByRelease(ctx context.Context, p part) (err error) {
	if l.release.bench == "" {
		if l.release.dir, err = os.MkdirTemp(l.dir, "release"); err != nil {
			return err
		}
		if l.release.bench, err = remote.BuildReleaseBench(ctx, l.release.dir); err != nil {
			return l.unlessNoHistory(err)
		}
	}
	bench := rig.App{Binary: l.release.bench, Dir: l.release.dir}
	out, err := bench.Run(ctx, "-only", p.name, "-rounds", fmt.Sprint(l.rounds), "-scale", fmt.Sprint(l.scale*p.releaseScale))
	if err != nil {
		return fmt.Errorf("%s: %w", remote.Release, err)
	}
	_, results, _ := strings.Cut(out, "\n\n")
	for line := range strings.Lines(results) {
		l.printf("  %s | %s", remote.Release, timesTheFirst.ReplaceAllString(line, ""))
	}
	return nil
}
