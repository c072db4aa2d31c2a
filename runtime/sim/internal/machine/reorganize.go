package machine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// movesPerCommit is how many rows a reorganize that can be cancelled moves in one transaction.
const movesPerCommit = 100

// reorganizeMember is RGZPFM.
func reorganizeMember(m *Machine, p parameters, now string) (Outcome, error) {
	all, err := m.membersOf(p["FILE"], p["MBR"])
	if err != nil {
		return Outcome{}, err
	}
	if len(all) > 1 {
		return Outcome{}, failed("CPF0006", "RGZPFM takes one member")
	}
	t, keyFile, cancellable := all[0], p.first("KEYFILE"), p["ALWCANCEL"] == "*YES"
	switch {
	case keyFile == "*RPLDLTRCD" && !cancellable:
		return Outcome{}, failed("CPF0006", "KEYFILE(*RPLDLTRCD) needs ALWCANCEL(*YES)")
	case cancellable && t.Unjournaled:
		return Outcome{}, failed("CPF2981", "member %s of file %s not reorganized: ALWCANCEL(*YES) needs a journaled file", t.Member(), t)
	}
	order, err := m.newOrder(t, keyFile)
	if err != nil {
		return Outcome{}, err
	}
	if cancellable {
		return m.reorganizeByMoves(t, order, now)
	}
	return m.reorganize(t, order, now)
}

// Reorganize renumbers a member's RRNs from 1, in their order, in the open transaction.
func (m *Machine) Reorganize(t *Table) (Outcome, error) {
	order, err := m.recordNumbers(t, Key{})
	if err != nil {
		return Outcome{}, err
	}
	return m.reorganize(t, order, m.Now())
}

// ownKey gives the key of a keyed file, and else one without columns.
func ownKey(t *Table) Key {
	for _, kind := range []KeyKind{dialect.Primary, dialect.Physical, dialect.Keyed} {
		if i := slices.IndexFunc(t.Keys, func(k Key) bool { return k.Kind == kind }); i >= 0 {
			return t.Keys[i]
		}
	}
	return Key{}
}

// recordNumbers lists a member's RRNs by a key, and then by arrival.
func (m *Machine) recordNumbers(t *Table, k Key) ([]int64, error) {
	rows, err := m.all(context.Background(), "SELECT rowid FROM "+t.Storage()+" ORDER BY "+keyColumns(t, k, " NULLS LAST,", "")+"rowid", nil)
	rrns := make([]int64, len(rows))
	for i, row := range rows {
		rrns[i] = row[0].(int64)
	}
	return rrns, err
}

// newOrder lists a member's RRNs in the order that KEYFILE asks for.
func (m *Machine) newOrder(t *Table, keyFile string) ([]int64, error) {
	switch keyFile {
	case "", "*NONE":
		return m.recordNumbers(t, Key{})
	case "*RPLDLTRCD":
		rrns, err := m.recordNumbers(t, Key{})
		return fillFromEnd(rrns), err
	}
	_, name := m.splitName(keyFile)
	k := ownKey(t)
	if keyFile != "*FILE" && name != t.SystemName {
		i := slices.IndexFunc(t.Keys, func(k Key) bool { return k.Name == name || indexFile(t, k) == name })
		if i < 0 {
			return nil, failed("CPF9812", "file %s not found over %s", keyFile, t)
		}
		k = t.Keys[i]
	}
	if k.Columns == nil {
		return nil, failed("CPF2981", "member %s of file %s not reorganized: the file has no key", t.Member(), t)
	}
	return m.recordNumbers(t, k)
}

// fillFromEnd gives the order in which the last rows have replaced the first deleted records.
func fillFromEnd(rrns []int64) []int64 {
	order := make([]int64, len(rrns))
	for i := range order {
		if rrns[0] == int64(i+1) {
			order[i], rrns = rrns[0], rrns[1:]
		} else {
			order[i], rrns = rrns[len(rrns)-1], rrns[:len(rrns)-1]
		}
	}
	return order
}

// renumber gives the rows at the listed RRNs the numbers from 1, and drops the deleted records.
func (m *Machine) renumber(t *Table, order []int64) error {
	list, err := json.Marshal(order)
	if err != nil {
		return err
	}
	columns := storageColumns(t)
	_, err = m.exec(fmt.Sprintf("CREATE TEMP TABLE sim_moved AS SELECT j.key + 1 AS rrn, %s FROM json_each(?) AS j CROSS JOIN %s AS t ON t.rowid = j.value", columns, t.Storage()), string(list))
	if err != nil {
		return err
	}
	if err := m.empty(t); err != nil {
		return err
	}
	if _, err := m.exec(fmt.Sprintf("INSERT INTO %s (rowid,%s) SELECT * FROM sim_moved; DROP TABLE sim_moved", t.Storage(), columns)); err != nil {
		return err
	}
	return m.resize(t, int64(len(order)), int64(len(order)))
}

// reorganize is ALWCANCEL(*NO), which leaves no entry for any row.
func (m *Machine) reorganize(t *Table, order []int64, now string) (Outcome, error) {
	if err := m.renumber(t, order); err != nil {
		return Outcome{}, err
	}
	err := cmp.Or(m.countOperation(t, "reorganizes"), m.note(t, "F", "RG"), m.note(t, "F", "RM"))
	return Outcome{Table: t, Event: "RG", At: now}, err
}

// reorganizeByMoves is ALWCANCEL(*YES): it deletes and inserts rows under commitment control, and fires no trigger.
func (m *Machine) reorganizeByMoves(t *Table, order []int64, now string) (out Outcome, err error) {
	rows := map[int64][]Value{}
	err = m.Scan(t, func(rrns []int64, some [][]Value) error {
		for i, rrn := range rrns {
			rows[rrn] = some[i]
		}
		return nil
	})
	if err != nil {
		return out, err
	}
	if err := m.renumber(t, order); err != nil {
		return out, err
	}
	for batch := range slices.Chunk(moves(rows, order), movesPerCommit) {
		part := Outcome{Table: t, Changes: slices.Concat(batch...), At: now}
		if err := m.recordCommitted(part); err != nil {
			return out, err
		}
		out.Parts = append(out.Parts, part)
	}
	return out, m.note(t, "F", "CE")
}

// moves gives the changes that bring rows into an order, slot by slot. A row that is in
// the way changes places with the one that belongs there.
func moves(rows map[int64][]Value, order []int64) (all [][]Change) {
	// A row goes by the RRN that it had at the start.
	place, holder := map[int64]int64{}, map[int64]int64{}
	for _, rrn := range order {
		place[rrn], holder[rrn] = rrn, rrn
	}
	for i, row := range order {
		from, to := place[row], int64(i+1)
		if from == to {
			continue
		}
		leave, arrive := Change{Before: rows[row], RRN: from}, Change{After: rows[row], RRN: to, reused: true}
		other := holder[to]
		holder[from], place[other] = other, from
		if other == 0 {
			all = append(all, []Change{leave, arrive})
		} else {
			all = append(all, []Change{leave, {Before: rows[other], RRN: to}, arrive, {After: rows[other], RRN: from, reused: true}})
		}
	}
	return all
}

// recordCommitted journals changes as a transaction of their own.
func (m *Machine) recordCommitted(out Outcome) error {
	name := m.journalOf(out.Table)
	if name == "" {
		return nil
	}
	j, err := m.journal(name)
	if err != nil {
		return err
	}
	m.unit = &Unit{Cycles: map[string]int64{name: j.following()}}
	defer func() { m.unit = nil }()
	return cmp.Or(m.noteUnit("SC", out.At), m.record(out), m.noteUnit("CM", out.At))
}
