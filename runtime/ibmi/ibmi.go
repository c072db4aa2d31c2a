// Package ibmi is what ccdgen's own commands and tests, which stand outside
// runtime/, need of a site's sessions. A deployment has no use for it.
package ibmi

import (
	"context"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// Needs is what a feed asks of a site.
type Needs = ibmi.Needs

// DriverOf gives the database/sql driver for a sim: or db2: address, and its DSN.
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
