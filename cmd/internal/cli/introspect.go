package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/output"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

func introspectCommand() *cli.Command {
	return &cli.Command{
		Name:      "introspect",
		Usage:     "read the catalogs or the DDL files into the snapshots",
		UsageText: "ccdgen introspect [--config FILE] [--source GROUP=ADDRESS]... [--target DSN] [--check]",
		Description: `Each group is read from its --source, else from its "source" in the config, else from
its DDL files. MySQL is read from --target, else from "target" in the config; with
neither, mysql.json is left alone. Addresses may hold ${VARIABLES}. If a table of
the config cannot be read, nothing is written.

A db2: source needs a ccdgen that was built with the driver:
   make build-odbc DB2_MAIN=github.com/ccdgen/ccdgen/cmd/ccdgen DB2_OUT=bin/ccdgen

Example:
   ccdgen introspect --source store=sim:sites/s001.db --target '${MYSQL_DSN}'`,
		Flags: append([]cli.Flag{
			configFlag(),
			&cli.StringSliceFlag{Name: "source", Usage: "read a group from a sim:, db2: or sql: address, as `GROUP=ADDRESS`", KeepSpace: true},
			&cli.StringFlag{Name: "target", Usage: "read MySQL from `DSN`, as user:password@tcp(host:3306)/database"},
			&cli.StringFlag{Name: "encoding", Usage: "`ENCODING` of the DDL files that are not UTF-8, such as windows-1252", DefaultText: "the group's encoding"},
			&cli.BoolFlag{Name: "check", Usage: "write nothing; say what differs from the snapshots, and exit 1 if anything does", DisableDefaultText: true},
		}, accessFlags()...),
		Before: noArguments,
		Action: runIntrospect,
	}
}

// snapshot is a file as it should be now.
type snapshot struct {
	path string
	text []byte
	// differences says in words how the file on disk differs.
	differences func() ([]string, error)
}

func runIntrospect(c *cli.Context) error {
	p, err := loadProject(c)
	if err != nil {
		return err
	}
	// Every address is checked before the first sign-on.
	sources, sourceErr := sourceAddresses(p, c.StringSlice("source"))
	target, targetErr := targetAddress(p, c)
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return err
	}

	var snapshots []snapshot
	for i := range p.Groups {
		if c.IsSet("encoding") {
			p.Groups[i].Encoding = c.String("encoding")
		}
		// The first failure ends the run: groups may share a profile, and a few
		// refused sign-ons disable it.
		s, err := readGroup(c, p, &p.Groups[i], sources[p.Groups[i].Name])
		if err != nil {
			return err
		}
		snapshots = append(snapshots, s)
	}
	if target != nil {
		s, err := readTarget(c, p, target)
		if err != nil {
			return attention{fmt.Errorf("MySQL: %w", err)}
		}
		snapshots = append(snapshots, s)
	}
	if c.Bool("check") {
		return checkSnapshots(c, snapshots)
	}
	return writeSnapshots(c, snapshots)
}

// sourceAddresses gives the address of each group that is read live.
func sourceAddresses(p project, flags []string) (map[string]*address, error) {
	var names []string
	for _, g := range p.Groups {
		names = append(names, g.Name)
	}
	given := map[string]string{}
	for _, flag := range flags {
		name, written, _ := strings.Cut(flag, "=")
		if !slices.Contains(names, name) || written == "" {
			return nil, fmt.Errorf("--source takes GROUP=ADDRESS, where GROUP is one of: %s", strings.Join(names, ", "))
		}
		if given[name] != "" {
			return nil, fmt.Errorf("--source is given twice for group %s", name)
		}
		given[name] = written
	}

	addresses := map[string]*address{}
	var errs []error
	for _, g := range p.Groups {
		var err error
		switch {
		case given[g.Name] != "":
			addresses[g.Name], err = parseSource(given[g.Name], ".")
		case g.Source != "":
			addresses[g.Name], err = parseSource(g.Source, p.Dir)
		case len(g.DDL) == 0:
			err = fmt.Errorf("there is nothing to read; give it \"ddl\" or \"source\" in %s, or pass --source %s=ADDRESS", p.path, g.Name)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("group %s: %w", g.Name, err))
		}
	}
	return addresses, errors.Join(errs...)
}

// targetAddress gives nil if MySQL is not to be read.
func targetAddress(p project, c *cli.Context) (*address, error) {
	switch {
	case c.IsSet("target"):
		return parseTarget(c, c.String("target"))
	case p.Target != "":
		return parseTarget(c, p.Target)
	}
	return nil, nil
}

func readGroup(c *cli.Context, p project, g *config.Group, from *address) (snapshot, error) {
	db, err := from.open(c.Context)
	if err != nil {
		return snapshot{}, attention{fmt.Errorf("group %s: %w", g.Name, err)}
	}
	if db != nil {
		defer func() { _ = db.Close() }()
	}
	now, warnings, err := introspect.Group(c.Context, db, p.Dir, g)
	warn(c, warnings...)
	if err != nil && db != nil {
		return snapshot{}, attention{fmt.Errorf("group %s: %w", g.Name, err)}
	}
	if err != nil {
		return snapshot{}, err
	}
	path := p.snapshot(g.Name)
	return snapshot{path, now.Encode(), func() ([]string, error) {
		old, err := catalog.ReadSource(path)
		if errors.Is(err, fs.ErrNotExist) {
			return []string{"the snapshot does not exist"}, nil
		}
		if err != nil {
			return nil, err
		}
		return introspect.DiffSource(old, now), nil
	}}, nil
}

func readTarget(c *cli.Context, p project, from *address) (snapshot, error) {
	db, err := from.open(c.Context)
	if err != nil {
		return snapshot{}, err
	}
	defer func() { _ = db.Close() }()
	var tables []string
	for _, g := range p.Groups {
		for _, t := range g.Tables {
			tables = append(tables, t.Target)
			tables = append(tables, t.LookupTables()...)
		}
	}
	slices.Sort(tables)
	now, err := introspect.Target(c.Context, db, slices.Compact(tables))
	if err != nil {
		return snapshot{}, err
	}
	path := p.snapshot("mysql")
	return snapshot{path, now.Encode(), func() ([]string, error) {
		old, err := catalog.ReadTarget(path)
		if err != nil {
			return nil, err
		}
		return introspect.DiffTarget(old, now), nil
	}}, nil
}

func checkSnapshots(c *cli.Context, snapshots []snapshot) error {
	stale := 0
	for _, s := range snapshots {
		differences, err := s.differences()
		if err != nil {
			return err
		}
		if len(differences) == 0 {
			say(c.App.Writer, "%s is up to date", s.path)
			continue
		}
		stale++
		say(c.App.Writer, "%s differs:\n  %s", s.path, strings.Join(differences, "\n  "))
	}
	if stale > 0 {
		return attention{fmt.Errorf("%s out of date; run introspect without --check, then \"ccdgen diff --summary\"", count(stale, "snapshot"))}
	}
	return nil
}

func writeSnapshots(c *cli.Context, snapshots []snapshot) error {
	files := map[string][]byte{}
	for _, s := range snapshots {
		if old, err := os.ReadFile(s.path); err != nil || !bytes.Equal(output.Plain(old), s.text) {
			files[s.path] = s.text
		}
	}
	if err := output.Replace(files); err != nil {
		return attention{err}
	}
	for _, s := range snapshots {
		if files[s.path] != nil {
			say(c.App.Writer, "wrote %s", s.path)
		} else {
			say(c.App.Writer, "%s is up to date", s.path)
		}
	}
	return nil
}
