package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/ccdgen/ccdgen/generated"
)

// deploy reads a deploy.yaml, with stores.csv beside it, for the retail example.
func deploy(t *testing.T, yaml, csv string) (*Config, []*Site, error) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"deploy.yaml": yaml, "stores.csv": csv} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Load("deploy.yaml", generated.Project(generated.Hooks{}))
	if err != nil {
		return nil, nil, err
	}
	return c, c.Sites, nil
}

const (
	oneSite  = "target: x\nsites:\n  - {id: 1, group: store, source: 'sim:1.db'}\n"
	withList = "target: x\nsite_lists:\n  - {file: stores.csv, group: store, time_zone: UTC, source: 'db2:SYSTEM={{address}};PWD={${PW_{{id}}}}'}\n"
)

func TestConfigFaultsNameTheirPlace(t *testing.T) {
	for yaml, want := range map[string]string{
		oneSite + "intervall: 5s":                             `deploy.yaml:4: unknown key "intervall"; the nearest valid key is "interval"`,
		oneSite + "  - {id: 2, gruop: store}":                 `deploy.yaml:4: unknown key "gruop"; the nearest valid key is "group"`,
		oneSite + "  - {id: 2, source:db2:PWD=secret}":        "deploy.yaml:4: a value is read as a key",
		oneSite + "timeout: secret":                           "deploy.yaml:4: expected a duration",
		oneSite + "timeout: 5s\ntimeout: 6s":                  "deploy.yaml:5: this key is given twice; the first is on line 4",
		oneSite + "\tinterval: 1s":                            "deploy.yaml:4: ",
		oneSite + "---\ninterval: 1s":                         "deploy.yaml:4: a second document",
		oneSite + "\nsource_connections: 1":                   "deploy.yaml:5: source_connections must be",
		oneSite + "verify_settle: -1s":                        "deploy.yaml:4: verify_settle cannot be negative",
		oneSite + "listen: 9640":                              "deploy.yaml:4: listen must be HOST:PORT",
		oneSite + "time_zone: Chicago":                        "deploy.yaml:4: time_zone must be",
		oneSite + "quiet_hours: 1am-2am":                      "deploy.yaml:4: quiet_hours must be",
		oneSite + "quiet_hours: 00:00-24:00":                  "deploy.yaml:4: quiet_hours must be",
		oneSite + "quiet_hours: 01:00-02:00":                  "deploy.yaml:3: site 1: quiet_hours needs a time_zone",
		oneSite + "  - {id: 01, group: store, source: b}":     "deploy.yaml:4: site 01 has the same value in the site column as site 1",
		oneSite + "schedules:\n  - {table: stkbl, when: 5s}":  `deploy.yaml:5: there is no table "stkbl"; the nearest is "stkbal"`,
		oneSite + "schedules:\n  - {group: shop, when: 5s}":   "deploy.yaml:5: group must be one of",
		oneSite + "schedules:\n  - {when: 0s}":                "deploy.yaml:5: when must be",
		oneSite + "schedules:\n  - {when: TZ=UTC}":            "deploy.yaml:5: when must be",
		oneSite + "schedules:\n  - {when: '0 0 30 2 *'}":      "deploy.yaml:5: when must be",
		"target: x\nsite_lists: [{file: none.csv, group: a}]": "deploy.yaml:2: open none.csv",
		oneSite + `state_dir: "C:\Users"`:                     "deploy.yaml:4: a backslash in double quotes",
		oneSite + `state_dir: "C:\ccdgen"`:                    "deploy.yaml:4: a backslash in double quotes",
		"```yaml\n" + oneSite:                                 "deploy.yaml:1: a tab, ` or @",
		"":                                                    "deploy.yaml: target is missing",
	} {
		if _, _, err := deploy(t, yaml, ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %s", yaml, err, want)
		}
	}
}

func TestSiteListAsPeopleSaveIt(t *testing.T) {
	const clean = "id,name,address,time_zone\n17,\"Peña, TX\",s17,America/Chicago\n18,Reno,s18,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, csv := range map[string]string{
		"clean":        clean,
		"Windows":      "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n") + "\x1a",
		"old Mac":      strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":   "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"UTF-16":       utf16,
		"Latin-1 name": strings.ReplaceAll(clean, "ñ", "\xf1"),
		"typed":        "Our stores,,\n\nID, Name, Address, Time Zone,,\n17 , \"Peña, TX\", s17\u00a0, America/Chicago,,\n,,,\n# 19,Closed,s19\nID,Name,Address,Time Zone,,\n18,Reno,s18",
	} {
		_, sites, err := deploy(t, withList, csv)
		var got string
		for _, s := range sites {
			got += fmt.Sprintln(s.ID, s.Entry.Source, s.zone)
		}
		if want := "17 db2:SYSTEM=s17;PWD={${PW_17}} America/Chicago\n18 db2:SYSTEM=s18;PWD={${PW_18}} UTC\n"; err != nil || got != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestSiteListFaults(t *testing.T) {
	for csv, want := range map[string]string{
		"id,host\n1,a":                 "stores.csv: no header row names the columns address, id",
		"#,id,address\n1,1,a":          "a row that starts with # is a comment",
		"id,address\n":                 "stores.csv: it lists no site",
		"id,address,Address\n1,a,b":    "stores.csv:1: two columns are named address",
		"id,address,quiet hour\n1,a,b": `stores.csv:1: column 3 would be ignored; the nearest valid column is "quiet_hours"`,
		"id,address\n1,a\n2,":          "stores.csv:3: column address is empty",
		"id,address\n1,a,b":            "stores.csv:2: the row has more cells",
		"id,address\n1.0,a":            "stores.csv:2: column id has been changed by a spreadsheet",
		"id,address\n1,a;UID=QSECOFR":  "stores.csv:2: column address holds one of",
		"id,address\n1,pe\xf1a":        "stores.csv:2: column address is not UTF-8",
		"id,address\n1,\"a\n2,b":       "stores.csv:2: a cell opens with a quote",
		"id,address\n1,a\n1,b":         "stores.csv:3: site 1 has the same id as site 1 at stores.csv:2",
		"id,address\n1,a\n2,5\" b":     "stores.csv:3: a cell holds a quote; put",
		"id,address\n=\"S1\",a":        "stores.csv:2: a cell is a spreadsheet's formula",
		"PK\x03\x04\x00":               "stores.csv: this is not a text file",
	} {
		if _, _, err := deploy(t, withList, csv); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", csv, err, want)
		}
	}
}

func TestTheNarrowestScheduleWins(t *testing.T) {
	c, sites, err := deploy(t, oneSite+`  - {id: w, group: warehouse, source: 'sim:w.db'}
time_zone: America/Chicago
schedules:
  - {table: STKBAL, when: continuous}
  - {table: cusmst, when: "30 2 * * *"}
  - {group: store, when: 1m}
  - {when: manual}`, "")
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]Schedule{}
	for _, s := range sites {
		for _, spec := range s.Group.Jobs {
			got[spec.Name] = c.ScheduleOf(s.Group, spec)
		}
	}
	if got["stkbal"].every != continuous || got["stkprc"].every != time.Minute || got["itmmst"].When != "manual" {
		t.Errorf("got %v", got)
	}
	if next := got["cusmst"].At(sites[0], time.Time{}).Next(time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)).UTC(); next.Format("02 15:04") != "01 07:30" {
		t.Errorf("the cron schedule is next at %v", next)
	}
}

func TestQuietHoursFollowTheSitesClock(t *testing.T) {
	for _, c := range []struct{ hours, at, until string }{
		{"23:30-02:00", "2026-07-01T23:29:00-05:00", ""},
		{"23:30-02:00", "2026-07-01T23:30:00-05:00", "2026-07-02T02:00:00-05:00"},
		{"23:30-02:00", "2026-07-02T01:59:00-05:00", "2026-07-02T02:00:00-05:00"},
		{"23:30-02:00", "2026-07-02T02:00:00-05:00", ""},
		{"22:00-24:00", "2026-07-01T23:00:00-05:00", "2026-07-02T00:00:00-05:00"},
		// The clocks skip from 02:00 to 03:00, and later go through 01:00 twice.
		{"01:00-02:30", "2026-03-08T01:45:00-06:00", "2026-03-08T03:30:00-05:00"},
		{"01:00-03:00", "2026-11-01T01:30:00-06:00", "2026-11-01T03:00:00-06:00"},
	} {
		_, sites, err := deploy(t, oneSite+"time_zone: America/Chicago\nquiet_hours: "+c.hours, "")
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(time.RFC3339, c.at)
		want, _ := time.Parse(time.RFC3339, c.until)
		if got := sites[0].QuietUntil(at); !got.Equal(want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestShardsSplitEvenlyAndGrowByTakingOnly(t *testing.T) {
	owner := func(id string, of int) (owners []int) {
		for i := range of {
			if (Shard{i, of}).Has(id) {
				owners = append(owners, i)
			}
		}
		return owners
	}
	var sizes [4]int
	for n := range 2000 {
		three, four := owner(strconv.Itoa(n), 3), owner(strconv.Itoa(n), 4)
		if len(three) != 1 || len(four) != 1 || four[0] != three[0] && four[0] != 3 {
			t.Fatalf("site %d belongs to %v of three and %v of four", n, three, four)
		}
		sizes[four[0]]++
	}
	// Exact, since processes of two releases must agree.
	if sizes != [4]int{501, 522, 505, 472} {
		t.Errorf("the shards have %v sites", sizes)
	}
	if last, err := ParseShard("2/2"); err != nil || last != (Shard{0, 2}) {
		t.Errorf("2/2 is %v, %v", last, err)
	}
	for _, bad := range []string{"1", "3/2", "-1/2", "0/0", "a/b", "0/99999"} {
		if _, err := ParseShard(bad); err == nil {
			t.Errorf("%s passes", bad)
		}
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "..", "..", "..", "docs", "reference", "deployment.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, of := range []reflect.Type{reflect.TypeFor[Config](), reflect.TypeFor[siteList](), reflect.TypeFor[Schedule]()} {
		for key := range keysOf(of) {
			if !strings.Contains(string(page), "`"+key+"`") {
				t.Errorf("docs/reference/deployment.md lacks %s", key)
			}
		}
	}
}
