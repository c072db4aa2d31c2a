package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/ddl"
)

func createCommand() *cli.Command {
	return &cli.Command{
		Name:      "create",
		Usage:     "create a site: its tables, their change tables and QSYS2",
		UsageText: "ccdsim create SITE.db --project DIR [--group NAME]\nccdsim create SITE.db --ddl FILE... [--library NAME]",
		Description: `Example:
   ccdsim create sites/s001.db --project .`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "project", Usage: "take the tables from the snapshot in `DIR`/schemas"},
			&cli.StringFlag{Name: "group", Usage: "the group's `NAME`, if the project has several"},
			&cli.StringSliceFlag{Name: "ddl", Usage: "take the tables from `FILE`s as they are written, and capture none", TakesFile: true},
			&cli.StringFlag{Name: "library", Value: site.DefaultLibrary, Usage: "the library's `NAME` where the DDL gives none"},
			&cli.StringFlag{Name: "encoding", Usage: "with --ddl, the `ENCODING` of the files that are not UTF-8, such as windows-1252"},
			&cli.StringFlag{Name: "release", Value: "7.5", Usage: "the `RELEASE` of IBM i that the site reports"},
			&cli.BoolFlag{Name: "no-capstart", Usage: "register the tables of SQL Replication, but leave Capture waiting for its CAPSTART signal"},
		},
		Action: create,
	}
}

func create(c *cli.Context) (err error) {
	var s *site.Site
	var version, release int
	_, errRelease := fmt.Sscanf(c.String("release")+"\n", "%d.%d\n", &version, &release)
	switch path := c.Args().First(); {
	case errRelease != nil:
		return usagef("--release needs a release such as 7.4")
	case path == "", c.IsSet("project") == c.IsSet("ddl"), c.NArg() > 1:
		return usagef("create needs one SITE.db, and either --project DIR or --ddl FILE")
	case c.IsSet("project") && c.IsSet("library"), c.IsSet("ddl") && c.IsSet("group"):
		return usagef("--group goes with --project, and --library with --ddl")
	case c.IsSet("project"):
		s, err = site.CreateFromProject(path, c.String("project"), c.String("group"))
	default:
		s, err = createFromDDL(c, path)
	}
	if err != nil {
		return usageError{err}
	}
	if c.Bool("no-capstart") {
		err = s.StopCapture(c.Context)
	}
	return errors.Join(err, s.SetRelease(c.Context, version, release), s.Close())
}

func createFromDDL(c *cli.Context, path string) (*site.Site, error) {
	reader := ddl.Reader{Library: config.Name(c.String("library")), Encoding: c.String("encoding")}
	result, err := reader.Read(c.StringSlice("ddl")...)
	for _, w := range result.Warnings {
		_, _ = fmt.Fprintln(c.App.ErrWriter, "warning:", w.Text)
	}
	if err != nil {
		return nil, err
	}
	return site.Create(path, result.Tables)
}
