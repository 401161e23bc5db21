package web

import (
	"context"
	"net/http"
	"net/netip"
	"sync"

	"github.com/cordon/cordon/bindings/internal/report"
)

// A pool holds one plugin's transports, and lends each to one exchange at a time.
// Requests that shared a transport could fail each other: to cancel one can close
// a connection that net/http has just given to the next.
type pool struct {
	client   *Client
	networks []netip.Prefix
	slots    chan struct{} // holds a value for each transport that is lent

	mu   sync.Mutex
	free []*http.Transport // the last has the freshest connections
}

// take waits for a turn. The caller must put the transport back.
func (p *pool) take(ctx context.Context) (*http.Transport, error) {
	if p.client.conns.closed() {
		return nil, report.Errorf(codeFailed, "the host has closed its client")
	}
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free) == 0 {
		return p.client.newTransport(p.networks), nil
	}
	t := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return t, nil
}

func (p *pool) put(t *http.Transport) {
	p.mu.Lock()
	p.free = append(p.free, t)
	p.mu.Unlock()
	<-p.slots
}
