package rig

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app"
)

// App is a deployment's program.
type App struct {
	// Jobs run in this process, unless there is a Binary.
	Jobs   *ccd.Project
	Binary string
	// Dir and Env are a binary's folder and its further variables.
	Dir string
	Env []string
	// Echo, if set, gets the output too.
	Echo io.Writer
}

// Killed is the exit status of a binary that a signal ended, or that did not start.
const Killed = -1

// Process is one command of an App.
type Process struct {
	args   []string
	cancel context.CancelFunc
	cmd    *exec.Cmd
	done   chan struct{}
	status int

	mu                   sync.Mutex
	stdout, stderr, both bytes.Buffer
	echo                 io.Writer
}

// stream is the standard output or the standard error of a process.
type stream struct {
	process *Process
	text    *bytes.Buffer
}

func (s stream) Write(text []byte) (int, error) {
	p := s.process
	p.mu.Lock()
	defer p.mu.Unlock()
	s.text.Write(text)
	p.both.Write(text)
	return p.echo.Write(text)
}

// Start starts a command. The end of ctx stops one that runs in this process, and kills a binary.
func (a App) Start(ctx context.Context, args ...string) *Process {
	p := &Process{args: args, done: make(chan struct{}), echo: cmp.Or(a.Echo, io.Discard)}
	stdout := stream{p, &p.stdout}
	stderr := stream{p, &p.stderr}
	ctx, p.cancel = context.WithCancel(ctx)
	run := func() int { return app.Run(ctx, a.Jobs, append([]string{"app"}, args...), stdout, stderr) }
	if a.Binary != "" {
		p.cmd = exec.CommandContext(ctx, a.Binary, args...)
		p.cmd.Dir = a.Dir
		p.cmd.Env = append(os.Environ(), a.Env...)
		p.cmd.Stdout, p.cmd.Stderr = stdout, stderr
		child, err := server.Spawn(p.cmd)
		run = func() int {
			if err != nil {
				_, _ = fmt.Fprintln(stderr, err)
				return Killed
			}
			_ = child.Wait() // the status says it
			return p.cmd.ProcessState.ExitCode()
		}
	}
	go func() {
		defer close(p.done)
		defer p.cancel()
		p.status = run()
	}()
	return p
}

// Run runs a command to its end, and gives its standard output. It fails unless the exit status is 0.
func (a App) Run(ctx context.Context, args ...string) (string, error) {
	p := a.Start(ctx, args...)
	err := p.Expect(0)
	return p.Stdout(), err
}

// ID is the process id of a binary.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Done is closed when the command has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the end, and gives the exit status.
func (p *Process) Wait() int {
	<-p.done
	return p.status
}

// Expect waits for the end, and fails with the output unless it has the exit status.
func (p *Process) Expect(status int) error {
	if got := p.Wait(); got != status {
		return fmt.Errorf("%s: exit %d, want %d\n%s", p, got, status, p.Output())
	}
	return nil
}

// Stop asks the command to end, as SIGTERM does, and gives its exit status.
func (p *Process) Stop() int {
	if p.cmd == nil {
		p.cancel()
	} else {
		_ = p.Signal(syscall.SIGTERM) // it may have ended already
	}
	return p.Wait()
}

// Signal sends a signal to a binary, and does not wait.
func (p *Process) Signal(signal syscall.Signal) error {
	if p.cmd == nil || p.cmd.Process == nil {
		return fmt.Errorf("%s is no running binary", p)
	}
	return p.cmd.Process.Signal(signal)
}

// End sends a signal to a binary, unless it has ended already, and fails unless it then exits with 0.
func (p *Process) End(signal syscall.Signal) error {
	_ = p.Signal(signal)
	return p.Expect(0)
}

// State is that of a binary that has ended, or nil if it did not start.
func (p *Process) State() *os.ProcessState { return p.cmd.ProcessState }

// String gives the arguments.
func (p *Process) String() string { return strings.Join(p.args, " ") }

// Stdout gives the standard output so far.
func (p *Process) Stdout() string { return p.read(&p.stdout) }

// Log gives the standard error so far.
func (p *Process) Log() string { return p.read(&p.stderr) }

// Output gives both.
func (p *Process) Output() string { return p.read(&p.both) }

func (p *Process) read(text *bytes.Buffer) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return text.String()
}

// Prints waits until the output matches, and gives the match and its groups. It fails if the command ends first.
func (p *Process) Prints(ctx context.Context, pattern *regexp.Regexp) ([]string, error) {
	for {
		if match := pattern.FindStringSubmatch(p.Output()); match != nil {
			return match, nil
		}
		select {
		case <-p.done:
			return nil, fmt.Errorf("%s ended with %d, and had not printed %s\n%s", p, p.status, pattern, p.Output())
		case <-ctx.Done():
			return nil, fmt.Errorf("%s did not print %s\n%s", p, pattern, p.Output())
		case <-time.After(3 * time.Millisecond):
		}
	}
}
