package oracle

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// addDerived adds a column for each expression, which the source works out and gives as text.
func (t *table) addDerived() {
	for _, name := range slices.Sorted(maps.Keys(t.Derive)) {
		source := catalog.Column{Name: "*" + name, Type: catalog.Char}
		c := &column{source: source, mapping: config.Column{Target: name}, expression: t.Derive[name]}
		c.date, c.time = t.legacyTimestamp(c.expression)
		t.columns = append(t.columns, c)
	}
}

var timestampOfColumns = regexp.MustCompile(`(?i)^TIMESTAMP\((\w+), *(\w+)\)$`)

// legacyTimestamp gives the columns of an expression that is TIMESTAMP(date, time), if the config
// has a layout for each. Db2 knows no layouts, so the oracle works that one out itself.
func (t *table) legacyTimestamp(expression string) (date, time *column) {
	names := timestampOfColumns.FindStringSubmatch(strings.ToUpper(expression))
	if names == nil || t.Columns[names[1]].Date == "" || t.Columns[names[2]].Time == "" {
		return nil, nil
	}
	for _, c := range t.source.Columns {
		switch {
		case isNamed(c, names[1]):
			date = &column{source: c, mapping: t.Columns[names[1]], kind: kindDate}
		case isNamed(c, names[2]):
			time = &column{source: c, mapping: t.Columns[names[2]], kind: kindTime}
		}
	}
	return date, time
}

func (c *column) derivedExpression() string {
	if c.date != nil {
		return c.date.sourceExpression("") + " || '/' || " + c.time.sourceExpression("")
	}
	return "CAST(" + c.expression + " AS VARCHAR(1000))"
}

// joinedTimestamp gives the cell of a legacy date and time, as derivedExpression selects them.
func (c *column) joinedTimestamp(value string) (string, bool) {
	dateDigits, timeDigits, _ := strings.Cut(value, "/")
	date, isDate := c.date.expect(dateDigits)
	time, isTime := c.time.expect(timeDigits)
	switch {
	case date == null || time == null:
		return null, true
	case !isDate || !isTime:
		return "", false
	}
	return timestamp(date + "-" + strings.ReplaceAll(time, ":", "."))
}

// derivedKinds gives the meaning of a derived value by its type in MySQL, unless that is text or an exact number.
var derivedKinds = map[string]kind{
	"date": kindDate, "time": kindTime, "datetime": kindTimestamp, "timestamp": kindTimestamp, "float": kindReal, "double": kindDouble,
}
