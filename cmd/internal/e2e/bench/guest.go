package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	gomysql "github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"
)

// The shop has so many sessions. Each starts a checkout at this interval, which changes so many rows, and thinks between them.
const (
	shopSessions  = 4
	checkoutEvery = 40 * time.Millisecond
	checkoutRows  = 3
	checkoutThink = time.Millisecond
)

// checkouts is what the shop has met.
type checkouts struct {
	mu        sync.Mutex
	times     []time.Duration
	deadlocks int
}

func (c *checkouts) String() string {
	slices.Sort(c.times)
	at := func(percent int) float64 { return 1000 * c.times[(len(c.times)-1)*percent/100].Seconds() }
	return fmt.Sprintf("%5d checkouts: half in %.0f ms, 99%% in %.0f ms, the slowest in %.0f ms; %d deadlocks", len(c.times), at(50), at(99), at(100), c.deadlocks)
}

// besideAShop measures a shop that writes the very rows which a catch-up does: beside it, and then alone for as long.
func (l *lab) besideAShop(ctx context.Context) error {
	items := l.size(changesPerSite)
	w := l.fourSites("shelf", items, func(s *stream, _ int, random *rand.Rand) { s.update(random.IntN(items)) })
	var beside, alone checkouts
	var took time.Duration
	withShop := runner{"ccdgen, beside the shop", func(ctx context.Context) (func() error, error) {
		catchUp, err := l.fromImages(w, false).prepare(ctx)
		return func() error {
			started := time.Now()
			defer func() { took += time.Since(started) }()
			return l.shopWhile(ctx, items, &beside, catchUp)
		}, err
	}}
	if err := l.contest(ctx, "A catch-up of rows that a shop writes too", w, l.fromImages(w, false), withShop); err != nil {
		return err
	}
	// The chart is of rivals.
	l.contests = l.contests[:len(l.contests)-1]
	err := l.shopWhile(ctx, items, &alone, func() error {
		time.Sleep(took)
		return nil
	})
	if err != nil {
		return err
	}
	l.printf("  the shop alone               %v\n  the shop beside the catch-up %v\n", &alone, &beside)
	return nil
}

// shopWhile has the shop trade until work is done. Each session makes at least one checkout.
func (l *lab) shopWhile(ctx context.Context, items int, met *checkouts, work func() error) error {
	done := make(chan struct{})
	var sessions errgroup.Group
	for session := range shopSessions {
		random := rand.New(rand.NewPCG(uint64(session), uint64(len(met.times))))
		sessions.Go(func() error { return l.shopSession(ctx, items, random, met, done) })
	}
	err := work()
	close(done)
	return errors.Join(err, sessions.Wait())
}

func (l *lab) shopSession(ctx context.Context, items int, random *rand.Rand, met *checkouts, done <-chan struct{}) error {
	conn, err := l.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	checkout := func() error {
		tx, err := conn.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		site := 1 + random.IntN(applySites)
		for range checkoutRows {
			sell := fmt.Sprintf("UPDATE shelf SET web_note = '%d' WHERE site_id = %d AND sku = '%s'", random.Int32(), site, newRow(random.IntN(items), 0)[0])
			if _, err := tx.ExecContext(ctx, sell); err != nil {
				return err
			}
			time.Sleep(checkoutThink)
		}
		return tx.Commit()
	}
	for {
		started := time.Now()
		err := checkout()
		deadlocked := errors.Is(err, &gomysql.MySQLError{Number: 1213})
		if err != nil && !deadlocked {
			return err
		}
		met.add(time.Since(started), deadlocked)
		select {
		case <-done:
			return nil
		case <-time.After(time.Until(started.Add(checkoutEvery))):
		}
	}
}

func (c *checkouts) add(took time.Duration, deadlocked bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.times = append(c.times, took)
	if deadlocked {
		c.deadlocks++
	}
}
