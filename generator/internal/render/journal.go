package render

import "github.com/ccdgen/ccdgen/generator/internal/plan"

func (f *folder) addJournal(j *plan.Journal) {
	const dir = "feed/journal/"
	f.add(dir, "record.go")
	if j.First {
		f.add(dir, "receivers.sql", "extract.sql", "extract_transaction.sql", "stamp.sql", "format.sql", "journaled.sql", "check_journal.sql", "check_release.sql")
	}
}
