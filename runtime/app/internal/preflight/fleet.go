package preflight

import (
	"fmt"
	"slices"
	"strings"
)

const machineCheck = "machine"

// distinct finds sites of one group that lead to the same tables. Each would
// prune changes that the other has not seen.
func distinct(sites []*Site, sharedNames bool) {
	type tables struct{ group, system, libraries string }
	claims := map[tables][]string{}
	claim := func(s *Site) tables { return tables{s.Group.Name, s.system, s.Libraries} }
	for _, s := range sites {
		claims[claim(s)] = append(claims[claim(s)], s.ID)
	}
	for _, s := range sites {
		if s.Connect == nil {
			continue
		}
		s.run(machineCheck, func() {
			switch ids := claims[claim(s)]; {
			case s.system == "":
				s.unchecked("", "there is no session", mendFirst)
			case len(ids) == 1:
			case sharedNames:
				s.unchecked("", "several machines call themselves "+s.system+", as shared_system_names allows",
					"See for yourself that no two addresses lead to one machine")
			default:
				s.add(Failure, "", fmt.Sprintf("%s all lead to %s", listSites(ids), s.system),
					"Correct the addresses. If the machines only share a database name, set shared_system_names in deploy.yaml")
			}
		})
	}
}

// Optional says which sites have a column or a sequence that a site may lack.
type Optional struct {
	Table  string   `json:"table"`
	Column string   `json:"column"`
	Have   []string `json:"have"`
	Lack   []string `json:"lack"`
	// Unknown are the sites whose tables could not be inspected.
	Unknown []string `json:"unknown"`
}

func optionals(sites []*Site) []*Optional {
	all := []*Optional{}
	type column struct{ job, field string }
	byName := map[column]*Optional{}
	for _, s := range sites {
		for i, spec := range s.Specs {
			tables := spec.Capture.ChangeTables(spec.Captured())
			for _, t := range spec.Captured() {
				tables = append(tables, t.Source)
			}
			var seen []string
			for _, t := range tables {
				for _, c := range t.Columns {
					if !c.Optional || slices.Contains(seen, c.Field) {
						continue
					}
					seen = append(seen, c.Field)
					o := byName[column{spec.Name, c.Field}]
					if o == nil {
						o = &Optional{Table: spec.Name, Column: c.Name, Have: []string{}, Lack: []string{}, Unknown: []string{}}
						all, byName[column{spec.Name, c.Field}] = append(all, o), o
					}
					switch {
					case i >= len(s.jobs) || !s.jobs[i].inspected:
						o.Unknown = append(o.Unknown, s.ID)
					case slices.Contains(s.jobs[i].lacks, c.Field):
						o.Lack = append(o.Lack, s.ID)
					default:
						o.Have = append(o.Have, s.ID)
					}
				}
			}
		}
	}
	return all
}

func listSites(ids []string) string {
	switch len(ids) {
	case 0:
		return "no site"
	case 1:
		return "site " + ids[0]
	}
	return "sites " + strings.Join(ids, ", ")
}
