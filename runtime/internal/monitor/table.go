package monitor

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// WriteTable prints statuses for a person: a line each, and then what is wrong.
func WriteTable(out io.Writer, statuses []Status) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) } // Flush reports the error
	line("SITE\tTABLE\tSTATE\tLAG\tBACKLOG\tREJECTS\tLAST SUCCESS\tCODE")
	var notes notes
	for _, s := range statuses {
		if s.Task != "" {
			line("%s\t%s\t%s\t-\t-\t-\t-\t-", cmp.Or(s.Site, "-"), s.name(), s.State)
		} else {
			line("%s\t%s\t%s\t%s\t%s\t%d\t%s\t%s", s.Site, s.Table, s.State, s.lagText(), s.backlogText(), s.Rejects, s.successText(), cmp.Or(s.CodeHash, "-"))
		}
		notes.addAll(s)
	}
	for _, note := range notes.texts() {
		line("\n%s", note)
	}
	if counts := countsText(statuses); counts != "" {
		line("\n%s", counts)
	}
	return w.Flush()
}

func (s Status) lagText() string {
	if s.LagSeconds == nil {
		return "-"
	}
	return (time.Duration(*s.LagSeconds) * time.Second).String()
}

func (s Status) backlogText() string {
	switch {
	case s.Backlog == nil:
		return "?"
	case s.BacklogStale:
		return strconv.FormatInt(*s.Backlog, 10) + "+"
	}
	return strconv.FormatInt(*s.Backlog, 10)
}

func (s Status) successText() string {
	if s.LastSuccess.IsZero() {
		return "never"
	}
	return s.LastSuccess.Format(time.RFC3339)
}

// countsText is empty if there is one site, or all are on time.
func countsText(statuses []Status) string {
	var parts []string
	for _, c := range countMarks(statuses) {
		if c.Sites > 0 && c.Mark != MarkOnTime {
			parts = append(parts, fmt.Sprintf("%s: %d", c.Mark, c.Sites))
		}
	}
	if parts == nil || !slices.ContainsFunc(statuses, func(s Status) bool { return s.Site != statuses[0].Site }) {
		return ""
	}
	return "Sites that have a job with each mark: " + strings.Join(parts, ", ")
}

// notes are the lines below the table, in groups of one cause.
type notes struct {
	groups []*noteGroup
	byID   map[likeness]*noteGroup
	said   map[string]bool
}

type noteGroup struct{ texts, sites []string }

func (n *notes) addAll(s Status) {
	if text := cmp.Or(s.Error, s.Warning); text != "" {
		n.add(s, text, s.Remedy)
	}
	for _, r := range s.RejectReasons {
		n.add(s, fmt.Sprintf("%d rejected: %s", r.Rows, rejectsText(r.Table, r.Column, r.Reason)), "")
	}
	if s.Error == "" && s.Warning == "" && s.Remedy != "" {
		n.add(Status{}, string(s.State)+": "+s.Remedy, "")
	}
	if s.Throttled != "" {
		n.add(Status{}, "throttled: "+s.Throttled, "")
	}
	if s.Note != "" {
		n.add(Status{}, fmt.Sprintf("site %s: table %s: %s", s.Site, s.Table, s.Note), "")
	}
}

func (n *notes) add(s Status, what, remedy string) {
	text := (&ccd.Problem{Site: s.Site, What: what, Remedy: remedy}).Error()
	if n.said[text] {
		return
	}
	if n.said == nil {
		n.said = map[string]bool{}
		n.byID = map[likeness]*noteGroup{}
	}
	n.said[text] = true
	id := likenessOf(s.Site, s.State, what, remedy)
	if n.byID[id] == nil {
		n.byID[id] = &noteGroup{}
		n.groups = append(n.groups, n.byID[id])
	}
	group := n.byID[id]
	group.texts = append(group.texts, text)
	if !slices.Contains(group.sites, s.Site) {
		group.sites = append(group.sites, s.Site)
	}
}

// fewSites is how many may each have a line of one cause.
const fewSites = 3

func (n *notes) texts() (texts []string) {
	for _, group := range n.groups {
		if len(group.sites) <= fewSites {
			texts = append(texts, group.texts...)
			continue
		}
		others := group.sites[1:]
		texts = append(texts, fmt.Sprintf("%s\nLikewise at %d more sites, which --site shows in full: %s", group.texts[0], len(others), strings.Join(others, ", ")))
	}
	return texts
}
