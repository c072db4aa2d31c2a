package rig

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
)

// Deploy is a deploy.yaml.
type Deploy struct {
	// Target is MySQL's DSN.
	Target string
	// Settings are further lines. They may list the sites, if Entries does not.
	Settings string
	Entries  []Entry
	// Paced leaves journal_interval at its default. Otherwise no read of a journal waits.
	Paced bool
}

// Entry is a site of a deploy.yaml.
type Entry struct {
	ID, Group, Source string
	// More holds further keys, such as "password_file: x".
	More string
}

// List adds a site, or replaces the one that has the id.
func (d *Deploy) List(id, group, source, more string) {
	entry := Entry{id, group, source, more}
	if at := slices.IndexFunc(d.Entries, func(e Entry) bool { return e.ID == id }); at >= 0 {
		d.Entries[at] = entry
		return
	}
	d.Entries = append(d.Entries, entry)
}

// Save replaces the file in one step, since an earlier command may be reading it.
func (d *Deploy) Save(path string) error {
	text := fmt.Appendf(nil, "target: %q\n%s\n", d.Target, d.Settings)
	if !d.Paced {
		text = append(text, "journal_interval: 0s\n"...)
	}
	if len(d.Entries) > 0 {
		text = append(text, "sites:\n"...)
	}
	for _, e := range d.Entries {
		text = fmt.Appendf(text, "  - {id: %q, group: %s, source: %q, %s}\n", e.ID, e.Group, e.Source, e.More)
	}
	draft := path + "." + rand.Text()
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
