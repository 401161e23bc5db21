package main

import (
	"errors"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
)

func parseUpstream(cmd *cobra.Command, value string) (*url.URL, error) {
	u, err := url.Parse(value)
	if err != nil || !slices.Contains([]string{"http", "https", "h2c"}, u.Scheme) || u.Hostname() == "" {
		return nil, usage(cmd, "--upstream: %q is not a URL of http, https or h2c", value).Fix("write one such as http://localhost:3000")
	}
	if _, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && err != nil {
		return nil, usage(cmd, "--upstream: %s is not a port", u.Port()).Fix("use one up to 65535")
	}
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, usage(cmd, "--upstream has a user, a query or a fragment").Fix("give only a scheme, a host, a port and a path")
	}
	return u, nil
}

// A proxy passes requests on to one server.
type proxy struct {
	reverse   httputil.ReverseProxy
	transport *http.Transport
}

func newProxy(upstream *url.URL, log *slog.Logger) *proxy {
	const idleConnections = 1024
	// With no Proxy, the environment has no say in where requests go.
	p := &proxy{transport: &http.Transport{
		DialContext:           (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout:   10 * time.Second,
		ExpectContinueTimeout: time.Second,
		IdleConnTimeout:       90 * time.Second,
		MaxIdleConnsPerHost:   idleConnections,
		DisableCompression:    true,
		ForceAttemptHTTP2:     true,
	}}
	target := *upstream
	if target.Scheme == "h2c" {
		target.Scheme, p.transport.Protocols = "http", new(http.Protocols)
		p.transport.Protocols.SetUnencryptedHTTP2(true)
	}
	p.reverse = httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { rewrite(r, &target) },
		ModifyResponse: closeIfEarly,
		Transport:      p.transport,
		FlushInterval:  100 * time.Millisecond, // events, and any body of unknown length, are flushed at once
		BufferPool:     new(bufferPool),
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				log.Error("the upstream failed", "method", r.Method, "path", r.URL.Path, "error", err)
			}
			http.Error(w, http.StatusText(http.StatusBadGateway), http.StatusBadGateway)
		},
	}
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, ok := w.Header()["Content-Type"]; !ok {
		w.Header()["Content-Type"] = nil // so that none is guessed for a response that has none
	}
	p.reverse.ServeHTTP(&headerKeeper{ResponseWriter: w, kept: maps.Clone(w.Header())}, r)
}

func (p *proxy) close() { p.transport.CloseIdleConnections() }

// rewrite sends a request to target as the plugins left it, and adds the client to X-Forwarded-For.
func rewrite(r *httputil.ProxyRequest, target *url.URL) {
	*r.Out.URL = *r.In.URL // with all of its query, of which ReverseProxy drops what it cannot parse
	// Traefik goes by RequestURI, so a plugin for it may change only that.
	if r.In.RequestURI != r.In.Context().Value(sentURIKey{}) {
		if u, err := url.ParseRequestURI(r.In.RequestURI); err == nil {
			r.Out.URL = &url.URL{Path: u.Path, RawPath: u.RawPath, RawQuery: u.RawQuery}
		}
	}
	r.SetURL(target)
	r.Out.Host = r.In.Host

	// ReverseProxy has removed these. They are the server's or a plugin's, since withForwarding removed the client's.
	r.Out.Header["X-Forwarded-For"] = r.In.Header["X-Forwarded-For"]
	r.SetXForwarded()
	for _, name := range []string{"Forwarded", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		r.Out.Header[name] = r.In.Header[name]
	}

	if r.Out.Body != nil {
		r.Out.Body = &upload{ReadCloser: r.Out.Body, closes: r.In.ProtoMajor == 1}
		if len(r.In.Trailer) > 0 {
			// The values arrive in that map after the body, and HTTP/1.1 carries them only after chunks.
			r.Out.Trailer, r.Out.ContentLength = r.In.Trailer, -1
		}
	}
}

// A headerKeeper puts back the plugins' part of a response's header, which ReverseProxy clears after each 1xx.
type headerKeeper struct {
	http.ResponseWriter
	kept    http.Header
	cleared bool
}

func (w *headerKeeper) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *headerKeeper) WriteHeader(status int) {
	w.ResponseWriter.WriteHeader(status)
	w.cleared = status < http.StatusOK
}

func (w *headerKeeper) Header() http.Header {
	h := w.ResponseWriter.Header()
	if w.cleared {
		w.cleared = false
		maps.Copy(h, w.kept)
	}
	return h
}

// An upload is a request's body on its way to the upstream.
type upload struct {
	io.ReadCloser
	// closes says that the client speaks HTTP/1, whose server discards the rest of
	// a body when the response begins, unless that is the connection's last.
	closes bool
	ended  atomic.Bool
}

func (u *upload) Read(p []byte) (int, error) {
	if u.ended.Load() {
		return 0, io.EOF // though the server may have closed it since
	}
	n, err := u.ReadCloser.Read(p)
	u.ended.Store(errors.Is(err, io.EOF))
	return n, err
}

// closeIfEarly lets an upload go on beside a response that has begun before its end.
func closeIfEarly(res *http.Response) error {
	if u, ok := res.Request.Body.(*upload); ok && u.closes && !u.ended.Load() && res.StatusCode != http.StatusSwitchingProtocols {
		res.Header.Set("Connection", "close")
	}
	return nil
}

// A bufferPool saves each response an allocation.
type bufferPool struct{ pool sync.Pool }

type copyBuffer = [32 << 10]byte

func (p *bufferPool) Get() []byte {
	if b, ok := p.pool.Get().(*copyBuffer); ok {
		return b[:]
	}
	return new(copyBuffer)[:]
}

func (p *bufferPool) Put(b []byte) { p.pool.Put((*copyBuffer)(b)) }
