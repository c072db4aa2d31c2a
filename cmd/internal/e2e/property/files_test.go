package property

import (
	"fmt"
	"slices"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// rpgSite changes the files of fixtures/records as RPG programs and their operator do.
type rpgSite struct {
	*world
	// upkeep is the percentage of changes that are an operator's commands.
	upkeep int
	// saved holds the files that have a save file.
	saved []string
}

func makeRPG(w *world) *rpgSite {
	s := &rpgSite{world: w}
	w.act = func() {
		file := pick(w, w.tables...)
		if w.IntN(100) < s.upkeep {
			s.keepUp(file)
		} else {
			s.writeNow(s.statementFor(file))
		}
	}
	return s
}

func pick[T any](w *world, from ...T) T { return from[w.IntN(len(from))] }

func (s *rpgSite) source(file string) *ccd.SourceTable {
	for _, table := range s.allTables() {
		if table.Source.Name == file {
			return &table.Source
		}
	}
	panic("the group has no file " + file)
}

func (w *world) allTables() (tables []*ccd.Table) {
	for _, job := range w.Project.Jobs.Groups[0].Jobs {
		tables = append(tables, job.Tables...)
	}
	return tables
}

func (s *rpgSite) members(file string) []string {
	names, err := s.Site.Members(s.T.Context(), "APPLIB", file)
	if err != nil {
		s.T.Error(err)
	}
	return names
}

// alias gives a name in SQL for a member.
func (s *rpgSite) alias(file, member string) string {
	name := "APPLIB." + file + "_" + member
	if _, err := s.Site.Exec(s.T.Context(), fmt.Sprintf("CREATE OR REPLACE ALIAS %s FOR APPLIB.%s (%s)", name, file, member)); err != nil {
		s.T.Error(err)
	}
	return name
}

// statementFor has so few values that records are often identical. A QTY of 0 is outside the filters.
func (s *rpgSite) statementFor(file string) string {
	table := file
	if members := s.members(file); len(members) > 1 {
		table = s.alias(file, pick(s.world, members...))
	}
	item := func() string { return pick(s.world, "'A'", "'A'", "'B'", "'C'", "'a'", "'D'") }
	record, qty := 1+s.IntN(keys), s.IntN(4)
	switch n := s.IntN(100); {
	case n < 35:
		return fmt.Sprintf("INSERT INTO %s VALUES (%s, %d)", table, item(), qty)
	case n < 45:
		return fmt.Sprintf("INSERT INTO %s VALUES (%s, %d), (%s, %[3]d)", table, item(), qty, item())
	case n < 58:
		return fmt.Sprintf("UPDATE %s F SET QTY = %d WHERE RRN(F) = %d", table, qty, record)
	case n < 66:
		return fmt.Sprintf("UPDATE %s SET QTY = MOD(QTY + 1, 4)", table)
	case n < 76:
		return fmt.Sprintf("UPDATE %s F SET ITEM = %s WHERE RRN(F) = %d", table, item(), record)
	case n < 92:
		return fmt.Sprintf("DELETE FROM %s F WHERE RRN(F) = %d", table, record)
	}
	return fmt.Sprintf("DELETE FROM %s WHERE ITEM = %s", table, item())
}

// cl runs a command, and reports false if an open transaction has the file locked.
// No two commands have the same time, though the applications' changes may.
func (s *rpgSite) cl(format string, args ...any) bool {
	ctx, command := s.T.Context(), fmt.Sprintf(format, args...)
	s.clock = s.clock.Add(time.Hour)
	err := s.Site.FreezeClock(ctx, s.clock)
	if err == nil {
		err = s.Site.Command(ctx, command)
	}
	if err == nil {
		s.note("%s %s", s.clock.Format(time.TimeOnly), command)
	} else if !isLocked(err) {
		s.T.Errorf("%s: %v", command, err)
	}
	return err == nil
}

// keepUp does one of the things that move a file's records.
func (s *rpgSite) keepUp(file string) {
	if s.IntN(2) == 0 {
		s.settle()
	}
	if s.source(file).Members != nil && s.IntN(5) < 2 {
		s.changeMembers(file)
		return
	}
	member := pick(s.world, s.members(file)...)
	order := "*FILE"
	if file == "PICKS" || s.IntN(2) == 0 { // PICKS has no key at all
		order = "*NONE"
	}
	switch n := s.IntN(100); {
	case n < 25:
		s.cl("RGZPFM APPLIB/%s %s KEYFILE(%s)", file, member, order)
	case n < 45:
		s.cl("RGZPFM APPLIB/%s %s KEYFILE(%s) ALWCANCEL(*YES)", file, member, strings.Replace(order, "*NONE", pick(s.world, "*NONE", "*RPLDLTRCD"), 1))
	case n < 55:
		s.cl("CHGPF APPLIB/%s REUSEDLT(%s)", file, pick(s.world, "*YES", "*YES", "*NO"))
	case n < 63:
		s.cl("CLRPFM APPLIB/%s %s", file, member)
	case n < 73:
		s.copyOver(file, member)
	case n < 92:
		s.saveOrRestore(file)
	default:
		s.restart()
	}
	// A night's upkeep often ends with an IPL, which resets the catalog's counts of it.
	if s.IntN(8) == 0 {
		s.restart()
	}
}

func (s *rpgSite) restart() {
	s.cl("PWRDWNSYS RESTART(*YES)")
	s.abandon()
}

// copyOver copies a member out, and back over itself or another.
func (s *rpgSite) copyOver(file, member string) {
	if !s.cl("CPYF APPLIB/%s APPLIB/WORK FROMMBR(%s) TOMBR(WORK) CRTFILE(*YES) MBROPT(*ADD)", file, member) {
		return
	}
	rows, err := s.Site.Query(s.T.Context(), "SELECT ITEM FROM APPLIB.WORK")
	if err != nil {
		s.T.Error(err)
	}
	if len(rows) > 0 { // CPYF refuses to replace from an empty member
		s.cl("CPYF APPLIB/WORK APPLIB/%s TOMBR(%s) MBROPT(*REPLACE)", file, pick(s.world, s.members(file)...))
	}
	s.cl("DLTF APPLIB/WORK")
}

func (s *rpgSite) saveOrRestore(file string) {
	s.settle()
	switch {
	case !slices.Contains(s.saved, file):
		s.cl("CRTSAVF APPLIB/S%s", file)
		s.saved = append(s.saved, file)
	case s.IntN(4) > 0:
		s.cl("RSTOBJ %s APPLIB *SAVF SAVF(APPLIB/S%[1]s) MBROPT(*ALL)", file)
		return
	}
	s.cl("SAVOBJ %s APPLIB *SAVF SAVF(APPLIB/S%[1]s)", file)
}

// changeMembers adds, removes or renames a member. Names come back, and DRAFT is in no list.
func (s *rpgSite) changeMembers(file string) {
	members := s.members(file)
	name := pick(s.world, file, "Y2025", "Y2026", "DRAFT")
	switch has := slices.Contains(members, name); {
	case has && len(members) > 1:
		s.cl("RMVM APPLIB/%s %s", file, name)
	case has:
	case s.IntN(2) == 0:
		old := pick(s.world, members...)
		if s.cl("RNMM APPLIB/%s %s %s", file, old, name) && s.IntN(2) == 0 {
			s.writeNow(s.statementFor(file))
			s.cl("RNMM APPLIB/%s %s %s", file, name, old)
		}
	default:
		s.cl("ADDPFM APPLIB/%s %s", file, name)
	}
}
