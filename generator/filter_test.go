package generator_test

import (
	"fmt"
	"testing"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// The digests are the release's. Some of the columns are named like words of SQL.
func TestReleasedFiltersKeepTheirDigests(t *testing.T) {
	t.Parallel()
	item := table("ITEM", 0, catalog.Column{})
	item.Columns = append(item.Columns,
		catalog.Column{Name: "AMOUNT", SystemName: "AMT", Type: catalog.Decimal, Length: 7, Scale: 2, Nullable: true},
		catalog.Column{Name: "CASE", Type: catalog.Char, Length: 4, CCSID: 37},
		catalog.Column{Name: "END", Type: catalog.Time},
		catalog.Column{Name: "DATE", Type: catalog.Date},
		catalog.Column{Name: "LIKE", Type: catalog.Boolean},
		catalog.Column{Name: "LEFT", Type: catalog.Double},
		catalog.Column{Name: "seen at", Type: catalog.Timestamp, Scale: 6},
		catalog.Column{Name: "RAW#", Type: catalog.Binary, Length: 2})
	for filter, want := range map[string]string{
		`K=-1`:                         "a1658f73fddf166c",
		`k != +1. and amt<=-.50or 3<K`: "dca507535e5a996d",
		`K NOT IN (3, -1, 3, AMT) AND AMOUNT NOT BETWEEN -2 AND +2`:                             "f74274a465e3e1aa",
		`((K = 1 AND K = 1) AND (NOT NOT (K = 2 OR AMT IS NOT NULL)))`:                          "9e24dabdfaba33f8",
		`CASE = 'it''s ' OR 'B' <> CASE OR CASE IN ('x') OR CASE IS NULL OR CASE NOT IN (CASE)`: "6233eb2172c87715",
		`DATE >= DATE '2024-01-31' AND END < time '24.00.00' AND CASE = DATE 'x'`:               "74da9cce5d1f3b3c",
		`"seen at" BETWEEN TIMESTAMP '2024-01-31-23.59.59.5' AND '2025-01-31 00:00:00'`:         "007188ccdb6257c1",
		`LIKE = true AND LIKE <> FALSE AND LEFT > 0.1 AND raw# IS NOT NULL`:                     "9514681015a7730c",
	} {
		if got := rulesFor(t, item, fmt.Sprintf("filter: %q", filter)); got != want {
			t.Errorf("%s: got %s, want %s", filter, got, want)
		}
	}
}
