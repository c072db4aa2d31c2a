package jt400_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/jt400"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/feed/journal"
)

var (
	singleByte = []int{
		37, 273, 277, 278, 280, 284, 285, 297, 500, 871, 1047, 1140, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1148, 1149,
		420, 424, 838, 870, 875, 1025, 1026, 1112, 1122, 1123, 1130, 1153, 1154, 1155, 1156, 1157, 1158, 1160, 1164, 4971,
		290, 833, 836, 1027, 5123, 13121, 13124, 28709,
	}
	mixed      = []int{930, 933, 935, 937, 939, 1364, 1388, 1399, 5026, 5035}
	doubleByte = []int{300, 834, 835, 837, 4396, 4930, 4933, 16684}
)

// disputed lists each code to which we and the Toolbox give different characters: ours, then its.
// The feed reads a row that has one from the table.
var disputed = map[int]string{
	// ICU and glibc have IBM's table of CCSID 300. The Toolbox uses that of 16684, which follows Windows here.
	300: japanese, 4396: japanese, 930: japanese, 939: japanese, 5026: japanese, 5035: japanese,
	// Likewise it uses the table of 4933 for 837.
	837: "4345 30FB 00B7", 935: "4345 30FB 00B7",
	// At x'9A' of 1026 and 1155, ICU alone has the lira sign. We side with the Toolbox, and read that row from the table too.
}

const japanese = "4260 2212 FF0D, 426A 00A6 FFE4, 43A1 301C FF5E, 444A 2014 2015, 447C 2016 2225"

// onlyInToolbox counts the codes that have a character there and none in ICU. The Toolbox reads a CCSID by
// the table of a later one that adds to it, such as 420 with the euro, or 930 with all of 1399's kanji.
// The feed reads such a row from the table too.
var onlyInToolbox = map[int]int{
	420: 2, 424: 9,
	300: 10467, 4396: 10467, 930: 10467, 5026: 10467, 939: 10468, 5035: 10468,
	834: 8794, 933: 8794, 837: 23049, 935: 23049, 937: 93,
}

// pageField gives a field that holds bytes, and the call that reads it.
func pageField(ccsid int, data string) (jt400.Field, func(*journal.Record)) {
	if slices.Contains(doubleByte, ccsid) {
		column := catalog.Column{Type: catalog.Graphic, Length: len(data) / 2, CCSID: ccsid}
		return jt400.Field{Column: column, Value: data}, func(r *journal.Record) { r.VarDoubleByte(column.Length, ccsid) }
	}
	column := catalog.Column{Type: catalog.Char, Length: len(data), CCSID: ccsid}
	return jt400.Field{Column: column, Value: data}, func(r *journal.Record) { r.VarChar(column.Length, ccsid) }
}

// ours gives the text that the feed reads from bytes, or false if it has none for them.
func ours(t *testing.T, ccsid int, data string) (string, bool) {
	f, read := pageField(ccsid, data)
	image, ok := journal.Decode(read, string([]byte{byte(f.Length >> 8), byte(f.Length)})+data, "")
	if !ok {
		t.Fatalf("CCSID %d: %X has the wrong length", ccsid, data)
	}
	return image[0].Text, image[0].Text[0] != 0xFF
}

// codesOf gives the bytes of every code that a CCSID could have.
func codesOf(ccsid int) (codes []string) {
	isMixed, isDouble := slices.Contains(mixed, ccsid), slices.Contains(doubleByte, ccsid)
	for b := range 256 {
		if !isDouble && (!isMixed || b != 0x0E && b != 0x0F) {
			codes = append(codes, string([]byte{byte(b)}))
		}
	}
	for code := 0x4040; code <= 0xFFFF && (isMixed || isDouble); code++ {
		switch {
		case byte(code) < 0x40:
		case isMixed:
			codes = append(codes, string([]byte{0x0E, byte(code >> 8), byte(code), 0x0F}))
		default:
			codes = append(codes, string([]byte{byte(code >> 8), byte(code)}))
		}
	}
	return codes
}

// toolboxPages gives the Toolbox's text of each of codesOf, by CCSID.
func toolboxPages(t *testing.T) map[int][]string {
	all := slices.Concat(singleByte, mixed, doubleByte)
	// The codes of a page go in one field, with a pair of codes between them that none reads as.
	var fields []jt400.Field
	for _, ccsid := range all {
		between := "\xF0\xF1"
		if slices.Contains(doubleByte, ccsid) {
			between = "\x42\xF0\x42\xF1"
		}
		f, _ := pageField(ccsid, between+strings.Join(codesOf(ccsid), between))
		fields = append(fields, f)
	}
	results, err := jt400.Decode(t.Context(), fields)
	skipOrFail(t, err)
	pages := map[int][]string{}
	for i, ccsid := range all {
		between := "01"
		if slices.Contains(doubleByte, ccsid) {
			between = "０１"
		}
		pages[ccsid] = strings.Split(results[i].Value, between)[1:]
		if len(pages[ccsid]) != len(codesOf(ccsid)) {
			t.Fatalf("CCSID %d: the Toolbox gave %d texts for %d codes %s", ccsid, len(pages[ccsid]), len(codesOf(ccsid)), results[i].Refused)
		}
	}
	return pages
}

func TestEveryCodeOfEveryPageAgreesWithIBMs(t *testing.T) {
	t.Parallel()
	pages := toolboxPages(t)
	t.Run("feed", func(t *testing.T) { checkFeedsPages(t, pages) })
	t.Run("simulator", func(t *testing.T) { checkSimulatorsPages(t, pages) })
}

func checkFeedsPages(t *testing.T, pages map[int][]string) {
	for ccsid, theirs := range pages {
		var differ []string
		onlyTheirs := 0
		for i, code := range codesOf(ccsid) {
			got, has := ours(t, ccsid, code)
			want := theirs[i]
			switch {
			case has && got != want:
				differ = append(differ, fmt.Sprintf("%X %04X %04X", strings.Trim(code, "\x0E\x0F"), []rune(got), []rune(want)))
			case !has && want != "\ufffd" && want != "\x1a":
				onlyTheirs++
			}
		}
		if got := strings.NewReplacer("[", "", "]", "").Replace(strings.Join(differ, ", ")); got != disputed[ccsid] {
			t.Errorf("CCSID %d differs at %.300q, want %q", ccsid, got, disputed[ccsid])
		}
		if onlyTheirs != onlyInToolbox[ccsid] {
			t.Errorf("CCSID %d: only the Toolbox has a character for %d codes, want %d", ccsid, onlyTheirs, onlyInToolbox[ccsid])
		}
	}
}

// The simulator journals every character that both sides have, and the Toolbox must read the same text from its images.
func checkSimulatorsPages(t *testing.T, pages map[int][]string) {
	s, err := site.Create(filepath.Join(t.TempDir(), "s.db"), []catalog.Table{{Library: "APPLIB", Name: "T", Columns: []catalog.Column{{Name: "C", Type: catalog.Integer}}}})
	rig.Must(t, err)
	defer func() { rig.Must(t, s.Close()) }()
	rig.Must(t, s.Script(t.Context(), "CALL QSYS2.QCMDEXC('CRTJRN JRN(QSQJRN)')", nil))

	var ccsids []int
	var texts []string
	for _, ccsid := range slices.Sorted(maps.Keys(pages)) {
		var chars []string
		for i, code := range codesOf(ccsid) {
			if got, has := ours(t, ccsid, code); has && got == pages[ccsid][i] && got != "\x00" {
				chars = append(chars, got)
			}
		}
		kind := "VARCHAR(8200)"
		if slices.Contains(doubleByte, ccsid) {
			kind = "VARGRAPHIC(4000)"
		}
		rig.Must(t, s.Script(t.Context(), fmt.Sprintf(
			"CREATE TABLE T%d (C %s CCSID %[1]d); CALL QSYS2.QCMDEXC('STRJRNPF FILE(T%[1]d) JRN(QSQJRN)')", ccsid, kind), nil))
		for chunk := range slices.Chunk(chars, 4000) {
			text := strings.Join(chunk, "")
			_, err := s.Exec(t.Context(), fmt.Sprintf("INSERT INTO T%d VALUES (?)", ccsid), text)
			rig.Must(t, err)
			ccsids, texts = append(ccsids, ccsid), append(texts, text)
		}
	}

	rows, err := s.Query(t.Context(), "SELECT ENTRY_DATA FROM TABLE(QSYS2.DISPLAY_JOURNAL('APPLIB', 'QSQJRN', JOURNAL_CODES => 'R')) J ORDER BY SEQUENCE_NUMBER")
	rig.Must(t, err)
	if len(rows) != len(texts) {
		t.Fatalf("%d entries for %d rows", len(rows), len(texts))
	}
	var fields []jt400.Field
	for i, row := range rows {
		var length int
		var data string
		_, err := fmt.Sscanf(row[0], "%4x%x", &length, &data)
		rig.Must(t, err)
		if slices.Contains(doubleByte, ccsids[i]) {
			length *= 2
		}
		f, _ := pageField(ccsids[i], data[:length])
		fields = append(fields, f)
	}
	results, err := jt400.Decode(t.Context(), fields)
	rig.Must(t, err)
	for i, got := range results {
		if got.Value != texts[i] {
			t.Errorf("CCSID %d: the Toolbox reads %.40q from the image of %.40q", ccsids[i], got.Value, texts[i])
		}
	}
}
