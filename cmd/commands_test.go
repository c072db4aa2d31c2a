package cmd

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/reference/commands.md")

const (
	page    = "../docs/reference/commands.md"
	opening = `# Commands

<!-- Made from the programs' help by: go test ./cmd -update -->

` + "`ccdgen` generates the jobs, `app` stands for your deployment's binary, and `ccdsim` simulates sites.\n" +
		"Each command takes `--help`, and its flags may stand before or after its arguments.\n"
)

func TestCommandsPageIsCurrent(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir, "./ccdgen", "./ccdsim").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	built := func(name string) program {
		// The test cache does not see what go build reads, but it sees these folders.
		for _, source := range []string{name, "internal/cli"} {
			if _, err := os.ReadDir(source); err != nil {
				t.Fatal(err)
			}
		}
		return func(args ...string) (int, string) {
			cmd := exec.CommandContext(t.Context(), filepath.Join(dir, name), args...)
			out, _ := cmd.CombinedOutput() // the status says it
			return cmd.ProcessState.ExitCode(), string(out)
		}
	}
	want := opening + render(readHelp(t, built("ccdgen"), "ccdgen")) + render(readHelp(t, deployment(t), "app")) + render(readHelp(t, built("ccdsim"), "ccdsim"))
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(page); string(have) != want {
		t.Errorf("docs/reference/commands.md is stale (%v); run: go test ./cmd -update", err)
	}
}

var (
	prose = strings.NewReplacer("*", `\*`, "<", `\<`)
	cell  = strings.NewReplacer("*", `\*`, "<", `\<`, "|", `\|`)
)

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// render gives a program's part of the page. The flags that all its commands take are listed once.
func render(all []help) string {
	var b strings.Builder
	printf := func(format string, args ...any) { fmt.Fprintf(&b, format, args...) }
	isCommon := func(o option) bool {
		return !slices.ContainsFunc(all, func(h help) bool { return !slices.Contains(h.flags, o) })
	}
	for i, h := range all {
		printf("\n%s %s\n\n%s.\n", "###"[:min(i+2, 3)], h.name(), prose.Replace(capital(h.summary)))
		if text := strings.TrimSpace(h.text); text != "" {
			printf("%s\n", prose.Replace(text))
		}
		if len(h.commands) == 0 {
			printf("\n    %s\n", strings.ReplaceAll(strings.Join(h.usage, "\n    "), "[command options]", "[flags]"))
		}
		flags := slices.DeleteFunc(slices.Clone(h.flags), func(o option) bool { return i > 0 && isCommon(o) })
		if len(flags) > 0 {
			printf("\n| Flag | Meaning | Default |\n|---|---|---|\n")
		}
		for _, o := range flags {
			if isCommon(o) {
				o.meaning += ". Every command takes it"
			}
			if o.preset == "false" {
				o.preset = ""
			}
			printf("| `%s` | %s | %s |\n", o.spelling, cell.Replace(capital(o.meaning)), cell.Replace(strings.Trim(o.preset, `"`)))
		}
		if i == 0 {
			printf("\n| Command | What it does |\n|---|---|\n")
			for _, c := range all[1:] {
				printf("| [`%s`](#%s) | %s |\n", strings.Join(c.path[1:], " "), strings.Join(c.path, "-"), cell.Replace(capital(c.summary)))
			}
		}
		if len(h.examples) > 0 && (i == 0 || len(h.commands) == 0) {
			printf("\n```sh\n%s\n```\n", strings.Join(h.examples, "\n"))
		}
	}
	return b.String()
}
