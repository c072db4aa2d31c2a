package app

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"
)

func (p *program) completionCommand() *cli.Command {
	return &cli.Command{
		Name:        "completion",
		Usage:       "print a completion script for a shell",
		ArgsUsage:   "bash|zsh|fish",
		Description: "Example: source <(app completion bash)",
		Action:      p.complete,
	}
}

// shellWord is a program's name that needs no quotes in any of the shells.
var shellWord = regexp.MustCompile(`^\w[\w.+-]*$`)

func (p *program) complete(c *cli.Context) error {
	if !shellWord.MatchString(c.App.Name) {
		return usagef("completion needs a program whose name has only letters, digits and _ . + -")
	}
	switch strings.Join(c.Args().Slice(), " ") {
	case "bash":
		p.printf("%s", bashCompletion(c.App))
	case "zsh":
		p.printf("autoload -U +X bashcompinit && bashcompinit\n%s", bashCompletion(c.App))
	case "fish":
		script, err := c.App.ToFishCompletion()
		p.printf("%s", script)
		return err
	default:
		return usagef("name one shell: bash, zsh or fish")
	}
	return nil
}

// bashCompletion lists the words in the script itself, so that pressing Tab
// never runs a command. Where none fits, the shell completes file names.
func bashCompletion(app *cli.App) string {
	var paths, valued []string
	var cases strings.Builder
	var add func(path string, flags []cli.Flag, commands []*cli.Command)
	add = func(path string, flags []cli.Flag, commands []*cli.Command) {
		var options, words []string
		for _, f := range flags {
			if name := f.Names()[0]; name != "help" {
				if options = append(options, "--"+name); takesValue(flags, name) {
					valued = append(valued, path+":--"+name)
				}
			}
		}
		for _, c := range commands {
			words, paths = append(words, c.Name), append(paths, path+"/"+c.Name)
			add(path+"/"+c.Name, c.Flags, c.Subcommands)
		}
		if path == "/completion" {
			words = []string{"bash", "zsh", "fish"}
		}
		fmt.Fprintf(&cases, "    %s:-*) words='%s --help' ;;\n", path, strings.Join(options, " "))
		if words != nil {
			fmt.Fprintf(&cases, "    %s:*) words='%s' ;;\n", path, strings.Join(words, " "))
		}
	}
	add("", app.Flags, app.Commands)
	return fmt.Sprintf(`_%[1]s() {
  local word="${COMP_WORDS[COMP_CWORD]}" at= words= i
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    case "$at/${COMP_WORDS[i]}" in %[2]s) at="$at/${COMP_WORDS[i]}" ;; esac
  done
  case "$at:${COMP_WORDS[COMP_CWORD-1]}" in %[3]s) return ;; esac
  case "$at:$word" in
%[4]s  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _%[1]s %[1]s
`, app.Name, strings.Join(paths, "|"), strings.Join(valued, "|"), cases.String())
}
