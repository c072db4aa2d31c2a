package repair

import (
	"fmt"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// finding is the one word for how a table's verify ended.
type finding string

const (
	foundEqual      finding = "equal"
	foundRepaired   finding = "repaired"
	foundDiffering  finding = "differs"
	foundUndecided  finding = "undecided"
	foundUnapproved finding = "held"
	foundFailed     finding = "failed"
	foundSkipped    finding = "skipped"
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

func (v *verdict) set(result finding, fault, remedy string) {
	v.Result = result
	v.Error = fault
	v.Remedy = remedy
}

func (v *verdict) judge(c *reconcile.Check) {
	v.set(foundEqual, "", "")
	if c.Undecided > 0 {
		remedy := "Start run or DataStage, or give it longer with --wait"
		switch {
		case c.Delay == reconcile.LockedDelay:
			remedy = ccd.LockRemedy
		case strings.HasPrefix(c.Delay, reconcile.WaitingDelay):
			remedy = "See that the other table has their rows, spelled exactly as at the source. run then writes them"
		}
		v.set(foundUndecided, progress.HowMany(c.Undecided, "undecided key")+": "+c.Delay, remedy)
	}
	switch {
	case c.Err != nil:
		v.fail(c.Err)
	case c.Absent && !c.Equal():
		v.set(foundDiffering, c.Table.Target.Name+" is not in MySQL", "Run setup, then load")
	case c.Differences() > 0:
		v.Result = foundDiffering
	}
}

func (v *verdict) fail(err error) {
	p := ccd.AsProblem(err)
	p.Table = ""
	v.set(foundFailed, p.Fault(), p.Remedy)
	if p.Class == ccd.Held {
		v.Result = foundUnapproved
	}
}

func (v *verdict) passed() bool {
	return v.Result == foundEqual || v.Result == foundRepaired || v.Result == foundSkipped
}

// alert is nil if the table was equal. One that was repaired has an alert too, since something made it differ.
func (v *verdict) alert() *ccd.Problem {
	p := &ccd.Problem{Class: ccd.Alert, Table: v.Table, What: v.Error, Remedy: v.Remedy}
	counts := fmt.Sprintf("%d missing, %d extra, %d different and %d unreadable keys", v.Missing, v.Extra, v.Different, v.Unreadable)
	switch {
	case v.passed() && v.Differences() == 0:
		return nil
	case v.Result == foundRepaired:
		p.What = "repaired " + counts
		p.Remedy = "Look for another program that writes the table, and see that capture is running"
	case v.Result == foundDiffering:
		p.What = "found " + counts
		p.Remedy = fmt.Sprintf("To name and mend them, run: verify --repair --site %s --table %s", v.Site, v.Table)
	}
	return p
}
