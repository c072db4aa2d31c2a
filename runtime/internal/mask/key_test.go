package mask

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/runtime/value"
)

func keyOf(t *testing.T, letter string) *Key {
	t.Setenv(Variable, strings.Repeat(letter, Shortest))
	return FromEnvironment()
}

func TestOnlyItsOwnKeyOpensARow(t *testing.T) {
	row := value.Image{{Text: "text"}, {Null: true}, {Text: "\xff\x00"}, {}}
	sealed := keyOf(t, "a").Seal(row)
	if got := keyOf(t, "a").Open(sealed); !slices.Equal(got, row) {
		t.Errorf("the row comes back as %v", got)
	}
	for name, got := range map[string]value.Image{
		"another key": keyOf(t, "b").Open(sealed), "no key": (*Key)(nil).Open(sealed), "a cut text": keyOf(t, "a").Open(sealed[:3]),
	} {
		if got != nil {
			t.Errorf("%s gives %v", name, got)
		}
	}
}

func TestNoFormatPrintsAKey(t *testing.T) {
	key := keyOf(t, "z")
	if text := fmt.Sprintf("%v %+v %#v", key, *key, key); strings.Contains(text, "zzzz") {
		t.Errorf("the key shows in %s", text)
	}
}
