package preflight

import (
	"context"
	"fmt"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

var membersSQL = ccd.SQL(sqlFiles, "sql/members.sql")

// members looks for rows that SQL does not reach, in change tables. Drift has looked
// for those of the application's files, and here it is only seen that it could.
func (s *Site) members(ctx context.Context) {
	const view = "QSYS2.SYSPARTITIONSTAT"
	s.eachJob(func(j *job) {
		s.ask(ctx, j.Name, objectOf(j.Tables[0].Source), view, membersSQL)
		for _, q := range j.needs.Queues {
			if rows, _ := s.ask(ctx, j.Name, q.Object, view, membersSQL); len(rows) > 1 {
				s.add(Failure, j.Name, fmt.Sprintf("%s has %d members, so changes could go unread or share a record number", s.name(q.Object), len(rows)),
					"Give the change table one member, and no partitions")
			}
		}
	})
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
