package collation

import "testing"

func TestFold(t *testing.T) {
	for _, pair := range [][2]string{{"wh", "WH "}, {"Köln", "KOLN"}, {"straße", "STRASSE"}, {"ＷＨ", "wh"}, {"Łódź", "lodz"}} {
		if Fold(pair[0]) != Fold(pair[1]) {
			t.Errorf("%q and %q count as apart", pair[0], pair[1])
		}
	}
	for _, pair := range [][2]string{{"7", "007"}, {"wh", " wh"}, {"東京", "大阪"}} {
		if Fold(pair[0]) == Fold(pair[1]) {
			t.Errorf("%q and %q count as one", pair[0], pair[1])
		}
	}
}
