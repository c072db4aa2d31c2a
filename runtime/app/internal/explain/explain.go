// Package explain follows one row from the source to MySQL, and says why the two differ.
package explain

import (
	"context"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/repair"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
	"github.com/ccdgen/ccdgen/runtime/internal/trace"
)

// Question names a row.
type Question struct {
	// Site may be empty if only one has the table.
	Site, Table string
	// Keys holds a VALUE, or a COLUMN=VALUE, for each column of a key.
	Keys []string
	// Repair writes the source's row if MySQL's differs.
	Repair bool
}

// Answer has a report for each MySQL table that the name stands for.
type Answer struct {
	Site  string    `json:"site"`
	Equal bool      `json:"equal"`
	Rows  []*Report `json:"rows"`
}

// Ask answers a question. Without Repair it changes nothing.
func Ask(ctx context.Context, set *site.Set, q Question) (*Answer, error) {
	s, err := siteOf(ctx, set, q)
	if err != nil {
		return nil, err
	}
	access := site.ReadOnly
	if q.Repair {
		access = site.Binding
	}
	link := site.NewLink(s, access)
	defer link.Close()
	tables := tablesNamed(set, link, q.Table)
	if len(tables) == 0 {
		return nil, noRowsIn(s, q.Table)
	}

	choices, err := choose(ctx, tables, q)
	if err != nil {
		return nil, err
	}
	answer := &Answer{Site: s.ID}
	for _, c := range choices {
		reports, err := c.explain(ctx, q.Repair)
		if err != nil {
			return nil, err
		}
		answer.Rows = append(answer.Rows, reports...)
	}
	answer.Equal = !slices.ContainsFunc(answer.Rows, func(r *Report) bool { return !r.isEqual() })
	return answer, nil
}

// noRowsIn refuses a name that the site knows, and that leads to no one table with rows.
func noRowsIn(s *site.Site, name string) error {
	for _, j := range s.Jobs {
		if len(j.Spec.Tables) > 1 && strings.EqualFold(j.Spec.Name, name) {
			return deploy.Invalidf("%s is a job of several tables; name one of them, such as %s", name, j.Spec.Tables[0].Name)
		}
	}
	return deploy.Invalidf("%s is kept only as a history, which has no one row to compare; query it in MySQL", name)
}

func siteOf(ctx context.Context, set *site.Set, q Question) (*site.Site, error) {
	chosen := site.Selection{Tables: []string{q.Table}}
	if q.Site != "" {
		chosen.Sites = []string{q.Site}
	}
	sites, err := set.Unretired(ctx, chosen)
	if err != nil {
		return nil, err
	}
	if len(sites) != 1 {
		return nil, deploy.Invalidf("%d sites have the table %s; name one with --site", len(sites), q.Table)
	}
	return sites[0], nil
}

// table is one MySQL table of a site's job.
type table struct {
	*ccd.Table
	set  *site.Set
	link *site.Link
	job  *ccd.Job
	// position is the place in the job's tables of this one, or of the one that it is a further shape of.
	position int
	// reached is nil until the site has been tried.
	reached *source
}

// tablesNamed gives the MySQL tables of that name, and all those that a source table of that name fills.
func tablesNamed(set *site.Set, link *site.Link, name string) (tables []*table) {
	for _, j := range link.Site().Jobs {
		for i, listing := range j.Spec.Tables {
			bySource := strings.EqualFold(listing.Source.Name, name) || strings.EqualFold(listing.Name, name)
			for _, output := range listing.Outputs() {
				_, traceable := output.Shape.(trace.Shape)
				if traceable && (bySource || strings.EqualFold(output.Target.Name, name)) {
					tables = append(tables, &table{Table: output, set: set, link: link, job: j, position: i})
				}
			}
		}
	}
	return tables
}

func (t *table) explain(ctx context.Context, found found, mend bool) (*Report, error) {
	if found.absent != "" {
		return t.unnamed(found.absent), nil
	}
	seen, err := t.settle(ctx, found)
	if err != nil {
		return nil, err
	}
	report := t.report(seen)
	if mend && !report.isEqual() {
		if report, err = t.repair(ctx, found, seen); err != nil {
			return nil, err
		}
	}
	report.Notes = append(report.Notes, found.notes...)
	return report, nil
}

// settleTries is how often a row that keeps changing is looked at again.
const settleTries = 3

// settle looks at a row. A difference that nothing explains may only be a change that capture
// has yet to queue, so it has to outlast verify_settle and another look at the queue.
func (t *table) settle(ctx context.Context, named found) (*sighting, error) {
	seen, err := t.look(ctx, named)
	for try := 0; err == nil && try < settleTries && t.isUnexplained(seen) && !seen.lasting; try++ {
		if err := backoff.Sleep(ctx, t.set.Config.VerifySettle); err != nil {
			return nil, err
		}
		before := seen.row
		if seen, err = t.look(ctx, named); err == nil {
			seen.lasting = seen.row.Kind == before.Kind && seen.row.State == before.State
		}
	}
	return seen, err
}

// repair writes what the source has now at the key, and looks again.
func (t *table) repair(ctx context.Context, named found, before *sighting) (*Report, error) {
	refusal := "Nothing was repaired."
	if t.canRepair(before) {
		refusal = t.leftToJob(before)
	}
	if refusal != "" {
		report := t.report(before)
		report.Notes = append(report.Notes, refusal)
		return report, nil
	}
	failure := t.write(ctx, before)
	after, err := t.settle(ctx, named)
	if err != nil {
		return nil, err
	}
	report := t.report(after)
	if report.isEqual() {
		report = t.report(before)
		report.markRepaired()
	}
	if failure != nil {
		report.Notes = append(report.Notes, "The repair met this: "+failure.Error())
	}
	return report, nil
}

// leftToJob says why the row has to wait for the queue, or is empty.
// Only the job moves a row to a new key. A repair would put a second row there, without the first one's id and own columns.
func (t *table) leftToJob(seen *sighting) string {
	queueUnknown := seen.blind != nil || seen.ahead.Unread || seen.ahead.Unnamed
	switch {
	case seen.rekeyed:
		return "Nothing was repaired, since a change of this row's key is queued. The job moves the row, with the columns that only MySQL has."
	case queueUnknown && seen.row.Kind == ccd.Missing && len(t.Target.Own) > 0:
		return "Nothing was repaired, since a queued change may move another row to this key, with the columns that only MySQL has."
	}
	return ""
}

// canRepair is false unless the source has said what belongs at the key.
func (t *table) canRepair(seen *sighting) bool {
	return t.link.Site().HasTables() && seen.away == nil && !seen.row.Locked && !seen.row.Foreign && seen.row.Bad == nil
}

func (t *table) write(ctx context.Context, seen *sighting) error {
	retrier := repair.NewRetrier(t.set)
	defer retrier.Close()
	for _, reject := range seen.rejects {
		if err := retrier.Retry(ctx, reject); err != nil {
			return err
		}
	}
	src, err := t.link.Source(ctx)
	if err != nil {
		return err
	}
	entry := ccd.DoubtKey(t.Table, seen.row.Key)
	entry.Table = t.position
	const noReject = 0
	return t.job.Retry(ctx, src, noReject, []ccd.Entry{entry})
}
