package preflight

import (
	"context"
	"fmt"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// statements has the site prepare all that its jobs would send. None is run.
func (s *Site) statements(ctx context.Context) {
	before, prepared := len(s.list), 0
	prepare := func(table string, statement *ccd.Statement, args ccd.Args) {
		if statement == nil || s.conn.Broken() {
			return
		}
		prepared++
		if p := ccd.AsProblem(s.conn.Prepare(ctx, statement, args)); p != nil {
			p.Remedy = "Show the statement's file to the site's administrator; the server job's log has the reason"
			s.problem(table, p)
		}
	}
	s.eachJob(func(j *job) {
		if !j.inspected || j.denied {
			s.unchecked(j.Name, "its tables have drifted, or the profile cannot use them", mendFirst)
			return
		}
		for _, statement := range j.Capture.Statements(j.lacks) {
			prepare(j.Name, statement, ccd.Args{Lacks: j.lacks})
		}
		for _, t := range j.Tables {
			member, ok := s.useMember(ctx, t)
			if !ok {
				continue
			}
			for _, statement := range []*ccd.Statement{t.Reread, t.WalkFirst, t.WalkNext, t.Count} {
				prepare(j.Name, statement, ccd.Args{Lacks: j.lacks, Member: member})
			}
			if t.LocksFirst != nil {
				for _, ending := range ibmi.Endings() {
					prepare(j.Name, t.LocksNext, ccd.Args{Lacks: j.lacks, Member: member, Ending: ending})
				}
			}
		}
	})
	// The probe names every job's change table, so it could only repeat a failure, or report a job that was not chosen.
	if len(s.list) == before && len(s.Specs) == len(s.Group.Jobs) {
		for _, probe := range append([]*ccd.Statement{s.Group.Probe}, s.Group.MoreProbes...) {
			prepare("", probe, ccd.Args{})
		}
	}
	if len(s.list) == before {
		s.add(OK, "", fmt.Sprintf("%d prepared", prepared), "")
	}
}
