package shapes

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	downstream "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/shapes/downstream/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
)

func (r *shop) files(dir, pattern string) []string {
	files, err := filepath.Glob(filepath.Join(r.Dir, dir, "S001", pattern))
	r.Must(err)
	return files
}

// exported gives the lines of a table's hardened files, in order.
func (r *shop) exported(dir, table string) (lines []string) {
	for _, file := range r.files(dir, table+".D*") {
		text, err := os.ReadFile(file)
		r.Must(err)
		lines = append(lines, strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")...)
	}
	return lines
}

func TestExportExample(t *testing.T) {
	eachShop(t, func(r *shop) {
		r.Example("how-to/export.md")
		page := rig.ReadFile(r.T, rig.Path("docs/how-to/export.md"))
		times := regexp.MustCompile(`(?m)^"\d[^"]*"`)
		got := times.ReplaceAllString("```csv\n"+strings.Join(r.exported("out", "PRICE"), "\n")+"\n```", "")
		if !strings.Contains(times.ReplaceAllString(page, ""), got) || len(r.files("out", "PRICE.STOPPED")) != 1 {
			r.T.Errorf("the page does not show\n%s", got)
		}
	})
}

func TestExportThenFlatFileReproducesATable(t *testing.T) {
	eachShop(t, func(r *shop) {
		_, err := r.Site.Exec(r.T.Context(), "INSERT INTO SAMPLE (ID, NOTE) VALUES (7, ?), (8, ?)", strings.Repeat("é", 16000), "a,\"b\"\r\n\\ c\n ")
		r.Must(err)
		r.replicate(`INSERT INTO SAMPLE VALUES (1, 'x', '', BX'', 0, 0, 0, '0001-01-01', '00.00.00', '0001-01-01-00.00.00'),
				(2, 'x', 'NULL', BX'000A22FF', -999999999999999999999.9999999999, 0.1, 1.7976931348623157E308, '9999-12-31', '24.00.00', '9999-12-31-23.59.59.999999');
			INSERT INTO SAMPLE (ID) VALUES (3), (4), (5);
			UPDATE SAMPLE SET RATIO = 16777215 WHERE ID = 7;
			UPDATE SAMPLE SET ID = ID + 1;
			DELETE FROM SAMPLE WHERE ID = 5;`)
		const all = "SELECT id, HEX(note), HEX(raw), amount, ratio + 0e0, weight, due, opens, seen FROM sample ORDER BY id"
		r.Want("SELECT id, LENGTH(note) FROM sample ORDER BY id", "2 0, 3 4, 4 NULL, 6 NULL, 8 32000, 9 12")
		for _, form := range []string{"single", "multiple"} {
			r.App(0, fmt.Sprintf("export --table sample --rows 4 --dir %s --name %[1]s --records %[1]s", form))
			if files := r.files(form, "SAMPLE.D*"); len(files) != 4 {
				r.T.Fatalf("16 changes are in %q", files)
			}
			other := &shop{rig.New(r.T, fixtures.Project("shapes/downstream", downstream.Project(downstream.Hooks{})), rig.MySQL(r.T))}
			other.Settings = quick
			other.List("S001", "store", "files:"+r.Path(form, "S001"), "")
			other.App(0, "setup")
			other.App(0, "run --once")
			other.Want(all, r.InMySQL(all))
			other.Want(strings.Replace(all, "sample", "sample_R WHERE IBMSNAP_OPERATION <> 'D'", 1), r.InMySQL(all))

			// This group has no site column. Its own history gives the same records again.
			other.App(0, "export --dir again --records "+form)
			r.App(0, fmt.Sprintf("export --table sample --dir whole%s --name whole%[1]s --records %[1]s", form))
			if !slices.Equal(other.exported("again", "SAMPLE"), r.exported("whole"+form, "SAMPLE")) {
				r.T.Errorf("the %s records changed on their way through", form)
			}
		}
	})
}

func TestExportWritesEachChangeOnceWhateverIsLost(t *testing.T) {
	eachShop(t, func(r *shop) {
		const changes = 12
		var want []string
		for i := range changes {
			r.SQL(fmt.Sprintf("INSERT INTO PRICE VALUES ('K%d', 1)", i))
			want = append(want, fmt.Sprintf(`"K%d"`, i))
		}
		r.App(0, "run --once")
		link, dsn := r.DB.Proxy(r.T)
		r.Target = dsn
		// A consumer takes each file away as soon as it is hardened.
		var got []string
		consume := func() {
			for _, line := range r.exported("out", "PRICE") {
				got = append(got, strings.Split(line, ",")[6])
			}
			for _, file := range r.files("out", "PRICE.D*") {
				r.Must(os.Remove(file))
			}
		}
		for _, loss := range []proxy.Action{{Cut: true}, {DropReply: true}, {Cut: true}, {DropReply: true}} {
			var moves atomic.Int64
			link.SetRule(func(statement string) proxy.Action {
				if strings.HasPrefix(statement, "INSERT INTO ccdgen_export") && moves.Add(1) == 1+int64(len(got)%2) {
					return loss
				}
				return proxy.Action{}
			})
			r.App(1, "export --table price --dir out --rows 3")
			if len(r.files("out", "PRICE.@*")) != 1 || len(r.files("out", "*.STOPPED")) != 0 {
				r.T.Fatalf("a failed export left %q", r.files("out", "*"))
			}
			consume()
		}
		r.Target = r.DB.Target
		r.App(0, "export --table price --dir out --rows 3")
		if consume(); !slices.Equal(got, want) || len(r.files("out", "*")) != 1 {
			r.T.Fatalf("exported %s, and left %q", got, r.files("out", "*"))
		}

		r.replicate("DELETE FROM PRICE")
		r.DB.Script(r.T, fmt.Sprint("DELETE FROM price_history WHERE DM_ID <= ", changes+2))
		r.App(1, "export --table price --dir out", "deleted from the history before their export.* first=13 last=14")

		r.replicate("INSERT INTO PRICE VALUES ('Y', 1), ('Z', 1)")
		r.DB.Script(r.T, "DELETE FROM price_history")
		r.App(1, "export --table price --dir out", "deleted from the history before their export.* first=25 last=26")
		r.App(0, "export --table price --dir out")
	})
}

func TestExportFollowsByThresholds(t *testing.T) {
	eachShop(t, func(r *shop) {
		follow := func(flags string, lines int) {
			export := r.Start(r.T.Context(), "export --table price --dir out --follow "+flags)
			r.Await("a file", func() bool { return len(r.exported("out", "PRICE")) == lines })
			if len(r.files("out", "*.STOPPED")) > 0 {
				r.T.Error("the flag is up while the export runs")
			}
			if status := export.Stop(); status != 0 || len(r.files("out", "*.STOPPED")) != 1 {
				r.T.Fatalf("exit %d, with %q\n%s", status, r.files("out", "*"), export.Output())
			}
		}
		r.replicate("INSERT INTO PRICE VALUES ('A', 1), ('B', 1), ('C', 1)")
		follow("--rows 2 --every 1h", 2)
		if lines := r.exported("out", "PRICE"); len(lines) != 3 {
			r.T.Fatalf("the end left %q", lines)
		}
		r.replicate("DELETE FROM PRICE WHERE SKU = 'A'")
		follow("--every 30ms", 4)
		r.App(2, "export --dir out --table stock", "no chosen table has the shape history")
	})
}
