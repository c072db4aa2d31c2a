package property

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/journal/generated"
)

var (
	journaled     = fixtures.Project("property/journal", generated.Project(generated.Hooks{}))
	journalTables = []string{"JRNNET", "JRNOWN", "JRNPART"}
)

// busySite spreads a history over jobs, whose transactions interleave, and
// changes receivers under them.
type busySite struct {
	*world
	// savepoints counts those of each job's open transaction.
	savepoints map[string]int
	// detached holds the receivers that may be deleted, if deletes is true.
	detached []string
	attached int
	deletes  bool
}

func makeBusy(w *world, deletes bool) {
	s := &busySite{world: w, savepoints: map[string]int{}, attached: 1, deletes: deletes}
	w.abandon = func() { clear(s.savepoints) }
	w.write, w.settle = s.write, func() {
		for _, job := range busyJobs {
			if _, open := s.savepoints[job]; open {
				s.end(job)
			}
		}
	}
}

var (
	busyJobs  = []string{"TILL1", "TILL2", "TILL3"}
	errLocked = duplicateKey{errors.New("another job has the row locked")}
)

// duplicateKey is a refusal that a history goes on after.
type duplicateKey struct{ error }

func (duplicateKey) SQLState() string { return "23505" }

func (s *busySite) control(job, statement string) {
	s.note("%s: %s", job, statement)
	if _, err := s.Site.Job(job).Exec(s.T.Context(), statement); err != nil {
		s.T.Errorf("%s: %v", statement, err)
	}
}

func (s *busySite) end(job string) {
	s.control(job, []string{"COMMIT", "COMMIT", "ROLLBACK"}[s.IntN(3)])
	delete(s.savepoints, job)
}

func (s *busySite) write(statement string) error {
	job := busyJobs[s.IntN(len(busyJobs))]
	depth, open := s.savepoints[job]
	switch n := s.IntN(100); {
	case !open && n < 40:
		s.control(job, "BEGIN")
		s.savepoints[job] = 0
	case !open:
	case n < 25:
		s.end(job)
	case n < 45:
		s.control(job, fmt.Sprint("SAVEPOINT P", depth))
		s.savepoints[job]++
	case n < 65 && depth > 0:
		depth = s.IntN(depth)
		s.control(job, fmt.Sprint("ROLLBACK TO SAVEPOINT P", depth))
		s.savepoints[job] = depth + 1
	}
	s.operate()

	if _, open := s.savepoints[job]; open && strings.HasPrefix(statement, "TRUNCATE") {
		s.end(job)
	}
	s.note("%s:", job)
	_, err := s.Site.Job(job).Exec(s.T.Context(), statement)
	if isLocked(err) {
		return errLocked
	}
	return err
}

// operate does what an operator or another application does to a journal.
func (s *busySite) operate() {
	var command string
	switch n := s.IntN(100); {
	case n < 8:
		command = "SNDJRNE JRN(APPLIB/QSQJRN)"
	case n < 18:
		command = "CHGJRN JRN(APPLIB/QSQJRN) JRNRCV(*GEN)"
		if s.IntN(2) == 0 && len(s.savepoints) == 0 {
			command += " SEQOPT(*RESET)"
		}
		s.detached = append(s.detached, fmt.Sprintf("QSQJRN%04d", s.attached))
		s.attached++
	case n < 24 && s.deletes && len(s.detached) > 0:
		at := []int{0, s.IntN(len(s.detached))}[s.IntN(2)]
		command = "DLTJRNRCV JRNRCV(APPLIB/" + s.detached[at] + ")"
		s.detached = append(s.detached[:at], s.detached[at+1:]...)
	default:
		return
	}
	s.note("%s", command)
	if err := s.Site.Command(s.T.Context(), command); err != nil {
		s.T.Errorf("%s: %v", command, err)
	}
}

var mended = regexp.MustCompile(`so (the|its|the journal's) tables? (is|are) reconciled`)

// A reconcile would hide a lost change, so none may be needed but for a clear.
func TestJournalEndsEqual(t *testing.T) {
	eachWorld(t, journaled, journalTables, func(w *world) {
		makeBusy(w, false)
		endsEqual(w)
		if found := mended.FindString(w.diary.String()); found != "" {
			w.T.Errorf("the feed gave up: %s", found)
		}
	})
}

func TestJournalEndsEqualWhenReceiversAreDeleted(t *testing.T) {
	eachWorld(t, journaled, journalTables, func(w *world) {
		makeBusy(w, true)
		for range 6 {
			w.change(30)
			w.runAndDie()
		}
		w.settle()
		// A gap is an alert, and may fail this run.
		w.command(w.T.Context(), "run", "--once")
		w.converge()
	})
}

// Work that was rolled back would strand a row's own columns, if it were applied and then undone.
func TestJournalKeepsOwnColumnsWithTheirRow(t *testing.T) {
	eachWorld(t, journaled, []string{"JRNOWN"}, func(w *world) {
		makeBusy(w, false)
		w.gentle = true
		w.change(60)
		w.converge()
		w.DB.Script(w.T, "UPDATE jrnown SET web_note = id")
		noted := w.nextID
		for range 3 {
			w.change(30)
			w.runAndDie()
		}
		w.converge()
		var strays int
		w.Must(w.DB.QueryRow("SELECT COUNT(*) FROM jrnown WHERE NOT web_note <=> IF(id <= ?, id, NULL)", noted).Scan(&strays))
		if strays > 0 {
			w.T.Errorf("%d rows have lost their web_note, or have another row's", strays)
		}
	})
}
