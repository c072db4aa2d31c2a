package oracle

import (
	"cmp"
	"context"
	"database/sql"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the machine may have no zone files
)

// columnTypes gives the name of each column's type in a MySQL table, all in lower case.
func columnTypes(ctx context.Context, target *sql.DB, table string) (map[string]string, error) {
	const query = "SELECT COLUMN_NAME, DATA_TYPE FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?"
	types := map[string]string{}
	err := eachRow(ctx, target, query, []any{table}, func(row []sql.NullString) {
		types[strings.ToLower(row[0].String)] = strings.ToLower(row[1].String)
	})
	return types, err
}

// withTargetTypes gives a copy of a table whose columns know their types in MySQL.
func (t *table) withTargetTypes(ctx context.Context, target *sql.DB) (*table, error) {
	types, err := columnTypes(ctx, target, t.Target)
	typed := *t
	typed.columns = nil
	for _, c := range t.columns {
		c := *c
		c.mapping.Zone = cmp.Or(c.mapping.Zone, t.Zone)
		if c.mapping.Lookup == nil {
			c.setType(types[strings.ToLower(c.mapping.Target)])
		}
		typed.columns = append(typed.columns, &c)
	}
	return &typed, cmp.Or(err, typed.applyMasks(ctx, target))
}

func (c *column) setType(name string) {
	c.into = name
	if c.expression != "" {
		c.kind = derivedKinds[name]
	}
	if c.kind == kindText && c.intoNumber() {
		c.kind = kindNumber
	}
}

func (c *column) intoNumber() bool { return strings.HasSuffix(c.into, "int") || c.into == "decimal" }

func (c *column) intoText() bool {
	return strings.HasSuffix(c.into, "char") || strings.HasSuffix(c.into, "text") || c.into == "enum"
}

// isSpelled reports whether an exact number goes to text, where its spelling counts.
func (c *column) isSpelled() bool {
	return c.kind == kindNumber && c.intoText() && c.source.Type != "DECFLOAT"
}

func (c *column) trimmed(value string) string {
	trim := c.mapping.Trim
	if trim == "left" || trim == "both" {
		value = strings.TrimLeft(value, " ")
	}
	if trim == "right" || trim == "both" || c.kind == kindText && (c.into == "char" || c.into == "enum") {
		value = strings.TrimRight(value, " ")
	}
	return value
}

// standsForNull reports whether null_if names a source value.
func (c *column) standsForNull(value string) bool {
	if c.mapping.NullIf == nil {
		return false
	}
	plain := func(s string) string {
		if c.kind == kindText {
			return strings.TrimRight(c.trimmed(s), " ")
		}
		s = strings.Trim(s, " ")
		switch stored := kinds[c.source.Type]; {
		case s == "" && c.mapping.Blank == "zero":
			return "0"
		case stored == kindTime || stored == kindTimestamp:
			// The digits alone, less the zeros at their end, are the same in every spelling.
			return strings.TrimRight(notDigit.ReplaceAllString(s, ""), "0") + "."
		case stored == kindReal || stored == kindDouble:
			return c.cell(s)
		case stored == kindDate || stored == kindText && c.kind == kindBool:
			return s
		}
		return numberCell(s)
	}
	return slices.ContainsFunc(*c.mapping.NullIf, func(v string) bool { return plain(v) == plain(value) })
}

var (
	notDigit    = regexp.MustCompile(`\D`)
	wholeNumber = regexp.MustCompile(`^[-+]?\d+$`)
	plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)$`)
)

// exactNumber gives the cell of a number, or of text that is read as one.
func (c *column) exactNumber(value string) (string, bool) {
	places := c.mapping.Decimals
	if kinds[c.source.Type] == kindText && (!plainNumber.MatchString(value) || places > 0 && !wholeNumber.MatchString(value)) {
		return "", false
	}
	n, ok := new(big.Rat).SetString(numberCell(value))
	if !ok {
		return c.cell(value), true
	}
	for range places {
		n.Quo(n, big.NewRat(10, 1))
	}
	if c.isSpelled() {
		return n.FloatString(places + c.source.Scale), true
	}
	digits, _ := n.FloatPrec()
	return n.FloatString(digits), true
}

// instant gives a date's or a timestamp's cell as seconds since 1970. It tries every
// offset that a zone could have, from the east, so a repeated time is the earlier.
func (c *column) instant(cell string) (string, bool) {
	zone, err := time.LoadLocation(c.mapping.Zone)
	if fixed, notOffset := time.Parse("-07:00", c.mapping.Zone); notOffset == nil {
		_, east := fixed.Zone()
		zone, err = time.FixedZone("", east), nil
	}
	whole, fraction, _ := strings.Cut(cell, ".")
	if len(whole) == len(time.DateOnly) {
		whole += " 00:00:00"
	}
	shown, notTime := time.Parse(time.DateTime, whole)
	if err != nil || notTime != nil {
		return "", false
	}
	for east := 15 * time.Hour; east >= -15*time.Hour; east -= 15 * time.Minute {
		if at := shown.Add(-east); at.In(zone).Format(time.DateTime) == whole {
			return trimFraction(big.NewInt(at.Unix()).String() + "." + fraction), true
		}
	}
	return "", false
}
