package ibmi

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync/atomic"
)

// Open gives a database of one connection, which it signs on to at its first use and never again:
// an IBM i disables a profile after a few refused sign-ons.
func Open(address string) (*sql.DB, error) {
	name, dsn, err := DriverOf(address)
	if err != nil {
		return nil, err
	}
	reader := errorReader{driver: name, dsn: dsn}
	registered, err := sql.Open(name, dsn)
	if err != nil {
		return nil, reader.ofSignOn(err)
	}
	defer func() { _ = registered.Close() }() // it has no connection
	var connector driver.Connector = &oneSignOn{driver: registered.Driver(), errors: reader}
	if !reader.isOurs() {
		connector = foreignConnector{connector, reader}
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(1)
	return db, nil
}

// oneSignOn keeps database/sql from connecting again on its own.
type oneSignOn struct {
	driver driver.Driver
	errors errorReader
	used   atomic.Bool
}

func (o *oneSignOn) Driver() driver.Driver { return o.driver }

func (o *oneSignOn) Connect(ctx context.Context) (driver.Conn, error) {
	if o.used.Swap(true) {
		return nil, errors.New("the connection was lost, and ccdgen signs on only once")
	}
	conn, err := o.connect(ctx)
	return conn, o.errors.ofSignOn(err)
}

func (o *oneSignOn) connect(ctx context.Context) (driver.Conn, error) {
	withContext, ok := o.driver.(driver.DriverContext)
	if !ok {
		return openUntil(ctx, o.driver, o.errors.dsn)
	}
	connector, err := withContext.OpenConnector(o.errors.dsn)
	if err != nil {
		return nil, err
	}
	return connector.Connect(ctx)
}

// openUntil gives up on a driver whose sign-on takes no deadline.
func openUntil(ctx context.Context, d driver.Driver, dsn string) (driver.Conn, error) {
	type opened struct {
		conn driver.Conn
		err  error
	}
	result := make(chan opened)
	go func() {
		conn, err := d.Open(dsn)
		select {
		case result <- opened{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close() // nobody is left to tell
			}
		}
	}()
	select {
	case r := <-result:
		return r.conn, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
