package bindings_test

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/web"
)

const token = "s3cr3t/t0ken+value"

// A webRig is a whole internet in two servers on loopback. Its resolver makes up
// addresses and its dialer ignores them, so no packet can go anywhere else.
type webRig struct {
	*rig
	console       stalled
	plain, secure *httptest.Server

	mu       sync.Mutex
	dialled  []string
	received []string // of each request: its host and path, and any Authorization or Cookie

	hanging, released chan struct{} // get a value when a request for /hang begins and ends
	meeting           sync.WaitGroup
	busy, overlaps    atomic.Int64
}

func (r *webRig) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if strings.HasPrefix(host, "intranet.") {
		return []netip.Addr{netip.MustParseAddr("10.9.8.7")}, nil
	}
	return []netip.Addr{netip.MustParseAddr("11.0.0.1")}, nil
}

func (r *webRig) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	r.mu.Lock()
	r.dialled = append(r.dialled, address)
	r.mu.Unlock()
	server := r.plain
	if strings.HasSuffix(address, ":443") {
		server = r.secure
	}
	return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
}

// traffic returns what was dialled and received so far, and forgets it.
func (r *webRig) traffic() (dialled, received []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	dialled, received, r.dialled, r.received = r.dialled, r.received, nil, nil
	return dialled, received
}

func newWebRig(t *testing.T) *webRig {
	r := &webRig{hanging: make(chan struct{}, 100), released: make(chan struct{}, 100), console: make(stalled)}
	r.plain, r.secure = httptest.NewServer(r), httptest.NewUnstartedServer(r)
	r.secure.EnableHTTP2, r.secure.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	r.secure.StartTLS() // its certificate is for example.com and the names beneath
	t.Cleanup(r.plain.Close)
	t.Cleanup(r.secure.Close)
	roots := x509.NewCertPool()
	roots.AddCert(r.secure.Certificate())
	client, err := web.NewClient(web.WithResolver(r), web.WithDialer(r), web.WithTLSConfig(&tls.Config{RootCAs: roots}),
		web.WithCredential(web.Credential{Name: "api", Host: "api.example.com", Value: "Bearer " + token}))
	must(t, err)
	t.Cleanup(func() { must(t, client.Close()) })
	r.rig = newRig(t, slices.Concat(client.Bindings(), clock.Bindings()), cordon.WithConsole(nil, r.console))
	return r
}

func (r *webRig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	r.received = append(r.received, strings.TrimSpace(req.Host+req.URL.Path+" "+req.Header.Get("Authorization")+req.Header.Get("Cookie")))
	r.mu.Unlock()
	n, _ := strconv.Atoi(req.URL.Query().Get("n"))
	switch req.URL.Path {
	case "/redirect":
		w.Header().Set("Location", req.URL.Query().Get("to"))
		w.WriteHeader(max(n, http.StatusFound))
	case "/loop":
		http.Redirect(w, req, "/loop", http.StatusFound)
	case "/leak":
		http.Redirect(w, req, "https://other.example.com/?t="+token, http.StatusFound)
	case "/zeros":
		_, _ = w.Write(make([]byte, n))
	case "/gzip":
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		_, _ = z.Write(make([]byte, n))
		z.Close()
	case "/head":
		w.Header().Set("Padding", strings.Repeat("x", n))
	case "/hang":
		fmt.Fprint(w, "the beginning")
		w.(http.Flusher).Flush()
		r.hanging <- struct{}{}
		<-req.Context().Done()
		r.released <- struct{}{}
	case "/await":
		<-r.hanging
	case "/meet":
		r.meeting.Done()
		r.meeting.Wait()
	case "/alone":
		r.overlaps.Add(r.busy.Add(1) - 1)
		time.Sleep(2 * time.Millisecond)
		r.busy.Add(-1)
	case "/missing":
		http.NotFound(w, req)
	default:
		body, _ := io.ReadAll(req.Body)
		w.Header()["Echo"] = req.Header["Authorization"]
		w.Header()["Set-Cookie"] = []string{"a=1", "b=2"}
		_ = json.NewEncoder(w).Encode(map[string]any{"Method": req.Method, "Body": string(body), "Header": req.Header})
	}
}

// These match the plugin's types.
type (
	request struct {
		Method, URL, Host, Body string
		Header                  map[string][]string
		Timeout                 time.Duration
		CancelAfter             string
	}
	reply struct {
		Code, Error, URL, Proto, Body string
		Status                        int
		Header                        map[string][]string
	}
)

// webPolicy has a long timeout, unless the grant has its own, so that a slow machine fails no test.
func webPolicy(g web.Grant) cordon.Policy {
	if g.Timeout == 0 {
		g.Timeout = 1 << 40
	}
	return cordon.NewPolicy().AllowAsync().WithWallTime(time.Minute).Grant(clock.Capability, cordon.Time).
		Grant(cordon.ConsoleWrite, cordon.HostStateWrite).Grant(web.Capability, cordon.Network, cordon.GrantParams(g))
}

func fetch(t *testing.T, in *cordon.Instance, req request) reply {
	t.Helper()
	return call[[]reply](t, in, "Do", []request{req})[0]
}

func wantCode(t *testing.T, in *cordon.Instance, req request, code string) {
	t.Helper()
	if got := fetch(t, in, req); got.Code != code || (code == "") != (got.Error == "") {
		t.Errorf("%.200v: got %q (%s), want %q", req, got.Code, got.Error, code)
	}
}

// A stalled writer takes nothing until it is closed.
type stalled chan struct{}

func (s stalled) Write(p []byte) (int, error) {
	<-s
	return len(p), nil
}
