package app

import (
	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/runtime/app/internal/explain"
)

func explainCommand(p *program) *cli.Command {
	return &cli.Command{
		Name:  "explain",
		Usage: "show one row at the source and in MySQL, and why they differ",
		Description: "Give the source's key, or any unique key of the MySQL table. It exits 0 if the row is equal,\n" +
			"and changes nothing without --repair.\n\n" +
			"Example: app explain --site S001 --table item --key A100\nExample: app explain --table products --key id=17 --repair",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "site", Usage: "the `ID` of the site", DefaultText: "the only one"},
			&cli.StringFlag{Name: "table", Usage: "the table's `NAME`, at the source or in MySQL"},
			&cli.StringSliceFlag{Name: "key", Usage: "a key column's `VALUE`, or COLUMN=VALUE (repeats)", KeepSpace: true},
			&cli.BoolFlag{Name: "repair", Usage: "write the source's row, if it differs"},
			jsonFlag(),
		},
		Action: func(c *cli.Context) error {
			if c.String("table") == "" || len(c.StringSlice("key")) == 0 {
				return usagef("name a row with --table and --key; see --help")
			}
			return p.withMaskKey(p.action(needSetup, explainRow))(c)
		},
	}
}

func explainRow(d *deployment, c *cli.Context) error {
	if c.Bool("repair") {
		d.sites.Target.KeepVersions(d.log)
	}
	answer, err := explain.Ask(c.Context, d.sites, explain.Question{
		Site: c.String("site"), Table: c.String("table"), Keys: c.StringSlice("key"), Repair: c.Bool("repair"),
	})
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return conclude(answer.Equal, d.printJSON(answer))
	}
	return conclude(answer.Equal, answer.Print(d.stdout))
}
