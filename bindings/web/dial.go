package web

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/internal/report"
	"github.com/cordon/cordon/internal/origin"
)

// fallbackAfter is how long a dial may take while there are other addresses to try.
const fallbackAfter = 2 * time.Second

// requestKey finds a request's own context. A transport dials with its values but not its end.
type requestKey struct{}

// newTransport returns one that dials public addresses, and those in some networks.
func (c *Client) newTransport(networks []netip.Prefix) *http.Transport {
	t := &http.Transport{
		TLSClientConfig: c.tls.Clone(), TLSHandshakeTimeout: 10 * time.Second, ForceAttemptHTTP2: true,
		MaxResponseHeaderBytes: maxHead, MaxIdleConns: maxIdle, IdleConnTimeout: 30 * time.Second,
	}
	t.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		if own, ok := ctx.Value(requestKey{}).(context.Context); ok {
			ctx = own
		}
		conn, err := c.dial(ctx, address, networks)
		if err != nil {
			return nil, err
		}
		return c.conns.adopt(conn, t)
	}
	return t
}

// dial resolves a name once, and connects to an address that it has checked.
func (c *Client) dial(ctx context.Context, address string, networks []netip.Prefix) (conn net.Conn, err error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := origin.ParsePort(service)
	if err != nil {
		return nil, err
	}
	addrs, err := c.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	allowed := slices.DeleteFunc(slices.Clone(addrs), func(a netip.Addr) bool { return restriction(a, networks) != "" })
	if len(allowed) == 0 {
		// The address itself is the host's business.
		denied := report.Errorf(codeDenied, "denied: the address of %s is %s, and the grant does not opt in to its network", host, restriction(addrs[0], networks))
		denied.Cause = &net.AddrError{Err: "not public", Addr: addrs[0].String()}
		return nil, denied
	}
	for i, addr := range allowed {
		attempt, cancel := ctx, func() {}
		if i < len(allowed)-1 {
			attempt, cancel = context.WithTimeout(ctx, fallbackAfter)
		}
		conn, err = c.dialer.DialContext(attempt, "tcp", netip.AddrPortFrom(addr.Unmap(), uint16(port)).String())
		cancel()
		if err == nil {
			return conn, nil
		} else if ctx.Err() != nil {
			break
		}
	}
	return nil, &cordon.PublicError{Code: codeFailed, Message: "cannot connect to " + host, Cause: err}
}

// resolve returns one address at least, with the second of the other family if there is one.
func (c *Client) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	addrs, err := c.resolver.LookupNetIP(ctx, "ip", host)
	if err != nil || len(addrs) == 0 {
		return nil, &cordon.PublicError{Code: codeFailed, Message: "cannot resolve " + host, Cause: err}
	}
	if i := slices.IndexFunc(addrs, func(a netip.Addr) bool { return a.Unmap().Is4() != addrs[0].Unmap().Is4() }); i > 1 {
		addrs = slices.Clone(addrs)
		addrs[1], addrs[i] = addrs[i], addrs[1]
	}
	return addrs, nil
}
