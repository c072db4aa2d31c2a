// Command bench measures ccdgen beside its rivals, on the same changes and the
// same private MySQL. `make bench` runs it, and docs/reasons/performance.md explains it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/bench/generated"
	"github.com/ccdgen/ccdgen/runtime/app"
	_ "github.com/ccdgen/ccdgen/runtime/sim"
)

var schemas = os.DirFS(fixtures.Dir("bench")).(fs.ReadFileFS)

// part is one measurement.
type part struct {
	name string
	run  func(*lab, context.Context) error
	// releaseScale, unless zero, has the release's own benchmark repeat it, at that share of the size.
	releaseScale float64
}

var parts = []part{
	{"apply", (*lab).distinctKeys, 1},
	{"hot", (*lab).hotItems, 1},
	{"order", (*lab).sourceOrder, 1},
	{"shop", (*lab).shopTable, 0},
	{"guest", (*lab).besideAShop, 0},
	{"load", (*lab).load, 1},
	{"stores", (*lab).endToEnd, 1},
	{"idle", (*lab).idleFleet, 1},
	{"busy", (*lab).busyFleet, 0},
	{"quarter", (*lab).quarterFleet, 0},
	{"turns", (*lab).takingTurns, 0},
	{"journal", (*lab).journalFleet, 0},
	{"generate", (*lab).generate, 1},
	{"backlog", (*lab).backlog, 0.1},
}

// deploymentArg makes this program the deployment that is measured, in a process of its own.
const deploymentArg = "deployment"

func main() {
	if len(os.Args) > 1 && os.Args[1] == deploymentArg {
		os.Args = os.Args[1:]
		app.Main(generated.Project(generated.Hooks{}))
	}
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	l := &lab{out: os.Stdout}
	only := flag.String("only", strings.Join(names, ","), "the `parts` to run")
	profile := flag.String("cpuprofile", "", "leave out the slow rivals, write a CPU profile of this process to `file`, and print MySQL's by statement")
	chart := flag.String("chart", "", "write the ratios to `file`, as SVG")
	flag.IntVar(&l.rounds, "rounds", 3, "rounds of each contest; the median counts")
	flag.Float64Var(&l.scale, "scale", 1, "multiply every size by this")
	flag.BoolVar(&l.repeats, "release", true, "have the release repeat each part that it can")
	flag.Parse()
	l.profiling = *profile != ""
	chosen := strings.Split(*only, ",")
	if l.rounds < 1 || l.scale <= 0 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }) {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := withProfile(*profile, func() error { return l.run(ctx, chosen) })
	if stop(); err == nil && *chart != "" {
		err = os.WriteFile(*chart, drawChart(l.contests), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func withProfile(path string, run func() error) error {
	if path == "" {
		return run()
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(f); err == nil {
		err = run()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, f.Close())
}
