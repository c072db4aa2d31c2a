package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/configfile"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Site is an entry that has been checked against the project.
type Site struct {
	ID    string
	Entry Entry
	Group *ccd.Group
	// Identity is the site as its jobs know it.
	Identity *ccd.Site
	// Libraries is Entry.Libraries in the catalog's spelling.
	Libraries map[string]string

	zone *time.Location
	// quiet is nil if the site has no quiet hours.
	quiet *quietHours
}

// maxSiteID is the length of the control tables' site column.
const maxSiteID = 64

// checkSites makes Sites of Entries, and gives every fault at once.
func (c *Config) checkSites() (faults []string) {
	// Two sites that MySQL, or their machine, cannot tell apart would overwrite each other's rows.
	type claim struct{ what, group, value string }
	taken := map[claim]string{}
	for i, entry := range c.Entries {
		s, err := newSite(c.Project, entry)
		if err == nil {
			err = s.setClock(c)
		}
		if err != nil {
			faults = append(faults, fmt.Sprintf("%s: site %s: %v", entry.At, cmp.Or(entry.ID, "number "+strconv.Itoa(i+1)), err))
			continue
		}
		rows := "the same value in the site column as"
		if s.Group.SiteType == "" {
			rows = "a group without a site column, which has room for one site, and shares it with"
		}
		claims := []claim{
			{"the same id as", "", strings.ToLower(s.ID)},
			{rows, s.Group.Name, strings.ToLower(string(s.Identity.Literal))},
			{"the same source as", s.Group.Name, entry.Source + " " + s.LibrariesText()},
		}
		if entry.Database != "" {
			claims = append(claims, claim{"the same database as", s.Group.Name, entry.Database + " " + s.LibrariesText()})
		}
		for _, own := range claims {
			if other, clash := taken[own]; clash {
				faults = append(faults, fmt.Sprintf("%s: site %s has %s site %s", entry.At, s.ID, own.what, other))
				break
			}
			taken[own] = s.ID + " at " + entry.At
		}
		c.Sites = append(c.Sites, s)
	}
	return append(faults, c.checkNeighbours()...)
}

func newSite(project *ccd.Project, entry Entry) (*Site, error) {
	id := entry.ID
	if id == "" || id != strings.TrimSpace(id) || utf8.RuneCountInString(id) > maxSiteID || strings.ContainsFunc(id, unicode.IsControl) {
		return nil, fmt.Errorf("id must be 1 to %d characters, with no blanks around them", maxSiteID)
	}
	if entry.Source == "" {
		return nil, errors.New("source is missing")
	}
	s := &Site{ID: id, Entry: entry, Libraries: map[string]string{}}
	var names []string
	for _, group := range project.Groups {
		names = append(names, group.Name)
		if group.Name == entry.Group {
			s.Group = group
		}
	}
	if s.Group == nil {
		return nil, fmt.Errorf("group must be one of %s", strings.Join(names, ", "))
	}
	known := librariesOf(s.Group)
	for ours, theirs := range entry.Libraries {
		ours, theirs = catalogName(ours), catalogName(theirs)
		if !slices.Contains(known, ours) || theirs == "" {
			return nil, fmt.Errorf("libraries must give the site's name for some of %s", strings.Join(known, ", "))
		}
		s.Libraries[ours] = theirs
	}
	literal, err := siteLiteral(id, s.Group.SiteType)
	if err != nil {
		return nil, err
	}
	s.Identity = &ccd.Site{ID: id, Literal: literal}
	return s, nil
}

// ExpandedSource gives the site's source with its ${VARIABLES} filled in.
func (s *Site) ExpandedSource() (string, error) {
	return configfile.Expand(s.Entry.Source, configfile.RefuseEmpty)
}

var hostInDSN = regexp.MustCompile(`(?i)[:;] *(?:HOSTNAME|SYSTEM) *= *([^;]*)`)

// Host names the site's machine, or is empty if that is not known.
func (s *Site) Host() string {
	var named string
	source, _ := s.ExpandedSource() // a site with an unset variable is never polled
	if match := hostInDSN.FindStringSubmatch(source); match != nil {
		named = match[1]
	}
	return strings.ToLower(strings.TrimSpace(cmp.Or(s.Entry.Host, named)))
}

// catalogName folds a name as Db2 does, unless it is in double quotes.
func catalogName(name string) string {
	if len(name) > 2 && name[0] == '"' && name[len(name)-1] == '"' {
		return name[1 : len(name)-1]
	}
	return strings.ToUpper(name)
}

// librariesOf gives the libraries that a group's statements name.
func librariesOf(group *ccd.Group) (libraries []string) {
	for _, spec := range group.Jobs {
		for _, t := range spec.Tables {
			libraries = append(libraries, t.Source.Library)
		}
		for _, t := range spec.Capture.ChangeTables(spec.Captured()) {
			libraries = append(libraries, t.Library)
		}
	}
	slices.Sort(libraries)
	return slices.Compact(libraries)
}

// LibrariesText says where the site keeps the libraries that it names differently.
func (s *Site) LibrariesText() string {
	var pairs []string
	for ours, theirs := range s.Libraries {
		if ours != theirs {
			pairs = append(pairs, ours+"="+theirs)
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, " ")
}

var (
	integerType = regexp.MustCompile(`^(tiny|small|medium|big)?int( unsigned)?$`)
	sizedType   = regexp.MustCompile(`^(\w+)\((\d+)`)
)

// siteLiteral gives an id as a value of the site column, if that holds it exactly.
func siteLiteral(id, columnType string) ([]byte, error) {
	if columnType == "" {
		return nil, nil
	}
	var e value.Encoder
	n, err := strconv.ParseInt(id, 10, 64)
	fits := err == nil
	integer := integerType.FindStringSubmatch(columnType)
	sized := sizedType.FindStringSubmatch(columnType)
	size := maxSiteID
	if sized != nil {
		size, _ = strconv.Atoi(sized[2])
	}
	switch {
	case integer != nil:
		bits := map[string]int{"tiny": 8, "small": 16, "medium": 24, "": 32, "big": 64}[integer[1]]
		if integer[2] != "" {
			fits = fits && n >= 0 && n>>bits == 0
		} else {
			fits = fits && (n>>(bits-1) == 0 || n>>(bits-1) == -1)
		}
		e.Int(n)
	case strings.HasPrefix(columnType, "decimal"):
		fits = fits && len(strings.TrimLeft(id, "+-0")) <= size
		e.Int(n)
	default:
		fits = utf8.RuneCountInString(id) <= size
		e.Text(id)
	}
	if !fits {
		return nil, fmt.Errorf("the id does not fit the group's site column, which is %s", strings.ToUpper(columnType))
	}
	return e.Literal(0), nil
}

// SilenceOf is the site's expect_changes_within, or zero.
func (c *Config) SilenceOf(s *Site) time.Duration {
	return cmp.Or(s.Entry.ExpectChangesWithin, c.ExpectChangesWithin)
}
