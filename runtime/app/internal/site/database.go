package site

import (
	"bytes"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/configfile"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

// Database is the machine that holds a site's tables.
type Database struct {
	entry
	// key is the one of deploy.yaml that gives the address, and setting is its text.
	key, setting string
	pace         ibmi.Pace

	// signingOn makes the sign-ons one after another, and guards the fields below.
	signingOn sync.Mutex
	// down is the failure of a sign-on on demand, which stands for those until downUntil.
	down      error
	downUntil time.Time
	// refused is the address whose sign-on this process saw refused, while MySQL does not know of it.
	refused string
}

func (db *Database) address() (string, error) {
	address, err := configfile.Expand(db.setting, configfile.RefuseEmpty)
	if err == nil {
		_, _, err = ibmi.DriverOf(address)
	}
	if err != nil && db.key != "source" {
		err = fmt.Errorf("%s: %w", db.key, err)
	}
	if err != nil {
		return "", err
	}
	address = ibmi.Relocate(address, db.config.Resolve)
	file := db.site.Entry.PasswordFile
	if file == "" {
		return address, nil
	}
	if ibmi.HasPassword(address) {
		return "", fmt.Errorf("%s has a password, and so does password_file; keep one", db.key)
	}
	text, err := db.config.ReadText(file)
	if err != nil {
		return "", fmt.Errorf("password_file: %w", err)
	}
	password := strings.TrimRight(text, "\r\n")
	if password == "" || strings.ContainsAny(password, "\x00\r\n") {
		// A wrong password costs one of three sign-ons, so a doubtful one is not tried.
		return "", fmt.Errorf("password_file %s must hold one line of UTF-8", file)
	}
	address, err = ibmi.WithPassword(address, password)
	if err != nil {
		return "", fmt.Errorf("password_file: %w", err)
	}
	return address, nil
}

// refusalDigest knows a refused address again. It is short and slow, so it gives little away of the password.
func refusalDigest(siteID, address string) []byte {
	digest, _ := pbkdf2.Key(sha256.New, address, []byte("ccdgen site "+siteID), 10_000, 6) // these sizes are valid
	return digest
}

// signOn is the only way to a site's database. It never repeats a refused sign-on,
// since three disable the profile, and it refuses a machine that is not the site's.
func (db *Database) signOn(ctx context.Context, access Access) (*ibmi.Conn, error) {
	db.signingOn.Lock()
	defer db.signingOn.Unlock()
	conn, err := db.connect(ctx, access)
	return conn, db.place(err)
}

// downFactor is for how many times as long as a failed sign-on took the next is put off.
const downFactor = 4

// signOnUnlessDown is signOn for a turn that has records to apply. A machine that
// does not answer then takes no more than a fifth of their time.
func (db *Database) signOnUnlessDown(ctx context.Context, access Access) (*ibmi.Conn, error) {
	db.signingOn.Lock()
	defer db.signingOn.Unlock()
	started := time.Now()
	if started.Before(db.downUntil) {
		return nil, db.place(db.down)
	}
	conn, err := db.connect(ctx, access)
	if ccd.Is(err, ccd.Reconnect) && ctx.Err() == nil {
		db.down = err
		db.downUntil = time.Now().Add(downFactor * time.Since(started))
	}
	return conn, db.place(err)
}

func (db *Database) place(err error) error {
	p := ccd.AsProblem(err)
	if p == nil {
		return nil
	}
	p.Site = db.site.ID
	return p
}

func (db *Database) connect(ctx context.Context, access Access) (*ibmi.Conn, error) {
	address, known, err := db.lookUp(ctx, db.address)
	if err != nil {
		return nil, err
	}
	if db.wasRefused(address, known) {
		return nil, ibmi.SignOnRefused()
	}
	conn, err := ibmi.Connect(ctx, ibmi.Options{
		Address: address, Libraries: db.site.Libraries, Subscriber: db.config.Subscriber, Timeout: db.config.Timeout,
		Pace: &db.pace, JournalInterval: db.config.JournalInterval,
	})
	if ccd.Is(err, ccd.SignOn) {
		db.noteRefusal(ctx, address)
	}
	if err != nil {
		return nil, err
	}
	if err := db.identify(ctx, conn, known, access); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (db *Database) wasRefused(address string, known mysql.Binding) bool {
	if db.refused == address {
		return true
	}
	return known.Refused != nil && bytes.Equal(known.Refused, refusalDigest(db.site.ID, address))
}

// noteRefusal tells every process through MySQL or, failing that, remembers it here.
func (db *Database) noteRefusal(ctx context.Context, address string) {
	if db.target.SetUp {
		err := db.target.Store.SetRefused(context.WithoutCancel(ctx), db.site.ID, refusalDigest(db.site.ID, address))
		if err == nil {
			return
		}
	}
	db.refused = address
}

func (db *Database) identify(ctx context.Context, conn *ibmi.Conn, known mysql.Binding, access Access) error {
	s := db.site
	system, err := conn.System(ctx)
	if err != nil {
		return err
	}
	if libraries := s.LibrariesText(); libraries != "" {
		system += " (" + libraries + ")"
	}
	if access == ReadOnly || known.System != "" && known.Refused == nil {
		return known.Allows(s.ID, system)
	}
	claim := s.Group.Name + "\x00" + system
	if db.config.SharedSystemNames {
		claim += "\x00" + s.ID
	}
	return db.target.Store.Bind(ctx, s.ID, system, claim)
}
