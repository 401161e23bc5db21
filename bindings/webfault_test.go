package bindings_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/web"
)

// A site is one server on loopback, for which the host has a credential.
type site struct {
	*rig
	url string
}

func newSite(t *testing.T, credential string, handler http.HandlerFunc) *site {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := web.NewClient(web.WithCredential(web.Credential{Name: "site", Host: server.URL, Value: credential}))
	must(t, err)
	t.Cleanup(func() { must(t, client.Close()) })
	return &site{newRig(t, slices.Concat(client.Bindings(), clock.Bindings())), server.URL}
}

func (s *site) open(t *testing.T, credentials ...string) *cordon.Instance {
	return s.start(t, "web", webPolicy(web.Grant{
		Hosts: []string{s.url}, Methods: []string{"GET", "POST"}, Credentials: credentials,
		Networks: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32"), netip.MustParsePrefix("::1/128")},
	}))
}

// Canceling a request closes its connection, so no other may be able to have that.
func TestPluginsShareNoConnection(t *testing.T) {
	t.Parallel()
	s := newSite(t, token, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RemoteAddr) })
	first, second := s.open(t), s.open(t)
	from := func(in *cordon.Instance) string { return fetch(t, in, request{URL: s.url}).Body }
	seen := map[string]*cordon.Instance{}
	for _, in := range slices.Repeat([]*cordon.Instance{first, second}, 10) {
		address := from(in)
		if other := seen[address]; other != nil && other != in {
			t.Fatalf("both plugins used the connection from %s", address)
		}
		seen[address] = in
	}
	if len(seen) == 20 {
		t.Error("no connection was used again")
	}
}

func TestCancellationFailsNoOtherRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t, token, func(http.ResponseWriter, *http.Request) {})
	var wg sync.WaitGroup
	for range 2 {
		in := s.open(t)
		wg.Go(func() {
			for round := range 60 {
				requests := slices.Repeat([]request{{Method: "POST", URL: s.url}}, 16)
				for i := 0; i < len(requests); i += 2 {
					requests[i].Timeout = time.Duration(1+round+i) * 50 * time.Microsecond
				}
				var replies []reply
				if _, err := in.Call(t.Context(), "Do", requests, cordon.WithResults(&replies)); err != nil {
					t.Error(err)
					return
				}
				for i := 1; i < len(replies); i += 2 {
					if replies[i].Status != http.StatusOK {
						t.Errorf("a patient request got %+v", replies[i])
					}
				}
			}
		})
	}
	wg.Wait()
}

func TestRangesShowNoCredential(t *testing.T) {
	t.Parallel()
	const document = "key=" + token + ";"
	s := newSite(t, "Bearer "+token, func(w http.ResponseWriter, r *http.Request) {
		if other := r.Header.Get("X-Range"); other != "" {
			r.Header.Set("Range", other)
		}
		if strings.HasPrefix(r.Header.Get("Range"), "items=") {
			w.Header().Set("Content-Range", "items 1-1/2")
			w.WriteHeader(http.StatusPartialContent)
			fmt.Fprint(w, "second")
			return
		}
		w.Header().Set("Etag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(document))
	})
	in, masked := s.open(t, "site"), "key="+strings.Repeat("*", len(token))+";"
	for _, test := range []struct {
		method string
		header http.Header
		want   string
	}{
		{"GET", http.Header{"Range": {"bytes=0-9"}}, "206 " + masked[:10]},
		{"GET", http.Header{"Range": {"bytes=10-"}, "If-Range": {`"1"`}}, "206 " + masked[10:]},
		{"GET", http.Header{"Range": {"bytes=10-"}, "If-Range": {`"0"`}}, "200 " + masked},
		{"GET", http.Header{"Range": {"bytes=0-9,10-"}}, "200 " + masked},
		{"GET", http.Header{"Range": {"items=1-1"}}, "206 second"},
		{"GET", http.Header{"X-Range": {"bytes=0-9"}}, "0 web.denied"},
		{"GET", http.Header{"X-Range": {"bytes=0-9,10-"}}, "0 web.denied"},
		{"POST", http.Header{"Range": {"bytes=0-9"}}, "0 web.denied"},
	} {
		reply := fetch(t, in, request{Method: test.method, URL: s.url, Header: test.header})
		if got := fmt.Sprint(reply.Status, " ", reply.Body, reply.Code); got != test.want {
			t.Errorf("%s %v: got %q, want %q", test.method, test.header, got, test.want)
		}
	}
	if got := fetch(t, s.open(t), request{URL: s.url, Header: http.Header{"X-Range": {"bytes=0-2"}}}); got.Body != "key" {
		t.Errorf("without a credential: %+v", got)
	}
}

func TestEncodingsShowNoCredential(t *testing.T) {
	t.Parallel()
	basic := base64.StdEncoding.EncodeToString([]byte("user:" + token))
	bodies := []string{token, hex.EncodeToString([]byte(token)), "s3cr3t%2ft0ken%2bvalue"}
	for _, before := range []string{"", "a", "ab"} {
		bodies = append(bodies, base64.RawURLEncoding.EncodeToString([]byte(before+token+"!")))
	}
	s := newSite(t, "Basic "+basic, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Encoding"] = r.Header["Coding"]
		fmt.Fprint(w, strings.Join(bodies, " "))
	})
	in := s.open(t, "site")
	got := strings.Fields(fetch(t, in, request{URL: s.url}).Body)
	for i, body := range bodies {
		if strings.Count(got[i], "*") < len(token) {
			t.Errorf("%s came as %s", body, got[i])
		}
	}
	wantCode(t, in, request{URL: s.url, Header: http.Header{"Coding": {"br"}}}, "web.denied")
}

func TestEveryRequestSentIsAudited(t *testing.T) {
	t.Parallel()
	var received atomic.Int64
	var key atomic.Value
	s := newSite(t, token, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/drop" && received.Add(1) == 1 {
			key.Store(r.Header.Get("Idempotency-Key") + r.Header.Get("X-Idempotency-Key"))
			panic(http.ErrAbortHandler)
		}
	})
	for _, req := range []request{
		{Method: "POST", Header: http.Header{"Idempotency-Key": {"k"}}},
		{Method: "POST", Header: http.Header{"X-Idempotency-Key": {"k"}}, Body: "pay"},
		{Method: "GET", Header: http.Header{"Idempotency-Key": {"k"}}},
	} {
		in := s.open(t)
		wantCode(t, in, request{URL: s.url}, "") // leaves a connection to use again
		s.audited()
		received.Store(0)
		req.URL = s.url + "/drop"
		fetch(t, in, req)
		sent, events := int(received.Load()), s.audited()
		if len(events) != sent || events[0].Outcome != cordon.OutcomeFailed || req.Method == "POST" && sent != 1 || key.Load() != "k" {
			t.Errorf("%v was sent %d times with the key %q, and has %d events", req, sent, key.Load(), len(events))
		}
	}
}
