package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/variant"
)

var userSQL = ccd.SQL(sqlFiles, "sql/user.sql")

// naming is a library, a table, and some of its columns.
type naming []string

// namings gives the names in the group's statements. A site may lack an optional column, so each stands alone.
func (s *Site) namings(specs []*ccd.Spec) (all []naming) {
	for _, spec := range specs {
		tables := spec.Capture.ChangeTables(spec.Captured())
		for _, t := range spec.Tables {
			tables = append(tables, t.Source)
		}
		for _, t := range tables {
			required := naming{s.conn.Library(t.Library), t.Name}
			for _, c := range t.Columns {
				switch {
				case c.Role != 0 || variant.Respellings(c.Name) == nil:
				case c.Optional:
					all = append(all, naming{required[0], t.Name, c.Name})
				default:
					required = append(required, c.Name)
				}
			}
			all = append(all, required)
		}
	}
	return all
}

// spellsOtherwise reports whether the site's job knows some of the names only by other characters, and says what to set.
func (s *Site) spellsOtherwise(ctx context.Context) bool {
	// One CCSID has to suit all jobs, whichever were chosen.
	respellings := variant.Respellings(slices.Concat(s.namings(s.Group.Jobs)...)...)
	for _, ours := range s.namings(s.Specs) {
		if variant.Respellings(ours...) == nil || !ccd.Is(s.conn.TryNames(ctx, ours[0], ours[1], ours[2:]), ccd.Schema) {
			continue
		}
		tried := []naming{ours}
		for _, r := range respellings {
			var theirs naming
			for _, name := range ours {
				theirs = append(theirs, r.Of(name))
			}
			if s.conn.Broken() || slices.ContainsFunc(tried, func(n naming) bool { return slices.Equal(n, theirs) }) {
				continue
			}
			if s.conn.TryNames(ctx, theirs[0], theirs[1], theirs[2:]) == nil {
				s.adviseCCSID(ctx, ours, r)
				return true
			}
			tried = append(tried, theirs)
		}
	}
	return false
}

func (s *Site) adviseCCSID(ctx context.Context, names naming, r variant.Respelling) {
	profile := "NAME"
	if row, err := ibmi.Row(ctx, s.conn, userSQL, ccd.Args{}); err == nil {
		profile = strings.TrimSpace(row[0].Text)
	}
	name := names[slices.IndexFunc(names, func(name string) bool { return r.Of(name) != name })]
	s.add(Failure, "", fmt.Sprintf("the profile's jobs run in a CCSID that spells %s as %s", name, r.Of(name)),
		fmt.Sprintf("Run CHGUSRPRF USRPRF(%s) CCSID(%d), and restart run. No table or data changes", profile, r.CCSID))
}
