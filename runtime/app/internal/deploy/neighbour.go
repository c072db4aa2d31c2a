package deploy

import (
	"fmt"
	"strconv"

	"github.com/ccdgen/ccdgen/runtime/collation"
)

// checkNeighbours refuses a site whose id MySQL could take for what another writer of one
// of its tables puts in the same column. Each would update and sweep the other's rows.
func (c *Config) checkNeighbours() (faults []string) {
	type holder struct{ group, value string }
	holders := map[holder]*Site{}
	for _, s := range c.Sites {
		own := s.asCompared(s.ID)
		for _, n := range s.Group.Neighbours {
			var whose string
			switch other := holders[holder{n.Group, own}]; {
			case n.BySite && other != nil:
				whose = fmt.Sprintf("the id of site %s at %s", other.ID, other.Entry.At)
			case !n.BySite && s.asCompared(n.Constant) == own:
				whose = fmt.Sprintf("the constant %q of group %s", n.Constant, n.Group)
			default:
				continue
			}
			faults = append(faults, fmt.Sprintf("%s: site %s: in MySQL's %s.%s, its id is the same as %s, so each would overwrite the other's rows; give the site another id",
				s.Entry.At, s.ID, n.Table, n.Column, whose))
			break
		}
		holders[holder{s.Group.Name, own}] = s
	}
	return faults
}

// asCompared gives a value of the site's column in the one spelling that equal values share.
func (s *Site) asCompared(text string) string {
	n, err := strconv.ParseInt(text, 10, 64)
	if err == nil && integerType.MatchString(s.Group.SiteType) {
		return strconv.FormatInt(n, 10)
	}
	return collation.Fold(text)
}
