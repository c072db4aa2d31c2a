package app

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/preflight"
)

func setupCommand(p *program) *cli.Command {
	return &cli.Command{
		Name:  "setup",
		Usage: "create the control tables and the missing target tables in MySQL",
		Description: "It alters no table that exists, and is safe to repeat. It changes nothing at a site.\n\n" +
			"Example: app --deploy deploy.yaml setup\nExample: app setup --print-source --profile CCDGEN --site S001",
		Flags: printSourceFlags(),
		Action: func(c *cli.Context) error {
			if c.Bool("print-source") {
				return p.action(needConfig, printSource)(c)
			}
			for _, flag := range printSourceFlags()[1:] {
				if name := flag.Names()[0]; c.IsSet(name) {
					return usagef("setup takes --%s only with --print-source", name)
				}
			}
			return p.action(needMySQL, setup)(c)
		},
	}
}

func printSourceFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.BoolFlag{Name: "print-source", Usage: "only print the SQL that the sites' administrator has to approve and run"},
		&cli.StringFlag{Name: "profile", Value: "CCDGEN", Usage: "with --print-source: grant to the user profile `NAME`"},
		&cli.BoolFlag{Name: "undo", Usage: "with --print-source: print only the SQL that takes it back"},
		&cli.BoolFlag{Name: "claims", Usage: "with --print-source: print only the SQL that lets a site keep a second deployment off its change tables"},
	}, selectionFlags()...)
}

func setup(d *deployment, c *cli.Context) error {
	store := d.sites.Target.Store
	tables := deploy.Tables(d.project)
	created, err := store.Setup(c.Context, tables)
	for _, name := range created {
		d.printf("created %s\n", name)
	}
	// Even after a failure: the next setup will find these tables there, and take them for loaded.
	if err := errors.Join(err, markEmptied(context.WithoutCancel(c.Context), d, created)); err != nil {
		return err
	}
	if err := d.sites.WithdrawFreshness(c.Context); err != nil {
		return err
	}
	renewed, err := store.RenewView(c.Context)
	if err != nil {
		return err
	}
	ready := true
	if err := store.CheckView(c.Context); err != nil {
		d.printf("%v\n", err)
		ready = false
	} else if !renewed {
		d.printf("%v\n", preflight.OldView)
	}
	for _, t := range tables {
		_, drift := store.Drift(c.Context, t)
		if p := ccd.AsProblem(drift); p != nil {
			p.Table = t.Name
			d.printf("%v\n", p)
			ready = false
		}
	}
	if !ready {
		return errAttention
	}
	d.printf("MySQL is ready for %d tables\n", len(tables))
	return nil
}

// markEmptied has the jobs fill the tables that setup has made again.
func markEmptied(ctx context.Context, d *deployment, created []string) error {
	if !d.sites.Target.SetUp {
		return nil
	}
	for _, s := range d.sites.All {
		for _, j := range s.Jobs {
			if err := j.MarkEmptied(ctx, created...); err != nil {
				return err
			}
		}
	}
	return nil
}

// profileName allows any letter, since national code pages show $, # and @ as letters.
var profileName = regexp.MustCompile(`^[\pL$#@£§][\pL\d$#@£§_.]{0,9}$`)

func printSource(d *deployment, c *cli.Context) error {
	profile := strings.ToUpper(c.String("profile"))
	if !profileName.MatchString(profile) || profile == "PUBLIC" {
		return usagef("--profile must name one user profile, in up to 10 characters")
	}
	sites, err := d.sites.Selected(selectionOf(c))
	if err != nil {
		return err
	}
	scripts := preflight.Scripts
	if c.Bool("claims") {
		scripts = preflight.ClaimsScripts
	}
	d.printf("%s", scripts(sites, profile, c.Bool("undo")))
	return nil
}
