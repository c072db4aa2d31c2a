package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// program is one run of the trial.
type program struct {
	*exec.Cmd
	reportFile string
}

func newProgram(t *testing.T, dsn, library string, tags []string, flags ...string) program {
	file := filepath.Join(t.TempDir(), "report.txt")
	flags = append(flags, "-report", file, "-ccdgen-dir", rig.Path(), "-journal-interval", "0s")
	cmd := exec.CommandContext(t.Context(), rig.Binary(t, "cmd/internal/e2e/trial", tags...), flags...)
	cmd.Env = append(os.Environ(), "IBMI_DSN="+dsn, "IBMI_LIBRARY="+library)
	return program{cmd, file}
}

// report checks how the program ended, and gives what it wrote.
func (p program) report(t *testing.T, err error, wantStatus int) string {
	t.Helper()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		rig.Must(t, err)
	}
	text, err := os.ReadFile(p.reportFile)
	rig.Must(t, err)
	if status := p.ProcessState.ExitCode(); status != wantStatus {
		t.Errorf("exit status %d, want %d:\n%s", status, wantStatus, text)
	}
	return string(text)
}

// named lists the assumptions that a report gives an outcome.
func named(report string, o outcome) (names []string) {
	for _, found := range regexp.MustCompile(`(?m)^`+string(o)+` +(\S+)$`).FindAllStringSubmatch(report, -1) {
		names = append(names, found[1])
	}
	return names
}

func wantNamed(t *testing.T, report string, o outcome, want string) {
	t.Helper()
	if got := strings.Join(named(report, o), " "); got != want {
		t.Errorf("%s: %s\nwant %s\n%s", o, got, want, report)
	}
}

func wantHidden(t *testing.T, report string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(strings.ToLower(report), strings.ToLower(secret)) {
			t.Errorf("the report shows %s:\n%s", secret, report)
		}
	}
}
