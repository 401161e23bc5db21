package embedded

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const loopback = "127.0.0.1"

type node struct {
	name          string
	client, route port
	server        *server.Server // nil while stopped
}

func (n *node) start(ctx context.Context, options *server.Options) error {
	s, err := server.NewServer(options)
	if err != nil {
		return fmt.Errorf("embedded: the options of %s: %w", n.name, err)
	}
	fatal := make(fatalLog, 1)
	s.SetLogger(fatal, false, false)
	n.client.release()
	n.route.release()
	n.server = s
	s.Start()
	for err == nil {
		ready := s.ReadyForConnections(50 * time.Millisecond)
		select {
		case err = <-fatal:
		default:
			if ready {
				return nil
			}
			err = context.Cause(ctx)
		}
	}
	n.stop()
	return fmt.Errorf("embedded: starting %s: %w", n.name, err)
}

func (n *node) stop() {
	if n.server != nil {
		n.server.Shutdown()
		n.server.WaitForShutdown()
		n.server = nil
	}
}

// A port stays bound while its node is stopped. Otherwise another program might take it, and get the node's clients.
type port struct {
	number   int
	listener net.Listener
	// anchor has both ends of a connection to the port. While that lasts Linux gives the number to no program
	// that asks for a free one, not even while it passes between the listener and the server.
	anchor []net.Conn
}

func (p *port) address() string { return net.JoinHostPort(loopback, strconv.Itoa(p.number)) }

// hold binds the port, choosing a free one the first time, and hangs up on whoever connects.
func (p *port) hold() error {
	l, err := net.Listen("tcp", p.address())
	if err != nil {
		return err
	}
	if p.listener = l; p.number == 0 {
		p.number = l.Addr().(*net.TCPAddr).Port
	}
	if p.anchor == nil && runtime.GOOS == "linux" {
		p.moor()
	}
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			conn.Close()
		}
	}()
	return nil
}

// moor makes the anchor, if it can. The port works without one.
func (p *port) moor() {
	near, err := net.DialTimeout("tcp", p.address(), 5*time.Second)
	if err != nil {
		return
	}
	p.anchor = append(p.anchor, near)
	for {
		far, err := p.listener.Accept()
		if err != nil {
			return
		}
		if far.RemoteAddr().String() == near.LocalAddr().String() {
			p.anchor = append(p.anchor, far)
			return
		}
		far.Close()
	}
}

// close gives the port up for good.
func (p *port) close() {
	p.release()
	for _, conn := range p.anchor {
		conn.Close()
	}
	p.anchor = nil
}

// release makes way for the node's server.
func (p *port) release() {
	if p.listener != nil {
		p.listener.Close()
		p.listener = nil
	}
}

// A fatalLog keeps the first reason that a server gives for not starting, which it reports in no other way.
type fatalLog chan error

func (l fatalLog) Fatalf(format string, v ...any) {
	select {
	case l <- fmt.Errorf(format, v...):
	default:
	}
}

func (fatalLog) Noticef(string, ...any) {}
func (fatalLog) Warnf(string, ...any)   {}
func (fatalLog) Errorf(string, ...any)  {}
func (fatalLog) Debugf(string, ...any)  {}
func (fatalLog) Tracef(string, ...any)  {}
