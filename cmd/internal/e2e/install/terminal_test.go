package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// terminal is a user's shell, in an empty home folder, with an empty MySQL database.
type terminal struct {
	t         *testing.T
	home, dir string
	db        *rig.Database
	env       []string
}

func newTerminal(t *testing.T, home string) *terminal {
	db := rig.MySQL(t)
	bin := filepath.Join(home, "bin")
	rig.Must(t, os.MkdirAll(bin, 0o777))
	t.Cleanup(func() { rig.Must(t, os.RemoveAll(home)) })
	return &terminal{t: t, home: home, dir: home, db: db, env: []string{
		"CHECKOUT=" + rig.Path(), "WORK=" + home, "MYSQL_DSN=" + db.Target,
		"GOBIN=" + bin, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GOWORK=off", "MAKEFLAGS=", "MAKELEVEL=",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		// A commit of many files would start a gc that outlives the folder.
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=gc.auto", "GIT_CONFIG_VALUE_0=0", "GIT_CONFIG_KEY_1=core.compression", "GIT_CONFIG_VALUE_1=0",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
	}}
}

// run gives a command line's output, which ends in "[exit N]" if it failed. A cd lasts.
func (u *terminal) run(line string) string {
	u.t.Helper()
	where := filepath.Join(u.home, ".pwd")
	cmd := exec.CommandContext(u.t.Context(), "bash", "-o", "pipefail", "-c", `trap 'pwd >"$0"' EXIT; `+line, where)
	cmd.Dir, cmd.Env = u.dir, slices.Concat(os.Environ(), u.env)
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		out, err = fmt.Appendf(out, "[exit %d]\n", exit.ExitCode()), nil
	}
	rig.Must(u.t, err)
	u.t.Logf("%.1f s of processor: %s", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), line)
	dir, err := os.ReadFile(where)
	rig.Must(u.t, err)
	u.dir = strings.TrimSpace(string(dir))
	return string(out)
}

// start waits until a live run says that it is running. It must then end well when it is stopped.
func (u *terminal) start(line string) (stop func()) {
	u.t.Helper()
	log, err := os.CreateTemp(u.home, "log")
	rig.Must(u.t, err)
	cmd := exec.CommandContext(u.t.Context(), "bash", "-c", "exec "+line)
	cmd.Dir = u.dir
	cmd.Env = slices.Concat(os.Environ(), u.env)
	cmd.Stderr = log
	rig.Must(u.t, cmd.Start())
	rig.Await(u.t, line+" runs", func() bool { return strings.Contains(rig.ReadFile(u.t, log.Name()), "msg=running") })
	return func() { rig.Must(u.t, errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait(), log.Close())) }
}

var (
	prompt      = regexp.MustCompile(`(?m)^\$ `)
	exitStatus  = regexp.MustCompile(`\[exit \d+\]\n$`)
	downloading = regexp.MustCompile(`(?m)^go: downloading .*\n`)
	block       = regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```$")
)

// session runs each line that starts with "$ ", and wants the lines below it as
// its whole output. "..." is any text within a line or, standing alone, any lines.
// A line that ends in "&" is a live run, which lasts until the end of the text.
func (u *terminal) session(text string) {
	u.t.Helper()
	for _, step := range prompt.Split(text, -1)[1:] {
		line, want, _ := strings.Cut(step, "\n")
		if service, isService := strings.CutSuffix(line, " &"); isService {
			defer u.start(service)()
			continue
		}
		var pattern strings.Builder
		for l := range strings.Lines(want) {
			if l == "...\n" {
				pattern.WriteString(`(.*\n)*`)
			} else {
				pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(l), `\.\.\.`, ".*"))
			}
		}
		got := downloading.ReplaceAllString(u.run(line), "")
		if !regexp.MustCompile(`^`+pattern.String()+`$`).MatchString(got) || exitStatus.FindString(got) != exitStatus.FindString(want) {
			u.t.Fatalf("$ %s\n%s\nwant:\n%s", line, got, want)
		}
	}
}

// follow does what a page's code blocks say: it types a console block, saves one
// that bears a file's name, and runs a mysql block. Other YAML only shows settings.
func (u *terminal) follow(page string) {
	u.t.Helper()
	text, err := os.ReadFile(page)
	rig.Must(u.t, err)
	blocks := block.FindAllStringSubmatch(string(text), -1)
	if len(blocks) == 0 || 2*len(blocks) != strings.Count(string(text), "```") {
		u.t.Fatalf("%s has code blocks that would not be run", page)
	}
	for _, b := range blocks {
		switch language, file, body := b[1], b[2], b[3]; {
		case file != "":
			rig.Must(u.t, os.WriteFile(filepath.Join(u.dir, file), []byte(body), 0o666))
		case language == "console":
			u.session(body)
		case language == "mysql":
			u.mysql(body)
		case language != "yaml":
			u.t.Fatalf("%s has a %s block that would not be run", page, language)
		}
	}
}

// mysql does what the client would with a SOURCE command, a script, or a query whose rows follow it as comments.
func (u *terminal) mysql(text string) {
	u.t.Helper()
	if file, ok := strings.CutPrefix(text, "SOURCE "); ok {
		text = u.run("cat " + file)
	}
	query, want, _ := strings.Cut(text, ";\n")
	if !strings.HasPrefix(query, "SELECT ") {
		u.db.Script(u.t, text)
		return
	}
	rows, err := u.db.Cells(query)
	rig.Must(u.t, err)
	got := ""
	for _, row := range rows {
		var cells []string
		for _, cell := range row {
			if !cell.Valid {
				cell.String = "NULL"
			}
			cells = append(cells, cell.String)
		}
		got += "-- " + strings.Join(cells, " | ") + "\n"
	}
	if got != want {
		u.t.Fatalf("%s\n%s\nwant:\n%s", query, got, want)
	}
}
