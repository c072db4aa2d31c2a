package machine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// A command has the keywords that it is simulated with, each with its values, or with none for any.
// The first is required, and the first few can be given by position.
type command struct {
	keywords   []string
	positional int
	// harmless are keywords that change nothing here.
	harmless string
	run      func(m *Machine, p parameters, now string) (Outcome, error)
}

var commands map[string]command

// A command can fire a trigger, which Go takes for a cycle unless the map is filled here.
func init() {
	commands = map[string]command{
		"ADDPFM":    {[]string{"FILE", "MBR"}, 2, "TEXT EXPDATE SHARE SRCTYPE", onFile("FILE", addMemberCommand)},
		"CHGJOB":    {[]string{"CCSID"}, 0, "", changeJob},
		"CHGJRN":    {[]string{"JRN", "JRNRCV", "SEQOPT *RESET *CONT", "MINENTDTA *NONE *FILE *FLDBDY", "JRNSTATE *ACTIVE *STANDBY", "DLTRCV *YES *NO", "JRNCACHE *YES *NO"}, 2, "TEXT", changeJournal},
		"CHGJRNA":   {[]string{"CACHEWAIT"}, 0, "JRNRCYCNT", changeCacheWait},
		"CHGJRNOBJ": {[]string{"OBJ", "ATR *IMAGES", "IMAGES *AFTER *BOTH"}, 1, "", onFile("OBJ", changeImages)},
		"CHGPF": {[]string{"FILE", "REUSEDLT *YES *NO *SAME"}, 1,
			"MAXMBRS SYSTEM EXPDATE ACCPTHSIZ MAINT RECOVER FRCACCPTH SIZE ALLOCATE UNIT FRCRATIO WAITFILE WAITRCD SHARE DLTPCT LVLCHK KEEPINMEM TEXT", onFile("FILE", changeFile)},
		"CHGUSRPRF": {[]string{"USRPRF", "CCSID"}, 1, "", changeProfile},
		"CLRPFM":    {[]string{"FILE", "MBR"}, 2, "", clearMembers},
		"CLRSAVF":   {[]string{"FILE"}, 1, "", clearSaveFile},
		"CPYF": {[]string{"FROMFILE", "TOFILE", "FROMMBR", "TOMBR", "MBROPT *NONE *ADD *REPLACE", "CRTFILE *YES *NO",
			"FROMRCD", "TORCD", "NBRRCDS", "FMTOPT *NONE *MAP *DROP *NOCHK", "COMPRESS *YES"}, 6, "PRINT OUTFMT ERRLVL RCDFMT SRCOPT SRCSEQ", copyFile},
		"CRTDUPOBJ": {[]string{"OBJ", "FROMLIB", "OBJTYPE *FILE *ALL", "TOLIB", "NEWOBJ", "DATA *YES *NO", "TRG *YES *NO", "CST *YES *NO"}, 6,
			"ASPDEV TOASPDEV FILEID ACCCTL", duplicateObjects},
		"CRTJRN":    {[]string{"JRN", "JRNRCV", "JRNCACHE *YES *NO", "MINENTDTA *NONE *FILE *FLDBDY", "DLTRCV *NO"}, 2, "TEXT MNGRCV AUT", createJournalCommand},
		"CRTJRNRCV": {[]string{"JRNRCV"}, 1, "TEXT THRESHOLD AUT", createReceiver},
		"CRTLIB":    {[]string{"LIB", "TYPE *PROD *TEST"}, 2, "TEXT AUT CRTAUT CRTOBJAUD ASP ASPDEV", createLibrary},
		"CRTPF":     {[]string{"FILE", "SRCFILE", "SRCMBR", "MBR"}, 3, "TEXT MAXMBRS SIZE OPTION LVLCHK AUT", createPhysicalFile},
		"CRTSRCPF":  {[]string{"FILE", "RCDLEN", "MBR"}, 3, "TEXT MAXMBRS AUT", createSourceFile},
		"CRTSAVF":   {[]string{"FILE"}, 1, "TEXT MAXRCDS ASP WAITFILE SHARE AUT", createSaveFile},
		"DLTF":      {[]string{"FILE"}, 1, "SYSTEM RMVCST", deleteFile},
		"DLTJRN":    {[]string{"JRN"}, 1, "", deleteJournal},
		"DLTJRNRCV": {[]string{"JRNRCV"}, 1, "DLTOPT", deleteReceivers},
		"ENDJRNPF":  {[]string{"FILE", "JRN"}, 2, "", onJournaling(endJournaling)},
		"GRTOBJAUT": {[]string{"OBJ", "OBJTYPE *JRN *JRNRCV *CMD"}, 2, "USER AUT", setAuthority(true)},
		"PWRDWNSYS": {[]string{"RESTART *YES"}, 0, "OPTION DELAY IPLSRC ENDSBSOPT TIMOUTOPT CONFIRM INZSYS", restart},
		"RGZPFM":    {[]string{"FILE", "MBR", "KEYFILE", "ALWCANCEL *YES *NO"}, 2, "RBDACCPTH LOCK FROMRCD SRCOPT SRCSEQ RCDFMT", reorganizeMember},
		"RMVM":      {[]string{"FILE", "MBR"}, 2, "", removeMembers},
		"RMVPFTRG":  {[]string{"FILE", "TRGTIME *ALL *AFTER", "TRGEVENT *ALL", "TRG"}, 3, "TRGLIB", onFile("FILE", removeTriggers)},
		"RNMM":      {[]string{"FILE", "MBR", "NEWMBR"}, 3, "", onFile("FILE", renameMember)},
		"RSTOBJ": {[]string{"OBJ", "SAVLIB", "DEV", "OBJTYPE *ALL *FILE", "SAVF", "RSTLIB", "MBROPT *MATCH *ALL *NEW *OLD", "OPTION *ALL *NEW *OLD", "FILEMBR"}, 4,
			"ALWOBJDIF FRCOBJCVN OUTPUT ENDOPT VOL SEQNBR LABEL PVTAUT STRJRN SPLFDTA RSTASP RSTASPDEV", restoreObjects},
		"RVKOBJAUT": {[]string{"OBJ", "OBJTYPE *JRN *JRNRCV *CMD"}, 2, "USER AUT", setAuthority(false)},
		"SAVOBJ": {[]string{"OBJ", "LIB", "DEV", "OBJTYPE *ALL *FILE", "SAVF", "FILEMBR"}, 4,
			"CLEAR UPDHST TGTRLS PRECHK SAVACT SAVACTWAIT SAVACTMSGQ ACCPTH SAVFDTA DTACPR COMPACT OUTPUT ENDOPT VOL SEQNBR LABEL EXPDATE PVTAUT SPLFDTA QDTA", saveObjects},
		"SNDJRNE": {[]string{"JRN"}, 1, "", func(m *Machine, p parameters, now string) (Outcome, error) {
			return Outcome{}, m.log(m.qualify(p["JRN"]), entry{code: "U", kind: "00", at: now})
		}},
		"STRJRNPF": {[]string{"FILE", "JRN", "IMAGES *AFTER *BOTH"}, 2, "OMTJRNE LOGLVL", onJournaling(startJournaling)},
	}
}

// command runs a CL command, outside any transaction.
func (m *Machine) command(text, now string) (Outcome, error) {
	c, p, err := m.parseCommand(text)
	if err != nil {
		return Outcome{}, err
	}
	m.unit = nil
	return c.run(m, p, now)
}

// splitName parts LIBRARY/NAME. The library is empty where the library list is meant.
func (m *Machine) splitName(qualified string) (library, name string) {
	library, name, found := strings.Cut(qualified, "/")
	switch {
	case !found:
		return "", qualified
	case library == "*LIBL", library == "*CURLIB":
		return "", name
	}
	return m.jobOptions().Own(library), name
}

func (m *Machine) defaultLibrary() string {
	return m.jobOptions().Own(cmp.Or(m.options.Library, m.schema.catalog.Library))
}

// qualify puts a name without a library in the default one.
func (m *Machine) qualify(qualified string) string {
	library, name := m.splitName(qualified)
	return cmp.Or(library, m.defaultLibrary()) + "/" + name
}

// file finds a physical file by its system name or its SQL name.
func (m *Machine) file(qualified string) (*Table, error) {
	library, name := m.splitName(qualified)
	files := dialect.Catalog{Library: m.defaultLibrary(), Tables: withoutViews(m.tables())}
	if t := files.Search(name, m.jobOptions().Own(dialect.Temp)); t != nil && library == "" {
		return t, nil
	}
	for _, t := range files.Tables {
		if inLibrary(t, library) && (t.SystemName == name || t.Name == name) {
			return t, nil
		}
	}
	return nil, failed("CPF9812", "file %s not found", m.qualify(qualified))
}

func inLibrary(t *Table, library string) bool {
	return t.Library == library || !dialect.IsPrivate(t.Library) && systemLibrary(t) == library
}

func onFile(keyword string, run func(*Machine, *Table, parameters) error) func(*Machine, parameters, string) (Outcome, error) {
	return func(m *Machine, p parameters, _ string) (Outcome, error) {
		t, err := m.file(p.first(keyword))
		if err != nil {
			return Outcome{}, err
		}
		return Outcome{}, run(m, t, p)
	}
}

// deleteFile is DLTF, of a physical file or a save file.
func deleteFile(m *Machine, p parameters, now string) (Outcome, error) {
	t, err := m.file(p["FILE"])
	if err != nil {
		return Outcome{}, m.deleteSaveFile(p["FILE"], err)
	}
	for _, o := range m.tables() {
		if o.View != nil && slices.Contains(o.View.Uses, t.String()) {
			return Outcome{}, failed("CPF3219", "file %s cannot be deleted: view %s depends on it", t, o)
		}
	}
	return Outcome{}, m.define(dialect.Definition{Dropped: []*Table{t}}, now)
}

// restart is an IPL: every job ends, and what was counted since the last one starts from zero.
func restart(m *Machine, _ parameters, now string) (Outcome, error) {
	defer func(o Options) { m.options = o }(m.options)
	m.options.Operator = true
	for _, job := range slices.Sorted(maps.Keys(m.Settings.Units)) {
		m.SetJob(job)
		m.unit = m.Unit()
		if err := m.control(&Statement{Kind: dialect.Rollback}, &Outcome{At: now}); err != nil {
			return Outcome{}, err
		}
	}
	m.temp = temp{}
	if err := m.dropLibraries(dialect.IsPrivate); err != nil {
		return Outcome{}, err
	}
	if _, err := m.exec("UPDATE sim_member SET clears = 0, copies = 0, reorganizes = 0"); err != nil {
		return Outcome{}, err
	}
	return Outcome{}, m.Configure(context.Background(), func(s *Settings) {
		s.IPLs++
		s.LastIPL = now
	})
}

func changeJournal(m *Machine, p parameters, _ string) (Outcome, error) {
	name := m.qualify(p["JRN"])
	if err := m.setMinimized(name, p["MINENTDTA"]); err != nil {
		return Outcome{}, err
	}
	if err := m.setState(name, p["JRNSTATE"]); err != nil {
		return Outcome{}, err
	}
	if err := m.setCache(name, p["JRNCACHE"]); err != nil {
		return Outcome{}, err
	}
	if option := p["DLTRCV"]; option != "" {
		err := m.Configure(context.Background(), func(s *Settings) { s.DeleteReceivers = listed(s.DeleteReceivers, name, option == "*YES") })
		if err != nil {
			return Outcome{}, err
		}
	}
	receiver, reset := cmp.Or(p["JRNRCV"], "*SAME"), p["SEQOPT"] == "*RESET"
	switch {
	case receiver == "*SAME" && reset:
		return Outcome{}, failed("CPF0006", "SEQOPT(*RESET) needs a new receiver: add JRNRCV(*GEN)")
	case receiver == "*SAME":
		return Outcome{}, nil
	case receiver == "*GEN":
		receiver = ""
	}
	return Outcome{}, m.attach(name, receiver[strings.Index(receiver, "/")+1:], reset)
}

// setMinimized changes nothing if option is empty, but still fails for a missing journal.
func (m *Machine) setMinimized(journal, option string) error {
	j, err := m.journal(journal)
	if err != nil {
		return err
	}
	j.minimized = cmp.Or(option, j.minimized)
	_, err = m.exec("UPDATE sim_journal SET minimized = ? WHERE id = ?", j.minimized, j.receiver>>serialBits)
	return err
}

// setState puts a journal on standby or ends that, with an entry that says so.
func (m *Machine) setState(journal, state string) error {
	standby := state == "*STANDBY"
	if state == "" || standby == slices.Contains(m.Settings.Standby, journal) {
		return nil
	}
	kind := "SX"
	if standby {
		kind = "SI"
	}
	if err := m.log(journal, entry{code: "J", kind: kind, at: m.Now()}); err != nil {
		return err
	}
	return m.Configure(context.Background(), func(s *Settings) { s.Standby = listed(s.Standby, journal, standby) })
}

// listed gives the names with one of them put in or left out.
func listed(names []string, name string, in bool) []string {
	names = slices.DeleteFunc(names, func(other string) bool { return other == name })
	if in {
		names = append(names, name)
	}
	return names
}

func changeImages(m *Machine, t *Table, p parameters) error {
	if p["IMAGES"] == "" {
		return failed("CPF0006", "CHGJRNOBJ needs the parameter IMAGES")
	}
	return m.edit(t, func(t *Table) { t.AfterOnly = p["IMAGES"] == "*AFTER" })
}

// startJournaling keeps only after images unless told otherwise, as the command does.
func startJournaling(m *Machine, t *Table, p parameters) error {
	journal := m.qualify(cmp.Or(p["JRN"], t.Journal, defaultJournal(t)))
	j, err := m.findJournal(journal)
	switch {
	case err != nil:
		return err
	case j == nil && journal == defaultJournal(t):
		// JOURNALED_OBJECTS shows this one, though the site keeps no entries for it.
		journal = ""
	case j == nil:
		return failed("CPF9801", "journal %s not found", journal)
	}
	return m.edit(t, func(t *Table) { t.Journal, t.Unjournaled, t.AfterOnly = journal, false, p["IMAGES"] != "*BOTH" })
}

func endJournaling(m *Machine, t *Table, _ parameters) error { return m.Mark(t, true, t.Denied) }

// onJournaling is onFile for a command that may start or end a file's journaling, which is an event of each member.
func onJournaling(run func(*Machine, *Table, parameters) error) func(*Machine, parameters, string) (Outcome, error) {
	return func(m *Machine, p parameters, now string) (out Outcome, err error) {
		was, err := m.file(p.first("FILE"))
		if err != nil {
			return out, err
		}
		if err := run(m, was, p); err != nil {
			return out, err
		}
		t := m.Find(was.Library, was.Name)
		if t.Unjournaled == was.Unjournaled {
			return out, nil
		}
		event := "JM"
		if t.Unjournaled {
			event = "EJ"
		}
		for _, member := range t.Each() {
			out.Parts = append(out.Parts, Outcome{Table: member, Event: event, At: now})
		}
		return out, nil
	}
}
