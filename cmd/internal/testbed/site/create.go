package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/runtime/sim/machine"
)

// DefaultLibrary holds the tables whose DDL names no library.
const DefaultLibrary = "APPLIB"

// CreateFromProject creates a site of a group from dir/schemas/ccdgen.yaml and
// the group's snapshot. The group may be empty if the project has only one.
func CreateFromProject(path, dir, group string) (*Site, error) {
	cfg, err := config.Load(filepath.Join(dir, "schemas", "ccdgen.yaml"))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, g := range cfg.Groups {
		if names = append(names, g.Name); g.Name == group || group == "" && len(cfg.Groups) == 1 {
			source, err := catalog.ReadSource(filepath.Join(cfg.Dir, g.Name+".json"))
			if errors.Is(err, fs.ErrNotExist) {
				return nil, fmt.Errorf("group %s has no snapshot; run ccdgen introspect: %w", g.Name, err)
			} else if err != nil {
				return nil, err
			}
			return CreateGroup(path, g, source.Tables)
		}
	}
	return nil, fmt.Errorf("choose one of the project's groups with --group: %s", strings.Join(names, ", "))
}

// Create creates a site that has the tables as they are given, and captures none.
func Create(path string, tables []catalog.Table) (*Site, error) {
	g := config.Group{Library: DefaultLibrary}
	if len(tables) > 0 && !slices.ContainsFunc(tables, func(t catalog.Table) bool { return t.Library == DefaultLibrary }) {
		g.Library = tables[0].Library
	}
	return CreateGroup(path, g, tables)
}

// CreateGroup creates a site that has the tables, and captures those of a group as
// config.Load gives it. A change table that is not among them is derived.
func CreateGroup(path string, g config.Group, tables []catalog.Table) (*Site, error) {
	source := catalog.Source{Tables: slices.Clone(tables)}
	var list []audit
	journals := map[string]string{} // by LIBRARY.TABLE
	members := map[string][]machine.Member{}
	derived, scanned := map[string]bool{}, map[string]bool{}
	for _, t := range g.Tables {
		app, c := source.Table(cmp.Or(t.Library, g.Library), t.Name), t.Capture
		if app == nil {
			return nil, fmt.Errorf("table %s is not in the snapshot of group %s; run ccdgen introspect", t.Name, g.Name)
		}
		key := app.Library + "." + app.Name
		members[key] = withListed(members[key], t.Members)
		scanned[key] = c.Kind == "scan"
		if c.Kind == "journal" {
			t.Library = app.Library
			library, name := t.JournalFor(app.Journal.Library, app.Journal.Name)
			journals[key] = library + "/" + name
		}
		listed := slices.ContainsFunc(list, func(o audit) bool { return o.ChangeLibrary == c.Library && o.ChangeTable == c.Table })
		if c.Kind == "sqlrep" && !listed {
			a := audit{Library: app.Library, Table: app.Name, ChangeLibrary: c.Library, ChangeTable: c.Table, SQLRep: &c.SQLRep}
			if t.RecordNumber != "" {
				a.RecordNumber = rrnColumn
			}
			list = append(list, a)
			for _, own := range replicationTables(*app, t) {
				if source.Table(own.Library, own.Name) == nil {
					source.Tables = append(source.Tables, own)
				}
			}
		}
		if c.Kind != "liveaudit" {
			continue
		}
		a := audit{Library: app.Library, Table: app.Name, ChangeLibrary: c.Library, ChangeTable: c.Table,
			Timestamp: c.Timestamp, EntryType: c.EntryType, RecordNumber: c.RecordNumber, Member: c.Member, Codes: map[string]string{}}
		for _, own := range slices.Sorted(maps.Keys(c.EntryTypes)) {
			a.Codes[c.EntryTypes[own]] = own
		}
		if !listed {
			list = append(list, a)
		}
		if source.Table(c.Library, c.Table) == nil {
			source.Tables = append(source.Tables, changeTable(*app, t))
			derived[c.Library+"."+c.Table] = true
		}
	}
	all := definitions(source.Tables)
	for _, t := range all {
		// A journal that the group reads also records the tables beside it that nobody replicates.
		if own := t.Library + "/QSQJRN"; slices.Contains(slices.Collect(maps.Values(journals)), own) && !scanned[t.String()] {
			t.Journal = own
		}
		t.Journal = cmp.Or(journals[t.String()], t.Journal)
		t.MemberList = members[t.String()]
		if derived[t.String()] {
			// Then not even the change table of a DDS file is in the order of arrival.
			t.ReuseDeleted = "*YES"
		}
		prepareReplication(t, list)
	}
	audits, err := json.Marshal(list)
	if err != nil {
		return nil, err
	}
	return create(path, func() error {
		if err := machine.Format(path, cmp.Or(g.Library, DefaultLibrary), all, audits); err != nil {
			return err
		}
		s, err := Open(path)
		if err != nil {
			return err
		}
		return errors.Join(s.onRegistrations(context.Background(), s.register), s.Close())
	})
}

// Listings gives a group's tables by their source, which the config may list several times.
func Listings(g config.Group) (all [][]config.Table) {
	for _, t := range g.Tables {
		at := slices.IndexFunc(all, func(listed []config.Table) bool { return listed[0].Library == t.Library && listed[0].Name == t.Name })
		if at < 0 {
			at = len(all)
			all = append(all, nil)
		}
		all[at] = append(all[at], t)
	}
	return all
}

// Clone makes another site with this one's tables, rows and settings, and an
// identity of its own. It is the cheap way to make a fleet.
func (s *Site) Clone(path string) (*Site, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return create(path, func() error { return s.m.CopyTo(path) })
}

// create claims a path that no file has, lets fill make it a site, and leaves nothing there if that fails.
func create(path string, fill func() error) (*Site, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s: %w; remove it or choose another name", path, fs.ErrExist)
	} else if err != nil {
		return nil, err
	}
	if err = f.Close(); err == nil {
		err = fill()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return Open(path)
}

// changeTable derives a LiveAudit table. Its data columns are nullable, since control rows have no image.
func changeTable(app catalog.Table, table config.Table) catalog.Table {
	c := table.Capture
	t := catalog.Table{Library: c.Library, Name: c.Table, DDS: app.DDS}
	for _, column := range app.Columns {
		column.Nullable, column.Identity, column.Hidden = true, false, false
		t.Columns = append(t.Columns, column)
	}
	width := 2
	for own := range c.EntryTypes {
		width = max(width, len(own))
	}
	t.Columns = append(t.Columns,
		catalog.Column{Name: c.Timestamp, Type: catalog.Timestamp, Scale: 6},
		catalog.Column{Name: c.EntryType, Type: catalog.Char, Length: width, CCSID: 37})
	if table.RecordNumber != "" {
		t.Columns = append(t.Columns, recordNumberColumn(c.RecordNumber))
	}
	if len(table.Members) > 0 && !slices.Equal(table.Members, []string{"FIRST"}) {
		t.Columns = append(t.Columns, catalog.Column{Name: c.Member, Type: catalog.Char, Length: 10, CCSID: 37})
	}
	if c.Sequence != "" {
		t.Columns = append(t.Columns, catalog.Column{Name: c.Sequence, Type: catalog.BigInt, Identity: true})
	}
	return t
}

func recordNumberColumn(name string) catalog.Column {
	return catalog.Column{Name: name, Type: catalog.Decimal, Length: 15}
}

// withListed adds the members that a config names in full.
func withListed(members []machine.Member, listed []string) []machine.Member {
	for _, name := range listed {
		member := machine.Member{Name: name}
		if name != "ALL" && name != "FIRST" && !strings.HasSuffix(name, "*") && !slices.Contains(members, member) {
			members = append(members, member)
		}
	}
	return members
}

func definitions(tables []catalog.Table) (all []*machine.Table) {
	for _, t := range tables {
		d := &machine.Table{Library: t.Library, Name: t.Name, SystemName: t.SystemName, Label: t.Label, DDS: t.DDS, Members: t.Members}
		for _, c := range t.Columns {
			d.Columns = append(d.Columns, machine.Column{
				Name: c.Name, SystemName: c.SystemName, Label: c.Label, Nullable: c.Nullable, Identity: c.Identity, Hidden: c.Hidden, Format: c.Format,
				Type: machine.Type{Name: string(c.Type), Length: c.Length, Scale: c.Scale, CCSID: c.CCSID},
			})
		}
		for _, k := range t.Keys {
			d.Keys = append(d.Keys, machine.Key{Kind: machine.KeyKind(k.Kind), Columns: k.Columns})
		}
		if len(t.Keyed) > 0 {
			d.Keys = append(d.Keys, machine.Key{Kind: machine.Keyed, Columns: t.Keyed})
		}
		all = append(all, d)
	}
	return all
}
