package service

import (
	"bytes"
	"fmt"
	"net/http"
)

// A recorder keeps a response.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }

// Router sends n requests through a ServeMux of 26 routes, and returns a checksum of the responses.
func Router(n int) int {
	requests := []struct{ method, target string }{
		{"GET", "/api/v1/users/%d"},
		{"GET", "/api/v1/orders?page=%d&sort=date"},
		{"POST", "/api/v1/invoices?draft=%d"},
		{"GET", "/api/v1/projects/%d/comments/17"},
		{"DELETE", "/api/v1/teams/%d"},
		{"GET", "/static/css/site-%d.css"},
		{"PUT", "/api/v1/users/%d"},
		{"GET", "/missing/%d"},
	}
	mux, sum := routes(), 0
	for i := range n {
		next := requests[i%len(requests)]
		r, err := http.NewRequest(next.method, "http://example.org"+fmt.Sprintf(next.target, i), nil)
		if err != nil {
			panic(err)
		}
		r.Header.Set("Accept", "text/plain")
		w := &recorder{header: http.Header{}, status: http.StatusOK}
		mux.ServeHTTP(w, r)
		sum += w.status + w.Len() + len(w.header)
	}
	return sum
}

func routes() *http.ServeMux {
	mux := http.NewServeMux()
	for _, resource := range []string{"users", "orders", "invoices", "projects", "teams"} {
		path := "/api/v1/" + resource
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "page %s of %s", r.URL.Query().Get("page"), resource)
		})
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", path+"/1")
			w.WriteHeader(http.StatusCreated)
		})
		mux.HandleFunc("GET "+path+"/{id}", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", r.Header.Get("Accept"))
			fmt.Fprintf(w, "%s %s", resource, r.PathValue("id"))
		})
		mux.HandleFunc("DELETE "+path+"/{id}", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusNoContent)
		})
		mux.HandleFunc("GET "+path+"/{id}/comments/{comment}", func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "comment %s on %s", r.PathValue("comment"), r.PathValue("id"))
		})
	}
	mux.HandleFunc("GET /static/{file...}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		fmt.Fprint(w, r.PathValue("file"))
	})
	return mux
}
