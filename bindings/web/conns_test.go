package web

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
)

// A oneServer takes every name to a server on loopback, and counts the open connections.
type oneServer struct {
	*httptest.Server
	open atomic.Int64
}

func (*oneServer) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("11.0.0.1")}, nil
}

func (s *oneServer) DialContext(ctx context.Context, network, _ string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, s.Listener.Addr().String())
	if err != nil {
		return nil, err
	}
	s.open.Add(1)
	return countedConn{conn, sync.OnceFunc(func() { s.open.Add(-1) })}, nil
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

func TestIdleConnectionsAreBounded(t *testing.T) {
	s := &oneServer{Server: httptest.NewUnstartedServer(http.NotFoundHandler())}
	s.EnableHTTP2 = true
	s.StartTLS() // its certificate is for the names beneath example.com
	defer s.Close()
	roots := x509.NewCertPool()
	roots.AddCert(s.Certificate())
	c, _ := NewClient(WithResolver(s), WithDialer(s), WithTLSConfig(&tls.Config{RootCAs: roots}))
	defer c.Close()
	transport := c.newTransport(nil)
	for i := range 2*maxIdle + 10 {
		req, _ := http.NewRequest(http.MethodGet, fmt.Sprintf("https://n%d.example.com", i), nil)
		resp, err := transport.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if open := s.open.Load(); open > 2*maxIdle || resp.ProtoMajor != 2 {
			t.Fatalf("%d connections are open, with %s", open, resp.Proto)
		}
	}
	if c.Close(); s.open.Load() != 0 {
		t.Errorf("%d connections outlive the client", s.open.Load())
	}
}
