package cordonhttp_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cordon/cordon"
)

func countBody(w http.ResponseWriter, r *http.Request) {
	n, err := io.Copy(io.Discard, r.Body)
	fmt.Fprint(w, n, err)
}

func TestABodyLargerThanEveryLimitPasses(t *testing.T) {
	size := int64(64 << 20)
	if os.Getenv("CORDON_LONG") != "" {
		size = 1 << 30
	}
	r := newRig(t, kitPolicy().WithFuel(1_000_000).WithMaxHostCalls(100).WithMaxAllocated(1<<20).WithWallTime(time.Second))
	s := listen(t, r.wrap(http.HandlerFunc(countBody)), false)
	if _, body, err := fetch(s, http.MethodPost, "/tee", io.LimitReader(pattern{}, size)); body != fmt.Sprint(size, nil) {
		t.Errorf("up: got %q, %v\n%s", body, err, &r.logs)
	}
	s = listen(t, r.wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.CopyN(w, pattern{}, size) })), true)
	resp, err := s.Client().Get(s.URL + "/tee")
	check(t, err)
	defer resp.Body.Close()
	if n, err := io.Copy(io.Discard, resp.Body); n != size || err != nil || resp.Trailer.Get("X-Counts") != fmt.Sprint(0, size) {
		t.Errorf("down: got %d, %v, %v\n%s", n, err, resp.Trailer, &r.logs)
	}
	if peak := r.usage().PeakMemory; peak > 4<<20 {
		t.Errorf("the plugin took %d bytes", peak)
	}
	r.expectStateKept(t)
}

func TestAnUntouchedBodyNeverEnters(t *testing.T) {
	const size = 8 << 20
	r := newRig(t, kitPolicy())
	s := listen(t, r.wrap(http.HandlerFunc(app)), false)
	for _, name := range []string{"headers", "observe"} {
		before := r.usage().Allocated
		if _, body, err := fetch(s, http.MethodPost, fmt.Sprintf("/%s?size=%d", name, size), io.LimitReader(pattern{}, size)); err != nil || len(body) < size {
			t.Fatalf("%s: got %d bytes, %v", name, len(body), err)
		}
		if allocated := r.usage().Allocated - before; allocated > 100<<10 {
			t.Errorf("%s allocated %d bytes", name, allocated)
		}
	}
}

type countingReader struct{ n atomic.Int64 }

func (c *countingReader) Read(p []byte) (int, error) {
	c.n.Add(int64(len(p)))
	return len(p), nil
}

func TestTheNextHandlerSetsThePace(t *testing.T) {
	var body countingReader
	newRig(t, kitPolicy()).wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.CopyN(io.Discard, r.Body, 100_000)
		time.Sleep(20 * time.Millisecond)
	})).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/tee", &body))
	if n := body.n.Load(); n < 100_000 || n > 140_000 {
		t.Errorf("%d bytes were read for the 100,000 that were wanted", n)
	}
}

func TestBothWaysAtOnce(t *testing.T) {
	r := newRig(t, kitPolicy())
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_, _ = control.EnableFullDuplex(), control.Flush()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); {
			fmt.Fprintln(w, strings.ToUpper(lines.Text()))
			_ = control.Flush()
		}
	})
	for _, http2 := range []bool{false, true} {
		s := listen(t, r.wrap(echo), http2)
		for _, path := range []string{"/echo", "/pass", "/observe", "/tee"} {
			from, to := io.Pipe()
			resp, err := s.Client().Post(s.URL+path, "", from)
			check(t, err)
			converse(t, to, bufio.NewReader(resp.Body))
			to.Close()
			resp.Body.Close()
		}
	}
}

// converse checks that each line is answered before the next is sent.
func converse(t *testing.T, to io.Writer, from *bufio.Reader) {
	t.Helper()
	for _, word := range []string{"one", "two"} {
		fmt.Fprintln(to, word)
		if got, err := from.ReadString('\n'); got != strings.ToUpper(word)+"\n" {
			t.Fatalf("got %q, %v", got, err)
		}
	}
}

func dial(t *testing.T, s *httptest.Server, request string) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Listener.Addr().String())
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, request)
	check(t, err)
	return conn
}

func openSocket(t *testing.T, s *httptest.Server, path string) (net.Conn, *bufio.Reader) {
	t.Helper()
	conn := dial(t, s, "GET "+path+"?app=upgrade HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	from := bufio.NewReader(conn)
	resp, err := http.ReadResponse(from, nil)
	check(t, err)
	if resp.Body.Close(); resp.StatusCode != http.StatusSwitchingProtocols || resp.Header.Get("Upgrade") != "websocket" {
		t.Fatalf("%s: got %s %v", path, resp.Status, resp.Header)
	}
	return conn, from
}

func TestAnUpgradePassesThrough(t *testing.T) {
	r := newRig(t, kitPolicy())
	s := listen(t, r.wrap(http.HandlerFunc(app)), false)
	for _, path := range []string{"/headers", "/observe", "/tee"} {
		conn, from := openSocket(t, s, path)
		converse(t, conn, from)
		conn.Close()
	}
	eventually(t, "the calls have ended", func() bool { return r.usage().Calls == 3 })
	if logs := r.logs.String(); logs != "" {
		t.Error(logs)
	}
}

func TestWaitingIsNotThePluginsTime(t *testing.T) {
	const limit = 300 * time.Millisecond
	r := newRig(t, kitPolicy().WithWallTime(limit))
	s := listen(t, r.wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(2 * limit)
		countBody(w, r)
	})), false)
	var all sync.WaitGroup
	for _, path := range []string{"/pass", "/tee", "/clock"} {
		all.Go(func() { expect(t, s, path, http.StatusOK, "0 <nil>") })
	}
	all.Go(func() { expect(t, s, "/events?n=2&ms=400", http.StatusOK, "data: 1") })
	all.Go(func() { expect(t, s, "/wait", http.StatusInternalServerError, "Internal") })
	from, to := io.Pipe()
	time.AfterFunc(2*limit, func() { fmt.Fprint(to, "late"); to.Close() })
	if _, body, err := fetch(s, http.MethodPost, "/buffer", from); body != "4 <nil>" {
		t.Errorf("a slow client got %q, %v", body, err)
	}
	all.Wait()
	if !strings.Contains(console.String(), "after") || strings.Count(r.logs.String(), "limit.time") != 1 {
		t.Errorf("printed %q, and logged %s", &console, &r.logs)
	}
	r.expectStateKept(t)
}

func TestRequestsOverlapOnOneInstance(t *testing.T) {
	const n = 200
	var arrived, all sync.WaitGroup
	arrived.Add(n)
	r := newRig(t, kitPolicy())
	h := r.wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		fmt.Fprint(w, r.Context().Value(hostKey{}))
	}))
	for i := range n {
		all.Go(func() {
			w, path := httptest.NewRecorder(), []string{"/headers", "/tee", "/rewrite"}[i%3]
			h.ServeHTTP(w, httptest.NewRequestWithContext(context.WithValue(t.Context(), hostKey{}, i), http.MethodGet, path, nil))
			if w.Body.String() != fmt.Sprint(i) {
				t.Errorf("request %d got %d %q", i, w.Code, w.Body)
			}
		})
	}
	all.Wait()
	expect(t, listen(t, h, false), "/count", http.StatusOK, "first 201")
}

func TestClientsCostThePluginNothing(t *testing.T) {
	r := newRig(t, kitPolicy(), cordon.WithQuarantine(1, time.Hour, time.Hour))
	var truncated atomic.Int64
	s := listen(t, r.wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n, _ := io.Copy(io.Discard, r.Body); r.URL.Query().Has("want") && fmt.Sprint(n) != r.URL.Query().Get("want") {
			truncated.Add(1)
		}
		app(w, r)
	})), false)
	post := func(path string, size int64) int {
		status, _, _ := fetch(s, http.MethodPost, fmt.Sprint(path, "?want=", size), io.LimitReader(pattern{}, size))
		return status // 0 if the connection closed before all was sent
	}
	for path, refusal := range map[string]int{"/buffer": http.StatusBadRequest, "/careless": http.StatusRequestEntityTooLarge, "/describe": http.StatusOK} {
		if status := post(path, 2<<20); status != http.StatusOK {
			t.Errorf("%s: 2 MiB got %d", path, status)
		}
		for size := int64(3 << 20); size < 40<<20; size += size / 3 {
			if status := post(path, size); status != refusal && status != 0 && (size > 8<<20 || status != http.StatusOK) {
				t.Errorf("%s: %d bytes got %d", path, size, status)
			}
		}
		if status := post("/buffer", 2<<20); status != http.StatusOK {
			t.Errorf("after %s was refused, 2 MiB got %d", path, status)
		}
	}
	var all sync.WaitGroup
	for i := range 60 {
		all.Go(func() { post([]string{"/buffer", "/careless"}[i%2], int64(i)<<16) })
	}
	all.Wait()
	expect(t, s, "/record?size=100000000", http.StatusInternalServerError, "Internal")

	var head strings.Builder
	for i := 0; head.Len() < 1<<20-100; i++ {
		fmt.Fprintf(&head, "%x:\r\n", i)
	}
	resp, err := http.ReadResponse(bufio.NewReader(dial(t, s, "GET /headers HTTP/1.1\r\nHost: a\r\n"+head.String()+"\r\n")), nil)
	check(t, err)
	if resp.Body.Close(); resp.StatusCode != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("a huge header got %s", resp.Status)
	}

	calls := r.usage().Calls
	requests := []string{
		"POST /buffer HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\nab", "POST /tee HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
		"GET /flood HTTP/1.1\r\nHost: a\r\n\r\n", "HEAD /flood HTTP/1.1\r\nHost: a\r\n\r\n", "GET /wait HTTP/1.1\r\nHost: a\r\n\r\n",
		"GET /events?n=1000&ms=1000 HTTP/1.1\r\nHost: a\r\n\r\n", "GET /tee?size=1000000000000 HTTP/1.1\r\nHost: a\r\n\r\n", "GET /timeout?ms=100000&app=stall HTTP/1.1\r\nHost: a\r\n\r\n",
	}
	for i, request := range requests {
		conn := dial(t, s, request)
		// A request whose client has already left makes no call.
		eventually(t, "the call has begun", func() bool {
			status, _ := r.server.Plugin("kit").Status()
			return status.Usage.Calls+int64(status.Running) > calls+int64(i)
		})
		time.AfterFunc(100*time.Millisecond, func() { conn.Close() })
	}
	eventually(t, "the calls of clients that left have ended", func() bool { return r.usage().Calls == calls+int64(len(requests)) })
	if truncated.Load() > 0 {
		t.Errorf("the next handler got %d bodies in part", truncated.Load())
	}
	expect(t, s, "/pass", http.StatusOK, "GET")
	r.expectStateKept(t)
}

// Large bodies wait while small ones fill the memory. Their handlers would copy them on hearing of an error.
func TestARefusalNeedsNoRoomThatOthersHaveTaken(t *testing.T) {
	r := newRig(t, kitPolicy())
	h := r.wrap(http.HandlerFunc(countBody))
	for i := range 9 {
		each, path := []int64{16 << 10, 64 << 10, 256 << 10}[i/3], []string{"/buffer", "/careless", "/aside"}[i%3]
		var all sync.WaitGroup
		// begin returns once the plugin has read so many bytes, or has been refused them.
		begin := func(size int64) *io.PipeWriter {
			from, to := io.Pipe()
			all.Go(func() {
				h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, from))
				from.Close()
			})
			_, _ = io.CopyN(to, pattern{}, size)
			return to
		}
		bodies := []*io.PipeWriter{begin(3 << 20), begin(2 << 20), begin(1 << 20)}
		for range 12 << 20 / each {
			bodies = append(bodies, begin(each))
		}
		for _, to := range bodies {
			_, _ = io.CopyN(to, pattern{}, 64<<10)
			to.Close()
		}
		all.Wait()
	}
	r.expectStateKept(t)
}

func TestManySlowClientsCostThePluginNothing(t *testing.T) {
	r := newRig(t, kitPolicy().WithMemory(8<<20))
	s := listen(t, r.wrap(http.HandlerFunc(countBody)), false)
	conns := make([]net.Conn, 300)
	for i := range conns {
		conns[i] = dial(t, s, "POST /"+[]string{"buffer", "tee", "careless"}[i%3]+" HTTP/1.1\r\nHost: a\r\nContent-Length: 100000\r\n\r\n")
	}
	for range 3 {
		for _, conn := range conns {
			_, _ = conn.Write(patternBlock[:20_000]) // it may have been refused
		}
		time.Sleep(50 * time.Millisecond)
	}
	for _, conn := range conns {
		conn.Close()
	}
	eventually(t, "the calls have ended", func() bool { status, _ := r.server.Plugin("kit").Status(); return status.Running+status.Queued == 0 })
	expect(t, s, "/pass", http.StatusOK, "0")
	r.expectStateKept(t)
}

func TestAStreamIsSlowedAndThrottlesNoOther(t *testing.T) {
	r := newRig(t, kitPolicy(), cordon.WithFuelRate(50_000_000))
	s := listen(t, r.wrap(http.HandlerFunc(countBody)), false)
	if _, body, err := fetch(s, http.MethodPost, "/tee", io.LimitReader(pattern{}, 32<<20)); body != fmt.Sprint(32<<20, nil) {
		t.Errorf("got %q, %v", body, err)
	}
	eventually(t, "the call has been billed", func() bool { return r.usage().Calls == 1 })
	if fuel := r.usage().Fuel; fuel < 55_000_000 {
		t.Fatalf("%d fuel is too little to overdraw", fuel)
	}
	expect(t, s, "/pass", http.StatusOK, "0")
}

// A leaver is a client that hangs up after the first of a body.
type leaver struct {
	http.ResponseWriter
	left bool
}

func (w *leaver) Write(p []byte) (int, error) {
	if w.left {
		return 0, io.ErrClosedPipe
	}
	w.left = true
	return len(p), nil
}

func TestAResponseThatNoOneTakesCostsThePluginNothing(t *testing.T) {
	const path, size = "/report?n=100000", 101 * 100_000
	r := newRig(t, kitPolicy().WithFuel(20_000_000), cordon.WithFuelRate(1<<50))
	if w := serveInBackground(r.wrap(nil), path, nil)(); w.Body.Len() != size || r.usage().Fuel < 40_000_000 {
		t.Fatalf("a client that stayed got %d bytes for %d fuel", w.Body.Len(), r.usage().Fuel)
	}
	for method, w := range map[string]http.ResponseWriter{http.MethodGet: &leaver{ResponseWriter: httptest.NewRecorder()}, http.MethodHead: httptest.NewRecorder()} {
		func() {
			defer func() {
				if v := recover(); v != any(http.ErrAbortHandler) {
					t.Errorf("%s: the response ended with %v", method, v)
				}
			}()
			r.wrap(nil).ServeHTTP(w, httptest.NewRequest(method, path, nil))
		}()
	}
	r.expectStateKept(t)
}
