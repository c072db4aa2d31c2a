// Package proxy stands between a MySQL client and a private server on loopback,
// and gives chosen statements a bad network: it delays or holds them, cuts the
// link before them, drops their reply, or answers them with an error.
//
// It reads the client's packets, so the link must have no TLS or compression.
package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Action is what happens to one statement. The zero value passes it on.
type Action struct {
	// Delay comes first. If the client leaves meanwhile, the server does not
	// learn of it: its locks stay, and the statement still arrives.
	Delay time.Duration
	// Cut closes the link, and the server never sees the statement.
	Cut bool
	// Refuse, unless zero, is a MySQL error number to answer with in the server's place.
	Refuse uint16
	// Instead, unless empty, is a short statement that the server gets in this one's place.
	Instead string
	// Answered is called when the server has answered, before the client hears
	// of it. If it gives false, the reply is dropped.
	Answered func() (deliver bool)
	// DropReply closes the link once the server has answered.
	DropReply bool
}

// Rule is asked about every statement, from a goroutine for each link. While it
// blocks, the statement is held as by Action.Delay.
type Rule func(statement string) Action

// Proxy is a listener on loopback.
type Proxy struct {
	listener net.Listener
	server   string
	// target is where new links lead: server, until Redirect.
	target  atomic.Pointer[string]
	rule    atomic.Pointer[Rule]
	closed  chan struct{}
	running sync.WaitGroup

	mu    sync.Mutex
	links map[*link]bool
}

// Start listens in front of the server at a loopback address, such as 127.0.0.1:3306.
func Start(server string) (*Proxy, error) {
	p := &Proxy{server: server, closed: make(chan struct{}), links: map[*link]bool{}}
	if err := p.Redirect(server); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p.listener = listener
	p.running.Go(p.accept)
	return p, nil
}

// Redirect leads new links to another server on loopback, as a name does after a failover. Open links stay as they are.
func (p *Proxy) Redirect(server string) error {
	if at, err := netip.ParseAddrPort(server); err != nil || !at.Addr().IsLoopback() {
		return fmt.Errorf("proxy: %q is not a loopback address and port", server)
	}
	p.target.Store(&server)
	return nil
}

// Addr is the host and port for clients.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// DSN turns a go-sql-driver address of the server into one that goes through the proxy.
func (p *Proxy) DSN(direct string) string {
	return strings.Replace(direct, "("+p.server+")", "("+p.Addr()+")", 1)
}

// SetRule replaces the rule. With nil, everything passes.
func (p *Proxy) SetRule(rule Rule) { p.rule.Store(&rule) }

// CutAll closes every open link. New ones are still accepted.
func (p *Proxy) CutAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.close()
	}
}

// Close cuts every link, and waits for any rule that blocks. Call it once.
func (p *Proxy) Close() {
	close(p.closed)
	_ = p.listener.Close()
	p.CutAll()
	p.running.Wait()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.running.Go(func() { p.serve(client) })
	}
}

func (p *Proxy) serve(client net.Conn) {
	server, err := net.Dial("tcp", *p.target.Load())
	if err != nil {
		_ = client.Close() // the server is down, and so it looks to the client
		return
	}
	l := &link{client: client, server: server}
	defer l.close()
	p.mu.Lock()
	p.links[l] = true
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.links, l)
	}()
	select {
	case <-p.closed:
	default:
		p.running.Go(l.carryReplies)
		l.carryRequests(p.decide)
	}
}

func (p *Proxy) decide(statement string) (a Action) {
	if rule := p.rule.Load(); rule != nil && *rule != nil {
		a = (*rule)(statement)
	}
	if a.Delay > 0 {
		select {
		case <-time.After(a.Delay):
		case <-p.closed:
		}
	}
	return a
}
