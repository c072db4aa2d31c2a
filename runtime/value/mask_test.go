package value_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"testing"

	"github.com/ccdgen/ccdgen/runtime/value"
)

func reading(cells ...value.Cell) *value.Decoder {
	d := &value.Decoder{}
	d.HashWith(hmac.New(sha256.New, []byte("Jefe")))
	d.Reset(cells)
	return d
}

func TestHashIsHMACOfTheValueWithoutItsPad(t *testing.T) {
	// The second test case of RFC 4231.
	const clear, want = "what do ya want for nothing?", "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	d := reading(value.Cell{Text: clear}, value.Cell{Text: clear + "  "}, value.Cell{Text: clear + " "}, value.Cell{Text: "next"})
	if got := d.Hash(d.VarChar(0), 64).VarChar(0); got != want {
		t.Errorf("the hash is %s", got)
	}
	if got := d.Hash(d.VarChar(0), 32).VarChar(0); got != want[:32] {
		t.Errorf("the short hash of the padded value is %s", got)
	}
	if got := d.HashBytes(d.Bytes(), 64).VarChar(0); got == want {
		t.Error("a binary value has lost its last byte")
	}
	if got := d.VarChar(0); got != "next" {
		t.Errorf("the cell after the masks is %q", got)
	}
}

func TestLastNeverGivesAWholeValue(t *testing.T) {
	for clear, want := range map[string]string{
		"4111111111111234": "1234", "51234   ": "1234", "10001": "0001", "Ærøskøbing": "bing", "añoñé": "ñoñé",
		"1234": "", "34": "", "": "", "    1234": "", "00001234": "", "1234    ": "", "ñoñé": "",
	} {
		d := reading(value.Cell{Text: clear})
		if got := d.Last(d.VarChar(0), 4).VarChar(0); got != want {
			t.Errorf("the last of %q are %q, and not %q", clear, got, want)
		}
	}
	for clear, want := range map[string]string{"-50042": "0042", "-1234": "", "0": ""} {
		d := reading(value.Cell{Text: clear})
		if got := d.LastDigits(d.Decimal(9, 0), 4).VarChar(0); got != want {
			t.Errorf("the last digits of %s are %q, and not %q", clear, got, want)
		}
	}
}

func TestAMaskKeepsNullAndFaults(t *testing.T) {
	null := value.Cell{Null: true}
	d := reading(null, value.Cell{Text: "0"}, value.Cell{Text: "7"})
	got := [...]value.Null[int16]{
		value.Nullable(d, value.Constant(d, d.Int32(), "5").Int16()),
		value.Nullable(d, value.Constant(d, d.NullIfNumber("0").Int32(), "5").Int16()),
		value.Nullable(d, value.Constant(d, d.Int32(), "5").Int16()),
	}
	if _, err := d.Err(); err != nil || got != [...]value.Null[int16]{{}, {}, value.Some[int16](5)} {
		t.Errorf("got %v and the error %v", got, err)
	}

	for _, bad := range []value.Cell{null, {Text: "no number"}} {
		d = reading(value.Cell{}, bad)
		d.Skip()
		d.Hash(d.Decimal(9, 0).String(), 64).VarChar(0)
		if at, err := d.Err(); at != 1 || err == nil {
			t.Errorf("%v gives the error %v at cell %d", bad, err, at)
		}
	}

	d = reading(value.Cell{Text: "clear"})
	d.HashWith(nil)
	text := d.Hash(d.VarChar(0), 64).VarChar(0)
	if _, err := d.Err(); err == nil || text != "" {
		t.Errorf("without a key the hash is %q, and the error %v", text, err)
	}
}
