package server

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"
)

// Logged gives the options of a server that keeps a binary log and does not flush it.
func Logged(flags ...string) Options {
	return Options{Flags: append([]string{"--log-bin=binlog", "--sync-binlog=0", "--binlog-format=ROW", "--log-slave-updates"}, flags...)}
}

// LogPosition is a place in a binary log. The zero value is the start of the log.
type LogPosition struct {
	File   string
	Offset int64
}

// LogPosition gives the end of the server's binary log.
func (s *Server) LogPosition(ctx context.Context) (at LogPosition, err error) {
	files, err := s.show(ctx, "SHOW BINARY LOGS")
	if err != nil {
		return at, err
	}
	last := files[len(files)-1]
	at.File = last["Log_name"]
	at.Offset, err = strconv.ParseInt(last["File_size"], 10, 64)
	return at, err
}

// SetReadOnly makes the server refuse writes, or take them again. MariaDB has no
// super_read_only, so there an account with every privilege can still write.
func (s *Server) SetReadOnly(ctx context.Context, on bool) error {
	variable := "read_only"
	if on && s.Program.Flavor == MySQL {
		variable = "super_read_only"
	}
	return RunScript(ctx, s.DSN(""), fmt.Sprintf("SET GLOBAL %s = %t", variable, on))
}

// Replica is a server that follows another.
type Replica struct {
	*Server
	Primary *Server
}

// StartReplica starts a read-only server with the primary's options and password,
// which follows the primary's log from its start. The caller closes it.
func StartReplica(ctx context.Context, primary *Server) (*Replica, error) {
	s, err := Start(ctx, primary.Program, primary.options)
	if err != nil {
		return nil, err
	}
	r, err := s.join(ctx, primary)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return r, nil
}

func (s *Server) join(ctx context.Context, primary *Server) (*Replica, error) {
	err := RunScript(ctx, s.DSN(""), "SET sql_log_bin = 0; ALTER USER '"+user+"'@'127.0.0.1' IDENTIFIED BY '"+primary.password+"'")
	if err != nil {
		return nil, err
	}
	s.password = primary.password
	if err := s.SetReadOnly(ctx, true); err != nil {
		return nil, err
	}
	r, err := s.Follow(ctx, primary, LogPosition{})
	if err != nil {
		return nil, err
	}
	return r, r.run(ctx, "START REPLICA")
}

// Follow points the server at a place in another's log. The receiver and the applier are left stopped.
func (s *Server) Follow(ctx context.Context, primary *Server, from LogPosition) (*Replica, error) {
	change := "CHANGE REPLICATION SOURCE TO GET_SOURCE_PUBLIC_KEY = 1"
	setting := ", SOURCE_"
	if s.Program.Flavor == MariaDB {
		change = "CHANGE MASTER TO MASTER_USE_GTID = no"
		setting = ", MASTER_"
	}
	change += fmt.Sprintf("%[1]sHOST = '127.0.0.1'%[1]sPORT = %[2]d%[1]sUSER = '%[3]s'%[1]sPASSWORD = '%[4]s'%[1]sCONNECT_RETRY = 1",
		setting, primary.port, user, primary.password)
	if from.File != "" {
		change += fmt.Sprintf("%[1]sLOG_FILE = '%[2]s'%[1]sLOG_POS = %[3]d", setting, from.File, from.Offset)
	}
	r := &Replica{Server: s, Primary: primary}
	return r, r.run(ctx, "STOP REPLICA; RESET REPLICA ALL; "+change)
}

func (r *Replica) run(ctx context.Context, script string) error {
	return RunScript(ctx, r.DSN(""), script)
}

// StartReceiver starts the thread that copies the primary's log.
func (r *Replica) StartReceiver(ctx context.Context) error {
	return r.run(ctx, "START REPLICA IO_THREAD")
}

// StopReceiver stops that thread. What the primary commits from now on does not arrive.
func (r *Replica) StopReceiver(ctx context.Context) error {
	return r.run(ctx, "STOP REPLICA IO_THREAD")
}

// StartApplier starts the threads that apply what has arrived.
func (r *Replica) StartApplier(ctx context.Context) error {
	return r.run(ctx, "START REPLICA SQL_THREAD")
}

// StopApplier stops those threads.
func (r *Replica) StopApplier(ctx context.Context) error {
	return r.run(ctx, "STOP REPLICA SQL_THREAD")
}

// AwaitReceived waits until the primary's log has arrived up to a position.
func (r *Replica) AwaitReceived(ctx context.Context, at LogPosition) error {
	return r.awaitPosition(ctx, "%s_Log_File", "Read_%s_Log_Pos", at)
}

// CatchUp waits until everything that the primary has committed by now is applied.
func (r *Replica) CatchUp(ctx context.Context) error {
	at, err := r.Primary.LogPosition(ctx)
	if err != nil {
		return err
	}
	return r.awaitPosition(ctx, "Relay_%s_Log_File", "Exec_%s_Log_Pos", at)
}

// awaitPosition watches two columns of the replica's status. In their names, %s is the flavor's word for the primary.
func (r *Replica) awaitPosition(ctx context.Context, fileColumn, offsetColumn string, at LogPosition) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	primary := "Source"
	if r.Program.Flavor == MariaDB {
		primary = "Master"
	}
	for {
		rows, err := r.show(ctx, "SHOW REPLICA STATUS")
		if err != nil {
			return fmt.Errorf("wait for the replica to reach %v: %w", at, err)
		}
		status := rows[0]
		file := status[fmt.Sprintf(fileColumn, primary)]
		offset, err := strconv.ParseInt(status[fmt.Sprintf(offsetColumn, primary)], 10, 64)
		switch {
		case err != nil:
			return err
		case file > at.File || file == at.File && offset >= at.Offset:
			return nil
		case status["Last_SQL_Error"] != "":
			return fmt.Errorf("the replica has stopped: %s", status["Last_SQL_Error"])
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Promote is a failover: the old primary turns read-only, if it is running, and the
// replica forgets it and takes writes. What the replica has not applied is lost to it.
func (r *Replica) Promote(ctx context.Context) error {
	if r.Primary.process != nil {
		if err := r.Primary.SetReadOnly(ctx, true); err != nil {
			return err
		}
	}
	if err := r.run(ctx, "STOP REPLICA; RESET REPLICA ALL"); err != nil {
		return err
	}
	return r.SetReadOnly(ctx, false)
}

// show gives a statement's rows by the names of their columns. It is an error if there is none.
func (s *Server) show(ctx context.Context, statement string) (all []map[string]string, err error) {
	db, err := sql.Open("mysql", s.DSN(""))
	if err != nil {
		return nil, err
	}
	defer func() { _ = db.Close() }()
	rows, err := db.QueryContext(ctx, statement)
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
		row := map[string]string{}
		for i, name := range names {
			row[name] = cells[i].String
		}
		all = append(all, row)
	}
	if rows.Err() == nil && len(all) == 0 {
		return nil, fmt.Errorf("%s gave no row", statement)
	}
	return all, rows.Err()
}

// CopyFrom gives the server a copy of another's data in place of its own, and restarts both.
// It gives the place in the other's log from which the copy is to follow.
func (s *Server) CopyFrom(ctx context.Context, other *Server) (LogPosition, error) {
	s.Kill()
	other.Stop()
	err := errors.Join(os.RemoveAll(s.path("data")), os.CopyFS(s.path("data"), os.DirFS(other.path("data"))))
	if err != nil {
		return LogPosition{}, err
	}
	// The file holds the other's UUID.
	if err := errors.Join(os.RemoveAll(s.path("data/auto.cnf")), other.Restart(ctx), s.Restart(ctx)); err != nil {
		return LogPosition{}, err
	}
	// A start begins a new file, whose first event follows four bytes.
	at, err := other.LogPosition(ctx)
	at.Offset = 4
	return at, err
}
