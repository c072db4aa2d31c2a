package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/value"
)

func (p *program) rejectsCommand() *cli.Command {
	return &cli.Command{
		Name:        "rejects",
		Usage:       "see and settle the rows that could not be applied",
		Description: "Example: app rejects list",
		Subcommands: []*cli.Command{{
			Name:        "list",
			Usage:       "list the rejects, without their values",
			Description: "Example: app rejects list --site S001",
			Flags:       append(selectionFlags(), jsonFlag()),
			Action:      p.action(needSetup, (*deployment).listRejects),
		}, {
			Name:        "show",
			Usage:       "print a reject's whole row",
			ArgsUsage:   "ID...",
			Description: "Example: app rejects show 17",
			Flags:       []cli.Flag{jsonFlag()},
			Action:      p.action(needSetup, (*deployment).showRejects),
		}, {
			Name:        "retry",
			Usage:       "write what the source has now for the keys of rejects, and remove them",
			ArgsUsage:   "[ID...]",
			Description: "With no ID it retries all of the chosen sites and tables. A stored value is never\nwritten, so a retry cannot undo a later change.\n\nExample: app rejects retry --table item",
			Flags:       selectionFlags(),
			Action:      p.action(needSetup, (*deployment).retryRejects),
		}, {
			Name:        "discard",
			Usage:       "remove rejects for good, and leave MySQL's rows as they are",
			ArgsUsage:   "ID...",
			Description: "Example: app rejects discard 17 18",
			Action:      p.action(needSetup, (*deployment).discardRejects),
		}, {
			Name:        "skip",
			Usage:       "store the one row that has stopped a job as a reject",
			Description: "The job then catches up, and stops again at any other bad row.\n\nExample: app rejects skip --site S001 --table item",
			Flags:       selectionFlags(),
			Action:      p.action(needSetup, (*deployment).skipRow),
		}},
	}
}

// chosenRejects gives the rejects that the arguments name or, with none, that the flags choose.
func (d *deployment) chosenRejects(c *cli.Context, needIDs bool) ([]mysql.Reject, error) {
	if needIDs && !c.Args().Present() {
		return nil, usagef("name a reject by its ID; see rejects list")
	}
	sites, err := d.selected(c)
	if err != nil {
		return nil, err
	}
	all, err := d.store.Rejects(c.Context)
	if err != nil {
		return nil, err
	}
	chosen := []mysql.Reject{}
	for _, arg := range c.Args().Slice() {
		i := slices.IndexFunc(all, func(r mysql.Reject) bool { return strconv.FormatInt(r.ID, 10) == arg })
		if i < 0 {
			return nil, usagef("there is no reject %q; see rejects list", arg)
		}
		chosen = append(chosen, all[i])
	}
	// Without flags, the rejects of sites and tables that have since been removed show too.
	for _, r := range all {
		if s, _, _ := jobOf(sites, r); !c.Args().Present() && (s != nil || !c.IsSet("site") && !c.IsSet("table")) {
			chosen = append(chosen, r)
		}
	}
	return chosen, nil
}

// jobOf finds a reject's site, its job and the table's place in it.
func jobOf(sites []*site, r mysql.Reject) (*site, *ccd.Job, int) {
	for _, s := range sites {
		for _, j := range s.jobs {
			if at := slices.IndexFunc(j.Spec.Tables, func(t *ccd.Table) bool { return t.Name == r.Table }); s.ID == r.Site && at >= 0 {
				return s, j, at
			}
		}
	}
	return nil, nil, 0
}

func (d *deployment) listRejects(c *cli.Context) error {
	rejects, err := d.chosenRejects(c, false)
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

func (d *deployment) showRejects(c *cli.Context) error {
	rejects, err := d.chosenRejects(c, true)
	if err != nil {
		return err
	}
	for _, r := range rejects {
		e, err := d.store.RejectedEntry(c.Context, r.ID)
		switch {
		case err != nil || e == nil:
		case c.Bool("json"):
			err = d.printJSON(struct {
				mysql.Reject
				*mysql.StoredEntry
			}{r, e})
		default:
			err = d.printReject(r, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *deployment) printReject(r mysql.Reject, e *mysql.StoredEntry) error {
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

func (d *deployment) retryRejects(c *cli.Context) error {
	rejects, err := d.chosenRejects(c, false)
	if err != nil {
		return err
	}
	// Each site is signed on to once, whatever comes of it.
	type session struct {
		ccd.Session
		err error
	}
	sessions := map[*site]session{}
	var outcome error
	for _, r := range rejects {
		s, job, at := jobOf(d.sites, r)
		err := errors.New("its site or table is no longer in the deployment")
		if s != nil {
			if _, tried := sessions[s]; !tried {
				conn, err := d.connect(c.Context, s, binding)
				if sessions[s] = (session{conn, err}); err == nil {
					defer conn.Close()
				}
			}
			if err = sessions[s].err; err == nil {
				err = d.retry(c.Context, sessions[s], job, at, r.ID)
			}
		}
		if err != nil {
			outcome = errAttention
			d.printf("reject %d stays: %v\n", r.ID, err)
		} else {
			d.printf("reject %d is applied\n", r.ID)
		}
	}
	if len(rejects) == 0 {
		d.printf("no rejects\n")
	}
	return outcome
}

func (d *deployment) retry(ctx context.Context, src ccd.Source, job *ccd.Job, at int, id int64) error {
	stored, err := d.store.RejectedEntry(ctx, id)
	if err != nil || stored == nil {
		return err
	}
	table := job.Spec.Tables[at]
	keys, ok := stored.Keys(table)
	if !ok || stored.Op == ccd.Unknown {
		return errors.New("it names no key that can be re-read. Once verify passes for the table, discard it")
	}
	entries := make([]ccd.Entry, len(keys))
	for i, key := range keys {
		entries[i] = ccd.DoubtKey(table, key)
		entries[i].Table = at
	}
	err = job.Retry(ctx, src, id, entries)
	// A bad key that was corrected can never be re-read, but its row can, under the new one.
	if ccd.Is(err, ccd.Data) && len(keys) == 2 && job.Retry(ctx, src, 0, entries[1:]) == nil {
		return fmt.Errorf("its new key is applied, and its old one is not; if MySQL never held that, discard it: %w", err)
	}
	return err
}

func (d *deployment) discardRejects(c *cli.Context) error {
	rejects, err := d.chosenRejects(c, true)
	if err != nil {
		return err
	}
	for _, r := range rejects {
		if err := d.store.Discard(c.Context, r.ID); err != nil {
			return err
		}
		d.printf("reject %d is discarded\n", r.ID)
	}
	return nil
}

func (d *deployment) skipRow(c *cli.Context) error {
	sites, err := d.active(c)
	if err != nil {
		return err
	}
	if len(sites) != 1 || len(sites[0].jobs) != 1 {
		return usagef("name one job with --site and --table")
	}
	sites[0].jobs[0].SkipNext()
	// The reject that was asked for needs no attention here; a job that stops again does.
	if d.poll(c.Context, sites, 0, (*ccd.Fleet).CatchUp).Troubled() {
		return errAttention
	}
	return c.Err()
}
