// Package httpkit is middleware for the tests of package cordonhttp, which run it natively and as a plugin.
// The first element of a request's path chooses what it does.
package httpkit

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Settings are the plugin's.
//
//cordon:settings
var Settings = struct{ Tag string }{"first"}

var requests, ticks int

// kept is state of the plugin's own, and reused a buffer such as a pool would give.
var (
	kept   [][]byte
	reused bytes.Buffer
)

var counting sync.Mutex

func count(n *int) int {
	counting.Lock()
	defer counting.Unlock()
	*n++
	return *n
}

type behaviour func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Middleware runs the behaviour that a request names.
//
//cordon:http
func Middleware(next http.Handler) http.Handler {
	tag := Settings.Tag
	if tag == "" {
		panic("no tag")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, _, _ := strings.Cut(r.URL.Path[1:], "/")
		n := count(&requests)
		if name == "count" {
			fmt.Fprint(w, tag, " ", n)
		} else if b := behaviours[name]; b != nil {
			b(w, r, next)
		} else {
			hostile(name, w, r, next)
		}
	})
}

type key struct{}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return n
}

var behaviours = map[string]behaviour{
	"pass": func(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) },
	"headers": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Set("X-Set", "by the plugin")
		r.Header.Add("X-Many", "last")
		r.Header.Del("X-Drop")
		r.Header["lower-case"] = []string{"kept"}
		w.Header().Add("X-Out", "1")
		w.Header().Add("X-Out", w.Header().Get("X-Outer"))
		w.Header().Del("X-Outer")
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), key{}, 1)))
	},
	"rewrite": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r = r.WithContext(context.Background())
		r.Method, r.Host, r.URL.RawQuery = http.MethodPut, "other.example:8", "a=b%20c"
		http.StripPrefix("/rewrite", next).ServeHTTP(w, r)
	},
	"describe": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		body, err := io.ReadAll(r.Body)
		fmt.Fprintln(w, r.Method, r.URL, r.URL.Path, r.RequestURI, r.Proto, r.ProtoMajor, r.Host, r.Close, r.TLS != nil, r.Pattern, r.PathValue("rest"))
		fmt.Fprintln(w, r.Header, r.Trailer, r.ContentLength, r.TransferEncoding, r.Body == http.NoBody, len(body), crc32.ChecksumIEEE(body), err, w.Header())
	},
	"status": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.Header().Set("Link", "</a.css>; rel=preload")
		w.WriteHeader(http.StatusEarlyHints)
		w.Header()["Content-Type"] = nil
		w.WriteHeader(number(r, "status"))
		w.Header().Set("X-Late", "lost")
		for range number(r, "n") {
			if _, err := io.WriteString(w, "<html>0123456789"); err != nil {
				return
			}
		}
	},
	"trailers": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Trailer", "X-Sum")
		fmt.Fprint(w, "<html>body")
		w.Header().Set("X-Sum", "7")
		w.Header().Set(http.TrailerPrefix+"X-Undeclared", "8")
	},
	"file": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.ServeContent(w, r, "a.txt", time.Unix(1e9, 0), strings.NewReader(strings.Repeat("0123456789", 10_000)))
	},
	"peek": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		head := make([]byte, 3)
		n, _ := io.ReadFull(r.Body, head)
		w.Header().Set("X-Head", fmt.Sprintf("%q", head[:n]))
		next.ServeHTTP(w, r)
	},
	"buffer": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		var body bytes.Buffer
		if _, err := body.ReadFrom(r.Body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		text := strings.ToUpper(body.String())
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(strings.NewReader(text)), int64(len(text)), nil
		r.Header.Set("Content-Length", strconv.Itoa(len(text)))
		next.ServeHTTP(w, r)
	},
	"careless": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	},
	"aside": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		read := make(chan []byte)
		go func() {
			body, _ := io.ReadAll(r.Body)
			read <- body
		}()
		r.Body = io.NopCloser(bytes.NewReader(<-read))
		next.ServeHTTP(w, r)
	},
	"limit": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		http.MaxBytesHandler(next, 1000).ServeHTTP(w, r)
	},
	"form": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		w.Header().Set("X-Token", r.FormValue("token"))
		next.ServeHTTP(w, r)
	},
	"tee": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		var in, out counter
		r.Body = io.NopCloser(io.TeeReader(r.Body, &in))
		next.ServeHTTP(&filter{w, io.MultiWriter(w, &out)}, r)
		w.Header().Set(http.TrailerPrefix+"X-Counts", fmt.Sprint(in, out))
	},
	"observe": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(&observer{w}, r)
	},
	"after": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		h := w.Header()
		next.ServeHTTP(w, r)
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprint(w, "after ", h.Get("X-App"))
	},
	"gzip": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		w.Header().Set("Content-Encoding", "gzip")
		zip := gzip.NewWriter(w)
		defer zip.Close()
		next.ServeHTTP(&filter{w, zip}, r)
	},
	"record": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		var got *httptest.ResponseRecorder
		for range max(number(r, "tries"), 1) {
			got = httptest.NewRecorder()
			next.ServeHTTP(got, r)
		}
		w.Header().Set("X-Recorded", fmt.Sprint(got.Code, got.Header()))
		_, _ = w.Write(bytes.ToUpper(got.Body.Bytes()))
	},
	"timeout": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		http.TimeoutHandler(next, time.Duration(number(r, "ms"))*time.Millisecond, "too slow").ServeHTTP(w, r)
	},
	"deadline": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		ctx, cancel := context.WithTimeout(r.Context(), time.Millisecond)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	},
	"recover": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		defer func() {
			if recover() != nil {
				http.Error(w, "recovered", http.StatusBadGateway)
			}
		}()
		next.ServeHTTP(w, r)
	},
	"echo": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		_ = control.Flush()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); {
			fmt.Fprintln(w, strings.ToUpper(lines.Text()))
			_ = control.Flush()
		}
	},
	"events": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := range number(r, "n") {
			fmt.Fprintf(w, "data: %d\n\n", i)
			w.(http.Flusher).Flush()
			select {
			case <-time.After(time.Duration(number(r, "ms")) * time.Millisecond):
			case <-r.Context().Done():
				return
			}
		}
	},
	"flood": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for block := make([]byte, 1<<10); ; {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	},
	"report": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		for i := range number(r, "n") {
			fmt.Fprintf(w, "%100d\n", i) // with no look at the error, as is usual
		}
	},
	"tick": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		for i := range number(r, "n") {
			time.AfterFunc(time.Duration(i+1)*20*time.Millisecond, func() { fmt.Println("tick", count(&ticks)) })
		}
	},
	"keep": func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		for range number(r, "kb") / 10 {
			kept = append(kept, make([]byte, 10<<10))
		}
	},
	"reuse": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		reused.Reset()
		_, err := reused.ReadFrom(r.Body)
		fmt.Fprint(w, reused.Len(), err)
	},
	"wait": func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() },
	"clock": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		fmt.Println("before")
		next.ServeHTTP(w, r)
		fmt.Println("after")
	},
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// A filter sends the body elsewhere.
type filter struct {
	http.ResponseWriter
	to io.Writer
}

func (f *filter) Write(p []byte) (int, error) { return f.to.Write(p) }
func (f *filter) Flush()                      { f.ResponseWriter.(http.Flusher).Flush() }

func (f *filter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	if h, ok := f.ResponseWriter.(http.Hijacker); ok {
		return h.Hijack()
	}
	return nil, nil, errors.ErrUnsupported
}

// An observer sees the status, and not the body.
type observer struct{ http.ResponseWriter }

func (o *observer) Unwrap() http.ResponseWriter { return o.ResponseWriter }

func (o *observer) WriteHeader(status int) {
	o.Header().Set("X-Observed", fmt.Sprint(status, o.Header()))
	o.Header().Del("X-App")
	o.ResponseWriter.WriteHeader(status)
}
