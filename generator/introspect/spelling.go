package introspect

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/runtime/variant"
)

// SpellingHint is for a message on names that a live catalog lacks. It is empty if every job spells them alike.
func SpellingHint(names ...string) string {
	respellings := variant.Respellings(names...)
	if respellings == nil {
		return ""
	}
	return ". If the site's CCSID spells the name otherwise, " + setCCSID(respellings[0])
}

func setCCSID(r variant.Respelling) string {
	return fmt.Sprintf("run CHGUSRPRF USRPRF(NAME) CCSID(%d) there for the profile that signs on", r.CCSID)
}

// checkSpelling fails if a site has other characters in a column's name than the project has.
// Its snapshot would rename the column, in MySQL too.
func checkSpelling(dir string, g *config.Group, live *catalog.Source) error {
	last, err := catalog.ReadSource(filepath.Join(dir, g.Name+".json"))
	if err != nil {
		last = &catalog.Source{} // it is about to be replaced
	}
	known := make([][]string, len(g.Tables))
	for i, wanted := range g.Tables {
		known[i] = slices.Concat(wanted.Key, wanted.Exclude, slices.Sorted(maps.Keys(wanted.Columns)))
		if was := last.Table(wanted.Library, wanted.Name); was != nil {
			for _, c := range was.Columns {
				known[i] = append(known[i], c.Name)
			}
		}
	}
	for _, r := range variant.Respellings(slices.Concat(known...)...) {
		for i, wanted := range g.Tables {
			t := live.Table(wanted.Library, wanted.Name)
			isRespelled := func(name string) bool {
				return t.Column(name) == nil && t.Column(r.Of(name)) != nil && !slices.Contains(known[i], r.Of(name))
			}
			if at := slices.IndexFunc(known[i], isRespelled); at >= 0 {
				return fmt.Errorf("table %s.%s: the site's CCSID spells column %s as %s; %s. Or, to take the site's spelling, use it in the config and remove %s.json",
					t.Library, t.Name, known[i][at], r.Of(known[i][at]), setCCSID(r), g.Name)
			}
		}
	}
	return nil
}
