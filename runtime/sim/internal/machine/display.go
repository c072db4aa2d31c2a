package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// displayJournal describes QSYS2.DISPLAY_JOURNAL. selectEntries gives its inputs.
func displayJournal() *Table {
	receiver := fmt.Sprintf("(SELECT name FROM sim_receiver WHERE id = e.place >> %d)", sequenceBits)
	t := computedView("QSYS2.DISPLAY_JOURNAL", `sim_entry AS e
		WHERE e.place BETWEEN @0@ AND @1@ AND e.sequence BETWEEN @2@ AND @3@
		AND (@5@ IS NULL OR instr(@5@, ' ' || code || ' ')) AND (@6@ IS NULL OR instr(@6@, ' ' || type || ' '))
		AND (@7@ IS NULL OR rtrim(substr(object, 11, 10)) = @7@) AND (@8@ IS NULL OR instr(@8@, ' ' || rtrim(substr(object, 1, 10)) || ' '))
		AND (@9@ IS NULL OR code = 'D' OR rtrim(substr(object, 21)) = @9@ OR instr(@9@, object))
		AND (@10@ IS NULL OR cycle = @10@)
		AND (@11@ IS NULL OR at >= @11@) AND (@12@ IS NULL OR at <= @12@)
		AND (@13@ IS NULL OR @13@ IN (job, number || '/CCDSIM/' || job)) AND coalesce(@14@, 'CCDSIM') = 'CCDSIM'
		ORDER BY e.place`,
		"ENTRY_TIMESTAMP:@", "at", "SEQUENCE_NUMBER:#", "sequence", "JOURNAL_CODE:1", "code", "JOURNAL_ENTRY_TYPE:2", "type",
		"COUNT_OR_RRN:#", "rrn", "ENTRY_DATA", "image", "NULL_VALUE_INDICATORS", "nulls", "OBJECT", "object",
		"OBJECT_TYPE", "iif(object IS NULL, NULL, iif(code = 'D', '*FILE', '*QDDS'))", "JOURNAL_IDENTIFIER", "substr(object, 1, 10)",
		"CURRENT_USER", "'CCDSIM'", "USER_NAME", "'CCDSIM'", "JOB_NAME", "job", "JOB_USER", "'CCDSIM'", "JOB_NUMBER", "number",
		"PROGRAM_NAME", "'CCDSIM'", "PROGRAM_LIBRARY", "'QGPL'", "COMMIT_CYCLE:#", "cycle", "NESTED_COMMIT_LEVEL:#", "level",
		"SYSTEM_SEQUENCE_NUMBER:#", "place", "REFERENTIAL_CONSTRAINT:1", "'0'", "TRIGGER:1", "iif(triggered, '1', '0')",
		"IGNORE_ON_APPLY:1", "'0'", "MINIMIZED_ENTRY_DATA:1", "iif(minimized = '', '0', '1')",
		"MINIMIZED_ON_FIELD_BOUNDARY:1", "iif(minimized = '*FLDBDY', '1', '0')", "INDICATOR_FLAG:1", "iif(type = 'DL' AND image IS NOT NULL, '1', '0')",
		"RECEIVER_NAME", receiver, "RECEIVER_LIBRARY", "@4@")
	t.Columns[t.Ordinal("ENTRY_DATA")].Type = Type{Name: "BLOB", Length: 1<<31 - 1}
	t.Source = strings.Replace(t.Source, "image COLLATE DB2_TEXT", "image", 1)
	t.Inputs = 15
	t.Parameters = view{columns: `JOURNAL_LIBRARY JOURNAL_NAME STARTING_RECEIVER_LIBRARY STARTING_RECEIVER_NAME STARTING_TIMESTAMP:@
		STARTING_SEQUENCE:# JOURNAL_CODES JOURNAL_ENTRY_TYPES OBJECT_LIBRARY OBJECT_NAME OBJECT_OBJTYPE OBJECT_MEMBER USER JOB PROGRAM
		ENDING_RECEIVER_LIBRARY ENDING_RECEIVER_NAME ENDING_TIMESTAMP:@ ENDING_SEQUENCE:# GENERATE_SYSLOG EOF_DELAY:# COMMIT_CYCLE:# INCLUDE_INTERNAL`}.table(0).Columns
	return t
}

// arguments are those of one call of a table function.
type arguments struct {
	function *Table
	values   []Value
}

func (a arguments) value(name string) Value {
	return a.values[(&Table{Columns: a.function.Parameters}).Ordinal(name)]
}

func (a arguments) text(name string) string {
	s, _ := a.value(name).(string)
	return strings.TrimSpace(s)
}

// filter gives a name to select by, or NULL for all.
func (a arguments) filter(name string) Value {
	if s := a.text(name); s != "" && s != "*ALL" {
		return s
	}
	return nil
}

var listSpelling = strings.NewReplacer(",", " ", "*RCD", "BR DL DR IL PT PX UB UP UR", "*CTL", "J F")

// list is filter for several names, which it gives between blanks.
func (a arguments) list(name string) Value {
	if s, ok := a.filter(name).(string); ok {
		return " " + listSpelling.Replace(s) + " "
	}
	return nil
}

// memberFilter gives the member to select by. For *FIRST it lists the OBJECT of each file's first member.
func (m *Machine) memberFilter(a arguments) Value {
	if a.text("OBJECT_MEMBER") != "*FIRST" {
		return a.filter("OBJECT_MEMBER")
	}
	var objects []string
	for _, t := range withoutViews(m.tables()) {
		objects = append(objects, objectName(t, t.Member()))
	}
	return strings.Join(objects, ",")
}

// receiver is a receiver and its first and last sequence numbers. None is empty.
type receiver struct {
	id, first, last int64
	name            string
}

// sequenceAt is the SQLite text of the first (min) or last (max) sequence number of receiver r.
func sequenceAt(end string) string {
	return fmt.Sprintf("((SELECT %s(place) FROM sim_entry WHERE place BETWEEN r.id << %d AND (r.id << %[2]d) + %d) & %[3]d)", end, sequenceBits, int64(maxSequence))
}

// receivers gives the stretch of a journal's chain that the arguments name.
func (m *Machine) receivers(j *journal, a arguments) ([]receiver, error) {
	rows, err := m.all(context.Background(), "SELECT id, "+sequenceAt("min")+", "+sequenceAt("max")+", name FROM sim_receiver AS r WHERE id BETWEEN ? AND ? ORDER BY id",
		named([]Value{j.receiver >> serialBits << serialBits, j.receiver}))
	if err != nil {
		return nil, err
	}
	chain := make([]receiver, len(rows))
	for i, row := range rows {
		chain[i] = receiver{row[0].(int64), row[1].(int64), row[2].(int64), row[3].(string)}
	}
	if b, held := m.bundle(j.library + "/" + j.name); held {
		chain[len(chain)-1].last = b.First - 1
	}
	find := func(end string) (int, error) {
		i, name := len(chain)-1, a.text(end+"_RECEIVER_NAME")
		switch name {
		case "", "*CURRENT":
		case "*CURCHAIN", "*CURAVLCHN", "*CURSEQCHN":
			for end == "STARTING" && i > 0 && chain[i-1].id == chain[i].id-1 && (name != "*CURSEQCHN" || chain[i].first > 1) {
				i--
			}
		default:
			library := cmp.Or(a.text(end+"_RECEIVER_LIBRARY"), j.library)
			if i = slices.IndexFunc(chain, func(r receiver) bool { return r.name == name }); i < 0 || library != j.library {
				return 0, failed("CPF9801", "journal receiver %s/%s not found", library, name)
			}
		}
		return i, nil
	}
	from, errFrom := find("STARTING")
	to, errTo := find("ENDING")
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	if from > to || chain[to].id-chain[from].id != int64(to-from) {
		return nil, failed("CPF7053", "the range of receivers is not valid: it is reversed, or its chain is broken")
	}
	return chain[from : to+1], nil
}

// requireParameters refuses, before 7.4, the parameters that came with that release.
func (m *Machine) requireParameters(a arguments) error {
	for _, name := range []string{"COMMIT_CYCLE", "INCLUDE_INTERNAL"} {
		if a.value(name) == nil {
			continue
		}
		release, err := m.number("SELECT c1 * 100 + c2 FROM " + m.Find("SYSIBMADM", "ENV_SYS_INFO").Storage())
		if err != nil {
			return err
		}
		if release < 704 {
			return data.Errorf(-20483, "4274K", "%s has no parameter %s", a.function, name)
		}
	}
	return nil
}

// selectEntries turns DISPLAY_JOURNAL's arguments into the inputs of its query.
func (m *Machine) selectEntries(a arguments) ([]Value, error) {
	if err := m.requireParameters(a); err != nil {
		return nil, err
	}
	j, err := m.journal(a.text("JOURNAL_LIBRARY") + "/" + a.text("JOURNAL_NAME"))
	if err != nil {
		return nil, err
	}
	chain, err := m.receivers(j, a)
	if err != nil {
		return nil, err
	}
	if err := m.requireAuthority(j, chain); err != nil {
		return nil, err
	}
	for _, end := range []string{"STARTING", "ENDING"} {
		if a.value(end+"_SEQUENCE") != nil && a.value(end+"_TIMESTAMP") != nil {
			return nil, failed("CPD7061", "%s_SEQUENCE and %[1]s_TIMESTAMP exclude each other", end)
		}
	}
	// After a reset a number can occur twice, and its first occurrence counts.
	invalid := failed("CPF7054", "the starting and ending values are not valid")
	if start, ok := a.value("STARTING_SEQUENCE").(int64); ok {
		i := slices.IndexFunc(chain, func(r receiver) bool { return r.first <= start && start <= r.last })
		if i < 0 {
			i = slices.IndexFunc(chain, func(r receiver) bool { return start <= r.last })
		}
		if i < 0 {
			return nil, invalid
		}
		chain = chain[i:]
		chain[0].first = max(chain[0].first, start)
	}
	if end, ok := a.value("ENDING_SEQUENCE").(int64); ok {
		if i := slices.IndexFunc(chain, func(r receiver) bool { return r.first <= end && end <= r.last }); i >= 0 {
			chain = chain[:i+1]
			chain[i].last = end
		} else if end < chain[0].first {
			return nil, invalid
		} else if i := slices.IndexFunc(chain, func(r receiver) bool { return end < r.first }); i >= 0 {
			chain = chain[:i]
		}
	}
	first, last := chain[0], chain[len(chain)-1]
	lowest, highest := first.first, last.last
	for _, r := range chain {
		lowest, highest = min(lowest, r.first), max(highest, r.last)
	}
	return []Value{first.id<<sequenceBits | first.first, last.id<<sequenceBits | last.last, lowest, highest, j.library,
		a.list("JOURNAL_CODES"), a.list("JOURNAL_ENTRY_TYPES"), a.filter("OBJECT_LIBRARY"), a.list("OBJECT_NAME"), m.memberFilter(a),
		a.value("COMMIT_CYCLE"), a.value("STARTING_TIMESTAMP"), a.value("ENDING_TIMESTAMP"), a.filter("JOB"), a.filter("USER")}, nil
}
