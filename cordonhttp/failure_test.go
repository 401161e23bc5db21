package cordonhttp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/cordonhttp"
)

func TestWhatIsHandedBackIsChecked(t *testing.T) {
	r := newRig(t, kitPolicy())
	var passes atomic.Int64
	h := front(r.wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err == nil {
			passes.Add(1)
		}
	}), cordonhttp.WithHiddenHeaders("Cookie")))
	for target, reason := range map[string]string{
		"/request-header?name=X&value=a%0D%0AEvil:+1":           "control character",
		"/request-header?name=X:+1%0D%0AEvil":                   "invalid name",
		"/request-header?name=":                                 "invalid name",
		"/request-header?name=transfer-encoding&value=chunked":  "not canonical",
		"/request-header?name=Content_Length&value=1":           "not canonical",
		"/request-header?name=Connection&value=a,+cookie":       "hidden header",
		"/request-header?name=X&value=0123456789&times=110000":  "1 MiB",
		"/response-header?name=X&value=a%0ASet-Cookie:+1":       "control character",
		"/response-header?name=X&value=%00":                     "control character",
		"/response-header?name=Connection&value=Cookie":         "hidden header",
		"/response-header?name=a+b":                             "invalid name",
		"/response-header?name=content-length&value=1":          "not canonical",
		"/response-header?name=Trailer:Content-Length&value=1":  "not canonical",
		"/response-header?name=Content-Length&value=-1":         "Content-Length",
		"/response-header?name=Content-Length&value=%2B1":       "Content-Length",
		"/response-header?name=Transfer-Encoding&value=gzip":    "Transfer-Encoding",
		"/response-header?name=X&value=0123456789&times=110000": "1 MiB",
		"/line?name=method&value=GET+/+HTTP/1.1":                "method",
		"/line?name=method&value=TRACE":                         "method",
		"/line?name=method&value=CONNECT":                       "method",
		"/line?name=host&value=a/b@c":                           "Host",
		"/line?name=remote&value=a%0Ab":                         "RemoteAddr",
		"/line?name=uri&value=/a+b":                             "RequestURI",
		"/line?name=opaque&value=//elsewhere/":                  "Opaque",
		"/line?name=path&value=/%0D%0A":                         "Path",
		"/line?name=query&value=a+HTTP/1.1":                     "RawQuery",
		"/length?n=2&value=abc":                                 "another length",
		"/length?n=4&value=abc":                                 "another length",
		"/short":                                                "6 bytes",
		"/code?n=101":                                           "status 101",
		"/code?n=42":                                            "invalid WriteHeader code",
		"/panic?n=100":                                          `secret\\n`,
	} {
		w, logged := httptest.NewRecorder(), len(r.logs.String())
		h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
		if w.Code != http.StatusInternalServerError || w.Body.String() != "Internal Server Error\n" || w.Header()["X-Plugin"] != nil || w.Header()["X-Outer"] == nil {
			t.Errorf("%s: got %d %v %q", target, w.Code, w.Header(), w.Body)
		}
		if log := r.logs.String()[logged:]; !strings.Contains(log, reason) || strings.Count(log, "\n") != 1 {
			t.Errorf("%s: logged %s", target, log)
		}
		if passes.Swap(0) > 0 {
			t.Errorf("%s: the next handler had the request", target)
		}
	}
	s := listen(t, h, false)
	expect(t, s, "/again", http.StatusInternalServerError, "")
	if n := passes.Load(); n != 32 {
		t.Errorf("the next handler ran %d times", n)
	}
	expect(t, s, "/code?n=103&times=1000", http.StatusInternalServerError, "")
	expect(t, s, "/hijack", http.StatusForbidden, "not supported")
	if _, _, err := fetch(s, http.MethodGet, "/panic?n=100000", nil); err == nil {
		t.Error("a response that was cut short seems whole")
	}
	r.expectStateKept(t)
}

func TestWhereARequestGoesIsTheHostsChoice(t *testing.T) {
	s := listen(t, newRig(t, kitPolicy()).wrap(http.HandlerFunc(app)), false)
	expect(t, s, "/line?name=authority&value=elsewhere", http.StatusOK, "GET /line?")
	expect(t, s, "/line?name=scheme&value=file", http.StatusOK, "GET /line?")
	expect(t, s, "/line?name=path&value=@elsewhere", http.StatusOK, "GET /@elsewhere?")
	expect(t, s, "/request-header?value=5&name=Content-Length", http.StatusOK, "map[Content-Length:[0] User")
	expect(t, s, "/request-header?value=chunked&name=Transfer-Encoding", http.StatusOK, "map[User-Agent:[Go-http-client/1.1]] ")
}

func TestAPluginThatFailsLetsNothingThrough(t *testing.T) {
	r := newRig(t, kitPolicy().WithFuel(1_000_000), cordon.WithQuarantine(2, time.Hour, time.Hour))
	s := listen(t, r.wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the next handler ran") })), false)
	expect(t, s, "/spin", http.StatusInternalServerError, "Internal Server Error")
	expect(t, s, "/count", http.StatusOK, "first 1")
	expect(t, s, "/spin", http.StatusInternalServerError, "Internal Server Error")
	expect(t, s, "/pass", http.StatusServiceUnavailable, "Service Unavailable")
	check(t, r.server.Uninstall(t.Context(), "kit"))
	expect(t, s, "/pass", http.StatusServiceUnavailable, "Service Unavailable")
	check(t, r.server.Install(t.Context(), "kit", buildSource(t, "package plain\nfunc ServeHTTP() {}")))
	expect(t, s, "/pass", http.StatusInternalServerError, "Internal Server Error")
	for _, reason := range []string{"limit.fuel", "server.quarantined", "server.unknown", "does not serve HTTP"} {
		if !strings.Contains(r.logs.String(), reason) {
			t.Errorf("the log lacks %s: %s", reason, &r.logs)
		}
	}
}

func TestServingNeedsItsGrant(t *testing.T) {
	r := newRig(t, kitPolicy())
	pkg, _ := kitPackage()
	without := cordon.NewPolicy().Grant("time.*", cordon.AllEffects).Grant("random.*", cordon.AllEffects).Grant("console.*", cordon.AllEffects).AllowAsync()
	if err := r.server.Install(t.Context(), "other", pkg, cordon.WithPolicy(without)); err == nil || !strings.Contains(err.Error(), "serving HTTP needs") {
		t.Errorf("got %v", err)
	}
}

func TestTheNextHandlersEndingIsItsOwn(t *testing.T) {
	r := newRig(t, kitPolicy())
	for _, path := range []string{"/pass", "/tee", "/timeout?ms=60000"} {
		func() {
			defer func() {
				if v := recover(); v != "in the app" {
					t.Errorf("%s: the host recovered %v", path, v)
				}
			}()
			r.wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("in the app") })).
				ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
		}()
		s := listen(t, r.wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { runtime.Goexit() })), false)
		if _, _, err := fetch(s, http.MethodGet, path, nil); err == nil {
			t.Errorf("%s: a handler that ended its goroutine seems to have answered", path)
		}
	}
	expect(t, listen(t, r.wrap(nil), false), "/count", http.StatusOK, "first 7")
	r.expectStateKept(t)
}

func TestThePluginsContextReachesNext(t *testing.T) {
	ended := make(chan error, 1)
	h := newRig(t, kitPolicy()).wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		ended <- r.Context().Err()
	}))
	h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/deadline", nil))
	if err := <-ended; err != context.DeadlineExceeded { //nolint:errorlint // as Err promises
		t.Errorf("got %v", err)
	}
}

func TestHiddenHeaders(t *testing.T) {
	r := newRig(t, kitPolicy())
	h := r.wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Set-Cookie", "new=secret")
		w.WriteHeader(http.StatusOK)
		fmt.Fprint(w, len(r.Header.Get("Cookie")), r.Header["cookie"], r.Header["X_key"]) //nolint:staticcheck // a plugin can spell them so
	}), cordonhttp.WithHiddenHeaders("cookie", "Set-Cookie", "X-Key"))
	for target, cookies := range map[string]int{
		"/describe": 1, "/observe": 2, "/record": 2, "/request-header?name=Cookie&value=forged": 2, "/request-header?name=cookie&value=forged": 2,
		"/request-header?name=X_key&value=forged": 2, "/response-header?name=set-cookie&value=forged": 2, "/response-header?name=Trailer:Set-Cookie&value=forged": 2,
	} {
		w, req := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil)
		req.Header, req.Trailer = http.Header{"Cookie": {"id=secret"}, "X-Key": {"secret"}}, http.Header{"X-Key": {"secret"}}
		w.Header().Set("Set-Cookie", "old=secret")
		h.ServeHTTP(w, req)
		if got := w.Header()["Set-Cookie"]; len(got) != cookies {
			t.Errorf("%s: the client got the cookies %q", target, got)
		}
		w.Header().Del("Set-Cookie")
		all := strings.ToLower(fmt.Sprint(w.Header(), w.Body))
		if strings.Contains(all, "secret") || cookies == 2 && (w.Body.String() != "9 [] []" || strings.Contains(all, "forged")) {
			t.Errorf("%s: got %s", target, all)
		}
	}
}

func TestWithheldBodies(t *testing.T) {
	r := newRig(t, kitPolicy())
	h := r.wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusCreated)
		_, _ = io.Copy(w, r.Body)
	}), cordonhttp.WithoutBodies())
	for _, name := range []string{"pass", "careless", "tee", "gzip", "record", "observe", "length?n=1&value=x"} {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/"+name, strings.NewReader("secret")))
		resp := w.Result()
		resp.Body.Close()
		if w.Code != http.StatusCreated || w.Body.String() != "secret" || resp.Header["Content-Encoding"] != nil || name == "tee" && resp.Trailer.Get("X-Counts") != "0 0" {
			t.Errorf("%s: got %d %v %q %v", name, w.Code, resp.Header, w.Body, resp.Trailer)
		}
	}
	if status, body, _ := fetch(listen(t, h, false), http.MethodPost, "/buffer", strings.NewReader("secret")); status != http.StatusBadRequest || !strings.Contains(body, "withholds") {
		t.Errorf("reading got %d %q", status, body)
	}
}
