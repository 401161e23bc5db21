package embedded

import (
	"errors"
	"net"
	"syscall"
	"testing"
)

// Linux gives a program that asks for any free port only one that it could bind without SO_REUSEADDR, as a dialer does.
func TestPortIsNotFreeWhileItsServerStarts(t *testing.T) {
	var p, peer port
	if err := errors.Join(p.hold(), peer.hold()); err != nil {
		t.Fatal(err)
	}
	defer p.close()
	defer peer.close()
	p.release()

	stranger := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(loopback), Port: p.number}}
	conn, err := stranger.Dial("tcp", peer.address())
	if err == nil {
		conn.Close()
	}
	if !errors.Is(err, syscall.EADDRINUSE) {
		t.Fatalf("another program could take the port: %v", err)
	}
	server, err := net.Listen("tcp", p.address())
	if err != nil {
		t.Fatalf("the server cannot take the port: %v", err)
	}
	server.Close()
}
