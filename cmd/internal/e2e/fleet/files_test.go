package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/scaffold"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// deployFiles gives the folder of a module that init --deploy-files has written.
func deployFiles(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "shop")
	ddl := filepath.Join(t.TempDir(), "item.sql")
	rig.WriteFile(t, ddl, "CREATE TABLE ITEM (ID INTEGER NOT NULL PRIMARY KEY);")
	_, err := scaffold.Create(t.Context(), scaffold.Options{Dir: dir, DDL: []string{ddl}, Capture: "liveaudit", Shape: "mirror", CcdgenDir: rig.Path(), DeployFiles: true})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func passes(t *testing.T, dir, input, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func TestAlertRulesAndMetricsPassPromtool(t *testing.T) {
	t.Parallel()
	promtool, dir := tool(t, "promtool"), deployFiles(t)
	rig.WriteFile(t, filepath.Join(dir, "alerts_test.yaml"), rig.ReadFile(t, "testdata", "alerts_test.yaml"))
	passes(t, dir, "", promtool, "check", "rules", "deploy/alerts.yaml")
	passes(t, dir, "", promtool, "test", "rules", "alerts_test.yaml")

	f := newFixture(t, 1, "interval: 200ms\nsites: [{id: w, group: warehouse, source: 'sim:absent.db'}]")
	p := f.start()
	f.reports(p, `ccdgen_site_attention{site="w",state="unreachable"}`, 1)
	f.freshens(1, "stkbal")
	_, metrics, err := p.Get("metrics")
	f.must(err)
	passes(t, dir, metrics, promtool, "check", "metrics")
	for _, name := range regexp.MustCompile(`ccdgen_\w+`).FindAllString(rig.ReadFile(t, dir, "deploy", "alerts.yaml"), -1) {
		// The test of quiet hours sees the one that is absent here.
		if !strings.Contains(metrics, "# TYPE "+name+" ") && name != "ccdgen_site_quiet" {
			t.Errorf("a rule names %s, which is not exposed", name)
		}
	}
}

// Prometheus runs each query on a real scrape, and must find something.
func TestTheDashboardsQueriesFindRealMetrics(t *testing.T) {
	t.Parallel()
	promtool, dir := tool(t, "promtool"), deployFiles(t)
	f := newFixture(t, 1, "interval: 200ms\nsites: [{id: w, group: warehouse, source: 'sim:absent.db'}]")
	f.must(f.store(1).Workload.Fill(t.Context(), 7))
	p := f.start()
	f.reports(p, `ccdgen_site_attention{site="w",state="unreachable"}`, 1)
	f.freshens(1, "stkbal")
	f.reports(p, `ccdgen_site_backlog_rows{site="1"}`, 0)

	test := "tests:\n- interval: 1m\n  input_series:\n"
	for series, value := range f.metrics(p) {
		test += fmt.Sprintf("  - {series: %q, values: 0 %f}\n", series, value)
	}
	test += "  promql_expr_test:\n"
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	f.must(json.Unmarshal([]byte(rig.ReadFile(t, dir, "deploy", "dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			query := strings.ReplaceAll(target.Expr, "$__rate_interval", "5m")
			// A legend's label must be there too.
			if label, isLabel := strings.CutPrefix(target.LegendFormat, "{{"); isLabel {
				query = fmt.Sprintf(`(%s) unless on (%s) vector(1)`, query, strings.TrimSuffix(label, "}}"))
			}
			test += fmt.Sprintf("  - {expr: %q, eval_time: 1m, exp_samples: [{labels: '{}', value: 1}]}\n", "count(("+query+") >= 0) > bool 0")
		}
	}
	if n := strings.Count(test, "expr: "); n < len(dashboard.Panels) || n == 0 {
		t.Fatalf("%d panels have %d queries", len(dashboard.Panels), n)
	}
	rig.WriteFile(t, filepath.Join(dir, "dashboard_test.yaml"), test)
	passes(t, dir, "", promtool, "test", "rules", "dashboard_test.yaml")
}

func TestUnitPassesSystemd(t *testing.T) {
	t.Parallel()
	analyze, dir := tool(t, "systemd-analyze"), deployFiles(t)
	app := rig.Binary(t, "cmd/retail")
	// It wants the program to exist.
	rig.WriteFile(t, filepath.Join(dir, "shop.service"), strings.ReplaceAll(rig.ReadFile(t, dir, "deploy", "ccdgen-shop.service"), "/usr/local/bin/ccdgen-shop", app))
	if out := passes(t, dir, "", analyze, "verify", "./shop.service"); strings.Contains(out, "shop.service") {
		t.Error(out)
	}
}

func TestStatefulSetsRunAndAnswerTheirProbes(t *testing.T) {
	t.Parallel()
	type probe struct {
		HTTPGet struct{ Path string } `yaml:"httpGet"`
	}
	type container struct {
		Args      []string
		Startup   probe `yaml:"startupProbe"`
		Liveness  probe `yaml:"livenessProbe"`
		Readiness probe `yaml:"readinessProbe"`
	}
	f, ran := newFixture(t, 2, ""), 0
	for decoder := yaml.NewDecoder(strings.NewReader(rig.ReadFile(t, deployFiles(t), "deploy", "statefulset.yaml"))); ; {
		var object struct {
			Spec struct {
				Template struct {
					Spec struct{ Containers []container }
				}
			}
		}
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			break
		} else {
			f.must(err)
		}
		for _, c := range object.Spec.Template.Spec.Containers {
			args := strings.NewReplacer("$(ORDINAL)", "1", ":9640", "127.0.0.1:0").Replace(strings.Join(c.Args[1:], " "))
			p := f.start(strings.Fields(args)...)
			for _, probe := range []probe{c.Startup, c.Liveness, c.Readiness} {
				f.answers(p, probe.HTTPGet.Path[1:], 200)
			}
			ran++
		}
	}
	if ran != 2 {
		t.Errorf("%d containers", ran)
	}
}
