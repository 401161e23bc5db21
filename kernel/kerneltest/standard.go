//go:build !cordon

package kerneltest

import (
	"context"
	"net/http"
	"net/http/httptest"

	"github.com/cordon/cordon/kernel/internal/native"
)

// WithMount returns a context in which files.Mount(ctx, name) reads and writes
// a directory, such as t.TempDir().
func WithMount(ctx context.Context, name, dir string) context.Context {
	return context.WithValue(ctx, native.MountKey(name), dir)
}

// WithWeb returns a context in which a handler answers every request of package
// web, whatever its host. Nothing goes to the network.
func WithWeb(ctx context.Context, handler http.Handler) context.Context {
	return context.WithValue(ctx, native.TransportKey{}, transport{handler})
}

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	served := req.Clone(req.Context())
	served.RequestURI = req.URL.RequestURI()
	if served.Body == nil {
		served.Body = http.NoBody
	}
	defer served.Body.Close()
	recorder := httptest.NewRecorder()
	t.handler.ServeHTTP(recorder, served)
	resp := recorder.Result()
	resp.Request = req
	return resp, nil
}
