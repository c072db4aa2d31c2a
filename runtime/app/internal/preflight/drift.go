package preflight

import (
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// drift makes the comparison that a running job makes, and learns what the site lacks.
func (s *Site) drift(ctx context.Context) {
	s.misspelled = s.spellsOtherwise(ctx)
	if s.misspelled {
		return
	}
	for _, spec := range s.Specs {
		s.jobs = append(s.jobs, &job{Spec: spec})
	}
	s.eachJob(func(j *job) {
		lacks, warning, err := ibmi.InspectColumns(ctx, s.conn, j.Spec, &ccd.Site{})
		j.lacks, j.inspected, j.needs = lacks, err == nil, ibmi.NeedsOf(j.Spec, lacks)
		if err != nil {
			s.problem(j.Name, err)
		} else if warning != nil {
			s.problem(j.Name, warning)
		}
	})
}
