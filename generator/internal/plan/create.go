package plan

import (
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// The limits of MySQL and InnoDB, for 16 KiB pages and the DYNAMIC row format.
const (
	maxMySQLColumns = 1017
	maxKeyColumns   = 16
	maxKeyBytes     = 3072
	maxRowBytes     = 65535
	// maxPageBytes is what InnoDB keeps of a row in its page, less the row's header.
	maxPageBytes = 8126 - 32
	// offPageBytes is the most that stays in the page of a column that can leave it.
	offPageBytes = 41
)

// planCreate lays out a table that does not exist yet.
func (t *Table) planCreate() {
	g := t.Target
	g.Key = t.wantedKey()
	g.Unique = []catalog.UniqueIndex{{Name: "PRIMARY", Columns: namesOf(g.Key)}}

	keyBytes := 0
	for _, c := range g.Key {
		keyBytes += c.dataBytes()
	}
	if keyBytes > maxKeyBytes || len(g.Key) > maxKeyColumns {
		t.refuse("", "its key would take %d bytes in %d columns, and MySQL's limits are %d and %d; name a shorter one with key: [...]",
			keyBytes, len(g.Key), maxKeyBytes, maxKeyColumns)
		return
	}
	switch {
	case len(g.Columns) > maxMySQLColumns:
		t.refuse("", "would have %d columns in MySQL, whose limit is %d; exclude some", len(g.Columns), maxMySQLColumns)
	case !g.fitRow():
		t.refuse("", "a full row of its %d columns would pass InnoDB's limit of 8,126 bytes in a page, even with its text in TEXT columns; exclude some, or create %s yourself and run \"ccdgen introspect --target DSN\"",
			len(g.Columns), g.Name)
	}
}

// canCreateAgain reports whether create.sql would serve in place of a table that setup once
// made, so that a snapshot of one database does not keep setup from making it in the next.
// What the user has added to the table since is the user's to add again.
func (t *Table) canCreateAgain() bool {
	g := t.Target
	foreign := func(c *TargetColumn) bool {
		return c.AutoIncrement || c.Collation != "" && c.Collation != exactCollation
	}
	return g.Key != nil && g.Unique[g.keyIndex].Name == "PRIMARY" && g.scope == "" && !slices.ContainsFunc(g.Columns, foreign)
}

// fitRow shrinks a row to MySQL's limit and to InnoDB's, and reports whether it is within both.
func (g *Target) fitRow() bool {
	return g.shrink((*TargetColumn).rowBytes, maxRowBytes) && g.shrink((*TargetColumn).pageBytes, maxPageBytes)
}

// shrink turns the widest strings outside the key into TEXT or BLOB, until a
// row is within a limit by the given measure. It reports whether it is.
func (g *Target) shrink(bytes func(*TargetColumn) int, limit int) bool {
	total := (len(g.Columns) + 7) / 8 // a bit for each NULL
	for _, c := range g.Columns {
		total += bytes(c)
	}
	for _, c := range slices.SortedStableFunc(slices.Values(g.Columns), func(a, b *TargetColumn) int { return bytes(b) - bytes(a) }) {
		s := c.source
		if total <= limit || s == nil || s.Key > 0 || s.kind != textKind && s.kind != bytesKind {
			continue
		}
		lob := *c
		lob.Type = s.mysqlLOB()
		lob.parsed = parseMySQLType(lob.Type)
		if saved := bytes(c) - bytes(&lob); saved > 0 {
			*c, total = lob, total-saved
		}
	}
	return total <= limit
}

// dataBytes is the most bytes of a value, in the types that we create.
func (c *TargetColumn) dataBytes() int {
	packed := func(digits int) int { return digits/9*4 + (digits%9+1)/2 }
	switch m := c.parsed; m.name {
	case "char", "varchar":
		return 4 * m.size
	case "binary", "varbinary":
		return m.size
	case "decimal":
		return packed(m.size-m.scale) + packed(m.scale)
	case "date", "time":
		return 3
	case "float", "timestamp":
		return 4
	case "double", "datetime":
		return 8
	default:
		return mysqlIntegerBits[m.name]/8 + mysqlTextBytes[m.name] + mysqlBlobBytes[m.name]
	}
}

func (c *TargetColumn) isLOB() bool {
	return mysqlTextBytes[c.parsed.name]+mysqlBlobBytes[c.parsed.name] > 0
}

func (c *TargetColumn) varies() bool {
	return c.isLOB() || c.parsed.isChar() || c.parsed.name == "varbinary"
}

// rowBytes is what the column counts towards MySQL's limit on a row.
func (c *TargetColumn) rowBytes() int {
	switch {
	case c.isLOB():
		return 12
	case c.varies():
		return c.dataBytes() + 2
	}
	return c.dataBytes()
}

// pageBytes is the most that the column takes of an InnoDB page. Only a column
// that can be longer than 255 bytes, and is not in the key, can leave it.
func (c *TargetColumn) pageBytes() int {
	switch {
	case !c.varies():
		return c.dataBytes()
	case c.dataBytes() <= maxMySQLFixed:
		return c.dataBytes() + 1
	case c.source == nil || c.source.Key > 0:
		return c.dataBytes() + 2
	}
	return offPageBytes
}
