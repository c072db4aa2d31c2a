package proxy_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/ccdgen/ccdgen/cmd/internal/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/server/servertest"
)

func TestFateOfACommit(t *testing.T) {
	servertest.Each(t, func(t *testing.T, db *servertest.Database) {
		db.Script(t, "CREATE TABLE t (id INT PRIMARY KEY)")
		p, err := proxy.Start(db.Server.Addr())
		if err != nil {
			t.Fatal(err)
		}
		defer p.Close()
		through, err := sql.Open("mysql", p.DSN(db.DSN))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = through.Close() }()
		through.SetMaxIdleConns(0)

		commit := func(ctx context.Context, id int, fate func() proxy.Action) error {
			p.SetRule(func(statement string) proxy.Action {
				if statement == "COMMIT" {
					return fate()
				}
				return proxy.Action{}
			})
			conn, err := through.Conn(ctx)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = conn.Close() }()
			_, begun := conn.ExecContext(ctx, "BEGIN")
			if _, err := conn.ExecContext(ctx, "INSERT INTO t VALUES (?)", id); err != nil || begun != nil {
				t.Fatal(begun, err)
			}
			_, err = conn.ExecContext(ctx, "COMMIT")
			return err
		}
		// The lock waits until the server has ended the transaction, one way or the other.
		stored := func(id int) (is bool) {
			if err := db.QueryRow("SELECT COUNT(*) FROM t WHERE id = ? FOR UPDATE", id).Scan(&is); err != nil {
				t.Fatal(err)
			}
			return is
		}

		for id, c := range []struct {
			action        proxy.Action
			heard, stored bool
		}{
			{proxy.Action{}, true, true},
			{proxy.Action{Delay: time.Millisecond}, true, true},
			{proxy.Action{Cut: true}, false, false},
			{proxy.Action{DropReply: true}, false, true},
			{proxy.Action{Refuse: 1213}, false, false},
		} {
			err := commit(t.Context(), id, func() proxy.Action { return c.action })
			if (err == nil) != c.heard || stored(id) != c.stored {
				t.Errorf("%+v: error %v, stored %v", c.action, err, stored(id))
			}
			if n := c.action.Refuse; n != 0 && !errors.Is(err, &mysql.MySQLError{Number: n}) {
				t.Errorf("got %v, want MySQL error %d", err, n)
			}
		}

		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		release := make(chan struct{})
		err = commit(ctx, 99, func() proxy.Action {
			leave()
			<-release
			return proxy.Action{}
		})
		close(release)
		if err == nil || !stored(99) {
			t.Errorf("a COMMIT that was held until its client left: error %v, stored %v", err, stored(99))
		}
	})
}

func TestOnlyLoopbackIsProxied(t *testing.T) {
	for _, address := range []string{"", "3306", "no port"} {
		if p, err := proxy.Start(address); err == nil {
			p.Close()
			t.Errorf("%q was accepted", address)
		}
	}
}

func TestRandomFollowsItsSeedAndShares(t *testing.T) {
	commits := proxy.Shares{Cut: 0.1, DropReply: 0.2, Delay: 0.3}
	a := &proxy.Random{Seed: 7, Commits: commits, LongestDelay: time.Second}
	b := &proxy.Random{Seed: 7, Commits: commits, LongestDelay: time.Second}
	var cuts, drops, delays int
	for range 1000 {
		for _, statement := range []string{"SELECT 1", "COMMIT"} {
			x, y := a.Rule(statement), b.Rule(statement)
			if x.Cut != y.Cut || x.DropReply != y.DropReply || x.Delay != y.Delay {
				t.Fatalf("one seed gave %+v and %+v", x, y)
			}
			switch {
			case x.Cut:
				cuts++
			case x.DropReply:
				drops++
			case x.Delay > 0:
				delays++
			}
		}
	}
	for want, got := range map[int]int{100: cuts, 200: drops, 300: delays} {
		if got < want-50 || got > want+50 {
			t.Errorf("got %d faults of a kind, want about %d", got, want)
		}
	}
}
