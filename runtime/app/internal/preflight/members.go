package preflight

import (
	"context"
	"fmt"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

var membersSQL = ccd.SQL(sqlFiles, "sql/members.sql")

// members looks for rows that SQL does not reach. It reads every partition of
// an SQL table, but only the first member of a DDS file.
func (s *Site) members(ctx context.Context) {
	const view = "QSYS2.SYSPARTITIONSTAT"
	s.eachJob(func(j *job) {
		unnamed, err := ibmi.UnnamedMembers(ctx, s.conn, j.Captured())
		if err != nil {
			s.unread(j.Name, view, err)
		}
		for _, p := range unnamed {
			s.problem(j.Name, p)
		}
		s.lastIPL(ctx, j)
		for _, q := range j.needs.Queues {
			if rows, _ := s.ask(ctx, j.Name, q.Object, view, membersSQL); len(rows) > 1 {
				s.add(Failure, j.Name, fmt.Sprintf("%s has %d members, so changes could go unread or share a record number", s.name(q.Object), len(rows)),
					"Give the change table one member, and no partitions")
			}
		}
	})
}

// lastIPL wants the time of the last IPL, if that is all that a reorganize before it leaves behind.
func (s *Site) lastIPL(ctx context.Context, j *job) {
	_, misses := j.Capture.(interface{ MissesReorganizes() })
	if !misses || !slices.ContainsFunc(j.Tables, func(t *ccd.Table) bool { return t.Source.IsPlaced() }) {
		return
	}
	switch started, err := ibmi.LastIPL(ctx, s.conn); {
	case err != nil:
		s.problem(j.Name, err)
	case started == "":
		s.add(Warning, j.Name, "the profile does not see when the last IPL was, so a reorganize just before one would go unnoticed",
			"Let the profile see the job SCPF in QSYS2.ACTIVE_JOB_INFO")
	}
}

// useMember makes the session's alias for one of a table's members, if it is read by member.
// Unless ok, it has recorded why the table's statements cannot be prepared.
func (s *Site) useMember(ctx context.Context, t *ccd.Table) (member string, ok bool) {
	if t.UseMember == nil {
		return "", true
	}
	members, err := ibmi.MembersOf(ctx, s.conn, t)
	if err == nil && len(members) == 0 {
		s.add(Warning, t.Name, s.name(objectOf(t.Source))+" has none of the members that ccdgen.yaml names", "If they are yet to be added, nothing is needed")
		return "", false
	}
	if err == nil {
		_, err = s.conn.Exec(ctx, t.UseMember, ccd.Args{Member: members[0]})
	}
	if err != nil {
		s.problem(t.Name, err)
		return "", false
	}
	return members[0], true
}
