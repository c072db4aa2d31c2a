package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

// unfolds checks that the texts are out of sight in an element until its fold, which has that label, is clicked.
func (b *browser) unfolds(selector, label string, texts ...string) {
	b.t.Helper()
	summary := selector + " > details > summary"
	if got := b.text(summary); got != label {
		b.t.Fatalf("the fold says %q, want %q, in:\n%s", got, label, b.text(selector))
	}
	for _, text := range texts {
		if strings.Contains(b.text(selector), text) {
			b.t.Errorf("%q shows before %q is opened", text, label)
		}
	}
	b.click(summary, 1)
	rig.Contains(b.t, b.text(selector), texts...)
}

// widenStores adds table8 to table32 to the page's data, since no project of the tests has a group that is so wide.
const widenStores = `window.fetch = ((real) => async (...request) => {
	const fleet = await (await real(...request)).json();
	for (const { jobs } of fleet.sites) {
		while (jobs.length < 32) jobs.push({ ...jobs[0], table: "table" + (jobs.length + 1) });
	}
	return Response.json(fleet);
})(fetch)`

func TestEverythingThatIsCutShortOpens(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, "interval: 1h")
	f.run("run", "--once")
	f.run("pause", "--site", "3", "--table", "stkbal")
	f.must(f.store(1).SetFaults(t.Context(), site.Faults{Down: true}))
	if _, err := f.Run(t.Context(), "run", "--once", "--site", "1"); err == nil {
		t.Fatal("a store that is down was polled")
	}
	for _, export := range strings.Split("abcdefghi", "") {
		f.DB.Script(t, "INSERT INTO ccdgen_failure VALUES ('export', '"+export+"', '1', 'stkbal', FALSE, UTC_TIMESTAMP(6), 'retry', 'the disk is full', 'Make room')")
	}
	tables := []string{"stkbal", "stkprc", "cusmst", "ordhdr", "orddtl", "strhrs", "dlvrun"}
	for _, table := range tables {
		f.throttle("2", table, "the replica of "+table+" lags")
	}
	f.throttle("3", "stkprc", "the query fails")
	b := openBrowser(t, f.start("--site", "3").URL)

	b.step("the tables of a cause", func() {
		const extent = "#problems > .cause:first-child .extent"
		rig.Contains(b.t, b.text("#problems > .cause:first-child"), "unreachable", "1 site · "+strings.Join(tables[:3], ", "))
		b.unfolds(extent, "and 4 more tables", tables[3:]...)
	})
	b.step("problems", func() {
		b.unfolds("#problems", "and 2 more problems", "export h of stkbal", "export i of stkbal")
	})
	b.step("other lines", func() {
		b.unfolds("#notices", "and 1 more line", "the query fails")
	})

	b.value(widenStores)
	b.becomes("all('"+tileOf("1")+" i').length", "32")
	b.step("a refresh leaves them open", func() {
		b.want("all('main details[open]').length", "3")
	})
	b.step("the tables of a wide group", func() {
		rig.Contains(b.t, b.text("#map h2"), fmt.Sprintf("left to right: %s, table8, ", strings.Join(tables, ", ")), "table30")
		b.unfolds("#map .order", "and 2 more tables", "table31, table32")
	})
}
