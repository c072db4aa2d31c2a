package chaos

import (
	"context"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
)

// judgeOwn ends a round in which MySQL has come out equal. It judges the shop's own
// columns by what they held after the last, and has the shop fill them anew.
func (r *run) judgeOwn(ctx context.Context, report *Report) error {
	if r.Own.Serial == "" {
		return nil
	}
	target, err := r.mysql.open()
	if err != nil {
		return err
	}
	defer func() { _ = target.Close() }()
	now, err := r.Judge.ReadOwn(ctx, target, r.Own, r.judged()...)
	if err != nil {
		return err
	}
	moved := map[string]map[workload.Serial]bool{}
	for _, s := range r.sites {
		moved[s.ID] = s.workload.TakeMoved()
	}
	moveOf := func(row oracle.OwnRow) (shifted, hasMoved bool) {
		shifted, hasMoved = moved[row.Site][workload.Serial{Table: row.Table, Number: row.Serial}]
		return shifted, hasMoved
	}
	if err := r.own.Judge(now, moveOf, &report.Own); err != nil {
		return err
	}
	if err := r.Judge.FillOwn(ctx, target, r.Own); err != nil {
		return err
	}
	r.own, err = r.Judge.ReadOwn(ctx, target, r.Own, r.judged()...)
	return err
}
