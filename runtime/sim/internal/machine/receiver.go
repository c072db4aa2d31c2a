package machine

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// createReceiver is CRTJRNRCV.
func createReceiver(m *Machine, p parameters, _ string) (Outcome, error) {
	name := m.qualify(p["JRNRCV"])
	if slices.Contains(m.Settings.SpareReceivers, name) {
		return Outcome{}, failed("CPF7010", "journal receiver %s already exists", name)
	}
	return Outcome{}, m.setSpare(name, true)
}

func (m *Machine) setSpare(receiver string, spare bool) error {
	return m.Configure(context.Background(), func(s *Settings) { s.SpareReceivers = listed(s.SpareReceivers, receiver, spare) })
}

// createJournalCommand is CRTJRN. Without JRNRCV the first receiver is made too.
func createJournalCommand(m *Machine, p parameters, _ string) (Outcome, error) {
	journal, receiver := m.qualify(p["JRN"]), m.qualify(p["JRNRCV"])
	if p["JRNRCV"] != "" && !slices.Contains(m.Settings.SpareReceivers, receiver) {
		return Outcome{}, failed("CPF9801", "journal receiver %s not found", receiver)
	}
	_, first, _ := strings.Cut(receiver, "/")
	if err := m.createJournal(journal, first); err != nil {
		return Outcome{}, err
	}
	return Outcome{}, cmp.Or(m.setSpare(receiver, false), m.setCache(journal, p["JRNCACHE"]), m.setMinimized(journal, p["MINENTDTA"]))
}

// deleteJournal is DLTJRN. The journal's receivers stay, and cannot be read.
func deleteJournal(m *Machine, p parameters, _ string) (Outcome, error) {
	name := m.qualify(p["JRN"])
	j, err := m.journal(name)
	if err == nil {
		err = m.requireAuthority(j, nil)
	}
	if err != nil {
		return Outcome{}, err
	}
	if slices.ContainsFunc(m.tables(), func(t *Table) bool { return t.Journal == name && !t.Unjournaled }) {
		return Outcome{}, failed("CPF7021", "journal %s cannot be deleted: objects are being journaled", name)
	}
	id := j.receiver >> serialBits
	receivers, err := m.all(context.Background(), "SELECT id, name FROM sim_receiver WHERE id >> ? = ?", named([]Value{int64(serialBits), id}))
	if err != nil {
		return Outcome{}, err
	}
	for _, r := range receivers {
		if err := cmp.Or(m.dropReceiver(r[0].(int64)), m.setSpare(j.library+"/"+r[1].(string), true)); err != nil {
			return Outcome{}, err
		}
	}
	if _, err := m.exec("DELETE FROM sim_journal WHERE id = ?", id); err != nil {
		return Outcome{}, err
	}
	delete(m.journals, name)
	return Outcome{}, m.Configure(context.Background(), func(s *Settings) {
		s.Standby = listed(s.Standby, name, false)
		s.DeleteReceivers = listed(s.DeleteReceivers, name, false)
		s.Cached = listed(s.Cached, name, false)
		delete(s.Bundles, name)
	})
}

// deleteReceivers is DLTJRNRCV. A generic name takes only receivers that belong to no journal.
func deleteReceivers(m *Machine, p parameters, _ string) (Outcome, error) {
	given := m.qualify(p["JRNRCV"])
	kept := slices.DeleteFunc(slices.Clone(m.Settings.SpareReceivers), func(name string) bool { return fits(name, given) })
	switch {
	case len(kept) < len(m.Settings.SpareReceivers):
		return Outcome{}, m.Configure(context.Background(), func(s *Settings) { s.SpareReceivers = kept })
	case strings.HasSuffix(given, "*"):
		return Outcome{}, failed("CPF2125", "no objects deleted")
	}
	return Outcome{}, m.deleteReceiver(given)
}
