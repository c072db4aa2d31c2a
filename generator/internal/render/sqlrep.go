package render

import "github.com/ccdgen/ccdgen/generator/internal/plan"

func (f *folder) addSQLRep(r *plan.SQLRep) {
	const dir = "feed/sqlrep/"
	f.add(dir, "bound.sql", "extract.sql")
	if r.Prune {
		f.add(dir, "prune.sql")
	}
	if r.ApplyQualifier != "" {
		f.add(dir, "synchpoint.sql")
	}
}
