package cli

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/runtime/configfile"
	"github.com/ccdgen/ccdgen/runtime/ibmi"
	target "github.com/ccdgen/ccdgen/runtime/mysql"
)

const signOnTimeout = 30 * time.Second

// address is a database to read. What the user wrote holds a password, so no message may repeat it.
type address struct {
	signOn func(context.Context) (*sql.DB, error)
}

var (
	addressLike = regexp.MustCompile(`(?i)@tcp[46]?\(|@unix\(|@/|PWD=|(^|=)(db2|sql):`)
	addressFlag = regexp.MustCompile(`^--?(dsn|source|target)(=|$)`)
)

// strayAddress refuses an address that follows no flag which takes one. Taken
// for a file, a folder or a command, it would be repeated with its password.
func strayAddress(args []string) error {
	for i, word := range args {
		isValue := i > 0 && addressFlag.MatchString(args[i-1]) && !strings.Contains(args[i-1], "=")
		if isValue || addressFlag.MatchString(word) || !addressLike.MatchString(word) {
			continue
		}
		if _, err := os.Stat(word); err != nil {
			return fmt.Errorf("argument %d looks like a database's address, so it is not shown; "+
				"a flag such as --target, --dsn or --source is probably missing before it, or quotes around an address that holds spaces", i+1)
		}
	}
	return nil
}

// parseSource reads a source's address. A simulator's file is relative to dir.
func parseSource(written, dir string) (*address, error) {
	text, err := configfile.Expand(written, configfile.AllowEmpty)
	if err != nil {
		return nil, err
	}
	text = ibmi.Relocate(strings.TrimSpace(text), func(file string) string {
		if filepath.IsAbs(file) {
			return file
		}
		return filepath.Join(dir, file)
	})
	if _, _, err := ibmi.DriverOf(text); err != nil {
		return nil, err
	}
	return &address{func(ctx context.Context) (*sql.DB, error) {
		db, err := ibmi.Open(text)
		if err != nil {
			return nil, err
		}
		if err := db.PingContext(ctx); err != nil {
			_ = db.Close()
			return nil, fmt.Errorf("cannot connect: %w", err)
		}
		return db, nil
	}}, nil
}

// accessFlags stand for deploy.yaml's target_password_file and target_tls.
func accessFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "target-password-file", Usage: "read MySQL's password from `FILE`", TakesFile: true},
		&cli.StringFlag{Name: "target-ca", Usage: "demand TLS, and a server that an authority in the PEM `FILE` has signed", TakesFile: true},
		&cli.StringFlag{Name: "target-server-name", Usage: "`NAME` that MySQL's certificate must have, or any", DefaultText: "the DSN's host"},
		&cli.StringFlag{Name: "target-certificate", Usage: "show MySQL the client certificate in the PEM `FILE`", TakesFile: true},
		&cli.StringFlag{Name: "target-key", Usage: "PEM `FILE` of that certificate's private key", DefaultText: "the certificate's file", TakesFile: true},
	}
}

func accessOf(c *cli.Context) target.Access {
	return target.Access{
		PasswordFile: c.String("target-password-file"),
		CA:           c.String("target-ca"),
		Certificate:  c.String("target-certificate"),
		Key:          c.String("target-key"),
		ServerName:   c.String("target-server-name"),
	}
}

func parseTarget(c *cli.Context, written string) (*address, error) {
	text, err := configfile.Expand(written, configfile.AllowEmpty)
	if err != nil {
		return nil, fmt.Errorf("target: %w", err)
	}
	text = strings.TrimSpace(text)
	// The driver's complaint about a malformed DSN, or about dialling its
	// "network", can quote the password.
	cfg, err := mysql.ParseDSN(text)
	if err != nil || cfg.DBName == "" || !regexp.MustCompile(`^(tcp[46]?|unix)$`).MatchString(cfg.Net) {
		return nil, errors.New("target: a MySQL DSN is written user:password@tcp(host:3306)/database")
	}
	signOn, err := target.Opener(text, accessOf(c))
	if err != nil {
		return nil, fmt.Errorf("target: %w", err)
	}
	return &address{signOn}, nil
}

// open signs on. A nil address gives a nil database.
func (a *address) open(ctx context.Context) (*sql.DB, error) {
	if a == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, signOnTimeout)
	defer cancel()
	return a.signOn(ctx)
}
