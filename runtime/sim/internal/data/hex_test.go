package data

import (
	"fmt"
	"testing"
)

func TestHexGivesEveryByteBack(t *testing.T) {
	for _, ccsid := range []int{37, 273, 277, 297, 500, 1140} {
		typ := Type{Name: "CHAR", Length: 2, CCSID: ccsid}
		for b := range 256 {
			text, err := decode(string([]byte{byte(b), 0xC1}), typ)
			if got, want := Hex(text, typ), fmt.Sprintf("%02XC1", b); err != nil || got != want {
				t.Errorf("CCSID %d: got %s, %v; want %s", ccsid, got, err, want)
			}
		}
	}
}

func TestHexTellsApartTheCharactersThatAPageLacks(t *testing.T) {
	typ := Type{Name: "CHAR", Length: 1, CCSID: 37}
	if a, b := Hex("Ж", typ), Hex("Я", typ); a == b {
		t.Errorf("both are %s", a)
	}
}
