package site

import (
	"context"
	"errors"
	"log/slog"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/configfile"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// Target is the MySQL that the sites are kept in. The zero value is for work that opens no database.
type Target struct {
	Store *mysql.Store
	// SetUp is true if the control tables are there.
	SetUp bool
}

// Dial connects to the MySQL of deploy.yaml, with at most so many sessions.
func Dial(ctx context.Context, c *deploy.Config, connections int) (*mysql.Store, error) {
	dsn, err := configfile.Expand(c.Target, configfile.RefuseEmpty)
	if err != nil {
		return nil, deploy.Invalidf("%s: target: %w", c.At("target"), err)
	}
	store, err := mysql.Open(ctx, mysql.Options{
		DSN: dsn, Access: c.TargetAccess(), Connections: connections, Timeout: c.Timeout, StateDir: c.Resolve(c.StateDir),
	})
	if _, invalid := errors.AsType[mysql.SettingError](err); invalid {
		return nil, deploy.Invalidf("%s: %w", c.At("target"), err)
	}
	return store, err
}

// OpenTarget connects to MySQL and looks for the control tables. With needSetup
// it fails without them.
func OpenTarget(ctx context.Context, c *deploy.Config, needSetup bool) (Target, error) {
	store, err := Dial(ctx, c, c.TargetConnections)
	if err != nil {
		return Target{}, err
	}
	store.Replicates(deploy.Tables(c.Project)...)
	err = store.Attach(ctx)
	switch {
	case err == nil:
		return Target{Store: store, SetUp: true}, nil
	case errors.Is(err, mysql.ErrNotSetUp) && !needSetup:
		return Target{Store: store}, nil
	}
	store.Close()
	return Target{}, err
}

// Close ends the sessions, if there are any.
func (t Target) Close() {
	if t.Store != nil {
		t.Store.Close()
	}
}

// States reads what MySQL knows of some sites, in their order.
func (t Target) States(ctx context.Context, sites ...*Site) ([]*outcome.SiteState, error) {
	ids := make([]string, len(sites))
	for i, s := range sites {
		ids[i] = s.ID
	}
	return t.Store.States(ctx, ids)
}

// Progress reads a job's progress row. Before setup, it is that of a job that has never run.
func (t Target) Progress(ctx context.Context, j *ccd.Job) (*ccd.Progress, error) {
	if !t.SetUp {
		return &ccd.Progress{}, nil
	}
	return j.Progress(ctx)
}

// RefuseRetired fails if a site has been retired.
func (t Target) RefuseRetired(ctx context.Context, id string) error {
	known, err := t.Store.Binding(ctx, id)
	if err == nil && known.Retired {
		return retiredProblem(id)
	}
	return err
}

func retiredProblem(id string) error {
	return &ccd.Problem{Class: ccd.Schema, Site: id, What: "the site is retired", Remedy: "To bring it back, run: site rebind " + id}
}

// KeepVersions is for every command that writes, and only warns if state_dir is of no use.
func (t Target) KeepVersions(log *slog.Logger) {
	if err := t.Store.KeepVersions(); err != nil {
		log.Warn("a restore of MySQL between two runs will go unnoticed", "error", err, "remedy", "Point state_dir at a folder that can be written")
	}
}
