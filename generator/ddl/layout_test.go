package ddl

import (
	"strings"
	"testing"
)

// marked puts a change mark in columns 1 to 5, and the A in column 6.
func marked(mark, line string) string { return (mark + "     ")[:5] + "A" + dds(line)[6:] }

func member(text string) map[string]string { return map[string]string{"T.PF": text} }

func TestChangeMarksHideNoField(t *testing.T) {
	text := dds("R TR", "A|"+char3) + marked("*01", "B|"+char5) + marked("  *", "||ALWNULL") + marked("//", "C|"+char3) + marked("A*2", "K C") +
		"* A note\n//" + dds("D|"+char3) + "*    A*" + dds("E|" + char3)[7:]
	folderCase{files: member(text), want: "A CHAR(3); B CHAR(5)?; C CHAR(3); keyed(C)", warning: "T.PF:4: this line is read"}.check(t)
}

func TestOutOfColumns(t *testing.T) {
	const byWords = "read by its words"
	head := dds("R TR", "A|"+char3)
	for name, c := range map[string]folderCase{
		"decimals in the length's columns": {files: member(head + dds("B|   9 2")), want: "A CHAR(3); B DECIMAL(9,2)", warning: "T.PF:3: this line is out of"},
		"decimals in the usage column":     {files: member(head + dds("B|     9S  2")), want: "A CHAR(3); B NUMERIC(9,2)", warning: byWords},
		"a length in the type's column":    {files: member(head + dds("B|     30", "C|     15")), want: "A CHAR(3); B CHAR(30); C CHAR(15)", warning: byWords},
		"tabs": {files: member("\tA\t\tUNIQUE\n\tA* Note\n\tA\tR TR\n\tA\t  A\t10A\tTEXT('a +\n\tA\t K 5A')\n\tA\t  K\t9P 2\tALWNULL\n\tA\t  D\tL\n\tA\tK A\n"),
			want: "A CHAR(10) 'a K 5A'; K DECIMAL(9,2)?; D DATE; physical(A)", warning: byWords},
		"no form type": {files: member("R TR\n A 3\n B 7 S 2 COLHDG('A heading that is long enough' 'to pass the edge') ALWNULL\n TEXT 9B0\n V 20A\n VARLEN\nK A DESCEND"),
			want: "A CHAR(3); B NUMERIC(7,2)? 'A heading that is long enough to pass the edge'; TEXT INTEGER; V VARCHAR(20); keyed(A)", warning: byWords},
		"references": {files: map[string]string{"BASE.PF": head, "T.PF": "A REF(BASE)\nA R TR\nA A R\nA B R +2 REFFLD(A)\nA C R REFFLD(A)"},
			want: "A CHAR(3); B CHAR(5); C CHAR(3)", warning: byWords},
		"a logical file": {files: map[string]string{"T.PF": head, "T1.LF": "A UNIQUE\nA R TR PFILE(T)\nA K A"}, want: "A CHAR(3); index(A)", warning: "T1.LF:1: this line"},
		"one that omits": {files: map[string]string{"T.PF": head, "T1.LF": "A UNIQUE\nA R TR PFILE(T)\nA K A\nA O A COMP(EQ 'x')"},
			want: "A CHAR(3)", warning: "the key of T1 is not taken"},
		"an unknown keyword": {files: member("A R TR\nA A 3A NULLABLE"), warning: "file T is left out"},
		"an unknown type":    {files: member("A R TR\nA A 3Y 0"), warning: "file T is left out"},
		"a third number":     {files: member("A R TR\nA A 3S 0 5 2"), warning: "file T is left out"},
		"no length":          {files: member("A R ITEMR\nA A 3A\nA B"), warning: "T.PF:3: field B: it needs a length"},
	} {
		t.Run(name, c.check)
	}
	for _, size := range []string{"   9 2", "     9S  2"} {
		if got, _, err := readFolder(t, member(head+dds("B|"+size)), "T.PF"); err == nil || !strings.Contains(err.Error(), "T.PF:3") {
			t.Errorf("%q in a file that is named: got %s, %v", size, got, err)
		}
	}
}

func TestABrokenLabelCostsNoTable(t *testing.T) {
	for name, c := range map[string]folderCase{
		"a quote":       {files: member(dds("R TR", "A|"+char3+"|TEXT('Buyer's code')", "||ALWNULL")), want: "A CHAR(3)?", warning: "the label is skipped"},
		"a parenthesis": {files: member(dds("R TR||TEXT('Items'", "A|"+char3)), want: "A CHAR(3)", warning: "T.PF:1: the parentheses"},
		"with more":     {files: member(dds("R TR", "A|"+char3+"|TEXT('Buyer's') VARLEN")), warning: "file T is left out"},
	} {
		t.Run(name, c.check)
	}
}

func TestARestatedTypeKeepsItsKeywords(t *testing.T) {
	tables, _, err := Read("L", folder(t, map[string]string{
		"BASE.PF": dds("R BASER", "A|"+char3+"|VARLEN CCSID(273)", "D|      L|DATFMT(*EUR)", "F|     9F 2|FLTPCN(*DOUBLE)"),
		"T.PF":    dds("||REF(BASE)", "R TR", "A|R     A", "D|R     L", "F|R     F"),
	}))
	if err != nil || len(tables) != 2 {
		t.Fatal(tables, err)
	}
	for i, want := range tables[0].Columns {
		if got := tables[1].Columns[i]; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestMemberNames(t *testing.T) {
	for _, name := range []string{"SHOP.QDDSSRC.T.pf", "qddssrc.t.dds", "01_T.PF", "020-T-Items.PF", "T-QDDSSRC.copy.PF"} {
		t.Run(name, folderCase{files: map[string]string{name: dds("R TR", "A|"+char3)}, want: "A CHAR(3)"}.check)
	}
}

func TestLooseScripts(t *testing.T) {
	with := func(name, sql string) map[string]string {
		return map[string]string{"T.PF": dds("R TR", "A|"+char3, "B|"+char5), name: sql}
	}
	for name, c := range map[string]folderCase{
		"DROP COLUMN":     {files: with("try.sql", "alter table t drop column b"), want: "A CHAR(3)", warning: "try.sql:1: this statement drops column B of table L.T"},
		"SET DATA TYPE":   {files: with("try.sql", "alter table t alter b set data type char(2)"), want: "A CHAR(3); B CHAR(2)", warning: "changes the type of column B"},
		"RENAME":          {files: with("try.sql", "rename table t to t_old"), warning: "gives T_OLD as the new name of table L.T"},
		"a numbered step": {files: with("V2__b.sql", "alter table t drop column b"), want: "A CHAR(3)"},
		"a copy":          {files: with("try.sql", "create table t like prod.t"), want: "A CHAR(3); B CHAR(5)", warning: "skipped this CREATE statement"},
	} {
		t.Run(name, c.check)
	}
}

func TestAListOfReferencesHoldsData(t *testing.T) {
	result, err := Reader{Library: "L"}.Read(folder(t, map[string]string{
		"USES.PF": dds("R USESR||TEXT('Field references by program')", "A|"+char3), "FLDREFLOG.PF": dds("R LOGR", "A|"+char3), "FLDREF.PF": dds("R REFR", "A|"+char3),
	}))
	if err != nil || len(result.FieldReferences) != 1 || result.FieldReferences[0].Name != "FLDREF" {
		t.Errorf("got %s, %v", brief(result.FieldReferences), err)
	}
}

// Each member must be read rightly, or get a warning.
func TestNoSilentMisreading(t *testing.T) {
	head := dds("R TR", "A|"+char3)
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a mark before a line that is out of its columns": {member(head + marked("*01", "B|   9 2")), "B DECIMAL(9,2)"},
		"a mark and no form type":                         {member(head + "*01   " + dds("B|" + char3)[6:]), "B CHAR(3)"},
		"two labels with an apostrophe": {member(dds("R TR", "A|"+char3+"|TEXT('Buyer's code')", "||ALWNULL VARLEN", "||COLHDG('Buyer's code')")),
			"A VARCHAR(3)"},
		"a length that ends in 5, one column off": {member(head + dds("B|     15 2")), "B DECIMAL(15,2)"},
		"a name like a source file's":             {map[string]string{"QUOTESRC.PF.txt": head}, "L.QUOTESRC"},
	} {
		if got, warnings, err := readFolder(t, c.files); err == nil && warnings == "" && !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s without a word, want %s", name, got, c.want)
		}
	}
}

func TestALineThatWasACommentIsNoFieldUntold(t *testing.T) {
	for _, mark := range []string{"*", "//"} {
		got, warnings, err := readFolder(t, member(dds("R TR", "A|"+char3)+marked(mark, "OLD|"+char3)), "T.PF")
		if err == nil && warnings == "" && strings.Contains(got, "OLD") {
			t.Errorf("%s: got %s without a word", mark, got)
		}
	}
}

func TestALineInItsColumnsIsReadByThem(t *testing.T) {
	text := dds("R TR", "N|     9P 0", "B|R       2|REFFLD(N *SRC)", "U|     5   B", "C|   9 2")
	got, _, err := readFolder(t, member(text))
	if err != nil || !strings.Contains(got, "B DECIMAL(9,2)") || !strings.Contains(got, "U CHAR(5)") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestALengthInTheColumnsOfDecimalsIsALength(t *testing.T) {
	text := "     A          R TR\n     A            CITY             20\n     A            QTY     7 2\n"
	got, warnings, err := readFolder(t, member(text))
	if err != nil || !strings.Contains(got, "CITY CHAR(20)") {
		t.Errorf("got %s, %s, %v", got, warnings, err)
	}
}
