package machine

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"
)

const (
	// bundleEntries is how many entries fill a journal's cache.
	bundleEntries    = 256
	defaultCacheWait = 30
	longestCacheWait = 600
)

// Bundle is the entries in a journal's cache. The receiver counts them, and no read returns them.
type Bundle struct {
	// First is the sequence number of the oldest.
	First int64
	// Until is when they are written out. It is real time, since a site's clock can be stopped.
	Until time.Time
}

// bundle gives what a journal's cache holds, if anything.
func (m *Machine) bundle(journal string) (Bundle, bool) {
	b := m.Settings.Bundles[journal]
	return b, time.Now().Before(b.Until)
}

// cache takes a journal's newest entry. The end of a transaction, an entry about
// the journal itself and a full bundle write the cache out.
func (m *Machine) cache(journal string, e entry, sequence int64) error {
	if !slices.Contains(m.Settings.Cached, journal) {
		return nil
	}
	b, held := m.bundle(journal)
	forces := e.code == "J" || e.code == "C" && (e.kind == "CM" || e.kind == "RB")
	switch {
	case held && (forces || sequence-b.First >= bundleEntries):
		return m.Configure(context.Background(), func(s *Settings) { delete(s.Bundles, journal) })
	case held || forces:
		return nil
	}
	return m.Configure(context.Background(), func(s *Settings) {
		if s.Bundles == nil {
			s.Bundles = map[string]Bundle{}
		}
		wait := time.Duration(cmp.Or(s.CacheWait, defaultCacheWait)) * time.Second
		s.Bundles[journal] = Bundle{First: sequence, Until: time.Now().Add(wait)}
	})
}

// setCache takes the value of JRNCACHE, which may be empty.
func (m *Machine) setCache(journal, option string) error {
	if option == "" {
		return nil
	}
	return m.Configure(context.Background(), func(s *Settings) {
		s.Cached = listed(s.Cached, journal, option == "*YES")
		if option == "*NO" {
			delete(s.Bundles, journal)
		}
	})
}

// changeCacheWait is CHGJRNA. Entries that are in a cache already keep their time.
func changeCacheWait(m *Machine, p parameters, _ string) (Outcome, error) {
	seconds, err := strconv.Atoi(p["CACHEWAIT"])
	if p["CACHEWAIT"] == "*SYSDFT" {
		seconds, err = defaultCacheWait, nil
	}
	if err != nil || seconds < 1 || seconds > longestCacheWait {
		return Outcome{}, failed("CPF0006", "CACHEWAIT takes 1 to %d seconds, or *SYSDFT", longestCacheWait)
	}
	return Outcome{}, m.Configure(context.Background(), func(s *Settings) { s.CacheWait = seconds })
}
