package workload_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/ddl"
)

func TestTablesWithoutAKeyAndWithMembers(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "s.sql"), []byte(`
		CREATE TABLE LOG (A BIGINT NOT NULL, B CHAR(9) NOT NULL);
		CREATE TABLE HEAD (ID NUMERIC(2, 0) NOT NULL PRIMARY KEY, N INT);
		CREATE TABLE LINE (ID NUMERIC(2, 0) NOT NULL, N INT);
		CREATE TABLE SALES (ID NUMERIC(2, 0) NOT NULL PRIMARY KEY, CODE NUMERIC(3, 0) NOT NULL, N INT);`), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "ccdgen.yaml"), []byte(`groups: [{name: g, library: APPLIB, tables: [{name: LOG, record_number: rrn},
  {name: HEAD}, {name: LINE, record_number: rrn}, {name: SALES, members: [Y1, Y2]}]}]`), 0o600))
	cfg, err := config.Load(filepath.Join(dir, "ccdgen.yaml"))
	must(t, err)
	tables, _, err := ddl.Read("APPLIB", filepath.Join(dir, "s.sql"))
	must(t, err)
	schema := workload.Schema{Group: &cfg.Groups[0], Source: &catalog.Source{Tables: tables}, Target: &catalog.Target{Tables: []catalog.TargetTable{
		{Name: "sales", Unique: []catalog.UniqueIndex{{Columns: []string{"member_name", "id"}}, {Columns: []string{"code"}}}},
		{Name: "line", Unique: []catalog.UniqueIndex{{Columns: []string{"id", "rrn"}}},
			ForeignKeys: []catalog.ForeignKey{{Table: "line", Columns: []string{"id"}, Parent: "head", ParentColumns: []string{"id"}}}},
	}}}

	db := newSite(t, schema)
	w, err := workload.New(t.Context(), db, schema, 1)
	must(t, err)
	w.Shifts = true
	must(t, w.Run(t.Context(), 600))
	must(t, db.Script(t.Context(), "CALL QCMDEXC('RGZPFM LOG'); CALL QCMDEXC('RGZPFM LINE')", nil))
	must(t, w.Run(t.Context(), 600))
	must(t, db.Command(t.Context(), "ADDPFM SALES Y3"))
	must(t, db.Command(t.Context(), "CLRPFM LOG"))
	must(t, w.Reload(t.Context()))
	must(t, w.Run(t.Context(), 1000))

	must(t, db.Script(t.Context(), "CREATE ALIAS Y2 FOR SALES (Y2)", nil))
	const twinOf = "CCDLIB.LOG AS C JOIN APPLIB.LOG AS L ON L.A = C.A AND L.B = C.B AND RRN(L) <> C.AUD_RRN WHERE C.AUD_ENTTYP = "
	for from, wanted := range map[string]bool{
		"APPLIB.LOG AS X JOIN APPLIB.LOG AS Y ON X.A = Y.A AND X.B = Y.B AND RRN(X) < RRN(Y)": true,
		twinOf + "'DL'": true,
		twinOf + "'UB'": true,
		"APPLIB.LINE AS X JOIN APPLIB.LINE AS Y ON X.ID = Y.ID AND RRN(X) < RRN(Y)": true,
		"APPLIB.LINE WHERE ID NOT IN (SELECT ID FROM APPLIB.HEAD)":                  false,
		"CCDLIB.SALES WHERE AUD_MEMBER = 'Y3' AND AUD_ENTTYP = 'UP'":                true,
		"APPLIB.SALES AS X JOIN Y2 AS Y ON X.ID = Y.ID":                             true,
		"APPLIB.SALES AS X JOIN Y2 AS Y ON X.CODE = Y.CODE":                         false,
	} {
		if n := count(t, db, from); n > 0 != wanted {
			t.Errorf("%d rows in %s", n, from)
		}
	}
}
