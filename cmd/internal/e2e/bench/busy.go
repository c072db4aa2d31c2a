package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/remote"
)

// trading is a fleet's work.
type trading struct {
	title            string
	stores, seconds  int
	interval         time.Duration
	journal, release bool
	// sales gives those of so many seconds, in the order of their times.
	sales func(random *rand.Rand, stores, seconds int) []sale
}

// atRandom spreads four sales a second for each store over the stores and their tables.
func atRandom(random *rand.Rand, stores, seconds int) []sale {
	rate := 4 * stores
	sales := make([]sale, rate*seconds)
	for i := range sales {
		sales[i] = sale{after: time.Duration(i) * time.Second / time.Duration(rate), store: random.IntN(stores), table: pickTable(random)}
	}
	return sales
}

// byTurns has each store make 8 sales over 4 tables at once, one store after another, every so often.
func byTurns(every time.Duration) func(*rand.Rand, int, int) []sale {
	return func(_ *rand.Rand, stores, seconds int) (sales []sale) {
		step := every / time.Duration(stores)
		for turn := 0; time.Duration(turn)*step < time.Duration(seconds)*time.Second; turn++ {
			for i := range 8 {
				sales = append(sales, sale{after: time.Duration(turn) * step, store: turn % stores, table: i / 2})
			}
		}
		return sales
	}
}

func (l *lab) busyFleet(ctx context.Context) error {
	return l.trade(ctx, trading{title: "4 changes a second each", stores: fleetSize, seconds: 120, interval: 2 * time.Second, release: true, sales: atRandom})
}

func (l *lab) quarterFleet(ctx context.Context) error {
	return l.trade(ctx, trading{title: "4 changes a second each", stores: fleetSize / 4, seconds: 30, interval: 2 * time.Second, release: true, sales: atRandom})
}

func (l *lab) journalFleet(ctx context.Context) error {
	return l.trade(ctx, trading{title: "by the journal, 4 changes a second each", stores: fleetSize, seconds: 60, interval: 2 * time.Second, journal: true, sales: atRandom})
}

// takingTurns has the stores so far apart that no two are ready together.
func (l *lab) takingTurns(ctx context.Context) error {
	const interval = 15 * time.Second
	return l.trade(ctx, trading{title: "8 changes over 4 tables by turns", stores: 100, seconds: 45, interval: interval, release: true, sales: byTurns(interval)})
}

// trade gives the same work to today's program and to the release's, one after the other.
func (l *lab) trade(ctx context.Context, t trading) (err error) {
	t.stores = l.size(t.stores)
	t.seconds = max(3, l.size(t.seconds))
	l.printf("\n%d stores polled every %v, %s, for %d s\n", t.stores, t.interval, t.title, t.seconds)
	program, err := remote.Build(ctx)
	if err != nil {
		return err
	}
	today, err := l.tradeWith(ctx, t, program)
	if err != nil {
		return err
	}
	l.printf("%s", today.describe("ccdgen"))
	if !t.release || !l.repeats || l.profiling {
		return nil
	}

	program, err = l.releasedDeployment(ctx)
	if program == "" {
		return err
	}
	released, err := l.tradeWith(ctx, t, program)
	if err != nil {
		return fmt.Errorf("%s: %w", remote.Release, err)
	}
	l.printf("%s", released.describe(remote.Release))
	l.printf("  beside %s, for a change: %.2f of MySQL's processor time, and %.3f of the commits\n", remote.Release,
		today.used.mysql.Seconds()/released.used.mysql.Seconds(), float64(today.used.commits)/float64(released.used.commits))
	return nil
}
