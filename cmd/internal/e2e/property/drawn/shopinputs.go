package drawn

import (
	"fmt"
	"slices"
	"strings"
)

// The shop fills the table kinds itself, with other ids for each site. Our site's lateKind is missing until a remedy asks for it.
const (
	kindsDDL = `CREATE TABLE kinds (
  id SMALLINT NOT NULL PRIMARY KEY, shop_no INT NOT NULL, sort VARCHAR(8) NOT NULL, code SMALLINT NOT NULL,
  UNIQUE KEY code (shop_no, sort, code));
INSERT INTO kinds VALUES (12, ` + ourSite + `, 'item', 1), (11, ` + ourSite + `, 'item', 2), (14, ` + ourSite + `, 'other', 3),
  (21, ` + otherSite + `, 'item', 1), (22, ` + otherSite + `, 'item', 2), (23, ` + otherSite + `, 'item', 3);
`
	addLateKind    = "INSERT INTO kinds VALUES (13, " + ourSite + ", 'item', 3) ON DUPLICATE KEY UPDATE id = id"
	removeLateKind = "DELETE FROM kinds WHERE id = 13"
)

// targetOf names the MySQL column of a source column that can be in a key.
func (p *project) targetOf(t *table, column string) string {
	if column == "KIND" && p.missingKind != "" || column == "REF" && t.parent != nil {
		return lower(column) + "_id"
	}
	return lower(column)
}

// keyOf names the MySQL columns that tell a listing's rows apart at one site.
func (p *project) keyOf(t *table) (key []string) {
	for _, column := range t.identity() {
		if column != "KIND" || !t.hidesKind {
			key = append(key, p.targetOf(t, column))
		}
	}
	return key
}

// shopTablesDDL makes the tables of a shop project. Their collation ignores case.
func (p *project) shopTablesDDL() string {
	var tables, keys strings.Builder
	if p.missingKind != "" {
		tables.WriteString(kindsDDL)
	}
	var made []string
	for _, t := range p.listings() {
		name := t.mappings[0].target
		if !t.own || slices.Contains(made, name) {
			continue
		}
		made = append(made, name)
		parts := slices.Concat(p.shopColumns(t), p.shopKeys(t))
		fmt.Fprintf(&tables, "CREATE TABLE %s (\n  %s\n) CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci;\n", name, strings.Join(parts, ",\n  "))
		if !t.foreignKey {
			continue
		}
		parent := name // of a table with two writers
		if t.parent != nil {
			parent = t.parent.mappings[0].target
		}
		fmt.Fprintf(&keys, "ALTER TABLE %[1]s ADD CONSTRAINT %[1]s_ref FOREIGN KEY (ref_id) REFERENCES %s (id);\n", name, parent)
	}
	return tables.String() + keys.String()
}

func (p *project) shopColumns(t *table) (parts []string) {
	add := func(wanted bool, declaration string) {
		if wanted {
			parts = append(parts, declaration)
		}
	}
	// The waiver is for the key. Another unique column needs an exact collation.
	exact := p.code.mysql
	if p.code.blind {
		exact += exactCollation
	}
	if p.hashesBin {
		exact = "CHAR(64)" + exactCollation
	}
	add(t.surrogate, "id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY")
	add(true, "site_id INT NOT NULL")
	add(t.origin != "", "origin VARCHAR(8) NOT NULL")
	add(t.scoped, "owner VARCHAR(8) NOT NULL DEFAULT 'shop'")
	add(!t.hidesKind, p.targetOf(t, "KIND")+" SMALLINT"+notNull(p.missingKind == "null"))
	add(true, "code "+p.code.mysql+" NOT NULL, bin "+exact+notNull(t.nullBin))
	add(t.parent == nil || p.hasTwoWriters(), "ref "+p.code.mysql+notNull(t.nullRef))
	add(t.parent != nil || p.hasTwoWriters(), "ref_id BIGINT UNSIGNED"+notNull(t.nullRef))
	add(true, "qty "+t.qty.mysql+", amt DECIMAL(5, 2), due "+t.due.mysql+", flag TINYINT(1) NOT NULL, seen "+t.seen.mysql)
	add(t.text.mysql != "", "txt "+t.text.mysql)
	add(t.derived.mysql != "", "derived "+t.derived.mysql)
	add(t.ownColumn, "note INT")
	add(t.stampType != "", "created_at "+t.stampType+", updated_at "+t.stampType)
	return append(parts, t.deleted.columns...)
}

func (p *project) hasTwoWriters() bool {
	return p.tables[0].mappings[0].target == p.tables[1].mappings[0].target
}

func (p *project) shopKeys(t *table) []string {
	within := "site_id, "
	if t.origin != "" {
		within += "origin, "
	}
	kind := "PRIMARY KEY"
	if t.surrogate {
		kind = "UNIQUE KEY code"
	}
	keys := []string{kind + " (" + within + list(p.keyOf(t)) + ")"}
	if t.uniqueBin {
		keys = append(keys, "UNIQUE KEY bin ("+within+"bin)")
	}
	if t.derived.unique {
		keys = append(keys, "UNIQUE KEY derived ("+within+"derived)")
	}
	if t.checked {
		keys = append(keys, "CHECK (qty <> "+refusedQty+")")
	}
	return keys
}

// shopSettings gives a listing's keys in ccdgen.yaml, beyond those of a plain table and its columns.
func (p *project) shopSettings(t *table, m mapping) (parts []string) {
	add := func(wanted bool, setting string) {
		if wanted {
			parts = append(parts, setting)
		}
	}
	var excluded, constants []string
	if t.text.mysql == "" {
		excluded = append(excluded, "TXT")
	}
	if t.hidesKind {
		excluded = append(excluded, "KIND")
	}
	if t.origin != "" {
		constants = append(constants, "origin: "+t.origin)
	}
	if t.scoped {
		constants = append(constants, "owner: erp")
	}
	if t.deleted.constant != "" {
		constants = append(constants, t.deleted.constant)
	}
	add(t.first != nil, "package: "+t.job())
	add(true, "zone: "+zone)
	add(p.code.blind, "waive: [collation]")
	add(excluded != nil, "exclude: ["+list(excluded)+"]")
	add(constants != nil, "constants: {"+list(constants)+"}")
	add(t.scoped, `scope: "owner = 'erp'"`)
	add(t.derived.mysql != "", fmt.Sprintf("derive: {derived: %q}", t.derived.expressions[m.expression]))
	add(t.stampType != "", "stamps: {created: created_at, updated: updated_at}")
	add(t.deleted.rule != "", "on_delete: "+t.deleted.rule)
	return parts
}

// addShopRules adds to the rules of a listing's columns.
func (p *project) addShopRules(t *table, m mapping, add func(column, rule string)) {
	for _, column := range []string{"CODE", "BIN", "REF"} {
		add(column, p.code.rule)
	}
	if p.hashesBin {
		add("BIN", "mask: hash")
	}
	add("QTY", t.qty.rule)
	add("DUE", t.due.rule)
	if t.text.mysql != "" {
		add("TXT", t.text.rule)
	}
	if p.missingKind != "" {
		add("KIND", "target: kind_id, lookup: {table: kinds, by: code, site: shop_no, where: {sort: item}, missing: "+p.missingKind+"}")
	}
	if t.parent == nil {
		return
	}
	by := lower(t.parentColumn)
	if t.byKind {
		by = fmt.Sprintf("{%s: REF, %s: KIND}", by, p.targetOf(t.parent, "KIND"))
	}
	lookup := []string{"table: " + t.parent.mappings[0].target, "by: " + by}
	if t.parent.origin != "" {
		lookup = append(lookup, "where: {origin: "+t.parent.origin+"}")
	}
	if m.orNull {
		lookup = append(lookup, "missing: null")
	}
	add("REF", "target: ref_id, lookup: {"+list(lookup)+"}")
}
