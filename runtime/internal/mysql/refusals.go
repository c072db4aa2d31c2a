package mysql

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

const (
	accessDenied      = 1045
	insecureTransport = 3159

	keepsTrying = "; ccdgen keeps trying"
)

// refusal is a state of the server or the account. It is no row's fault, and the work goes on when it ends.
type refusal struct {
	numbers      []uint16
	what, remedy string
}

// refusals holds MySQL's numbers and MariaDB's.
var refusals = []refusal{
	// Signing on.
	{[]uint16{accessDenied, 1698}, "MySQL refused the user or the password",
		"Check both, the account's host, and whether it requires TLS or a client certificate"},
	{[]uint16{insecureTransport}, "MySQL takes only encrypted connections, by require_secure_transport", "Take tls=false out of the DSN, and see that the server offers TLS"},
	{[]uint16{3118, 4151}, "the MySQL account is locked", "Unlock it with ALTER USER"},
	{[]uint16{3955, 4150}, "the MySQL account is blocked after too many wrong passwords", "Correct the password, and unlock the account with ALTER USER"},
	{[]uint16{1820, 1862}, "the MySQL account's password has expired", "Give it a new one with ALTER USER, and give that to ccdgen"},
	{[]uint16{1129}, "MySQL has blocked this machine after too many broken connections, by max_connect_errors", "Empty the server's host cache"},
	{[]uint16{1130}, "MySQL has no account for this machine", "Make one whose host matches this machine"},
	{[]uint16{1251, 1524}, "MySQL lacks the account's authentication plugin", "Give the account another with ALTER USER"},

	// Limits.
	{[]uint16{1040}, "MySQL has too many connections", "Raise max_connections, or lower target_connections"},
	{[]uint16{1203}, "the MySQL account has too many connections", "Raise max_user_connections, or lower target_connections"},
	{[]uint16{1226}, "the MySQL account has reached its limit of connections, queries or updates", "Raise the limit with ALTER USER"},
	{[]uint16{1461}, "MySQL has too many prepared statements", "Raise max_prepared_stmt_count"},
	{[]uint16{1153}, "a statement is larger than MySQL's max_allowed_packet", "Raise that, and restart ccdgen"},
	{[]uint16{1104}, "a statement would read more rows than MySQL's max_join_size", "Raise that"},
	{[]uint16{3024, 1969}, "MySQL ended a statement at its time limit", "Raise max_execution_time, or in MariaDB max_statement_time"},
	{[]uint16{1197, 1705}, "a transaction is larger than MySQL's max_binlog_cache_size", "Raise that, or lower batch_bytes"},

	// Room.
	{[]uint16{1114}, "a MySQL table is full", "Free space on the server's disk, or let the tablespace grow"},
	{[]uint16{1021, 3675}, "a disk of the MySQL server is full", "Free space there"},
	{[]uint16{3, 1026, 1030}, "MySQL cannot read or write a file, as when a disk is full", "See the server's disks and its error log"},
	{[]uint16{1598}, "MySQL cannot write its binary log, as when its disk is full", "See the server's disks and its error log"},
	{[]uint16{1637, 3019}, "MySQL's undo log is full", "Free space on the server's disk, and look for a long transaction"},
	{[]uint16{167, 1467}, "a MySQL table's AUTO_INCREMENT column has run out of numbers", "Give the column a wider type"},
	{[]uint16{5, 1037, 1038, 1041, 1135, 1206}, "MySQL is out of memory or threads", "See the server's error log"},
	{[]uint16{23, 1016}, "MySQL cannot open a file", "See open_files_limit, and the server's error log"},
	{[]uint16{1034, 1194, 1195, 1712}, "a MySQL table or index is corrupt", "See the server's error log"},

	// Settings.
	{[]uint16{1665}, "MySQL's binlog_format is STATEMENT, under which InnoDB refuses writes at READ COMMITTED", "Set it to ROW"},
	{[]uint16{3750, 1173, 3098}, "MySQL demands a primary key that a table lacks", "Give the table one"},
	{[]uint16{1785, 1786, 1787}, "MySQL's enforce_gtid_consistency forbids a statement", "See that the table's triggers write only to InnoDB tables"},
	{[]uint16{1449}, "the account that defined a trigger or a view in MySQL is gone", "Create that trigger or view again, as an account that stays"},
	{[]uint16{1227, 1370}, "the MySQL account, or the one that defined a trigger, lacks a privilege", "Compare its grants with docs/reference/privileges.md"},
	{[]uint16{1036, 1874, 1881, 3989}, "the MySQL table or database is read-only", "See innodb_read_only, innodb_force_recovery and the database's READ ONLY option"},

	// Upkeep.
	{[]uint16{3032}, "MySQL is in offline mode", "Set offline_mode to OFF when the work on it is done"},
	{[]uint16{1053}, "MySQL is shutting down", "Start it again"},
	{[]uint16{1317, 1927, 3169}, "the statement or the session was killed in MySQL", "If this lasts, look for a tool that kills long statements"},
	{[]uint16{1412}, "a MySQL table was altered during the transaction", "If this lasts, look for what keeps altering it"},
	{[]uint16{1047}, "the MySQL node is not ready, as when it is outside its cluster", "See the cluster's state"},
	{[]uint16{1180, 3100, 3101}, "MySQL or its cluster refused the commit", "See the server's error log, and the cluster's limit on a transaction's size"},
}

func refusalOf(number uint16) (refusal, bool) {
	at := slices.IndexFunc(refusals, func(r refusal) bool { return slices.Contains(r.numbers, number) })
	if at < 0 {
		return refusal{}, false
	}
	return refusals[at], true
}

func isRefusal(number uint16) bool {
	_, is := refusalOf(number)
	return is
}

// linkProblem words an error that is not the server's answer.
func linkProblem(err error) *ccd.Problem {
	problem := func(what, remedy string) *ccd.Problem {
		return &ccd.Problem{Class: ccd.Retry, What: what, Err: err, Remedy: remedy + keepsTrying}
	}
	_, wrongName := errors.AsType[x509.HostnameError](err)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case wrongName:
		return problem("MySQL's certificate is for another name", "Connect by a name that it has, or set the server name to that, or to any")
	case unverified:
		return problem("MySQL's certificate is not trusted", "Name the CA that signed it, and see that neither has expired")
	case errors.Is(err, gomysql.ErrNoTLS):
		return problem("MySQL offers no TLS", "Give the server a certificate")
	case isTLSAlert(err) || strings.HasPrefix(err.Error(), "tls: "):
		return problem("TLS with MySQL failed", "See that the server has TLS 1.2 or later, and trusts the CA of the client certificate")
	case errors.Is(err, gomysql.ErrInvalidConn):
		return problem("MySQL did not answer in time, or the link broke", "Check the server and the link. A full disk there makes writes wait")
	}
	return problem("MySQL cannot be reached", "Check the server and the link")
}

// isTLSAlert is true if the other side has said why it ends the connection. The library exports no type for that.
func isTLSAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}
