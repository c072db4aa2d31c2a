package ibmi

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

var (
	membersSQL = ccd.SQL(files, "sql/members.sql")
	lastIPLSQL = ccd.SQL(files, "sql/last_ipl.sql")
	kindSQL    = ccd.SQL(files, "sql/kind.sql")
)

// memberName fits whatever can be a member's name. MySQL may hold any other text.
var memberName = regexp.MustCompile(`^(?:[^\s"'*?a-z]{1,10}|"[^\s"'*?]{1,8}")$`)

// member is a member or a partition, as the catalog has it now.
type member struct {
	name, created, restored string
	clears, reorganizes     int64
}

// members gives each table's members, by name. A table that is missing has none.
func members(ctx context.Context, src ccd.Source, tables []ccd.SourceTable) ([][]member, error) {
	all := make([][]member, len(tables))
	err := askOfEach(ctx, src, membersSQL, tables, func(table int, row value.Image) error {
		m := member{name: strings.TrimRight(row[0].Text, " "), created: row[1].Text, restored: row[2].Text}
		m.clears, _ = Number(row[3]) // NULL is 0
		m.reorganizes, _ = Number(row[4])
		all[table] = append(all[table], m)
		return nil
	})
	for _, list := range all {
		slices.SortFunc(list, func(a, b member) int { return strings.Compare(a.name, b.name) })
	}
	return all, err
}

// MembersOf names, in order, the members that a table's statements read one by one.
func MembersOf(ctx context.Context, src ccd.Source, t *ccd.Table) (names []string, err error) {
	if t.UseMember == nil {
		return []string{""}, nil
	}
	all, err := members(ctx, src, []ccd.SourceTable{t.Source})
	if err != nil {
		return nil, err
	}
	for _, m := range all[0] {
		if t.Source.Takes(m.name) {
			names = append(names, m.name)
		}
	}
	if len(all[0]) > 0 {
		return names, nil
	}
	// A file that is gone is no empty one.
	live, err := columns(ctx, src, []ccd.SourceTable{t.Source})
	if err == nil && len(live[0]) == 0 {
		err = notAtSite(src, t.Source)
	}
	return nil, err
}

// queryMember runs a statement on args.Member. A member that has been removed has no rows.
func queryMember(ctx context.Context, src ccd.Source, t *ccd.Table, s *ccd.Statement, args ccd.Args, each func(value.Image) error) error {
	_, err := src.Exec(ctx, t.UseMember, ccd.Args{Member: args.Member})
	if err == nil {
		err = src.Query(ctx, s, args, each)
	}
	if !isNotFound(err) {
		return err
	}
	present, unlisted := MembersOf(ctx, src, t)
	if unlisted != nil || !slices.Contains(present, args.Member) {
		return unlisted
	}
	return err
}

func isNotFound(err error) bool {
	e, ok := errors.AsType[db2Error](err)
	return ok && (e.SQLCode() == -204 || e.SQLState() == "42704")
}

// ReadNumberings is for ccd.Job.
func ReadNumberings(ctx context.Context, src ccd.Source, tables []*ccd.Table) ([]ccd.Numbering, error) {
	var placed []ccd.SourceTable
	for _, t := range tables {
		if t.Source.IsPlaced() {
			placed = append(placed, t.Source)
		}
	}
	lists, err := members(ctx, src, placed)
	if err != nil {
		return nil, err
	}
	numberings := make([]ccd.Numbering, len(tables))
	for i, t := range tables {
		if t.Source.IsPlaced() {
			numberings[i] = numberingOf(&t.Source, lists[0])
			lists = lists[1:]
		}
	}
	return numberings, nil
}

// ReadNumberingsSinceIPL is ReadNumberings for a feed that tells of no reorganize or clear.
// An IPL wipes out the counts of those that came before it, so it is itself a renumbering.
func ReadNumberingsSinceIPL(ctx context.Context, src ccd.Source, tables []*ccd.Table) ([]ccd.Numbering, error) {
	numberings, err := ReadNumberings(ctx, src, tables)
	if err != nil {
		return nil, err
	}
	started, err := LastIPL(ctx, src)
	if err != nil {
		return nil, err
	}
	for i, n := range numberings {
		if n != (ccd.Numbering{}) {
			sum := fnv.New64a()
			_, _ = fmt.Fprintln(sum, n.Digest, started) // a hash takes anything
			numberings[i].Digest = sum.Sum64()
		}
	}
	return numberings, nil
}

// LastIPL gives the time of the last IPL, or "" if the profile may not see it.
func LastIPL(ctx context.Context, src ccd.Source) (string, error) {
	row, err := Row(ctx, src, lastIPLSQL, ccd.Args{})
	if err != nil {
		return "", err
	}
	return row[0].Text, nil
}

// ReadMembers is for ccd.Job.
func ReadMembers(ctx context.Context, src ccd.Source, t *ccd.Table) (names []string, err error) {
	all, err := members(ctx, src, []ccd.SourceTable{t.Source})
	if err != nil {
		return nil, err
	}
	for _, m := range all[0] {
		names = append(names, m.name)
	}
	return names, nil
}

func numberingOf(t *ccd.SourceTable, all []member) (n ccd.Numbering) {
	if len(all) == 0 {
		return n
	}
	sum := fnv.New64a()
	for _, m := range all {
		if t.Has(ccd.MemberName) && !t.Takes(m.name) {
			continue
		}
		if !t.Has(ccd.RecordNumber) {
			m.reorganizes = 0
		}
		_, _ = fmt.Fprintln(sum, m) // a hash takes anything
		n.Members++
		n.Clears += m.clears
	}
	n.Digest = sum.Sum64()
	return n
}

const nameMembers = "Give the table members: all, a list of members, or members: first in ccdgen.yaml, and run go generate"

// UnnamedMembers looks for members that the config says nothing of. They are a fault if
// their record numbers would collide, and get a Notice if SQL would pass them by.
func UnnamedMembers(ctx context.Context, src ccd.Source, tables []*ccd.Table) (found []*ccd.Problem, err error) {
	var unnamed []ccd.SourceTable
	for _, t := range tables {
		if t.Source.Members == nil || t.Source.Has(ccd.RecordNumber) && !t.Source.Has(ccd.MemberName) {
			unnamed = append(unnamed, t.Source)
		}
	}
	lists, err := members(ctx, src, unnamed)
	if err != nil {
		return nil, err
	}
	for i, t := range unnamed {
		if len(lists[i]) < 2 {
			continue
		}
		kind, err := Row(ctx, src, kindSQL, tableArgs(src, t))
		if err != nil {
			return nil, err
		}
		// SQL reads every partition of a table, whatever the config says.
		partitioned := strings.HasPrefix(kind[0].Text, "T")
		has := fmt.Sprintf("%s.%s has %d members", src.Library(t.Library), t.Name, len(lists[i]))
		switch {
		case t.Has(ccd.RecordNumber) && (t.Members == nil || partitioned):
			found = append(found, &ccd.Problem{Class: ccd.Schema, What: has + ", each with its own record numbers", Remedy: nameMembers})
		case t.Members == nil && !partitioned:
			found = append(found, &ccd.Problem{Class: ccd.Notice, What: has + ", and only the first is replicated", Remedy: nameMembers})
		}
	}
	return found, nil
}
