package ddl

import (
	"regexp"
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
		"SQL in a member of type PF": {map[string]string{"T.PF": create}, plain, ""},
		"indented":                   {map[string]string{"T.PF": margin("         ")}, keyedWant, ""},
		"from column 6":              {map[string]string{"T.PF": margin("")}, keyedWant, ""},
		"from a listing":             {map[string]string{"T.PF": margin("0001.00      ")}, keyedWant, ""},
		"with number and date":       {map[string]string{"T.MBR": margin("000100240131     ")}, keyedWant, ""},
		"a mark in column 6":         {map[string]string{"T.PF": strings.Replace(keyed, "A            B", "M            B", 1)}, keyedWant, ""},
		"an empty member":            {map[string]string{"T.PF": keyed, "OLD.PF": "     A* Gone"}, keyedWant, "OLD.PF:1: the file holds no DDS"},
		"a broken logical file":      {map[string]string{"T.PF": keyed, "T1.LF": "     A          K B"}, keyedWant, "the logical file is skipped"},
		"keys before a fresh start": {map[string]string{"keys.sql": "alter table t add primary key (b)", "t.sql": "drop table t; " + create},
			plain + "; primary(B)", ""},
		"a script that cleans up":    {map[string]string{"create.sql": create, "drop.sql": "drop table t"}, "", "drop.sql:1: table L.T of"},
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
		"the file's name must be":      {"T (1).PF": keyed},
		"T.PF:6: not a line of":        {"T.PF": strings.Replace(keyed, "A            B", "A           B ", 1)},
		"T.dds:6: not a line of":       {"T.dds": strings.Replace(keyed, "B              9B", "B                    9B", 1)},
		"holds no SQL and no DDS of a": {"MENU.dds": screen},
	} {
		if _, _, err := readFolder(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestScreenThatIsNamed(t *testing.T) {
	tables, warnings, err := read("L", []file{{"MENU.MBR", screen}})
	if err != nil || len(tables) > 0 || len(warnings) != 1 || !strings.Contains(warnings[0], "display or printer file") {
		t.Errorf("got %v, %q, %v", tables, warnings, err)
	}
}
