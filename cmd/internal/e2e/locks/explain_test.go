package locks

import "testing"

func TestExplainDoesNotWaitForALockedRecord(t *testing.T) {
	eachFeed(t, []string{"identity"}, func(s *store) {
		s.fill(2)
		s.App(0, "load")
		s.as("EDIT", "SELECT * FROM ITEM WHERE ID = 1 FOR UPDATE")
		s.App(1, "explain --table item --key 1 --repair", "\nlocked: ", "DSPRCDLCK", "Nothing was repaired")
		s.App(0, "explain --table item --key 2")
		s.as("EDIT", "COMMIT")
		s.App(0, "explain --table item --key 1")
	})
}
