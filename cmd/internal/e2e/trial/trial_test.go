//go:build !db2

package main

import (
	"bufio"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
)

// As on PUB400, the library's name holds the profile's.
const (
	library  = "CCDSIM1"
	password = "Tr0ub4dor"
)

// simulated is a site with one library, which holds a table of the user's.
type simulated struct {
	*site.Site
	dsn string
}

func newSimulated(t *testing.T) simulated {
	s, err := site.Create(filepath.Join(t.TempDir(), "pub.db"), []catalog.Table{
		{Library: library, Name: "MINE", Columns: []catalog.Column{{Name: "K", Type: catalog.Integer}}},
	})
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, s.Close()) })
	rig.Must(t, s.SetFaults(t.Context(), site.Faults{Password: password}))
	return simulated{s, s.Source() + "?password=" + password}
}

func (s simulated) objects(t *testing.T) string {
	var list strings.Builder
	rig.Must(t, s.Script(t.Context(), `SELECT SCHEMA_NAME FROM QSYS2.SYSSCHEMAS ORDER BY 1; SELECT TABLE_SCHEMA, TABLE_NAME FROM QSYS2.SYSTABLES ORDER BY 1, 2;
		SELECT TRIGGER_NAME FROM QSYS2.SYSTRIGGERS; SELECT JOURNAL_NAME FROM QSYS2.JOURNAL_INFO`, &list))
	if err := s.Command(t.Context(), "DLTJRNRCV "+library+"/CG*"); err == nil {
		list.WriteString("a receiver")
	}
	return list.String()
}

func (s simulated) wantObjects(t *testing.T, want string) {
	t.Helper()
	if got := s.objects(t); got != want {
		t.Errorf("the site has\n%s\nand had\n%s", got, want)
	}
}

func TestEveryAssumptionOnTheSimulator(t *testing.T) {
	t.Parallel()
	s := newSimulated(t)
	before := s.objects(t)
	p := newProgram(t, s.dsn, library, nil)
	report := p.report(t, p.Run(), 0)
	wantNamed(t, report, fails, "")
	wantNamed(t, report, notTried, "")
	wantNamed(t, report, seen, "invalid-key mapping-error rrn-range after-sql0443")
	if got, want := len(named(report, holds)), len(assumptions)-4; got != want {
		t.Errorf("%d hold, want %d", got, want)
	}
	wantHidden(t, report, "CCDSIM", password, "pub.db")
	s.wantObjects(t, before)
}

func TestALibraryThatJournalsItsTables(t *testing.T) {
	t.Parallel()
	s := newSimulated(t)
	rig.Must(t, s.Command(t.Context(), "CRTJRN "+library+"/QSQJRN"))
	before := s.objects(t)
	p := newProgram(t, s.dsn, library, nil, "-only", "^(lock-skip|journal-savepoint)$")
	wantNamed(t, p.report(t, p.Run(), 0), holds, "lock-skip journal-savepoint")
	s.wantObjects(t, before)
}

// IBM ships CHGJRN closed to the public.
func TestAProfileThatMayNotRunCHGJRN(t *testing.T) {
	t.Parallel()
	s := newSimulated(t)
	rig.Must(t, s.Command(t.Context(), "RVKOBJAUT OBJ(QSYS/CHGJRN) OBJTYPE(*CMD)"))
	before := s.objects(t)
	p := newProgram(t, s.dsn, library, nil, "-only", "^journal-(minimized|cache|standby|feed)$")
	report := p.report(t, p.Run(), 0)
	wantNamed(t, report, holds, "journal-minimized journal-cache journal-feed")
	wantNamed(t, report, notTried, "journal-standby")
	if n := strings.Count(report, "Left out: a change of receiver"); n != 2 {
		t.Errorf("%d trials say what they left out, want 2:\n%s", n, report)
	}
	s.wantObjects(t, before)
}

func TestAnotherDeploymentsSubscribersAreLeftAlone(t *testing.T) {
	t.Parallel()
	s := newSimulated(t)
	rig.Must(t, s.Script(t.Context(), "CREATE TABLE "+library+".CDC_SUBSCRIBERS (K INTEGER)", nil))
	before := s.objects(t)
	p := newProgram(t, s.dsn, library, nil, "-only", "trigger-rollback")
	wantNamed(t, p.report(t, p.Run(), 1), notTried, "trigger-rollback")
	s.wantObjects(t, before)
}

func TestCtrlCRemovesWhatWasMade(t *testing.T) {
	t.Parallel()
	s := newSimulated(t)
	before := s.objects(t)
	p := newProgram(t, s.dsn, library, nil, "-only", "^(first-member|lock-)")
	out, err := p.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, p.Start())
	for lines := bufio.NewScanner(out); lines.Scan() && !strings.Contains(lines.Text(), "first-member"); {
		continue
	}
	rig.Await(t, "a table of the trial's", func() bool {
		tables, err := s.Query(t.Context(), "SELECT TABLE_NAME FROM QSYS2.SYSTABLES WHERE TABLE_NAME LIKE 'CG%'")
		return err == nil && len(tables) > 0
	})
	rig.Must(t, p.Process.Signal(os.Interrupt))
	report := p.report(t, p.Wait(), 1)
	if !strings.Contains(report, "Interrupted.") || !slices.Contains(named(report, holds), "first-member") {
		t.Errorf("the report is\n%s", report)
	}
	s.wantObjects(t, before)
}

func TestAWrongPasswordIsTriedOnce(t *testing.T) {
	t.Parallel()
	s := newSimulated(t)
	p := newProgram(t, s.dsn+"x", library, nil)
	report := p.report(t, p.Run(), 1)
	refused, err := s.RefusedSignOns()
	rig.Must(t, err)
	if refused != 1 || !strings.Contains(report, "No sign-on") {
		t.Errorf("%d sign-ons were refused, and the report is\n%s", refused, report)
	}
}

func TestTheManualListsWhatIsTried(t *testing.T) {
	_, lists, _ := strings.Cut(rig.ReadFile(t, rig.Path("docs/reasons/assumptions.md")), "| Name | ccdgen assumes |")
	var listed, tried []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z0-9]+(?:-[a-z0-9]+)*)` \\|").FindAllStringSubmatch(lists, -1) {
		listed = append(listed, row[1])
	}
	for _, a := range assumptions {
		tried = append(tried, a.name)
	}
	if !slices.Equal(listed, tried) {
		t.Errorf("the manual lists\n%v\nand the program tries\n%v", listed, tried)
	}
}
