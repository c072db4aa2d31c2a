package mysql

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Link is the way to one server. Every connection to MySQL is made by one.
//
// Unless the DSN or the Access says what to do about TLS, a link to another
// machine takes it if it can, and one within this machine only if it must.
type Link struct {
	dsn    *gomysql.Config
	access Access
	// otherWayUntil is set when the way that is tried second has worked. Until then that way is tried first.
	otherWayUntil atomic.Pointer[time.Time]
	// plain is true if the last connection was not encrypted.
	plain atomic.Bool
}

const (
	// handshakeWait bounds a handshake that the link can do without. A proxy that reads the protocol may never answer.
	handshakeWait = 5 * time.Second
	otherWayFor   = 10 * time.Minute
)

// NewLink connects to nothing yet. Its error is a SettingError.
func NewLink(dsn string, access Access) (*Link, error) {
	config, err := gomysql.ParseDSN(dsn)
	if err != nil {
		return nil, ErrDSN
	}
	config.ParseTime = false
	config.MultiStatements = false
	config.ClientFoundRows = false
	config.InterpolateParams = true
	config.MaxAllowedPacket = 0
	if _, err := gomysql.NewConnector(config); err != nil {
		return nil, ErrDSN
	}
	l := &Link{dsn: config, access: access}
	switch {
	case access.PasswordFile != "" && config.Passwd != "":
		err = errors.New("the DSN has a password, and there is a password file; keep one")
	case access.demandsTLS() && (config.AllowFallbackToPlaintext || config.TLSConfig != "" && config.TLSConfig != "true"):
		err = errors.New("a CA, a client certificate or a server name demands TLS; take tls and allowFallbackToPlaintext out of the DSN")
	case access.Key != "" && access.Certificate == "":
		err = errors.New("there is a client key, and no client certificate")
	case access.ServerName == AnyServerName && access.CA == "":
		err = errors.New("the server name any needs a CA, since a public authority signs for everyone")
	default:
		_, err = l.config()
	}
	if err != nil {
		return nil, SettingError{err}
	}
	return l, nil
}

// config makes the driver's config from the DSN, and from the files as they are now.
func (l *Link) config() (config *gomysql.Config, err error) {
	config = l.dsn.Clone()
	if l.access.PasswordFile != "" {
		if config.Passwd, err = l.access.password(); err != nil {
			return nil, err
		}
	}
	if l.access.demandsTLS() {
		config.TLS, err = l.access.secure(l.host(), config.TLS)
	}
	return config, err
}

func (l *Link) host() string {
	host, _, err := net.SplitHostPort(l.dsn.Addr)
	if err != nil {
		return "localhost"
	}
	return host
}

func (l *Link) isTCP() bool { return slices.Contains([]string{"tcp", "tcp4", "tcp6"}, l.dsn.Net) }

// isRemote goes by the address as it is written.
func (l *Link) isRemote() bool {
	host := l.host()
	if ip, err := netip.ParseAddr(host); err == nil {
		return l.isTCP() && !ip.IsLoopback() && !ip.IsUnspecified()
	}
	return l.isTCP() && host != "" && !strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

// Exposed reports whether the last connection went to another machine without TLS.
func (l *Link) Exposed() bool { return l.isRemote() && l.plain.Load() }

// choosesTLS is true if nobody else has. A pinned key protects the password better than
// TLS with an unverified server would, and a network that the program registers is its own affair.
func (l *Link) choosesTLS() bool {
	return l.dsn.TLSConfig == "" && l.dsn.ServerPubKey == "" && !l.access.demandsTLS() && (l.isTCP() || l.dsn.Net == "unix")
}

// Connector makes connections. adjust sets such things as timeouts in the config of each.
func (l *Link) Connector(adjust func(*gomysql.Config)) driver.Connector { return linked{l, adjust} }

type linked struct {
	*Link
	adjust func(*gomysql.Config)
}

// Driver implements driver.Connector.
func (linked) Driver() driver.Driver { return &gomysql.MySQLDriver{} }

// Connect implements driver.Connector.
func (l linked) Connect(ctx context.Context) (driver.Conn, error) {
	config, err := l.config()
	if err != nil {
		return nil, &ccd.Problem{Class: ccd.Retry, What: "cannot sign on to MySQL", Err: err, Remedy: "Correct the file" + keepsTrying}
	}
	l.adjust(config)
	if !l.choosesTLS() {
		return l.signOn(ctx, config)
	}

	until := l.otherWayUntil.Load()
	otherWay := until != nil && time.Now().Before(*until)
	withTLS := l.isRemote() != otherWay
	first, second := l.signOn, l.signOnWithOptionalTLS
	if withTLS {
		first, second = second, first
	}
	conn, firstErr := first(ctx, config)
	mayWork := errors.Is(firstErr, errHandshake) || errors.Is(firstErr, gomysql.ErrNoTLS)
	if !withTLS {
		// REQUIRE SSL gives the error of a wrong password.
		mayWork = isNumber(firstErr, insecureTransport) || isNumber(firstErr, accessDenied)
	}
	if !mayWork || ctx.Err() != nil {
		return conn, firstErr
	}

	conn, err = second(ctx, config)
	_, answered := errors.AsType[*gomysql.MySQLError](err)
	switch {
	case err == nil && otherWay:
		l.otherWayUntil.Store(nil)
	case err == nil:
		l.otherWayUntil.Store(new(time.Now().Add(otherWayFor)))
	case isNumber(err, insecureTransport), isNumber(firstErr, accessDenied) && !answered:
		// The first failure is the one that says why.
		err = firstErr
	}
	return conn, err
}

var errHandshake = errors.New("tls: the handshake failed")

// signOnWithOptionalTLS verifies no certificate. It gives errHandshake only for a fault of
// the handshake itself, so that a server that is down or slow does not cost the link its TLS.
func (l *Link) signOnWithOptionalTLS(ctx context.Context, config *gomysql.Config) (driver.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var unanswered *time.Timer
	config = config.Clone()
	config.AllowFallbackToPlaintext = l.isRemote()
	config.TLS = &tls.Config{
		ServerName:         l.host(),
		InsecureSkipVerify: true,
		ClientSessionCache: atHandshake(func() { unanswered = time.AfterFunc(handshakeWait, cancel) }),
		VerifyConnection: func(tls.ConnectionState) error {
			if unanswered != nil {
				unanswered.Stop()
			}
			return nil
		},
	}
	conn, err := l.signOn(ctx, config)
	if _, answered := errors.AsType[*gomysql.MySQLError](err); err == nil || unanswered == nil || answered || errors.Is(err, gomysql.ErrInvalidConn) {
		return conn, err
	}
	return nil, fmt.Errorf("%w: %w", errHandshake, err)
}

// atHandshake is an empty session cache, since that is the one thing that a client consults before its hello.
type atHandshake func()

// Get implements tls.ClientSessionCache.
func (begins atHandshake) Get(string) (*tls.ClientSessionState, bool) {
	begins()
	return nil, false
}

// Put implements tls.ClientSessionCache.
func (atHandshake) Put(string, *tls.ClientSessionState) {}

func isNumber(err error, number uint16) bool {
	return errors.Is(err, &gomysql.MySQLError{Number: number})
}

// signOn makes one attempt.
func (l *Link) signOn(ctx context.Context, config *gomysql.Config) (driver.Conn, error) {
	config = config.Clone()
	cause := &lastCause{}
	config.Logger = cause
	encrypted := false
	if config.TLS != nil {
		verify := config.TLS.VerifyConnection
		config.TLS.VerifyConnection = func(state tls.ConnectionState) error {
			encrypted = true
			if verify == nil {
				return nil
			}
			return verify(state)
		}
	}
	connector, err := gomysql.NewConnector(config)
	if err != nil {
		return nil, ErrDSN
	}
	conn, err := connector.Connect(ctx)
	if err == nil {
		l.plain.Store(!encrypted)
		return conn, nil
	}
	why := err
	if logged := cause.Load(); logged != nil {
		why = *logged
	}
	switch {
	case isTLSAlert(why):
		return nil, why
	case encrypted && l.access.Certificate != "" && (errors.Is(why, syscall.EPIPE) || errors.Is(why, syscall.ECONNRESET)):
		// TLS 1.3 refuses a certificate after the handshake, and the end of the link can overtake the alert.
		return nil, fmt.Errorf("tls: the server ended the link when it had the client certificate: %w", why)
	}
	return nil, err
}

// lastCause keeps the error that the driver logs where it returns only "invalid connection".
type lastCause struct{ atomic.Pointer[error] }

// Print implements the driver's Logger.
func (c *lastCause) Print(values ...any) {
	for _, v := range values {
		if err, ok := v.(error); ok {
			c.Store(&err)
		}
	}
}
