package variant

import (
	"testing"

	"github.com/ccdgen/ccdgen/runtime/internal/ebcdic"
)

func nameIn(ccsid int) string {
	page := ebcdic.Of(ccsid)
	if page == nil || !page.Single {
		return ""
	}
	text, _ := page.Decode(nil, "\xC1\x7B\x5B\x7C")
	return string(text)
}

func TestEveryCodePageHasItsSpelling(t *testing.T) {
	for ccsid := range 65535 {
		name := nameIn(ccsid)
		if name == "" {
			continue
		}
		if !Alike("A#$@", name) || !Alike(name, "A#$@") {
			t.Errorf("CCSID %d spells A#$@ as %s", ccsid, name)
		}
		if advised := Respellings(name)[0].CCSID; nameIn(advised) != name {
			t.Errorf("%s, of CCSID %d, is taken for a name of %d", name, ccsid, advised)
		}
	}
}

func TestOtherBytesAreOtherNames(t *testing.T) {
	for _, pair := range [][2]string{{"ORD#", "ORD$"}, {"ORD#", "ORDÅ"}, {"A#B#", "AÆBÄ"}, {"ORDA", "ORDÄ"}} {
		if Alike(pair[0], pair[1]) {
			t.Errorf("%s is taken for %s", pair[0], pair[1])
		}
	}
}
