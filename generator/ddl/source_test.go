package ddl

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// dds lays out lines of the form "R NAME|type|keywords", where the type starts in column 29.
func dds(lines ...string) string {
	var b strings.Builder
	for _, line := range lines {
		parts := strings.Split(line+"||", "|")
		kind, name, found := strings.Cut(parts[0], " ")
		if !found {
			kind, name = "", kind
		}
		fmt.Fprintf(&b, "%16s%-2s%-10s%-16s%s\n", "", kind, name, parts[1], parts[2])
	}
	return b.String()
}

const (
	char3  = "     3A"
	char5  = "     5A"
	unique = "||UNIQUE"
)

type folderCase struct {
	files map[string]string
	named []string
	// want is the table T, and warning part of the only warning.
	want, warning string
}

func (c folderCase) check(t *testing.T) {
	all, warnings, err := readFolder(t, c.files, c.named...)
	got := ""
	for line := range strings.SplitSeq(all, "\n") {
		if rest, found := strings.CutPrefix(line, "L.T: "); found {
			got = strings.ReplaceAll(rest, "/37", "")
		}
	}
	if err != nil || got != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
		t.Errorf("\n got %s\nwant %s\nwarnings: %s\nerror: %v", got, c.want, warnings, err)
	}
}

func TestReferences(t *testing.T) {
	base := dds("R BASER", "A|"+char3, "B|"+char5)
	for name, c := range map[string]folderCase{
		"through a logical file": {files: map[string]string{
			"BASE.PF": base, "ALL.LF": dds("R BASER||PFILE(BASE)", "K A"), "SOME.LF": dds("R SOMER||PFILE(BASE)", "Z||RENAME(B)", "K Z"),
			"T.PF": dds("||REF(ALL)", "R TR", "A|R", "X|R|REFFLD(SOMER/Z SOME)"),
		}, want: "A CHAR(3); X CHAR(5)"},
		"through a join": {files: map[string]string{
			"BASE.PF": base, "MORE.PF": dds("R MORER", "A|     9A"),
			"BOTH.LF": dds("R BOTHR||JFILE(BASE MORE)", "J ||JFLD(A A)", "A||JREF(2)", "B"), "T.PF": dds("||REF(BOTH)", "R TR", "A|R", "B|R"),
		}, want: "A CHAR(9); B CHAR(5)"},
		"the format of a logical file": {files: map[string]string{
			"BASE.PF": base, "SOME.LF": dds("R SOMER||PFILE(BASE)", "B", "K B", "S B||COMP(NE 'x')", "A||COMP(NE 'y')"), "T.PF": dds("R SOMER||FORMAT(SOME)", "K B"),
		}, want: "B CHAR(5); keyed(B)"},
		"to each other": {files: map[string]string{
			"U.PF": dds("R UR", "A|"+char3, "B|R|REFFLD(B T)"), "T.PF": dds("R TR", "A|R|REFFLD(A U)", "B|"+char5),
		}, want: "A CHAR(3); B CHAR(5)"},
		"in a circle": {files: map[string]string{"U.PF": dds("R UR", "A|R|REFFLD(A T)"), "T.PF": dds("R TR", "A|R|REFFLD(A U)")}, warning: "refers to itself"},
		"to the sound fields of a broken file": {files: map[string]string{
			"BASE.PF": base + dds("A\xd1O|"+char3, "C|R|REFFLD(C GONE)", "D|"+char3), "T.PF": dds("||REF(BASE)", "R TR", "B|R", "D|R"),
		}, want: "B CHAR(5); D CHAR(3)", warning: "file BASE is left out"},
		"to a broken field": {files: map[string]string{"BASE.PF": base + dds("C|     3Q"), "T.PF": dds("||REF(BASE)", "R TR", "C|R")},
			warning: "T.PF:3: field C refers to a field that cannot be read: BASE.PF:4"},
		"to a missing file": {files: map[string]string{"BASE.PF": base + dds("C|R|REFFLD(C GONE)"), "T.PF": dds("||REF(BASE)", "R TR", "C|R")},
			warning: "T.PF:3: file T is left out: it takes fields from GONE"},
		"overridden whole":           {files: map[string]string{"T.PF": dds("||REF(GONE)", "R TR", "A|R    7S 2")}, want: "A NUMERIC(7,2)"},
		"continued with an asterisk": {files: map[string]string{"BASE.PF": base, "T.PF": dds("R TR", "A|R|REFFLD(B +", "||*LIBL/BASE)")}, want: "A CHAR(5)"},
		"in System/38's spelling":    {files: map[string]string{"BASE.PF38": base, "T.PF38": dds("R TR", "A|R|REFFLD(B.BASER BASE.LIB)")}, want: "A CHAR(5)"},
		"an alias that is taken": {files: map[string]string{"BASE.PF": dds("R BASER", "A|"+char3+"|ALIAS(CODE)"), "T.PF": dds("||REF(BASE)", "R TR", "A|R", "CODE|"+char5)},
			want: "A CHAR(3); CODE CHAR(5)"},
		"to an SQL table": {files: map[string]string{"z.sql": "create table x/base (a char(4))", "T.PF": dds("||REF(BASE)", "R TR", "A|R")}, want: "A CHAR(4)"},
		"to the nearer of two": {files: map[string]string{
			"a/ref/BASE.PF": base, "b/ref/BASE.PF": dds("R BASER", "A|"+char5), "a/dds/T.PF": dds("||REF(BASE)", "R TR", "A|R"),
		}, want: "A CHAR(3)", warning: "BASE is taken"},
		"the access path of another file": {files: map[string]string{
			"BASE.PF": dds(unique) + base + dds("K B"), "T.PF": base, "T1.LF": dds("||REFACCPTH(*LIBL/BASE)", "R BASER||PFILE(T)"),
		}, want: "A CHAR(3); B CHAR(5); index(B)"},
		"an access path that omits": {files: map[string]string{
			"T.PF": base, "T1.LF": dds("||REFACCPTH(T2)", "R BASER||PFILE(T)"), "T2.LF": dds(unique, "R BASER||PFILE(T)", "K A", "O B||COMP(EQ 'x')"),
		}, want: "A CHAR(3); B CHAR(5)", warning: "the key of T1 is not taken"},
		"a physical file's access path": {files: map[string]string{"BASE.PF": dds(unique) + base + dds("K B"), "T.PF": dds("||REFACCPTH(BASE)", "R BASER||FORMAT(BASE)")},
			want: "A CHAR(3); B CHAR(5); physical(B)"},
		"a key with duplicates": {files: map[string]string{"T.PF": dds("R TR", "A|"+char3+"|ALIAS(CODE)", "B|"+char5, "K B||DESCEND", "K A")},
			want: "CODE CHAR(3) for A; B CHAR(5); keyed(B,CODE)"},
	} {
		t.Run(name, c.check)
	}
}

func TestNamesakes(t *testing.T) {
	short, long := dds("R TR", "A|"+char3), dds("R TR", "A|"+char5)
	index := dds(unique, "R TR||PFILE(T)", "K A")
	for name, c := range map[string]folderCase{
		"alike": {files: map[string]string{"a/T.PF": short, "b/T.PF": short}, want: "A CHAR(3)"},
		"other columns": {files: map[string]string{"a/T.PF": short, "b/T.PF": long},
			want: "A CHAR(5)", warning: "b/T.PF:1: this definition of table L.T is taken, and not the one with other columns at a/T.PF:1; to take that one, name its file"},
		"another key":                 {files: map[string]string{"a/T.PF": dds(unique) + short + dds("K A"), "b/T.PF": short}, want: "A CHAR(3)", warning: "another key at a/T.PF:2"},
		"chosen":                      {files: map[string]string{"a/T.PF": short, "b/T.PF": long}, named: []string{"a/T.PF"}, want: "A CHAR(3)", warning: "a/T.PF:1: this definition"},
		"the other's logical file":    {files: map[string]string{"a/T.PF": short, "a/T1.LF": index, "b/T.PF": long}, want: "A CHAR(5)", warning: "is taken"},
		"another application's table": {files: map[string]string{"a/T.PF": short, "a/T1.LF": index, "b/t.sql": "create table t (a int not null)"}, want: "A INTEGER", warning: "is taken"},
		"its own logical file":        {files: map[string]string{"a/T.PF": short, "b/T1.LF": index, "b/T.PF": long}, want: "A CHAR(5); index(A)", warning: "is taken"},
		"the other's ALTER": {files: map[string]string{"a.sql": "create table t (a int)", "b.sql": "drop table t; create table t (a date); alter table t add primary key (a)"},
			named: []string{"a.sql"}, want: "A INTEGER?", warning: "a.sql:1: this definition"},
		"dropped and made again": {files: map[string]string{"a.sql": "create table t (a int)", "b.sql": "drop table t; create table t (a date)"},
			want: "A DATE?", warning: "b.sql:1: this definition"},
	} {
		t.Run(name, c.check)
	}
}

func TestEncodings(t *testing.T) {
	dir := folder(t, map[string]string{
		"NAME.PF":  dds("R R", "A\xd1O|"+char3),
		"LABEL.PF": "\xe9\xa0   A* caf\xe9\n" + "\xe9\xa0" + dds("R R", "A|"+char3+"|TEXT('caf\xe9')")[2:],
		"UTF8.PF":  "     A* \x00\n" + dds("R R", "AÑO|"+char3+"|TEXT('café')"),
		"s.sql":    "-- caf\xe9\ncreate table s (a int); label on column s.a is 'caf\xe9'; insert into s values ('\xe9');\ncreate table n (a\xf1o int)",
	})
	for encoding, want := range map[string]struct {
		tables  string
		reasons []Reason
	}{
		"":        {"L.LABEL: A CHAR(3)/37\nL.UTF8: AÑO CHAR(3)/37 'café'\nL.S: A INTEGER?", []Reason{NotUTF8, LabelNotUTF8, LabelNotUTF8, NotUTF8}},
		"Latin-1": {"L.LABEL: A CHAR(3)/37 'café'\nL.NAME: AÑO CHAR(3)/37\nL.UTF8: AÑO CHAR(3)/37 'café'\nL.S: A INTEGER? 'café'\nL.N: AÑO INTEGER?", nil},
	} {
		result, err := Reader{Library: "L", Encoding: encoding}.Read(dir)
		var reasons []Reason
		for _, w := range result.Warnings {
			if reasons = append(reasons, w.Reason); !strings.Contains(w.Text, "--encoding") {
				t.Errorf("the flag is not named: %s", w.Text)
			}
		}
		if got := brief(result.Tables); err != nil || got != want.tables || !slices.Equal(reasons, want.reasons) {
			t.Errorf("encoding %q: got\n%s\n%v\n%v", encoding, got, result.Warnings, err)
		}
	}
	if _, err := (Reader{Encoding: "klingon"}).Read(dir); err == nil || !strings.Contains(err.Error(), "windows-1252") {
		t.Errorf("got %v", err)
	}
}

func TestFieldReferenceFiles(t *testing.T) {
	fields := dds("R R", "A|"+char3)
	files := map[string]string{
		"APPREF.PF": fields, "FLDREF.PF": fields, "WORDS.PF": fields, "DD.PF": dds("R R||TEXT('Field reference file')", "A|"+char3, "K A"),
		// These hold data, though most are referred to.
		"LOG.PF": fields, "ITEMXREF.PF": fields, "REFNO.PF": fields + dds("K A"), "TAXREF.PF": fields, "CUSTREF.PF": fields,
		"CUSTREF1.LF": dds("R R||PFILE(CUSTREF)", "K A"), "OURREF.PF": fields,
	}
	for _, name := range strings.Fields("APPREF DD LOG ITEMXREF REFNO CUSTREF") {
		files["U"+name[:2]+".PF"] = dds("||REF("+name+")", "R R", "A|R")
	}
	for i := range manyReferrers {
		files[fmt.Sprint("W", i, ".PF")] = dds("||REF(WORDS)", "R R", "A|R", "B|R|REFFLD(A LOG)")
	}
	result, err := Reader{Library: "L"}.Read(folder(t, files))
	var got []string
	for _, table := range result.FieldReferences {
		got = append(got, table.Name)
	}
	if want := []string{"APPREF", "DD", "FLDREF", "WORDS"}; err != nil || len(result.Warnings) > 0 || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, %v; want %v", got, result.Warnings, err, want)
	}
}

func TestViews(t *testing.T) {
	result, err := Reader{Library: "L"}.Read(folder(t, map[string]string{
		"a.view": `create or replace view v (x, y) as select t.a, b from t where a > 0 rcdfmt vr; label on table v is 'Mine';
			create view sums as (select sum(a) s from t); create view joined as select a from t, u; create view lost as select * from gone;
			create view both as select a from t where a > 0 union select 1.5 from t; create view (`,
		"t.sql": create,
	}))
	if got := brief(result.Views); err != nil || len(result.Warnings) > 0 || got != "L.V: X INTEGER; Y INTEGER" || !result.Views[0].View || len(result.Tables) != 1 {
		t.Errorf("got %s, %v, %v", got, result.Warnings, err)
	}
}
