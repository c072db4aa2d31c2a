package app

import (
	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
)

// commonFlags are taken both before a command and after it.
func commonFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "deploy", Value: "deploy.yaml", Usage: "read the sites and settings from `FILE`"},
		&cli.BoolFlag{Name: "debug", Usage: "log every batch"},
		&cli.StringFlag{Name: "log-format", Value: "text", Usage: "log in this `FORMAT`: text or json"},
	}
}

// setIn gives the innermost context in which a common flag was given.
func setIn(c *cli.Context, flag string) *cli.Context {
	for _, level := range c.Lineage() {
		if level.Command != nil && level.IsSet(flag) {
			return level
		}
	}
	return c
}

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON"} }

func selectionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "site", Usage: "only the site with this `ID` (repeats)"},
		&cli.StringSliceFlag{Name: "table", Usage: "only the table with this `NAME`, at the source or in MySQL (repeats)"},
	}
}

func shardFlag() cli.Flag {
	return &cli.StringFlag{Name: "shard", Usage: "only part `I/N` of the sites, such as 0/2 or 1/2"}
}

// selectionOf reads selectionFlags and shardFlag, or those of them that the command has.
func selectionOf(c *cli.Context) site.Selection {
	return site.Selection{Sites: c.StringSlice("site"), Tables: c.StringSlice("table"), Shard: c.String("shard")}
}

// mostParallel is far more than MySQL gains from, and stops a slip from opening a session a table.
const mostParallel = 256

func parallelOf(c *cli.Context) (int, error) {
	if n := c.Int("parallel"); n >= 1 && n <= mostParallel {
		return n, nil
	}
	return 0, usagef("--parallel must be from 1 to %d", mostParallel)
}

// ifSet gives a flag's value, or nil if the flag was not given.
func ifSet[T any](c *cli.Context, flag string, read func(flag string) T) *T {
	if !c.IsSet(flag) {
		return nil
	}
	return new(read(flag))
}
