package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// lockRecords has a program hold a third of a table's records for a while. The site's
// workload rests meanwhile, so it makes changes first, and with upkeep the table is refreshed.
func (s *liveSite) lockRecords(ctx, storm context.Context, upkeep bool) error {
	if err := s.change(ctx, s.burst); err != nil {
		return err
	}
	listing := pick(s.draws, s.group.Tables...)
	table := qualify(listing.Library, listing.Name)
	some := fmt.Sprintf("%s AS A WHERE MOD(RRN(A), 3) = %d", table, s.draws.IntN(3))
	if rows, err := s.count(ctx, some); err != nil || rows == 0 {
		return err
	}
	program := s.operator.Job("EDIT")
	err := program.Script(ctx, "SELECT * FROM "+some+" FOR UPDATE", nil)
	if err == nil && upkeep && slices.Contains(s.audited, table) {
		err = s.operator.Refresh(ctx, table)
	}
	if err == nil {
		s.faults.add(recordsLocked)
		pause(storm, between(s.draws, tick, longestDelay))
	}
	return errors.Join(err, program.Script(ctx, "COMMIT", nil))
}
