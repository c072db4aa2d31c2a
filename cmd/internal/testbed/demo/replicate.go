package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
)

const (
	// tick is how often each site commits.
	tick = 250 * time.Millisecond
	// commandTimeout bounds the wait for a command that should end by itself.
	commandTimeout = 2 * time.Minute
	logLines       = 30
)

// app is one run of the deployment binary.
type app struct {
	*server.Process
	name string
	mu   sync.Mutex
	log  bytes.Buffer
}

// Write takes the app's output.
func (a *app) Write(text []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.log.Write(text)
}

func (a *app) output() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.log.String()
}

var pageAddress = regexp.MustCompile(`http://\S+`)

func (d *demo) startApp(args ...string) (_ *app, err error) {
	a := &app{name: "retail " + strings.Join(args, " ")}
	cmd := exec.Command(d.App, append([]string{"--deploy", "deploy.yaml"}, args...)...)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), "MYSQL_DSN="+d.dsn)
	cmd.Stdout, cmd.Stderr = a, a
	a.Process, err = server.Spawn(cmd)
	return a, err
}

// finish waits for an exit with status 0, after sending the signal unless it is 0.
func (a *app) finish(ctx context.Context, signal syscall.Signal) error {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("it did not end in %v", commandTimeout))
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = a.End(syscall.SIGKILL) })()
	if err := a.End(signal); err != nil {
		return a.failure(errors.Join(context.Cause(ctx), err))
	}
	return nil
}

func (a *app) failure(err error) error {
	lines := strings.SplitAfter(a.output(), "\n")
	return fmt.Errorf("%s: %w\n%s", a.name, err, strings.Join(lines[max(0, len(lines)-logLines):], ""))
}

func (d *demo) runApp(ctx context.Context, args ...string) error {
	a, err := d.startApp(args...)
	if err != nil {
		return err
	}
	return a.finish(ctx, 0)
}

func (d *demo) replicate(ctx context.Context) error {
	d.sayf("retail setup")
	if err := d.runApp(ctx, "setup"); err != nil {
		return err
	}
	if d.Stay == nil {
		d.sayf("retail run, while every site changes for %v", d.Duration)
	} else {
		d.sayf("retail load")
		if err := d.runApp(ctx, "load"); err != nil {
			return err
		}
		d.sayf("retail run, while every site changes until you press Ctrl-C")
	}
	live, err := d.startApp("run")
	if err != nil {
		return err
	}
	if err := d.trade(ctx, live); err != nil {
		_ = live.End(syscall.SIGKILL)
		return live.failure(err)
	}
	for _, s := range d.sites {
		if err := s.operator.SetFaults(ctx, site.Faults{}); err != nil {
			return err
		}
	}
	d.sayf("Stopping it with SIGTERM")
	if err := live.finish(ctx, syscall.SIGTERM); err != nil {
		return err
	}
	queued, err := d.queued(ctx)
	if err != nil {
		return err
	}
	d.sayf("retail run --once, for the %d change rows that are left", queued)
	return d.runApp(ctx, "run", "--once")
}

// trade changes every site at its pace, and reports progress, until the time is up.
func (d *demo) trade(ctx context.Context, live *app) error {
	start := time.Now()
	var changes atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	end, report := d.Stay, 30*time.Second
	if end == nil {
		timed, cancel := context.WithTimeout(context.Background(), d.Duration)
		defer cancel()
		end, report = timed.Done(), 2*time.Second
	}
	// every calls f at an interval. It lets the last call finish, since a cancelled commit may or may not happen.
	every := func(interval time.Duration, f func() error) {
		group.Go(func() error {
			ticker := time.NewTicker(interval)
			defer ticker.Stop()
			for {
				select {
				case <-end:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				case <-live.Done():
					return errors.Join(errors.New("it ended before it was told to"), live.Wait())
				case <-ticker.C:
					if err := f(); err != nil {
						return err
					}
				}
			}
		})
	}
	for _, s := range d.sites {
		changes.Add(int64(s.workload.Counts().Total()))
		every(tick, func() error {
			if err := s.workload.Run(ctx, s.changesPerTick); err != nil {
				return fmt.Errorf("the workload of site %s: %w", s.ID, err)
			}
			changes.Add(int64(s.changesPerTick))
			return nil
		})
	}
	var page string
	every(tick, func() error {
		if page == "" {
			if page = pageAddress.FindString(live.output()); page != "" {
				d.sayf("  The fleet's page is at %s", page)
				d.sayf("  To rehearse an outage: ccdsim fault %s --hang", filepath.Join(d.dir, "1.db"))
			}
		}
		return nil
	})
	every(report, func() error {
		if d.Stay != nil {
			// A site may have been given a fault, and the page has the queues.
			d.sayf("  %3.0f s  %7d changes made", time.Since(start).Seconds(), changes.Load())
			return nil
		}
		queued, err := d.queued(ctx)
		if err == nil {
			d.sayf("  %3.0f s  %7d changes made  %6d change rows queued", time.Since(start).Seconds(), changes.Load(), queued)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	d.sayTotals()
	return nil
}

func (d *demo) sayTotals() {
	var all workload.Counts
	for _, s := range d.sites {
		all = all.Plus(s.workload.Counts())
	}
	d.sayf("  In all: %v", all)
}

func (d *demo) queued(ctx context.Context) (int, error) {
	total := 0
	for _, s := range d.sites {
		n, err := d.judge.Pending(ctx, s.Site)
		if err != nil {
			return 0, err
		}
		total += n
	}
	return total, nil
}
