package sources

import (
	"context"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/runtime/sim"
)

var (
	touchesRows = regexp.MustCompile(`(?s)^\s*(/\*.*?\*/\s*)?(SELECT|WITH|INSERT|UPDATE|DELETE|MERGE)\b`)
	namesLevel  = regexp.MustCompile(`\bWITH (NC|UR|CS)\b[A-Z ]*$|CURRENT SERVER FROM SYSIBM.SYSDUMMY1$`)
)

// CMT=1 does not govern a statement that commits by itself, and another driver may set no level at all.
func TestEveryStatementNamesItsOwnIsolationLevel(t *testing.T) {
	eachFeed(t, func(s *store) {
		var seen atomic.Int64
		sim.SetHook(s.Site.Path, func(_ context.Context, statement string, done bool) error {
			if done && touchesRows.MatchString(statement) {
				seen.Add(1)
				if !namesLevel.MatchString(statement) {
					s.T.Errorf("no isolation level in\n%s", statement)
				}
			}
			return nil
		})
		s.start()
		s.SQL(twoItems + "DELETE FROM ITEM WHERE QTY IS NULL")
		for _, command := range []string{"run --once", "check", "verify --repair"} {
			s.App(0, command)
		}
		if seen.Load() == 0 {
			s.T.Error("no statement was seen")
		}
	})
}
