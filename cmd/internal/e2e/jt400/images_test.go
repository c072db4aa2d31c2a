package jt400_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/jt400"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
)

// checkImage journals one row of the fields, and compares its image with their bytes, in hexadecimal.
func checkImage(t *testing.T, fields []jt400.Field, want []string) {
	t.Helper()
	table, values := catalog.Table{Library: "APPLIB", Name: "T"}, make([]any, len(fields))
	for i, f := range fields {
		f.Name, values[i] = "C"+strconv.Itoa(i), f.Value
		table.Columns = append(table.Columns, f.Column)
	}
	s, err := site.Create(filepath.Join(t.TempDir(), "s.db"), []catalog.Table{table})
	rig.Must(t, err)
	defer func() { rig.Must(t, s.Close()) }()
	rig.Must(t, s.Script(t.Context(), "CALL QSYS2.QCMDEXC('CRTJRN JRN(QSQJRN)'); CALL QSYS2.QCMDEXC('STRJRNPF FILE(T) JRN(QSQJRN)')", nil))
	_, err = s.Exec(t.Context(), "INSERT INTO T VALUES (?"+strings.Repeat(", ?", len(values)-1)+")", values...)
	rig.Must(t, err)
	rows, err := s.Query(t.Context(), "SELECT ENTRY_DATA FROM TABLE(QSYS2.DISPLAY_JOURNAL('APPLIB', 'QSQJRN', JOURNAL_CODES => 'R')) J")
	rig.Must(t, err)
	image := rows[0][0]
	if size := len(strings.Join(want, "")); len(image) != size {
		t.Fatalf("the image has %d bytes, want %d", len(image)/2, size/2)
	}
	for i, field := range want {
		if got := image[:len(field)]; got != field {
			t.Errorf("%+v\n got %s\nwant %s", fields[i], got, field)
		}
		image = image[len(field):]
	}
}

// asWritten gives the spelling that the system writes of a decimal that it reads:
// the sign is F or D, and every other zone is F.
func asWritten(field string, zoned bool) string {
	nibbles, sign := []byte(field), len(field)-1
	if zoned {
		sign--
		for i := 0; i < sign; i += 2 {
			nibbles[i] = 'F'
		}
	}
	nibbles[sign] = map[byte]byte{'A': 'F', 'B': 'D', 'C': 'F', 'D': 'D', 'E': 'F', 'F': 'F'}[nibbles[sign]]
	return string(nibbles)
}

func TestImagesOfIBMsDecimalVectors(t *testing.T) {
	text, err := os.ReadFile(rig.Path("../shared/reference/decimal-vectors.tsv"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("there is no ../shared/reference/decimal-vectors.tsv")
	}
	rig.Must(t, err)
	var fields []jt400.Field
	var want []string
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		var f jt400.Field
		var encoding, bytes string
		_, err := fmt.Sscan(line, &encoding, &f.Length, &f.Scale, &f.Value, &bytes)
		rig.Must(t, err)
		f.Type = map[string]catalog.Type{"packed": "DECIMAL", "zoned": "NUMERIC"}[encoding]
		fields, want = append(fields, f), append(want, asWritten(bytes, encoding == "zoned"))
	}
	checkImage(t, fields, want)
}

func TestImagesAgreeWithIBMsConverters(t *testing.T) {
	var pages []jt400.Field
	printable := make([]byte, 0xFF-0x40)
	for i := range printable {
		printable[i] = byte(0x40 + i)
	}
	for _, ccsid := range []int{37, 273, 277, 278, 280, 284, 285, 297, 500, 871, 1140, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1148, 1149} {
		pages = append(pages, jt400.Field{Column: catalog.Column{Type: "CHAR", Length: len(printable), CCSID: ccsid}, Value: string(printable)})
	}
	texts, err := jt400.Decode(t.Context(), pages)
	if errors.Is(err, jt400.ErrNotInstalled) {
		t.Skip(err)
	}
	rig.Must(t, err)
	var fields []jt400.Field
	add := func(c catalog.Column, values ...string) {
		for _, v := range values {
			fields = append(fields, jt400.Field{Column: c, Value: v})
		}
	}
	for i, page := range pages {
		add(page.Column, texts[i].Value, "padded")
	}
	add(catalog.Column{Type: "CHAR", Length: 12, CCSID: 1208}, "é€😀")
	add(catalog.Column{Type: "GRAPHIC", Length: 6, CCSID: 1200}, "é€😀")
	add(catalog.Column{Type: "GRAPHIC", Length: 6, CCSID: 13488}, "é€日")
	for _, ccsid := range []int{930, 933, 935, 937, 939, 1388, 1399} {
		add(catalog.Column{Type: "CHAR", Length: 14, CCSID: ccsid}, "A日本B", "日A本")
	}
	add(catalog.Column{Type: "GRAPHIC", Length: 4, CCSID: 300}, "日本")
	add(catalog.Column{Type: "SMALLINT"}, "-32768", "258")
	add(catalog.Column{Type: "INTEGER"}, "-2147483648", "16909060")
	add(catalog.Column{Type: "BIGINT"}, "-9223372036854775808", "9223372036854775807")
	add(catalog.Column{Type: "REAL"}, "0.1", "-3.4028235E38")
	add(catalog.Column{Type: "DOUBLE"}, "0.1", "-4.9E-324")
	add(catalog.Column{Type: "TIMESTAMP", Scale: 6}, "2026-12-31 23:59:58.123456")
	for _, name := range []catalog.Type{"DECIMAL", "NUMERIC"} {
		add(catalog.Column{Type: name, Length: 62, Scale: 31}, "0", "-0.5", strings.Repeat("9", 31)+"."+strings.Repeat("1", 31))
	}
	for _, format := range []string{"", "USA", "EUR", "JIS", "MDY", "DMY", "YMD", "JUL"} {
		add(catalog.Column{Type: "DATE", Format: format}, "1940-01-02", "2024-12-31")
	}
	for _, format := range []string{"", "USA", "EUR", "JIS", "HMS"} {
		add(catalog.Column{Type: "TIME", Format: format}, "00:01:00", "09:05:00", "12:00:00", "23:59:00")
	}
	encoded, err := jt400.Encode(t.Context(), fields)
	rig.Must(t, err)
	want := make([]string, len(encoded))
	for i, e := range encoded {
		if want[i] = fmt.Sprintf("%X", e.Value); e.Refused != "" {
			t.Fatalf("%+v: %s", fields[i], e.Refused)
		}
	}
	checkImage(t, fields, want)
}
