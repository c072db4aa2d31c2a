package app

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
	"github.com/ccdgen/ccdgen/runtime/value"
)

// site is one entry of deploy.yaml, with its group's jobs.
type site struct {
	ccd.Site
	config siteConfig
	group  *ccd.Group
	jobs   []*ccd.Job
	// libraries is config.Libraries in the catalog's spelling.
	libraries map[string]string
	// refused is the address whose sign-on this process saw refused, while MySQL does not know of it.
	refused string
	zone    *time.Location
	// quiet is nil if the site has no quiet hours.
	quiet *quietHours
}

// jobID names a job at a site.
type jobID struct{ site, job string }

// maxSiteID is the length of the control tables' site column.
const maxSiteID = 64

// newSites checks the sites against the project, and gives every fault at once.
func newSites(project *ccd.Project, c *config) ([]*site, error) {
	var sites []*site
	faults := c.parseSchedules(project)
	// Two sites that MySQL, or their machine, cannot tell apart would overwrite each other's rows.
	type claim struct{ what, group, value string }
	taken := map[claim]string{}
	for i, entry := range c.Sites {
		s, err := newSite(project, entry)
		if err == nil {
			err = s.setClock(c)
		}
		if err != nil {
			faults = append(faults, fmt.Sprintf("%s: site %s: %v", entry.at, cmp.Or(entry.ID, "number "+strconv.Itoa(i+1)), err))
			continue
		}
		rows := "the same value in the site column as"
		if s.group.SiteType == "" {
			rows = "a group without a site column, which has room for one site, and shares it with"
		}
		for _, own := range []claim{
			{"the same id as", "", strings.ToLower(s.ID)},
			{rows, s.group.Name, strings.ToLower(string(s.Literal))},
			{"the same source as", s.group.Name, entry.Source + " " + s.librariesText()},
		} {
			if other, clash := taken[own]; clash {
				faults = append(faults, fmt.Sprintf("%s: site %s has %s site %s", entry.at, s.ID, own.what, other))
				break
			}
			taken[own] = s.ID + " at " + entry.at
		}
		sites = append(sites, s)
	}
	if len(faults) > 0 {
		return nil, refuseAt(faults)
	}
	return sites, nil
}

func newSite(project *ccd.Project, entry siteConfig) (*site, error) {
	id := entry.ID
	if id == "" || id != strings.TrimSpace(id) || utf8.RuneCountInString(id) > maxSiteID || strings.ContainsFunc(id, unicode.IsControl) {
		return nil, fmt.Errorf("id must be 1 to %d characters, with no blanks around them", maxSiteID)
	}
	if entry.Source == "" {
		return nil, errors.New("source is missing")
	}
	s := &site{Site: ccd.Site{ID: id}, config: entry, libraries: map[string]string{}}
	var names []string
	for _, group := range project.Groups {
		if names = append(names, group.Name); group.Name == entry.Group {
			s.group = group
		}
	}
	if s.group == nil {
		return nil, fmt.Errorf("group must be one of %s", strings.Join(names, ", "))
	}
	known := librariesOf(s.group)
	for ours, theirs := range entry.Libraries {
		if ours, theirs = catalogName(ours), catalogName(theirs); !slices.Contains(known, ours) || theirs == "" {
			return nil, fmt.Errorf("libraries must give the site's name for some of %s", strings.Join(known, ", "))
		}
		s.libraries[ours] = theirs
	}
	var err error
	s.Literal, err = siteLiteral(id, s.group.SiteType)
	return s, err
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
		for _, t := range spec.Capture.ChangeTables(spec.Tables) {
			libraries = append(libraries, t.Library)
		}
	}
	slices.Sort(libraries)
	return slices.Compact(libraries)
}

// librariesText says where the site keeps the libraries that it names differently.
func (s *site) librariesText() string {
	var pairs []string
	for ours, theirs := range s.libraries {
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
	integer, sized := integerType.FindStringSubmatch(columnType), sizedType.FindStringSubmatch(columnType)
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
