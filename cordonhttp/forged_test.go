package cordonhttp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/httpwire"
	"github.com/cordon/cordon/internal/sandbox"
)

// Only a package written by hand asks such things, so a binding here asks them in place of a read.
func TestWaitingForItselfIsThePluginsTime(t *testing.T) {
	file := filepath.Join(t.TempDir(), "plugin.go")
	if err := os.WriteFile(file, []byte(`package plugin
import "net/http"
//cordon:http
func Serve(w http.ResponseWriter, r *http.Request) { r.Body.Read(make([]byte, 1)) }`), 0o666); err != nil {
		t.Fatal(err)
	}
	pkg, err := compiler.Build(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	bindings := Bindings()
	bindings[0].Func = sandbox.Ask(func(x *exchange, _ *int, _ *httpwire.Chunk) work {
		if x.r.URL.Path == "/feed" { // of a pass that never begins
			return x.feed(&httpwire.Feed{Pass: 1}, new(httpwire.Demand))
		}
		in := &httpwire.Pass{Number: 1, Line: httpwire.LineOf(x.r), Body: httpwire.PluginBody} // which it never feeds
		return x.next(in, new(httpwire.Event))
	})
	host, err := cordon.NewHost(cordon.WithBindings(bindings...))
	if err != nil {
		t.Fatal(err)
	}
	server, err := cordon.NewServer(host, Grant(cordon.NewPolicy().WithWallTime(300*time.Millisecond)))
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Install(t.Context(), "forged", pkg); err != nil {
		t.Fatal(err)
	}
	h := Middleware(server.Plugin("forged"), WithLogger(slog.New(slog.DiscardHandler)))(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
	}))
	for _, path := range []string{"/feed", "/next"} {
		w := httptest.NewRecorder()
		if h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader("body"))); w.Code != http.StatusInternalServerError {
			t.Errorf("%s: got %d", path, w.Code)
		}
	}
	if err := server.Shutdown(t.Context()); err != nil {
		t.Error(err)
	}
}

// secret is in all that the plugin must not see, and forged in all that it must not set.
const secret, forged = "secret", "forged"

// The bubble fails if anything is left waiting.
func TestAnyQuestionsInAnyOrder(t *testing.T) {
	for seed := range uint64(1500) {
		synctest.Test(t, func(t *testing.T) { newForger(t, seed).run() })
		if t.Failed() {
			t.Fatal("with the seed", seed)
		}
	}
}

// A forger asks an exchange what no compiled plugin would.
type forger struct {
	t      *testing.T
	random *rand.Rand
	x      *exchange
	client *watchedWriter
	work   sync.WaitGroup
	passes int
}

// A watchedWriter reports any use after the handler has returned.
type watchedWriter struct {
	t        *testing.T
	to       *httptest.ResponseRecorder
	body     io.Reader
	returned atomic.Bool
}

func (w *watchedWriter) use() *httptest.ResponseRecorder {
	if w.returned.Load() {
		w.t.Error("the request was used after its handler had returned")
	}
	return w.to
}

func (w *watchedWriter) Header() http.Header         { return w.use().Header() }
func (w *watchedWriter) WriteHeader(status int)      { w.use().WriteHeader(status) }
func (w *watchedWriter) Write(p []byte) (int, error) { return w.use().Write(p) }
func (w *watchedWriter) Flush()                      { w.use().Flush() }

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func pick[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

func newForger(t *testing.T, seed uint64) *forger {
	f := &forger{t: t, random: rand.New(rand.NewPCG(seed, 0))}
	g := &gateway{hidden: hiddenNames{"Cookie", "Set-Cookie"}, withheld: seed%4 == 0, logger: slog.New(slog.DiscardHandler)}
	text := "open"
	if g.withheld {
		text = secret
	}
	f.client = &watchedWriter{t: t, to: httptest.NewRecorder(), body: strings.NewReader(strings.Repeat(text, 5000))}
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.Header.Set("Cookie", secret)
	r.ContentLength, r.Trailer, r.Form = -1, http.Header{"Cookie": nil, "X-Sum": nil}, map[string][]string{}
	r.Body = io.NopCloser(readerFunc(func(p []byte) (int, error) {
		defer f.client.use()
		n, err := f.client.body.Read(p)
		if err != nil {
			r.Trailer["Cookie"], r.Trailer["X-Sum"] = []string{secret}, []string{"1"} // as a server does
		}
		return n, err
	}))
	f.x = g.newExchange(f.client, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if all := fmt.Sprint(r.Header, r.Trailer); r.Header.Get("Cookie") != secret || strings.Contains(all, forged) || strings.Contains(all, "\n") {
			t.Errorf("the next handler got %q", all)
		}
		r.Form.Set("seen", "yes")
		w.Header().Set("Set-Cookie", secret)
		if seed%3 == 0 {
			w.WriteHeader(http.StatusAccepted)
		}
		_, _ = io.CopyN(io.Discard, r.Body, int64(seed%5)*10_000)
		fmt.Fprint(w, text)
		_ = http.NewResponseController(w).Flush()
		if seed%7 == 0 {
			panic(http.ErrAbortHandler)
		}
	}))
	return f
}

// rarely makes most questions sound, since the first that is not ends the exchange.
func (f *forger) rarely() bool { return f.random.IntN(40) == 0 }

func (f *forger) fields() (fields []httpwire.Field) {
	for range f.random.IntN(3) {
		field := httpwire.Field{Op: httpwire.Op(f.random.IntN(4)), Name: pick(f.random, "X-A", "x-b", "Cookie", "set_cookie", "Content-Encoding"), Value: "v"}
		if f.x.hidden.has(field.Name) {
			field.Value = forged
		}
		if f.rarely() {
			field = pick(f.random, httpwire.Field{Op: 9}, httpwire.Field{Name: "X", Value: "a\nb"}, httpwire.Field{Name: "Content-Length", Value: "3"},
				httpwire.Field{Name: "Trailer:Set-Cookie", Value: forged})
		}
		fields = append(fields, field)
	}
	return fields
}

func (f *forger) bytes() []byte {
	if f.rarely() {
		return make([]byte, httpwire.ChunkSize+1)
	}
	return make([]byte, pick(f.random, 0, 0, 3, httpwire.ChunkSize))
}

func (f *forger) output() httpwire.Output {
	r := f.random
	out := httpwire.Output{Header: f.fields(), Status: pick(r, 0, 0, 103, 200, 204), Wrote: r.IntN(2) == 0, Body: f.bytes(), Trailer: f.fields(), Flush: r.IntN(4) == 0}
	if f.rarely() {
		out.Status = pick(r, -1, 99, 101, 1000)
	}
	return out
}

func (f *forger) outcome() httpwire.Outcome {
	return httpwire.Outcome{Kind: pick(f.random, httpwire.OK, httpwire.OK, 1, 0, 255), Text: "\n"}
}

func (f *forger) number(usual int) int {
	if f.rarely() {
		return pick(f.random, -1, 0, 1, 2, maxPasses, maxPasses+1)
	}
	return max(usual, 1)
}

// ask begins a question, and does its work on another goroutine.
func ask[In, Out any](f *forger, begin func(*In, *Out) work, in In) {
	out := new(Out)
	if rest := begin(&in, out); rest != nil {
		f.work.Go(func() {
			rest()
			if text := fmt.Sprintf("%s", any(*out)); strings.Contains(text, secret) {
				f.t.Errorf("the plugin got %.200s", text)
			}
		})
	}
}

// ready returns a pass of which something holds, or 0.
func (f *forger) ready(holds func(*pass) bool) int {
	f.x.mu.Lock()
	defer f.x.mu.Unlock()
	for i, p := range f.x.passes {
		if p != nil && holds(p) {
			return i + 1
		}
	}
	return 0
}

func (f *forger) step() {
	r, x := f.random, f.x
	switch r.IntN(10) {
	case 0:
		ask(f, x.read, pick(r, -1, 0, 100, 1<<40))
	case 1:
		ask(f, x.write, f.output())
	case 2, 3:
		f.passes++
		in := httpwire.Pass{
			Number: f.number(f.passes), Output: f.output(), Line: httpwire.LineOf(x.r), Header: f.fields(), Body: httpwire.Body(r.IntN(2)),
			Unread: pick(r, 0, -1, 5, 1<<40), Direct: r.IntN(3) == 0, Writer: f.fields(), Bypass: r.IntN(2) == 0,
		}
		if !in.Direct && r.IntN(2) == 0 || f.rarely() {
			in.Body, in.Line.ContentLength = httpwire.PluginBody, pick[int64](r, -1, -1, -5, 3)
		}
		ask(f, x.next, in)
	case 4, 5, 6:
		if n := f.ready(func(p *pass) bool { return p.told }); n > 0 || f.rarely() {
			ask(f, x.reply, httpwire.Reply{Pass: f.number(n), Output: f.output(), Header: f.fields(), Written: pick(r, -1, 1<<40), Outcome: f.outcome(), Bypass: r.IntN(2) == 0})
		}
	case 7, 8:
		if n := f.ready(func(p *pass) bool { return p.body != nil && !p.feeding }); n > 0 || f.rarely() {
			ask(f, x.feed, httpwire.Feed{Pass: f.number(n), Chunk: httpwire.Chunk{Data: f.bytes(), Outcome: f.outcome()}})
		}
	default:
		ask(f, x.cancel, httpwire.Cancel{Pass: f.number(f.passes), Deadline: r.IntN(2) == 0})
	}
}

func (f *forger) run() {
	for range f.random.IntN(40) {
		f.step()
		f.x.Owes()
		if f.random.IntN(3) == 0 {
			f.settle()
		}
	}
	func() {
		defer func() {
			if v := recover(); v != nil && v != any(http.ErrAbortHandler) {
				f.t.Errorf("the handler panicked with %v", v)
			}
		}()
		defer f.x.conclude()
		f.x.answer(&httpwire.Response{Output: f.output(), Abort: f.rarely()}, pick(f.random, nil, nil, context.Canceled))
	}()
	f.client.returned.Store(true)
	header := fmt.Sprint(f.client.to.Header())
	f.work.Wait()
	if strings.Contains(header, forged) || strings.Contains(header, "\n") {
		f.t.Errorf("the client got %q", header)
	}
}

// settle lets the work go on. synctest.Wait would hang while a goroutine waits for a mutex.
func (f *forger) settle() {
	for range 20 {
		runtime.Gosched()
	}
}
