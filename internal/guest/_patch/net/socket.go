package net

import (
	"context"
	"os"
	"syscall"
)

//cordon:absent
func socket(_ context.Context, _ string, _, _, _ int, _ bool, _, remote sockaddr, _ func(context.Context, string, string, syscall.RawConn) error) (*netFD, error) {
	if remote == nil {
		return nil, os.NewSyscallError("bind", syscall.EADDRNOTAVAIL)
	}
	return nil, os.NewSyscallError("connect", syscall.ENETUNREACH)
}

// DialContext fails at once, and so needs no clock.
func (d *Dialer) DialContext(ctx context.Context, network, address string) (Conn, error) {
	addrs, err := d.resolver().resolveAddrList(ctx, "dial", network, address, d.LocalAddr)
	if err != nil {
		return nil, &OpError{Op: "dial", Net: network, Err: err}
	}
	if _, err = socket(ctx, network, 0, 0, 0, false, nil, new(TCPAddr), nil); ctx.Err() != nil {
		err = mapErr(ctx.Err())
	}
	return nil, &OpError{Op: "dial", Net: network, Source: d.LocalAddr, Addr: addrs[0], Err: err}
}

func (d *Dialer) dialCtx(ctx context.Context) (context.Context, context.CancelFunc) {
	return ctx, func() {}
}
