package jetstore

import (
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

// A proxy stands between one host and the test's servers.
type proxy struct {
	// While these are set, what goes that way is lost in silence.
	loseRequests, loseAnswers atomic.Bool
	// delay holds up each answer, in nanoseconds.
	delay atomic.Int64

	mu    sync.Mutex
	conns []net.Conn
}

// connectByProxy connects to the first of some servers that answers, and again if that one stops.
func connectByProxy(t testing.TB, urls ...string) (*nats.Conn, *proxy) {
	p, l := new(proxy), must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() {
		l.Close()
		p.hangUp()
	})
	go func() {
		for n := 0; ; n++ {
			client, err := l.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", strings.TrimPrefix(urls[n%len(urls)], "nats://"))
			if err != nil {
				client.Close()
				continue
			}
			p.mu.Lock()
			p.conns = append(p.conns, client, server)
			p.mu.Unlock()
			go pipe(server, client, &p.loseRequests, new(atomic.Int64))
			go pipe(client, server, &p.loseAnswers, &p.delay)
		}
	}()
	return connect(t, "nats://"+l.Addr().String(), nats.IgnoreDiscoveredServers()), p
}

func pipe(to, from net.Conn, lose *atomic.Bool, delay *atomic.Int64) {
	defer to.Close()
	for buf, lost := make([]byte, 1<<20), false; ; {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		if lost = lost || lose.Load(); lost { // a stream with a gap is of no more use
			continue
		}
		time.Sleep(time.Duration(delay.Load()))
		if _, err := to.Write(buf[:n]); err != nil {
			return
		}
	}
}

func (p *proxy) cut() {
	p.loseRequests.Store(true)
	p.loseAnswers.Store(true)
}

// mend has the host connect again.
func (p *proxy) mend() {
	p.loseRequests.Store(false)
	p.loseAnswers.Store(false)
	p.hangUp()
}

func (p *proxy) hangUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		conn.Close()
	}
	p.conns = nil
}
