package preflight

import (
	"context"
	"fmt"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

var journaledSQL = ccd.SQL(sqlFiles, "sql/journaled.sql")

// journaling wants both images of each application table: without the before
// image, capture cannot tell of a key change, nor of which row was deleted, unless it goes by record numbers.
func (s *Site) journaling(ctx context.Context) {
	byLibrary := map[string][][]string{}
	s.eachJob(func(j *job) {
		if !j.needs.Journaled {
			return
		}
		for _, t := range j.Captured() {
			f := s.find(ctx, t.Name, objectOf(t.Source))
			if f == nil {
				continue
			}
			journaled, known := byLibrary[f.systemLibrary]
			if !known {
				var err error
				if journaled, err = s.rows(ctx, journaledSQL, f.systemLibrary, ""); err != nil {
					s.unread("", "QSYS2.JOURNALED_OBJECTS", err)
					return
				}
				byLibrary[f.systemLibrary] = journaled
			}
			afterSuffices := j.needs.NumbersSuffice && t.Source.Has(ccd.RecordNumber)
			s.judgeJournal(t.Name, f, journaled, afterSuffices)
		}
	})
}

// judgeJournal takes the journaled files of f's library, each with its images.
// The view leaves out the journals to which the profile has no authority.
func (s *Site) judgeJournal(table string, f *file, journaled [][]string, afterSuffices bool) {
	const see = "let the profile see the journal: GRTOBJAUT OBJ(library/journal) OBJTYPE(*JRN) USER(profile) AUT(*USE)"
	name := f.systemLibrary + "/" + f.systemName
	switch at := slices.IndexFunc(journaled, func(row []string) bool { return row[0] == f.systemName }); {
	case len(journaled) == 0:
		s.unchecked("", "no file of "+f.systemLibrary+" is in a journal that the profile may see",
			"Journal the tables with IMAGES(*BOTH). If they are, "+see)
	case at < 0:
		s.add(Failure, table, name+" is not journaled, so its changes are not captured",
			fmt.Sprintf("Run STRJRNPF FILE(%s) JRN(library/journal) IMAGES(*BOTH). If it has a journal of its own, %s", name, see))
	case journaled[at][1] != "*BOTH" && !afterSuffices:
		s.add(Failure, table, name+" is journaled without before images",
			fmt.Sprintf("Run CHGJRNOBJ OBJ((%s *FILE)) ATR(*IMAGES) IMAGES(*BOTH)", name))
	}
}
