package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// mostWarnings is how many warnings are printed. The report file has them all.
	mostWarnings = 30
	// examples is how many are printed for a reason that has too many to print them all.
	examples = 5
	// mostNames is how many tables a line of the summary names.
	mostNames = 5
	// mostRefusals is how many of generation's reasons get a line of their own in the summary.
	mostRefusals = 6
)

// heading is a line of the summary, less its count.
type heading struct {
	noun, text string
	// quiet is set if the notes under it are no warnings.
	quiet bool
}

// note is one departure from the defaults.
type note struct {
	heading heading
	// table is empty for a note on a file, or on the whole project.
	table string
	text  string
}

var (
	byRecordNumber = heading{noun: "table", text: "replicated by relative record number, for want of a usable unique key", quiet: true}
	byMember       = heading{noun: "file", text: "with several members, all of which are replicated", quiet: true}
	onlyFields     = heading{noun: "field reference file", text: "skipped", quiet: true}
	unscanned      = heading{noun: "view", text: "skipped, since only --capture scan reads views", quiet: true}
	withoutColumn  = heading{noun: "column", text: "excluded"}
	renamedTable   = heading{noun: "table", text: "given another name in MySQL or for the change table"}
	renamedColumn  = heading{noun: "column", text: "given another name in MySQL"}
	unmatched      = heading{noun: "table", text: "that \"setup\" will create in MySQL"}
	uncaptured     = heading{noun: "table", text: "without a change table"}
	unjournaled    = heading{noun: "table", text: "without a journal"}
	unsequenced    = heading{noun: "table", text: "read by timestamp"}
	otherRefusals  = heading{noun: "table", text: "left out for other reasons"}
)

// notes names everything that is not replicated as the defaults would have it.
func (d *draft) notes() []note {
	var notes []note
	leftOut := d.refusalHeadings()
	for _, t := range d.Tables {
		add := func(h heading, format string, args ...any) {
			notes = append(notes, note{h, t.Name, oneLine(fmt.Sprintf("table %s.%s ", t.Library, t.Name) + fmt.Sprintf(format, args...))})
		}
		switch {
		case t.skipped != heading{}:
			add(t.skipped, "is skipped: %s", t.LeftOut)
		case t.NeedsKey:
			add(leftOut[t], "is left out: %s. To replicate it, uncomment it in %s, name the columns that identify a row in \"key: [COLUMN, ...]\", and run \"ccdgen introspect\"", t.LeftOut, configFile)
		case t.LeftOut != "" && t.existing != nil:
			add(leftOut[t], "is left out: %s. Then uncomment it in %s, and run \"ccdgen introspect\"", t.LeftOut, configFile)
		case t.LeftOut != "":
			add(leftOut[t], "is left out: %s", t.LeftOut)
		default:
			d.describe(t, add)
		}
	}
	if missing := d.uncaptured(); missing > 0 && missing == len(d.replicated()) {
		notes = append(notes, note{text: fmt.Sprintf("%s holds none of the change tables; if they are elsewhere, start again with --change-library", d.ChangeLibrary)})
	}
	if len(d.replicated()) == 0 {
		notes = append(notes, note{text: "no table is replicated yet; the module builds, and has no jobs"})
	}
	return notes
}

// describe gives the notes on a table that is replicated.
func (d *draft) describe(t *table, add func(h heading, format string, args ...any)) {
	switch {
	case t.keyRefused != "":
		add(byRecordNumber, "is replicated by record number, in the MySQL column %s, since with its key: %s", t.RecordNumber, t.keyRefused)
	case t.RecordNumber != "":
		add(byRecordNumber, "is replicated by record number, in the MySQL column %s", t.RecordNumber)
	}
	if t.Members > 1 {
		add(byMember, "has %d members, and all are replicated", t.Members)
	}
	switch {
	case t.existing != nil:
	case d.mysql != nil:
		add(unmatched, "matches no MySQL table, so \"setup\" will create %s. To use one that exists, give it \"target: NAME\" in %s, and run \"ccdgen introspect\"", t.target(), configFile)
	case t.Target != "" && usable(strings.ToLower(t.Name)) != strings.ToLower(t.Name):
		add(renamedTable, "is written to the MySQL table %s, since its own name cannot be used there", t.Target)
	case t.Target != "":
		add(renamedTable, "is written to the MySQL table %s, since another table has its name", t.Target)
	}
	if t.uncaptured {
		add(uncaptured, "has no change table %s.%s; \"setup --print-source\" prints the SQL that creates it", d.ChangeLibrary, t.Name)
	}
	if t.unjournaled {
		add(unjournaled, "is not journaled, or the profile may not see its journal; its job cannot run until \"check\" passes")
	}
	if t.ChangeTable != "" && t.ChangeTable != t.SystemName {
		add(renamedTable, "is read from the change table %s.%s, since another table has its name", d.ChangeLibrary, t.ChangeTable)
	}
	if t.Sequence == "none" {
		add(unsequenced, "is read by timestamp, since its change table has no identity column")
	}
	for _, r := range t.Renamed {
		if t.existing == nil {
			add(renamedColumn, "has a column %s, which becomes %s in MySQL", r.Column, r.Target)
		}
	}
	for _, e := range t.Excluded {
		add(withoutColumn, "is replicated without its column %s: %s", e.Column, e.Reason)
	}
}

var (
	columnPrefix = regexp.MustCompile(`^(key )?column \S+: `)
	number       = regexp.MustCompile(`\b\d[\d,]*\b`)
)

// refusalHeadings sorts the tables that are left out by their reason, less its figures and its remedy.
func (d *draft) refusalHeadings() map[*table]heading {
	var kinds []string
	tables := map[string][]*table{}
	for _, t := range d.Tables {
		if t.LeftOut == "" || t.skipped != (heading{}) {
			continue
		}
		kind, _, _ := strings.Cut(columnPrefix.ReplaceAllString(oneLine(t.LeftOut), "a column "), "; ")
		if kind = number.ReplaceAllString(kind, "N"); tables[kind] == nil {
			kinds = append(kinds, kind)
		}
		tables[kind] = append(tables[kind], t)
	}
	slices.SortStableFunc(kinds, func(a, b string) int { return len(tables[b]) - len(tables[a]) })
	headings := map[*table]heading{}
	for i, kind := range kinds {
		h := heading{noun: "table", text: "left out: " + kind}
		first := tables[kind][0].LeftOut
		switch alike := !slices.ContainsFunc(tables[kind], func(t *table) bool { return t.LeftOut != first }); {
		case i >= mostRefusals:
			h = otherRefusals
		case alike && !strings.Contains(first, "ALTER"): // a statement to run is printed once, in the warning
			h.text = "left out: " + oneLine(first)
		}
		for _, t := range tables[kind] {
			headings[t] = h
		}
	}
	return headings
}

// section is the notes under one heading.
type section struct {
	heading
	notes []note
}

func sections(notes []note) []*section {
	var all []*section
	byHeading := map[heading]*section{}
	for _, n := range notes {
		if byHeading[n.heading] == nil {
			byHeading[n.heading] = &section{heading: n.heading}
			all = append(all, byHeading[n.heading])
		}
		byHeading[n.heading].notes = append(byHeading[n.heading].notes, n)
	}
	return all
}

// title counts a table once, however many notes it has. It names the tables if they are few.
func (s *section) title() string {
	n := len(s.notes)
	var tables []string
	if s.noun != "column" && s.noun != "remark" && s.noun != "member" {
		for _, each := range s.notes {
			tables = append(tables, oneLine(each.table))
		}
		if tables = slices.Compact(tables); s.heading == renamedTable {
			n = len(tables)
		}
	}
	title := fmt.Sprintf("%d %ss %s", n, s.noun, s.text)
	if n == 1 {
		title = fmt.Sprintf("1 %s %s", s.noun, s.text)
	}
	if s.quiet && len(tables) > 0 && len(tables) <= mostNames {
		title += ": " + strings.Join(tables, ", ")
	}
	return title
}

// summarize gives the warnings that are printed, the summary, and the text of the report file.
func summarize(notes []note) (r Result, report []byte) {
	all := sections(notes)
	share := shareOfWarnings(all)
	for _, s := range all {
		if s.heading != (heading{}) {
			r.Summary = append(r.Summary, s.title())
			report = fmt.Appendf(report, "%s\n\n", s.title())
		}
		printed := len(s.notes)
		if printed > share && s.heading != (heading{}) {
			printed = min(share, examples)
		}
		for i, n := range s.notes {
			report = fmt.Appendf(report, "  %s\n", n.text)
			switch {
			case s.quiet:
			case i < printed:
				r.Warnings = append(r.Warnings, n.text)
			default:
				r.Unprinted++
			}
		}
		report = append(report, '\n')
	}
	return r, report
}

// shareOfWarnings gives the most that one section may print, so that a common reason hides no rare one.
func shareOfWarnings(all []*section) int {
	for share := mostWarnings; share > 1; share-- {
		printed := 0
		for _, s := range all {
			if !s.quiet {
				printed += min(share, len(s.notes))
			}
		}
		if printed <= mostWarnings {
			return share
		}
	}
	return 1
}
