package jetstore

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

// newsInterval is how often a host passes on what it has heard. However many alarms a plugin
// sets, each host then looks at them only so often, and the host that set one is the first to.
const newsInterval = 500 * time.Millisecond

// news carries announcements between hosts, as plain messages.
type news struct {
	nc   *nats.Conn
	sub  *nats.Subscription
	self uint64
	hear atomic.Pointer[func(space string)]

	closed  chan struct{}
	passing sync.WaitGroup

	mu    sync.Mutex
	heard map[string]bool
}

func newNews(nc *nats.Conn, subject string, self uint64) (n *news, err error) {
	n = &news{nc: nc, self: self, closed: make(chan struct{}), heard: map[string]bool{}}
	if n.sub, err = nc.Subscribe(subject, n.receive); err != nil {
		return nil, err
	}
	reconnects := nc.Stats().Reconnects
	n.passing.Go(func() { n.pass(reconnects) })
	return n, nil
}

func (n *news) close() {
	_ = n.sub.Unsubscribe() // it fails only if the connection has closed
	close(n.closed)
	n.passing.Wait()
}

func (n *news) announce(space string) {
	_ = n.nc.Publish(n.sub.Subject, appendBytes(appendNumbers(nil, n.self), space)) // it is allowed to be lost
}

func (n *news) receive(m *nats.Msg) {
	d := decoder{rest: m.Data}
	if writer, space := d.number(), d.bytes(); !d.bad && writer != n.self {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.heard[string(space)] = true
	}
}

func (n *news) pass(reconnects uint64) {
	tick := time.NewTicker(newsInterval)
	defer tick.Stop()
	for {
		select {
		case <-n.closed:
			return
		case <-tick.C:
		}
		n.mu.Lock()
		heard := n.heard
		n.heard = map[string]bool{}
		n.mu.Unlock()
		if now := n.nc.Stats().Reconnects; now != reconnects && n.nc.IsConnected() {
			reconnects, heard = now, map[string]bool{"": true}
		}
		if hear := n.hear.Load(); hear != nil {
			for space := range heard {
				(*hear)(space)
			}
		}
	}
}
