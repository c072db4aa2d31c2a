package preflight

import (
	"context"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// eachSequence visits the change tables that are read in the order of a sequence.
func (s *Site) eachSequence(look func(*job, ibmi.Queue)) {
	s.eachJob(func(j *job) {
		for _, q := range j.needs.Queues {
			switch {
			case q.Sequence == "":
			case j.inspected:
				look(j, q)
			default:
				s.unchecked(j.Name, "its tables have drifted", mendFirst)
			}
		}
	})
}

// sequence wants an identity column. Any other number, such as the journal's,
// can repeat, and a prune would then delete a change that was never read.
func (s *Site) sequence(ctx context.Context) {
	s.eachSequence(func(j *job, q ibmi.Queue) {
		columns, ok := s.ask(ctx, j.Name, q.Object, "QSYS2.SYSCOLUMNS", columnsSQL)
		if ok && !slices.ContainsFunc(columns, func(c []string) bool { return slices.Contains(c[:2], q.Sequence) && c[2] == "YES" }) {
			s.add(Failure, j.Name, q.Sequence+" of "+s.name(q.Object)+" is not an identity column",
				"While the table is empty, add the column anew as BIGINT GENERATED ALWAYS AS IDENTITY (ORDER), and leave it unmapped in capture")
		}
	})
}
