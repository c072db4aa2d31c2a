package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

// storesByMark is what newFixtureOfEveryMark makes. A store is found by any of its tables, so most are on time too.
var storesByMark = map[string]string{
	"needs attention": "2",
	"late":            "3",
	"paused":          "4 5",
	"not loaded":      "5",
	"reconciling":     "6",
	"throttled":       "7",
	"not known":       "8",
	"quiet":           "9",
	"retired":         "10",
	"on time":         "1 3 4 6 7",
}

// newFixtureOfEveryMark keeps its marks for an hour, if only store 1 is run.
func newFixtureOfEveryMark(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t, 10, "interval: 1h\nstall_after: 24h\nstate_dir: elsewhere")
	f.run("run", "--once", "--site", "1", "--site", "3", "--site", "4", "--site", "6", "--site", "7", "--site", "9")
	f.must(f.Deploy(10, "interval: 1h\nstall_after: 24h"))
	f.DB.Script(t, `
		UPDATE ccdgen_status SET fresh_at = UTC_TIMESTAMP() - INTERVAL 2 HOUR, succeeded_at = fresh_at WHERE site = '3' AND job = 'stkbal';
		UPDATE ccdgen_site SET due_at = UTC_TIMESTAMP() + INTERVAL 1 DAY,
			checks = JSON_SET(checks, '$.stkbal', JSON_OBJECT('due', 1000 * (UNIX_TIMESTAMP() + 86400))) WHERE site = '3';
		DELETE FROM ccdgen_progress WHERE site = '5';
		UPDATE ccdgen_progress SET state = JSON_SET(state, '$.tables[0].doubt', JSON_OBJECT('owed', TRUE)) WHERE site = '6' AND job = 'stkbal';
		UPDATE ccdgen_site SET quiet_until = UTC_TIMESTAMP() + INTERVAL 1 HOUR WHERE site = '9'`)
	f.throttle("7", "stkbal", "a replica lags")
	f.run("pause", "--site", "4", "--table", "stkbal")
	f.run("pause", "--site", "5", "--table", "stkbal")
	f.run("site", "retire", "10")
	f.must(f.store(2).SetFaults(t.Context(), site.Faults{Down: true}))
	if _, err := f.Run(t.Context(), "run", "--once", "--site", "2"); err == nil {
		t.Fatal("a store that is down was polled")
	}
	return f
}

// throttle records what a process does whose job has to wait.
func (f *fixture) throttle(store, job, why string) {
	f.t.Helper()
	const record = `UPDATE ccdgen_site SET checks = JSON_MERGE_PATCH(checks,
		JSON_OBJECT(?, JSON_OBJECT('throttled', JSON_OBJECT('why', ?, 'until', 1000 * (UNIX_TIMESTAMP() + 3600))))) WHERE site = ?`
	_, err := f.DB.ExecContext(f.t.Context(), record, job, why, store)
	f.must(err)
}

func TestEveryWordOfTheLegendFindsExactlyItsStores(t *testing.T) {
	t.Parallel()
	f := newFixtureOfEveryMark(t)
	b := openBrowser(t, f.start("--site", "1").URL)
	b.want("all('#legend button').map((node) => node.lastChild.textContent).sort()", strings.Join(slices.Sorted(maps.Keys(storesByMark)), ","))

	const found = "all('.tile b').map((node) => node.textContent).sort((a, b) => a - b).join(' ')"
	for word, stores := range storesByMark {
		b.filter(word)
		b.want(found, stores)
		b.want(fmt.Sprintf("all('.tile').filter((node) => !node.querySelector('[data-mark=%q]')).length", word), "0")
		b.want("all('#legend [aria-pressed=true]').map((node) => node.value)", word)

		button := fmt.Sprintf("#legend [value=%q]", word)
		b.click(button, 1)
		b.want("all('.tile').length", "10")
		b.click(button, 1)
		b.want(found, stores)
	}

	// The paused table of store 5 is found by its second mark too.
	b.filter("not loaded")
	b.want("all('.tile [data-mark=paused]').length", "1")
}
