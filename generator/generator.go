// Package generator turns a ccdgen.yaml and its snapshots into Go and SQL files.
package generator

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/internal/plan"
	"github.com/ccdgen/ccdgen/generator/internal/render"
)

// Output is everything that one configuration generates.
type Output struct {
	// Files is sorted by path.
	Files    []File
	Warnings []string
}

// File is one generated file. Its path is relative to the configuration's output folder.
type File = render.File

// Refusal is one thing that cannot be replicated safely, with its remedy.
type Refusal = plan.Problem

// Refusals is the error for a configuration that could be read, but not
// replicated. It holds every refusal, in the order of ccdgen.yaml.
type Refusals []Refusal

// Error gives a line for each refusal.
func (r Refusals) Error() string { return strings.Join(locate(r), "\n") }

func locate(problems []plan.Problem) []string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("ccdgen.yaml:%d: %s", p.Line, p))
	}
	return lines
}

// Generate makes the files of a configuration. It reads the snapshots and the
// nearest go.mod, writes nothing, and gives the same bytes for the same input.
func Generate(cfg *config.Config) (*Output, error) {
	in, snapshotErr := readSnapshots(cfg)
	importPath, moduleErr := outputImportPath(cfg)
	if err := errors.Join(snapshotErr, moduleErr); err != nil {
		return nil, err
	}
	project := plan.Build(in)
	if len(project.Refusals) > 0 {
		return nil, Refusals(project.Refusals)
	}
	files, err := render.Project(project, importPath)
	if err != nil {
		return nil, err
	}
	return &Output{Files: files, Warnings: locate(project.Warnings)}, nil
}

// Check gives the Refusals that Generate would, in a fraction of its time.
func Check(cfg *config.Config) error {
	in, err := readSnapshots(cfg)
	if err != nil {
		return err
	}
	if refusals := plan.Build(in).Refusals; len(refusals) > 0 {
		return Refusals(refusals)
	}
	return nil
}

func readSnapshots(cfg *config.Config) (plan.Input, error) {
	in := plan.Input{Config: cfg, Sources: map[string]*catalog.Source{}}
	var errs []error
	for _, g := range cfg.Groups {
		source, err := catalog.ReadSource(filepath.Join(cfg.Dir, g.Name+".json"))
		if len(g.Tables) == 0 {
			source, err = &catalog.Source{}, nil
		}
		in.Sources[g.Name], errs = source, append(errs, err)
	}
	var err error
	in.Target, err = catalog.ReadTarget(filepath.Join(cfg.Dir, "mysql.json"))
	return in, errors.Join(append(errs, err)...)
}
