package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/throttle"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

// Target is the MySQL database to check, and afterwards what was found there.
type Target struct {
	// Store is used only if Err is nil.
	Store *mysql.Store
	// Err says why MySQL could not be opened.
	Err error
	// SetUp is true if the control tables are there.
	SetUp  bool
	Tables []*ccd.Table
	// Sessions is the most that one process opens, and BatchBytes the most in one of its batches.
	Sessions, BatchBytes int
	// NoMaskKey says why the project's masks have no key, if they have none.
	NoMaskKey error
	// Throttle is nil if none is set.
	Throttle *throttle.Throttle

	findings
	drifted []*ccd.Table
}

var targetChecks = []struct {
	name string
	run  func(*Target, context.Context)
}{
	{"encryption", (*Target).encryption},
	{"setup", (*Target).setup},
	{"session", (*Target).session},
	{"privileges", (*Target).privileges},
	{"drift", (*Target).drift},
	{"collation", (*Target).collation},
	{"durability", (*Target).durability},
	{"settings", (*Target).settings},
	{"limits", (*Target).limits},
	{"room", (*Target).room},
}

// Check makes every check.
func (t *Target) Check(ctx context.Context) {
	t.run(signOnCheck, func() {
		if t.Err != nil {
			t.problem("", t.Err)
		}
	})
	for _, c := range targetChecks {
		t.run(c.name, func() {
			if t.Err != nil {
				t.unchecked("", "there is no session", mendFirst)
			} else {
				c.run(t, ctx)
			}
		})
	}
}

func (t *Target) setup(ctx context.Context) {
	if t.SetUp {
		if err := t.Store.CheckView(ctx); err != nil {
			t.problem("", err)
			return
		}
		t.viewIsCurrent(ctx)
		return
	}
	remedy := "Run setup"
	if can, err := t.Store.CanCreate(ctx); err == nil && !can {
		remedy += " as a user with CREATE and CREATE VIEW on the database; this one lacks CREATE"
	}
	t.add(Warning, "", "the control tables are not there yet", remedy)
}

func (t *Target) session(ctx context.Context) {
	if err := t.Store.CheckSession(ctx); err != nil {
		t.problem("", err)
	}
}

func (t *Target) privileges(ctx context.Context) {
	lacks, err := t.Store.Lacks(ctx, t.Tables)
	if err != nil {
		t.unchecked("", ccd.AsProblem(err).Fault(), "Compare SHOW GRANTS with SELECT, INSERT, UPDATE and DELETE on the database")
	}
	for _, lack := range lacks {
		privileges := strings.Join(lack.Privileges, ", ")
		t.add(Failure, "", "the user lacks "+privileges+" on "+lack.Table, "GRANT "+privileges+" on the table, or on the whole database")
	}
}

// drift lets a table be missing while a first setup, which creates it, is still to come.
func (t *Target) drift(ctx context.Context) {
	for _, table := range t.Tables {
		if !t.SetUp && table.Target.Create != nil {
			if has, err := t.Store.Exists(ctx, table.Target.Name); err == nil && !has {
				t.unchecked("", "some tables are not there yet", "Run setup")
				continue
			}
		}
		warning, err := t.Store.Drift(ctx, table)
		if err != nil {
			t.drifted = append(t.drifted, table)
			t.problem(table.Name, err)
		} else if warning != nil {
			t.problem(table.Name, warning)
		}
	}
}

// collation goes by the compiled columns, whose collations drift has just found unchanged.
func (t *Target) collation(context.Context) {
	for _, table := range t.Tables {
		if slices.Contains(t.drifted, table) {
			t.unchecked(table.Name, "the table has drifted", mendFirst)
			continue
		}
		for _, c := range table.Target.Columns {
			// No collation takes two numbers, or two members of an ENUM, for one.
			isKey := slices.ContainsFunc(table.Source.Columns, func(s ccd.Column) bool { return s.Key > 0 && s.Target == c.Name && s.Wire == ccd.Text })
			isKey = isKey && !strings.HasPrefix(c.Type, "enum(")
			has := fmt.Sprintf("%s.%s is in %s", table.Target.Name, c.Name, c.Collation)
			switch {
			case c.Collation == "":
			case isKey && !strings.HasSuffix(c.Collation, "_bin"):
				t.add(Warning, table.Name, has+", under which two keys of the source can be one",
					"Give the column utf8mb4_bin, then run ccdgen introspect --target DSN and go generate")
			case !strings.HasPrefix(c.Collation, "utf8mb4_"):
				t.add(Warning, table.Name, has+", which cannot hold every character",
					"Convert the column to utf8mb4, then run ccdgen introspect --target DSN and go generate")
			}
		}
	}
}
