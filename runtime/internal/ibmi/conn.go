// Package ibmi talks to a site: its one connection, the classes of its errors,
// and its catalog.
package ibmi

import (
	"context"
	"database/sql"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Options says how to reach a site.
type Options struct {
	// Address is sim:FILE, db2:DSN or sql:DRIVER:DSN. It may hold a password.
	Address string
	// Libraries gives the site's name for each library that has another there.
	Libraries map[string]string
	// Subscriber is as in ccd.Source.
	Subscriber string
	// Timeout bounds the sign-on and each statement.
	Timeout time.Duration
	// Pace, if not nil, keeps two calls of DISPLAY_JOURNAL on one journal JournalInterval apart.
	Pace            *Pace
	JournalInterval time.Duration
}

// Conn is one session at a site, for one goroutine. It never reconnects by
// itself, so a statement is never repeated unawares and every sign-on is the caller's decision.
type Conn struct {
	options Options
	db      *sql.DB
	conn    *sql.Conn
	broken  bool
	text    []byte
	// spoiled is the failure of a system service, after which a driver may fail every statement with SQL0519.
	spoiled *ccd.Problem
}

// Connect signs on, once.
func Connect(ctx context.Context, o Options) (*Conn, error) {
	_, _, err := DriverOf(o.Address)
	if err != nil {
		return nil, &ccd.Problem{Class: ccd.Schema, Err: err}
	}
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	c := &Conn{options: o}
	if c.db, err = Open(o.Address); err == nil {
		if c.conn, err = c.db.Conn(ctx); err != nil {
			_ = c.db.Close()
		}
	}
	if err != nil {
		p := classify(ctx, err)
		if p.Class != ccd.SignOn {
			p.Class, p.What, p.Remedy = ccd.Reconnect, "cannot connect", reconnectRemedy
			if p.Err == nil {
				p.What += ": no answer within " + o.Timeout.String()
			}
		}
		return nil, p
	}
	return c, nil
}

// Close ends the session.
func (c *Conn) Close() {
	_ = c.conn.Close()
	_ = c.db.Close()
}

// Broken reports whether the session is of no more use.
func (c *Conn) Broken() bool { return c.broken }

// Library implements ccd.Source.
func (c *Conn) Library(name string) string {
	if other, ok := c.options.Libraries[name]; ok {
		return other
	}
	return name
}

// Subscriber implements ccd.Source.
func (c *Conn) Subscriber() string { return c.options.Subscriber }

// Spell gives a statement as this site gets it, with a marker for each value.
func (c *Conn) Spell(s *ccd.Statement, args ccd.Args) (text string, values []any) {
	markers := s.Markers()
	c.text, _ = s.Append(c.text[:0], &ccd.Filling{
		Lacks:   args.Lacks,
		Member:  args.Member,
		Ending:  args.Ending,
		Library: func(spelled string) string { return spellLibrary(spelled, c.options.Libraries) },
		Value: func(text []byte, marker, item int) []byte {
			if args.Value != nil {
				values = append(values, args.Value(markers[marker], item))
			}
			return append(text, '?')
		},
	}, 0, max(1, args.Items))
	return string(c.text), values
}

// Query implements ccd.Source.
func (c *Conn) Query(ctx context.Context, s *ccd.Statement, args ccd.Args, each func(value.Image) error) error {
	if c.spoiled != nil {
		return new(*c.spoiled)
	}
	if args.Journal != "" && c.options.Pace != nil {
		if err := c.options.Pace.await(ctx, args.Journal, c.options.JournalInterval); err != nil {
			return c.failed(ctx, s, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	text, values := c.Spell(s, args)
	rows, err := c.conn.QueryContext(ctx, text, values...)
	if err != nil {
		return c.failed(ctx, s, err)
	}
	defer func() { _ = rows.Close() }()
	var refused error
	err = value.ScanRows(rows, func(image value.Image) error {
		refused = each(image)
		return refused
	})
	if refused != nil {
		return refused
	}
	return c.failed(ctx, s, err)
}

// Exec implements ccd.Source.
func (c *Conn) Exec(ctx context.Context, s *ccd.Statement, args ccd.Args) (int64, error) {
	if c.spoiled != nil {
		return 0, new(*c.spoiled)
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	text, values := c.Spell(s, args)
	result, err := c.conn.ExecContext(ctx, text, values...)
	if err != nil {
		return 0, c.failed(ctx, s, err)
	}
	n, err := result.RowsAffected()
	return n, c.failed(ctx, s, err)
}

// Prepare has the site prepare a statement, and does not run it.
func (c *Conn) Prepare(ctx context.Context, s *ccd.Statement, args ccd.Args) error {
	if c.spoiled != nil {
		return new(*c.spoiled)
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	args.Items = 2
	text, _ := c.Spell(s, args)
	prepared, err := c.conn.PrepareContext(ctx, text)
	if err == nil {
		err = prepared.Close()
	}
	return c.failed(ctx, s, err)
}

func (c *Conn) failed(ctx context.Context, s *ccd.Statement, err error) error {
	if err == nil {
		return nil
	}
	p := classify(ctx, err)
	p.What = s.Name + ": " + p.What
	if IsServiceFailure(err) {
		c.spoiled = new(*p)
	}
	c.broken = c.broken || c.spoiled != nil || p.Class == ccd.Reconnect || ctx.Err() != nil
	return p
}
