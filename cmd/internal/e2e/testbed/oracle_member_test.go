package testbed

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

func TestJudgesByMemberAndRecordNumber(t *testing.T) {
	tables := []catalog.Table{{Library: "APPLIB", Name: "LOG", DDS: true, Columns: []catalog.Column{{Name: "A", Type: catalog.Integer}}}}
	s, err := site.Create(filepath.Join(t.TempDir(), "site.db"), tables)
	rig.Must(t, err)
	rig.Must(t, s.Script(t.Context(), `INSERT INTO LOG VALUES 0, 5, 5; DELETE FROM LOG WHERE A = 0;
		CALL QCMDEXC('CPYF LOG LOG TOMBR(Y1) MBROPT(*ADD) NBRRCDS(1)'); CALL QCMDEXC('CPYF LOG LOG TOMBR(OLD) MBROPT(*ADD) NBRRCDS(1)')`, nil))
	rig.Must(t, s.Close())
	source, err := sql.Open("ccdsim", s.Path)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, source.Close()) })

	db := rig.MySQL(t)
	for _, c := range []struct {
		members, key []string
		rows         string
		want         []string
	}{
		{nil, nil, "('', 2, 5), ('', 3, 5)", nil},
		{[]string{"FIRST"}, nil, "('', 1, 5), ('', 2, 5)", []string{`extra "1"`, `missing "3"`}},
		{[]string{"LOG", "Y*"}, nil, "('LOG', 2, 5), ('LOG', 3, 5), ('Y1', 1, 5)", nil},
		{[]string{"Y*"}, nil, "('OLD', 1, 5), ('Y1', 1, 6)", []string{`extra "OLD", "1"`, `different "Y1", "1"`}},
		{[]string{"ALL"}, nil, "('LOG', 2, 5), ('LOG', 3, 5), ('Y1', 1, 5)", []string{`missing "OLD", "1"`}},
		{[]string{"OLD", "Y1"}, []string{"A"}, "('Y1', 0, 5)", []string{`missing "OLD", "5"`}},
	} {
		table := config.Table{Library: "APPLIB", Name: "LOG", Target: "log", Shape: "mirror", Members: c.members, Key: c.key}
		if c.key == nil {
			table.RecordNumber = "rrn"
		}
		cfg := &config.Config{Groups: []config.Group{{Name: "g", Tables: []config.Table{table}}}}
		judge, err := oracle.New(cfg, map[string]*catalog.Source{"g": {Tables: tables}})
		rig.Must(t, err)
		db.Script(t, "DROP TABLE IF EXISTS log; CREATE TABLE log (member_name VARCHAR(10), rrn BIGINT, a INT); INSERT INTO log VALUES "+c.rows)
		report, err := judge.Compare(t.Context(), db.DB, oracle.Site{Group: "g", DB: source})
		rig.Must(t, err)
		var got []string
		for _, d := range report.Tables[0].Differences {
			got = append(got, fmt.Sprintf("%s %s", d.Kind, d.Key))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("members %v with %s: got %q, want %q", c.members, c.rows, got, c.want)
		}
	}
}
