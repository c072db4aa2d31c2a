package app

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"
)

// pushConfig is the key push of deploy.yaml. Without Listen, nothing listens.
type pushConfig struct {
	Listen string `yaml:"listen"`
	// Certificate and Key name PEM files.
	Certificate string `yaml:"certificate"`
	Key         string `yaml:"key"`
	// MaxBytes bounds a request's body, and Timeout the time to send it.
	MaxBytes int           `yaml:"max_bytes"`
	Timeout  time.Duration `yaml:"timeout"`
	// Remember is how long the id of an applied request is kept.
	Remember time.Duration `yaml:"remember"`
}

var defaultPush = pushConfig{MaxBytes: 64 << 20, Timeout: 5 * time.Minute, Remember: 30 * 24 * time.Hour}

func (p pushConfig) check(need func(ok bool, key, fault string)) {
	if p == defaultPush {
		return
	}
	_, _, err := net.SplitHostPort(p.Listen)
	need(err == nil && validListen(p.Listen), "push.listen", "must be HOST:PORT, such as :9641")
	need(p.Certificate != "", "push.certificate", "is missing; name the server's certificate, a PEM file")
	need(p.Key != "", "push.key", "is missing; name the certificate's private key, a PEM file")
	need(p.MaxBytes > 0, "push.max_bytes", "must be above zero")
	need(p.Timeout > 0, "push.timeout", "must be above zero")
	need(p.Remember >= time.Hour, "push.remember", "must be at least 1h")
}

// shortestKey keeps a key from being guessed, since wrong ones are not counted.
const shortestKey = 16

// connectionKey gives a pushed site's key from what follows "push:". No error holds it.
func (d *deployment) connectionKey(setting string) (string, error) {
	key, given := strings.CutPrefix(setting, "key=")
	if file, named := strings.CutPrefix(setting, "key_file="); named {
		text, err := readText(d.config.resolve(file))
		if err != nil {
			return "", fmt.Errorf("key_file: %w", err)
		}
		key = text
	} else if !given {
		return "", errors.New("a pushed site's source is push:key=${VARIABLE} or push:key_file=PATH")
	}
	key = strings.TrimSpace(key)
	switch {
	case d.config.Push.Listen == "":
		return "", errors.New("it pushes, and push is off; give push a listen address, a certificate and a key")
	case len(key) < shortestKey || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", fmt.Errorf("its connection key must be at least %d ASCII characters, with no blanks", shortestKey)
	}
	return key, nil
}

// reception is what a reading of deploy.yaml lets in.
type reception struct {
	certificate tls.Certificate
	senders     map[string]*sender
}

// sender is a pushed site.
type sender struct {
	*site
	key [sha256.Size]byte
	// places holds a token for each request under way.
	places chan struct{}
}

// requestsAtOnce bounds what one site can spool. It is more than one so that a
// request whose sender has vanished does not keep out its own repeat.
const requestsAtOnce = 4

// newReception reads the certificate and the keys of the sites. It is nil if push is off.
func (d *deployment) newReception(sites []*site) (*reception, error) {
	c := d.config
	if c.Push.Listen == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(c.resolve(c.Push.Certificate), c.resolve(c.Push.Key))
	if err != nil {
		return nil, usagef("%s: the certificate and key of push: %w", c.at("push.certificate"), err)
	}
	r := &reception{certificate: certificate, senders: map[string]*sender{}}
	owners := map[string]string{}
	for _, s := range sites {
		if !s.sends(pushScheme) {
			continue
		}
		key, err := d.address(s)
		if other, taken := owners[key]; err == nil && taken {
			err = fmt.Errorf("it has the connection key of site %s, and a key opens one site only", other)
		}
		if err != nil {
			return nil, usagef("%s: site %s: %w", s.config.at, s.ID, err)
		}
		owners[key] = s.ID
		r.senders[s.ID] = &sender{s, sha256.Sum256([]byte(key)), make(chan struct{}, requestsAtOnce)}
	}
	return r, nil
}

// admit gives the site if the key is its own, in a time that says nothing of either.
func (r *reception) admit(id, key string) *sender {
	offered, own, s := sha256.Sum256([]byte(key)), [sha256.Size]byte{}, r.senders[id]
	if s != nil {
		own = s.key
	}
	if subtle.ConstantTimeCompare(offered[:], own[:]) != 1 {
		return nil
	}
	return s
}

// spoolFile makes a file for a request's body. Where an open file can be
// removed it has no name, so not even a crash leaves row values behind.
func (d *deployment) spoolFile() (file *os.File, remove func(), err error) {
	dir := d.config.resolve(d.config.StateDir)
	if err = os.MkdirAll(dir, 0o700); err == nil {
		file, err = os.CreateTemp(dir, "push-")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("push needs a state_dir that can be written: %w", err)
	}
	named := os.Remove(file.Name()) != nil
	return file, func() {
		if _ = file.Close(); named {
			_ = os.Remove(file.Name())
		}
	}, nil
}
