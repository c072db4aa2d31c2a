package monitor

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Cause is one problem, or one other thing to know of, with every site that has it.
type Cause struct {
	// Key stays the same as sites come and go.
	Key       string `json:"key"`
	State     State  `json:"state"`
	Attention bool   `json:"attention"`
	// Text and Remedy are those of the first site. Varies is true if another's differ, as by its id.
	Text   string `json:"text"`
	Remedy string `json:"remedy"`
	Varies bool   `json:"varies,omitempty"`
	// Since is the earliest that is known.
	Since time.Time `json:"since,omitzero"`
	// Rows counts rejects.
	Rows int64 `json:"rows,omitempty"`
	// Sites is empty for a flow.
	Sites []CauseSite `json:"sites"`
}

// CauseSite is a site's part in a Cause.
type CauseSite struct {
	ID   string   `json:"id"`
	Jobs []string `json:"jobs"`
}

// causes gathers them by what they have in common.
type causes struct {
	all  []*Cause
	byID map[likeness]*Cause
	// last is the message before, at lastSite, and lastID its likeness. A site's jobs mostly have the same.
	last, lastID likeness
	lastSite     string
}

// causesOf gives the worst first, and of equals the one with most sites.
func causesOf(statuses []Status) []*Cause {
	c := causes{all: []*Cause{}, byID: map[likeness]*Cause{}}
	for _, s := range statuses {
		for _, r := range s.RejectReasons {
			rejects := Cause{State: HasRejects, Text: rejectsText(r.Table, r.Column, r.Reason), Remedy: rejectsRemedy, Since: r.Since, Rows: r.Rows}
			if s.State == HasRejects {
				rejects.Remedy = s.Remedy
			}
			c.add(s, rejects)
		}
		switch {
		case s.State == HasRejects || s.State == OK || s.State == Retired:
		case s.State == Behind && !slices.Contains(s.Marks, MarkLate):
		case s.State == Behind:
			c.add(s, Cause{State: s.State, Text: "changes are applied, but later than the schedule allows", Since: s.Since})
		case s.State == Throttled:
			c.add(s, Cause{State: s.State, Text: s.Throttled})
		case s.State == Alerted:
			c.add(s, Cause{State: s.State, Text: cmp.Or(s.Error, s.Warning), Remedy: s.Remedy, Since: s.Since})
		default:
			c.add(s, Cause{State: s.State, Text: s.Error, Remedy: s.Remedy, Since: s.Since})
		}
	}
	slices.SortStableFunc(c.all, func(a, b *Cause) int {
		return cmp.Or(a.State.rank()-b.State.rank(), len(b.Sites)-len(a.Sites))
	})
	return c.all
}

func rejectsText(table, column, reason string) string {
	return (&ccd.Problem{Table: table, Column: column, What: cmp.Or(reason, "older rejects")}).Fault()
}

// add takes the statuses of a site one after another.
func (c *causes) add(s Status, one Cause) {
	if message := (likeness{one.State, one.Text, one.Remedy}); message != c.last || s.Site != c.lastSite {
		c.last = message
		c.lastSite = s.Site
		c.lastID = likenessOf(s.Site, one.State, one.Text, one.Remedy)
	}
	id := c.lastID
	cause := c.byID[id]
	if cause == nil {
		cause = &Cause{State: one.State, Attention: one.State.NeedsAttention(), Text: one.Text, Remedy: one.Remedy, Sites: []CauseSite{}}
		cause.Key = fmt.Sprintf("%q", id)
		c.byID[id] = cause
		c.all = append(c.all, cause)
	}
	cause.Varies = cause.Varies || one.Text != cause.Text || one.Remedy != cause.Remedy
	cause.Rows += one.Rows
	if cause.Since.IsZero() || !one.Since.IsZero() && one.Since.Before(cause.Since) {
		cause.Since = one.Since
	}
	if s.Site == "" {
		return
	}
	if len(cause.Sites) == 0 || cause.Sites[len(cause.Sites)-1].ID != s.Site {
		cause.Sites = append(cause.Sites, CauseSite{ID: s.Site})
	}
	if site := &cause.Sites[len(cause.Sites)-1]; !slices.Contains(site.Jobs, s.Table) {
		site.Jobs = append(site.Jobs, s.Table)
	}
}

// likeness is what messages of one cause have in common at any site.
type likeness struct {
	state        State
	text, remedy string
}

var (
	// word takes in the number of an error, which is the same at any site.
	word = regexp.MustCompile(`(?:(?i:error|SQLCODE|SQLSTATE)[ =]-?)?[\pL\pN_$#@]+`)
	// ownWords are a site's address, a library of its own, or one of its files.
	ownWords = regexp.MustCompile(`\S*[/\\]\S+|[\w$#@"-]+\.\b`)
)

func likenessOf(site string, state State, text, remedy string) likeness {
	if text == "" && remedy == "" {
		return likeness{state: state}
	}
	return likeness{state, anySite(text, site), anySite(remedy, site)}
}

// anySite takes out of a message what would differ at another site: its id, its own names, and numbers.
func anySite(message, site string) string {
	if site == "" {
		return message
	}
	if word.FindString(site) != site {
		message = strings.ReplaceAll(message, site, "0")
	}
	message = ownWords.ReplaceAllString(message, "")
	return word.ReplaceAllStringFunc(message, func(w string) string {
		if strings.EqualFold(w, site) || strings.Trim(w, "0123456789") == "" {
			return "0"
		}
		return w
	})
}
