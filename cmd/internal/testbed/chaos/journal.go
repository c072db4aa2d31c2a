package chaos

import (
	"context"
	"time"
)

// change makes n changes. At a site that is read from a journal, half of the
// bursts are one transaction under commitment control.
func (s *liveSite) change(ctx context.Context, n int) error {
	if len(s.journals) == 0 || s.draws.IntN(2) == 0 {
		return s.workload.Run(ctx, n)
	}
	if _, err := s.operator.Exec(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := s.workload.Run(ctx, n); err != nil {
		return err
	}
	_, err := s.operator.Exec(ctx, "COMMIT")
	return err
}

// changeReceiver deletes none: the reconcile of a gap would repair a loss unseen.
func (s *liveSite) changeReceiver(ctx context.Context) error {
	s.faults.add(ReceiverChanged)
	return s.operator.Command(ctx, "CHGJRN JRN("+pick(s.draws, s.journals...)+") JRNRCV(*GEN) SEQOPT("+pick(s.draws, "*CONT", "*RESET")+")")
}

// cacheJournal makes changes with a journal's cache on. Half of the time it stays on, through the faults that follow.
func (s *liveSite) cacheJournal(ctx, storm context.Context) error {
	change := "CHGJRN JRN(" + pick(s.draws, s.journals...) + ") "
	for _, command := range []string{"CHGJRNA CACHEWAIT(" + pick(s.draws, "1", "2") + ")", change + "JRNCACHE(*YES)"} {
		if err := s.operator.Command(ctx, command); err != nil {
			return err
		}
	}
	if err := s.workload.Run(ctx, s.burst); err != nil {
		return err
	}
	s.faults.add(JournalCached)
	if err := s.work(ctx, storm, 2*time.Second); err != nil {
		return err
	}
	return s.operator.Command(ctx, change+pick(s.draws, "JRNCACHE(*YES)", "JRNCACHE(*NO)"))
}
