package machine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// temp is the QTEMP of a session's own job. Its aliases never reach the site's file. Its
// files are in the catalog, in a library that no other session can name. A named job
// outlasts the session, so all of its QTEMP is in the catalog.
type temp struct {
	library string // empty until it holds a file
	aliases []dialect.Alias
	encoded string // aliases, as Options.TempAliases
}

func (m *Machine) inNamedJob() bool { return m.options.Operator && m.options.Job != Operator }

// jobOptions gives the options with the job's QTEMP. They are part of a cached translation's key.
func (m *Machine) jobOptions() Options {
	o := m.options
	if m.inNamedJob() {
		o.TempLibrary = dialect.PrivateLibrary(o.Job)
	} else {
		o.TempLibrary, o.TempAliases = m.temp.library, m.temp.encoded
	}
	return o
}

// claimTemp gives the library for the job's files in QTEMP.
func (m *Machine) claimTemp() string {
	if m.jobOptions().TempLibrary == "" {
		m.temp.library = dialect.PrivateLibrary(rand.Text()[:10])
	}
	return m.jobOptions().TempLibrary
}

// IsTempAlias reports whether a statement changes only the session's own aliases, and so needs no transaction.
func (m *Machine) IsTempAlias(s *Statement) bool {
	return (s.Kind == dialect.CreateAlias || s.Kind == dialect.DropAlias) && dialect.IsPrivate(s.Alias.Library) && !m.inNamedJob()
}

// defineAlias creates, replaces or drops an alias.
func (m *Machine) defineAlias(s *Statement) error {
	a := s.Alias
	changed := func(aliases []dialect.Alias) []dialect.Alias {
		aliases = slices.DeleteFunc(slices.Clone(aliases), func(o dialect.Alias) bool { return o.Library == a.Library && o.Name == a.Name })
		if s.Kind == dialect.CreateAlias {
			aliases = append(aliases, a)
		}
		return aliases
	}
	if !m.IsTempAlias(s) {
		c := *m.schema.catalog
		c.Tables, c.Aliases = m.tables(), changed(c.Aliases)
		return m.saveCatalog(c)
	}
	a.Library = dialect.Temp
	m.temp.aliases = changed(m.temp.aliases)
	encoded, err := json.Marshal(m.temp.aliases)
	m.temp.encoded = string(encoded)
	return err
}

// EmptyTemp empties the QTEMP of the session's own job.
func (m *Machine) EmptyTemp() error {
	own := m.temp.library
	m.temp = temp{}
	if own == "" {
		return nil
	}
	return m.Write(context.Background(), func() error {
		return m.dropLibraries(func(library string) bool { return library == own })
	})
}

// dropLibraries drops the files and the aliases of some libraries.
func (m *Machine) dropLibraries(gone func(library string) bool) error {
	files := slices.DeleteFunc(m.tables(), func(t *Table) bool { return !gone(t.Library) })
	if err := m.define(dialect.Definition{Dropped: files}, m.Now()); err != nil {
		return err
	}
	c := *m.schema.catalog
	c.Tables = m.tables()
	c.Aliases = slices.DeleteFunc(slices.Clone(c.Aliases), func(a dialect.Alias) bool { return gone(a.Library) })
	if len(c.Aliases) == len(m.schema.catalog.Aliases) {
		return nil
	}
	return m.saveCatalog(c)
}
