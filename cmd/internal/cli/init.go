package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/scaffold"
	target "github.com/ccdgen/ccdgen/runtime/mysql"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:  "init",
		Usage: "start a Go module from the DDL or the catalog of your tables",
		UsageText: `ccdgen init DIR --ddl FILE... [--tables PATTERN,...] [--target DSN] [options]
ccdgen init DIR --dsn ADDRESS --tables PATTERN,... [--target DSN] [options]`,
		Description: `Writes a module that is ready for "go generate ./... && go build -o app .". With
--target, it proposes a mapping to your MySQL tables, and marks each guess. A table
without a unique key is replicated by record number. A table, a column or a folder's
member that cannot be taken is left out, with a warning, and a summary counts them by
reason. Nothing is overwritten, no database is changed, and no password is written.

Example:
   ccdgen init shop --ddl item.sql orders.sql
   ccdgen init shop --ddl QDDSSRC --tables 'ITEM,ORD*' --encoding windows-1252
   ccdgen init shop --dsn '${SOURCE_DSN}' --tables 'STRLIB.*,HQ*.ITM*' --target '${MYSQL_DSN}'`,
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "ddl", Usage: "read tables from `FILE`, or from the files in a folder; takes several", TakesFile: true, KeepSpace: true},
			&cli.StringFlag{Name: "dsn", Usage: "read tables from the catalog at a sim:, db2: or sql: `ADDRESS`"},
			&cli.StringSliceFlag{Name: "tables", Usage: "take the tables that fit a `PATTERN` such as STRLIB.* or, with --ddl, ITEM*; commas part several"},
			&cli.StringFlag{Name: "encoding", Usage: "`ENCODING` of the DDL files that are not UTF-8, such as windows-1252"},
			&cli.StringFlag{Name: "target", Usage: "match the MySQL tables at `DSN`, as user:password@tcp(host:3306)/database"},
			&cli.StringFlag{Name: "site-column", Usage: "`NAME` of the MySQL column for a site's id, or none", DefaultText: "what the keys of --target show, else site_id"},
			&cli.StringFlag{Name: "capture", Value: scaffold.Captures[0], Usage: "`KIND` of capture: " + strings.Join(scaffold.Captures, ", ")},
			&cli.StringFlag{Name: "change-library", Value: "CCDLIB", Usage: "`LIBRARY` of the change tables"},
			&cli.BoolFlag{Name: "no-sequence", Usage: "the change tables have no identity column AUD_SEQ", DisableDefaultText: true},
			&cli.StringFlag{Name: "shape", Value: scaffold.Shapes[0], Usage: "`SHAPE` of the MySQL tables: " + strings.Join(scaffold.Shapes, ", ")},
			&cli.BoolFlag{Name: "deploy-files", Usage: "also write a Dockerfile, a StatefulSet, a systemd unit, alert rules and a Grafana dashboard", DisableDefaultText: true},
			&cli.StringFlag{Name: "ccdgen-dir", Usage: "`PATH` of ccdgen's source", DefaultText: "the source that this binary sits in or was built from", TakesFile: true},
		}, accessFlags()...),
		Action: runInit,
	}
}

func runInit(c *cli.Context) error {
	o, err := initOptions(c)
	if err != nil {
		return err
	}
	bar := newProgressBar(c.App.ErrWriter)
	o.Progress = bar.move
	result, err := scaffold.Create(c.Context, o)
	bar.erase()
	if len(result.Matches) > 0 {
		say(c.App.Writer, "Matched by names and labels; check it in schemas/ccdgen.yaml:\n\n  %s\n", strings.Join(result.Matches, "\n  "))
	}
	warn(c, result.Warnings...)
	if _, ok := errors.AsType[scaffold.ReadError](err); ok {
		return attention{err}
	}
	if err != nil {
		return err
	}
	if result.Unprinted > 0 {
		warn(c, fmt.Sprintf("and %d more like these", result.Unprinted))
	}
	if len(result.Summary) > 0 {
		say(c.App.Writer, "Summary; %s lists each one:\n\n  %s\n", result.Report, strings.Join(result.Summary, "\n  "))
	}
	if len(result.Variables) > 0 {
		say(c.App.Writer, "An address may hold a password, so the config names a variable in its place. Before \"ccdgen introspect\", set %s.\n", strings.Join(result.Variables, " and "))
	}
	if o.Target != nil && o.Access != (target.Access{}) {
		say(c.App.Writer, "deploy.yaml says how to sign on to MySQL. Introspect does not read that file, so in the module's folder run it as:\n\n  go tool %s\n", result.Introspect)
	}
	say(c.App.Writer, "Wrote %s, which replicates %s. Next:\n\n  cd %s\n  go generate ./... && go build -o app .\n\n%s",
		o.Dir, count(result.Tables, "table"), scaffold.ShellWord(o.Dir), trial(o))
	return nil
}

func initOptions(c *cli.Context) (scaffold.Options, error) {
	o := scaffold.Options{
		Dir:           c.Args().First(),
		DDL:           c.StringSlice("ddl"),
		Encoding:      strings.TrimSpace(c.String("encoding")),
		SiteColumn:    strings.TrimSpace(c.String("site-column")),
		Capture:       strings.ToLower(c.String("capture")),
		ChangeLibrary: c.String("change-library"),
		NoSequence:    c.Bool("no-sequence"),
		Shape:         strings.ToLower(c.String("shape")),
		DeployFiles:   c.Bool("deploy-files"),
		Access:        accessOf(c),
		CcdgenDir:     c.String("ccdgen-dir"),
	}
	for _, list := range c.StringSlice("tables") {
		o.Tables = append(o.Tables, strings.FieldsFunc(list, func(r rune) bool { return r == ',' })...)
	}
	var fault string
	switch live := c.IsSet("dsn"); {
	case live && (c.NArg() != 1 || o.Dir == ""):
		fault = "init takes one DIR, the folder of the new module; put addresses and patterns in quotes, with commas between patterns"
	case c.NArg() > 1 && len(o.Tables) > 0:
		fault = "init takes one DIR, the folder of the new module; put patterns in quotes, with commas between them"
	case c.NArg() != 1 || o.Dir == "":
		fault = "init takes one DIR, the folder of the new module"
	case live && len(o.DDL) > 0:
		fault = "init reads either --ddl or --dsn"
	case !live && len(o.DDL) == 0:
		fault = "init needs --ddl, with the files that define your tables, or --dsn, with a machine that has them"
	case live && o.Encoding != "":
		fault = "--encoding is that of the files of --ddl"
	case live && len(o.Tables) == 0:
		fault = "--dsn and --tables go together, as in --tables 'STRLIB.*'"
	}
	if fault != "" {
		return o, usageError(c, errors.New(fault), true)
	}
	// Every address is checked before the first sign-on.
	if c.IsSet("dsn") {
		source, err := parseSource(c.String("dsn"), ".")
		if err != nil {
			return o, fmt.Errorf("--dsn: %w", err)
		}
		o.Source = &scaffold.Database{Written: c.String("dsn"), Open: source.open}
	}
	if c.IsSet("target") {
		target, err := parseTarget(c, c.String("target"))
		if err != nil {
			return o, err
		}
		o.Target = &scaffold.Database{Written: c.String("target"), Open: target.open}
	}
	return o, nil
}

// trial says how to get the new module's tables loaded and verified without an IBM i.
func trial(o scaffold.Options) string {
	account := "user:password"
	if o.Access.PasswordFile != "" {
		account = "user"
	}
	export := "export MYSQL_DSN='" + account + "@tcp(localhost:3306)/database'"
	scratch := ""
	if o.Target != nil {
		scratch = ", and a scratch copy of the MySQL tables"
	}

	// A site of files has no tables to load from or to compare with.
	if o.Capture == "flatfile" {
		return stepsUnder("Then try it on a site's files"+scratch,
			"mkdir -p sites/s001", export, "./app setup", "cp FILES sites/s001/", "./app run --once") + "\n\n" +
			stepsUnder("Files hold only changes. Once MySQL has all the rows, as after a refresh by CDC, say so",
				"./app load --declare", "./app status")
	}

	steps := []string{"go tool ccdsim create sites/s001.db --project .", export, "./app setup"}
	if o.Capture == "trigger" {
		steps = append(steps, "./app capture start")
	}
	steps = append(steps, "./app load", "go tool ccdsim workload sites/s001.db --project .", "./app run --once", "./app verify")
	return stepsUnder("Then try it on a simulated IBM i"+scratch, steps...)
}

func stepsUnder(heading string, steps ...string) string {
	return heading + ":\n\n  " + strings.Join(steps, "\n  ")
}
