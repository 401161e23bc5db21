package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
)

const defaultAddress = "127.0.0.1:8080"

// Nothing bounds a whole request or response, since either may be a stream.
const headerTimeout, idleTimeout = 10 * time.Second, 3 * time.Minute

// listenAddress completes the value of --listen, which is on loopback unless it has a host.
func listenAddress(cmd *cobra.Command, value string) (string, error) {
	address := value
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", usage(cmd, "--listen: %q is not a port, or a host and a port", value).Fix("write 8080 for loopback, or 0.0.0.0:8080 for every interface")
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// listen refuses an address that is also that of the upstream, which may be nil.
func listen(cmd *cobra.Command, address string, upstream *url.URL) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return nil, usage(cmd, "cannot listen at %s: %v", address, err).Fix("give --listen another address, or port 0 for any that is free")
	}
	if own := listener.Addr().(*net.TCPAddr).AddrPort(); upstream != nil && leadsTo(upstream, own) {
		listener.Close()
		return nil, usage(cmd, "the upstream %s is this server itself", upstream).Fix("give --listen another port")
	}
	return listener, nil
}

// leadsTo reports whether a URL is sure to reach a listener, without looking up any name.
func leadsTo(u *url.URL, listener netip.AddrPort) bool {
	host, err := netip.ParseAddr(u.Hostname())
	if u.Hostname() == "localhost" {
		host, err = netip.AddrFrom4([4]byte{127, 0, 0, 1}), nil
	}
	own := listener.Addr().Unmap()
	return err == nil && u.Port() == strconv.Itoa(int(listener.Port())) && (host == own || own.IsUnspecified() && host.IsLoopback())
}

type connKey struct{}

// serveUntilDone serves until ctx ends. The requests in flight then have drain to finish, and after them every connection is closed.
func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler, drain time.Duration, log *slog.Logger) error {
	requests, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// The server forgets a connection that is taken over, as a WebSocket's is.
			if r.Header.Get("Upgrade") != "" {
				conn := r.Context().Value(connKey{}).(net.Conn)
				defer context.AfterFunc(requests, func() { conn.Close() })()
			}
			handler.ServeHTTP(w, r)
		}),
		BaseContext: func(net.Listener) context.Context { return requests },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		Protocols:         new(http.Protocols),
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	defer server.Close()

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return diag.Errorf(diag.CommandFile, "cannot accept connections: %v", err)
	case <-ctx.Done():
	}
	log.Info("shutting down")
	patience, cancel := context.WithTimeout(requests, drain)
	defer cancel()
	if err := server.Shutdown(patience); errors.Is(err, context.DeadlineExceeded) {
		log.Warn("closing the connections that are still in use", "after", drain)
	}
	return nil
}
