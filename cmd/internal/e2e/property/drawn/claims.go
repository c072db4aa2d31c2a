package drawn

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
)

// job is a line of status --json.
type job struct {
	Table   string
	Tables  []string
	State   string
	Loaded  bool
	Rejects int
	Error   string
	Warning string
	Remedy  string
}

func (j job) has(t *table) bool {
	return j.Table == t.job() || slices.Contains(j.Tables, t.job())
}

// rowFaults are the SQLSTATEs by which one row fails the oracle's query.
var rowFaults = map[string]string{"22023": "invalid decimal data", "22012": "a division by zero"}

// differences gives what the oracle finds wrong with the tables that are chosen, or "". Unless
// it is strict, it leaves out what only verify has to see.
func (w *world) differences(chosen func(*table) bool, strict bool) string {
	var found []string
	for i, t := range w.listings() {
		if !chosen(t) {
			continue
		}
		report, err := w.oracles[w.version].Only(i).Compare(w.T.Context(), w.DB.DB, oracle.Site{ID: w.id, Group: "store", DB: w.source})
		if fault := rowFaults[sqlState(err)]; fault != "" {
			found = append(found, t.job()+": the source has a row with "+fault)
			continue
		}
		if err != nil {
			w.check(err)
			continue
		}
		for _, d := range report.Tables[0].Differences {
			switch {
			case d.Site == otherSite:
			case !strict && w.isOnlyVerifys(t, d):
				w.tally.add("ids left to verify")
			default:
				found = append(found, t.job()+": "+d.String())
			}
		}
	}
	return strings.Join(found, "\n")
}

// claim fails the history unless the oracle agrees that the tables are equal.
func (w *world) claim(word, who string, chosen func(*table) bool) {
	w.tally.add("claims of " + word)
	if wrong := w.differences(chosen, word == "equal"); wrong != "" {
		w.fail(word+" while wrong", "%s is %s, but\n%s", who, word, wrong)
	}
}

func (w *world) status() []job {
	var jobs []job
	p := w.app(w.T.Context(), "status --json")
	if err := json.Unmarshal([]byte(p.Stdout()), &jobs); err != nil {
		w.fail("status fails", "%v\n%s", err, p.Output())
	}
	for _, t := range w.listings() {
		if !slices.ContainsFunc(jobs, func(j job) bool { return j.has(t) }) {
			w.fail("status fails", "it leaves out %s\n%s", t.job(), p.Output())
		}
	}
	return jobs
}

// canTrust is the manual's query, which here also gives the time up to which the job is fresh.
const canTrust = `SELECT COALESCE(MAX(lag_seconds) < 120, FALSE) AS can_trust, COALESCE(MAX(fresh_at) > ?, FALSE)
FROM ccdgen_freshness WHERE site = ? AND job = ?`

// freshness reports whether the view trusts a job, and whether it dates that from after the source's last change.
func (w *world) freshness(j job) (trusted, sinceChange bool) {
	changed := w.changed.UTC().Format(time.DateTime + ".000000")
	w.check(w.DB.QueryRow(canTrust, changed, w.id, j.Table).Scan(&trusted, &sinceChange))
	return trusted, sinceChange
}

// checkStatus checks the claims of status and of the freshness view. Both speak of
// the last poll, so they are held to the source only if that has not changed since.
func (w *world) checkStatus() {
	w.jobs = w.status()
	if len(w.unsent) > 0 || w.refused != nil {
		return
	}
	for _, j := range w.jobs {
		trusted, sinceChange := w.freshness(j)
		if j.State == "ok" && (w.polled || sinceChange) {
			w.claim("ok", "job "+j.Table, j.has)
		}
		// A reject is accounted for, and a job that has stopped stays trusted until its lag has grown.
		if trusted && j.Rejects == 0 && (sinceChange || w.polled && j.State == "ok") {
			w.claim("fresh", fmt.Sprintf("job %s, whose state is %q,", j.Table, j.State), j.has)
		}
	}
}

// verdict is a table's line of verify --json.
type verdict struct{ Table, Result, Error, Remedy string }

func (w *world) verdicts(p *rig.Process) []verdict {
	var report struct{ Tables []verdict }
	if err := json.Unmarshal([]byte(p.Stdout()), &report); err != nil || len(report.Tables) != len(w.listings()) {
		w.fail("verify fails", "%v\n%s", err, p.Output())
	}
	return report.Tables
}

// checkVerdicts checks the claims of a verify during which the source stood still.
func (w *world) checkVerdicts(p *rig.Process) {
	for _, v := range w.verdicts(p) {
		if !slices.ContainsFunc(w.listings(), func(t *table) bool { return t.job() == v.Table }) {
			w.fail("verify fails", "it names an unknown table\n%s", p.Output())
		}
		if v.Result == "equal" || v.Result == "repaired" {
			w.claim("equal", "table "+v.Table+", by verify,", func(t *table) bool { return t.job() == v.Table })
		}
	}
}

// checkSecrets checks that no masked value is in clear, in any table or in what a command has printed.
func (w *world) checkSecrets(p *rig.Process) {
	if !slices.ContainsFunc(w.tables, func(t *table) bool { return t.text.isMasked() }) {
		return
	}
	w.tally.add("searches for masked values")
	if strings.Contains(p.Output(), secret) {
		w.fail("a masked value is printed", "%s", p.Output())
	}
	for _, name := range w.DB.Texts(w.T, writtenTables) {
		if rows := w.InMySQL("SELECT * FROM " + name[0]); strings.Contains(rows, secret) {
			w.fail("a masked value is in MySQL", "%s holds %s", name[0], rows)
		}
	}
}
