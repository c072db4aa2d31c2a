package app

import (
	"fmt"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/repair"
	"github.com/ccdgen/ccdgen/runtime/app/internal/service"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/value"
)

func rejectsCommand(p *program) *cli.Command {
	return &cli.Command{
		Name:        "rejects",
		Usage:       "see and settle the rows that could not be applied",
		Description: "Example: app rejects list",
		Subcommands: []*cli.Command{{
			Name:        "list",
			Usage:       "list the rejects, without their values",
			Description: "Example: app rejects list --site S001",
			Flags:       append(selectionFlags(), jsonFlag()),
			Action:      p.action(needSetup, listRejects),
		}, {
			Name:        "show",
			Usage:       "print a reject's whole row",
			ArgsUsage:   "ID...",
			Description: "Example: app rejects show 17",
			Flags:       []cli.Flag{jsonFlag()},
			Action:      p.action(needSetup, showRejects),
		}, {
			Name:        "retry",
			Usage:       "write what the source has now for the keys of rejects, and remove them",
			ArgsUsage:   "[ID...]",
			Description: "With no ID it retries all of the chosen sites and tables. A stored value is never\nwritten, so a retry cannot undo a later change.\n\nExample: app rejects retry --table item",
			Flags:       selectionFlags(),
			Action:      p.withMaskKey(p.action(needSetup, retryRejects)),
		}, {
			Name:        "discard",
			Usage:       "remove rejects for good, and leave MySQL's rows as they are",
			ArgsUsage:   "ID...",
			Description: "Example: app rejects discard 17 18",
			Action:      p.action(needSetup, discardRejects),
		}, {
			Name:        "skip",
			Usage:       "store the one row that has stopped a job as a reject",
			Description: "The job then catches up, and stops again at any other bad row.\n\nExample: app rejects skip --site S001 --table item",
			Flags:       selectionFlags(),
			Action:      p.withMaskKey(p.action(needSetup, skipRow)),
		}},
	}
}

// chosenRejects gives the rejects that the arguments name or, with none, that the flags choose.
func chosenRejects(d *deployment, c *cli.Context) ([]mysql.Reject, error) {
	return repair.ChosenRejects(c.Context, d.sites, selectionOf(c), c.Args().Slice())
}

// namedRejects is chosenRejects for a command that needs arguments.
func namedRejects(d *deployment, c *cli.Context) ([]mysql.Reject, error) {
	if !c.Args().Present() {
		return nil, usagef("name a reject by its ID; see rejects list")
	}
	return chosenRejects(d, c)
}

func listRejects(d *deployment, c *cli.Context) error {
	rejects, err := chosenRejects(d, c)
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return d.printJSON(rejects)
	case len(rejects) == 0:
		d.printf("no rejects\n")
		return nil
	}
	w := tabwriter.NewWriter(d.stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "ID\tSITE\tTABLE\tCOLUMN\tREJECTED\tREASON") // Flush reports the error
	for _, r := range rejects {
		_, _ = fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\n", r.ID, r.Site, r.Table, r.Column, r.RejectedAt.Format(time.RFC3339), r.Reason)
	}
	return w.Flush()
}

func showRejects(d *deployment, c *cli.Context) error {
	rejects, err := namedRejects(d, c)
	if err != nil {
		return err
	}
	for _, r := range rejects {
		e, err := d.sites.Target.Store.RejectedEntry(c.Context, r.ID)
		switch {
		case err != nil || e == nil:
		case c.Bool("json"):
			err = d.printJSON(struct {
				mysql.Reject
				*mysql.StoredEntry
			}{r, e})
		default:
			err = printReject(d, r, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func printReject(d *deployment, r mysql.Reject, e *mysql.StoredEntry) error {
	why := &ccd.Problem{Site: r.Site, Table: r.Table, Column: r.Column, What: r.Reason}
	d.printf("reject %d, %s, %s\n%v\n\n", r.ID, e.Op, r.RejectedAt.Format(time.RFC3339), why)
	show := func(image value.Image, i int) string {
		switch {
		case image == nil:
			return "-"
		case image[i].Null:
			return "NULL"
		}
		return strconv.Quote(image[i].Text)
	}
	w := tabwriter.NewWriter(d.stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "COLUMN\tBEFORE\tAFTER") // Flush reports the error
	for i, name := range e.Columns {
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\n", name, show(e.Before, i), show(e.After, i))
	}
	return w.Flush()
}

func discardRejects(d *deployment, c *cli.Context) error {
	rejects, err := namedRejects(d, c)
	if err != nil {
		return err
	}
	for _, r := range rejects {
		if err := d.sites.Target.Store.Discard(c.Context, r.ID); err != nil {
			return err
		}
		d.printf("reject %d is discarded\n", r.ID)
	}
	return nil
}

func retryRejects(d *deployment, c *cli.Context) error {
	rejects, err := chosenRejects(d, c)
	if err != nil {
		return err
	}
	if len(rejects) == 0 {
		d.printf("no rejects\n")
	}
	retrier := repair.NewRetrier(d.sites)
	defer retrier.Close()
	allApplied := true
	for _, r := range rejects {
		if err := retrier.Retry(c.Context, r); err != nil {
			allApplied = false
			d.printf("reject %d stays: %v\n", r.ID, err)
		} else {
			d.printf("reject %d is applied\n", r.ID)
		}
	}
	return conclude(allApplied, nil)
}

func skipRow(d *deployment, c *cli.Context) error {
	sites, err := d.sites.Active(c.Context, selectionOf(c))
	if err != nil {
		return err
	}
	if len(sites) != 1 || len(sites[0].Jobs) != 1 {
		return usagef("name one job with --site and --table")
	}
	if !service.SkipRow(c.Context, d.sites, d.log, sites[0]) {
		return errAttention
	}
	return c.Err()
}
