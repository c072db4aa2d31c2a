package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// file is a table that is replicated by record number or by member.
type file struct {
	source *catalog.Table
	// name is the file's in a command.
	name string
	// numbered is true if it is replicated by record number.
	numbered bool
	// memberNames are those that its members may take. It is empty unless the file is replicated by member.
	memberNames []string
}

// fileChores are the faults that move a file's records.
var fileChores = []Fault{fileReorganized, fileReorganizedLive, memberAdded, memberRenamed, memberCleared, memberRemoved}

func isByMember(t config.Table) bool {
	return len(t.Members) > 0 && !slices.Equal(t.Members, []string{"FIRST"})
}

// addFile notes a table whose records can move. Half of those by record number reuse deleted records.
func (s *liveSite) addFile(ctx context.Context, t config.Table, source *catalog.Table) error {
	if t.RecordNumber == "" && !isByMember(t) {
		return nil
	}
	const query = "SELECT SYSTEM_TABLE_SCHEMA, SYSTEM_TABLE_NAME FROM QSYS2.SYSTABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"
	names, err := s.operator.Query(ctx, query, source.Library, source.Name)
	if err != nil {
		return err
	}
	f := file{source: source, name: strings.TrimSpace(names[0][0]) + "/" + strings.TrimSpace(names[0][1]), numbered: t.RecordNumber != ""}
	if isByMember(t) {
		f.memberNames = memberNames(t.Members)
	}
	s.files = append(s.files, f)
	if !f.numbered {
		return nil
	}
	return s.operator.Command(ctx, "CHGPF "+f.name+" REUSEDLT("+pick(s.draws, "*YES", "*NO")+")")
}

// memberNames gives some names that a config's list takes, and two that only "all" does.
func memberNames(listed []string) []string {
	names := []string{"CHAOS1", "CHAOS2"}
	for _, name := range listed {
		start, generic := strings.CutSuffix(name, "*")
		switch {
		case generic:
			names = append(names, start+"1", start+"2")
		case name == "ALL":
			names = append(names, "CHAOS3", "CHAOS4")
		default:
			names = append(names, name)
		}
	}
	return names
}

// filesFor gives the site's files that a chore can be done to.
func (s *liveSite) filesFor(chore Fault) []file {
	return slices.DeleteFunc(slices.Clone(s.files), func(f file) bool {
		if chore == fileReorganized || chore == fileReorganizedLive {
			return !f.numbered
		}
		return len(f.memberNames) == 0
	})
}

// moveRecords does the next of the chores that it can, so that a short run has them all.
func (s *liveSite) moveRecords(ctx context.Context) error {
	for range fileChores {
		s.chores++
		chore := fileChores[s.chores%len(fileChores)]
		files := s.filesFor(chore)
		s.draws.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
		for _, f := range files {
			command, err := s.commandFor(ctx, chore, f)
			if err != nil {
				return err
			}
			if command == "" {
				continue
			}
			if err := s.operator.Command(ctx, command); err != nil {
				return fmt.Errorf("%s: %w", command, err)
			}
			s.faults.add(chore)
			return s.workload.Reload(ctx)
		}
	}
	return nil
}

// commandFor draws a member and gives the chore's command, or "" if it would meet nothing.
func (s *liveSite) commandFor(ctx context.Context, chore Fault, f file) (string, error) {
	const query = "SELECT TABLE_PARTITION, NUMBER_ROWS FROM QSYS2.SYSPARTITIONSTAT WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? ORDER BY PARTITION_NUMBER"
	members, err := s.operator.Query(ctx, query, f.source.Library, f.source.Name)
	if err != nil {
		return "", err
	}
	var filled []string
	free := slices.Clone(f.memberNames)
	for _, row := range members {
		name := strings.TrimSpace(row[0])
		free = slices.DeleteFunc(free, func(other string) bool { return other == name })
		if row[1] != "0" {
			filled = append(filled, name)
		}
	}
	if chore == memberAdded && len(free) > 0 {
		return "ADDPFM " + f.name + " " + pick(s.draws, free...), nil
	}
	if len(filled) == 0 {
		return "", nil
	}
	member := f.name + " " + pick(s.draws, filled...)
	order := "*NONE"
	if len(f.source.Keyed)+len(f.source.Keys) > 0 {
		order = pick(s.draws, order, "*FILE")
	}
	switch {
	case chore == fileReorganized:
		return "RGZPFM " + member + " KEYFILE(" + order + ")", nil
	case chore == fileReorganizedLive:
		return "RGZPFM " + member + " KEYFILE(" + order + ") ALWCANCEL(*YES)", nil
	case chore == memberCleared:
		return "CLRPFM " + member, nil
	case chore == memberRenamed && len(free) > 0:
		return "RNMM " + member + " " + pick(s.draws, free...), nil
	case chore == memberRemoved && len(members) > 1:
		return "RMVM " + member, nil
	}
	return "", nil
}
