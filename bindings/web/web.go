package web

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"sync"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/internal/report"
)

// Capability is what a policy grants, with the effect [cordon.Network] and a [Grant].
const Capability = "net.http"

// maxRequests bounds those of one call of an export.
const maxRequests = 1000

// A Client makes plugins' requests. It is safe for concurrent use, by several hosts too.
type Client struct {
	resolver    Resolver
	dialer      Dialer
	tls         *tls.Config
	credentials map[string]*credential
	conns       connSet

	mu      sync.Mutex
	flights map[flightKey]context.CancelFunc
}

// A Resolver finds a name's addresses, as a [*net.Resolver] does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// A Dialer connects, as a [*net.Dialer] does. It is given only IP addresses that have passed the checks.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// An Option configures [NewClient].
type Option struct{ apply func(*Client) error }

// WithResolver replaces the system's resolver. Its answers are checked all the same.
func WithResolver(r Resolver) Option {
	return Option{func(c *Client) error { c.resolver = r; return nil }}
}

// WithDialer replaces the plain dialer.
func WithDialer(d Dialer) Option {
	return Option{func(c *Client) error { c.dialer = d; return nil }}
}

// WithTLSConfig sets the TLS configuration, as for private roots. Any client certificate in it serves every plugin.
func WithTLSConfig(config *tls.Config) Option {
	return Option{func(c *Client) error { c.tls = config.Clone(); return nil }}
}

// NewClient returns a client, which reaches nothing until a grant names a host.
// Its error has the code [cordon.ErrHostConfig].
func NewClient(opts ...Option) (*Client, error) {
	c := &Client{
		resolver: net.DefaultResolver, dialer: new(net.Dialer), credentials: map[string]*credential{},
		flights: map[flightKey]context.CancelFunc{},
		conns:   connSet{open: map[*heldConn]struct{}{}},
	}
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(c); err != nil {
			return nil, report.Config(err)
		}
	}
	if c.resolver == nil || c.dialer == nil {
		return nil, report.Config(errors.New("the web client's resolver or dialer is nil"))
	}
	return c, nil
}

// Bindings returns the bindings through which plugins reach the client.
func (c *Client) Bindings() []cordon.Binding {
	return []cordon.Binding{{
		ID: "cordon.web.do", Capability: Capability, Effects: cordon.Network | cordon.Allocates, Async: true,
		Cost:  cordon.Cost{Fixed: 100_000, PerByteIn: 1, PerByteOut: 1, MaxCalls: maxRequests},
		Audit: cordon.AuditResources, Validate: c.validate, Func: c.do,
	}, {
		ID: "cordon.web.cancel", Capability: Capability, Effects: cordon.Network,
		Cost:  cordon.Cost{Fixed: 1000, MaxCalls: 2 * maxRequests},
		Audit: cordon.AuditSummary, Validate: c.validate, Func: c.cancel,
	}}
}

// Close ends the requests that are under way, closes all connections, and refuses more.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cancel := range c.flights {
		cancel()
	}
	c.conns.close()
	return nil
}

// A flightKey identifies a request by the number that its plugin gave it.
type flightKey struct {
	run string
	id  int64
}

// track records how to cancel a request. If the number is taken, as when the
// cancellation has overtaken the request, it cancels it.
func (c *Client) track(key flightKey, cancel context.CancelFunc) (forget func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier := c.flights[key]; earlier != nil {
		earlier()
		cancel()
		return func() {}
	}
	c.flights[key] = cancel
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.flights, key)
	}
}

// cancel ends a request of the same run, or takes its number until the run ends.
func (c *Client) cancel(ctx context.Context, id int64) {
	context.AfterFunc(ctx, c.track(flightKey{cordon.HostCallFrom(ctx).RunID(), id}, func() {}))
}
