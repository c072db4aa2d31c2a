// Package app is the command line of a deployment: a program that links
// generated jobs and reads from deploy.yaml where they run.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/status"
	"github.com/ccdgen/ccdgen/runtime/app/release"
	"github.com/ccdgen/ccdgen/runtime/cmdline"
)

// The exit statuses.
const (
	exitOK        = 0
	exitAttention = 1
	exitUsage     = 2
)

// Main runs the command line and exits. The first SIGTERM or interrupt stops
// it cleanly, and a second at once.
func Main(project *ccd.Project) {
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore)
	os.Exit(Run(ctx, project, os.Args, os.Stdout, os.Stderr))
}

// Run is Main for a caller that has its own arguments, of which the first is
// the program's name. Cancelling ctx stops it cleanly. It gives the exit status:
// 0 if all is well, 1 if something needs attention, 2 for bad usage or config.
func Run(ctx context.Context, project *ccd.Project, args []string, stdout, stderr io.Writer) int {
	p := &program{project: project, stdout: stdout, stderr: stderr}
	name := filepath.Base(args[0])
	app := &cli.App{
		Name:  name,
		Usage: "keep MySQL equal to a fleet of IBM i sites",
		Description: "Exit status: 0 all is well, 1 something needs attention, 2 bad usage or config.\n\n" +
			"Example: app setup\nExample: app load\nExample: app run",
		Writer:    stdout,
		ErrWriter: stderr,
		HelpName:  name,
		// A site's id may hold a comma.
		DisableSliceFlagSeparator: true,
		HideHelpCommand:           true,
		Flags:                     append(commonFlags(), &cli.BoolFlag{Name: "version", Usage: "print the code hash, and the versions of ccdgen and Go"}),
		Commands: []*cli.Command{
			setupCommand(p),
			checkCommand(p),
			captureCommand(p),
			runCommand(p),
			statusCommand(p),
			explainCommand(p),
			loadCommand(p),
			verifyCommand(p),
			pauseCommand(p),
			resumeCommand(p),
			approveCommand(p),
			siteCommand(p),
			rejectsCommand(p),
			flowCommand(p),
			exportCommand(p),
			cmdline.Completion("", "Example: source <(app completion bash)"),
		},
		ExitErrHandler: func(*cli.Context, error) {},
		OnUsageError:   onUsageError,
		Action: func(c *cli.Context) error {
			if !c.Bool("version") {
				return noSuchCommand(c)
			}
			// The hash is the one that status and the metrics show.
			p.printf("%s code %s, ccdgen %s, built with %s\n", name, status.CodeHash(project), release.Version(), runtime.Version())
			return nil
		},
	}
	prepare(app.Commands)

	err := app.RunContext(ctx, cmdline.FlagsFirst(app, args))
	if err == nil {
		return exitOK
	}
	if !errors.Is(err, errAttention) {
		_, _ = fmt.Fprintf(stderr, "%s: %v\n", name, err)
	}
	if deploy.IsInvalid(err) {
		return exitUsage
	}
	return exitAttention
}

// program is one run of the command line.
type program struct {
	project        *ccd.Project
	stdout, stderr io.Writer
}

// errAttention ends a command that has already said what needs attention.
var errAttention = errors.New("something needs attention")

// conclude ends a command that has said what is wrong, unless all is well.
func conclude(well bool, err error) error {
	if err == nil && !well {
		return errAttention
	}
	return err
}

// usagef makes the error of a fault in the arguments. It has the exit status of one in deploy.yaml.
func usagef(format string, args ...any) error { return deploy.Invalidf(format, args...) }

func onUsageError(_ *cli.Context, err error, _ bool) error { return usagef("%w; see --help", err) }

func noSuchCommand(c *cli.Context) error {
	if c.Args().Present() {
		return usagef("there is no command %q; see --help", c.Args().First())
	}
	return errors.Join(cli.ShowSubcommandHelp(c), usagef("name a command"))
}

// prepare gives every command the common flags and the handling of bad usage.
func prepare(commands []*cli.Command) {
	for _, command := range commands {
		command.Flags = append(command.Flags, commonFlags()...)
		command.OnUsageError = onUsageError
		command.HideHelpCommand = true
		prepare(command.Subcommands)
		switch {
		case command.Action == nil:
			command.Action = noSuchCommand
		case command.ArgsUsage == "":
			command.Before = func(c *cli.Context) error {
				if c.Args().Present() {
					return usagef("%s takes no argument, and was given %q", command.Name, c.Args().First())
				}
				return nil
			}
		}
	}
}
