package preflight

import (
	"context"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// index wants an index that starts with the sequence. A change table without a
// sequence is read by record number, and needs none. Either may be slow for its deleted records.
func (s *Site) index(ctx context.Context) {
	s.eachSequence(func(j *job, q ibmi.Queue) {
		paths, ok := s.paths(ctx, j.Name, q.Object)
		if ok && !slices.ContainsFunc(paths, func(p path) bool { return p.columns[0] == q.Sequence }) {
			s.add(Warning, j.Name, s.name(q.Object)+" has no index on "+q.Sequence+", so each batch reads its whole backlog",
				"Create a unique index on the column; see setup --print-source")
		}
	})
	s.deletedRecords(ctx)
}
