package preflight

import (
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// authority tries each privilege that setup --print-source grants.
func (s *Site) authority(ctx context.Context) {
	s.eachJob(func(j *job) {
		try := func(o ibmi.Object, try func(context.Context, ibmi.Object) error) {
			if s.conn.Broken() {
				return
			}
			if p := ccd.AsProblem(try(ctx, o)); p != nil {
				j.denied, p.What = true, s.name(o)+": "+p.What
				if p.Class == ccd.Schema {
					p.Remedy = "See that the table is there, and have the GRANTs from setup --print-source approved"
				}
				s.problem(j.Name, p)
			}
		}
		for _, o := range readsOf(j.Spec, j.needs) {
			try(o, s.conn.TrySelect)
		}
		for _, q := range j.needs.Queues {
			try(q.Object, s.conn.TrySelect)
			try(q.Object, s.conn.TryDelete)
		}
	})
}
