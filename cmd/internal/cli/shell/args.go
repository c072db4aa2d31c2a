// Package shell is what the command lines of ccdgen and ccdsim share: the order
// of flags, completion and the version.
package shell

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// FlagsFirst moves a command's flags in front of its arguments, where the flag
// package wants them, and gives each word of "--ddl a b c" a flag of its own.
func FlagsFirst(app *cli.App, args []string) []string {
	at := 0
	for at < len(args) && isFlag(args[at]) {
		if takesValue(app.Flags, args[at]) {
			at++
		}
		at++
	}
	if at >= len(args) || app.Command(args[at]) == nil {
		return args
	}
	known := app.Command(args[at]).Flags

	var flags, plain []string
	var extra []int // where flags holds a second or later word of a --ddl
	inList := false
	for i := at + 1; i < len(args); i++ {
		switch word := args[i]; {
		case word == "--":
			plain, i = append(plain, args[i+1:]...), len(args)
		case word == "--help" || word == "-h":
			return []string{args[at], word} // an argument would be taken for a help topic
		case isFlag(word):
			name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
			flags, inList = append(flags, word), name == "ddl"
			if takesValue(known, word) {
				if i++; i == len(args) || strings.HasPrefix(args[i], "--") {
					return slices.Concat(args[:at+1], flags) // the flag package names the missing value
				}
				flags = append(flags, args[i])
			}
		case inList:
			flags, extra = append(flags, "--ddl", word), append(extra, len(flags)+1)
		default:
			plain = append(plain, word)
		}
	}
	if len(plain) == 0 && len(extra) > 0 {
		// In "init --ddl a.sql b.sql shop" the list has swallowed DIR. It is the
		// word that names nothing yet, or else the last.
		dir := extra[len(extra)-1]
		for _, i := range extra {
			if _, err := os.Stat(flags[i]); err != nil {
				dir = i
			}
		}
		plain = []string{flags[dir]}
		flags = slices.Delete(flags, dir-1, dir+1)
	}
	return slices.Concat(args[:at+1], flags, []string{"--"}, plain)
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// takesValue reports whether the word after this flag is its value.
func takesValue(known []cli.Flag, word string) bool {
	return slices.ContainsFunc(known, func(f cli.Flag) bool {
		_, isSwitch := f.(*cli.BoolFlag)
		return !isSwitch && slices.Contains(f.Names(), strings.TrimLeft(word, "-"))
	})
}
