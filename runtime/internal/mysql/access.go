package mysql

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/runtime/configfile"
)

// Access is what it takes to sign on, besides the DSN. All but ServerName are
// paths, and the files are read for each new connection.
type Access struct {
	PasswordFile string
	// CA holds the authorities of which one must have signed the server's certificate.
	CA string
	// Certificate and Key are ours. Without Key, the key is in the certificate's file.
	Certificate, Key string
	// ServerName is the name that the server's certificate must have, if not the DSN's host.
	ServerName string
}

// AnyServerName as ServerName takes every certificate that the CA has signed.
const AnyServerName = "any"

const maxAccessFile = 4 << 20

func (a Access) demandsTLS() bool { return a.CA != "" || a.Certificate != "" || a.ServerName != "" }

// readAccessFile drops the byte-order mark that an editor may have added.
func readAccessFile(what, path string) ([]byte, error) {
	text, err := configfile.ReadUpTo(path, maxAccessFile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return nil, fmt.Errorf("%s %s is in UTF-16; save it as UTF-8", what, path)
	}
	return bytes.ReplaceAll(text, []byte("\uFEFF"), nil), nil
}

func (a Access) password() (string, error) {
	text, err := readAccessFile("the password file", a.PasswordFile)
	if err != nil {
		return "", err
	}
	password := strings.TrimRight(string(text), "\r\n")
	if password == "" || strings.ContainsAny(password, "\x00\r\n") {
		return "", fmt.Errorf("the password file %s must hold one line of UTF-8", a.PasswordFile)
	}
	return password, nil
}

// secure gives the TLS of a link that demands it. fromDSN is what tls=true makes, or nil.
func (a Access) secure(host string, fromDSN *tls.Config) (*tls.Config, error) {
	verifies := a.CA != "" || a.ServerName != "" || fromDSN != nil
	config := &tls.Config{ServerName: cmp.Or(a.ServerName, host), InsecureSkipVerify: !verifies}
	if a.CA != "" {
		var err error
		if config.RootCAs, err = a.authorities(); err != nil {
			return nil, err
		}
	}
	if a.ServerName == AnyServerName {
		// The library verifies the chain and the name together, or neither.
		config.ServerName = host
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(s tls.ConnectionState) error { return verifyChain(s.PeerCertificates, config.RootCAs) }
	}
	if a.Certificate != "" {
		ours, err := a.certificate()
		if err != nil {
			return nil, err
		}
		// Sent even if the server names other authorities, so that its refusal says what is wrong.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &ours, nil }
	}
	return config, nil
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	between := x509.NewCertPool()
	for _, c := range chain[1:] {
		between.AddCert(c)
	}
	if _, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: between}); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

func (a Access) authorities() (*x509.CertPool, error) {
	text, err := readPEM("the CA file", a.CA)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("the CA file %s holds no certificate that can be read", a.CA)
	}
	return pool, nil
}

func (a Access) certificate() (none tls.Certificate, err error) {
	keyFile := cmp.Or(a.Key, a.Certificate)
	certificate, certificateErr := readPEM("the client certificate", a.Certificate)
	key, keyErr := readPEM("the client key", keyFile)
	if err := cmp.Or(certificateErr, keyErr); err != nil {
		return none, err
	}
	if bytes.Contains(key, []byte("BEGIN ENCRYPTED")) || bytes.Contains(key, []byte("Proc-Type: 4,ENCRYPTED")) {
		return none, fmt.Errorf("the client key %s has a passphrase; save a copy without one, as openssl pkey does", keyFile)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return none, fmt.Errorf("the client certificate %s, with the key in %s: %w", a.Certificate, keyFile, err)
	}
	if time.Now().After(pair.Leaf.NotAfter) {
		return none, fmt.Errorf("the client certificate %s expired on %s", a.Certificate, pair.Leaf.NotAfter.Format(time.DateOnly))
	}
	return pair, nil
}

func readPEM(what, path string) ([]byte, error) {
	text, err := readAccessFile(what, path)
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(text); block == nil {
		return nil, fmt.Errorf("%s %s is not in PEM form, which starts with -----BEGIN; openssl converts DER and PKCS #12", what, path)
	}
	return text, nil
}

// SettingError is a fault in a DSN, in an Access or in one of its files, as found before the first connection.
type SettingError struct{ error }

// Unwrap gives the fault.
func (e SettingError) Unwrap() error { return e.error }

// ErrDSN says that a DSN cannot be used. The driver's own message may quote the password.
var ErrDSN error = SettingError{errors.New("target is not a MySQL DSN with a database, such as user:password@tcp(host:3306)/shop")}
