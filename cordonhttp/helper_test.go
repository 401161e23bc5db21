package cordonhttp_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/random"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/cordonhttp"
)

var kitPackage = sync.OnceValues(func() ([]byte, error) {
	return compiler.Build(context.Background(), "../internal/test/httpkit")
})

// console is shared, as its host is, so that the kit is compiled once.
var console lockedBuffer

var sharedHost = sync.OnceValues(func() (*cordon.Host, error) {
	bindings := slices.Concat(cordonhttp.Bindings(), clock.Bindings(), random.Bindings())
	return cordon.NewHost(cordon.WithBindings(bindings...), cordon.WithConsole(&console, &console), cordon.WithCacheSize(256<<20))
})

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// eventually waits for something that needs no more than to be scheduled.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still not so: %s", what)
		}
	}
}

// A rig is a server with the kit installed.
type rig struct {
	server       *cordon.Server
	logs, losses lockedBuffer
}

func kitPolicy() cordon.Policy {
	return cordonhttp.Grant(cordon.NewPolicy().Grant("*", cordon.AllEffects)).WithMemory(16 << 20)
}

func newRig(t testing.TB, policy cordon.Policy, opts ...cordon.InstallOption) *rig {
	t.Helper()
	pkg, err := kitPackage()
	check(t, err)
	return newRigFor(t, pkg, policy, opts...)
}

func newRigFor(t testing.TB, pkg []byte, policy cordon.Policy, opts ...cordon.InstallOption) *rig {
	t.Helper()
	host, err := sharedHost()
	check(t, err)
	r := new(rig)
	r.server, err = cordon.NewServer(host, policy, cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
		if n.Err != nil {
			fmt.Fprintln(&r.losses, n.Kind, n.Err)
		}
	}}))
	check(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		defer cancel()
		check(t, r.server.Shutdown(ctx))
	})
	check(t, r.server.Install(t.Context(), "kit", pkg, opts...))
	return r
}

func (r *rig) wrap(next http.Handler, opts ...cordonhttp.Option) http.Handler {
	return cordonhttp.Middleware(r.server.Plugin("kit"), append(opts, cordonhttp.WithLogger(slog.New(slog.NewTextHandler(&r.logs, nil))))...)(next)
}

func (r *rig) usage() cordon.PluginUsage {
	status, _ := r.server.Plugin("kit").Status()
	return status.Usage
}

func (r *rig) expectStateKept(t *testing.T) {
	t.Helper()
	if lost := r.losses.String(); lost != "" {
		t.Errorf("the plugin paid for it: %s", lost)
	}
}

// listen serves a handler on loopback, with HTTP/2 over TLS or with plain HTTP/1.
func listen(t testing.TB, h http.Handler, http2 bool) *httptest.Server {
	s := httptest.NewUnstartedServer(h)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	if s.EnableHTTP2 = http2; http2 {
		s.StartTLS()
	} else {
		s.Start()
	}
	transport := s.Client().Transport.(*http.Transport)
	transport.DisableCompression, transport.MaxIdleConnsPerHost = true, 100
	t.Cleanup(s.Close)
	return s
}

// fetch returns the status and the body, or the error of a broken response.
func fetch(s *httptest.Server, method, path string, body io.Reader) (int, string, error) {
	req, err := http.NewRequestWithContext(context.Background(), method, s.URL+path, body)
	if err != nil {
		return 0, "", err
	}
	resp, err := s.Client().Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text), err
}

func expect(t *testing.T, s *httptest.Server, path string, status int, part string) {
	t.Helper()
	if got, body, err := fetch(s, http.MethodGet, path, nil); err != nil || got != status || !strings.Contains(body, part) {
		t.Errorf("%s: got %d %.200q, %v; want %d with %q", path, got, body, err, status, part)
	}
}

type hostKey struct{}

// app is a next handler that says what it got. Its query chooses how.
func app(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	w.Header().Set("X-App", "yes")
	switch q.Get("app") {
	case "panic":
		panic("in the app")
	case "stall":
		<-r.Context().Done()
		return
	case "silent":
		return
	case "form":
		fmt.Fprint(w, r.FormValue("name"), r.PostFormValue("token"))
		if file, header, err := r.FormFile("file"); err == nil {
			text, _ := io.ReadAll(file)
			fmt.Fprint(w, header.Filename, header.Header, len(text), crc32.ChecksumIEEE(text))
		}
		return
	case "upgrade":
		upgrade(w)
		return
	case "trailer":
		w.Header().Set("Trailer", "X-Sum")
		defer w.Header().Set("X-Sum", "9")
	}
	sum := crc32.NewIEEE()
	n, err := io.Copy(sum, r.Body)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	if status, _ := strconv.Atoi(q.Get("status")); status != 0 {
		w.WriteHeader(status)
	}
	fmt.Fprintln(w, "<html>", r.Method, r.URL, r.Host, r.Header, r.Trailer, r.ContentLength, r.TransferEncoding, n, sum.Sum32(), err, tooLarge)
	size, _ := strconv.Atoi(q.Get("size"))
	if q.Has("flush") {
		_ = http.NewResponseController(w).Flush()
	}
	_, _ = io.CopyN(w, pattern{}, int64(size))
}

// upgrade switches protocols, and echoes lines.
func upgrade(w http.ResponseWriter) {
	w.Header().Set("Upgrade", "websocket")
	w.Header().Set("Connection", "Upgrade")
	w.WriteHeader(http.StatusSwitchingProtocols)
	conn, buffered, err := http.NewResponseController(w).Hijack() // the client can answer before that returns
	if err != nil {
		return
	}
	defer conn.Close()
	for lines := bufio.NewScanner(buffered); lines.Scan(); {
		fmt.Fprintln(conn, strings.ToUpper(lines.Text()))
	}
}

// A pattern is an endless body.
type pattern struct{}

var patternBlock = bytes.Repeat([]byte("a"), 32<<10)

func (pattern) Read(p []byte) (int, error) { return copy(p, patternBlock), nil }
