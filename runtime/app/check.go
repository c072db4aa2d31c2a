package app

import (
	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/preflight"
	"github.com/ccdgen/ccdgen/runtime/app/internal/service"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
)

func checkCommand(p *program) *cli.Command {
	return &cli.Command{
		Name:  "check",
		Usage: "see whether the sites and MySQL are ready, and change nothing",
		Description: "It signs on to each site once, works before setup, and gives a remedy for each finding.\n" +
			"It exits 1 on a failure, and 0 if there are only warnings.\n\nExample: app check --site S001 --json",
		Flags:  append(selectionFlags(), jsonFlag()),
		Action: p.action(needConfig, check),
	}
}

func check(d *deployment, c *cli.Context) error {
	// A fault in MySQL is one finding among others: the sites are checked all the same.
	target, fault := site.OpenTarget(c.Context, d.config, false)
	if deploy.IsInvalid(fault) {
		return fault
	}
	defer target.Close()
	set := site.NewSet(d.config, target)
	defer set.Throttle.Close()
	sites, err := set.Active(c.Context, selectionOf(c))
	if err != nil {
		return err
	}
	mysql := &preflight.Target{Store: target.Store, SetUp: target.SetUp, Err: fault, NoMaskKey: d.project.CheckMaskKey()}
	mysql.Sessions = service.MostSessions(d.config)
	mysql.BatchBytes = d.config.BatchBytes
	mysql.Throttle = set.Throttle
	report, err := preflight.Run(c.Context, mysql, sites, d.config.SharedSystemNames)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = d.printJSON(report)
	} else {
		err = report.WriteTable(d.stdout)
	}
	return conclude(report.OK, err)
}
