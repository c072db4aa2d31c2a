package scaffold

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
)

const maxMySQLName = 64

// usable makes a name that MySQL and ccdgen allow. Most are that already.
func usable(name string) string {
	if strings.HasPrefix(name, "ccdgen_") {
		name = "source_" + name
	}
	if runes := []rune(name); len(runes) > maxMySQLName {
		return fmt.Sprintf("%s_%08x", string(runes[:maxMySQLName-9]), crc32.ChecksumIEEE([]byte(name)))
	}
	return name
}

// names is a set of names that are taken.
type names map[string]bool

// claim takes name and gives "", or takes and gives a name with the prefix if name is taken.
func (taken names) claim(name, prefix string) string {
	return taken.claimAs(name, prefix, func(name string) string { return name })
}

// claimInMySQL is claim for a name in lower case, which also gives way if MySQL cannot use it.
func (taken names) claimInMySQL(name, prefix string) string {
	return taken.claimAs(name, prefix, usable)
}

func (taken names) claimAs(name, prefix string, form func(string) string) string {
	free := form(name)
	if taken[free] {
		free = form(prefix + "_" + name)
	}
	for n := 2; taken[free]; n++ {
		free = form(prefix + "_" + name + "_" + strconv.Itoa(n))
	}
	taken[free] = true
	if free == name {
		return ""
	}
	return free
}

// renameClashes moves a column out of the way of the site's, or of an earlier
// one whose name differs only in case, and shortens a name that is too long.
func (t *table) renameClashes(site string) {
	targets := names{strings.ToLower(site): true}
	var clashes []string
	for _, c := range t.Columns {
		name := strings.ToLower(c.Name)
		if targets[name] || len([]rune(name)) > maxMySQLName {
			clashes = append(clashes, c.Name)
		}
		targets[name] = true
	}
	for _, name := range clashes {
		t.Renamed = append(t.Renamed, rename{Column: name, Target: targets.claimInMySQL(strings.ToLower(name), "source")})
	}
}

// renameAuditColumns moves the change table's own columns out of the way of source columns of their names.
func (t *table) renameAuditColumns(noSequence bool) {
	other := func(usual string) string {
		if t.Column(usual) == nil {
			return ""
		}
		return strings.ToUpper(t.freeColumn(strings.ToLower(usual), ""))
	}
	t.Timestamp, t.EntryType = other("AUD_TS"), other("AUD_ENTTYP")
	t.AuditNumber, t.AuditMember = other("AUD_RRN"), other("AUD_MEMBER")
	if !noSequence {
		t.Sequence = other("AUD_SEQ")
	}
}

// freeColumn gives a name for a MySQL column that the source does not have.
func (t *table) freeColumn(wanted, site string) string {
	taken := names{strings.ToLower(site): true}
	for _, c := range t.Columns {
		taken[strings.ToLower(c.Name)], taken[strings.ToLower(c.SystemName)] = true, true
	}
	free := wanted
	for n := 2; taken[free]; n++ {
		free = wanted + "_" + strconv.Itoa(n)
	}
	return free
}
