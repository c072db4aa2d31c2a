package rig

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Project is a folder that holds schemas/ccdgen.yaml, and the program that was generated from it.
type Project struct {
	Dir string
	// Jobs run in this process, unless there is a Binary.
	Jobs   *ccd.Project
	Binary string
	// Oracle makes its judge, if the config alone does not say how.
	Oracle func(dir string) (*oracle.Oracle, error)
	// IsFixture is true if "make fixtures" generates the jobs.
	IsFixture bool
}

// Config is the path of the project's ccdgen.yaml.
func (p Project) Config() string { return filepath.Join(p.Dir, "schemas", "ccdgen.yaml") }

// Rig is a deployment in a folder of its own. Each command first saves its Deploy there.
type Rig struct {
	Deploy
	T       *testing.T
	Project Project
	DB      *Database
	Dir     string
	// Sites are the simulated sites by id, and Site is the first of them.
	Sites map[string]*site.Site
	Site  *site.Site
	// Subscriber is the deployment's name for triggers, if it is not the default.
	Subscriber string
	// File is the path of deploy.yaml. If OwnFile is true, the test writes it and Deploy is not saved.
	File    string
	OwnFile bool
	// Env holds further variables for a Binary.
	Env []string

	mu        sync.Mutex
	processes []*Process
}

// New makes a deployment that has no site yet. If db is nil, its target leads nowhere.
func New(t *testing.T, p Project, db *Database) *Rig {
	t.Helper()
	if p.IsFixture {
		Must(t, CheckFixtures())
	}
	r := &Rig{T: t, Project: p, DB: db, Dir: t.TempDir(), Sites: map[string]*site.Site{}}
	r.File = r.Path("deploy.yaml")
	r.Target = "nobody@unix(" + r.Path("none") + ")/web"
	if db != nil {
		r.Target = db.Target
	}
	return r
}

// Deployed makes a deployment that has been set up, with the one site S001 of the group store.
func Deployed(t *testing.T, p Project, db *Database) *Rig {
	t.Helper()
	r := New(t, p, db)
	r.AddSite("S001", "store")
	r.App(0, "setup")
	return r
}

// Beside makes another deployment for the same sites, which has been set up in a database of its own.
func (r *Rig) Beside(p Project, subscriber string) *Rig {
	r.T.Helper()
	other := New(r.T, p, MySQL(r.T))
	other.Entries = slices.Clone(r.Entries)
	other.Sites = r.Sites
	other.Site = r.Site
	other.Subscriber = subscriber
	other.App(0, "setup")
	return other
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.T.Helper()
	Must(r.T, err)
}

// Path gives the path of a file in the deployment's folder.
func (r *Rig) Path(name ...string) string { return filepath.Join(r.Dir, filepath.Join(name...)) }

// Read gives the text of a file in the deployment's folder.
func (r *Rig) Read(name string) string { return ReadFile(r.T, r.Path(name)) }

// Write writes a file in the deployment's folder, and gives its path.
func (r *Rig) Write(name, text string) string {
	WriteFile(r.T, r.Path(name), text)
	return r.Path(name)
}

// Await waits for a condition.
func (r *Rig) Await(what string, holds func() bool) {
	r.T.Helper()
	Await(r.T, what, holds)
}

// Start starts a command, which ends with ctx or with the test. The value of --dir is in the deployment's folder.
func (r *Rig) Start(ctx context.Context, command string) *Process {
	r.T.Helper()
	args := strings.Fields(command)
	if at := slices.Index(args, "--dir"); at >= 0 {
		args[at+1] = r.Path(args[at+1])
	}
	return r.StartArgs(ctx, args...)
}

// StartArgs is Start for arguments that may be empty or hold blanks.
func (r *Rig) StartArgs(ctx context.Context, args ...string) *Process {
	r.T.Helper()
	if !r.OwnFile {
		deploy := r.Deploy
		if r.Subscriber != "" {
			deploy.Settings += "\nsubscriber: " + r.Subscriber
		}
		r.Must(deploy.Save(r.File))
	}
	program := App{Jobs: r.Project.Jobs, Binary: r.Project.Binary, Env: r.Env}
	p := program.Start(ctx, append([]string{"--deploy", r.File}, args...)...)
	r.T.Cleanup(func() {
		p.cancel()
		p.Wait()
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.processes = append(r.processes, p)
	return p
}

// App runs a command, which must end with the status and print something that each pattern matches.
func (r *Rig) App(status int, command string, patterns ...string) string {
	r.T.Helper()
	out := r.Says(status, command).Output()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(out) {
			r.T.Fatalf("%s: nothing matches %s in\n%s", command, pattern, out)
		}
	}
	return out
}

// Says runs a command, which must end with the status and print each of the texts.
func (r *Rig) Says(status int, command string, texts ...string) *Process {
	r.T.Helper()
	p := r.Start(r.T.Context(), command)
	r.Must(p.Expect(status))
	for _, text := range texts {
		if !strings.Contains(p.Output(), text) {
			r.T.Fatalf("%s does not say %q\n%s", command, text, p.Output())
		}
	}
	return p
}

// Printed gives all that the commands have printed.
func (r *Rig) Printed() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all strings.Builder
	for _, p := range r.processes {
		all.WriteString(p.Output())
	}
	return all.String()
}

// InMySQL gives a query's rows, written as "A 1, B NULL".
func (r *Rig) InMySQL(query string) string {
	r.T.Helper()
	return Spell(r.DB.Texts(r.T, query))
}

// Want checks what InMySQL gives.
func (r *Rig) Want(query, want string) {
	r.T.Helper()
	if got := r.InMySQL(query); got != want {
		r.T.Fatalf("%s\ngot  %.2000s\nwant %.2000s", query, got, want)
	}
}

// Contains fails the test for each wanted text that is not in the text, and goes on.
func Contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
