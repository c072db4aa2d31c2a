package guest

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// asNotepad is a text with a byte-order mark and CRLF.
func asNotepad(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }

// changeTarget edits the deployment's DSN.
func (s *stock) changeTarget(change func(*mysql.Config)) {
	dsn, err := mysql.ParseDSN(s.Target)
	s.Must(err)
	change(dsn)
	s.Target = dsn.FormatDSN()
}

// carriesAChange fails unless a run takes one to MySQL.
func (s *stock) carriesAChange() {
	s.T.Helper()
	s.SQL("UPDATE ITEM SET QTY = QTY + 1")
	s.App(0, "run --once")
	s.Equal()
}

func (s *stock) alterAccount(clause string) {
	s.T.Helper()
	s.DB.Script(s.T, "ALTER USER "+s.DB.Name+" "+clause)
}

func TestARotatedPasswordNeedsNoRestart(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		s := newStock(t, db, "identity", 1)
		s.Settings += "target_password_file: password\n"
		s.Write("password", "first\n")
		s.Says(2, "status", "deploy.yaml:1: the DSN has a password, and there is a password file; keep one")
		s.changeTarget(func(dsn *mysql.Config) { dsn.Passwd = "" })
		for text, cause := range map[string]string{"": "must hold one line", "a\nb\n": "must hold one line", "\xff\xfea\x00": "is in UTF-16"} {
			s.Write("password", text)
			s.Says(2, "status", "the password file "+s.Path("password")+" "+cause)
		}

		const first, second = "f1rst@(/: é", "sec0nd"
		s.alterAccount("IDENTIFIED BY '" + first + "'")
		s.Write("password", asNotepad(first+"\n"))
		run := s.Start(t.Context(), "run --listen off")
		s.SQL("UPDATE ITEM SET QTY = 1")
		s.comesTo("SELECT qty FROM item", "1")

		// The server has the new password before the file does.
		s.alterAccount("IDENTIFIED BY '" + second + "'")
		for _, id := range db.Texts(t, "SELECT id FROM information_schema.processlist WHERE user = ?", db.Name) {
			_, _ = db.Exec("KILL " + id[0]) // it may have ended
		}
		s.SQL("UPDATE ITEM SET QTY = 2")
		s.Await("the refusal", func() bool { return strings.Contains(run.Output(), "MySQL refused the user or the password") })
		s.Write("password", second)
		s.comesTo("SELECT qty FROM item", "2")
		run.Stop()
		s.App(0, "verify --repair") // in a session of its own
		if said := s.Printed(); strings.Contains(said, "f1rst") || strings.Contains(said, second) {
			t.Errorf("a password was printed:\n%s", said)
		}
	})
}

// withCertificate is a deployment whose server has a certificate for db.example.
func withCertificate(t *testing.T, flavor server.Flavor, ca *credential) *stock {
	dir := t.TempDir()
	own := issue(t, ca, "db.example", time.Hour)
	var flags []string
	for name, text := range map[string]string{"ca": ca.certificatePEM, "cert": own.certificatePEM, "key": own.keyPEM} {
		rig.WriteFile(t, filepath.Join(dir, name), text)
		flags = append(flags, "--ssl-"+name+"="+filepath.Join(dir, name))
	}
	db, _ := rig.Private(t, flavor, server.Options{Flags: append(flags, rig.SharedOptions.Flags...)})
	return newStock(t, db, "identity", 1)
}

func TestAPrivateCAAndAClientCertificate(t *testing.T) {
	t.Parallel()
	for _, flavor := range rig.Flavors {
		t.Run(string(flavor), func(t *testing.T) {
			ca := issue(t, nil, "shop CA", time.Hour)
			stranger := issue(t, nil, "another CA", time.Hour)
			ours := issue(t, ca, "ccdgen", time.Hour)
			expired := issue(t, ca, "ccdgen", -time.Hour)
			foreign := issue(t, stranger, "ccdgen", time.Hour)
			s := withCertificate(t, flavor, ca)
			s.Write("ca.pem", asNotepad(ca.certificatePEM))
			s.Write("ca.der", string(ca.certificate.Raw))
			s.Write("stranger.pem", stranger.certificatePEM)
			s.Write("ours.pem", asNotepad(ours.certificatePEM))
			s.Write("ours.key", asNotepad(ours.keyPEM))
			s.Write("locked.key", strings.ReplaceAll(ours.keyPEM, "PRIVATE", "ENCRYPTED PRIVATE"))
			s.Write("expired.pem", expired.certificatePEM+expired.keyPEM)
			s.Write("foreign.pem", foreign.certificatePEM+foreign.keyPEM)
			usual := s.Settings
			with := func(keys string) { s.Settings = usual + "target_tls: {" + keys + "}\n" }

			// The account may still sign on in plain text, and must not.
			for _, c := range []struct {
				keys   string
				status int
				cause  string
			}{
				{"ca: stranger.pem, server_name: db.example", 1, "MySQL's certificate is not trusted"},
				{"ca: stranger.pem, server_name: any", 1, "MySQL's certificate is not trusted"},
				{"ca: ca.pem", 1, "MySQL's certificate is for another name"},
				{"ca: ca.pem, server_name: db.example", 0, ""},
				{"ca: ca.pem, server_name: any", 0, ""},
				{"server_name: any", 2, "needs a CA"},
				{"ca: none.pem", 2, "no such file"},
				{"ca: ca.der", 2, "ca.der is not in PEM form"},
				{"ca: ours.key", 2, "holds no certificate"},
				{"key: ours.key", 2, "no client certificate"},
				{"certificate: ours.pem, key: locked.key", 2, "has a passphrase"},
				{"certificate: ours.pem, key: foreign.pem", 2, "does not match"},
				{"certificate: expired.pem", 2, "expired on"},
				{"certificate: foreign.pem", 1, "TLS with MySQL failed"},
			} {
				with(c.keys)
				s.Says(c.status, "check", c.cause)
			}

			s.alterAccount("REQUIRE X509")
			with("ca: ca.pem, server_name: db.example")
			s.Says(1, "check", "requires TLS or a client certificate")
			with("ca: ca.pem, server_name: db.example, certificate: ours.pem, key: ours.key")
			s.carriesAChange()
			s.App(0, "verify --repair")

			project := t.TempDir()
			s.Must(os.CopyFS(project, os.DirFS(filepath.Join(s.Project.Dir, "schemas"))))
			rig.Command(t, s.Dir, nil, rig.Binary(t, "cmd/ccdgen"), "introspect", "--config", filepath.Join(project, "identity.yaml"), "--target", s.Target,
				"--target-ca", "ca.pem", "--target-server-name", "db.example", "--target-certificate", "ours.pem", "--target-key", "ours.key")

			s.initKeepsAccess()

			s.changeTarget(func(dsn *mysql.Config) { dsn.TLSConfig = "preferred" })
			s.Says(2, "check", "demands TLS")

			// A server that insists gets TLS with no setting, on loopback too.
			s.Settings = usual
			s.Target = s.DB.Target
			s.alterAccount("REQUIRE SSL")
			s.carriesAChange()
			s.alterAccount("REQUIRE NONE")
			dba := s.shopBegins("SET GLOBAL require_secure_transport = ON")
			s.App(0, "run --once")
			s.changeTarget(func(dsn *mysql.Config) { dsn.TLSConfig = "false" })
			s.App(1, "check", "takes only encrypted connections|requires TLS")
			dba.does("SET GLOBAL require_secure_transport = OFF")
		})
	}
}

// initKeepsAccess starts a module for an account that needs every flag, and signs on with what that wrote and printed.
func (s *stock) initKeepsAccess() {
	t, ccdgen := s.T, rig.Binary(s.T, "cmd/ccdgen")
	dsn, err := mysql.ParseDSN(s.Target)
	s.Must(err)
	s.Write("the password", dsn.Passwd)
	dsn.Passwd = ""
	env := []string{"MYSQL_DSN=" + dsn.FormatDSN(), "CCDGEN=" + ccdgen}
	s.Write("new.sql", "CREATE TABLE APPLIB.NEW (ID INTEGER NOT NULL PRIMARY KEY)")
	said := rig.Command(t, s.Dir, env, ccdgen, "init", "module", "--ddl", "new.sql", "--ccdgen-dir", rig.Path(), "--target", "${MYSQL_DSN}", "--target-password-file", "the password",
		"--target-ca", "ca.pem", "--target-server-name", "db.example", "--target-certificate", "ours.pem", "--target-key", s.Path("ours.key"))
	hint := regexp.MustCompile(`go tool ccdgen (introspect.*)`).FindStringSubmatch(said)
	if hint == nil {
		t.Fatalf("no introspect command in:\n%s", said)
	}
	rig.Command(t, s.Path("module"), env, "sh", "-c", `"$CCDGEN" `+hint[1])
	rig.Contains(t, rig.ReadFile(t, s.Path("module/schemas/ccdgen.yaml")), hint[0])
	rig.Contains(t, rig.ReadFile(t, s.Path("module/deploy.yaml")), `
target_password_file: '../the password'
target_tls:
  ca: '../ca.pem'
  server_name: db.example
  certificate: '../ours.pem'
  key: '`+s.Path("ours.key")+"'\n\nsites:")
}

func TestAGivenCAAllowsNoPlainText(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.Shared(t, server.MariaDB), "identity", 1)
	s.Write("ca.pem", issue(t, nil, "shop CA", time.Hour).certificatePEM)
	s.Settings += "target_tls: {ca: ca.pem}\n"
	s.Says(1, "run --once", "MySQL offers no TLS")
}

// ownAddress is one of this machine's that is not a loopback address.
func ownAddress(t *testing.T) string {
	addresses, err := net.InterfaceAddrs()
	rig.Must(t, err)
	for _, a := range addresses {
		if network, ok := a.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			return network.IP.String()
		}
	}
	t.Skip("this machine has only loopback addresses")
	return ""
}

// moveAway has the deployment reach its server as it would one on another machine. If a client
// starts a TLS handshake, atHello gets its connection and says whether the handshake goes on.
func (s *stock) moveAway(atHello func(client net.Conn) bool) {
	listener, err := net.Listen("tcp", net.JoinHostPort(ownAddress(s.T), "0"))
	s.Must(err)
	s.T.Cleanup(func() { _ = listener.Close() })
	s.Target = s.DB.Target
	s.changeTarget(func(dsn *mysql.Config) { dsn.Addr = listener.Addr().String() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, s.DB.Addr, atHello)
		}
	}()
}

func relay(client net.Conn, address string, atHello func(net.Conn) bool) {
	defer func() { _ = client.Close() }()
	to, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = to.Close() }()
	go func() { _, _ = io.Copy(client, to) }()
	// A request for TLS is a first packet of 32 bytes. One that signs on is longer.
	start := make([]byte, 4+32)
	if _, err := io.ReadFull(client, start); err != nil || start[0] == 32 && !atHello(client) {
		return
	}
	_, _ = io.Copy(to, io.MultiReader(bytes.NewReader(start), client))
}

func TestARemoteLinkTakesTLSWhereItCanAndCheckWarnsWhereNot(t *testing.T) {
	t.Parallel()
	const warning = "the link to MySQL leaves this machine and is not encrypted"
	quiet := func(s *stock) {
		s.T.Helper()
		if said := s.App(0, "check"); strings.Contains(said, warning) {
			s.T.Error(said)
		}
	}
	passes := func(net.Conn) bool { return true }

	t.Run("offered", func(t *testing.T) {
		s := newStock(t, rig.MySQL(t), "identity", 1)
		quiet(s)
		s.moveAway(passes)
		quiet(s)
		s.carriesAChange()
		s.changeTarget(func(dsn *mysql.Config) { dsn.TLSConfig = "false" })
		s.Says(0, "check", warning)
	})
	t.Run("not offered", func(t *testing.T) {
		s := newStock(t, rig.Shared(t, server.MariaDB), "identity", 1)
		s.moveAway(passes)
		s.Says(0, "check", warning)
		s.carriesAChange()
		s.changeTarget(func(dsn *mysql.Config) { dsn.TLSConfig = "preferred" })
		s.Says(0, "check", warning)
	})
	for name, atHello := range map[string]func(net.Conn) bool{
		"too old": func(client net.Conn) bool {
			const protocolVersionAlert = "\x15\x03\x01\x00\x02\x02\x46"
			_, _ = io.WriteString(client, protocolVersionAlert)
			return false
		},
		"not answered": func(client net.Conn) bool {
			_, _ = io.Copy(io.Discard, client)
			return false
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStock(t, rig.MySQL(t), "identity", 1)
			s.moveAway(atHello)
			s.Says(0, "check", warning)
		})
	}
}
