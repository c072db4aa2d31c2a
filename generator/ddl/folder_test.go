package ddl

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	keyed = `     A                                      UNIQUE
     A* A comment
     A          R TR
     A            A              9B 0

     A            B              9B 0
     A          K A
`
	keyedWant = plain + "; physical(A)"
	screen    = "     A                                      DSPSIZ(24 80)\n     A          R MENU\n     A            OPT            1A  B  2  3\n"
	report    = "     A          R HEAD\n     A                                    12'Totals'\n"
	create    = "create table t (a int not null, b int not null);"
)

func TestFolders(t *testing.T) {
	margin := func(text string) string { return regexp.MustCompile(`(?m)^ {5}`).ReplaceAllString(keyed, text) }
	for name, c := range map[string]struct {
		files         map[string]string
		want, warning string
	}{
		"members of any type": {map[string]string{
			"T.MBR": keyed, "MENU.MBR": screen, "LIST.dds": report, "S.dspf": screen, "notes.txt": "Create a table, if it's new.", "photo.txt": "\x00",
			"PGM.MBR": "**FREE\nexec sql\ncreate table w (a int);", "U.txt": "-- Mine\ncreate table u like t",
		}, keyedWant + "\nL.U: A INTEGER; B INTEGER", ""},
		"SQL in a member of type PF":      {map[string]string{"T.PF": create}, plain, ""},
		"an index in a member of type LF": {map[string]string{"T.PF": create, "T1.LF": "-- By B\ncreate index t1 on t (b);"}, plain, ""},
		"indented":                        {map[string]string{"T.PF": margin("         ")}, keyedWant, ""},
		"from column 6":                   {map[string]string{"T.PF": margin("")}, keyedWant, ""},
		"from a listing":                  {map[string]string{"T.PF": margin("0001.00      ")}, keyedWant, ""},
		"with number and date":            {map[string]string{"T.MBR": margin("000100240131     ")}, keyedWant, ""},
		"a mark in column 6":              {map[string]string{"T.PF": strings.Replace(keyed, "A            B", "M            B", 1)}, keyedWant, ""},
		"an empty member":                 {map[string]string{"T.PF": keyed, "OLD.PF": "     A* Gone"}, keyedWant, "OLD.PF:1: the file holds no DDS"},
		"a broken logical file":           {map[string]string{"T.PF": keyed, "T1.LF": "     A          K B"}, keyedWant, "the logical file is skipped"},
		"keys before a fresh start": {map[string]string{"keys.sql": "alter table t add primary key (b)", "t.sql": "drop table t; " + create},
			plain + "; primary(B)", ""},
		"a script that cleans up":    {map[string]string{"create.sql": create, "drop.sql": "drop table t"}, plain, "drop.sql:1: skipped this DROP"},
		"a step that drops":          {map[string]string{"V1__t.sql": create, "V2__drop.sql": "drop table t"}, "", "V2__drop.sql:1: table L.T of"},
		"no extension":               {map[string]string{"QDDSSRC/T": keyed, "LICENSE": "Create a table, if you like."}, keyedWant, ""},
		"colour bytes":               {map[string]string{"T.PF": strings.Replace(keyed, "A            B", "A\u0082           B", 1) + "\x00\x00"}, keyedWant, ""},
		"a label past column 80":     {map[string]string{"T.PF": strings.Replace(keyed, "TR", "TR                        TEXT('"+strings.Repeat("x", 40)+"')", 1)}, keyedWant, ""},
		"a folder's name in Latin-1": {map[string]string{"d\xe9v/T.PF": keyed}, keyedWant, ""},
		"a script that starts again": {map[string]string{"1.sql": "create table t (z int)", "2.sql": "drop table t; " + create}, plain, ""},
		"numbered scripts":           {map[string]string{"V1__t.sql": create, "V2__add.sql": "alter table t add z int", "V10__drop.sql": "alter table t drop z"}, plain, ""},
		"an old ADD": {map[string]string{"alter.sql": "alter table t add b char(2) before a add primary key (a)", "t.sql": create},
			plain + "; primary(A)", "skipped ADD B"},
		"an old DROP": {map[string]string{"alter.sql": "alter table t drop column z cascade", "t.sql": create}, plain, "skipped DROP Z"},
	} {
		got, warnings, err := readFolder(t, c.files)
		if err != nil || got != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s:\n got %s\nwant %s\nwarnings: %s\nerror: %v", name, got, c.want, warnings, err)
		}
	}
}

func TestMembersThatAreRefused(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"the file's name must be": {"T (1).PF": keyed},
		"T.PF:6: not a line of":   {"T.PF": strings.Replace(keyed, "B              9B 0", "B is a number here", 1)},
		"T.dds:6: not a line of":  {"T.dds": strings.Replace(keyed, "B              9B 0", "B                    9,0", 1)},
	} {
		if _, _, err := readFolder(t, files, slices.Collect(maps.Keys(files))...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		files["U.PF"] = keyed
		got, warnings, err := readFolder(t, files)
		if err != nil || got != strings.Replace(keyedWant, "L.T", "L.U", 1) || !strings.Contains(warnings, want) || !strings.HasSuffix(warnings, "is left out") {
			t.Errorf("in a folder: got %s, %s, %v; want %s", got, warnings, err, want)
		}
	}
}

func TestFolderWithoutSource(t *testing.T) {
	screens := folder(t, map[string]string{"MENU.dds": screen})
	if _, _, err := Read("L", screens); !errors.Is(err, errNoSource) {
		t.Errorf("alone: got %v", err)
	}
	tables, warnings, err := Read("L", screens, folder(t, map[string]string{"T.PF": keyed}))
	if err != nil || brief(tables) != keyedWant || len(warnings) != 1 {
		t.Errorf("beside another: got %s, %q, %v", brief(tables), warnings, err)
	}
}

func TestABrokenStatementCostsOnlyItself(t *testing.T) {
	got, warnings, err := readFolder(t, map[string]string{"a.sql": "create table x (a nosuch(1));\n" + create +
		"\nalter table t add c int add d nosuch(1);\ncreate table y (a char(1) default 'open)"})
	if err != nil || got != plain {
		t.Errorf("got %s, %v", got, err)
	}
	for _, want := range []string{`a.sql:1: .*table X is left out`, `a.sql:3: .*the statement is left out`, `a.sql:4: .*the rest of the file is left out`} {
		if !regexp.MustCompile(want).MatchString(warnings) {
			t.Errorf("no warning is like %s:\n%s", want, warnings)
		}
	}
}

func TestScreenThatIsNamed(t *testing.T) {
	tables, warnings, err := read("L", []file{{path: "MENU.MBR", text: screen}})
	if err != nil || len(tables) > 0 || len(warnings) != 1 || !strings.Contains(warnings[0].Text, "display or printer file") {
		t.Errorf("got %v, %v, %v", tables, warnings, err)
	}
}
