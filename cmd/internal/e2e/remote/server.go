// Package remote runs the benchmark's deployment, today's or a release's, in a process of its own,
// on sites that are simulated in this one. So both meet the same simulator, and its work is counted apart.
package remote

import (
	"context"
	"database/sql"
	"encoding/gob"
	"errors"
	"net"
	"sync"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/remote/link"
	_ "github.com/ccdgen/ccdgen/runtime/sim"
)

// Server serves simulated sites at a socket.
type Server struct {
	listener net.Listener
	stop     context.CancelFunc
	serving  sync.WaitGroup
}

// Serve listens at a path.
func Serve(ctx context.Context, socket string) (*Server, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	s := &Server{listener: listener}
	ctx, s.stop = context.WithCancel(ctx)
	s.serving.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			s.serving.Go(func() { _ = serve(ctx, client) }) // the client sees its link fail
		}
	})
	return s, nil
}

// Env is what a program needs to find the server.
func (s *Server) Env() string { return link.SocketVariable + "=" + s.listener.Addr().String() }

// Close ends every session.
func (s *Server) Close() error {
	s.stop()
	err := s.listener.Close()
	s.serving.Wait()
	return err
}

// serve finishes a statement whose client has gone, as a real site would.
func serve(ctx context.Context, client net.Conn) (err error) {
	defer func() { _ = client.Close() }()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	in, out := gob.NewDecoder(client), gob.NewEncoder(client)
	var open link.Request
	if err := in.Decode(&open); err != nil {
		return err
	}
	db, err := sql.Open("ccdsim", open.Text)
	if err != nil {
		return out.Encode(link.Reply{Err: errorOf(err)})
	}
	defer func() { _ = db.Close() }()
	session, err := db.Conn(ctx)
	if err != nil {
		return out.Encode(link.Reply{Err: errorOf(err)})
	}
	defer func() { _ = session.Close() }()

	for reply := (link.Reply{}); ; {
		if err := out.Encode(reply); err != nil {
			return err
		}
		var request link.Request
		if err := in.Decode(&request); err != nil {
			return err
		}
		reply, err = answer(context.WithoutCancel(ctx), session, request)
		reply.Err = errorOf(err)
	}
}

func answer(ctx context.Context, session *sql.Conn, request link.Request) (reply link.Reply, err error) {
	if !request.IsQuery {
		result, err := session.ExecContext(ctx, request.Text, request.Args...)
		if err == nil {
			reply.Changed, err = result.RowsAffected()
		}
		return reply, err
	}
	rows, err := session.QueryContext(ctx, request.Text, request.Args...)
	if err != nil {
		return reply, err
	}
	defer func() { _ = rows.Close() }()
	reply.Columns, err = rows.Columns()
	into := make([]any, len(reply.Columns))
	for err == nil && rows.Next() {
		row := make([]any, len(into))
		for i := range row {
			into[i] = &row[i]
		}
		err = rows.Scan(into...)
		reply.Rows = append(reply.Rows, row)
	}
	return reply, errors.Join(err, rows.Err())
}

type siteError interface {
	error
	SQLState() string
	SQLCode() int
}

func errorOf(err error) *link.Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[siteError](err); ok {
		return &link.Error{Text: e.Error(), State: e.SQLState(), Code: e.SQLCode()}
	}
	return &link.Error{Text: err.Error(), State: "08S01", Code: -30080}
}
