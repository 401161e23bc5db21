package cordonhttp_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/cordonhttp"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/replay"
)

func trySource(t testing.TB, source string) ([]byte, error) {
	file := filepath.Join(t.TempDir(), "plugin.go")
	check(t, os.WriteFile(file, []byte(source), 0o666))
	return compiler.Build(t.Context(), file)
}

func buildSource(t testing.TB, source string) []byte {
	t.Helper()
	pkg, err := trySource(t, source)
	check(t, err)
	return pkg
}

func TestChangesDropNoRequestAndWaitForNone(t *testing.T) {
	for name, opt := range map[string]cordon.InstallOption{"single": cordon.WithSingleInstance(), "pool": cordon.WithPooledInstances(2), "fresh": cordon.WithFreshInstances(32)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, kitPolicy(), opt)
			pkg, _ := kitPackage()
			s := listen(t, r.wrap(http.HandlerFunc(app)), false)
			var done atomic.Bool
			var clients sync.WaitGroup
			for _, path := range []string{"/headers", "/tee", "/buffer", "/observe"} {
				clients.Go(func() {
					for !done.Load() && !t.Failed() {
						expect(t, s, path, http.StatusOK, "GET "+path)
					}
				})
			}
			defer clients.Wait()
			defer done.Store(true)
			for _, tag := range []string{"a", "b", "c", "d"} {
				conn, from := openSocket(t, s, "/tee")
				defer converse(t, conn, from)
				check(t, r.server.Configure(t.Context(), "kit", []byte(`{"Tag": "`+tag+`"}`)))
				expect(t, s, "/count", http.StatusOK, tag+" ")
				check(t, r.server.Install(t.Context(), "kit", pkg))
				expect(t, s, "/count", http.StatusOK, tag+" ")
			}
			r.expectStateKept(t)
		})
	}
}

func TestNewSettingsKeepState(t *testing.T) {
	r := newRig(t, kitPolicy())
	s := listen(t, r.wrap(http.HandlerFunc(app)), false)
	openSocket(t, s, "/pass")
	check(t, r.server.Configure(t.Context(), "kit", []byte(`{"Tag": "second"}`)))
	if err := r.server.Configure(t.Context(), "kit", []byte(`{"Tag": ""}`)); !errors.Is(err, cordon.ErrSettingsInvalid) {
		t.Errorf("settings that the middleware panics on: got %v", err)
	}
	expect(t, s, "/count", http.StatusOK, "second 2")
	if err := r.server.Install(t.Context(), "kit", buildSource(t, "package plain\nfunc F() {}"), cordon.WithSettings([]byte("{}"))); !errors.Is(err, cordon.ErrCallExport) {
		t.Errorf("a version that serves nothing: got %v", err)
	}
}

func TestHooksRunInOrderBesideARequestThatLingers(t *testing.T) {
	pkg := buildSource(t, `package hooks
import "net/http"
var n int
//cordon:start
func Start() { println("hooks: start"); if Settings.Fail { panic(1) } }
//cordon:stop
func Stop() { println("hooks: stop after", n) }
//cordon:settings
var Settings struct{ Fail bool }
//cordon:http
func Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next.ServeHTTP(w, r); n++ })
}`)
	r := newRigFor(t, pkg, kitPolicy())
	s := listen(t, r.wrap(http.HandlerFunc(app)), false)
	conn, from := openSocket(t, s, "/")
	expect(t, s, "/", http.StatusOK, "GET")
	if err := r.server.Install(t.Context(), "kit", pkg, cordon.WithSettings([]byte(`{"Fail": true}`))); !errors.Is(err, cordon.ErrServerStart) {
		t.Errorf("got %v", err)
	}
	expect(t, s, "/", http.StatusOK, "GET")
	check(t, r.server.Install(t.Context(), "kit", pkg))
	converse(t, conn, from)
	conn.Close()
	eventually(t, "the old version has gone", func() bool { return r.server.List()[0].Instances == 1 })
	var got []string
	for line := range strings.Lines(console.String()) {
		if step, ok := strings.CutPrefix(strings.TrimSpace(line), "hooks: "); ok {
			got = append(got, step)
		}
	}
	if want := "start, stop after 1, start, start, stop after 2, start"; !strings.HasSuffix(strings.Join(got, ", "), want) {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestBackgroundWorkGoesOnBesideARequestThatLingers(t *testing.T) {
	s := listen(t, newRig(t, kitPolicy()).wrap(http.HandlerFunc(app)), false)
	openSocket(t, s, "/pass")
	expect(t, s, "/tick?n=3", http.StatusOK, "")
	eventually(t, "the timers have run", func() bool { return strings.Contains(console.String(), "tick 3") })
}

func TestRequestsReplay(t *testing.T) {
	host, err := sharedHost()
	check(t, err)
	pkg, _ := kitPackage()
	var recording atomic.Pointer[cordon.Recording]
	r := new(rig)
	r.server, err = cordon.NewServer(host, kitPolicy().WithFuel(5_000_000).WithMaxHostCalls(16), cordon.WithObserver(cordon.Observer{
		CallEnd: func(_ context.Context, _ cordon.CallInfo, report cordon.CallReport) {
			recording.Store(report.Recording)
		},
	}))
	check(t, err)
	defer func() { check(t, r.server.Shutdown(t.Context())) }()
	check(t, r.server.Install(t.Context(), "kit", pkg, cordon.WithRecordedInstances(64<<20)))
	paths := []string{"/headers", "/tee?size=300000", "/buffer", "/observe", "/panic", "/spin"}
	for _, path := range paths {
		r.wrap(http.HandlerFunc(app)).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, path, bytes.NewReader(patternBlock)))
	}
	var file bytes.Buffer
	_, err = recording.Load().WriteTo(&file)
	check(t, err)
	reader, err := record.Open(file.Bytes())
	check(t, err)
	served := 0
	err = replay.Run(t.Context(), reader, replay.Options{Timeout: time.Minute, Report: func(c *replay.Call) error {
		if c.Fuel != c.RecordedFuel || c.Difference != "" {
			t.Errorf("call %d took %d fuel, and not %d; %s", c.Number, c.Fuel, c.RecordedFuel, c.Difference)
		}
		if c.Export == "ServeHTTP" {
			served++
		}
		return nil
	}})
	if served != len(paths) || err == nil || !strings.Contains(err.Error(), "limit.fuel") {
		t.Errorf("replayed %d requests, to %v", served, err)
	}
}

func TestALostInstanceIsReplacedBesideARequestThatLingers(t *testing.T) {
	r := newRig(t, kitPolicy().WithFuel(5_000_000), cordon.WithQueue(10, time.Second))
	s := listen(t, r.wrap(http.HandlerFunc(app)), false)
	for range 2 {
		conn, from := openSocket(t, s, "/pass")
		expect(t, s, "/spin", http.StatusInternalServerError, "")
		expect(t, s, "/count", http.StatusOK, "first 1")
		converse(t, conn, from)
	}
}

func TestAnEvictionDoesNotWaitForARequestThatLingers(t *testing.T) {
	host, err := sharedHost()
	check(t, err)
	pkg, err := kitPackage()
	check(t, err)
	r := new(rig)
	r.server, err = cordon.NewServer(host, kitPolicy(), cordon.WithMemoryCeiling(16<<20))
	check(t, err)
	t.Cleanup(func() { check(t, r.server.Shutdown(context.Background())) })
	check(t, r.server.Install(t.Context(), "kit", pkg, cordon.WithQueue(10, time.Second)))
	check(t, r.server.Install(t.Context(), "other", pkg))
	s := listen(t, r.wrap(http.HandlerFunc(app)), false)
	expect(t, s, "/keep?kb=11000", http.StatusOK, "")
	conn, from := openSocket(t, s, "/pass")
	expect(t, listen(t, cordonhttp.Handler(r.server.Plugin("other")), false), "/keep?kb=6000", http.StatusOK, "")
	expect(t, s, "/count", http.StatusOK, "first 1")
	converse(t, conn, from)
}
