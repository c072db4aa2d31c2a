package ccd

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
)

// Keys that break a foreign key, or whose lookup finds nothing, wait aside and not in the queue, because two
// queues could each wait for a row deep in the other.

// waitingState is when a job's waiting keys are tried next.
type waitingState struct {
	// commits is what commitsNearby gave at the start of the last try, which ended at tried.
	commits int64
	tried   time.Time
	// took is how long that try was, and fruitless counts the tries in a row that released nothing.
	took      time.Duration
	fruitless int
	// siblings are this job's own copies of the site's other jobs, by name.
	siblings map[string]*Job
}

// orphanWait is the time between tries while nothing is known to have arrived.
var orphanWait = backoff.Doubling{First: time.Second, Longest: 5 * time.Minute}

// lookupWait is the longest of those times in a job with lookups. The shop may add the missing row itself, and nothing tells of that.
const lookupWait = 15 * time.Second

// restFactor leaves a job most of its time for its changes, however many keys wait.
const restFactor = 3

// releaseIfDue tries the waiting keys if a table at the other end of a foreign
// key has been written, and otherwise ever less often.
func (t *turn) releaseIfDue(ctx context.Context) error {
	t.toRelease = t.keysWaiting()
	state := &t.waiting
	if t.keysWaiting() == 0 {
		*state = waitingState{}
		return nil
	}
	commits := t.commitsNearby()
	since := time.Since(state.tried)
	wait := orphanWait.After(state.fruitless)
	if len(t.Spec.LooksUp()) > 0 || t.progress.AwaitsLock() {
		wait = min(wait, lookupWait)
	}
	if t.progress.AwaitsMySQL() {
		// Nothing tells when the other session ends, and most soon do.
		wait = min(wait, lookupWait, time.Since(t.yielding.since)/8)
	}
	if commits == state.commits && since < wait {
		return nil
	}
	if rest := restFactor*state.took - since; rest > 0 {
		if !t.More {
			t.again(rest)
		}
		return nil
	}

	started := time.Now()
	if err := t.release(ctx); err != nil {
		return err
	}
	state.commits = commits
	state.tried = time.Now()
	state.took = state.tried.Sub(started)
	state.fruitless++
	if t.sawQueued && !t.More {
		// Keys may have been left for those changes.
		t.again(0)
	}
	if t.Released > 0 {
		// Keys of one page may have waited for those of a later one.
		state.commits = -1
		state.fruitless = 0
	}
	return nil
}

// LooksUp names the tables that the job's lookups read.
func (s *Spec) LooksUp() (tables []string) {
	for _, t := range s.Tables {
		tables = append(tables, t.Target.LooksUp...)
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}

// Awaited says what the job's waiting rows wait for.
func (s *Spec) Awaited(p *Progress) string {
	var lookups, others []string
	foreignKey, queued := false, false
	for _, t := range s.Tables {
		part := p.Table(t.Name)
		if part.Waiting == 0 {
			continue
		}
		lookups = append(lookups, part.Awaits.Tables()...)
		queued = queued || part.Awaits.Queued
		if !part.Awaits.Other && (part.Awaits.Lookups != "" || part.Awaits.Busy || part.Awaits.Queued) {
			continue
		}
		foreignKey = true
		for _, key := range t.Target.ForeignKeys {
			if !key.Lookup {
				others = append(others, key.Name)
			}
		}
	}
	anyOf := func(names []string) string {
		slices.Sort(names)
		return strings.Join(slices.Compact(names), " or ")
	}
	var causes []string
	if p.AwaitsMySQL() {
		causes = append(causes, "another session in MySQL to unlock them")
	}
	if queued {
		causes = append(causes, "queued changes to be applied")
	}
	if lookups != nil {
		causes = append(causes, "a lookup to find their row in "+anyOf(lookups))
	}
	switch {
	case others != nil:
		causes = append(causes, "a foreign key to be met ("+anyOf(others)+")")
	case foreignKey || causes == nil:
		causes = append(causes, "a foreign key to be met")
	}
	return strings.Join(causes, ", or for ")
}

// WaitRemedy adds to a remedy for the job's waiting rows the ways to end the wait of a delete, which no missing parent explains.
func (s *Spec) WaitRemedy(remedy string) string {
	var keys []ForeignKey
	for _, t := range s.Tables {
		keys = append(keys, t.Target.ForeignKeys...)
	}
	if slices.ContainsFunc(keys, func(k ForeignKey) bool { return k.Lookup }) {
		remedy += ". If a delete waits for rows whose code now leads to another row, verify --repair of their table gives them its id"
	}
	if slices.ContainsFunc(keys, func(k ForeignKey) bool { return k.HeldByMarked }) {
		remedy += ". Rows that on_delete has marked never leave their parent: give its table an on_delete too"
	}
	return remedy
}

// LockRemedy is for rows that are locked at the source.
const LockRemedy = "If this lasts, find the job with DSPRCDLCK, and have it end its edit or its transaction"

// AwaitsLock reports whether any of the job's rows wait for a lock at the source.
func (p *Progress) AwaitsLock() bool {
	return slices.ContainsFunc(p.Tables, func(t *TableProgress) bool { return t.Locked && t.Waiting > 0 })
}

func (t *turn) keysWaiting() (keys int64) {
	for _, table := range t.Spec.Tables {
		keys += t.progress.Table(table.Name).Waiting
	}
	return keys
}

// commitsNearby changes whenever this process writes what the waiting keys may need.
func (t *turn) commitsNearby() (commits int64) {
	counter, ok := t.Store.(interface {
		Commits(site, table string) int64
	})
	if !ok {
		return time.Now().UnixNano()
	}
	for _, w := range t.waitingTables() {
		if t.unsourced() {
			// With no source to ask, a row also waits for another to give up a unique value.
			commits += counter.Commits(t.Site.ID, w.table.Target.Name)
		}
		for _, key := range w.table.Target.ForeignKeys {
			if key.Replicated {
				commits += counter.Commits(t.siteOf(key.Other), key.Other)
			}
		}
	}
	return commits
}

// siteOf gives this site's id if it writes a MySQL table, and otherwise "", for any site.
func (j *Job) siteOf(table string) string {
	for _, spec := range j.Siblings {
		if slices.ContainsFunc(spec.Tables, func(t *Table) bool { return t.Target.Name == table }) {
			return j.Site.ID
		}
	}
	return ""
}

// errStillWaiting rolls back a try that changed nothing.
var errStillWaiting = errors.New("still waiting")

// release tries the waiting keys, a page at a time, together with those of the jobs that they may be waiting for.
func (t *turn) release(ctx context.Context) error {
	t.toRelease = t.keysWaiting()
	tables := t.waitingTables()
	if len(tables) == 0 {
		return nil
	}
	t.yielding.passedOver = 0
	related, err := t.relatedTables(ctx, tables)
	if err != nil {
		return err
	}
	tables = append(tables, related...)
	own := func(w *waitingTable) bool { return w.turn == t }
	for rows := 0; slices.ContainsFunc(tables, own); {
		err := t.attemptUpTo(ctx, t.pageRows(), &rows, func(ctx context.Context, rows int) (int, error) {
			for {
				size, err := t.releasePage(ctx, tables, rows)
				// A job that has stopped keeps its fault to itself.
				at := slices.IndexFunc(tables, func(w *waitingTable) bool { return !own(w) && w.stoppedBy(err) })
				if at < 0 {
					return size, err
				}
				tables = slices.Delete(tables, at, at+1)
			}
		})
		if err != nil {
			return err
		}
		tables = slices.DeleteFunc(tables, func(w *waitingTable) bool { return !w.turnPage() })
	}
	return nil
}

// relatedTables gives the tables of the site's other jobs that have waiting
// keys, and that foreign keys join to the given ones through such tables.
func (t *turn) relatedTables(ctx context.Context, own []*waitingTable) (related []*waitingTable, err error) {
	var candidates []*waitingTable
	for _, spec := range t.Siblings {
		if spec.Name == t.Spec.Name || !slices.ContainsFunc(spec.Tables, (*Table).isJoined) {
			continue
		}
		other := &turn{Job: t.sibling(spec), src: t.src}
		other.progress, err = other.Progress(ctx)
		if err != nil {
			return nil, err
		}
		if !other.progress.IsPaused() {
			candidates = append(candidates, other.waitingTables()...)
		}
	}
	reached := slices.Clone(own)
	for i := 0; i < len(reached); i++ {
		for _, c := range candidates {
			if !slices.Contains(reached, c) && c.table.sharesKeyWith(reached[i].table) {
				reached = append(reached, c)
			}
		}
	}
	return reached[len(own):], nil
}

// sibling gives a copy of another job of the site. The original may be at work in another goroutine.
func (j *Job) sibling(spec *Spec) *Job {
	if j.waiting.siblings == nil {
		j.waiting.siblings = map[string]*Job{}
	}
	if j.waiting.siblings[spec.Name] == nil {
		j.waiting.siblings[spec.Name] = &Job{Site: j.Site, Spec: spec, Store: j.Store, Policy: j.Policy, Inspect: j.Inspect, HasTables: j.HasTables}
	}
	return j.waiting.siblings[spec.Name]
}

// isJoined reports whether a foreign key joins the table to a replicated one, which may be itself.
func (t *Table) isJoined() bool {
	return slices.ContainsFunc(t.Target.ForeignKeys, func(k ForeignKey) bool { return k.Replicated })
}

func (t *Table) sharesKeyWith(other *Table) bool {
	return slices.ContainsFunc(t.Target.ForeignKeys, func(k ForeignKey) bool {
		return slices.ContainsFunc(other.Target.ForeignKeys, func(o ForeignKey) bool { return o.Name == k.Name })
	})
}
