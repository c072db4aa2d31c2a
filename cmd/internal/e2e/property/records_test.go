package property

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/records/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// recordWorlds plays histories on one group of fixtures/records. They are long, so there is one for each eight seeds.
func recordWorlds(t *testing.T, group string, prepare func(*rpgSite)) {
	jobs := generated.Project(generated.Hooks{})
	var others, files []string
	for _, g := range slices.Clone(jobs.Groups) {
		if g.Name != group {
			others = append(others, g.Name)
			continue
		}
		jobs.Groups = append(jobs.Groups[:0], g)
		for _, job := range g.Jobs {
			for _, table := range job.Tables {
				files = append(files, table.Source.Name)
			}
		}
	}
	p := fixtures.Project("records", jobs)
	p.Oracle = func(string) (*oracle.Oracle, error) { return oracle.Load(p.Config(), others...) }
	someWorlds(t, p, files, max(1, *seeds/8), func(w *world) {
		s := makeRPG(w)
		prepare(s)
		s.recordsEndEqual()
	})
}

func TestRecordsOfLiveAuditEndEqual(t *testing.T) { recordWorlds(t, "identity", func(*rpgSite) {}) }

func TestRecordsByTimestampEndEqual(t *testing.T) { recordWorlds(t, "stamped", func(*rpgSite) {}) }

func TestRecordsOfAScanEndEqual(t *testing.T) {
	recordWorlds(t, "scanned", func(s *rpgSite) { inTransactions(s.world) })
}

func TestRecordsOfSQLRepEndEqual(t *testing.T) {
	recordWorlds(t, "replicated", func(s *rpgSite) { inTransactions(s.world) })
}

func TestRecordsOfAJournalEndEqual(t *testing.T) {
	recordWorlds(t, "journaled", func(s *rpgSite) {
		s.cl("CHGJRNOBJ OBJ((APPLIB/%s *FILE)) ATR(*IMAGES) IMAGES(*AFTER)", []string{"MOVES", "SALES"}[s.id%2])
		makeBusy(s.world, false)
	})
}

// recordsEndEqual is the property. A reconcile would hide an earlier loss, so the oracle
// is asked after every few commands, and some stretches have little upkeep or none.
func (s *rpgSite) recordsEndEqual() {
	s.settings = "verify_settle: 0s\non_clear: " + pick(s.world, "apply", "apply", "hold")
	for _, file := range s.tables {
		s.cl("CHGPF APPLIB/%s REUSEDLT(%s)", file, pick(s.world, "*YES", "*NO"))
		if s.source(file).Members != nil {
			s.cl("ADDPFM APPLIB/%s Y20%d", file, 10+len(s.members(file)))
		}
	}
	s.change(40)
	if s.IntN(4) > 0 {
		s.rest()
	}
	for range 4 {
		s.upkeep = pick(s.world, 0, 5, 15, 15, 40)
		s.lull = pick(s.world, 3, 12, 40)
		for range s.IntN(3) {
			s.change(15)
			command := pick(s.world, "run --once", "run --once", "run --once", "load", "verify --repair --wait 1ms")
			s.disturb(25+s.IntN(pick(s.world, 80, 400)), strings.Fields(command)...)
		}
		s.change(pick(s.world, 0, 10))
		s.rest()
	}
}

// rest leaves the site alone. run must then make MySQL equal, with no help but the first load and the approvals that status asks for.
func (s *rpgSite) rest() {
	s.T.Helper()
	s.settle()
	ctx := s.T.Context()
	for range 5 {
		exit := s.command(ctx, "run", "--once")
		remedies := s.checkStatus()
		if exit == 0 && remedies == nil {
			s.Equal()
			s.checkStagings()
			s.expect(0, "verify")
			return
		}
		s.checkVerify()
		switch advice := strings.Join(remedies, "\n"); {
		case strings.Contains(advice, "approve"):
			s.expect(0, "approve", "--site", fmt.Sprint(s.id))
		case strings.Contains(advice, "Run load, to copy the rows from before capture began"):
			s.command(ctx, "load")
		}
	}
	s.T.Fatal("the jobs do not come to rest")
}

// readJSON runs a command, and reads what it prints.
func readJSON[T any](w *world, args ...string) (report T) {
	p := w.start(w.T.Context(), append(args, "--json")...)
	p.Wait()
	if err := json.Unmarshal([]byte(p.Stdout()), &report); err != nil {
		w.T.Fatalf("%v: %v\n%s", args, err, p.Output())
	}
	return report
}

// checkStatus holds each job that reads ok to the oracle. It gives the remedies of the others.
func (s *rpgSite) checkStatus() (remedies []string) {
	s.T.Helper()
	type job struct {
		Table, State, Error, Warning, Remedy string
		Tables                               []string
	}
	for _, j := range readJSON[[]job](s.world, "status") {
		if j.State == "ok" {
			s.claim("status says ok", append(j.Tables, j.Table)...)
			continue
		}
		s.note("%+v", j)
		remedies = append(remedies, j.Remedy)
	}
	return remedies
}

func (s *rpgSite) checkVerify() {
	s.T.Helper()
	type report struct {
		Tables []struct{ Table, Result string }
	}
	for _, t := range readJSON[report](s.world, "verify", "--wait", "1ms").Tables {
		if t.Result == "equal" && !isStaging(t.Table) {
			s.claim("verify says equal", t.Table)
		}
	}
}

// claim fails unless the oracle finds the tables of those names equal.
func (s *rpgSite) claim(what string, names ...string) {
	s.T.Helper()
	judge, err := s.Project.Oracle(s.Project.Dir)
	s.Must(err)
	source, err := sql.Open("ccdsim", s.Site.Path)
	s.Must(err)
	defer func() { s.Must(source.Close()) }()
	report, err := judge.Compare(s.T.Context(), s.DB.DB, oracle.Site{ID: fmt.Sprint(s.id), Group: s.Project.Jobs.Groups[0].Name, DB: source})
	s.Must(err)
	claimed := slices.DeleteFunc(s.allTables(), func(t *ccd.Table) bool { return !slices.Contains(names, t.Name) })
	if len(claimed) == 0 {
		s.T.Fatalf("%s of %q, which names no table", what, names)
	}
	for _, verdict := range report.Tables {
		isClaimed := slices.ContainsFunc(claimed, func(t *ccd.Table) bool { return t.Target.Name == verdict.Target })
		if isClaimed && len(verdict.Differences) > 0 {
			s.T.Fatalf("%s, but %s has %v", what, verdict.Target, verdict.Differences)
		}
	}
}

func isStaging(name string) bool { return strings.HasSuffix(name, "_R") }

// checkStagings holds each staging table to its mirror.
func (s *rpgSite) checkStagings() {
	s.T.Helper()
	for _, table := range s.allTables() {
		for _, output := range table.Outputs() {
			if !isStaging(output.Target.Name) {
				continue
			}
			columns := "rrn, item, qty"
			if table.Source.Has(ccd.MemberName) {
				columns = "member_name, " + columns
			}
			query := fmt.Sprintf("SELECT %s FROM %%s WHERE site_id = %d %%s ORDER BY 1, 2", columns, s.id)
			s.Want(fmt.Sprintf(query, output.Target.Name, "AND IBMSNAP_OPERATION IN ('I', 'U')"), s.InMySQL(fmt.Sprintf(query, table.Target.Name, "")))
		}
	}
}
