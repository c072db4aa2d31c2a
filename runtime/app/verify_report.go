package app

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// finding is the one word for how a table's verify ended.
type finding string

const (
	foundEqual     finding = "equal"
	foundRepaired  finding = "repaired"
	foundDiffering finding = "differs"
	foundUndecided finding = "undecided"
	foundHeld      finding = "held"
	foundFailed    finding = "failed"
	foundSkipped   finding = "skipped"
)

// verdict is the outcome for one table. Its tally is from before any repair.
type verdict struct {
	Site   string  `json:"site"`
	Table  string  `json:"table"`
	Result finding `json:"result"`
	reconcile.Tally
	Error  string `json:"error,omitempty"`
	Remedy string `json:"remedy,omitempty"`

	job *ccd.Job
}

func verdictOf(c *reconcile.Check) *verdict {
	v := &verdict{Site: c.Job.Site.ID, Table: c.Name(), Tally: c.Tally, job: c.Job}
	v.judge(c)
	return v
}

func (v *verdict) judge(c *reconcile.Check) {
	v.Result, v.Error, v.Remedy = foundEqual, "", ""
	if c.Undecided > 0 {
		v.Result, v.Error = foundUndecided, howMany(c.Undecided, "undecided key")+": "+c.Delay
		v.Remedy = "Start run or DataStage, or give it longer with --wait"
	}
	switch {
	case c.Err != nil:
		v.fail(c.Err)
	case c.Absent && !c.Equal():
		v.Result, v.Error, v.Remedy = foundDiffering, c.Table.Target.Name+" is not in MySQL", "Run setup, then load"
	case c.Differences() > 0:
		v.Result = foundDiffering
	}
}

func (v *verdict) fail(err error) {
	p := ccd.AsProblem(err)
	p.Table = ""
	if v.Result, v.Error, v.Remedy = foundFailed, p.Fault(), p.Remedy; p.Class == ccd.Held {
		v.Result = foundHeld
	}
}

func (v *verdict) passed() bool {
	return v.Result == foundEqual || v.Result == foundRepaired || v.Result == foundSkipped
}

// verifyReport writes each key when it is found, so that memory does not grow with their number.
type verifyReport struct {
	lines  keyLines
	asJSON bool
	limit  int64
	// begun is true once the JSON's list has an item.
	begun bool
}

const defaultKeyLimit = 1000

func newVerifyReport(c *cli.Context, out io.Writer, sites []*site) *verifyReport {
	r := &verifyReport{lines: keyLines{out: out, heading: "KIND", sites: sites}, asJSON: c.Bool("json"), limit: defaultKeyLimit}
	if c.IsSet("limit") {
		r.limit = c.Int64("limit")
	} else if r.asJSON {
		r.limit = math.MaxInt64
	}
	return r
}

func (r *verifyReport) difference(c *reconcile.Check, d ccd.Difference) {
	if c.Differences()+c.Undecided > r.limit {
		return
	}
	if !r.asJSON {
		named := *c.Table
		named.Name = c.Name()
		r.lines.print(c.Job.Site.ID, &named, string(d.Kind), d)
		return
	}
	key := map[string]value.Cell{}
	for i, at := range c.Table.Source.KeyColumns() {
		key[c.Table.Source.Columns[at].Name] = d.Key[i]
	}
	text, _ := json.Marshal(struct { // none of these types can fail
		Site    string                `json:"site"`
		Table   string                `json:"table"`
		Kind    ccd.DifferenceKind    `json:"kind"`
		Key     map[string]value.Cell `json:"key"`
		Columns []string              `json:"columns,omitempty"`
	}{c.Job.Site.ID, c.Name(), d.Kind, key, d.Columns})
	before := ","
	if !r.begun {
		before, r.begun = `{"differences": [`, true
	}
	_, _ = fmt.Fprintf(r.lines.out, "%s\n  %s", before, text)
}

// conclude prints the verdicts, and reports whether all have passed.
func (r *verifyReport) conclude(bySite [][]*verdict) (passed bool, err error) {
	verdicts := slices.Concat(bySite...)
	passed = !slices.ContainsFunc(verdicts, func(v *verdict) bool { return !v.passed() })
	if !r.asJSON {
		return passed, r.writeTable(verdicts)
	}
	var text bytes.Buffer
	if !r.begun {
		text.WriteString(`{"differences": [`)
	}
	text.WriteString("\n], \"tables\": [")
	for i, v := range verdicts {
		if i > 0 {
			text.WriteByte(',')
		}
		item, _ := json.Marshal(v) // a verdict cannot fail
		text.WriteString("\n  " + string(item))
	}
	_, err = fmt.Fprintf(r.lines.out, "%s\n]}\n", &text)
	return passed, err
}

func (r *verifyReport) writeTable(verdicts []*verdict) error {
	r.lines.end()
	w := tabwriter.NewWriter(r.lines.out, 0, 0, 2, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) } // Flush reports the error
	line("SITE\tTABLE\tROWS\tMISSING\tEXTRA\tDIFFERENT\tRESULT")
	var notes []string
	note := func(text string) {
		if !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	for _, v := range verdicts {
		result := string(v.Result)
		if v.Unreadable > 0 {
			result += fmt.Sprintf(", %d unreadable", v.Unreadable)
		}
		if v.InFlight > 0 {
			result += fmt.Sprintf(", %d in flight", v.InFlight)
		}
		line("%s\t%s\t%d\t%d\t%d\t%d\t%s", v.Site, v.Table, v.Rows, v.Missing, v.Extra, v.Different, result)
		if v.Differences()+v.Undecided > r.limit {
			note(fmt.Sprintf("Only the first %d keys of a table are named; see --limit", r.limit))
		}
		switch {
		case v.Error != "":
			note((&ccd.Problem{Site: v.Site, Table: v.Table, What: v.Error, Remedy: v.Remedy}).Error())
		case v.Result == foundDiffering:
			note("To mend what differs, run verify --repair")
		}
	}
	for i, text := range notes {
		if i == 0 {
			line("")
		}
		line("%s", text)
	}
	return w.Flush()
}
