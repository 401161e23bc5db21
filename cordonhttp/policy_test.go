package cordonhttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/cordonhttp"
)

func TestBindingsWorkAfterALongWaitAndAreAudited(t *testing.T) {
	const limit = 500 * time.Millisecond
	pkg := buildSource(t, `package counter
import ("net/http"; "strconv"; "github.com/cordon/cordon/kernel/store")
//cordon:http
func Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		store.Add(r.Context(), "n", 1)
		next.ServeHTTP(w, r)
		n, err := store.Add(r.Context(), "n", 1)
		if err != nil { panic(err) }
		w.Write([]byte(strconv.FormatInt(n, 10)))
	})
}`)
	data := store.New(store.Memory())
	defer data.Close()
	var trail lockedBuffer
	host, err := cordon.NewHost(cordon.WithBindings(slices.Concat(cordonhttp.Bindings(), data.Bindings())...),
		cordon.WithAuditSink(cordon.AuditFunc(func(_ context.Context, e cordon.AuditEvent) error {
			_, err := fmt.Fprintln(&trail, e.Export, e.Binding, e.Outcome, e.Fields["calls"])
			return err
		})))
	check(t, err)
	server, err := cordon.NewServer(host, kitPolicy().WithWallTime(limit))
	check(t, err)
	defer func() { check(t, server.Shutdown(t.Context())) }()
	check(t, server.Install(t.Context(), "counter", pkg))
	h := cordonhttp.Middleware(server.Plugin("counter"))(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(limit * 3 / 2) }))
	if w := serveInBackground(h, "/", nil)(); w.Body.String() != "2" {
		t.Errorf("got %d %q", w.Code, w.Body)
	}
	if got := trail.String(); !strings.Contains(got, "ServeHTTP cordon.http.next ok 1") || strings.Count(got, "ServeHTTP cordon.store.") != 2 {
		t.Errorf("the trail is\n%s", got)
	}
}

func TestATrickleUnderATightPolicy(t *testing.T) {
	const size = 2000
	r := newRig(t, kitPolicy().WithFuel(1_000_000).WithMaxHostCalls(16).WithMaxAllocated(1<<20))
	for _, path := range []string{"/tee", "/buffer", "/timeout?ms=60000"} {
		w := serveInBackground(r.wrap(http.HandlerFunc(countBody)), path, iotest.OneByteReader(io.LimitReader(pattern{}, size)))()
		if w.Body.String() != fmt.Sprint(size, nil) {
			t.Errorf("%s: got %d %q", path, w.Code, w.Body)
		}
	}
	r.expectStateKept(t)
}

func TestManyRequestsUnderFewGoroutines(t *testing.T) {
	for _, path := range []string{"/pass", "/tee", "/timeout?ms=60000", "/deadline"} {
		r, release := newRig(t, kitPolicy().WithMaxGoroutines(8)), make(chan struct{})
		settled := make(chan struct{}, 100)
		h := r.wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { settled <- struct{}{}; <-release }))
		var all sync.WaitGroup
		for range 30 {
			all.Go(func() { serveInBackground(h, path, strings.NewReader("body"))(); settled <- struct{}{} })
			<-settled
		}
		close(release)
		all.Wait()
		r.expectStateKept(t)
	}
}

func TestUninstallGivesUpOnARequestThatLingers(t *testing.T) {
	r := newRig(t, kitPolicy())
	pkg, _ := kitPackage()
	s := listen(t, r.wrap(http.HandlerFunc(app)), false)
	conn, from := openSocket(t, s, "/pass")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := r.server.Uninstall(ctx, "kit"); !errors.Is(err, cordon.ErrCallCanceled) {
		t.Errorf("got %v", err)
	}
	check(t, r.server.Install(t.Context(), "kit", pkg))
	expect(t, s, "/count", http.StatusOK, "first 1")
	converse(t, conn, from)
}

func TestALargeHeaderUnderATightPolicy(t *testing.T) {
	for _, policy := range []cordon.Policy{kitPolicy().WithFuel(1_000_000), kitPolicy().WithMaxAllocated(1 << 20)} {
		r := newRig(t, policy)
		for _, shape := range []struct{ fields, path int }{{100, 0}, {1000, 0}, {10_000, 0}, {0, 400_000}, {0, 900_000}} {
			w, req := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/headers/"+strings.Repeat("a", shape.path), nil)
			for i := range shape.fields {
				req.Header.Set(fmt.Sprint("X-", i), "")
			}
			if r.wrap(http.HandlerFunc(countBody)).ServeHTTP(w, req); w.Code != http.StatusOK {
				t.Errorf("%+v: got %d", shape, w.Code)
			}
		}
		r.expectStateKept(t)
	}
}
