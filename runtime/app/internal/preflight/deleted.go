package preflight

import (
	"context"
	"fmt"
	"strconv"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

var deletedSQL = ccd.SQL(sqlFiles, "sql/deleted.sql")

// manyDeleted is the number of deleted records from which a change table is worth reorganizing, if they outnumber its rows.
const manyDeleted = 10_000

// deletedRecords looks for change tables that were once large. A scan reads deleted records too.
func (s *Site) deletedRecords(ctx context.Context) {
	s.eachJob(func(j *job) {
		for _, q := range j.needs.Queues {
			if !j.inspected {
				continue // drift has said why
			}
			rows, _ := s.ask(ctx, j.Name, q.Object, "QSYS2.SYSTABLESTAT", deletedSQL)
			if len(rows) == 0 {
				continue
			}
			live, _ := strconv.ParseInt(rows[0][0], 10, 64) // NULL is 0
			deleted, _ := strconv.ParseInt(rows[0][1], 10, 64)
			if deleted < manyDeleted || deleted <= live {
				continue
			}
			f := s.files[q.Object]
			s.add(Warning, j.Name, fmt.Sprintf("%s holds %d deleted records, which each scan of it reads", s.name(q.Object), deleted),
				fmt.Sprintf("At a time when nothing writes to it, run pause --site %[1]s, have the administrator run RGZPFM FILE(%[2]s/%[3]s), and run resume --site %[1]s. Queued changes are kept",
					s.ID, f.systemLibrary, f.systemName))
		}
	})
}
