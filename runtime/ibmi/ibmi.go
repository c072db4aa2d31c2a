// Package ibmi reaches a site's database. A deployment needs only RegisterSQLState, and that only
// for some sql: sources. The rest serves ccdgen's own commands and tests, which stand outside runtime/.
package ibmi

import (
	"context"
	"database/sql"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// Needs is what a feed asks of a site.
type Needs = ibmi.Needs

// RegisterSQLState tells how to read the errors of a driver that a sql: source names. Call it before app.Main.
// It is needed only if they have no method SQLState() string, to which they may add SQLCode() int.
//
// read gives an error's SQLSTATE and Db2's negative SQLCODE, with "" or 0 for what it does not know.
// A refused sign-on must give 28000: any other is tried again, which can disable the profile.
func RegisterSQLState(driver string, read func(error) (state string, code int)) {
	ibmi.RegisterSQLState(driver, read)
}

// Open gives the database at an address. It has one connection, and signs on only once.
func Open(address string) (*sql.DB, error) { return ibmi.Open(address) }

// Relocate gives a simulator's address with its file passed through move. Any other address stays as it is.
func Relocate(address string, move func(file string) string) string {
	return ibmi.Relocate(address, move)
}

// DriverOf gives the database/sql driver for a sim:, db2: or sql: address, and its DSN.
func DriverOf(address string) (name, dsn string, err error) { return ibmi.DriverOf(address) }

// Connect signs on, once. The timeout bounds that and each statement.
func Connect(ctx context.Context, address string, timeout time.Duration) (ccd.Session, error) {
	conn, err := ibmi.Connect(ctx, ibmi.Options{Address: address, Timeout: timeout})
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// Script gives a statement as a site would get it.
func Script(s *ccd.Statement) string { return ibmi.Script(s, nil) }
