package preflight

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// stuckAfter is far longer than a commit takes on a busy server.
const stuckAfter = 5 * time.Second

// room finds what is full, as far as an account without global privileges can see.
func (t *Target) room(ctx context.Context) {
	state, err := t.Store.StuckWrites(ctx, stuckAfter)
	if err != nil {
		t.unchecked("", ccd.AsProblem(err).Fault(), mendFirst)
	} else if state != "" {
		t.add(Failure, "", fmt.Sprintf("writes hang: a session has been in the state %q for over %s", state, stuckAfter),
			"Look for a full disk at the server, a backup that holds a lock, or a replica that does not acknowledge")
	}
	for _, table := range t.Tables {
		t.counter(ctx, table)
	}
	if v := t.variables(ctx); v != nil && v["innodb_file_per_table"] == "OFF" {
		if files := v["innodb_data_file_path"]; strings.Contains(files, ":max:") || !strings.Contains(files, ":autoextend") {
			t.add(Warning, "", "tables share a tablespace that innodb_data_file_path limits, and are full when it is", "Watch its size, or let it grow")
		}
	}
}

func (t *Target) counter(ctx context.Context, table *ccd.Table) {
	c, err := t.Store.Counter(ctx, table.Target.Name)
	if err != nil {
		t.unchecked(table.Name, ccd.AsProblem(err).Fault(), mendFirst)
		return
	}
	// Numbers that come from the source take none of the counter's.
	if c == nil || slices.ContainsFunc(table.Target.Columns, func(ours ccd.TargetColumn) bool { return strings.EqualFold(ours.Name, c.Column) }) {
		return
	}
	column := "the AUTO_INCREMENT column " + table.Target.Name + "." + c.Column
	switch {
	case c.Highest == c.Last:
		t.add(Failure, table.Name, column+" has run out of numbers", "Give it a wider type")
	case c.Highest > c.Last/10*9:
		t.add(Warning, table.Name, fmt.Sprintf("%s is at %d of %d", column, c.Highest, c.Last), "Give it a wider type")
	}
}

// limits finds those that a busy process would meet.
func (t *Target) limits(ctx context.Context) {
	v := t.variables(ctx)
	// In a session, max_user_connections is the account's own limit if it has one.
	for _, name := range []string{"max_connections", "max_user_connections"} {
		if most, _ := strconv.Atoi(v[name]); most > 0 && most < t.Sessions {
			t.add(Warning, "", fmt.Sprintf("%s is %d, and a process may open %d sessions", name, most, t.Sessions), "Raise it, or lower target_connections")
		}
	}
	// The log has a changed row twice: as it was, and as it is.
	need := 2 * uint64(t.BatchBytes)
	if most, err := strconv.ParseUint(v["max_binlog_cache_size"], 10, 64); err == nil && v["log_bin"] == "ON" && most < need {
		t.add(Warning, "", fmt.Sprintf("max_binlog_cache_size is %d, which a batch may not fit in", most), fmt.Sprintf("Raise it to %d, or lower batch_bytes", need))
	}
}

func (t *Target) encryption(context.Context) {
	if t.Store.Exposed() {
		t.add(Warning, "", "the link to MySQL leaves this machine and is not encrypted",
			"Give the server a certificate and TLS 1.2 or later, and take tls=false out of target. With target_tls.ca, the link is never without")
	}
}
