package service

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/app/internal/status"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
)

// listen serves the page, metrics and health. Only an address that was asked
// for has to be free, so a second process on the machine needs no setting.
func (s *service) listen(address string) (stop func(), err error) {
	config := s.current.Load().set.Config
	asked := cmp.Or(address, config.Listen)
	if asked == "off" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", cmp.Or(asked, deploy.DefaultListen))
	if err != nil && asked == "" {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	switch {
	case err != nil && asked == "":
		s.log.Warn("there is no page, metrics or health", "error", err)
		return func() {}, nil
	case err != nil:
		return nil, fmt.Errorf("%w; give --listen another address, or off", err)
	}
	routes := &monitor.Server{Read: s.readStatus, Wedged: s.hung, Metrics: s.metrics, CodeHash: status.CodeHash(config.Project)}
	server := &http.Server{
		Handler:     routes.Handler(listener.Addr().(*net.TCPAddr).IP.IsLoopback()),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	s.log.Info("listening", "url", "http://"+listener.Addr().String()+"/")
	sampling, stopSampling := context.WithCancel(context.Background())
	go routes.KeepHistory(sampling)
	return func() {
		stopSampling()
		_ = server.Close()
	}, nil
}

// readStatus gives the status of the whole deployment, and marks the jobs that this process runs.
func (s *service) readStatus(ctx context.Context) (monitor.Fleet, error) {
	r := s.current.Load()
	reader := status.Reader{Config: r.set.Config, Target: site.Target{Store: s.statusStore, SetUp: true}, Own: map[status.JobID]bool{}, Added: r.added}
	if p := s.polling.Load(); p != nil {
		reader.Unstored = p.recorder.Unstored()
		for _, polled := range p.sites {
			for _, j := range polled.Jobs {
				reader.Own[status.JobID{Site: polled.ID, Job: j.Spec.Name}] = true
			}
		}
	}
	return reader.Fleet(ctx, r.set.All)
}
