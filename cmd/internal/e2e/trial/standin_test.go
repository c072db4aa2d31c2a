//go:build db2 && linux

package main

import (
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/pgsite"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// PostgreSQL has no CL, and its readers meet no locks. So this also shows a run that carries on after failures.
func TestEveryAssumptionOnTheStandIn(t *testing.T) {
	server, err := pgsite.Start()
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, server.Close()) })
	s, err := server.NewSite("PUBHOST", nil)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, s.Close()) })

	p := newProgram(t, s.DSN(), "SCRATCH", []string{"db2"})
	report := p.report(t, p.Run(), 1)
	wantNamed(t, report, holds, "catalog-sql numbers-as-text null-word long-select-list rrn-window rrn-delete lock-committed liveaudit-feed")
	wantNamed(t, report, fails, "relabel deleted-records lock-wait lock-skip")
	wantNamed(t, report, seen, "rrn-range")
	wantHidden(t, report, "PUBHOST", "SCRATCH", "127.0.0.1", pgsite.Password)
	left, err := s.Exec("SELECT TABLE_NAME FROM QSYS2.SYSTABLES")
	rig.Must(t, err)
	if left != "" {
		t.Errorf("these are left: %s", left)
	}
}
