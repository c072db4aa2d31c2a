package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/app/release"
)

type report struct {
	prefix, client, release string
	// stopped says why not every assumption was tried.
	stopped string
	results []result
}

func (r *report) count(o outcome) (n int) {
	for _, result := range r.results {
		if result.outcome == o {
			n++
		}
	}
	return n
}

func (r *report) leftObjects() bool {
	return slices.ContainsFunc(r.results, func(result result) bool { return result.left != nil })
}

// isWell is false too if nothing could be tried, as in a library that is not there.
func (r *report) isWell() bool {
	return r.stopped == "" && r.count(fails) == 0 && !r.leftObjects() && r.count(notTried) <= len(r.results)/2
}

func (r *report) summary() string {
	removal := "All that was made has been removed."
	if r.leftObjects() {
		removal = "Some objects were NOT removed. Their names start with " + r.prefix + "."
	}
	counts := fmt.Sprintf("%d hold, %d fail, %d not tried, %d seen.", r.count(holds), r.count(fails), r.count(notTried), r.count(seen))
	return strings.TrimSpace(r.stopped + " " + counts + " " + removal)
}

func (r *report) text(s secrets) string {
	var b strings.Builder
	fmt.Fprintf(&b, "ccdgen %s, %s on %s/%s\n", release.Version(), r.client, runtime.GOOS, runtime.GOARCH)
	fmt.Fprintf(&b, "The site gives its release as %s\n", cmp.Or(r.release, "nothing"))
	fmt.Fprintf(&b, "%s\n\n", r.summary())
	for _, result := range r.results {
		fmt.Fprintf(&b, "%-9s %s\n", result.outcome, result.name)
		for line := range strings.Lines(s.hide(strings.Join(result.details, "\n"))) {
			fmt.Fprintf(&b, "          %s\n", strings.TrimSuffix(line, "\n"))
		}
	}
	return b.String()
}
