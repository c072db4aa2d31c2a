package drawn

import (
	"cmp"
	"fmt"
	"strings"
)

// refusedQty is what the CHECK of a shop's table refuses.
const refusedQty = "666"

// columns gives those of every source table, in order.
func (p *project) columns() []string {
	columns := []string{"KIND", "CODE", "BIN", "REF", "QTY", "AMT", "DUE", "FLAG"}
	if p.isShop {
		columns = append(columns, "TXT", "SEEN")
	}
	return columns
}

func lower(name string) string { return strings.ToLower(name) }

func list(items []string) string { return strings.Join(items, ", ") }

func notNull(unless bool) string {
	if unless {
		return ""
	}
	return " NOT NULL"
}

// codeColumns declares the columns that are spelled alike on both sides.
func (p *project) codeColumns(t *table) string {
	return fmt.Sprintf("KIND SMALLINT NOT NULL, CODE %[1]s NOT NULL, BIN %[1]s%[2]s, REF %[1]s%[3]s, QTY INTEGER", p.code.source, notNull(t.nullBin), notNull(t.nullRef))
}

// sourceDDL is store.sql.
func (p *project) sourceDDL() string {
	var text strings.Builder
	for _, t := range p.tables {
		parts := []string{p.codeColumns(t), "AMT " + t.amountType + " NOT NULL, DUE NUMERIC(6, 0) NOT NULL, FLAG CHAR(1) NOT NULL"}
		if p.isShop {
			parts = append(parts, "TXT CHAR(5), SEEN TIMESTAMP")
		}
		if t.primary != nil {
			parts = append(parts, "PRIMARY KEY ("+list(t.primary)+")")
		}
		if t.uniqueBin {
			parts = append(parts, "UNIQUE (BIN)")
		}
		fmt.Fprintf(&text, "CREATE TABLE APPLIB.%s (\n  %s);\n", t.name, strings.Join(parts, ",\n  "))
	}
	return text.String()
}

// shopDDL makes the tables that MySQL has before setup. It may be empty.
func (p *project) shopDDL() string {
	if p.isShop {
		return p.shopTablesDDL()
	}
	var tables, keys strings.Builder
	for _, t := range p.tables {
		if !t.own {
			continue
		}
		name := t.mappings[0].target
		parts := []string{"site_id INT NOT NULL, " + lower(p.codeColumns(t)), "amt DECIMAL(5, 2), due DATE, flag BOOLEAN NOT NULL"}
		if t.ownColumn {
			parts = append(parts, "note INT")
		}
		parts = append(parts, "PRIMARY KEY (site_id, "+lower(list(t.identity()))+")")
		if t.uniqueBin {
			parts = append(parts, "UNIQUE KEY bin (site_id, bin)")
		}
		if t.checked {
			parts = append(parts, "CHECK (qty <> "+refusedQty+")")
		}
		fmt.Fprintf(&tables, "CREATE TABLE %s (\n  %s\n) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;\n", name, strings.Join(parts, ",\n  "))
		if t.parent != nil {
			fmt.Fprintf(&keys, "ALTER TABLE %[1]s ADD CONSTRAINT %[1]s_ref FOREIGN KEY (site_id, ref) REFERENCES %s (site_id, %s);\n",
				name, t.parent.mappings[0].target, lower(t.parentColumn))
		}
	}
	return tables.String() + keys.String()
}

// config is ccdgen.yaml, before or after its change.
func (p *project) config(version int) string {
	text := "version: 1\ngroups:\n  - name: store\n    library: APPLIB\n    ddl: [store.sql]\n" +
		"    site_column: {name: site_id, type: INT}\n    capture: " + p.capture + "\n    tables:\n"
	for _, t := range p.listings() {
		text += "      - " + p.entry(t, version) + "\n"
	}
	return text
}

func (p *project) entry(t *table, version int) string {
	m := t.mappings[version]
	parts := []string{"name: " + t.name, "target: " + m.target}
	if m.key != nil {
		parts = append(parts, "key: ["+list(m.key)+"]")
	}
	if m.filter != "" {
		parts = append(parts, fmt.Sprintf("filter: %q", m.filter))
	}
	if p.isShop {
		parts = append(parts, p.shopSettings(t, m)...)
	}
	return "{" + list(parts) + ", columns: {" + list(p.columnRules(t, m)) + "}}"
}

func (p *project) columnRules(t *table, m mapping) (entries []string) {
	rules := map[string][]string{}
	add := func(column, rule string) {
		if rule != "" {
			rules[column] = append(rules[column], rule)
		}
	}
	add("DUE", "date: "+m.date)
	add("FLAG", "flag: "+m.flag)
	if m.blank != "" {
		add("AMT", fmt.Sprintf("blank: %q", m.blank))
	}
	if p.isShop {
		p.addShopRules(t, m, add)
	}
	for _, column := range p.columns() {
		if rules[column] != nil {
			entries = append(entries, column+": {"+list(rules[column])+"}")
		}
	}
	return entries
}

// inside is the condition that the replicated rows meet.
func (t *table) inside(version int) string {
	return "(" + cmp.Or(t.mappings[version].filter, "1 = 1") + ")"
}

// String gives all of the project's inputs.
func (p *project) String() string {
	text := "-- The source\n" + p.sourceDDL() + "-- MySQL\n" + p.shopDDL() + "-- ccdgen.yaml\n" + p.config(0)
	for _, t := range p.listings() {
		if p.entry(t, 0) != p.entry(t, 1) {
			text += "-- The change of config\n      - " + p.entry(t, 1) + "\n"
		}
	}
	return text
}
