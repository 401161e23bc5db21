package web

import (
	"net"
	"net/http"
	"sync"
)

// maxIdle is how many connections a client may keep for later. Twice as many can gather between two sweeps.
const maxIdle = 64

// A connSet holds a client's open connections. A transport's own bound covers
// neither HTTP/2 nor a handshake whose request was canceled, so under a wildcard
// a plugin could leave a connection open for each name that it makes up.
type connSet struct {
	mu      sync.Mutex
	open    map[*heldConn]struct{} // nil once closed
	adopted int
}

type heldConn struct {
	net.Conn
	set       *connSet
	transport *http.Transport
}

// adopt adds a connection. While there are many, it closes those not in use now and then.
func (s *connSet) adopt(conn net.Conn, t *http.Transport) (net.Conn, error) {
	held := &heldConn{conn, s, t}
	s.mu.Lock()
	closed := s.open == nil
	if !closed {
		s.open[held] = struct{}{}
		s.adopted++
	}
	sweep := len(s.open) > maxIdle && s.adopted%maxIdle == 0
	s.mu.Unlock()
	if closed {
		conn.Close()
		return nil, net.ErrClosed
	}
	if sweep {
		s.closeIdle()
	}
	return held, nil
}

// closeIdle also ends the handshakes that no request waits for.
func (s *connSet) closeIdle() {
	transports := map[*http.Transport]bool{}
	s.mu.Lock()
	for conn := range s.open {
		transports[conn.transport] = true
	}
	s.mu.Unlock()
	for t := range transports {
		t.CloseIdleConnections()
	}
}

func (s *connSet) closed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open == nil
}

func (c *heldConn) Close() error {
	c.set.mu.Lock()
	delete(c.set.open, c)
	c.set.mu.Unlock()
	return c.Conn.Close()
}

// close closes every connection, in use or not, and refuses more.
func (s *connSet) close() {
	s.mu.Lock()
	open := s.open
	s.open = nil
	s.mu.Unlock()
	for conn := range open {
		conn.Close()
	}
}
