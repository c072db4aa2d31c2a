package drawn

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

// world plays one history: a site, its deployment and MySQL.
type world struct {
	*rig.Rig
	*stage
	history
	id string
	// source is the oracle's session at the site.
	source *sql.DB
	tally  *tally

	// version is the config that is deployed, and batch its batch_rows.
	version, batch int
	// armed holds the steps that happen within the next command.
	armed   []step
	commits int
	// changed is when the source last changed, and polled is true if a whole run has begun since.
	changed time.Time
	polled  bool

	// unsent holds the records that the deployment has not been given, and refused those that it would not take.
	unsent     []record
	refused    *request
	deliveries int

	// The next four are for a shop. events holds what the source has done since the last
	// rest, and isAtRest is false if there has been none under this config.
	events   map[subject]event
	isAtRest bool
	// held is what MySQL held at the last check, and atRest at the last rest.
	held, atRest heldRows

	// taken holds the steps so far, less the transactions that changed nothing.
	taken []step
	// jobs is what status last said.
	jobs  []job
	diary strings.Builder
	fault *fault
}

// fault is how a history failed. Two faults of one kind count as the same when a history is cut down.
type fault struct{ kind, detail string }

func (w *world) fail(kind, format string, args ...any) {
	if w.fault == nil {
		w.fault = &fault{kind, fmt.Sprintf(format, args...)}
	}
}

// check is for an error of the test's own tools.
func (w *world) check(err error) {
	if err != nil {
		w.fail("the test's own tools fail", "%v", err)
	}
}

func (w *world) note(format string, args ...any) { fmt.Fprintf(&w.diary, format+"\n", args...) }

func (w *world) sourceChanged() {
	w.changed = time.Now()
	w.polled = false
}

// play goes through the history, up to its first fault.
func (w *world) play() {
	w.batch = 1000
	w.configure()
	if w.feed == flatFile {
		source := "files:spool"
		if w.push {
			source = "push:key=" + pushKey
		}
		w.check(os.Mkdir(w.Path("spool"), 0o700))
		w.List(w.id, "store", source, fmt.Sprintf("database: %q", w.Site.Source()))
	}
	steps := w.steps
	for len(steps) > 0 && steps[0].action == preexist {
		w.take(steps[0])
		steps = steps[1:]
	}
	w.note("-- capture begins")
	w.succeed("setup")
	if w.feed == trigger {
		w.succeed("capture start")
	}
	for _, s := range steps {
		if w.fault != nil {
			return
		}
		w.take(s)
	}
}

func (w *world) take(s step) {
	if s.batch > 0 {
		w.batch = s.batch
		w.configure()
	}
	switch {
	case s.within > 0:
		w.armed = append(w.armed, s)
	case s.action == commit || s.action == preexist:
		before := w.commits
		w.commit(s.statements, s.action == commit)
		if w.commits == before && w.fault == nil {
			return
		}
	case s.action == deliver:
		w.deliver()
	case s.action == command:
		w.command(s.args)
	case s.action == redeploy:
		w.note("-- the changed config is deployed")
		w.tally.add("changes of config")
		w.changeConfig()
		w.Project = w.programs[1]
		w.succeed("setup")
		w.checkStatus()
	case s.action == settle:
		w.armed = nil
		w.settle()
		if w.isShop && w.fault == nil {
			w.rest(s.args)
		}
	}
	w.taken = append(w.taken, s)
}

// changeConfig counts the rows that a new filter lets in or keeps out as having come or gone.
func (w *world) changeConfig() {
	w.check(w.Site.Update(w.T.Context(), func(tx *site.Tx) error {
		before := w.readSource(tx)
		w.version = 1
		w.noteEvents(before, w.readSource(tx))
		return nil
	}))
	w.isAtRest = false
}

func (w *world) configure() {
	w.Settings = fmt.Sprintf("batch_rows: %d\npair_wait: 0s\nverify_settle: 0s\non_bad_row: %s\n", w.batch, w.onBadRow)
	if w.push {
		w.Settings += rig.PushSettings
	}
}

// patience ends a command that would never end by itself.
const patience = 2 * time.Minute

// app runs a command, and gives it once it has ended.
func (w *world) app(ctx context.Context, args string) *rig.Process {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	p := w.Start(ctx, args)
	status := p.Wait()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		w.fail("a command does not end", "%s", args)
	}
	if status == 2 {
		w.fail("a command is refused", "%s\n%s", args, p.Output())
	}
	return p
}

// logged is app for a command that belongs in the diary.
func (w *world) logged(ctx context.Context, args string) *rig.Process {
	w.note("$ app %s   # batch_rows: %d", args, w.batch)
	p := w.app(ctx, args)
	for line := range strings.Lines(p.Output()) {
		w.note("    %.600s", strings.TrimSpace(line))
	}
	w.note("    exit %d", p.Wait())
	return p
}

func (w *world) succeed(args string) {
	if p := w.app(w.T.Context(), args); p.Wait() != 0 {
		w.fail(args+" fails", "%s", p.Output())
	}
}

var errCrashed = errors.New("the process is dead")

// command runs a command with the steps that are armed for it, and then checks every claim.
func (w *world) command(args string) *rig.Process {
	ctx, cancel := context.WithCancel(w.T.Context())
	defer cancel()
	armed := w.armed
	w.armed = nil
	var mu sync.Mutex
	statements := 0
	sim.SetHook(w.Site.Path, func(context.Context, string, bool) error {
		mu.Lock()
		defer mu.Unlock()
		statements++
		for _, s := range armed {
			switch {
			case s.within != statements || ctx.Err() != nil:
			case s.action == crash:
				w.note("-- the command crashes")
				w.tally.add("crashes")
				cancel()
			default:
				w.commit(s.statements, true)
			}
		}
		if ctx.Err() != nil {
			return errCrashed
		}
		return nil
	})
	commits := w.commits
	p := w.logged(ctx, args)
	sim.SetHook(w.Site.Path, nil)

	undisturbed := commits == w.commits && ctx.Err() == nil
	if args == runOnce && undisturbed {
		w.polled = true
	}
	if slices.Contains([]string{verify, repair}, args) && undisturbed {
		w.checkVerdicts(p)
	}
	w.checkStatus()
	w.checkRows()
	w.checkSecrets(p)
	return p
}
