package summary

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// mapping is what the table's program will store, so that the summary and "run" judge a change alike.
func (t *table) mapping() ccd.Mapping {
	built := ccd.Table{
		Rules:  t.digest,
		Source: ccd.SourceTable{Library: t.library, Name: t.name},
		Target: ccd.TargetTable{Name: t.target.name, SiteColumn: t.target.siteColumn},
	}
	for _, c := range t.columns {
		built.Source.Columns = append(built.Source.Columns, ccd.Column{Name: c.Name, Key: c.key, Target: c.target})
	}
	for _, name := range t.derived {
		built.Source.Derived = append(built.Source.Derived, ccd.Column{Name: name, Target: name})
	}
	for _, g := range t.also {
		built.Also = append(built.Also, &ccd.Table{Target: ccd.TargetTable{Name: g.name}})
	}
	return built.Mapping()
}

// hasCopy is false for a table with only a history, which has nothing to load or repair.
func (t *table) hasCopy() bool { return !t.target.isHistory() }

// repair says whether the rows that are in MySQL suit the new code, and what makes them.
func repair(was, now *table) []string {
	remapped := was.mapping() != now.mapping()
	var lines []string
	switch {
	case !now.hasCopy():
		return []string{"existing rows need no repair: a history keeps its rows as they were written"}
	case was.pkg != now.pkg && !now.listed:
		lines = append(lines, "the job has a new name, and so is not loaded: run `load`")
	case was.digest == "":
		return []string{"the earlier code does not record its rules, so `run` may miss a change: if the key, a column or a rule has changed, run `verify --repair`"}
	case remapped, was.pkg != now.pkg:
		lines = append(lines, "existing rows need a repair, and `run` does it by itself")
	case mayCoverOthers(was, now):
		return []string{"`run` starts no repair, but the scope may now cover another writer's rows: `verify` calls those extra, and `verify --repair` removes them"}
	default:
		return []string{"existing rows need no repair"}
	}
	if strings.HasPrefix(now.capture, flatFiles) {
		lines = append(lines, "a site with no database cannot be repaired: have CDC refresh the table, which rewrites rows and removes none, then run `load --declare`")
	}
	if slices.ContainsFunc(now.also, func(g target) bool { return g.isHistory() }) {
		lines = append(lines, "its history keeps its rows as they were written")
	}
	return lines
}

// added describes a table that the earlier generation lacks.
func added(t *table, earlier, now map[string]*table, mysql *catalog.Target) []string {
	what, fills := "table", "`load`"
	// A job that has run loads a new listing unasked.
	isKept := func(o *table) bool { return o.hasSourceOf(t) }
	if t.listed && packagesOf(earlier, isKept) != "" {
		what, fills = "listing", "`run`"
	}
	writers := packagesOf(now, t.sharesTargetWith)
	isNew := t.target.ours() && mysql.Table(t.target.name) == nil && packagesOf(earlier, t.sharesTargetWith) == ""
	var line string
	switch {
	case isNew && !t.hasCopy():
		line = fmt.Sprintf("%s added; `setup` creates its MySQL table", what)
	case isNew:
		line = fmt.Sprintf("%s added; `setup` creates its MySQL table, and %s fills it", what, fills)
	default:
		line = fmt.Sprintf("%s added; %s fills its MySQL table", what, fills)
	}
	if writers == "" {
		return []string{line}
	}
	return []string{line, fmt.Sprintf("it writes %s beside %s, and touches only its own rows", t.target.name, writers)}
}

// removed describes a table that the new generation lacks.
func removed(t *table, now map[string]*table) []string {
	line := "table removed; its MySQL table stays as it is, and its change table is no longer pruned"
	if t.listed && listingOf(now, t) != nil {
		line = "listing removed; its MySQL table stays as it is"
	}
	if writers := packagesOf(now, t.sharesTargetWith); writers != "" {
		return []string{line, fmt.Sprintf("its rows stay in %s, beside those of %s, and are no longer kept up to date", t.target.name, writers)}
	}
	return []string{line}
}

func (t *table) sharesTargetWith(other *table) bool {
	return other.pkg != t.pkg && strings.EqualFold(other.target.name, t.target.name)
}

// packagesOf lists the tables that pass a test.
func packagesOf(tables map[string]*table, test func(*table) bool) string {
	packages := slices.DeleteFunc(slices.Sorted(maps.Keys(tables)), func(pkg string) bool { return !test(tables[pkg]) })
	return strings.Join(packages, ", ")
}
