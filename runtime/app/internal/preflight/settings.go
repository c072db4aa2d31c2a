package preflight

import (
	"context"
	"fmt"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// variables gives nil, and records that the check was not made, if they cannot be read.
func (t *Target) variables(ctx context.Context) map[string]string {
	const show = "SHOW VARIABLES WHERE Variable_name IN" +
		" ('innodb_flush_log_at_trx_commit', 'sync_binlog', 'log_bin', 'binlog_format', 'binlog_error_action'," +
		" 'read_only', 'innodb_read_only', 'transaction_read_only', 'tx_read_only', 'innodb_file_per_table', 'innodb_data_file_path'," +
		" 'max_connections', 'max_user_connections', 'max_binlog_cache_size')"
	found := map[string]string{}
	err := t.Store.Query(ctx, []byte(show), func(row value.Image) error {
		found[row[0].Text] = row[1].Text
		return nil
	})
	if err != nil {
		t.unchecked("", ccd.AsProblem(err).Fault(), "Let the user run SHOW VARIABLES")
		return nil
	}
	return found
}

// durability matters more here than for most clients: once MySQL has said that
// a change is committed, the change is deleted at the source.
func (t *Target) durability(ctx context.Context) {
	v := t.variables(ctx)
	if v == nil {
		return
	}
	// MariaDB's 3 flushes even more often.
	if flush := v["innodb_flush_log_at_trx_commit"]; flush != "1" && flush != "3" {
		t.add(Warning, "", "innodb_flush_log_at_trx_commit is "+flush+", so a crash can lose changes that are already pruned",
			"Set it to 1, or run verify --repair after each crash")
	}
	if v["log_bin"] == "ON" && v["sync_binlog"] != "1" {
		t.add(Warning, "", "sync_binlog is "+v["sync_binlog"]+", so after a crash replicas can lack changes that are already pruned", "Set it to 1")
	}
	if v["log_bin"] == "ON" && v["binlog_error_action"] == "IGNORE_ERROR" {
		t.add(Warning, "", "binlog_error_action is IGNORE_ERROR, so after a full disk replicas can lack changes that are already pruned", "Set it to ABORT_SERVER")
	}
}

// settings finds those under which a write is refused.
func (t *Target) settings(ctx context.Context) {
	v := t.variables(ctx)
	if v == nil {
		return
	}
	if v["read_only"] != "OFF" {
		t.add(Failure, "", "the server is read-only", "Point target at the primary server")
	}
	// MariaDB before 11.1 has only the last name.
	for _, name := range []string{"innodb_read_only", "transaction_read_only", "tx_read_only"} {
		if v[name] == "ON" {
			t.add(Failure, "", name+" is ON, so the server takes no writes", "Set it to OFF, or point target at the primary server")
			break
		}
	}
	if v["log_bin"] == "ON" && v["binlog_format"] == "STATEMENT" {
		t.add(Failure, "", "binlog_format is STATEMENT, under which InnoDB refuses writes at READ COMMITTED", "Set it to ROW")
	}
	for _, table := range t.Tables {
		// Bytes are sent as hexadecimal digits.
		if need := 2 * table.Source.Width(); need > t.Store.MaxStatement() {
			t.add(Warning, table.Name, "its widest row may not fit in max_allowed_packet", fmt.Sprintf("Raise that above %d", need))
		}
	}
}
