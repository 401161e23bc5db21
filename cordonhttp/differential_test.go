package cordonhttp_test

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/http/httputil"
	"net/textproto"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/test/httpkit"
)

type sample struct {
	method, target, body string
	header               http.Header
	chunked              bool // with a trailer
}

func samples(t *testing.T) (all []sample) {
	text := make([]byte, 100_000)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range text {
		text[i] = 'a' + byte(random.IntN(26))
	}
	header := http.Header{"X-Many": {"a", "", "c"}, "X-Drop": {"1"}, "Cookie": {"id=7"}, "X-Bytes": {"caf\xe9"}}
	for _, name := range strings.Fields("pass headers rewrite describe peek buffer careless limit tee observe after gzip record recover timeout") {
		for _, query := range strings.Fields("a=%2F&b status=404 status=204 size=100000 flush&size=10 app=trailer app=silent app=panic") {
			target := "/" + name + "/a%2Fb/c%20d?ms=60000&" + query
			all = append(all, sample{method: http.MethodGet, target: target, header: header})
		}
		target := "/" + name + "/?ms=60000"
		all = append(all,
			sample{method: http.MethodHead, target: target},
			sample{method: http.MethodPost, target: target},
			sample{method: http.MethodPost, target: target, body: "short", header: http.Header{"Expect": {"100-continue"}}},
			sample{method: http.MethodPost, target: target, body: string(text)},
			sample{method: http.MethodPost, target: target, body: string(text[:20_000]), chunked: true},
		)
	}
	for _, target := range strings.Fields(`/status?status=200 /status?status=201&n=10 /status?status=200&n=200 /status?status=500&n=5000
		/status?status=304&n=1 /trailers /file /events?n=3 /record?tries=3 /timeout?ms=1&app=stall /abort`) {
		all = append(all, sample{method: http.MethodGet, target: target}, sample{method: http.MethodHead, target: target})
	}
	var upload bytes.Buffer
	form := multipart.NewWriter(&upload)
	check(t, form.WriteField("token", "t"))
	check(t, form.WriteField("name", "n"))
	file, err := form.CreateFormFile("file", "a.txt")
	check(t, err)
	_, _ = file.Write(text)
	check(t, form.Close())
	return append(all,
		sample{method: http.MethodGet, target: "/file", header: http.Header{"Range": {"bytes=5-50004"}}},
		sample{method: http.MethodPost, target: "/form?app=form", body: "token=t&name=n", header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}},
		sample{method: http.MethodPost, target: "/form?app=form", body: upload.String(), header: http.Header{"Content-Type": {form.FormDataContentType()}}},
	)
}

// transcript returns all that a client gets, less the date.
func (s sample) transcript(t *testing.T, server *httptest.Server) string {
	var seen strings.Builder
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(status int, h textproto.MIMEHeader) error {
		if status != http.StatusContinue {
			fmt.Fprintln(&seen, status, h)
		}
		return nil
	}})
	req, err := http.NewRequestWithContext(ctx, s.method, server.URL+s.target, strings.NewReader(s.body))
	check(t, err)
	req.Host = "front.example"
	if s.header != nil {
		req.Header = s.header
	}
	if s.chunked {
		req.ContentLength, req.Trailer = -1, http.Header{"X-Check": {"5"}}
	}
	resp, err := server.Client().Do(req)
	if err != nil {
		return "broken"
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return "broken"
	}
	resp.Header.Del("Date")
	fmt.Fprintf(&seen, "%s %s %v %d %v %t\n%.700q %d %x\n%v", resp.Proto, resp.Status, resp.Header, resp.ContentLength, resp.TransferEncoding, resp.Close,
		body, len(body), crc32.ChecksumIEEE(body), resp.Trailer)
	return seen.String()
}

// front puts a mux and a header before the middleware.
func front(h http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{rest...}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Outer", "set before")
		h.ServeHTTP(w, r)
	})
	return mux
}

// outstaying keeps a handler that stalls from returning until it has been given up on.
// If it has returned by the time that http.TimeoutHandler looks, that picks either answer.
func outstaying(h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.ServeHTTP(w, r)
		for r.URL.Query().Get("app") == "stall" {
			if _, err := w.Write(nil); err != nil {
				return
			}
			time.Sleep(time.Millisecond)
		}
	})
}

func TestSameBytesAsNative(t *testing.T) {
	r := newRig(t, kitPolicy())
	upstream := listen(t, http.HandlerFunc(app), false)
	target, err := url.Parse(upstream.URL)
	check(t, err)
	proxy := &httputil.ReverseProxy{
		Rewrite:        func(p *httputil.ProxyRequest) { p.SetURL(target); p.Out.Host = p.In.Host },
		Transport:      upstream.Client().Transport,
		ModifyResponse: func(resp *http.Response) error { resp.Header.Del("Date"); return nil },
		ErrorHandler:   func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	for _, setup := range []struct {
		name  string
		next  http.Handler
		http2 bool
	}{{"HTTP/1", http.HandlerFunc(app), false}, {"HTTP/2", http.HandlerFunc(app), true}, {"proxy", proxy, false}} {
		t.Run(setup.name, func(t *testing.T) {
			next := outstaying(setup.next)
			native, sandboxed := listen(t, front(httpkit.Middleware(next)), setup.http2), listen(t, front(r.wrap(next)), setup.http2)
			for _, s := range samples(t) {
				// Natively these have consumed a body whose length the proxy then holds them to, or race with its flushing.
				if setup.next == http.Handler(proxy) && (s.body != "" && strings.Contains("/peek /limi /form", s.target[:5]) || strings.Contains("/gzip /afte", s.target[:5])) {
					continue
				}
				if want, got := s.transcript(t, native), s.transcript(t, sandboxed); got != want {
					t.Errorf("%s %s with %d bytes:\n got %s\nwant %s", s.method, s.target, len(s.body), got, want)
				}
			}
		})
	}
	r.expectStateKept(t)
}
