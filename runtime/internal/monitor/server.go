package monitor

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

//go:embed page
var page embed.FS

// Server answers for one process: the page, metrics and health. It changes nothing.
type Server struct {
	Read func(context.Context) (Fleet, error)
	// Wedged reports whether the process has stopped polling, so that a restart would help.
	Wedged   func() bool
	Metrics  *Metrics
	CodeHash string

	mu   sync.Mutex
	read time.Time
	last Fleet
	err  error
}

const (
	// statusLife is how long one reading of MySQL serves, however many ask.
	statusLife  = time.Second
	readTimeout = 5 * time.Second
)

func (s *Server) status(r *http.Request) (Fleet, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.read) >= statusLife {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), readTimeout)
		defer cancel()
		s.last, s.err = s.Read(ctx)
		s.read = time.Now()
	}
	return s.last, s.err
}

// Handler gives the routes. With local, it answers only to addresses and to
// localhost, so that no web site can read it through a name of its own.
func (s *Server) Handler(local bool) http.Handler {
	assets, _ := fs.Sub(page, "page") // it is embedded
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(assets))
	mux.HandleFunc("GET /fleet.json", s.fleet)
	mux.HandleFunc("GET /site.json", s.site)
	mux.HandleFunc("GET /metrics", s.metrics)
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { answer(w, s.dead()) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) { answer(w, s.unwell(r, true)) })
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) { answer(w, s.unwell(r, false)) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = strings.Trim(r.Host, "[]")
		}
		if _, err := netip.ParseAddr(host); local && err != nil && !strings.EqualFold(host, "localhost") {
			http.Error(w, "on loopback, this page answers only to localhost and to IP addresses", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func answer(w http.ResponseWriter, fault string) {
	if fault != "" {
		http.Error(w, fault, http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = fmt.Fprintln(w, "ok")
}

func (s *Server) dead() string {
	if s.Wedged() {
		return "polls are due, and for a long time none has ended and no site has answered"
	}
	return ""
}

// unwell says why the process is not healthy: one of its jobs, or a task, needs
// attention. For readiness it takes more: none of its jobs moves.
func (s *Server) unwell(r *http.Request, readiness bool) string {
	if fault := s.dead(); fault != "" {
		return fault
	}
	fleet, err := s.status(r)
	if err != nil {
		return err.Error()
	}
	var troubled []Status
	jobs := 0
	for _, site := range fleet.own() {
		for _, j := range site.Jobs {
			if jobs++; j.State.NeedsAttention() && (!readiness || j.State.IsStuck()) {
				troubled = append(troubled, j.Status)
			}
		}
	}
	if len(troubled) == 0 && !readiness && len(fleet.Tasks) > 0 {
		return fleet.Tasks[0].Task + ": " + string(fleet.Tasks[0].State)
	}
	if len(troubled) == 0 || readiness && len(troubled) < jobs {
		return ""
	}
	WorstFirst(troubled)
	return fmt.Sprintf("%d of %d jobs need attention; the worst is site %s, table %s: %s", len(troubled), jobs, troubled[0].Site, troubled[0].Table, troubled[0].State)
}

func (s *Server) metrics(w http.ResponseWriter, r *http.Request) {
	fleet, err := s.status(r)
	scrape := prometheus.NewRegistry()
	scrape.MustRegister(gauges{fleet, err, s.CodeHash})
	promhttp.HandlerFor(prometheus.Gatherers{s.Metrics.registry, scrape}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// cell is as much of a Job as the map shows.
type cell struct {
	Table   string   `json:"table"`
	State   State    `json:"state"`
	Lag     *float64 `json:"lag"`
	Backlog int64    `json:"backlog,omitempty"`
	Error   string   `json:"error,omitempty"`
	Remedy  string   `json:"remedy,omitempty"`
}

func (s *Server) fleet(w http.ResponseWriter, r *http.Request) {
	fleet, err := s.status(r)
	if err != nil {
		answer(w, err.Error())
		return
	}
	type row struct {
		ID    string `json:"id"`
		Group string `json:"group"`
		Jobs  []cell `json:"jobs"`
	}
	rows := make([]row, len(fleet.Sites))
	for i, site := range fleet.Sites {
		rows[i] = row{ID: site.ID, Group: site.Group}
		for _, j := range site.Jobs {
			c := cell{Table: j.Table, State: j.State, Lag: j.LagSeconds, Backlog: j.Backlog}
			if j.State.NeedsAttention() {
				if c.Error, c.Remedy = j.Error, j.Remedy; c.Error == "" {
					c.Error = j.Warning
				}
			}
			rows[i].Jobs = append(rows[i].Jobs, c)
		}
	}
	writeJSON(w, struct {
		Code string `json:"code"`
		// States runs from worst to best, and the first Attention of them need it.
		States    []State  `json:"states"`
		Attention int      `json:"attention"`
		Sites     []row    `json:"sites"`
		Tasks     []Status `json:"tasks,omitempty"`
	}{s.CodeHash, states, Paused.rank(), rows, fleet.Tasks})
}

func (s *Server) site(w http.ResponseWriter, r *http.Request) {
	fleet, err := s.status(r)
	if err != nil {
		answer(w, err.Error())
		return
	}
	sites, id := fleet.Sites, r.URL.Query().Get("id")
	at := slices.IndexFunc(sites, func(s Site) bool { return s.ID == id })
	if at < 0 {
		http.Error(w, "the deployment has no such site", http.StatusNotFound)
		return
	}
	sql := map[string][]SQLFile{}
	for _, j := range sites[at].Jobs {
		sql[j.Table] = SQLFiles(j.Spec)
	}
	writeJSON(w, struct {
		Site
		SQL map[string][]SQLFile `json:"sql"`
	}{sites[at], sql})
}

func writeJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // it fails only if the client has left
}
