package render

import "github.com/ccdgen/ccdgen/generator/internal/plan"

func (f *folder) addLiveAudit(a *plan.LiveAudit) {
	const dir = "feed/liveaudit/"
	f.add(dir, "ccd_create.sql", "ccd_setup.sql", "ccd_undo.sql")
	if a.BySequence {
		f.add(dir+"sequence_", "bound.sql", "extract.sql", "prune.sql")
	}
	if a.ByTimestamp {
		f.add(dir, "count_changes.sql")
		for _, step := range []string{"bound", "extract", "prune"} {
			f.addAs(dir+"timestamp_"+step+".sql", step+a.TimestampSuffix()+".sql")
		}
	}
}
