// Package fleet runs the example's real binary against a fleet of simulated
// stores, for the tests of scheduling, failover and monitoring and for the soak.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/demo"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
)

// Tables is the number of a store's tables.
const Tables = 7

// Fleet is a deployment whose stores are numbered from 1.
type Fleet struct {
	// Binary is a built cmd/retail, and Dir holds the stores and deploy.yaml.
	Binary, Dir string
	// DB is an empty database, and DSN the deployment's way to it, if that is not the direct one.
	DB     *rig.Database
	DSN    string
	Stores int
	// Options follows the path in each store's source, such as "?latency=20ms".
	Options string

	schema workload.Schema
	open   map[int]*Store
}

// Store is the operator's side of one store.
type Store struct {
	*site.Site
	Workload *workload.Workload
}

// Create makes the stores, which are empty, and deploy.yaml with further settings, and sets MySQL up.
func (f *Fleet) Create(ctx context.Context, settings string) (err error) {
	if f.schema, err = workload.Load(rig.Path("schemas/ccdgen.yaml"), "store"); err != nil {
		return err
	}
	first, err := site.CreateGroup(f.Path(1), *f.schema.Group, f.schema.Source.Tables)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, first.Close()) }()
	for n := 2; n <= f.Stores; n++ {
		clone, err := first.Clone(f.Path(n))
		if err != nil {
			return err
		}
		if err := errors.Join(clone.Close(), ctx.Err()); err != nil {
			return err
		}
	}
	if err := errors.Join(f.DB.CreateOwnTables(ctx, rig.Path()), f.Deploy(f.Stores, settings)); err != nil {
		return err
	}
	_, err = f.Run(ctx, "setup")
	return err
}

// Path is a store's file.
func (f *Fleet) Path(n int) string { return filepath.Join(f.Dir, strconv.Itoa(n)+".db") }

// Deploy writes deploy.yaml and a list of the first stores.
func (f *Fleet) Deploy(stores int, settings string) error {
	var list strings.Builder
	list.WriteString("id\n")
	for n := range stores {
		fmt.Fprintln(&list, n+1)
	}
	lists := "\nsite_lists:\n  - {file: stores.csv, group: store, source: \"sim:{{id}}.db" + f.Options + "\"}"
	deploy := rig.Deploy{Target: "${MYSQL_DSN}", Settings: settings + lists}
	return errors.Join(
		os.WriteFile(filepath.Join(f.Dir, "stores.csv"), []byte(list.String()), 0o600),
		deploy.Save(filepath.Join(f.Dir, "deploy.yaml")))
}

// App is the binary, in the deployment's folder.
func (f *Fleet) App() rig.App {
	return rig.App{Binary: f.Binary, Dir: f.Dir, Env: []string{"MYSQL_DSN=" + cmp.Or(f.DSN, f.DB.Target)}}
}

// Run runs a command to its end, and gives its standard output. An error holds all that it printed.
func (f *Fleet) Run(ctx context.Context, args ...string) (string, error) {
	return f.App().Run(ctx, args...)
}

// Start starts run with further arguments, and waits until it listens. The caller ends it.
func (f *Fleet) Start(ctx context.Context, args ...string) (*rig.Listener, error) {
	p := f.App().Start(context.WithoutCancel(ctx), append([]string{"run"}, args...)...)
	listener, err := p.Listening(ctx)
	if err != nil {
		_ = p.End(syscall.SIGKILL)
	}
	return listener, err
}

// Store opens a store until Close. It is for one goroutine.
func (f *Fleet) Store(ctx context.Context, n int) (*Store, error) {
	if f.open[n] == nil {
		operator, err := site.Open(f.Path(n))
		if err != nil {
			return nil, err
		}
		w, err := workload.New(ctx, operator, f.schema, uint64(n))
		if err != nil {
			return nil, errors.Join(err, operator.Close())
		}
		if f.open == nil {
			f.open = map[int]*Store{}
		}
		f.open[n] = &Store{operator, w}
	}
	return f.open[n], nil
}

// Close closes the open stores.
func (f *Fleet) Close() (err error) {
	for _, s := range f.open {
		err = errors.Join(err, s.Close())
	}
	return err
}

// Check fails unless MySQL equals the open stores, has no other store's rows, and their change tables are empty.
func (f *Fleet) Check(ctx context.Context) error {
	judge, err := demo.Oracle(rig.Path())
	if err != nil {
		return err
	}
	var sources []rig.Source
	for n := range f.open {
		sources = append(sources, rig.Source{ID: strconv.Itoa(n), Group: "store", Path: f.Path(n)})
	}
	return rig.Judge(ctx, judge, f.DB, sources...)
}
