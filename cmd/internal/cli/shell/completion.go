package shell

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

// Completion is the command that prints a program's completion script. It reports
// bad usage through the program's OnUsageError.
func Completion(program string) *cli.Command {
	return &cli.Command{
		Name:        "completion",
		Usage:       "print a completion script for a shell",
		UsageText:   program + " completion bash|zsh|fish",
		Description: "Example:\n   source <(" + program + " completion bash)",
		Action:      runCompletion,
	}
}

func runCompletion(c *cli.Context) error {
	var script string
	var err error
	switch strings.Join(c.Args().Slice(), " ") {
	case "bash":
		script = bashCompletion(c.App)
	case "zsh":
		script = "autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion(c.App)
	case "fish":
		script, err = c.App.ToFishCompletion()
	default:
		err = c.App.OnUsageError(c, errors.New("name one shell: bash, zsh or fish"), true)
	}
	if err == nil {
		_, err = fmt.Fprintln(c.App.Writer, script)
	}
	return err
}

// bashCompletion lists the words in the script itself, so that pressing Tab
// never runs a command. Where none fits, the shell completes file names.
func bashCompletion(app *cli.App) string {
	var commands []string
	var cases strings.Builder
	for _, command := range app.Commands {
		commands = append(commands, command.Name)
		flags := []string{"--help"}
		for _, f := range command.Flags {
			if name := f.Names()[0]; name != "help" {
				flags = append(flags, "--"+name)
			}
		}
		fmt.Fprintf(&cases, "    *:%s:-*) words='%s' ;;\n", command.Name, strings.Join(flags, " "))
	}
	return fmt.Sprintf(`_%[1]s() {
  local word="${COMP_WORDS[COMP_CWORD]}" words=
  case "$COMP_CWORD:${COMP_WORDS[1]}:$word" in
    1:* | 2:help:*) words='%[2]s --help --version' ;;
%[3]s    2:completion:*) words='bash zsh fish' ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _%[1]s %[1]s`, app.Name, strings.Join(commands, " "), cases.String())
}
