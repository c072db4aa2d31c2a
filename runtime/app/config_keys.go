package app

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// checkKeys names every key below node that the type does not have, and notes the lines of the others.
func (c *config) checkKeys(node *yaml.Node, t reflect.Type, path string) (faults []string) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case node.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		for i, item := range node.Content {
			if len(faults) > maxFaults {
				break
			}
			c.lines[path+strconv.Itoa(i)] = item.Line
			faults = append(faults, c.checkKeys(item, t.Elem(), path+strconv.Itoa(i)+".")...)
		}
	case node.Kind == yaml.MappingNode && t.Kind() == reflect.Struct:
		keys := keysOf(t)
		for pair := range slices.Chunk(node.Content, 2) {
			switch key := pair[0]; {
			case keys[key.Value] != nil:
				c.lines[path+key.Value] = key.Line
				faults = append(faults, c.checkKeys(pair[1], keys[key.Value], path+key.Value+".")...)
			case key.Tag == "!!merge":
				faults = append(faults, c.checkKeys(pair[1], t, path)...)
			case strings.ContainsAny(key.Value, "=:@;") || len(key.Value) > 40:
				// It may be part of a DSN, with a password.
				faults = append(faults, fmt.Sprintf("%s:%d: a value is read as a key; put a blank after each key's colon, and a DSN in quotes", c.path, key.Line))
			case hasNoValue(pair[1]):
				faults = append(faults, fmt.Sprintf("%s:%d: %s", c.path, key.Line, commaRule))
			case strings.Contains(key.Value, "\u00a0"):
				faults = append(faults, fmt.Sprintf("%s:%d: %s", c.path, key.Line, noBreakRule))
			default:
				faults = append(faults, fmt.Sprintf("%s:%d: unknown key %q; the nearest valid key is %q",
					c.path, key.Line, key.Value, nearest(key.Value, slices.Sorted(maps.Keys(keys)))))
			}
		}
	}
	return faults
}

func keysOf(t reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch tag := field.Tag.Get("yaml"); tag {
		case "":
		case ",inline":
			maps.Copy(keys, keysOf(field.Type))
		default:
			name, _, _ := strings.Cut(tag, ",")
			keys[name] = field.Type
		}
	}
	return keys
}

// nearest gives the choice that is the fewest added or removed letters from word.
func nearest(word string, choices []string) string {
	word = strings.ToLower(word)
	return slices.MinFunc(choices, func(a, b string) int { return distance(word, a) - distance(word, b) })
}

func distance(a, b string) int {
	// common[j] is the length of the longest subsequence of b[:j] and what has been read of a.
	common := make([]int, len(b)+1)
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			if a[i] == b[j] {
				diagonal++
			}
			diagonal, common[j+1] = common[j+1], max(diagonal, common[j], common[j+1])
		}
	}
	return len(a) + len(b) - 2*common[len(b)]
}
