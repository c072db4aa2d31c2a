package oracle

import (
	"maps"
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// addDerived adds a column for each expression, which the source works out and gives as text.
func (t *table) addDerived() {
	for _, name := range slices.Sorted(maps.Keys(t.Derive)) {
		source := catalog.Column{Name: "*" + name, Type: catalog.Char}
		t.columns = append(t.columns, &column{source: source, mapping: config.Column{Target: name}, expression: t.Derive[name]})
	}
}

// derivedKinds gives the meaning of a derived value by its type in MySQL, unless that is text or an exact number.
var derivedKinds = map[string]kind{
	"date": kindDate, "time": kindTime, "datetime": kindTimestamp, "timestamp": kindTimestamp, "float": kindReal, "double": kindDouble,
}
