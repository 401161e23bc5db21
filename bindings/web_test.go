package bindings_test

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/web"
)

const api = "https://api.example.com"

func via(from, to string) string { return from + "/redirect?to=" + url.QueryEscape(to) }

func TestWeb(t *testing.T) {
	t.Parallel()
	r := newWebRig(t)
	run := func(name string, test func(*testing.T)) {
		r.audited()
		r.traffic()
		t.Run(name, test)
	}
	run("exchange", r.exchange)
	run("denials", r.denials)
	run("relay", r.relay)
	run("audit", r.auditNamesTheHost)
	run("timers", r.timers)
	run("redirects", r.redirects)
	run("networks", r.networks)
	run("credentials", r.credentials)
	run("concurrency", r.concurrency)
	// These leave requests under way, which would show in the others' traffic.
	run("time", r.time)
	run("limits", r.limits)
}

// open starts a plugin that may get from example.com's hosts, and post to them.
func (r *webRig) open(t *testing.T, g web.Grant) *cordon.Instance {
	g.Hosts, g.Methods = append(g.Hosts, "*.example.com"), []string{"GET", "HEAD", "POST"}
	return r.start(t, "web", webPolicy(g))
}

func (r *webRig) exchange(t *testing.T) {
	in := r.open(t, web.Grant{Hosts: []string{"http://plain.test", "untrusted.test"}})
	got := fetch(t, in, request{Method: "POST", URL: api + "/echo?q=private", Body: "hello", Header: map[string][]string{"x-a": {"1", "2"}}})
	if got.Status != 200 || got.Proto != "HTTP/2.0" || !strings.Contains(got.Body, `"Body":"hello"`) ||
		!strings.Contains(got.Body, `"X-A":["1","2"]`) || !slices.Equal(got.Header["Set-Cookie"], []string{"a=1", "b=2"}) {
		t.Errorf("got %+v", got)
	}
	if got := fetch(t, in, request{URL: "http://plain.test/missing"}); got.Status != 404 || got.Proto != "HTTP/1.1" {
		t.Errorf("got %+v", got)
	}
	wantCode(t, in, request{URL: api + "/again"}, "")
	if got := fetch(t, in, request{URL: "https://untrusted.test"}); !strings.HasSuffix(got.Error, "certificate is not trusted") {
		t.Errorf("got %+v", got)
	}
	r.wantAudit(t, api+"/echo ok", "http://plain.test/missing ok", api+"/again ok", "https://untrusted.test failed")
	if _, received := r.traffic(); received[2] != "api.example.com/again" {
		t.Errorf("a cookie or a credential was sent: %q", received)
	}
	if got := call[string](t, in, "Echo", api, 7); got != `{"n":7} 200 OK` {
		t.Errorf("Echo gave %q", got)
	}
	if _, err := in.Call(t.Context(), "Echo", api+"/missing", 7); !strings.Contains(fmt.Sprint(err), "the server answered 404 Not Found") {
		t.Errorf("Echo gave %v", err)
	}
}

func (r *webRig) denials(t *testing.T) {
	in := r.open(t, web.Grant{Hosts: []string{"127.0.0.1", "::1"}})
	requests := []request{{Method: "DELETE", URL: api}, {Method: "get", URL: api}, {URL: api, Host: "other.example.com"}}
	for url := range strings.FieldsSeq("https://other.test http://api.example.com https://api.example.com:8443 https://127.0.0.1 https://[::ffff:7f00:1] https://[::1] file:///x") {
		requests = append(requests, request{URL: url})
	}
	for name := range strings.FieldsSeq("Host connection Keep-Alive TE Trailer Transfer-Encoding transfer_encoding Upgrade Proxy-Authorization Sec-Fetch-Site X-HTTP-Method-Override") {
		requests = append(requests, request{URL: api, Header: map[string][]string{name: {"x"}}})
	}
	for _, req := range requests {
		wantCode(t, in, req, "web.denied")
		if events := r.audited(); len(events) != 1 || events[0].Outcome != cordon.OutcomeDenied {
			t.Errorf("%v: audited %v", req, events)
		}
	}
	wantCode(t, in, request{URL: api, Header: map[string][]string{"A": {"x\r\nHost: y"}}}, "web.invalid")
	wantCode(t, in, request{URL: api, Header: map[string][]string{"Host ": {"y"}}}, "web.invalid")
	if dialled, received := r.traffic(); len(dialled)+len(received) > 0 {
		t.Errorf("dialled %q and received %q", dialled, received)
	}

	hosts := []string{"other.test"}
	for want, policy := range map[string]cordon.Policy{
		"names no hosts":           webPolicy(web.Grant{}).Grant(web.Capability, cordon.Network),
		"has no credential":        webPolicy(web.Grant{Hosts: hosts, Credentials: []string{"x"}}),
		"the grant does not allow": webPolicy(web.Grant{Hosts: hosts, Credentials: []string{"api"}}),
		"is async":                 cordon.NewPolicy().Grant(web.Capability, cordon.Network, cordon.GrantParams(web.Grant{Hosts: hosts})),
	} {
		if _, err := r.Load(t.Context(), build(t, "web"), policy); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func (r *webRig) relay(t *testing.T) {
	in := r.open(t, web.Grant{Relay: true, Hosts: []string{"http://plain.test"}})
	header := map[string][]string{"X-Forwarded-For": {"kept"}, "Sec-Fetch-Site": {"kept"}, "Forwarded": {"kept"}}
	for name := range strings.FieldsSeq("Connection Keep-Alive TE Trailer transfer_encoding Upgrade Expect Proxy-Authorization") {
		header[name] = []string{"dropped"}
	}
	if got := fetch(t, in, request{URL: "http://plain.test/echo", Header: header}); strings.Count(got.Body, "kept") != 3 || strings.Contains(got.Body, "dropped") {
		t.Errorf("got %+v", got)
	}
	for name := range strings.FieldsSeq("Host X-HTTP-Method-Override") {
		wantCode(t, in, request{URL: api, Header: map[string][]string{name: {"x"}}}, "web.denied")
	}
}

func (r *webRig) auditNamesTheHost(t *testing.T) {
	in := r.open(t, web.Grant{Hosts: []string{"2a00:ab::1"}})
	for url, want := range map[string]string{
		via(api, api+":/x@other.example.com/"):    api + ":/x%40other.example.com/",
		"https://[2a00:ab::1]/@other.example.com": "https://[2a00:ab::1]/%40other.example.com",
		api + "/" + strings.Repeat("x", 5000):     api + "/xxx",
	} {
		fetch(t, in, request{URL: url})
		if events := r.audited(); len(events) == 0 || !strings.HasPrefix(events[len(events)-1].Resource, want) {
			t.Errorf("%.80s: audited %v", url, events)
		}
	}
}

// timers has a timer and a request pending together, and each end first.
func (r *webRig) timers(t *testing.T) {
	in := r.open(t, web.Grant{})
	r.meeting.Add(2)
	if got := call[[]string](t, in, "Overlap", api+"/meet"); !slices.Equal(got, []string{"tick", "tick", "tick", "200 OK", "200 OK"}) {
		t.Errorf("got %q", got)
	}
}

func (r *webRig) redirects(t *testing.T) {
	in := r.open(t, web.Grant{Hosts: []string{"10.0.0.1"}})
	wantCode(t, in, request{URL: via(api, "https://other.test/x")}, "web.denied")
	r.wantAudit(t, api+"/redirect ok", "https://other.test/x denied")
	for target := range strings.FieldsSeq("http://api.example.com //api.example.com:81 https://intranet.example.com https://10.0.0.1 file:///x") {
		wantCode(t, in, request{URL: via(api, target)}, "web.denied")
	}
	if _, received := r.traffic(); !slices.Equal(slices.Compact(received), []string{"api.example.com/redirect"}) {
		t.Errorf("received %q", received)
	}
	wantCode(t, in, request{URL: api + "/loop"}, "web.limit")

	const target = "https://b.example.com/there"
	for status, want := range map[string]string{"303": `"Body":""`, "307": `"Body":"kept"`} {
		got := fetch(t, in, request{Method: "POST", URL: via(api, target) + "&n=" + status, Body: "kept"})
		if got.URL != target || !strings.Contains(got.Body, want) || strings.Contains(got.Body, "Referer") {
			t.Errorf("after %s: %+v", status, got)
		}
	}
	postOnly := r.start(t, "web", webPolicy(web.Grant{Hosts: []string{"api.example.com"}, Methods: []string{"POST"}}))
	wantCode(t, postOnly, request{Method: "POST", URL: via(api, "/")}, "web.denied")
}

func (r *webRig) networks(t *testing.T) {
	req := request{URL: "https://intranet.example.com"}
	wantCode(t, r.open(t, web.Grant{Networks: []netip.Prefix{netip.MustParsePrefix("10.9.0.0/16")}}), req, "")
	// The first plugin's connection is still open, and must not serve these.
	for _, networks := range [][]netip.Prefix{nil, {netip.MustParsePrefix("10.8.0.0/16")}} {
		if got := fetch(t, r.open(t, web.Grant{Networks: networks}), req); got.Code != "web.denied" || strings.Contains(got.Error, "10.9") {
			t.Errorf("with %v: %+v", networks, got)
		}
	}
	if dialled, received := r.traffic(); !slices.Equal(dialled, []string{"10.9.8.7:443"}) || len(received) != 1 {
		t.Errorf("dialled %q and received %q", dialled, received)
	}
}

func (r *webRig) limits(t *testing.T) {
	in := r.open(t, web.Grant{MaxRequest: 4, MaxResponse: 10_000})
	wantCode(t, in, request{Method: "POST", URL: api, Body: "1234"}, "")
	wantCode(t, in, request{Method: "POST", URL: api, Body: "12345"}, "web.limit")
	wantCode(t, in, request{URL: api, Header: map[string][]string{"A": {strings.Repeat("x", 64<<10)}}}, "web.limit")
	for _, path := range []string{"/zeros", "/gzip"} {
		header := map[string][]string{"Accept-Encoding": {"gzip"}}
		if got := fetch(t, in, request{URL: api + path + "?n=10000", Header: header}); got.Body != string(make([]byte, 10_000)) {
			t.Errorf("%s gave %d bytes: %s", path, len(got.Body), got.Error)
		}
		wantCode(t, in, request{URL: api + path + "?n=10001", Header: header}, "web.limit")
		wantCode(t, in, request{URL: api + path + "?n=5000000"}, "web.limit")
	}
	wantCode(t, in, request{URL: "https://head.example.com/head?n=200000"}, "web.failed")

	// Replies that wait for their plugin count as its memory. A stalled console keeps it from taking any.
	in = r.start(t, "web", webPolicy(web.Grant{Hosts: []string{"*.example.com"}}).WithMemory(8<<20).WithMaxArgumentSize(1<<20))
	const n = 8
	r.audited()
	ended := make(chan error)
	go func() {
		_, err := in.Call(t.Context(), "Hoard", api+"/zeros?n=4000000", n)
		ended <- err
	}()
	held := 0
	for done := 0; done < n; time.Sleep(time.Millisecond) {
		for _, e := range r.audited() {
			if e.Resource != api+"/zeros" {
				continue
			}
			if done++; e.Outcome == cordon.OutcomeOK {
				held++
			}
		}
	}
	close(r.console)
	err := <-ended
	if err == nil {
		_, err = in.Call(t.Context(), "Do", []request{{URL: api}})
	}
	if held > 2 || !errors.Is(err, cordon.ErrLimitMemory) {
		t.Errorf("the host held %d replies, and the plugin ended with %v", held, err)
	}
}

func (r *webRig) credentials(t *testing.T) {
	in := r.open(t, web.Grant{Hosts: []string{"http://api.example.com"}, Credentials: []string{"api"}})
	const other, sent = "https://other.example.com", " Bearer " + token
	for url, want := range map[string][]string{
		api + "/a":                           {"api.example.com/a" + sent},
		other + "/a":                         {"other.example.com/a Own"},
		via(api, "/a"):                       {"api.example.com/redirect" + sent, "api.example.com/a" + sent},
		via(api, "http://api.example.com/a"): {"api.example.com/redirect" + sent, "api.example.com/a"},
		via(other, api+"/a"):                 {"other.example.com/redirect Own", "api.example.com/a"},
		via(api, via(other, api+"/a")):       {"api.example.com/redirect" + sent, "other.example.com/redirect", "api.example.com/a"},
		api + "/leak":                        {"api.example.com/leak" + sent},
	} {
		got := fetch(t, in, request{URL: url, Header: map[string][]string{"Authorization": {"Own"}}})
		if _, received := r.traffic(); !slices.Equal(received, want) {
			t.Errorf("%s: received %q, want %q", url, received, want)
		}
		if seen := fmt.Sprint(got, r.audited()); strings.Contains(seen, "s3cr3t") {
			t.Errorf("%s: the credential is in %s", url, seen)
		}
	}
	if got := fetch(t, in, request{URL: api}); !strings.Contains(got.Body, "Bearer ***") || got.Header["Set-Cookie"] != nil {
		t.Errorf("got %+v", got)
	}
}

func (r *webRig) time(t *testing.T) {
	in := r.open(t, web.Grant{})
	wantCode(t, in, request{URL: api + "/hang", CancelAfter: api + "/await"}, "context")
	<-r.released // the host has really given up

	hang := request{URL: api + "/hang"}
	wantCode(t, r.open(t, web.Grant{Timeout: bindings.Duration(20 * time.Millisecond)}), hang, "web.timeout")
	wantCode(t, in, request{URL: hang.URL, Timeout: 20 * time.Millisecond}, "context")
	_, err := in.Call(t.Context(), "Do", []request{hang}, cordon.WithBudget(cordon.Budget{WallTime: 20 * time.Millisecond}))
	if !errors.Is(err, cordon.ErrLimitTime) {
		t.Errorf("past the call's deadline: %v", err)
	}

	logical := webPolicy(web.Grant{Hosts: []string{"*.example.com"}}).Grant(clock.Capability, cordon.Time, cordon.GrantParams(clock.Grant{Start: midnight}))
	wantCode(t, r.start(t, "web", logical), request{URL: api + "/alone", Timeout: time.Millisecond}, "")
}

func (r *webRig) concurrency(t *testing.T) {
	r.meeting.Add(4)
	for path, most := range map[string]int{"/meet": 4, "/alone": 1} {
		for _, got := range call[[]reply](t, r.open(t, web.Grant{MaxConcurrent: most}), "Do", slices.Repeat([]request{{URL: api + path}}, 4)) {
			if got.Status != 200 {
				t.Errorf("%s: %+v", path, got)
			}
		}
	}
	if r.overlaps.Load() != 0 {
		t.Error("requests overlapped beyond the grant's bound")
	}
}
