package cordonhttp_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/cordon/cordon/internal/test/httpkit"
)

type discarding struct{ header http.Header }

func (d discarding) Header() http.Header       { return d.header }
func (discarding) WriteHeader(int)             {}
func (discarding) Write(p []byte) (int, error) { return len(p), nil }

func BenchmarkRequest(b *testing.B) {
	ok := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok")) })
	for name, h := range map[string]http.Handler{"native": httpkit.Middleware(ok), "plugin": newRig(b, kitPolicy()).wrap(ok)} {
		for _, path := range []string{"/headers", "/count", "/observe"} {
			b.Run(name+path, func(b *testing.B) {
				b.ReportAllocs()
				w, r := discarding{http.Header{}}, httptest.NewRequestWithContext(b.Context(), http.MethodGet, path, nil)
				for b.Loop() {
					clear(w.header)
					r.Header = http.Header{"User-Agent": {"bench"}, "Accept": {"*/*"}}
					h.ServeHTTP(w, r)
				}
			})
		}
	}
}
