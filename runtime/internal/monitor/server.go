package monitor

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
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

	mu      sync.Mutex
	read    time.Time
	last    Fleet
	err     error
	history history
}

const (
	// statusLife is how long one reading of MySQL serves, however many ask.
	statusLife  = time.Second
	readTimeout = 5 * time.Second
)

func (s *Server) status(ctx context.Context) (Fleet, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.read) >= statusLife {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
		defer cancel()
		s.last, s.err = s.Read(ctx)
		s.read = time.Now()
		if s.err == nil {
			s.history.add(s.last, s.read)
		}
	}
	return s.last, s.err
}

// KeepHistory reads the status until ctx ends, so that the page has a history to show when it is first opened.
func (s *Server) KeepHistory(ctx context.Context) {
	tick := time.NewTicker(sampleEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			_, _ = s.status(ctx) // a failure leaves a gap
		}
	}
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
	fleet, err := s.status(r.Context())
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
	fleet, err := s.status(r.Context())
	scrape := prometheus.NewRegistry()
	scrape.MustRegister(gauges{fleet, err, s.CodeHash})
	promhttp.HandlerFor(prometheus.Gatherers{s.Metrics.registry, scrape}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
