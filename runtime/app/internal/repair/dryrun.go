package repair

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// preview is what one job's next mini-cycle would do.
type preview struct {
	job *ccd.Job
	// changes counts those of the mini-cycle, and behind estimates the change rows after them.
	changes int
	behind  int64
	counts  map[ccd.DifferenceKind]int
	notes   []string
	err     error
}

// actions gives what is done about each kind of difference.
var actions = map[ccd.DifferenceKind]string{ccd.Missing: "insert", ccd.Different: "update", ccd.Extra: "delete", ccd.Unreadable: "bad row", ccd.Locked: "wait"}

// DryRun shows each job's next mini-cycle, and reports false if one would stop.
// It cannot show the one after, which would start where a prune had ended.
func DryRun(ctx context.Context, target site.Target, sites []*site.Site, out io.Writer) (well bool, err error) {
	lines := &keyLines{out: out, heading: "WOULD", sites: sites}
	var previews []*preview
	for _, s := range sites {
		link := site.NewChangesLink(s, site.ReadOnly)
		for _, j := range s.Jobs {
			p := &preview{job: j, counts: map[ccd.DifferenceKind]int{}}
			p.err = p.fill(ctx, target, link, lines)
			previews = append(previews, p)
		}
		link.Close()
	}
	lines.end()
	return writePreviews(out, previews)
}

func writePreviews(out io.Writer, previews []*preview) (well bool, err error) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) } // Flush reports the error
	line("SITE\tTABLE\tCHANGES\tINSERT\tUPDATE\tDELETE\tNOTE")
	var faults []string
	for _, p := range previews {
		if p.behind > 0 {
			p.note(fmt.Sprintf("about %d more change rows are queued", p.behind))
		}
		if fault := ccd.AsProblem(p.err); fault != nil {
			p.note("would stop")
			if fault.Site == "" {
				fault.Site = p.job.Site.ID
				fault.Table = p.job.Spec.Name
			}
			faults = append(faults, fault.Error())
		}
		line("%s\t%s\t%d\t%d\t%d\t%d\t%s", p.job.Site.ID, p.job.Spec.Name, p.changes,
			p.counts[ccd.Missing], p.counts[ccd.Different], p.counts[ccd.Extra], strings.Join(p.notes, "; "))
	}
	line("")
	well = len(faults) == 0
	for _, fault := range slices.Compact(faults) {
		line("%s", fault)
	}
	line("This was a dry run: nothing was written, and nothing was pruned.")
	return well, w.Flush()
}

func (p *preview) note(text string) { p.notes = append(p.notes, text) }

// fill reads the head of the job's queue, and compares it with MySQL.
func (p *preview) fill(ctx context.Context, target site.Target, link *site.Link, lines *keyLines) error {
	j := p.job
	stored, err := target.Progress(ctx, j)
	if err != nil {
		return err
	}
	if stored.IsPaused() {
		p.note("paused")
	}
	if stored.Unpruned {
		p.note("some may be applied already, and await their prune")
	}
	src, err := link.Source(ctx)
	if err != nil {
		return err
	}
	seen, err := j.Examine(ctx, src)
	if err != nil {
		return err
	}
	batch, err := nextBatch(ctx, link, j, seen.Lacks, stored.Receipt)
	if err != nil {
		return err
	}
	p.changes = len(batch.Entries)
	p.behind = batch.Backlog
	if batch.Reconcile != "" {
		p.note(fmt.Sprintf("would reconcile the table after a %s", batch.Reconcile))
	}

	for _, t := range site.Mirrors(j) {
		if seen.Stops.Of(t.Name) != nil {
			continue
		}
		check := newCheck(ctx, target.Store, j, t)
		if check.Absent {
			p.note("setup would create " + t.Target.Name)
		} else if _, err := target.Store.Drift(ctx, t); err != nil {
			return err
		}
		differences, err := check.Preview(ctx, link.Tables(), seen.Lacks, batch)
		if err != nil {
			return err
		}
		show := func(found ccd.Difference) {
			p.counts[found.Kind]++
			lines.print(j.Site.ID, t, actions[found.Kind], found)
		}
		for _, found := range differences {
			show(found)
		}
		if scans(j) {
			if err := check.PreviewScan(ctx, link.Tables(), seen.Lacks, stored, show); err != nil {
				return err
			}
			p.changes = p.counts[ccd.Missing] + p.counts[ccd.Different] + p.counts[ccd.Extra]
		}
	}
	if stopped := seen.Stops.Problem(); stopped != nil {
		return stopped
	}
	return p.judgeBadRows(batch)
}

// scans reports whether a job has no queue, and compares its table instead.
func scans(j *ccd.Job) bool {
	_, is := j.Spec.Capture.(interface{ Scans() })
	return is
}

// nextBatch reads as much of the queue as a mini-cycle would.
func nextBatch(ctx context.Context, link *site.Link, j *ccd.Job, lacks []string, receipt []byte) (batch *ccd.Batch, err error) {
	limit := j.Policy.Limit
	for _, t := range j.Spec.Captured() {
		limit.Rows = max(1, min(limit.Rows, j.Policy.Bytes/t.Source.Width()))
	}
	peek := func(ctx context.Context, src ccd.Source) (_ ccd.Result, err error) {
		batch, err = reconcile.Peek(ctx, src, j.Spec, lacks, receipt, limit)
		return ccd.Result{}, err
	}
	err = link.Repeat(ctx, peek, func(ccd.Result) (bool, error) { return true, nil })
	return batch, err
}

// judgeBadRows fails if the batch holds something that would stop the job.
func (p *preview) judgeBadRows(batch *ccd.Batch) error {
	if i := slices.IndexFunc(batch.Entries, func(e ccd.Entry) bool { return e.Op == ccd.Unknown }); i >= 0 {
		return &ccd.Problem{
			What:   fmt.Sprintf("the change table holds entry type %q, which cannot be applied", batch.Entries[i].Code),
			Remedy: "If the site translates its codes, list them under entry_types in ccdgen.yaml",
		}
	}
	switch bad := p.counts[ccd.Unreadable]; {
	case bad > 0 && p.job.Policy.RejectBadRows:
		p.note("would store " + progress.HowMany(bad, "reject"))
	case bad > 0:
		return &ccd.Problem{What: progress.HowMany(bad, "row") + " cannot be read", Remedy: "Correct the rows at the source, or give the column a rule in ccdgen.yaml"}
	}
	return nil
}
