package cordonhttp_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/cordon/cordon"
)

// serveInBackground answers a request without a network. The function waits for the answer.
func serveInBackground(h http.Handler, path string, body io.Reader) func() *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	var done sync.WaitGroup
	done.Go(func() { h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, body)) })
	return func() *httptest.ResponseRecorder { done.Wait(); return w }
}

// A gate is the end of a body, which comes when the test says.
type gate struct{ reached, opened chan struct{} }

func newGate() gate { return gate{make(chan struct{}), make(chan struct{})} }

func (g gate) Read([]byte) (int, error) {
	close(g.reached)
	<-g.opened
	return 0, io.EOF
}

func TestRoomThatGoesBeforeABodyEnds(t *testing.T) {
	for _, path := range []string{"/buffer", "/record"} {
		r, end := newRig(t, kitPolicy()), newGate()
		body := io.MultiReader(io.LimitReader(pattern{}, 2<<20-100), end)
		h := r.wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
		answer := serveInBackground(h, path, body)
		<-end.reached
		expect(t, listen(t, h, false), "/keep?kb=10500", http.StatusOK, "")
		close(end.opened)
		if w := answer(); w.Code == http.StatusOK {
			t.Errorf("%s: there was room after all", path)
		}
		r.expectStateKept(t)
	}
}

func TestAPluginWithLargeStateStreams(t *testing.T) {
	for _, kb := range []int{4000, 8000, 11000} {
		r := newRig(t, kitPolicy())
		s := listen(t, r.wrap(http.HandlerFunc(countBody)), false)
		expect(t, s, fmt.Sprint("/keep?kb=", kb), http.StatusOK, "")
		for _, size := range []int64{20 << 20, 1 << 20, 6 << 20} {
			if _, body, err := fetch(s, http.MethodPost, "/tee", io.LimitReader(pattern{}, size)); body != fmt.Sprint(size, nil) {
				t.Errorf("beside %d KiB, %d bytes got %q, %v", kb, size, body, err)
			}
			_, _, _ = fetch(s, http.MethodPost, "/buffer", io.LimitReader(pattern{}, size)) // it may be refused
		}
		r.expectStateKept(t)
	}
}

func TestAStreamBesideBodiesThatAreKept(t *testing.T) {
	const size = 20 << 20
	r := newRig(t, kitPolicy())
	h := r.wrap(http.HandlerFunc(countBody))
	for range 3 {
		end := newGate()
		defer serveInBackground(h, "/careless", io.MultiReader(io.LimitReader(pattern{}, 1<<20), end))()
		defer close(end.opened)
		<-end.reached
	}
	if w := serveInBackground(h, "/tee", io.LimitReader(pattern{}, size))(); w.Body.String() != fmt.Sprint(size, nil) {
		t.Errorf("got %d %q", w.Code, w.Body)
	}
	r.expectStateKept(t)
}

func TestAHugeHeaderCostsThePluginNothing(t *testing.T) {
	r := newRig(t, kitPolicy())
	for _, kb := range []int{0, 13000} {
		expect(t, listen(t, r.wrap(nil), false), fmt.Sprint("/keep?kb=", kb), http.StatusOK, "")
		for _, shape := range []struct{ fields, size int }{{1, 20 << 20}, {3, 1 << 20}, {100_000, 1}, {12_000, 1}} {
			huge, value := http.Header{}, []string{strings.Repeat("a", shape.size)}
			for i := range shape.fields {
				huge[fmt.Sprint("X-", i)] = value
			}
			h := r.wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				for name, values := range huge {
					w.Header()[name] = values
				}
			}))
			for _, path := range []string{"/pass", "/after", "/tee"} {
				func() {
					defer func() { _ = recover() }() // the response may be aborted
					h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
				}()
			}
			req := httptest.NewRequest(http.MethodGet, "/headers", nil)
			req.Header = huge
			r.wrap(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), req)
		}
	}
	r.expectStateKept(t)
}

func TestAHugeFormCostsThePluginNothing(t *testing.T) {
	r := newRig(t, kitPolicy().WithMemory(128<<20), cordon.WithFuelRate(1<<50))
	req := httptest.NewRequest(http.MethodPost, "/form", io.MultiReader(strings.NewReader("a="), io.LimitReader(pattern{}, 9<<20)))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.wrap(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), req)
	r.expectStateKept(t)
}

func TestABufferThatRequestsReuse(t *testing.T) {
	r := newRig(t, kitPolicy())
	for _, size := range []int64{1 << 20, 40 << 20, 40 << 20, 40 << 20, 40 << 20} {
		serveInBackground(r.wrap(nil), "/reuse", io.LimitReader(pattern{}, size))()
	}
	r.expectStateKept(t)
}

func TestManyFormsThatWaitCostThePluginNothing(t *testing.T) {
	r, release := newRig(t, kitPolicy()), make(chan struct{})
	settled := make(chan struct{}, 100)
	h := r.wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { settled <- struct{}{}; <-release }))
	var all sync.WaitGroup
	for range 40 {
		req := httptest.NewRequest(http.MethodPost, "/form", io.MultiReader(strings.NewReader("a="), io.LimitReader(pattern{}, 250<<10)))
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		all.Go(func() { h.ServeHTTP(httptest.NewRecorder(), req); settled <- struct{}{} })
		<-settled
	}
	close(release)
	all.Wait()
	r.expectStateKept(t)
}
