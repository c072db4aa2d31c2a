package monitor

import (
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Metrics counts what one process does. A series has a site or a table, never
// both, and no label holds an error's text, so their number grows only with sites plus tables.
type Metrics struct {
	registry                     *prometheus.Registry
	polls                        *prometheus.CounterVec
	changes, reconciled, rejects *prometheus.CounterVec
	failures                     *prometheus.CounterVec
	duration, lateness           prometheus.Histogram
}

// NewMetrics starts every count at zero.
func NewMetrics() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	counter := func(name, help string, label string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		m.registry.MustRegister(c)
		return c
	}
	histogram := func(name, help string) prometheus.Histogram {
		h := prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: []float64{.01, .05, .1, .25, .5, 1, 2.5, 5, 15, 60}})
		m.registry.MustRegister(h)
		return h
	}
	m.polls = counter("ccdgen_polls_total", "Polls, by whether they reached the site.", "result")
	m.changes = counter("ccdgen_changes_total", "Changes applied.", "table")
	m.reconciled = counter("ccdgen_reconciled_rows_total", "Rows walked by a reconcile.", "table")
	m.rejects = counter("ccdgen_rejected_rows_total", "Rows stored as rejects.", "table")
	m.failures = counter("ccdgen_failed_turns_total", "Turns that ended in a fault.", "table")
	m.duration = histogram("ccdgen_poll_duration_seconds", "Time taken by the polls that reached their site.")
	m.lateness = histogram("ccdgen_poll_lateness_seconds", "Time from the planned to the real start of the polls that reached their site.")
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *Metrics) observe(poll *ccd.Poll) {
	switch {
	case m == nil || poll.Started.IsZero():
		return
	case poll.Problem != nil:
		m.polls.WithLabelValues("failed").Inc()
	default:
		m.polls.WithLabelValues("reached").Inc()
		m.duration.Observe(time.Since(poll.Started).Seconds())
		m.lateness.Observe(poll.Late.Seconds())
	}
	for _, t := range poll.Turns {
		table := t.Job.Spec.Name
		m.changes.WithLabelValues(table).Add(float64(t.Changes))
		m.reconciled.WithLabelValues(table).Add(float64(t.Walked))
		m.rejects.WithLabelValues(table).Add(float64(t.Rejects))
		if failures := m.failures.WithLabelValues(table); t.Problem != nil {
			failures.Inc()
		}
	}
}

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	mysqlUp       = gauge("ccdgen_mysql_up", "Whether the status could be read from MySQL.")
	codeInfo      = gauge("ccdgen_code_info", "The hash of the generated SQL.", "hash")
	sitesPolled   = gauge("ccdgen_sites", "Sites that this process polls.")
	sitesUnpolled = gauge("ccdgen_sites_not_polled", "Sites of the whole deployment with a job that is not polled, as when a shard is missing.")
	taskAttention = gauge("ccdgen_tasks_attention", "Flows, or exports of a site's table, that need attention, in the whole deployment.", "kind")
	jobsInState   = gauge("ccdgen_jobs", "Jobs in a state, over this process's sites.", "table", "state")
	siteAttention = gauge("ccdgen_site_attention", "1 for a site that needs attention, with its worst state.", "site", "state")
	sitesMarked   = gauge("ccdgen_sites_marked", "Sites of this process that have a job with the mark.", "mark")
	siteQuiet     = gauge("ccdgen_site_quiet", "1 for a site in its quiet hours.", "site")
	siteLag       = gauge("ccdgen_site_lag_seconds", "How far MySQL may be behind, over the site's jobs that are not paused or quiet. A job that runs seldom counts from when it was due.", "site")
	siteBacklog   = gauge("ccdgen_site_backlog_rows", "Change rows that are known to wait at the site. Absent if none are, and some jobs cannot look.", "site")
	siteRejects   = gauge("ccdgen_site_rejects", "Stored rejects of the site.", "site")
)

// gauges is the status, read from MySQL for one scrape.
type gauges struct {
	fleet    Fleet
	err      error
	codeHash string
}

// Describe implements prometheus.Collector.
func (gauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (g gauges) Collect(out chan<- prometheus.Metric) {
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(desc, err)
		}
		out <- metric
	}
	set(codeInfo, 1, g.codeHash)
	if g.err != nil {
		set(mysqlUp, 0)
		return
	}
	set(mysqlUp, 1)
	// A missing shard has nobody to speak for it, so every process does.
	var unpolled float64
	for _, site := range g.fleet.Sites {
		if slices.ContainsFunc(site.Jobs, func(j Job) bool { return j.unpolled }) {
			unpolled++
		}
	}
	set(sitesUnpolled, unpolled)
	for _, kind := range []string{Flow, Export} {
		var n float64
		for _, task := range g.fleet.Tasks {
			if strings.HasPrefix(task.Task, kind+" ") {
				n++
			}
		}
		set(taskAttention, n, kind)
	}
	own := g.fleet.own()
	set(sitesPolled, float64(len(own)))
	for _, count := range countMarks(Fleet{Sites: own}.statuses()) {
		set(sitesMarked, float64(count.Sites), string(count.Mark))
	}
	type series struct {
		table string
		state State
	}
	jobs := map[series]float64{}
	for _, site := range own {
		var rejects int64
		for _, job := range site.Jobs {
			jobs[series{job.Table, job.State}]++
			rejects += job.Rejects
		}
		set(siteRejects, float64(rejects), site.ID)
		var queued backlog
		queued.add(site)
		if queued.Rows > 0 || !queued.isBlind {
			set(siteBacklog, float64(queued.Rows), site.ID)
		}
		if lag := site.lag(); lag != nil {
			set(siteLag, *lag, site.ID)
		}
		if worst := site.worst(); worst.NeedsAttention() {
			set(siteAttention, 1, site.ID, string(worst))
		}
		if site.Quiet {
			set(siteQuiet, 1, site.ID)
		}
	}
	for labels, n := range jobs {
		set(jobsInState, n, labels.table, string(labels.state))
	}
}
