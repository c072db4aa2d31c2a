// Command trial is make test-ibmi. It tries, on the machine at $IBMI_DSN, each assumption that
// docs/reasons/assumptions.md lists, with objects of its own in the library $IBMI_LIBRARY, and writes a report.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

func main() {
	reportFile := flag.String("report", "ibmi-report.txt", "the file to write")
	checkout := flag.String("ccdgen-dir", ".", "ccdgen's source")
	only := flag.String("only", "", "a regular expression for the names to try")
	interval := flag.Duration("journal-interval", time.Second, "the time between calls of DISPLAY_JOURNAL")
	flag.Parse()

	chosen, err := choose(*only)
	if err != nil {
		refuse(err)
	}
	m, err := newMachine(os.Getenv("IBMI_DSN"), os.Getenv("IBMI_LIBRARY"))
	if err != nil {
		refuse(err)
	}
	m.journalInterval = *interval
	m.workshop.checkout = *checkout
	file, err := os.Create(*reportFile)
	if err != nil {
		refuse(err)
	}

	// A second Ctrl-C ends the program at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	r := tryAll(ctx, m, chosen)
	if _, err := file.WriteString(r.text(m.secrets)); err != nil {
		refuse(err)
	}
	if err := file.Close(); err != nil {
		refuse(err)
	}
	fmt.Printf("%s\nThe report is %s\n", r.summary(), *reportFile)
	if !r.isWell() {
		os.Exit(1)
	}
}

func refuse(err error) {
	fmt.Fprintf(os.Stderr, "test-ibmi: %v. See docs/reasons/assumptions.md\n", err)
	os.Exit(2)
}

func choose(pattern string) ([]assumption, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(assumptions), func(a assumption) bool { return !wanted.MatchString(a.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-only: no assumption's name matches %s", pattern)
	}
	return chosen, nil
}

// tryAll carries on after any failure but that of the first sign-on, which must not be repeated lest the profile be disabled.
func tryAll(ctx context.Context, m *machine, chosen []assumption) *report {
	r := &report{prefix: m.prefix, client: m.client()}
	defer m.workshop.close()
	fmt.Printf("The names of the objects that are made in %s start with %s.\n", m.library, m.prefix)
	var err error
	if r.release, err = m.introduce(ctx); err != nil {
		fmt.Println(err)
		r.stopped = "No sign-on: " + codesOf(err.Error())
		return r
	}
	for _, a := range chosen {
		if ctx.Err() != nil {
			r.stopped = "Interrupted."
			break
		}
		result := try(ctx, m, a)
		r.results = append(r.results, result)
		fmt.Printf("%-9s %s\n", result.outcome, a.name)
		for _, removal := range result.left {
			fmt.Printf("          Remove this yourself: %s\n", removal)
		}
	}
	return r
}
