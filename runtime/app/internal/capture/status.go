package capture

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/feed/trigger"
)

// State says whether a table is captured for this deployment.
type State string

// The states of a table.
const (
	Capturing State = "capturing"
	Stopped   State = "stopped"
	Faulty    State = "faulty"
	Unknown   State = "unknown"
)

// Table is the capture of one table at one site. Its name is empty for a site that could not be asked.
type Table struct {
	Site        string               `json:"site"`
	Table       string               `json:"table"`
	State       State                `json:"state"`
	Subscribers []trigger.Subscriber `json:"subscribers"`
	Problems    []string             `json:"problems"`
}

// Report is the capture of some sites.
type Report []Table

// Status asks each site, and changes nothing.
func Status(ctx context.Context, sites []*site.Site) (Report, error) {
	visits, err := visitAll(ctx, sites, Options{}, site.ReadOnly, (*visit).status)
	if err != nil {
		return nil, err
	}
	var report Report
	for _, v := range visits {
		report = append(report, v.tables...)
		for _, p := range v.faults {
			t := Table{Site: v.site.ID, Table: p.Table, State: Unknown, Subscribers: []trigger.Subscriber{}}
			p.Site = ""
			p.Table = ""
			t.Problems = []string{p.Error()}
			report = append(report, t)
		}
	}
	return report, nil
}

func (v *visit) status(ctx context.Context, j *ccd.Job) error {
	in, err := triggerOf(j).Survey(ctx, v.conn, j.Spec.Captured()[0], false)
	if err != nil {
		return err
	}
	t := Table{Site: v.site.ID, Table: j.Spec.Name, State: Capturing, Subscribers: append([]trigger.Subscriber{}, in.Subscribers...), Problems: []string{}}
	for _, p := range in.Findings(ctx) {
		t.Problems = append(t.Problems, p.Error())
		if p.Class != ccd.Notice {
			t.State = Faulty
		}
	}
	if !in.Subscribed() {
		t.State = Stopped
	}
	v.tables = append(v.tables, t)
	return nil
}

// AllCapturing reports whether every table is captured for this deployment.
func (r Report) AllCapturing() bool {
	return !slices.ContainsFunc(r, func(t Table) bool { return t.State != Capturing })
}

// WriteTable writes a line for each subscriber of each table, and then the problems.
func (r Report) WriteTable(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "SITE\tTABLE\tSTATE\tSUBSCRIBER\tQUEUED\tOLDEST") // Flush reports the error
	for _, t := range r {
		if len(t.Subscribers) == 0 {
			_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t-\t-\t\n", t.Site, t.Table, t.State)
		}
		for _, s := range t.Subscribers {
			_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%s\n", t.Site, t.Table, t.State, s.Name, s.Queued, s.Oldest)
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	for _, t := range r {
		for _, problem := range t.Problems {
			_, _ = fmt.Fprintf(out, "%s %s: %s\n", t.Site, t.Table, problem)
		}
	}
	return nil
}
