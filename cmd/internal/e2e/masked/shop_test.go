package masked

import (
	"bytes"
	"compress/flate"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	files "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/masked/generated/files"
	journal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/masked/generated/journal"
	liveaudit "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/masked/generated/liveaudit"
	scan "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/masked/generated/scan"
	sqlrep "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/masked/generated/sqlrep"
	stamped "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/masked/generated/stamped"
	trigger "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/masked/generated/trigger"
	unhashed "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/masked/generated/unhashed"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

const (
	firstKey  = "the first key of the tests, long enough"
	secondKey = "the second key of the tests, as long"
)

// programs holds each of the fixture's configs by its name.
var programs = map[string]func() *ccd.Project{
	"ccdgen":   func() *ccd.Project { return liveaudit.Project(liveaudit.Hooks{}) },
	"stamped":  func() *ccd.Project { return stamped.Project(stamped.Hooks{}) },
	"trigger":  func() *ccd.Project { return trigger.Project(trigger.Hooks{}) },
	"journal":  func() *ccd.Project { return journal.Project(journal.Hooks{}) },
	"sqlrep":   func() *ccd.Project { return sqlrep.Project(sqlrep.Hooks{}) },
	"scan":     func() *ccd.Project { return scan.Project(scan.Hooks{}) },
	"files":    func() *ccd.Project { return files.Project(files.Hooks{}) },
	"unhashed": func() *ccd.Project { return unhashed.Project(unhashed.Hooks{}) },
}

// environment is held while the variable has one test's key.
var environment sync.Mutex

// shop is a deployment, and all the statements that it has sent to MySQL.
type shop struct {
	*rig.Rig
	config, key string

	mu   sync.Mutex
	sent strings.Builder
}

// newShop has no site yet.
func newShop(t *testing.T, db *rig.Database, name string) *shop {
	s := &shop{Rig: rig.New(t, fixtures.Project("masked", nil), db), config: name}
	s.useKey(firstKey)
	s.Must(db.CreateOwnTables(t.Context(), s.Project.Dir))
	s.Settings = "verify_settle: 1ms\nstate_dir: state\n"
	s.Project.Oracle = func(string) (*oracle.Oracle, error) { return oracle.Load(s.configPath()) }
	var link *proxy.Proxy
	link, s.Target = db.Proxy(t)
	link.SetRule(func(statement string) proxy.Action {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sent.WriteString(statement + "\n")
		return proxy.Action{}
	})
	return s
}

func (s *shop) configPath() string { return filepath.Join(s.Project.Dir, "schemas", s.config+".yaml") }

// deployed is a shop that has been set up and loaded, whose site captures as the named config says.
func deployed(t *testing.T, db *rig.Database, name string) *shop {
	s := newShop(t, db, name)
	s.AddStore("1", s.Path("site.db"), s.configPath())
	s.App(0, "setup")
	if name == "trigger" {
		s.App(0, "capture start")
	}
	s.App(0, "run --once")
	s.App(0, "load")
	return s
}

func (s *shop) withKey(do func()) {
	environment.Lock()
	defer environment.Unlock()
	s.Must(os.Setenv("CCDGEN_MASK_KEY", s.key))
	do()
}

// useKey starts the later commands with a key.
func (s *shop) useKey(key string) {
	s.key = key
	s.withKey(func() { s.Project.Jobs = programs[s.config]() })
}

func (s *shop) equal() { s.withKey(func() { s.Equal() }) }

func hashOf(key, clear string) string {
	sum := hmac.New(sha256.New, []byte(key))
	sum.Write([]byte(clear))
	return hex.EncodeToString(sum.Sum(nil))
}

// secrets are in every clear value that the tests give a masked column, but for the four digits that PHONE keeps.
var secrets = []string{"Zebedee", "41119876543", "7025550", "19840317", "1984-03-17", "19841399", "86753.09", "8675309", "Qz7pin", "whisper", "078-05-1120", firstKey, secondKey}

// spellings gives a value as text, in EBCDIC and in base64, and the first two in hex. Packed digits in hex are the text.
func spellings(t *testing.T, secret string) []string {
	ebcdic, err := charmap.CodePage037.NewEncoder().String(secret)
	rig.Must(t, err)
	all := []string{secret, ebcdic, base64.StdEncoding.EncodeToString([]byte(secret[:len(secret)/3*3]))}
	for _, text := range all[:2] {
		digits := hex.EncodeToString([]byte(text))
		all = append(all, digits, strings.ToUpper(digits))
	}
	return all
}

// dump gives every cell of the database. A receipt is given inflated too.
func (s *shop) dump() string {
	var all strings.Builder
	for _, table := range s.DB.Texts(s.T, "SHOW TABLES") {
		for _, row := range s.DB.Texts(s.T, "SELECT * FROM `"+table[0]+"`") {
			all.WriteString(table[0] + ": " + strings.Join(row, " ") + "\n")
		}
	}
	for _, row := range s.DB.Texts(s.T, "SELECT receipt FROM ccdgen_progress WHERE LENGTH(receipt) > 1") {
		text, err := io.ReadAll(flate.NewReader(bytes.NewReader([]byte(row[0][1:]))))
		s.Must(err)
		all.Write(text)
	}
	return all.String()
}

// filesIn gives the text of all files below one of the deployment's folders.
func (s *shop) filesIn(dir string) string {
	var all strings.Builder
	s.Must(os.MkdirAll(s.Path(dir), 0o700))
	s.Must(filepath.WalkDir(s.Path(dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all.WriteString(rig.ReadFile(s.T, path))
		}
		return err
	}))
	return all.String()
}

// keepsSecrets searches everything that the deployment has left anywhere.
func (s *shop) keepsSecrets() {
	s.T.Helper()
	s.mu.Lock()
	sent := s.sent.String()
	s.mu.Unlock()
	if !strings.Contains(sent, "customers") {
		s.T.Fatal("no statement was overheard")
	}
	for place, text := range map[string]string{
		"MySQL": s.dump(), "a statement": sent, "the output": s.Printed(), "an export": s.filesIn("out"), "state_dir": s.filesIn("state"),
	} {
		for _, secret := range secrets {
			for _, spelled := range spellings(s.T, secret) {
				if at := strings.Index(text, spelled); at >= 0 {
					s.T.Errorf("%s has %q as %q: %q", place, secret, spelled, text[max(0, at-200):min(len(text), at+100)])
				}
			}
		}
	}
}
