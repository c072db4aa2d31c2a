package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// longestDelay is above the shorter timeouts, so a statement can arrive after its sender gave up.
const longestDelay = 3 * time.Second

// A process with batches of tinyBatch rows or fewer is killed after tinyLife of
// work. It wins most races for the version, and so holds the other to its own pace.
const (
	tinyBatch = 25
	tinyLife  = 3 * time.Second
)

// replica is one of the processes that work on all sites, over all its lives.
// It reaches MySQL through a proxy of its own.
type replica struct {
	run     *run
	name    string
	draws   *rand.Rand
	log     *os.File
	proxy   *proxy.Proxy
	network *proxy.Random

	cmd     *exec.Cmd
	process *server.Process // nil between lives
	// batchRows is this life's setting, and deadline when it is killed, or zero.
	batchRows int
	deadline  time.Time
	// began is when this life last began a transaction, in nanoseconds, or zero.
	began atomic.Int64
	// pushAddress is nil until this life takes requests.
	pushAddress atomic.Pointer[string]
}

func (r *run) newReplica(name string) (_ *replica, err error) {
	p := &replica{run: r, name: name, draws: r.draws()}
	p.network = &proxy.Random{
		Seed:         p.draws.Uint64(),
		Commits:      proxy.Shares{Cut: 0.005, DropReply: 0.01, Delay: 0.005},
		Others:       proxy.Shares{Cut: 0.0005, DropReply: 0.0005, Delay: 0.0005},
		LongestDelay: longestDelay,
	}
	if p.log, err = os.Create(filepath.Join(r.Logs, name+".log")); err != nil {
		return nil, err
	}
	if p.proxy, err = proxy.Start(r.firstAddr); err != nil {
		return nil, errors.Join(err, p.log.Close())
	}
	return p, nil
}

func (p *replica) close() error {
	p.kill()
	p.proxy.Close()
	return p.log.Close()
}

var pushAddress = regexp.MustCompile(`https://127\.0\.0\.1:\d+`)

// Write takes the process's log.
func (p *replica) Write(text []byte) (int, error) {
	if address := pushAddress.Find(text); address != nil {
		p.pushAddress.Store(new(string(address)))
	}
	return p.log.Write(text)
}

// pass is the proxy's rule in a calm.
func (p *replica) pass(statement string) proxy.Action {
	if strings.HasPrefix(statement, "UPDATE ccdgen_progress /* lock") || strings.HasPrefix(statement, "SELECT /* share */") {
		p.began.Store(time.Now().UnixNano())
	}
	return proxy.Action{}
}

// strike is the proxy's rule in a storm.
func (p *replica) strike(statement string) proxy.Action {
	p.pass(statement)
	cut, dropped, delayed := statementCut, statementReplyDropped, statementDelayed
	if statement == "COMMIT" {
		cut, dropped, delayed = commitCut, commitReplyDropped, commitDelayed
	}
	a := p.network.Rule(statement)
	switch {
	case a.Cut:
		p.run.faults.add(cut)
	case a.DropReply:
		a.Answered = func() bool {
			p.run.faults.add(dropped)
			return false
		}
	case a.Delay > 0:
		p.run.faults.add(delayed)
	}
	return a
}

// atWork reports whether the process has begun a transaction within the last second.
func (p *replica) atWork() bool { return time.Since(time.Unix(0, p.began.Load())) < time.Second }

// harass keeps the process running, and kills, freezes or cuts it off now and then.
func (p *replica) harass(ctx context.Context) error {
	p.proxy.SetRule(p.strike)
	defer p.proxy.SetRule(p.pass)
	for next := time.Now(); ; {
		if err := p.keepRunning(); err != nil {
			return err
		}
		if !pause(ctx, 100*time.Millisecond) {
			return nil
		}
		if !p.atWork() {
			continue
		}
		if p.batchRows <= tinyBatch && p.deadline.IsZero() {
			p.deadline = time.Now().Add(tinyLife)
		}
		fault := processKilled
		if p.deadline.IsZero() || time.Now().Before(p.deadline) {
			if time.Now().Before(next) {
				continue
			}
			fault = pick(p.draws, processKilled, processKilled, processFrozen, linksCut)
		}
		switch fault {
		case processKilled:
			if !p.kill() {
				return p.failure(errors.New("it ended by itself"))
			}
		case processFrozen:
			// It wakes with what it read long ago, and the other has moved on.
			err := p.cmd.Process.Signal(syscall.SIGSTOP)
			pause(ctx, between(p.draws, 0, longestDelay))
			if err := errors.Join(err, p.cmd.Process.Signal(syscall.SIGCONT)); err != nil {
				return p.failure(err)
			}
		default:
			p.proxy.CutAll()
		}
		p.run.faults.add(fault)
		next = time.Now().Add(between(p.draws, 0, max(6*time.Second, p.run.Outages/3)))
	}
}

// keepRunning starts the process, with new settings, if it was stopped.
// One that has ended by itself is a failure, even if MySQL was away at its start.
func (p *replica) keepRunning() (err error) {
	if p.process != nil {
		select {
		case <-p.process.Done():
			return p.failure(errors.Join(errors.New("it ended by itself"), p.process.Wait()))
		default:
			return nil
		}
	}
	p.batchRows, p.deadline = pick(p.draws, 3, tinyBatch, 150, 400, 1000, 2000), time.Time{}
	settings := fmt.Sprintf("batch_rows: %d\ntimeout: %v\ninterval: %v\npair_wait: 1s\ndrift_interval: 30s\njournal_interval: 20ms\n",
		p.batchRows,
		pick(p.draws, time.Second, 2*time.Second, 5*time.Second),
		pick(p.draws, 200*time.Millisecond, 500*time.Millisecond, time.Second))
	_, _ = fmt.Fprintln(p.log, "starting with", strings.ReplaceAll(settings, "\n", " "))
	if p.cmd, err = p.run.appCommand(p.name, p.proxy.DSN(p.run.dsn), settings, p, "run", "--listen", "off"); err != nil {
		return err
	}
	p.began.Store(0)
	p.process, err = server.Spawn(p.cmd)
	return err
}

// kill reports whether it was the signal that ended the process.
func (p *replica) kill() bool {
	if p.process == nil {
		return false
	}
	_ = p.process.End(syscall.SIGKILL) // the status is read below
	p.pushAddress.Store(nil)
	p.process = nil
	p.began.Store(0)
	return p.cmd.ProcessState.ExitCode() < 0
}

// stop ends the process in good order. One that is still starting need not exit with 0.
func (p *replica) stop() error {
	process, worked := p.process, p.began.Load() != 0
	defer time.AfterFunc(p.run.StallAfter, func() { _ = process.End(syscall.SIGKILL) }).Stop()
	p.process = nil
	p.pushAddress.Store(nil)
	if err := process.End(syscall.SIGTERM); err != nil && worked {
		return p.failure(fmt.Errorf("after SIGTERM: %w", err))
	}
	p.began.Store(0)
	return nil
}

func (p *replica) failure(err error) error {
	return fmt.Errorf("process %s: %w\n%s", p.name, err, tail(p.log.Name()))
}

// appCommand writes a deploy file of that name, and gives the command that uses it.
func (r *run) appCommand(name, dsn, settings string, log io.Writer, args ...string) (*exec.Cmd, error) {
	if r.hasUncapturedChanges() {
		// A member that is removed may hold most of a table, and nobody is there to approve.
		settings += "max_delete_share: 1\n"
	}
	if slices.ContainsFunc(r.sites, func(s *liveSite) bool { return s.courier != nil }) {
		settings += "push: {listen: '127.0.0.1:0', certificate: push.crt, key: push.key}\n"
	}
	deploy := "target: ${MYSQL_DSN}\n" + settings + "sites:\n"
	for _, s := range r.sites {
		way := fmt.Sprintf("source: %q", s.operator.Source())
		if s.courier != nil {
			way = fmt.Sprintf("source: %q, database: %q", s.courier.source(), s.operator.Source())
		}
		deploy += fmt.Sprintf("  - {id: %q, group: %q, %s}\n", s.ID, s.Group, way)
	}
	path := filepath.Join(r.dir, name+".yaml")
	cmd := exec.Command(r.App, append([]string{"--deploy", path}, args...)...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "MYSQL_DSN="+dsn)
	cmd.Stdout, cmd.Stderr = log, log
	return cmd, os.WriteFile(path, []byte(deploy), 0o600)
}

// command runs the binary to its end, with default settings and no fault. It has to exit with 0.
func (r *run) command(ctx context.Context, args ...string) (err error) {
	log, err := os.Create(filepath.Join(r.Logs, "command.log"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	cmd, err := r.appCommand("command", r.direct(), "", log, args...)
	if err != nil {
		return err
	}
	process, err := server.Spawn(cmd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.StallAfter, fmt.Errorf("it did not end in %v", r.StallAfter))
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = process.End(syscall.SIGKILL) })()
	if err := process.Wait(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), errors.Join(context.Cause(ctx), err), tail(log.Name()))
	}
	return nil
}

// tail gives the last lines of a log.
func tail(path string) string {
	const keep = 20
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.SplitAfter(string(text), "\n")
	return strings.Join(lines[max(0, len(lines)-keep):], "")
}
