package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// rehearsal is what one job's next mini-cycle would do.
type rehearsal struct {
	job *ccd.Job
	// changes counts those of the mini-cycle, and behind estimates the change rows after them.
	changes int
	behind  int64
	counts  map[ccd.DifferenceKind]int
	notes   []string
	err     error
}

// actions gives what is done about each kind of difference.
var actions = map[ccd.DifferenceKind]string{ccd.Missing: "insert", ccd.Different: "update", ccd.Extra: "delete", ccd.Unreadable: "bad row"}

// dryRun shows each job's next mini-cycle. It cannot show the one after, which
// would start where a prune had ended.
func (d *deployment) dryRun(c *cli.Context, sites []*site) error {
	lines := &keyLines{out: d.stdout, heading: "WOULD", sites: sites}
	var all []*rehearsal
	for _, s := range sites {
		session := &link{d: d, gate: &gate{site: s, mode: readOnly}}
		for _, j := range s.jobs {
			r := &rehearsal{job: j, counts: map[ccd.DifferenceKind]int{}}
			r.err = d.rehearse(c.Context, session, r, lines)
			all = append(all, r)
		}
		session.close()
	}
	lines.end()

	w := tabwriter.NewWriter(d.stdout, 0, 0, 2, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) } // Flush reports the error
	line("SITE\tTABLE\tCHANGES\tINSERT\tUPDATE\tDELETE\tNOTE")
	var faults []string
	for _, r := range all {
		if r.behind > 0 {
			r.notes = append(r.notes, fmt.Sprintf("about %d more change rows are queued", r.behind))
		}
		if p := ccd.AsProblem(r.err); p != nil {
			if r.notes = append(r.notes, "would stop"); p.Site == "" {
				p.Site, p.Table = r.job.Site.ID, r.job.Spec.Name
			}
			faults = append(faults, p.Error())
		}
		line("%s\t%s\t%d\t%d\t%d\t%d\t%s", r.job.Site.ID, r.job.Spec.Name, r.changes,
			r.counts[ccd.Missing], r.counts[ccd.Different], r.counts[ccd.Extra], strings.Join(r.notes, "; "))
	}
	line("")
	for _, fault := range slices.Compact(faults) {
		line("%s", fault)
	}
	line("This was a dry run: nothing was written, and nothing was pruned.")
	if err := w.Flush(); err != nil || len(faults) == 0 {
		return err
	}
	return errAttention
}

func (d *deployment) rehearse(ctx context.Context, session *link, r *rehearsal, lines *keyLines) (err error) {
	j, progress := r.job, &ccd.Progress{}
	if d.attached {
		if progress, err = j.Progress(ctx); err != nil {
			return err
		}
	}
	if progress.IsPaused() {
		r.notes = append(r.notes, "paused")
	}
	if progress.Unpruned {
		r.notes = append(r.notes, "some are applied already and await their prune")
	}
	src, err := session.source(ctx)
	if err != nil {
		return err
	}
	lacks, _, err := j.Inspect(ctx, src, j.Spec)
	if err != nil {
		return err
	}
	limit := j.Policy.Limit
	for _, t := range j.Spec.Tables {
		limit.Rows = max(1, min(limit.Rows, j.Policy.Bytes/t.Source.Width()))
	}
	var b *ccd.Batch
	extract := func(ctx context.Context, src ccd.Source) (_ ccd.Result, err error) {
		b, err = reconcile.Peek(ctx, src, j.Spec, lacks, progress.Receipt, limit)
		return ccd.Result{}, err
	}
	if err := session.turns(ctx, extract, func(ccd.Result) (bool, error) { return true, nil }); err != nil {
		return err
	}
	if r.changes, r.behind = len(b.Entries), b.Backlog; b.Reconcile != "" {
		r.notes = append(r.notes, fmt.Sprintf("would reconcile the table after a %s", b.Reconcile))
	}

	src = session.conn
	if session.gate.site.unsourced() {
		// With no source to ask, a key that the records leave absent is absent.
		src = reconcile.EmptySource{}
	}
	for _, t := range copies(j) {
		check := d.newCheck(ctx, j, t)
		if check.Absent {
			r.notes = append(r.notes, "setup would create "+t.Target.Name)
		} else if _, err := d.store.Drift(ctx, t); err != nil {
			return err
		}
		differences, err := check.Preview(ctx, src, lacks, b)
		if err != nil {
			return err
		}
		for _, found := range differences {
			r.counts[found.Kind]++
			lines.print(j.Site.ID, t, actions[found.Kind], found)
		}
	}
	if i := slices.IndexFunc(b.Entries, func(e ccd.Entry) bool { return e.Op == ccd.Unknown }); i >= 0 {
		return &ccd.Problem{
			What:   fmt.Sprintf("the change table holds entry type %q, which cannot be applied", b.Entries[i].Code),
			Remedy: "If the site translates its codes, list them under entry_types in ccdgen.yaml",
		}
	}
	switch bad := r.counts[ccd.Unreadable]; {
	case bad > 0 && j.Policy.RejectBadRows:
		r.notes = append(r.notes, "would store "+howMany(bad, "reject"))
	case bad > 0:
		return &ccd.Problem{What: howMany(bad, "row") + " cannot be read", Remedy: "Correct the rows at the source, or give the column a rule in ccdgen.yaml"}
	}
	return nil
}
