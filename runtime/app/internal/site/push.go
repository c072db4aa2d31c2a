package site

import (
	"context"
	"errors"
	"fmt"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/feed/flatfile"
)

// pushSource is a site that sends its records in requests.
type pushSource struct {
	records
	// set holds the other sites, none of which may have this one's key.
	set *Set
}

func (p *pushSource) RecordCheck() RecordCheck { return p.check }
func (p *pushSource) PushKey() (string, error) { return p.Address() }

// Specs gives one job for all the site's tables, so that a request is one transaction.
func (p *pushSource) Specs() []*ccd.Spec {
	if !readsRecords(p.site.Group) {
		return p.site.Group.Jobs // Address refuses it
	}
	return []*ccd.Spec{flatfile.Pushed(p.site.Group)}
}

// shortestKey keeps a key from being guessed, since wrong ones are not counted.
const shortestKey = 16

// Address is the site's connection key. No error holds it.
func (p *pushSource) Address() (string, error) {
	setting, err := p.setting(pushScheme)
	if err != nil {
		return "", err
	}
	key, err := p.readKey(setting)
	if err != nil {
		return "", err
	}
	key = strings.TrimSpace(key)
	switch {
	case p.config.Push.Listen == "":
		return "", errors.New("it pushes, and push is off; give push a listen address, a certificate and a key")
	case len(key) < shortestKey || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", fmt.Errorf("its connection key must be at least %d ASCII characters, with no blanks", shortestKey)
	}
	return key, nil
}

func (p *pushSource) readKey(setting string) (string, error) {
	if key, given := strings.CutPrefix(setting, "key="); given {
		return key, nil
	}
	file, named := strings.CutPrefix(setting, "key_file=")
	if !named {
		return "", errors.New("a pushed site's source is push:key=${VARIABLE} or push:key_file=PATH")
	}
	key, err := p.config.ReadText(file)
	if err != nil {
		return "", fmt.Errorf("key_file: %w", err)
	}
	return key, nil
}

func (p *pushSource) Open(ctx context.Context, access Access, watch Watch) (ccd.Session, error) {
	return p.open(ctx, p, access, watch)
}

// Records gives an empty request. With it, polls keep the site's status, its
// check for drift and its reconciles going between real ones.
func (p *pushSource) Records(ctx context.Context) (ccd.Session, error) {
	if _, _, err := p.lookUp(ctx, p.Address); err != nil {
		return nil, err
	}
	return &flatfile.Request{}, nil
}

// check sees that a run could let the site's requests in.
func (p *pushSource) check(ctx context.Context, _ []*ccd.Job) []*ccd.Problem {
	var found problems
	if _, _, err := p.lookUp(ctx, p.Address); err != nil {
		found.add("", err)
		return found
	}
	_, err := p.config.PushCertificate()
	if err == nil {
		_, err = PushKeys(p.set.All)
	}
	if err != nil {
		found.add("", &ccd.Problem{Class: ccd.Schema, Err: err, Remedy: "Correct " + p.config.Path})
	}
	return found
}

// PushKeys gives those of the sites that push, by their keys. It refuses a key that two sites have.
func PushKeys(sites []*Site) (map[string]*Site, error) {
	owners := map[string]*Site{}
	for _, s := range sites {
		key, err := s.PushKey()
		if other, taken := owners[key]; taken {
			err = fmt.Errorf("it has the connection key of site %s, and a key opens one site only", other.ID)
		}
		if err != nil {
			return nil, deploy.Invalidf("%s: site %s: %w", s.Entry.At, s.ID, err)
		}
		if key != "" {
			owners[key] = s
		}
	}
	return owners, nil
}
