package mysql

import (
	"strings"
	"testing"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

func TestOnlyAnErrorOfValuesIsABadRow(t *testing.T) {
	for _, c := range []struct {
		number uint16
		state  string
		want   ccd.Class
	}{
		{1526, "HY000", ccd.Data},  // no partition
		{1242, "21000", ccd.Data},  // a subquery found several rows
		{1690, "22003", ccd.Data},  // out of range
		{1365, "22012", ccd.Data},  // division by zero
		{3140, "22032", ccd.Data},  // not JSON
		{1339, "20000", ccd.Data},  // CASE has no branch
		{1205, "45000", ccd.Data},  // a trigger's SIGNAL, with a number of its choice
		{30001, "99001", ccd.Data}, // and with a state of its choice
		{4038, "HY000", ccd.Data},  // not JSON, in MariaDB
		{1452, "23000", ccd.Early}, // no parent
		{1216, "23000", ccd.Early},
		{1205, "HY000", ccd.Retry}, // a lock wait
		{1213, "40001", ccd.Retry}, // a deadlock
		{1114, "HY000", ccd.Retry}, // the table is full
		{1052, "23000", ccd.Retry}, // an ambiguous column in a trigger
		{167, "22003", ccd.Retry},  // AUTO_INCREMENT has run out, in MariaDB
		{9999, "HY000", ccd.Retry},
	} {
		p := ccd.AsProblem(classify(&gomysql.MySQLError{Number: c.number, SQLState: [5]byte([]byte(c.state)), Message: "value 'secret'"}))
		if p.Class != c.want || strings.Contains(p.Error(), "secret") {
			t.Errorf("error %d (%s): class %v, want %v: %v", c.number, c.state, p.Class, c.want, p)
		}
	}
}

func TestAStateOfTheServerIsNamedAndIsNoBadRow(t *testing.T) {
	for number, cause := range map[uint16]string{
		1021: "disk", 1030: "disk is full", 1040: "too many connections", 1053: "shutting down", 1129: "max_connect_errors",
		1197: "max_binlog_cache_size", 1203: "too many connections", 1598: "binary log", 3750: "primary key", 3955: "wrong passwords",
	} {
		// An error that comes in place of the server's greeting has no SQLSTATE.
		p := ccd.AsProblem(classify(&gomysql.MySQLError{Number: number, Message: "value 'secret'"}))
		if p.Class != ccd.Retry || !strings.Contains(p.What, cause) || strings.Contains(p.Error(), "secret") {
			t.Errorf("error %d has class %v: %v", number, p.Class, p)
		}
	}
}
