package lookups

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

var seeds = flag.Int("seeds", 4, "histories for each feed")

// Histories are short and use no item number twice, since any reconcile would make up for a change that was lost before it.
func TestItemsAndTheirStockEndEqualWhicheverJobIsAhead(t *testing.T) {
	t.Parallel()
	for _, feed := range ownQueues {
		for seed := range *seeds {
			t.Run(fmt.Sprint(feed, ",seed", seed), func(t *testing.T) {
				t.Parallel()
				s := newShop(t, feed, rig.Shared(t, server.MySQL))
				s.stocked()
				r := &race{shop: s, rand: rand.New(rand.NewPCG(uint64(seed), 21)), items: []int{100, 200}, places: []place{{100, 1}, {200, 1}}, last: 200}
				s.Settings += fmt.Sprintf("batch_rows: %d\n", []int{2, 3, 100}[r.rand.IntN(3)])
				for range 3 {
					r.play()
				}
			})
		}
	}
}

// race draws changes to items and their stock, and the turns of the two jobs.
type race struct {
	*shop
	rand   *rand.Rand
	items  []int
	places []place
	last   int
}

type place struct{ item, bin int }

func (p place) where() string { return fmt.Sprintf(" WHERE ITEMNO = %d AND BIN = %d", p.item, p.bin) }

func (r *race) play() {
	steps := []func(){r.addItem, r.renumber, r.renumber, r.addStock, r.move, r.move, r.count, r.remove, r.turn, r.turn, r.turn}
	for range 10 {
		steps[r.rand.IntN(len(steps))]()
	}
	r.Start(r.T.Context(), "run --once --table ITEM").Wait()
	r.App(0, "run --once")
	r.App(0, "verify")
}

func (r *race) do(format string, args ...any) {
	statement := fmt.Sprintf(format, args...)
	r.T.Log(statement)
	r.SQL(statement)
}

func (r *race) turn() {
	command := []string{"run --once --table ITEM", "run --once --table STOCK", "run --once --table STOCK", "load --table STOCK"}[r.rand.IntN(4)]
	r.T.Log(command)
	r.Start(r.T.Context(), command).Wait()
}

func (r *race) addItem() {
	r.last++
	r.items = append(r.items, r.last)
	r.do("INSERT INTO ITEM VALUES (%[1]d, 's%[1]d', 'New', 'TOOL', '')", r.last)
}

func (r *race) renumber() {
	at := r.rand.IntN(len(r.items))
	old := r.items[at]
	r.last++
	r.items[at] = r.last
	for i, p := range r.places {
		if p.item == old {
			r.places[i].item = r.last
		}
	}
	r.do("UPDATE ITEM SET ITEMNO = %[1]d WHERE ITEMNO = %[2]d; UPDATE STOCK SET ITEMNO = %[1]d WHERE ITEMNO = %[2]d", r.last, old)
}

func (r *race) freePlace() (p place, found bool) {
	p = place{r.items[r.rand.IntN(len(r.items))], 1 + r.rand.IntN(2)}
	return p, !slices.Contains(r.places, p)
}

func (r *race) addStock() {
	if p, found := r.freePlace(); found {
		r.places = append(r.places, p)
		r.do("INSERT INTO STOCK VALUES (%d, 'A', %d, %d)", p.item, p.bin, r.rand.IntN(1000))
	}
}

func (r *race) move() {
	if p, found := r.freePlace(); found {
		at := r.rand.IntN(len(r.places))
		r.do("UPDATE STOCK SET ITEMNO = %d, BIN = %d%s", p.item, p.bin, r.places[at].where())
		r.places[at] = p
	}
}

func (r *race) count() {
	r.do("UPDATE STOCK SET QTY = QTY + 1%s", r.places[r.rand.IntN(len(r.places))].where())
}

func (r *race) remove() {
	if len(r.places) > 1 {
		at := r.rand.IntN(len(r.places))
		r.do("DELETE FROM STOCK%s", r.places[at].where())
		r.places = slices.Delete(r.places, at, at+1)
	}
}
