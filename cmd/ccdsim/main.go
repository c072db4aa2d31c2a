// Command ccdsim creates and operates simulated IBM i sites. See docs/reference/simulator.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/runtime/app/release"
	"github.com/ccdgen/ccdgen/runtime/cmdline"
)

// commands lists the commands, each of which has a file of its own.
func commands() []*cli.Command {
	return []*cli.Command{
		createCommand(),
		execCommand(),
		workloadCommand(),
		faultCommand(),
		demoCommand(),
		chaosCommand(),
		cmdline.Completion("ccdsim completion bash|zsh|fish", "Example:\n   source <(ccdsim completion bash)"),
	}
}

func main() { os.Exit(run(context.Background(), os.Args, os.Stdin, os.Stdout, os.Stderr)) }

// usageError is a mistake in the command line or the project, for which the exit status is 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	badFlag := func(_ *cli.Context, err error, _ bool) error { return usagef("%v; see ccdsim help", err) }
	app := &cli.App{
		Name: "ccdsim", HelpName: "ccdsim", Usage: "a simulated IBM i", Version: release.Version() + ", built with " + runtime.Version(), Commands: commands(),
		Description: `Example:
   ccdsim create sites/s001.db --project .
   ccdsim workload sites/s001.db --project .`,
		Reader: stdin, Writer: stdout, ErrWriter: stderr,
		DisableSliceFlagSeparator: true, OnUsageError: badFlag, ExitErrHandler: func(*cli.Context, error) {},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return usagef("unknown command %q; see ccdsim help", c.Args().First())
			}
			return usagef("a command is needed; see ccdsim help")
		},
	}
	for _, c := range app.Commands {
		c.OnUsageError, c.HideHelpCommand = badFlag, true
	}
	err := app.RunContext(ctx, cmdline.FlagsFirst(app, args))
	if err == nil {
		return 0
	}
	_, _ = fmt.Fprintln(stderr, "ccdsim:", err)
	if _, ok := errors.AsType[usageError](err); ok {
		return 2
	}
	return 1
}
