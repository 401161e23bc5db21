package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"runtime/pprof"
	"sync"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bench/plugins/headers"
	"github.com/cordon/cordon/cordonhttp"
)

// A front is a server that clients are sent to.
type front struct {
	Peer    string
	Subject string // what is behind it
	Address string
}

// wrap puts the job's middleware before next: compiled in, or as a plugin with the default limits on a server.
func (j job) wrap(ctx context.Context, config headers.Config, next http.Handler) (http.Handler, error) {
	if j.Peer == native {
		return headers.New(ctx, next, &config, j.Program)
	}
	pkg, err := peerNamed(j.Peer).source(j)
	if err != nil {
		return nil, err
	}
	settings, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	host, err := newHost(j, cordon.WithBindings(cordonhttp.Bindings()...))
	if err != nil {
		return nil, err
	}
	server, err := cordon.NewServer(host, cordonhttp.Grant(cordon.NewPolicy()))
	if err != nil {
		return nil, err
	}
	if err := server.Install(ctx, j.Program, pkg, cordon.WithSettings(settings)); err != nil {
		return nil, err
	}
	return cordonhttp.Middleware(server.Plugin(j.Program))(next), nil
}

// serveFronts prints where it serves, and does so until its input ends. The peers share the
// process, since one with a larger heap would otherwise gain by collecting less often.
func serveFronts(ctx context.Context, j job) ([]figure, error) {
	var fronts []front
	for _, j.Peer = range j.Fronts {
		for subject, next := range map[string]http.Handler{proxied: newProxy(j.Upstream), oneWay: newProxy(j.Upstream), inProcess: rewritten} {
			config := rewrites
			if subject == oneWay {
				config.Response = headers.Changes{}
			}
			handler, err := j.wrap(ctx, config, next)
			if err != nil {
				return nil, err
			}
			var server *http.Server
			pprof.Do(ctx, pprof.Labels("peer", j.Peer), func(context.Context) { server, err = serve(handler) })
			if err != nil {
				return nil, err
			}
			defer server.Close()
			fronts = append(fronts, front{j.Peer, subject, server.Addr})
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(fronts); err != nil {
		return nil, err
	}
	_, err := io.Copy(io.Discard, os.Stdin)
	return nil, err
}

// startFronts runs serveFronts in a child process.
func (s *suite) startFronts(peers []string, upstream string) (fronts []front, stop func() error, err error) {
	cmd, err := s.command(job{Task: "fronts", Peer: native, Program: middleware, Fronts: peers, Upstream: upstream})
	if err != nil {
		return nil, nil, err
	}
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	stop = func() error { return errors.Join(in.Close(), cmd.Wait()) }
	if err := json.NewDecoder(out).Decode(&fronts); err != nil {
		return nil, nil, errors.Join(err, stop())
	}
	return fronts, stop, nil
}

func listen() (*net.TCPListener, error) {
	return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
}

// serve starts a server on a free port of loopback.
func serve(handler http.Handler) (*http.Server, error) {
	listener, err := listen()
	if err != nil {
		return nil, err
	}
	server := &http.Server{Addr: listener.Addr().String(), Handler: handler}
	go func() { _ = server.Serve(listener) }() // its clients notice a failure
	return server, nil
}

func newProxy(upstream string) http.Handler {
	target := &url.URL{Scheme: "http", Host: upstream}
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.SetXForwarded()
		},
		Transport:  &http.Transport{MaxIdleConnsPerHost: 2 * connections},
		BufferPool: new(bufferPool),
	}
}

// A bufferPool saves a proxy from allocating a buffer for each response.
type bufferPool struct{ pool sync.Pool }

type buffer = [32 << 10]byte

func (p *bufferPool) Get() []byte {
	if b, ok := p.pool.Get().(*buffer); ok {
		return b[:]
	}
	return new(buffer)[:]
}

func (p *bufferPool) Put(b []byte) { p.pool.Put((*buffer)(b)) }
