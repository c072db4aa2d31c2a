package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestEachCommandHasAnExampleAndCompletes(t *testing.T) {
	say := func(args ...string) string {
		var stdout, stderr strings.Builder
		if status := run(t.Context(), append([]string{"ccdsim"}, args...), nil, &stdout, &stderr); status != 0 {
			t.Fatalf("%v: status %d: %s", args, status, &stderr)
		}
		return stdout.String()
	}
	if got := say("--version"); !regexp.MustCompile(`^ccdsim version \d+\.\d+\.\d+`).MatchString(got) {
		t.Errorf("--version: %s", got)
	}
	for _, c := range commands() {
		if help := say(c.Name, "--help"); !regexp.MustCompile(`Example:\n.*ccdsim ` + c.Name + " ").MatchString(help) {
			t.Errorf("%s has no example:\n%s", c.Name, help)
		}
		for _, shell := range []string{"bash", "zsh", "fish"} {
			script := say("completion", shell)
			for _, f := range c.Flags {
				if !regexp.MustCompile(`\b` + c.Name + `\b.*(--|-l )` + f.Names()[0] + `\b`).MatchString(script) {
					t.Errorf("%s does not complete %s --%s", shell, c.Name, f.Names()[0])
				}
			}
		}
	}
}
