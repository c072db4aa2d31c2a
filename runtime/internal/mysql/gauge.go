package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Gauge is a replica's lag or the DBA's query, which a throttle goes by. It has one session of its own.
type Gauge struct {
	// Name says which, and holds no password.
	Name string
	db   *sql.DB
	read func(context.Context) *ccd.Problem
}

// Read says why bulk writes should wait, or gives nil. A gauge that works and is
// over its limit gives a Notice. The text is the same for as long as its cause is.
func (g *Gauge) Read(ctx context.Context) *ccd.Problem { return g.read(ctx) }

// Close ends the session.
func (g *Gauge) Close() { _ = g.db.Close() }

func (s *Store) newGauge(name string, link *Link) *Gauge {
	db := sql.OpenDB(link.Connector(func(config *gomysql.Config) {
		config.Timeout = cmp.Or(config.Timeout, min(s.timeout(), longestDial))
	}))
	db.SetMaxOpenConns(1)
	// An address may come to lead to another server.
	db.SetConnMaxLifetime(10 * time.Second)
	return &Gauge{Name: name, db: db}
}

func (g *Gauge) fault(class ccd.Class, what, remedy string) *ccd.Problem {
	return &ccd.Problem{Class: class, What: g.Name + " " + what, Remedy: remedy}
}

// causeOf leaves out the server's message unless that quotes only names, or the DBA's own text.
func causeOf(err error) string {
	e, answered := errors.AsType[*gomysql.MySQLError](err)
	if !answered {
		return ccd.AsProblem(err).Fault()
	}
	switch e.Number {
	case 1044, 1045, 1049, 1054, 1064, 1142, 1143, 1146, 1227, 1305, 1370, 1792:
		return fmt.Sprintf("%s (MySQL error %d)", e.Message, e.Number)
	}
	return fmt.Sprintf("MySQL error %d", e.Number)
}

// QueryGauge runs a query at the target, and is over its limit while that gives a number above zero.
func (s *Store) QueryGauge(query string) *Gauge {
	g := s.newGauge("throttle.query", s.link)
	g.read = func(ctx context.Context) *ccd.Problem {
		const remedy = "Correct it, so that it gives one number or no row"
		cell, err := firstCell(ctx, g.db, query, s.timeout())
		if err != nil {
			return g.fault(ccd.Schema, "fails: "+causeOf(err), remedy)
		}
		n, err := strconv.ParseFloat(cell.String, 64)
		switch {
		case err != nil:
			return g.fault(ccd.Schema, "gives something other than a number", remedy)
		case n > 0:
			return g.fault(ccd.Notice, "gives a number above zero", "")
		}
		return nil
	}
	return g
}

// firstCell runs a query of one column, which can write nothing. No row counts as 0.
func firstCell(ctx context.Context, db *sql.DB, query string, timeout time.Duration) (cell sql.NullString, err error) {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return cell, err
	}
	defer func() { _ = tx.Rollback() }()
	// A query that we give up on must not run on at the server. MariaDB skips the first comment, and MySQL the second.
	limit := fmt.Sprintf("SET SESSION /*!50708 max_execution_time = %d */ /*M! max_statement_time = %f */", timeout.Milliseconds(), timeout.Seconds())
	if _, err := tx.ExecContext(ctx, limit); err != nil {
		return cell, err
	}
	err = tx.QueryRowContext(ctx, query).Scan(&cell)
	if errors.Is(err, sql.ErrNoRows) {
		return sql.NullString{String: "0", Valid: true}, nil
	}
	return cell, err
}

// ReplicaGauge reads a replica's lag. The address is a DSN, or HOST:PORT for the target's
// own account. The target's certificates serve for both, and its password file where there is no password.
func (s *Store) ReplicaGauge(address string, maxLag time.Duration) (*Gauge, error) {
	config := s.link.dsn.Clone()
	config.Net = "tcp"
	config.Addr = address
	config.DBName = ""
	if strings.ContainsAny(address, "/@(") {
		var err error
		if config, err = gomysql.ParseDSN(address); err != nil {
			return nil, errors.New("it is neither HOST:PORT nor a DSN, such as user:password@tcp(host:3306)/")
		}
	}
	access := s.link.access
	if config.Passwd != "" {
		access.PasswordFile = ""
	}
	if access.ServerName != AnyServerName {
		access.ServerName = ""
	}
	link, err := NewLink(config.FormatDSN(), access)
	if err != nil {
		return nil, err
	}
	g := s.newGauge("replica "+link.dsn.Addr, link)
	g.read = func(ctx context.Context) *ccd.Problem { return s.readLag(ctx, g, maxLag) }
	return g, nil
}

// readLag passes over a replica that has been promoted, in whatever state that has left its replication.
func (s *Store) readLag(ctx context.Context, g *Gauge, maxLag time.Duration) *ccd.Problem {
	p := judgeLag(ctx, g, maxLag)
	if p != nil && s.isSameServer(ctx, g.db) {
		return nil
	}
	return p
}

func judgeLag(ctx context.Context, g *Gauge, maxLag time.Duration) *ccd.Problem {
	const orRemove = ", or take it out of throttle.replicas"
	channels, err := replicaStatus(ctx, g.db)
	switch {
	case isNumber(err, 1227):
		return g.fault(ccd.Schema, "does not let the user read its lag", "GRANT REPLICATION CLIENT ON *.* to the user or, on MariaDB, GRANT SLAVE MONITOR ON *.*")
	case err != nil:
		return g.fault(ccd.Schema, "cannot be read: "+causeOf(err), "Check the server, its address and the account"+orRemove)
	case len(channels) == 0:
		return g.fault(ccd.Schema, "replicates from no server", "Correct its address"+orRemove)
	}
	for _, status := range channels {
		// The lag is NULL unless the applier runs. With a receiver that does not, it can be a false 0.
		seconds, err := strconv.ParseInt(cmp.Or(status["Seconds_Behind_Source"], status["Seconds_Behind_Master"]), 10, 64)
		receives := cmp.Or(status["Replica_IO_Running"], status["Slave_IO_Running"]) == "Yes"
		switch {
		case err != nil || !receives:
			return g.fault(ccd.Alert, "has stopped replicating", "Start its replication again"+orRemove)
		case time.Duration(seconds)*time.Second > maxLag:
			return g.fault(ccd.Notice, "is more than "+maxLag.String()+" behind", "")
		}
	}
	return nil
}

// isSameServer reports whether db leads to the target, as a replica's address does after its promotion.
func (s *Store) isSameServer(ctx context.Context, db *sql.DB) bool {
	const identity = "SELECT " + serverName
	var ours, theirs string
	err := errors.Join(s.db.QueryRowContext(ctx, identity).Scan(&ours), db.QueryRowContext(ctx, identity).Scan(&theirs))
	return err == nil && ours == theirs
}

// replicaStatus gives a row for each source of a replica, by the names of its columns.
func replicaStatus(ctx context.Context, db *sql.DB) (channels []map[string]string, err error) {
	rows, err := db.QueryContext(ctx, "SHOW /*!80000 REPLICA */ /*M! ALL REPLICAS */ STATUS")
	if isNumber(err, 1064) {
		// MySQL before 8.0.22.
		rows, err = db.QueryContext(ctx, "SHOW SLAVE STATUS")
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, into := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		into[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		status := map[string]string{}
		for i, name := range names {
			status[name] = cells[i].String
		}
		channels = append(channels, status)
	}
	return channels, rows.Err()
}
