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

	"github.com/ccdgen/ccdgen/runtime/configfile"
	"github.com/ccdgen/ccdgen/runtime/ibmi"
)

const signOnTimeout = 30 * time.Second

// address is a database to read. Its text holds a password, so no message may repeat it.
type address struct {
	text   string
	opener func(text string) (*sql.DB, error)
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
	return &address{text, ibmi.Open}, nil
}

func parseTarget(written string) (*address, error) {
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
	return &address{text, func(dsn string) (*sql.DB, error) { return sql.Open("mysql", dsn) }}, nil
}

// open signs on. A nil address gives a nil database.
func (a *address) open(ctx context.Context) (*sql.DB, error) {
	if a == nil {
		return nil, nil
	}
	db, err := a.opener(a.text)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, signOnTimeout)
	defer cancel()
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	return db, nil
}
