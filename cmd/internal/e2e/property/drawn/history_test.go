package drawn

import (
	"slices"
	"strings"
	"testing"
)

func TestASeedAlwaysGivesTheSameProjectAndHistory(t *testing.T) {
	text := func(pool, seed int) string {
		p := drawPool(pool)[seed%(2*len(feeds))]
		return p.String() + drawHistory(p, pool, seed).String()
	}
	for seed := range 2 * len(feeds) {
		first := text(2, seed)
		if text(2, seed) != first {
			t.Errorf("seed %d gives two histories", seed)
		}
		if text(3, seed) == first || text(2, seed+2*len(feeds)) == first {
			t.Errorf("another pool or seed gives the history of seed %d", seed)
		}
	}
}

func TestTheDefaultPoolDrawsEachRuleForAShop(t *testing.T) {
	var inputs string
	for _, p := range drawShops(1) {
		inputs += p.String()
	}
	for _, rule := range []string{
		"by: code", "by: {", "site: shop_no", "missing: null", "PRIMARY KEY (REF, CODE)", "FOREIGN KEY",
		"on_delete: {stamp:", "on_delete: {set:", "stamps:", "decimals:", "trim:", "null_if:", "derive:", "mask: hash", "{last:",
		"INT UNSIGNED", "ENUM(", "seen TIMESTAMP", "qty TINYINT(1)", "qty VARCHAR", "txt SMALLINT", "waive:", "origin: two", "_again",
	} {
		if !strings.Contains(inputs, rule) {
			t.Errorf("no project has %s", rule)
		}
	}
}

func TestAFailedHistoryIsCutDownToTheStepsThatItNeeds(t *testing.T) {
	var h history
	for i := range 100 {
		h.steps = append(h.steps, step{batch: i})
	}
	needed := []int{0, 37, 38, 99}
	batches := func(h history) (all []int) {
		for _, s := range h.steps {
			all = append(all, s.batch)
		}
		return all
	}
	short := h.shrink(150, func(h history) bool {
		return !slices.ContainsFunc(needed, func(n int) bool { return !slices.Contains(batches(h), n) })
	})
	if got := batches(short); !slices.Equal(got, needed) {
		t.Errorf("steps %v are left, want %v", got, needed)
	}
}
