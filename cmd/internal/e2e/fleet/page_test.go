package fleet

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

const tiles = "all('.tile b').map((node) => node.textContent).join(' ')"

func tileOf(id string) string { return `.tile[data-site="` + id + `"]` }

// total is an expression: the figure at the head of the page whose name starts so.
func total(name string) string {
	return fmt.Sprintf("all('#totals dt').find((node) => node.textContent.startsWith(%q)).nextSibling.textContent", name)
}

const badDate = "INSERT INTO STRLIB.STKBAL (LINECODE, ITEM#, SBSLDT) VALUES ('ABC', 'secret', 1269999)"

// A chain of 111 stores. Store 7 is down, 9 is not loaded, 10 has a paused table, and all but those have the same bad row.
func TestPageOfAChain(t *testing.T) {
	t.Parallel()
	const stores = 111
	f := newFixture(t, stores, "interval: 10s")
	f.DB.Script(t, "DELETE FROM ccdgen_progress WHERE site = '9'")
	f.run("pause", "--site", "10", "--table", "stkbal")
	for n := 1; n <= stores; n++ {
		s, err := site.Open(f.Path(n))
		f.must(err)
		switch n {
		case 7:
			f.must(s.SetFaults(t.Context(), site.Faults{Down: true}))
		case 9, 10, 110, 111:
		default:
			f.must(s.Script(t.Context(), badDate, nil))
		}
		f.must(s.Close())
	}
	f.must(os.RemoveAll(filepath.Join(f.Dir, ".ccdgen-state")))
	p := f.start()
	b := openBrowser(t, p.URL)
	b.becomes(total("need attention"), "107")
	b.becomes("one('"+tileOf("111")+"').dataset.worst", "on time")

	b.step("one line a cause", func() {
		b.want("all('#problems strong').map((node) => node.innerText)", "stopped,unreachable")
		rig.Contains(b.t, b.text("#problems"), "106 sites", "column SBSLDT", "rejects skip --site 1 ", "since ", "and 94 more sites")
		b.click("#problems summary", 1)
		b.click(`#problems a[data-site="109"]`, 1)
		b.shows("#detail", "rejects skip --site 109 ")
		b.press("Escape")
		b.want("document.activeElement.closest('#problems') && document.activeElement.textContent", "109")

		status, _ := f.Run(b.t.Context(), "status")
		if n := strings.Count(status, "SBSLDT"); n != 1 || !strings.Contains(status, "Likewise at 105 more sites, which --site shows in full: 2, 3, ") {
			b.t.Errorf("status names the bad row %d times", n)
		}
	})

	b.step("a selection and the focus survive", func() {
		b.click("#problems .text", 3)
		selected := b.value("getSelection()")
		rig.Contains(b.t, selected, "column SBSLDT")
		b.refreshes()
		b.want("getSelection()", selected)

		b.press("Tab")
		b.want("(window.focused = document.activeElement).textContent", "1")
		b.refreshes()
		b.want("document.activeElement === window.focused && one('#problems details').open", "true")

		// The tile moves as its store falls ill.
		b.value("one('" + tileOf("111") + "').focus()")
		f.must(f.store(111).Script(b.t.Context(), badDate, nil))
		b.becomes(total("need attention"), "108")
		b.want("document.activeElement.dataset.site", "111")
	})

	b.step("the filter", func() {
		b.filter("1")
		b.want("one('.tile b').textContent + ' of ' + all('.tile').length", "1 of 31")
		b.filter("11")
		b.want(tiles, "11 111 110")
		b.filter("110")
		b.want(tiles, "110")
		// Store 10 is only paused, so the worst first would be 100.
		b.filter("10")
		b.want("one('.tile b').textContent", "10")
		b.filter("STKBAL  unreachable")
		b.want(tiles+" + ' ' + all('#problems strong').length", "7 1")
		for word, want := range map[string]string{"paused": "1", "Not loaded": "1", "needs attention": "108", "on time": "109", "retired": "0"} {
			b.filter(word)
			b.want("all('.tile').length", want)
		}
		b.click(`#legend [value="paused"]`, 1)
		b.want(tiles, "10")
		b.click(`#legend [value="paused"]`, 1)
		b.want("all('.tile').length", "111")
	})

	b.step("never colour alone", func() {
		b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "forced-colors", "value": "active"}}}, nil)
		b.want("new Set(all('#legend i').map((node) => node.innerText)).size", b.value("all('#legend i').length"))
		const isLegible = "(node) => node.innerText && node.offsetWidth >= 8 && getComputedStyle(node).color !== getComputedStyle(node).backgroundColor"
		b.want("all('.tile i').every("+isLegible+")", "true")
		for id, want := range map[string]string{"1": "stopped", "7": "unreachable", "9": "not loaded", "10": "paused"} {
			rig.Contains(b.t, b.text(tileOf(id)), want)
		}
		b.call("Emulation.setEmulatedMedia", params{"features": []params{}}, nil)
	})

	for name, width := range map[string]int{"by keyboard": 1280, "on a phone": 375} {
		b.step("a store opens "+name, func() {
			b.resize(width, 400)
			b.value("one('" + tileOf("110") + "').focus()")
			b.value("document.activeElement.scrollIntoView({block: 'center'})")
			const height = "Math.round(document.activeElement.getBoundingClientRect().y)"
			place := b.value(height)
			for _, key := range []string{"Escape", "Enter"} {
				b.press("Enter")
				b.shows("#detail", "stkbal")
				b.want(isInView("#detail h2")+" && document.activeElement.id", "detail")
				b.press("Tab")
				b.want("document.activeElement.textContent", "Close")
				b.press(key)
				b.want("one('#detail').hidden && document.activeElement.dataset.site", "110")
				b.want(height, place)
			}
			b.want("document.documentElement.scrollWidth <= innerWidth", "true")
		})
	}

	b.step("a store opens at a tap", func() {
		b.resize(375, 400)
		b.value("addEventListener('click', (event) => { window.pointer = event.pointerType })")
		b.scrollTo(tileOf("109"))
		height := "Math.round(one('" + tileOf("109") + "').getBoundingClientRect().y)"
		place := b.value(height)

		b.tap(tileOf("109"))
		b.shows("#detail", "rejects skip --site 109 ")
		b.want("window.pointer", "touch")
		b.want(isInView("#detail h2")+" && document.activeElement.id", "detail")

		b.tap("#detail .close")
		b.await("one('#detail').hidden")
		b.want("document.activeElement.dataset.site", "109")
		b.want(height, place)
	})

	b.step("run stops", func() {
		b.want("scrollY > 0", "true")
		f.must(p.End(syscall.SIGTERM))
		b.shows("#offline", "run has stopped")
		b.want(isInView("#offline"), "true")
		b.want("document.title", "No status: ccdgen")
	})
}

func TestASelectedErrorSurvivesAsItsSitesChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2, "interval: 200ms")
	f.must(f.store(1).Script(t.Context(), badDate, nil))
	b := openBrowser(t, f.start().URL)
	b.shows("#problems", "column SBSLDT")
	b.click("#problems .text", 3)
	f.must(f.store(2).Script(t.Context(), badDate, nil))
	b.shows("#problems", "2 sites")
	rig.Contains(t, b.value("getSelection()"), "column SBSLDT")
}

func TestPageShowsUsersTextAsText(t *testing.T) {
	t.Parallel()
	const markup = "<b>w&h</b>"
	f := newFixture(t, 1, `interval: 200ms
sites:
  - {id: "`+markup+`", group: warehouse, source: "sim:<i>absent</i>.db", libraries: {WHSLIB: WHS2, CCDLIB: CCD2}}`)
	f.DB.Script(t, "INSERT INTO ccdgen_failure VALUES ('export', 'night', '1', 'stkbal', FALSE, UTC_TIMESTAMP(6), 'retry', 'the <b>disk</b> is full', 'Make room')")
	p := f.start()
	f.reports(p, `ccdgen_tasks_attention{kind="export"}`, 1)
	b := openBrowser(t, p.URL)
	b.becomes("document.title", "(2) ccdgen")
	b.want(tiles, markup+" 1")
	rig.Contains(t, b.text("#problems"), "export night of stkbal: the <b>disk</b> is full", "Make room", "Check the link and the machine")
	b.want("performance.getEntriesByType('resource').every((r) => r.name.startsWith(location.origin))", "true")

	// Its SQL is what runs there.
	b.click(".tile", 1)
	b.shows("#detail", "Site "+markup)
	b.await("one('#detail .job')")
	b.click(`.job[aria-label="itmmst"] summary`, 1)
	b.click(`[data-key="itmmst/extract.sql"] summary`, 1)
	b.refreshes()
	sql := b.text("#detail details[open] details[open] pre")
	if !strings.Contains(sql, `FROM /*lib*/"CCD2".ITMMST`) || !strings.Contains(sql, "UNION ALL") || strings.Contains(sql, "*/CCDLIB") {
		t.Errorf("got %.2000s", sql)
	}
	const everyFile = "all('#detail pre').map((node) => node.textContent).join()"
	b.want(everyFile+`.includes('*/"WHS2".')`, "true")
	b.want(everyFile+`.match(/\*\/"?(WHS|CCD)LIB/)`, "null")
}

func TestListenerIsReadOnlyAndLocal(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, "")
	p := f.start("--listen", "127.0.0.1:0")
	for _, c := range []struct {
		method, host, path string
		want               int
	}{{"GET", "localhost:1", "", 200}, {"GET", "shop.example", "fleet.json", 403}, {"POST", "", "fleet.json", 405}, {"GET", "", "site.json?id=9", 404}} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, p.URL+c.path, nil)
		f.must(err)
		request.Host = c.host
		reply, err := http.DefaultClient.Do(request)
		f.must(err)
		if f.must(reply.Body.Close()); reply.StatusCode != c.want {
			t.Errorf("%+v: got %d", c, reply.StatusCode)
		}
	}
	taken := strings.Trim(strings.TrimPrefix(p.URL, "http:"), "/")
	if _, err := f.Run(t.Context(), "run", "--listen", taken); err == nil || !strings.Contains(err.Error(), "give --listen another address") {
		t.Errorf("an address that was asked for and is taken: %v", err)
	}
}
