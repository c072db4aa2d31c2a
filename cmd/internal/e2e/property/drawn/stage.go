package drawn

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// Every history is of the site ourSite. The rows of otherSite lie in the same tables, and must stay as they are.
const (
	ourSite   = "17"
	otherSite = "18"
)

// stage is what the histories of a project share.
type stage struct {
	*project
	pool     int
	programs [2]rig.Project
	// oracles has one for each config.
	oracles [2]*oracle.Oracle
	db      *rig.Database
	// utc is db in the zone UTC.
	utc   *sql.DB
	blank *site.Site
	// otherRows are those of otherSite.
	otherRows string
	// shown holds the kinds of fault that have been printed in full.
	shown map[string]bool
}

func newStage(t *testing.T, p *project, pool, index int, programs Programs) *stage {
	s := &stage{project: p, pool: pool, db: p.shop(t), shown: map[string]bool{}}
	var err error
	s.utc, err = sql.Open("mysql", inZone(t, s.db.DSN, "+00:00"))
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, s.utc.Close()) })
	for version, jobs := range programs {
		s.programs[version] = rig.Project{Dir: rig.Path(projectFolder(pool, index, version)), Jobs: jobs}
		cfg, source := readInputs(t, s.programs[version])
		s.oracles[version], err = oracle.New(cfg, map[string]*catalog.Source{"store": source})
		rig.Must(t, err)
	}

	cfg, source := readInputs(t, s.programs[0])
	group := cfg.Groups[0]
	if p.feed == flatFile {
		// The site captures in change tables, which only the formatter reads.
		for i, table := range group.Tables {
			group.Tables[i].Capture = config.Capture{Kind: "liveaudit", Library: "CCDLIB", Table: table.Name, Timestamp: "AUD_TS", EntryType: "AUD_ENTTYP", Sequence: "AUD_SEQ"}
		}
	}
	blank, err := site.CreateGroup(filepath.Join(t.TempDir(), "blank.db"), group, source.Tables)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, blank.Close()) })
	s.blank = blank

	if w := s.playAt(t, otherSite, drawLoad(p), nil); w.fault != nil {
		t.Fatalf("%s\n%s", w.fault.detail, w.report())
	}
	s.otherRows = s.rowsOf(t, otherSite)
	return s
}

func inZone(t *testing.T, dsn, zone string) string {
	address, err := mysql.ParseDSN(dsn)
	rig.Must(t, err)
	address.Params = map[string]string{"time_zone": "'" + zone + "'"}
	return address.FormatDSN()
}

func readInputs(t *testing.T, p rig.Project) (*config.Config, *catalog.Source) {
	cfg, err := config.Load(p.Config())
	rig.Must(t, err)
	source, err := catalog.ReadSource(filepath.Join(cfg.Dir, "store.json"))
	rig.Must(t, err)
	return cfg, source
}

// play plays a history on a new site, of which MySQL knows nothing.
func (s *stage) play(t *testing.T, h history, counts *tally) *world {
	w := s.playAt(t, ourSite, h, counts)
	if now := s.rowsOf(t, otherSite); now != s.otherRows {
		w.fail("another site's rows have changed", "from\n%s\nto\n%s", s.otherRows, now)
		s.otherRows = now
	}
	return w
}

func (s *stage) playAt(t *testing.T, id string, h history, counts *tally) *world {
	w := &world{Rig: rig.New(t, s.programs[0], s.db), stage: s, history: h, id: id, tally: counts, events: map[subject]event{}}
	if s.isShop {
		// No stamp and no TIMESTAMP may show the session's zone.
		w.Target = inZone(t, s.db.Target, "+05:30")
	}
	w.held.at = time.Now()
	clone, err := s.blank.Clone(w.Path("site.db"))
	rig.Must(t, err)
	w.Site = clone
	w.List(id, "store", clone.Source(), "")
	w.source, err = sql.Open("ccdsim", clone.Path)
	rig.Must(t, err)

	w.play()
	w.steps = w.taken
	if w.fault != nil {
		w.note("-- MySQL holds\n%s-- Its notes\n%s", s.rowsOf(t, id), w.InMySQL("SELECT table_name, note, source_key FROM ccdgen_note"))
	}

	rig.Must(t, w.source.Close())
	rig.Must(t, clone.Close())
	rig.Must(t, os.RemoveAll(w.Dir))
	s.forget(t)
	return w
}

const writtenTables = `SELECT TABLE_NAME FROM information_schema.TABLES
	WHERE TABLE_SCHEMA = DATABASE() AND TABLE_TYPE = 'BASE TABLE' AND TABLE_NAME NOT IN ('ccdgen_meta', 'kinds')`

// forget empties the control tables, and removes ourSite's rows. That is much cheaper than a new database.
func (s *stage) forget(t *testing.T) {
	script := "SET foreign_key_checks = 0"
	for _, row := range s.db.Texts(t, writtenTables) {
		script += "; DELETE FROM " + row[0]
		if !strings.HasPrefix(row[0], "ccdgen_") {
			script += " WHERE site_id = " + ourSite
		}
	}
	if s.missingKind != "" {
		script += "; " + removeLateKind
	}
	s.db.Script(t, script)
}

func (s *stage) rowsOf(t *testing.T, id string) (text string) {
	var targets []string
	for _, listing := range s.listings() {
		targets = append(targets, listing.mappings[0].target)
	}
	slices.Sort(targets)
	for _, target := range slices.Compact(targets) {
		for _, r := range s.named(t, target, id) {
			text += fmt.Sprintln(target, r)
		}
	}
	return text
}

// named gives a site's rows in a MySQL table, in an order that only their values decide.
func (s *stage) named(t *testing.T, target, id string) (all []heldRow) {
	rows, err := s.utc.QueryContext(t.Context(), "SELECT * FROM "+target+" WHERE site_id = "+id)
	rig.Must(t, err)
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	rig.Must(t, err)
	cells, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range cells {
		into[i] = &cells[i]
	}
	for rows.Next() {
		rig.Must(t, rows.Scan(into...))
		r := heldRow{}
		for i, column := range columns {
			r[column] = "NULL"
			if cells[i].Valid {
				r[column] = cells[i].String
			}
		}
		all = append(all, r)
	}
	rig.Must(t, rows.Err())
	slices.SortFunc(all, func(a, b heldRow) int { return strings.Compare(a.String(), b.String()) })
	return all
}
