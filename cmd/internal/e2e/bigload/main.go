// Command bigload loads one large table of a simulated store under live writes,
// kills the load twice, verifies the result, and measures each process's memory.
// Run it in ccdgen's checkout.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

func main() {
	t := &trial{}
	flag.StringVar(&t.app, "app", "", "a built cmd/retail, instead of building one")
	flag.IntVar(&t.rows, "rows", 5_000_000, "the table's rows")
	flag.BoolVar(&t.allMissing, "all-missing", false, "first verify against the empty MySQL table, so that every row differs")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := t.run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bigload:", err)
		os.Exit(1)
	}
}

type trial struct {
	app        string
	rows       int
	allMissing bool

	dir   string
	db    *rig.Database
	store *site.Site
}

func (t *trial) run(ctx context.Context) (err error) {
	if t.app == "" {
		t.app, err = rig.Build(ctx, "cmd/retail")
	} else {
		t.app, err = filepath.Abs(t.app)
	}
	if err != nil {
		return err
	}
	program, err := server.Find(server.MySQL, server.MariaDB)
	if err != nil {
		return err
	}
	mysql, err := server.Start(ctx, program, server.Options{Flags: []string{"--innodb-buffer-pool-size=512M"}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, mysql.Close()) }()
	if t.db, err = rig.CreateDatabase(ctx, mysql.DSN(""), "web"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.db.Close()) }()
	if err := t.db.CreateOwnTables(ctx, rig.Path()); err != nil {
		return err
	}

	t.dir = mysql.TempDir()
	if t.store, err = site.CreateFromProject(filepath.Join(t.dir, "store.db"), rig.Path(), "store"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.store.Close()) }()
	deploy := rig.Deploy{Target: t.db.Target, Settings: "interval: 1s"}
	deploy.List("1", "store", "sim:store.db", "")
	if err := deploy.Save(filepath.Join(t.dir, "deploy.yaml")); err != nil {
		return err
	}
	fmt.Printf("%s; filling STKBAL with %d rows\n", program, t.rows)
	if err := t.store.Fill(ctx, "STKBAL", t.rows, stockRow); err != nil {
		return err
	}
	if err := t.exec(ctx, 0, "setup"); err != nil {
		return err
	}
	if t.allMissing {
		if err := t.exec(ctx, 1, "verify", "--table", "stkbal", "--limit", "3"); err != nil {
			return err
		}
	}
	if err := t.whileWriting(ctx, t.loadAndVerify); err != nil {
		return err
	}
	if err := t.exec(ctx, 0, "run", "--once"); err != nil {
		return err
	}
	return t.compareTotals(ctx)
}

// loadAndVerify has load work alone, then beside run, then alone again. Each kill takes every process.
func (t *trial) loadAndVerify(ctx context.Context) error {
	for third, commands := range [][]string{{"load"}, {"load", "run"}} {
		var running []*process
		for _, command := range commands {
			running = append(running, t.start(command, "--table", "stkbal"))
		}
		err := t.awaitRows(ctx, running[0], int64(t.rows*(third+1)/3))
		for _, p := range running {
			err = errors.Join(err, p.end(ctx, syscall.SIGKILL, rig.Killed))
		}
		if err != nil {
			return err
		}
	}
	if err := t.exec(ctx, 0, "load", "--table", "stkbal"); err != nil {
		return err
	}
	live := t.start("run")
	err := t.exec(ctx, 0, "verify", "--table", "stkbal", "--wait", "2m")
	return errors.Join(err, live.end(ctx, syscall.SIGTERM, 0))
}

// awaitRows returns once the walk has passed so many rows. It fails if the walk ever goes back.
func (t *trial) awaitRows(ctx context.Context, load *process, want int64) error {
	const query = "SELECT COALESCE(MAX(CAST(JSON_EXTRACT(state, '$.tables[0].walk.rows') AS SIGNED)), 0) FROM ccdgen_progress WHERE job = 'stkbal'"
	for before := int64(0); ; {
		var rows int64
		if err := t.db.QueryRowContext(ctx, query).Scan(&rows); err != nil {
			return err
		}
		if rows < before {
			return fmt.Errorf("the walk went back from %d rows to %d", before, rows)
		}
		if before = rows; rows >= want {
			fmt.Printf("kill -9 at %d rows\n", rows)
			return nil
		}
		select {
		case <-load.Done():
			return errors.New("the load ended before it could be killed; use more rows")
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// compareTotals is a check that shares no code with verify.
func (t *trial) compareTotals(ctx context.Context) error {
	source, err := t.store.Query(ctx, "SELECT COUNT(*), SUM(BIGINT(SBONHD)), SUM(BIGINT(SBONHD) * BIGINT(SBMINQ)) FROM STKBAL")
	if err != nil {
		return err
	}
	target := make([]string, 3)
	err = t.db.QueryRowContext(ctx, "SELECT COUNT(*), SUM(on_hand), SUM(on_hand * reorder_point) FROM store_stock").Scan(&target[0], &target[1], &target[2])
	if err != nil {
		return err
	}
	if !slices.Equal(source[0], target) {
		return fmt.Errorf("the source's count and sums are %v, and MySQL's %v", source[0], target)
	}
	fmt.Printf("OK: both sides have the count and sums %v\n", target)
	return nil
}
