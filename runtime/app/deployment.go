package app

import (
	"log/slog"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
)

// deployment is what a command works on.
type deployment struct {
	*program
	log    *slog.Logger
	config *deploy.Config
	sites  *site.Set
}

// command parses its flags, calls the package that does the work, and prints.
type command func(*deployment, *cli.Context) error

// needs says how much of a deployment a command has to have.
type needs uint8

const (
	// needConfig opens no database.
	needConfig needs = iota
	// needMySQL works before setup.
	needMySQL
	// needSetup needs the control tables.
	needSetup
)

// action reads deploy.yaml and opens what a command needs, for as long as that runs.
func (p *program) action(n needs, do command) cli.ActionFunc {
	return func(c *cli.Context) error {
		config, err := p.readConfig(c)
		if err != nil {
			return err
		}
		log := p.logger(c)
		config.LogWarnings(log)
		var target site.Target
		if n >= needMySQL {
			target, err = site.OpenTarget(c.Context, config, n == needSetup)
			if err != nil {
				return err
			}
			defer target.Close()
		}
		sites := site.NewSet(config, target)
		sites.Throttle.TellLog(log)
		defer sites.Throttle.Close()
		return do(&deployment{program: p, log: log, config: config, sites: sites}, c)
	}
}

// withMaskKey is for a command that turns source rows into MySQL's. It fails before anything is opened.
func (p *program) withMaskKey(action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		if err := p.project.CheckMaskKey(); err != nil {
			return usagef("%v", err)
		}
		return action(c)
	}
}

func (p *program) readConfig(c *cli.Context) (*deploy.Config, error) {
	if p.project.Contract > ccd.Contract {
		return nil, usagef("the jobs were generated for runtime contract %d, and this runtime has %d; use one version of ccdgen for both",
			p.project.Contract, ccd.Contract)
	}
	if format := setIn(c, "log-format").String("log-format"); format != "text" && format != "json" {
		return nil, usagef("--log-format must be text or json")
	}
	return deploy.Load(setIn(c, "deploy").String("deploy"), p.project)
}
