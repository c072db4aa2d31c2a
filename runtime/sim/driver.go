package sim

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/machine"
)

func init() { sql.Register("ccdsim", simDriver{}) }

type simDriver struct{}

func (d simDriver) Open(dsn string) (driver.Conn, error) {
	c, err := d.OpenConnector(dsn)
	if err != nil {
		return nil, err
	}
	return c.Connect(context.Background())
}

type connector struct {
	path, password string
	latency        time.Duration
	options        machine.Options
}

func (simDriver) OpenConnector(dsn string) (driver.Connector, error) {
	path, query, _ := strings.Cut(dsn, "?")
	// No message quotes the options, since a mistyped one may be part of a password.
	invalid := func(message string) error { return data.Errorf(-30080, "08001", "site %s: %s", path, message) }
	options, err := url.ParseQuery(query)
	if err != nil {
		return nil, invalid("the options are not name=value pairs, escaped and joined as in a URL")
	}
	c := &connector{path: path, options: machine.Options{Job: "QZDASOINIT", MappingNulls: true}}
	for name := range options {
		switch value := options.Get(name); name {
		case "latency":
			if c.latency, err = time.ParseDuration(value); err != nil || c.latency < 0 {
				return nil, invalid("latency must be a duration such as 20ms")
			}
		case "decimal":
			if c.options.Comma = value == "comma"; !c.options.Comma && value != "point" {
				return nil, invalid("decimal must be comma or point")
			}
		case "mapping":
			if value != "null" && value != "error" {
				return nil, invalid("mapping must be null or error")
			}
			c.options.MappingNulls = value == "null"
		case "password":
			c.password = value
		default:
			return nil, invalid("an option is unknown; there are latency, decimal, mapping and password")
		}
	}
	return c, nil
}

func (*connector) Driver() driver.Driver { return simDriver{} }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	m, err := machine.Open(c.path, c.options)
	if err != nil {
		return nil, err
	}
	conn := &conn{m: m, site: siteAt(c.path), latency: c.latency, ipls: m.Settings.IPLs}
	conn.site.open.Add(1)
	if err = conn.reach(ctx); errors.Is(err, errLink) {
		err = data.Errorf(-30080, "08001", "cannot connect: the site is down")
	} else if err != nil && ctx.Err() != nil {
		err = &data.Error{Code: -30080, State: "08001", Message: "cannot connect: " + ctx.Err().Error(), Cause: ctx.Err()}
	} else if err == nil {
		err = m.SignOn(c.password)
	}
	if err != nil {
		_ = conn.Close() // err says what matters
		return nil, err
	}
	return conn, nil
}
