package net

import (
	"context"
	"internal/stringslite"
	"net/netip"
	"os"
	"syscall"
)

// A kernel is like a machine with no interface, whose only name is localhost.

func notSocket() error { return os.NewSyscallError("getsockopt", syscall.ENOTSOCK) }

func fileConn(*os.File) (Conn, error)             { return nil, notSocket() }
func fileListener(*os.File) (Listener, error)     { return nil, notSocket() }
func filePacketConn(*os.File) (PacketConn, error) { return nil, notSocket() }

func (*Resolver) lookupIPAddr(_ context.Context, _, host string) ([]IPAddr, error) {
	if stringsEqualFold(stringslite.TrimSuffix(host, "."), "localhost") {
		host = "127.0.0.1"
	}
	addr, err := netip.ParseAddr(host)
	if err != nil {
		return nil, newDNSError(errNoSuchHost, host, "")
	}
	bytes := addr.As16()
	return []IPAddr{{IP: bytes[:], Zone: addr.Zone()}}, nil
}

func (r *Resolver) lookupHost(ctx context.Context, host string) ([]string, error) {
	addrs, err := r.lookupIPAddr(ctx, "ip", host)
	if err != nil {
		return nil, unknown(host)
	}
	return []string{addrs[0].String()}, nil
}

//cordon:absent
func unknown(name string) error { return newDNSError(errNoSuchHost, name, "") }

func (*Resolver) lookupCNAME(_ context.Context, name string) (string, error) {
	return "", unknown(name)
}
func (*Resolver) lookupMX(_ context.Context, name string) ([]*MX, error) { return nil, unknown(name) }
func (*Resolver) lookupNS(_ context.Context, name string) ([]*NS, error) { return nil, unknown(name) }
func (*Resolver) lookupTXT(_ context.Context, name string) ([]string, error) {
	return nil, unknown(name)
}
func (*Resolver) lookupAddr(_ context.Context, addr string) ([]string, error) {
	return nil, unknown(addr)
}

func (*Resolver) lookupSRV(_ context.Context, service, proto, name string) (string, []*SRV, error) {
	if service != "" || proto != "" {
		name = "_" + service + "._" + proto + "." + name
	}
	return "", nil, unknown(name)
}

// Only the services and protocols that come with Go are known.

func (*Resolver) lookupPort(_ context.Context, network, service string) (int, error) {
	return lookupPortMap(network, service)
}

func lookupProtocol(_ context.Context, name string) (int, error) { return lookupProtocolMap(name) }

// The zones of addresses name no interface, so their cache needs no clock.
func (*ipv6ZoneCache) update([]Interface, bool) bool { return false }
