// Package machine is one simulated IBM i: a SQLite file with Db2's tables, rows
// and catalog in it. The ccdsim driver is a client of it, and the ccdsim command,
// through runtime/sim/machine, its operator.
package machine

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// The parts of a table's definition, a translated statement, and a stored value.
type (
	Table     = dialect.Table
	Column    = dialect.Column
	Key       = dialect.Key
	KeyKind   = dialect.KeyKind
	Type      = data.Type
	Value     = data.Value
	Statement = dialect.Statement
	Options   = dialect.Options
)

// fileVersion is the layout of a site file.
const fileVersion = 2

const layout = `
PRAGMA journal_mode = WAL;
CREATE TABLE sim_state (version INTEGER, identity TEXT, catalog_hash TEXT, settings TEXT, refused INTEGER);
CREATE TABLE sim_catalog (definition TEXT);
CREATE TABLE sim_free (tab INTEGER, low INTEGER, high INTEGER, PRIMARY KEY (tab, low)) WITHOUT ROWID;
CREATE TABLE sim_identity (tab INTEGER PRIMARY KEY, next INTEGER);
CREATE TABLE sim_undo (step INTEGER PRIMARY KEY, job TEXT, tab INTEGER, journal TEXT);
CREATE INDEX sim_undo_job ON sim_undo (job);
CREATE TABLE sim_journal (id INTEGER PRIMARY KEY, library TEXT, name TEXT, receiver INTEGER, minimized TEXT);
CREATE TABLE sim_receiver (id INTEGER PRIMARY KEY, name TEXT, previous TEXT, next TEXT, attached TEXT, detached TEXT);
CREATE TABLE sim_entry (place INTEGER PRIMARY KEY, sequence INTEGER, at TEXT, code TEXT, type TEXT, object TEXT, rrn INTEGER,
	job TEXT, number TEXT, cycle INTEGER, level INTEGER, triggered INTEGER, minimized TEXT, nulls TEXT, image TEXT);
CREATE INDEX sim_entry_sequence ON sim_entry (sequence);` + memberLayout + `
INSERT INTO sim_catalog VALUES ('{}');
INSERT INTO sim_state VALUES (%d, '%s', '', '{}', 0);`

// Settings are what all users of a site share besides its tables.
type Settings struct {
	Faults Faults
	// Frozen, unless zero, is the time that the site's clock stands at.
	Frozen time.Time `json:",omitzero"`
	// Offset is how far a running clock is ahead of UTC.
	Offset time.Duration `json:",omitzero"`
	// Audits says which tables are captured, and where to.
	Audits json.RawMessage `json:",omitempty"`
	// Units are the open transactions, by job.
	Units map[string]*Unit `json:",omitempty"`
	// Standby names the journals with JRNSTATE(*STANDBY), and DeleteReceivers those with DLTRCV(*YES).
	Standby, DeleteReceivers []string `json:",omitempty"`
	// Cached names the journals with JRNCACHE(*YES), and Bundles has what their caches hold.
	Cached  []string          `json:",omitempty"`
	Bundles map[string]Bundle `json:",omitempty"`
	// CacheWait, unless zero, is the seconds for which an entry may stay in a cache.
	CacheWait int `json:",omitzero"`
	// SpareReceivers names the receivers that belong to no journal, each as LIBRARY/NAME.
	SpareReceivers []string `json:",omitempty"`
	// Revoked lists the journals and receivers that clients may not read, and the commands that they may not run, each as LIBRARY/NAME *TYPE.
	Revoked []string `json:",omitempty"`
	// CCSID, unless zero, is that of the clients' profile. A job has the one that it started with.
	CCSID int `json:",omitzero"`
	// IPLs counts the site's restarts. A connection does not outlast one.
	IPLs int `json:",omitzero"`
	// LastIPL is the time of the latest.
	LastIPL string `json:",omitempty"`
}

// Faults are what a site does to its clients. They never touch the operator.
type Faults struct {
	Down bool `json:",omitzero"` // connections are refused, and open ones break
	Hung bool `json:",omitzero"` // nothing is answered until the fault ends, or the caller's context does
	// Password, unless empty, is what a DSN must give to sign on.
	Password string `json:",omitzero"`
	// Latency is added to each round trip, besides the DSN's.
	Latency time.Duration `json:",omitzero"`
	// RecordWait, unless zero, is how long a query waits for a lock, in place of 60 seconds.
	RecordWait time.Duration `json:",omitzero"`
	// FailBefore and FailAfter are the shares of statements whose link breaks
	// before and after they take effect. HalfDelete is the share of DELETEs that
	// remove half of their rows and then fail. Seed fixes the draws.
	FailBefore, FailAfter, HalfDelete float64 `json:",omitzero"`
	Seed                              uint64  `json:",omitzero"`
	// Poison is the share of queries that fail with SQL0443, after which their connection is of no use.
	Poison float64 `json:",omitzero"`
	// CatalogCCSID, unless zero, is the one in which the catalog spells names, whatever the job's.
	CatalogCCSID int `json:",omitzero"`
	// Tally, unless empty, is a file to which a client adds a line for each fault
	// that strikes it: down, hung, before, after, half or poison.
	Tally string `json:",omitzero"`
}

// Machine is one session on a site. It is not safe for concurrent use.
type Machine struct {
	// Settings are as of the last Sync or Begin.
	Settings Settings
	// Uncaptured keeps the operator's changes from triggers and journals.
	Uncaptured bool

	options      Options
	conn         driver.Conn
	prepared     map[string]driver.Stmt
	settingsText string
	schema       *schema
	writing      bool
	counters     map[int]*counters
	sizes        map[int]*size // of the members that the transaction has changed
	temp         temp
	lastTime     time.Time
	turnstile    turnstile
	unit         *Unit               // the one that the last statement's changes belong to, if any
	firing       int                 // how many triggers are running
	journals     map[string]*journal // as far as the transaction has read them
}

var engine = dialect.NewDriver()

func connect(path string, o Options) (*Machine, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: filepath.ToSlash(abs),
		RawQuery: "mode=rw&_pragma=busy_timeout(60000)&_pragma=synchronous(OFF)&_pragma=case_sensitive_like(ON)"}
	conn, err := engine.Open(uri.String())
	if err != nil {
		return nil, err
	}
	return &Machine{options: o, conn: conn, prepared: map[string]driver.Stmt{}, turnstile: turnstile{path: abs + "-turn"}}, nil
}

// Open starts a session on an existing site file.
func Open(path string, o Options) (*Machine, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, &data.Error{Code: -30080, State: "08001", Message: "cannot connect: " + err.Error(), Cause: err}
	}
	m, err := connect(path, o)
	if err == nil {
		if err = m.Sync(); err == nil {
			err = m.upgrade()
		}
		if err != nil {
			err = errors.Join(err, m.Close())
		}
	}
	if err != nil {
		return nil, data.Errorf(-30080, "08001", "cannot connect: %s is no site that ccdsim create made: %v", path, err)
	}
	if !o.Operator {
		m.options.CCSID = m.Settings.CCSID
		m.options.CatalogCCSID = cmp.Or(m.Settings.Faults.CatalogCCSID, m.Settings.CCSID)
	}
	return m, nil
}

// Format makes an empty file a site without tables, and opens it as the operator.
// library is where unqualified names belong.
func Format(path, library string) (*Machine, error) {
	m, err := connect(path, Options{Operator: true, Job: Operator})
	if err != nil {
		return nil, err
	}
	if _, err = m.exec(fmt.Sprintf(layout, fileVersion, newIdentity())); err == nil {
		err = m.Write(context.Background(), func() error { return m.createCatalog(library) })
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func newIdentity() string { return "S" + rand.Text()[:15] }

// CopyTo writes the site into an empty file, as another machine with an identity of its own.
func (m *Machine) CopyTo(path string) error {
	backup, err := m.conn.(interface {
		NewBackup(string) (*sqlite.Backup, error)
	}).NewBackup((&url.URL{Scheme: "file", Opaque: (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(), RawQuery: "_pragma=synchronous(OFF)"}).String())
	if err != nil {
		return err
	}
	_, err = backup.Step(-1)
	if err = errors.Join(err, backup.Finish()); err != nil {
		return err
	}
	twin, err := connect(path, m.options)
	if err != nil {
		return err
	}
	_, err = twin.exec("UPDATE sim_state SET identity = ?, refused = 0", newIdentity())
	return errors.Join(err, twin.Close())
}

// Close ends the session. An open transaction is rolled back.
func (m *Machine) Close() error {
	return errors.Join(m.EmptyTemp(), m.closePrepared(), m.conn.Close(), m.turnstile.close())
}

// Sync reads what other sessions may have changed: the settings and the catalog.
func (m *Machine) Sync() error {
	row, err := m.one(readState)
	if err != nil {
		return err
	}
	return m.adopt(row)
}

const readState = "SELECT version, catalog_hash, settings FROM sim_state"

func (m *Machine) adopt(row []Value) error {
	if len(row) == 0 || row[0] != int64(fileVersion) {
		return errors.New("another version of ccdsim made it; create it again")
	}
	if text, _ := row[2].(string); text != m.settingsText {
		m.Settings, m.settingsText = Settings{}, text
		if err := json.Unmarshal([]byte(text), &m.Settings); err != nil {
			return err
		}
		if !m.options.Operator {
			m.options.Pending = m.pending()
		}
	}
	if hash, _ := row[1].(string); m.schema == nil || hash != m.schema.hash {
		return m.loadSchema(hash)
	}
	return nil
}

// Configure changes the site's settings, for all sessions from their next statement on.
func (m *Machine) Configure(ctx context.Context, change func(*Settings)) error {
	return m.Write(ctx, func() error {
		m.settingsText = ""
		change(&m.Settings)
		text, err := json.Marshal(m.Settings)
		if err == nil {
			_, err = m.exec("UPDATE sim_state SET settings = ?", string(text))
		}
		return err
	})
}

// SignOn checks a password against the site's, and counts a refusal.
func (m *Machine) SignOn(password string) error {
	if want := m.Settings.Faults.Password; want == "" || want == password {
		return nil
	}
	if _, err := m.exec("UPDATE sim_state SET refused = refused + 1"); err != nil {
		return err
	}
	return data.Errorf(-30082, "28000", "authorization failure: the password is not correct, Password length = %d", len(password))
}

// Refused counts the sign-ons that the site has refused.
func (m *Machine) Refused() (int, error) {
	n, err := m.number("SELECT refused FROM sim_state")
	return int(n), err
}

// Now reads the site's clock, in stored form. Unless it is frozen, no two statements of a session in a row share a time.
func (m *Machine) Now() string {
	if !m.Settings.Frozen.IsZero() {
		return data.FormatTimestamp(m.Settings.Frozen.Truncate(time.Microsecond))
	}
	t := time.Now().UTC().Truncate(time.Microsecond)
	if !t.After(m.lastTime) {
		t = m.lastTime.Add(time.Microsecond)
	}
	m.lastTime = t
	return data.FormatTimestamp(t.Add(m.Settings.Offset).Truncate(time.Microsecond))
}
