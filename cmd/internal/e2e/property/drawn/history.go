package drawn

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// history is all that happens to one site. Any of its steps can be left out.
type history struct {
	onBadRow string
	// orphans lets the application leave a row without its parent.
	orphans bool
	// twins lets it have two keys that differ only in case.
	twins bool
	// push, multiple and numbered are for flat records: they are posted, an
	// update is two of them, and they have their transaction's number.
	push, multiple, numbered bool
	steps                    []step
}

// action is what a step does.
type action string

const (
	// preexist commits a transaction before capture has begun. Those steps come first.
	preexist action = "before capture"
	commit   action = "commit"
	// deliver hands the records of the commits so far to the deployment.
	deliver action = "deliver"
	// crash ends the next command.
	crash    action = "crash"
	command  action = "app"
	redeploy action = "deploy the changed config"
	// settle follows the remedies until all is well.
	settle action = "settle"
)

type step struct {
	action action
	// statements are one transaction.
	statements []string
	// within puts a commit or a crash into the next command, after so many of its statements at the site.
	within int
	// args are the command's or, in a shop, what follows once it has settled. batch is batch_rows.
	args  string
	batch int
}

func (s step) String() string {
	text := string(s.action)
	if s.within > 0 {
		text += fmt.Sprintf(" at statement %d of the next command", s.within)
	}
	if s.statements != nil {
		text += ": " + strings.Join(s.statements, "; ")
	}
	if s.batch > 0 {
		text = strings.TrimSpace(text+" "+s.args) + fmt.Sprintf(", in batches of %d", s.batch)
	}
	return text
}

const (
	runOnce = "run --once"
	load    = "load --parallel 1"
	verify  = "verify --json --settle 0s --wait 1ms"
	repair  = verify + " --repair"
)

// drawHistory gives the history of a seed.
func drawHistory(p *project, pool, seed int) history {
	d := dice{rand.New(rand.NewPCG(uint64(pool), uint64(seed)<<8))}
	h := history{onBadRow: oneOf(d, "pause", "reject"), orphans: d.percent(20)}
	if p.feed == flatFile {
		h.push = d.percent(25)
		h.multiple = d.percent(50)
		h.numbered = d.percent(50)
	}
	app := application{dice: d, project: p, slips: oneOf(d, 0, 0, 4, 10)}
	if p.isShop {
		app.calm = d.percent(30)
		h.orphans = d.percent(40)
		h.twins = p.code.blind && p.feed != flatFile && d.percent(30)
	}
	add := func(s step) { h.steps = append(h.steps, s) }
	batch := func() int { return oneOf(d, 1, 2, 3, 5, 8, 1000, 1000) }
	addSettle := func() {
		s := step{action: settle, batch: batch()}
		if p.isShop {
			s.args = oneOf(d, load, repair, rewrite)
		}
		add(s)
	}

	for range oneOf(d, 0, 12, 30) {
		add(step{action: preexist, statements: app.insert(oneOf(d, p.tables...))})
	}
	if d.percent(75) {
		add(step{action: command, args: load, batch: batch()})
	}
	const rounds = 5
	changeAt := d.IntN(2 * rounds)
	for round := range rounds {
		for range d.IntN(25) {
			add(step{action: commit, statements: app.transaction()})
			if p.feed == flatFile && d.percent(10) {
				add(step{action: deliver})
			}
		}
		if p.feed == flatFile && d.percent(60) {
			add(step{action: deliver})
		}
		if round == changeAt {
			add(step{action: redeploy})
		}
		if d.percent(25) {
			addSettle()
			continue
		}
		args := oneOf(d, runOnce, runOnce, runOnce, runOnce, runOnce, load, load, verify, repair)
		// What verify says is checked against a source at rest.
		if args == runOnce || args == load {
			for range oneOf(d, 0, 0, 2, 6) {
				add(step{action: commit, statements: app.transaction(), within: 1 + d.IntN(60)})
			}
			if d.percent(25) {
				add(step{action: crash, within: 10 + d.IntN(70)})
			}
		}
		add(step{action: command, args: args, batch: batch()})
	}
	addSettle()
	return h
}

// drawLoad gives a history that only fills a site and loads it.
func drawLoad(p *project) history {
	app := application{dice: dice{rand.New(rand.NewPCG(0, 0))}, project: p}
	h := history{onBadRow: "pause"}
	for i := range 40 {
		h.steps = append(h.steps, step{action: preexist, statements: app.insert(p.tables[i%len(p.tables)])})
	}
	h.steps = append(h.steps, step{action: command, args: load, batch: 1000})
	return h
}

func (h history) String() string {
	text := "on_bad_row: " + h.onBadRow
	for _, trait := range []struct {
		holds bool
		text  string
	}{{h.orphans, "orphans are allowed"}, {h.twins, "keys may differ only in case"}, {h.push, "push"}, {h.multiple, "multiple records"}, {h.numbered, "with DM_TXID"}} {
		if trait.holds {
			text += ", " + trait.text
		}
	}
	for _, s := range h.steps {
		text += "\n" + s.String()
	}
	return text
}

// shrink leaves out runs of steps, ever shorter ones, for as long as the history still fails.
func (h history) shrink(tries int, fails func(history) bool) history {
	for size := len(h.steps) / 2; size > 0 && tries > 0; {
		before := len(h.steps)
		for end := len(h.steps); end > 0 && tries > 0; end -= size {
			shorter := h
			shorter.steps = append(append([]step{}, h.steps[:max(0, end-size)]...), h.steps[end:]...)
			tries--
			if fails(shorter) {
				h = shorter
			}
		}
		if size > 1 || len(h.steps) == before {
			size = min(size, len(h.steps)+1) / 2
		}
	}
	return h
}
