package httpkit

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
)

// hostile does what a host must not let through, and then calls next.
func hostile(name string, w http.ResponseWriter, r *http.Request, next http.Handler) {
	q := r.URL.Query()
	field, value := q.Get("name"), q.Get("value")
	w.Header().Set("X-Plugin", "was here")
	switch name {
	case "request-header":
		r.Header[field] = []string{strings.Repeat(value, max(number(r, "times"), 1))}
	case "response-header":
		w.Header()[field] = []string{strings.Repeat(value, max(number(r, "times"), 1))}
	case "line":
		*map[string]*string{
			"method": &r.Method, "host": &r.Host, "remote": &r.RemoteAddr, "uri": &r.RequestURI, "opaque": &r.URL.Opaque,
			"path": &r.URL.Path, "query": &r.URL.RawQuery, "authority": &r.URL.Host, "scheme": &r.URL.Scheme,
		}[field] = value
	case "length":
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(value)), int64(number(r, "n"))
	case "short":
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "secret")
		return
	case "code":
		for range max(number(r, "times"), 1) {
			w.WriteHeader(number(r, "n"))
		}
		return
	case "again":
		for {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
	case "beside":
		read := make(chan struct{})
		go func() {
			defer close(read)
			_, _ = io.Copy(io.Discard, r.Body)
		}()
		if !q.Has("leave") {
			defer func() { <-read }()
		}
	case "endless":
		r.Body, r.ContentLength = io.NopCloser(zeros{}), -1
	case "hijack":
		_, _, err := http.NewResponseController(w).Hijack()
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	case "panic":
		_, _ = w.Write(make([]byte, number(r, "n")))
		panic("secret\nforged line")
	case "abort":
		panic(http.ErrAbortHandler)
	case "spin":
		for n := 1; n > 0; {
			n |= 2
		}
	}
	next.ServeHTTP(w, r)
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
