package journal

import "testing"

func TestTextThatIsSureAndTextThatIsNot(t *testing.T) {
	const none = "(no text)"
	char := func(ccsid int) func(*Record) { return func(r *Record) { r.Char(len(r.data), ccsid) } }
	graphic := func(r *Record) { r.DoubleByte(len(r.data)/2, 16684) }
	varGraphic := func(r *Record) { r.VarDoubleByte(2, 300) }
	for _, c := range []struct {
		name       string
		read       func(*Record)
		data, want string
		unsure     bool
	}{
		{"mixed", char(939), "C1 0E 4562 4566 0F C2 4040", "A日本B", false},
		{"a double-byte blank is no pad of mixed text", char(939), "0E 4562 4040 0F 40", "日\u3000", false},
		{"an empty run", char(939), "0E 0F C1", "A", false},
		{"shifts are controls in a single-byte page", char(1027), "0E C1", "\x0eA", false},
		{"Hebrew keeps its order", char(424), "41 42 40 F1", "אב 1", false},
		{"two code points", char(1399), "0E ECB5 0F", "か゚", false},
		{"graphic", graphic, "4040 ECB5 B342 4040 4040", "\u3000か゚𠀋", false},
		{"varying graphic keeps its blanks", varGraphic, "0002 4562 4040", "日\u3000", false},
		{"a length past the field", varGraphic, "0003 4562 4040", none, false},

		{"no shift-in", char(939), "0E 4562 4040", none, true},
		{"no shift-out", char(939), "C1 0F", none, true},
		{"two shift-outs", char(939), "0E 0E 4562 0F", none, true},
		{"an odd number of bytes", char(939), "0E 4562 45 0F C1", none, true},
		{"cut in a character", char(939), "0E 4562 45", none, true},
		{"a byte with no character", char(875), "DC", none, true},
		{"a code with no character", char(930), "0E 8041 0F", none, true},
		{"binary zeros in a graphic", graphic, "0000", none, true},
		{"a single byte inside a run", char(939), "0E 00C1 0F", none, true},
		{"the wave dash", char(5035), "0E 43A1 0F", "〜", true},
		{"the middle dot", char(935), "0E 4345 0F", "・", true},
		{"the lira sign", char(1026), "9A", "ª", true},
		{"the substitute", graphic, "FEFE", "\ufffd", true},
	} {
		var r Record
		image, ok := r.decode(c.read, unhex(t, c.data), "")
		if !ok {
			t.Fatalf("%s: the length is wrong", c.name)
		}
		got := image[0].Text
		if got[0] == notText {
			got = none
		}
		if unsure := len(r.unsure) > 0; got != c.want || unsure != c.unsure {
			t.Errorf("%s: got %q, unsure %t; want %q, %t", c.name, got, unsure, c.want, c.unsure)
		}
	}
}
