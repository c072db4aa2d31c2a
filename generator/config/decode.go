package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ccdgen/ccdgen/runtime/configfile"
)

// loader decodes by itself, where the YAML library would stop at a duplicate,
// read CCSID 037 as octal, and forget where each value stood.
type loader struct {
	lines    map[any]int // by pointer to each value that the file gave
	problems []problem
	values   int
}

type problem struct {
	line int
	text string
}

func (l *loader) failf(line int, format string, args ...any) {
	if len(l.problems) < maxProblems {
		l.problems = append(l.problems, problem{line, fmt.Sprintf(format, args...)})
	}
}

// shortForm gives the field that a plain string stands for.
var shortForm = map[reflect.Type]string{
	reflect.TypeFor[Column]():     "Target",
	reflect.TypeFor[Mask]():       "Kind",
	reflect.TypeFor[Output]():     "Target",
	reflect.TypeFor[Table]():      "Name",
	reflect.TypeFor[SiteColumn](): "Name",
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// decode stores n in v, which is addressable. Messages call the value what.
func (l *loader) decode(n *yaml.Node, v reflect.Value, what string) {
	if l.values++; l.values > maxValues {
		return
	}
	l.lines[v.Addr().Interface()] = n.Line
	n = resolve(n)
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		l.decode(n, v.Elem(), what)
	case reflect.Struct:
		l.decodeStruct(n, v, what)
	case reflect.Map:
		l.decodeMap(n, v, what)
	case reflect.Slice:
		items := n.Content
		if n.Kind == yaml.MappingNode {
			l.failf(n.Line, "%s must be a list; start each item with \"- \"", what)
			return
		}
		if n.Kind == yaml.ScalarNode {
			items = []*yaml.Node{n}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			l.decode(item, v.Index(i), "an item of "+what)
		}
	case reflect.Int:
		i, isWhole := configfile.WholeNumber(n.Value)
		if !isWhole || i < 0 {
			l.failf(n.Line, "%s must be a whole number", what)
			return
		}
		v.SetInt(int64(i))
	case reflect.Bool:
		if n.Decode(v.Addr().Interface()) != nil {
			l.failf(n.Line, "%s must be true or false", what)
		}
	default:
		if n.Kind != yaml.ScalarNode {
			l.failf(n.Line, "%s must be one text; put it in quotes if it holds brackets, braces or a colon", what)
			return
		}
		v.SetString(n.Value)
	}
}

func (l *loader) decodeStruct(n *yaml.Node, v reflect.Value, what string) {
	if field, ok := shortForm[v.Type()]; ok && n.Kind == yaml.ScalarNode {
		l.decode(n, v.FieldByName(field), what)
		return
	}
	fields := map[string]reflect.Value{}
	var keys []string
	for f, value := range v.Fields() {
		if key := f.Tag.Get("yaml"); key != "-" {
			fields[key] = value
			keys = append(keys, key)
		}
	}
	for _, e := range l.entries(n, what, 0) {
		key := e.key.Value
		field, ok := fields[key]
		switch {
		case !ok:
			advice, misspelt := configfile.UnknownKey(e.key, e.value, keys)
			if misspelt {
				advice += " (valid here: " + strings.Join(keys, ", ") + ")"
			}
			l.failf(e.key.Line, "%s", advice)
		case !isEmpty(e.value, field.Kind()):
			l.decode(e.value, field, key)
		case neverEmpty[key] != "":
			l.failf(e.key.Line, "%s has no value; %s", key, neverEmpty[key])
		}
	}
}

// neverEmpty gives the remedy for each key whose null reads like a value, though YAML takes it for none.
var neverEmpty = map[string]string{
	"mask":    "write hash, {last: 4} or {constant: x}, or exclude the column to send MySQL nothing",
	"null_if": "write '' for blanks, or 'NULL' for that word",
}

// neverNull gives the remedy for each map in which a null may be meant as SQL's.
var neverNull = map[string]string{
	"where": "; a lookup cannot test for NULL, and has to find deleted rows too, so take it out of where",
	"set":   "; on_delete cannot write NULL, so take it out of set, and mark the row by a stamp or by another value",
}

// isEmpty tells a key with no value from the word null where text is wanted,
// as in "blank: null".
func isEmpty(n *yaml.Node, want reflect.Kind) bool {
	n = resolve(n)
	return isNull(n) && (want != reflect.String || !strings.EqualFold(n.Value, "null"))
}

// mapKey locates a map's entry, whose value has no lasting address.
type mapKey struct {
	in  any
	key string
}

func (l *loader) decodeMap(n *yaml.Node, v reflect.Value, what string) {
	if what == "by" && n.Kind == yaml.ScalarNode {
		v.Set(reflect.ValueOf(map[string]string{n.Value: ""}))
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, e := range l.entries(n, what, 0) {
		if isNull(resolve(e.value)) {
			l.failf(e.key.Line, "%s in %s has no value%s", e.key.Value, what, neverNull[what])
			continue
		}
		item := reflect.New(v.Type().Elem()).Elem()
		l.decode(e.value, item, e.key.Value)
		v.SetMapIndex(reflect.ValueOf(e.key.Value), item)
		l.lines[mapKey{v.Addr().Interface(), e.key.Value}] = e.key.Line
	}
}

type entry struct{ key, value *yaml.Node }

// entries lists a mapping's keys once each, with those that << merges in.
func (l *loader) entries(n *yaml.Node, what string, depth int) []entry {
	const maxMergeDepth = 16
	if n.Kind != yaml.MappingNode {
		l.failf(n.Line, "%s must hold \"key: value\" lines", what)
		return nil
	}
	if l.values += len(n.Content) / 2; l.values > maxValues {
		return nil
	}
	var own, merged []entry
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := resolve(pair[0]), pair[1]
		switch first, twice := seen[key.Value]; {
		case key.ShortTag() == "!!merge" && depth == maxMergeDepth:
			l.failf(key.Line, "<< is nested more than %d deep", maxMergeDepth)
		case key.ShortTag() == "!!merge":
			sources := []*yaml.Node{value}
			if value.Kind == yaml.SequenceNode {
				sources = value.Content
			}
			for _, s := range sources {
				merged = append(merged, l.entries(resolve(s), "<<", depth+1)...)
			}
		case twice && configfile.HasNoValue(value): // it may be part of a password
			l.failf(key.Line, "this key is given twice; the first is on line %d", first)
		case twice:
			l.failf(key.Line, "%s is given twice; the first is on line %d", key.Value, first)
		default:
			seen[key.Value] = key.Line
			own = append(own, entry{key, value})
		}
	}
	for _, e := range merged {
		if _, ok := seen[e.key.Value]; !ok {
			seen[e.key.Value] = e.key.Line
			own = append(own, e)
		}
	}
	return own
}
