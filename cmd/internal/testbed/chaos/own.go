package chaos

import (
	"context"
	"slices"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
	"github.com/ccdgen/ccdgen/generator/config"
)

// judgeOwn ends a round in which MySQL has come out equal. It judges the shop's own
// columns by what they held after the last, and has the shop fill them anew.
func (r *run) judgeOwn(ctx context.Context, round int, report *Report) error {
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
	moves := map[oracle.OwnRow]oracle.Move{}
	for _, s := range r.sites {
		for row, shifted := range s.workload.TakeMoved() {
			moves[oracle.OwnRow{Site: s.ID, Table: row.Table, Serial: row.Number}] = s.moveOf(row, shifted, round)
		}
	}
	if err := r.own.Judge(now, func(row oracle.OwnRow) oracle.Move { return moves[row] }, &report.Own); err != nil {
		return err
	}
	if err := r.Judge.FillOwn(ctx, target, r.Own); err != nil {
		return err
	}
	r.own, err = r.Judge.ReadOwn(ctx, target, r.Own, r.judged()...)
	return err
}

// moveOf tells the key changes that ccdgen can usually follow from the others.
func (s *liveSite) moveOf(row workload.Serial, shifted bool, round int) oracle.Move {
	t := s.group.Tables[slices.IndexFunc(s.group.Tables, func(t config.Table) bool { return t.Name == row.Table })]
	hasOnlyTimestamp := t.Capture.Kind == "liveaudit" && t.Capture.Sequence == ""
	switch {
	case shifted:
		return oracle.Shifted
	case hasUpkeep(round) || isScanned(t) || hasOnlyTimestamp:
		return oracle.Unpaired
	}
	return oracle.Paired
}
