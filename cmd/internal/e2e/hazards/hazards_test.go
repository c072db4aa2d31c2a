package hazards

import (
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	_ "time/tzdata"

	"golang.org/x/tools/txtar"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

func TestMain(m *testing.M) {
	// Cases spend much of their time in back-off, so more run at once than there are cores.
	for _, err := range []error{os.Setenv("TZ", "America/New_York"), flag.Set("test.parallel", "6")} {
		if err != nil {
			panic(err)
		}
	}
	m.Run()
}

func TestHazards(t *testing.T) {
	paths, err := filepath.Glob("testdata/scenarios/*/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	rig.Must(t, rig.CheckFixtures())
	s := newSuite(t)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			cases, err := readCases(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range cases {
				t.Run(c.name, func(t *testing.T) {
					t.Parallel()
					s.runCase(t, c)
				})
			}
		})
	}
}

var everyServer = flag.Bool("every-server", false, "run the journal and trigger variants on MariaDB too, and every variant on MySQL 8.0")

// suite is what all cases share.
type suite struct {
	pools []*pool
	// older is MySQL 8.0, which has the trait MySQL.
	older    *pool
	fixtures []*fixture
}

func newSuite(t *testing.T) *suite {
	s := &suite{fixtures: slices.Concat(liveAuditFixtures(), journalFixtures(), triggerFixtures())}
	for _, flavor := range rig.Flavors {
		p := newPool(flavor)
		t.Cleanup(func() { p.close(t) })
		s.pools = append(s.pools, p)
	}
	s.older = newPool(server.MySQL80)
	t.Cleanup(func() { s.older.close(t) })
	for _, f := range s.fixtures {
		f.scratch = t.TempDir()
	}
	return s
}

// variant is one way to run a case.
type variant struct {
	fixture *fixture
	pool    *pool
	traits  []string
}

func (s *suite) variants(t *testing.T, c *scenario) (all []variant) {
	var onMySQL []variant
	for _, f := range s.fixtures {
		for _, p := range s.pools {
			v := variant{f, p, []string{f.feed, f.strategy, string(p.Flavor)}}
			if f.isJournal() || f.isTrigger() {
				// It promises all that an identity column does.
				v.traits = append(v.traits, "identity")
				// The server's make matters to the shapes, which LiveAudit's variants take through both.
				if p.Flavor == server.MariaDB && !*everyServer && !slices.Contains(c.only, string(p.Flavor)) {
					continue
				}
			}
			if !f.serves(t, c) || !subset(c.only, v.traits) {
				continue
			}
			all = append(all, v)
			if p.Flavor == server.MySQL {
				onMySQL = append(onMySQL, variant{f, s.older, v.traits})
			}
		}
	}
	if *everyServer || len(onMySQL) == 0 {
		return append(all, onMySQL...)
	}
	// The name picks it, so that the cases share the fixtures out and each keeps its own.
	return append(all, onMySQL[crc32.ChecksumIEEE([]byte(c.name))%uint32(len(onMySQL))])
}

func (s *suite) runCase(t *testing.T, c *scenario) {
	variants := s.variants(t, c)
	if len(variants) == 0 {
		t.Fatal("no variant has the case's tables and traits")
	}
	for _, v := range variants {
		t.Run(v.fixture.feed+","+v.fixture.strategy+","+string(v.pool.Flavor), func(t *testing.T) {
			t.Parallel()
			for n := 1; ; n++ {
				w := &world{t: t, scenario: c, fixture: v.fixture, pool: v.pool, traits: v.traits, n: n}
				if sprung := w.play(); !c.sweep {
					return
				} else if !sprung {
					t.Logf("swept %d places", n-1)
					return
				}
			}
		})
	}
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

// scenario is one case of a hazard.
type scenario struct {
	name         string
	lines        []line
	tables, only []string
	sweep        bool
	// handWritten is true if the case writes LiveAudit rows itself.
	handWritten bool
}

// line is a command, and where it stands.
type line struct {
	place, text string
}

func readCases(path string) (cases []*scenario, err error) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		return nil, err
	}
	var before []line
	number := strings.Count(string(archive.Comment), "\n")
	for _, file := range archive.Files {
		lines := slices.Clone(before)
		number++
		for text := range strings.Lines(string(file.Data)) {
			number++
			switch text = strings.TrimRight(text, "\r\n"); {
			case text == "" || text[0] == '#':
			case text[0] == ' ' && len(lines) > 0:
				lines[len(lines)-1].text += "\n" + strings.TrimLeft(text, " ")
			default:
				lines = append(lines, line{path + ":" + strconv.Itoa(number), text})
			}
		}
		if file.Name == "before" {
			before = lines
		} else {
			cases = append(cases, expand(file.Name, lines)...)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s has no case", path)
	}
	return cases, nil
}

// expand takes out the lines that choose runs, and gives a case for each value of a "with".
func expand(name string, lines []line) (cases []*scenario) {
	c := &scenario{name: name, tables: []string{"ITEM"}}
	for i, l := range lines {
		switch words := strings.Fields(l.text); words[0] {
		case "tables":
			c.tables = words[1:]
		case "only":
			c.only = append(c.only, words[1:]...)
		case "sweep":
			c.sweep = true
		case "with":
			for _, value := range words[2:] {
				filled := slices.Delete(slices.Clone(lines), i, i+1)
				for j := range filled {
					filled[j].text = strings.ReplaceAll(filled[j].text, "${"+words[1]+"}", value)
				}
				cases = append(cases, expand(name+","+words[1]+"="+value, filled)...)
			}
			return cases
		default:
			c.lines = append(c.lines, l)
			// Under a trait, the line is not for other feeds in any case.
			c.handWritten = c.handWritten || l.text[0] != '[' && (slices.Contains(words, "changes") || slices.Contains(words, "scramble"))
		}
	}
	return []*scenario{c}
}
