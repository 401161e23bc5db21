package cordonhttp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/log"
	"github.com/cordon/cordon/bindings/random"
	"github.com/cordon/cordon/bindings/web"
	"github.com/cordon/cordon/cordonhttp"
)

func TestTheNextHandlersTemporaryFilesAreRemoved(t *testing.T) {
	r, dir := newRig(t, kitPolicy()), t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
	h := r.wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := r.ParseMultipartForm(1); err != nil {
			t.Error(err)
		}
	}))
	for _, path := range []string{"/pass", "/tee"} {
		var upload bytes.Buffer
		form := multipart.NewWriter(&upload)
		file, err := form.CreateFormFile("file", "a.txt")
		check(t, err)
		fmt.Fprint(file, "some text")
		check(t, form.Close())
		req := httptest.NewRequest(http.MethodPost, path, &upload)
		req.Header.Set("Content-Type", form.FormDataContentType())
		h.ServeHTTP(httptest.NewRecorder(), req)
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s left %v", path, left)
		}
	}
}

// The server writes the trailer as the body ends, and a map that is read meanwhile crashes the process.
func TestThePluginCannotRaceWithTheNextHandlersTrailer(t *testing.T) {
	s := listen(t, newRig(t, kitPolicy()).wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		before := fmt.Sprint(r.Trailer)
		time.Sleep(100 * time.Millisecond)
		fmt.Fprint(w, before == fmt.Sprint(r.Trailer))
	})), false)
	conn := dial(t, s, "POST /beside HTTP/1.1\r\nHost: a\r\nConnection: close\r\nTransfer-Encoding: chunked\r\nTrailer: X-Sum\r\n\r\n1\r\na\r\n")
	time.Sleep(50 * time.Millisecond)
	fmt.Fprint(conn, "0\r\nX-Sum: 1\r\n\r\n")
	if answer, _ := io.ReadAll(conn); !bytes.HasSuffix(answer, []byte("true")) {
		t.Errorf("got %q", answer)
	}
}

// At its limit, http.MaxBytesReader writes to the response's header.
func TestThePluginCannotRaceWithTheHostsLimitOnABody(t *testing.T) {
	s := listen(t, http.MaxBytesHandler(newRig(t, kitPolicy()).wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		time.Sleep(100 * time.Millisecond)
		w.WriteHeader(http.StatusEarlyHints)
	})), 5), false)
	conn := dial(t, s, "POST /beside HTTP/1.1\r\nHost: a\r\nContent-Length: 10\r\n\r\n123")
	time.Sleep(50 * time.Millisecond)
	fmt.Fprint(conn, "4567890")
	if answer, _ := io.ReadAll(conn); !bytes.Contains(answer, []byte("200 OK")) {
		t.Errorf("got %q", answer)
	}
}

type watchedBody struct {
	io.ReadCloser
	reading atomic.Int64
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.reading.Add(1)
	defer b.reading.Add(-1)
	return b.ReadCloser.Read(p)
}

func TestNoReadOfTheBodyOutlastsTheHandler(t *testing.T) {
	h := newRig(t, kitPolicy()).wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(50 * time.Millisecond) }))
	for _, http2 := range []bool{false, true} {
		reading := make(chan int64, 1)
		s := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := &watchedBody{ReadCloser: r.Body}
			r.Body = body
			h.ServeHTTP(w, r)
			reading <- body.reading.Load()
		}), http2)
		from, to := io.Pipe()
		go fetch(s, http.MethodPost, "/beside?leave", from) //nolint:errcheck // the upload is cut short
		if n := <-reading; n != 0 {
			t.Errorf("with HTTP/2 %t, %d reads go on", http2, n)
		}
		to.Close()
	}
}

func TestTheBodyGivesNothingOfAConnectionThatWasTaken(t *testing.T) {
	s := listen(t, newRig(t, kitPolicy()).wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		n, _ := r.Body.Read(make([]byte, 10))
		fmt.Fprint(conn, n)
	})), false)
	if answer, _ := io.ReadAll(dial(t, s, "GET /tee HTTP/1.1\r\nHost: a\r\nContent-Length: 7\r\n\r\nmessage")); string(answer) != "0" {
		t.Errorf("%q bytes of it passed the plugin", answer)
	}
}

func TestAStreamEndsAfterItsClientEvenIfThePluginIsNotTold(t *testing.T) {
	r := newRig(t, kitPolicy().WithWallTime(300*time.Millisecond), cordon.WithDetachedInstances(true))
	s := listen(t, r.wrap(nil), false)
	conn := dial(t, s, "GET /events?n=2&ms=3600000 HTTP/1.1\r\nHost: a\r\n\r\n")
	_, err := conn.Read(make([]byte, 1))
	check(t, err)
	time.Sleep(50 * time.Millisecond)
	conn.Close()
	eventually(t, "the call has ended", func() bool { return r.usage().Calls == 1 })
	r.expectStateKept(t)
}

func TestAnEndlessBodyEarnsNothingOnceTheClientHasLeft(t *testing.T) {
	r := newRig(t, kitPolicy().WithFuel(5_000_000))
	ctx, leave := context.WithCancel(t.Context())
	r.wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		leave()
		if _, err := io.CopyN(io.Discard, r.Body, 64<<20); err == nil {
			t.Error("the plugin fed it all")
		}
	})).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/endless", nil))
	r.expectStateKept(t)
}

func TestAProxyInThePluginBreaksAResponseThatItGotInPart(t *testing.T) {
	pkg := buildSource(t, `package proxy
import ("io"; "log"; "net/http"; "net/http/httputil"; "strings")
type upstream struct{}
func (upstream) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }
func (upstream) RoundTrip(*http.Request) (*http.Response, error) {
	body := io.MultiReader(strings.NewReader("a part"), upstream{})
	return &http.Response{StatusCode: 200, Header: http.Header{}, ContentLength: -1, Body: io.NopCloser(body)}, nil
}
//cordon:http
var Proxy = &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: upstream{}, ErrorLog: log.New(io.Discard, "", 0)}`)
	client, err := web.NewClient() // the proxy links it, and never uses it
	check(t, err)
	defer client.Close()
	host, err := cordon.NewHost(cordon.WithBindings(slices.Concat(cordonhttp.Bindings(), client.Bindings(), log.Bindings(slog.New(slog.DiscardHandler)), clock.Bindings(), random.Bindings())...))
	check(t, err)
	server, err := cordon.NewServer(host, kitPolicy().Grant("net.http", cordon.Network, cordon.GrantParams(web.Grant{Hosts: []string{"unused.invalid"}})))
	check(t, err)
	defer func() { check(t, server.Shutdown(t.Context())) }()
	check(t, server.Install(t.Context(), "proxy", pkg))
	s := listen(t, cordonhttp.Handler(server.Plugin("proxy")), false)
	if _, body, err := fetch(s, http.MethodGet, "/", strings.NewReader("")); err == nil {
		t.Errorf("%q seems whole", body)
	}
}

// A stalledWriter is a client that takes nothing, so only a deadline ends a write.
type stalledWriter struct {
	http.ResponseWriter
	writing, expired chan struct{}
}

func (w stalledWriter) Write([]byte) (int, error) {
	close(w.writing)
	select {
	case <-w.expired:
		return 0, os.ErrDeadlineExceeded
	case <-time.After(30 * time.Second):
		return 0, errors.New("no deadline came")
	}
}

func (w stalledWriter) SetReadDeadline(time.Time) error { return nil }

func (w stalledWriter) SetWriteDeadline(time.Time) error {
	close(w.expired)
	return nil
}

func TestTheNextHandlersDeadlineEndsAWriteThatWaits(t *testing.T) {
	r := newRig(t, kitPolicy())
	for _, path := range []string{"/pass", "/observe", "/tee"} {
		client := stalledWriter{httptest.NewRecorder(), make(chan struct{}), make(chan struct{})}
		r.wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			var setter sync.WaitGroup
			defer setter.Wait()
			setter.Go(func() {
				<-client.writing
				control := http.NewResponseController(w)
				if err := errors.Join(control.SetReadDeadline(time.Now()), control.SetWriteDeadline(time.Now())); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			})
			if _, err := fmt.Fprint(w, "text"); !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("%s: got %v", path, err)
			}
		})).ServeHTTP(client, httptest.NewRequest(http.MethodGet, path, nil))
	}
}
