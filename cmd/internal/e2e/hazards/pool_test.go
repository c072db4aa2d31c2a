package hazards

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// hostile gives a server the defaults that have hurt other replicators.
var hostile = []string{
	"--sql-mode=NO_BACKSLASH_ESCAPES", "--max-allowed-packet=1M", "--transaction-isolation=REPEATABLE-READ", "--default-time-zone=+13:00",
}

// pool is a server and its idle databases. Cases take turns in them, since DDL costs more than most cases do.
type pool struct {
	*rig.Server

	mu   sync.Mutex
	idle []*database
}

// database holds the target tables of one strategy.
type database struct {
	*rig.Database
	strategy string
	// ready names the source tables whose targets are as at generation.
	ready []string
}

func (p *pool) take(t *testing.T, strategy string) *database {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.idle, func(d *database) bool { return d.strategy == strategy }); i >= 0 {
		d := p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
		return d
	}
	db := p.Create(t)
	// Its own connections undo the server's defaults. Target, which the deployment gets, does not.
	rig.Must(t, db.Close())
	var err error
	db.DB, err = sql.Open("mysql", withOptions(db.DSN, "multiStatements=true&sql_mode=STRICT_ALL_TABLES&lock_wait_timeout=30"))
	rig.Must(t, err)
	return &database{Database: db, strategy: strategy}
}

func newPool(flavor server.Flavor) *pool {
	flags := slices.Concat(hostile, rig.SharedOptions.Flags)
	if flavor == server.MySQL80 {
		// That is MySQL's default, which the other servers do not keep.
		flags = append(flags, "--local-infile=OFF")
	}
	return &pool{Server: &rig.Server{Flavor: flavor, Options: server.Options{Flags: flags}}}
}

func withOptions(dsn, options string) string {
	switch {
	case options == "":
		return dsn
	case strings.Contains(dsn, "?"):
		return dsn + "&" + options
	}
	return dsn + "?" + options
}

// give takes a database back. It empties the tables, and drops the targets if a case has altered any.
func (p *pool) give(d *database, altered bool) error {
	tables, err := d.tables()
	script := "SET foreign_key_checks = 0;"
	// In reverse, so that effect is emptied after the triggers of tally have fired.
	for _, name := range slices.Backward(tables) {
		switch {
		case altered && !strings.HasPrefix(name, "ccdgen_"):
			script, d.ready = script+"DROP TABLE `"+name+"`;", nil
		case name != "ccdgen_meta":
			script += "DELETE FROM `" + name + "`;"
		}
	}
	if err == nil {
		_, err = d.Exec(script + "SET foreign_key_checks = 1")
	}
	if err != nil {
		return errors.Join(err, d.Close())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, d)
	return nil
}

func (p *pool) close(t *testing.T) {
	for _, d := range p.idle {
		_ = d.Close()
	}
	rig.Must(t, p.Close())
}

func (d *database) tables() (names []string, err error) {
	rows, err := d.Cells("SHOW FULL TABLES WHERE Table_type = 'BASE TABLE'")
	for _, row := range rows {
		names = append(names, row[0].String)
	}
	return names, err
}

// dump gives the script that puts every table back as it is now.
func (d *database) dump() (string, error) {
	tables, err := d.tables()
	if err != nil {
		return "", err
	}
	script := "SET foreign_key_checks = 0;"
	for _, name := range tables {
		rows, err := d.Cells("SELECT * FROM `" + name + "`")
		if err != nil {
			return "", err
		}
		script += "DELETE FROM `" + name + "`;"
		for _, row := range rows {
			values := make([]string, len(row))
			for i, cell := range row {
				if values[i] = "NULL"; cell.Valid {
					values[i] = fmt.Sprintf("_binary X'%x'", cell.String)
				}
			}
			script += "INSERT INTO `" + name + "` VALUES (" + strings.Join(values, ", ") + ");"
		}
	}
	return script + "SET foreign_key_checks = 1", nil
}
