package drawn

import (
	"fmt"
	"regexp"
	"slices"
)

// remedy is a piece of advice that the operator knows how to follow.
type remedy struct {
	name string
	// words finds it in what was printed.
	words  *regexp.Regexp
	follow func(*world)
}

// remedies are followed in this order, each if the text has it. None touches a replicated row in MySQL.
var remedies = []remedy{
	{"correct the row", regexp.MustCompile(`(?i)correct the rows? at the source|Correct one of the two rows`), (*world).correctRows},
	{"correct the line", regexp.MustCompile(`(?i)correct (?:the|that) line`), (*world).correctLines},
	{"see to the parents", regexp.MustCompile(`the source has the parent|have the parent rows sent`), (*world).removeOrphans},
	{"see to the codes", regexp.MustCompile(`each code has its row`), (*world).seeToCodes},
	{"give the new ids", regexp.MustCompile(`verify --repair of their table`), (*world).repairIDs},
	{"rejects retry", regexp.MustCompile(`rejects retry`), func(w *world) {
		// The list names the column of each.
		w.correctRows()
		w.command("rejects retry")
	}},
	{"verify --repair", regexp.MustCompile(`(?i)run:? verify --repair`), func(w *world) { w.command(repair) }},
	{"load", regexp.MustCompile(`(?i)run:? load`), func(w *world) { w.command(load) }},
	{"capture start", regexp.MustCompile(`(?i)run:? capture start`), func(w *world) { w.command("capture start") }},
	{"start run", regexp.MustCompile(`Start run`), func(*world) {}},
}

// repairIDs repairs only if some id is out of date. A repair whenever rows wait could hide a lost change.
func (w *world) repairIDs() {
	if w.differences(everyTable, true) != w.differences(everyTable, false) {
		w.command(repair)
	}
}

func everyTable(*table) bool { return true }

// mostRounds is far more than the remedies of any history take.
const mostRounds = 12

// settle is an operator who runs the deployment and follows its remedies, until every job reads ok.
func (w *world) settle() {
	for round := 1; w.fault == nil; round++ {
		w.deliver()
		w.command(runOnce)
		var troubles []job
		for _, j := range w.jobs {
			if j.State != "ok" {
				troubles = append(troubles, j)
			}
		}
		if r := w.refused; r != nil {
			troubles = append(troubles, job{Table: "push", State: fmt.Sprint(r.reply.Status), Error: r.reply.Error, Remedy: r.reply.Remedy})
		}
		if troubles == nil && w.isShop && w.differences(everyTable, true) != "" {
			// What no job has to see, verify must.
			w.command(verify)
			troubles = append(troubles, job{Table: "verify", State: "differing", Remedy: "Run verify --repair"})
		}
		if troubles == nil {
			w.checkRest()
			return
		}
		if round == mostRounds {
			j := troubles[0]
			w.fail("stuck: "+j.State, "after %d rounds of remedies, job %s is %s: %s%s\nRemedy: %s", round, j.Table, j.State, j.Error, j.Warning, j.Remedy)
			return
		}
		var advice []string
		for _, j := range troubles {
			w.note("-- job %s is %s: %s%s\n--   Remedy: %s", j.Table, j.State, j.Error, j.Warning, j.Remedy)
			advice = append(advice, j.Remedy)
		}
		w.follow(advice)
	}
}

// follow follows each remedy that the texts hold, once.
func (w *world) follow(texts []string) {
	for _, r := range remedies {
		if w.fault == nil && slices.ContainsFunc(texts, r.words.MatchString) {
			w.tally.add("remedies: " + r.name)
			r.follow(w)
		}
	}
}

// checkRest checks that a deployment which has come to rest says so in every way.
func (w *world) checkRest() {
	for _, j := range w.jobs {
		if trusted, _ := w.freshness(j); !trusted {
			w.fail("ok but not fresh", "job %s", j.Table)
		}
	}
	if p := w.command(verify); p.Wait() != 0 {
		w.fail("verify fails equal tables", "%s", p.Output())
	}
}
