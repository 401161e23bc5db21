package cordonhttp_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
)

func TestAResponseFollowsAHijackThatFailed(t *testing.T) {
	h := newRig(t, kitPolicy()).wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _, err := http.NewResponseController(w).Hijack()
		http.Error(w, fmt.Sprint("unsupported: ", errors.Is(err, http.ErrNotSupported)), http.StatusNotImplemented)
	}))
	wrapped := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.ServeHTTP(struct{ http.ResponseWriter }{w}, r) })
	for _, path := range []string{"/pass", "/observe", "/tee"} {
		expect(t, listen(t, h, true), path, http.StatusNotImplemented, "unsupported: true")
		expect(t, listen(t, wrapped, false), path, http.StatusNotImplemented, "unsupported: true")
	}
}

func TestNoWriteFollowsAHijack(t *testing.T) {
	wrote := make(chan error, 1)
	s := listen(t, newRig(t, kitPolicy()).wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			defer conn.Close()
			_, err = fmt.Fprint(w, "late")
		}
		wrote <- err
	})), false)
	for _, path := range []string{"/pass", "/observe", "/tee"} {
		dial(t, s, "GET "+path+" HTTP/1.1\r\nHost: a\r\n\r\n")
		if err := <-wrote; !errors.Is(err, http.ErrHijacked) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
