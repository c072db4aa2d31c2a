package app

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst moves a command's arguments behind its flags, where the parser
// wants them, so that "rejects show 17 --json" works as people type it.
func flagsFirst(app *cli.App, args []string) []string {
	flags, commands := app.Flags, app.Commands
	ordered, operands := slices.Clone(args[:1]), []string(nil)
	for i := 1; i < len(args); i++ {
		arg := args[i]
		next := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(arg) })
		switch {
		case arg == "--":
			operands, i = append(operands, args[i+1:]...), len(args)
		case arg == "--help" || arg == "-h":
			return append(ordered, arg) // an argument would be taken for a help topic
		case strings.HasPrefix(arg, "-"):
			ordered = append(ordered, arg)
			if takesValue(flags, strings.TrimLeft(arg, "-")) {
				if i++; i == len(args) {
					return args
				}
				ordered = append(ordered, args[i])
			}
		case next >= 0 && operands == nil:
			ordered, flags, commands = append(ordered, arg), commands[next].Flags, commands[next].Subcommands
		default:
			operands = append(operands, arg)
		}
	}
	if operands != nil {
		ordered = append(append(ordered, "--"), operands...)
	}
	return ordered
}

func takesValue(flags []cli.Flag, name string) bool {
	return slices.ContainsFunc(flags, func(f cli.Flag) bool {
		documented, ok := f.(cli.DocGenerationFlag)
		return ok && documented.TakesValue() && slices.Contains(f.Names(), name)
	})
}

// mostParallel is far more than MySQL gains from, and stops a slip from opening a session a table.
const mostParallel = 256

func parallelOf(c *cli.Context) (int, error) {
	if n := c.Int("parallel"); n >= 1 && n <= mostParallel {
		return n, nil
	}
	return 0, usagef("--parallel must be from 1 to %d", mostParallel)
}
