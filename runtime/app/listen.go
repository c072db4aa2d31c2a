package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
)

const (
	defaultListen = "127.0.0.1:9640"
	listenRule    = "must be HOST:PORT, such as " + defaultListen + " or :9640, or off"
)

func validListen(address string) bool {
	_, port, _ := net.SplitHostPort(address)
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil || address == "" || address == "off"
}

// listen serves the page, metrics and health. Only an address that was asked
// for has to be free, so a second process on the machine needs no setting.
func (s *service) listen(flag string) (stop func(), err error) {
	d := s.loaded.Load()
	asked := cmp.Or(flag, d.config.Listen)
	if asked == "off" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", cmp.Or(asked, defaultListen))
	if err != nil && asked == "" {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	switch {
	case err != nil && asked == "":
		d.log.Warn("there is no page, metrics or health", "error", err)
		return func() {}, nil
	case err != nil:
		return nil, fmt.Errorf("%w; give --listen another address, or off", err)
	}
	routes := &monitor.Server{Read: s.read, Wedged: s.wedged, Metrics: s.metrics, CodeHash: d.codeHash()}
	server := &http.Server{
		Handler:     routes.Handler(listener.Addr().(*net.TCPAddr).IP.IsLoopback()),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(d.log.Handler(), slog.LevelWarn),
	}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	d.log.Info("listening", "url", "http://"+listener.Addr().String()+"/")
	return func() { _ = server.Close() }, nil
}

// read gives the status of the whole deployment, and marks the jobs that this process runs.
func (s *service) read(ctx context.Context) (monitor.Fleet, error) {
	d := s.loaded.Load()
	own := map[jobID]bool{}
	if p := s.polling.Load(); p != nil {
		for _, site := range p.sites {
			for _, j := range site.jobs {
				own[jobID{site.ID, j.Spec.Name}] = true
			}
		}
	}
	watching := *d.deployment
	watching.store = s.watch
	sites, err := watching.judgeSites(ctx, d.sites, nil)
	for _, site := range sites {
		for i, j := range site.Jobs {
			site.Jobs[i].Own = own[jobID{site.ID, j.Table}]
		}
	}
	if err != nil {
		return monitor.Fleet{}, err
	}
	tasks, err := watching.judgeTasks(ctx, d.sites)
	return monitor.Fleet{Sites: sites, Tasks: tasks}, err
}
