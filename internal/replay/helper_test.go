package replay_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/replay"
	"github.com/cordon/cordon/internal/test/backends"
	"github.com/cordon/cordon/testdata/api"
)

const secret = "hunter2"

var pluginPackage = sync.OnceValues(func() ([]byte, error) { return compiler.Build(context.Background(), "testdata/plugin") })

var everything = cordon.NewPolicy().Grant("*", cordon.AllEffects).AllowAsync().WithWallTime(time.Minute)

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// bindings has the contract of package api, with a misbehaviour for some keys.
func bindings() []cordon.Binding {
	bind := func(id, capability string, effects cordon.Effects, fn any) cordon.Binding {
		return cordon.Binding{
			ID: "host.api." + id, Capability: capability, Effects: effects, Audit: cordon.AuditCalls, Func: fn,
			Cost: cordon.Cost{Fixed: 7, PerByteIn: 2, PerByteOut: 3}, Async: capability == "remote.fetch",
		}
	}
	const reads = cordon.HostStateRead
	return []cordon.Binding{
		bind("Store.Get", "store.read", reads|cordon.Allocates, func(ctx context.Context, key string) (string, error) {
			switch key {
			case "private":
				return secret, errors.New(secret)
			case "public":
				return "", &cordon.PublicError{Code: "closed", Message: "try tomorrow", Cause: errors.New(secret)}
			case "slow":
				<-ctx.Done()
			case "costly":
				return "", cordon.HostCallFrom(ctx).ChargeFuel(1 << 60)
			}
			return "\xffvalue of " + key, cordon.HostCallFrom(ctx).ChargeFuel(int64(100 * len(key)))
		}),
		bind("Store.Size", "store.read", reads, func(key string) int {
			if key == "panic" {
				panic(secret)
			}
			return len(key)
		}),
		bind("Store.Tree", "store.read", reads|cordon.Allocates, func(t *api.Tree) *api.Tree { return &api.Tree{Name: "root", Next: t} }),
		bind("Remote.Fetch", "remote.fetch", cordon.Network, func(ctx context.Context, n int) (int, error) {
			if n < 0 {
				<-ctx.Done()
				time.Sleep(time.Second) // so that the plugin is still waiting when its time ends
			}
			time.Sleep(time.Duration(n*7%5) * 200 * time.Microsecond)
			return n, nil
		}),
	}
}

// An outcome is what a call did on the host.
type outcome struct {
	fuel int64
	err  *cordon.Error
}

// A session is a recorded instance.
type session struct {
	testing.TB
	replaysOn engine.Backend
	plugin    *cordon.Plugin
	instance  *cordon.Instance
	recording *cordon.Recording
	console   bytes.Buffer
	outcomes  []outcome
	// interrupt, if not nil, is called a little after the plugin next prints.
	interrupt func()
}

func (s *session) Write(text []byte) (int, error) {
	if s.interrupt != nil {
		time.AfterFunc(20*time.Millisecond, s.interrupt)
		s.interrupt = nil
	}
	return s.console.Write(text)
}

// newSession records on the default back end.
func newSession(t testing.TB, policy cordon.Policy, limit int64) *session {
	all := backends.All()
	return newSessionOn(t, all[len(all)-1], all[0], policy, limit)
}

func newSessionOn(t testing.TB, records, replays engine.Backend, policy cordon.Policy, limit int64) *session {
	s := &session{TB: t, replaysOn: replays}
	host := must(cordon.NewHost(cordon.WithBindings(bindings()...), cordon.WithConsole(s, s), cordon.WithBackend(cordon.Backend(records))))(t)
	t.Cleanup(func() { host.Close() })
	s.plugin = must(host.Load(t.Context(), must(pluginPackage())(t), policy))(t)
	s.restart(limit)
	return s
}

// restart replaces the instance, with one that is not recorded if limit is 0.
func (s *session) restart(limit int64) {
	s.console.Reset()
	if s.outcomes, s.recording = nil, nil; limit > 0 {
		s.recording = cordon.NewRecording(limit)
	}
	s.instance = must(s.plugin.NewInstance(s.Context(), cordon.WithRecording(s.recording)))(s)
}

// call makes a call that must end with a code, or with "" for success.
func (s *session) call(want cordon.Code, name string, args ...any) {
	s.Helper()
	s.callIn(s.Context(), want, name, args...)
}

func (s *session) callIn(ctx context.Context, want cordon.Code, name string, args ...any) {
	s.Helper()
	var used cordon.Usage
	_, err := s.instance.Call(ctx, name, append(args, cordon.WithUsage(&used))...)
	if cordon.CodeOf(err) != want {
		s.Fatalf("%s: got %v, want the code %q", name, err, want)
	}
	e, _ := errors.AsType[*cordon.Error](err)
	s.outcomes = append(s.outcomes, outcome{used.Fuel, e})
}

func save(t testing.TB, r *cordon.Recording) []byte {
	t.Helper()
	var file bytes.Buffer
	if n := must(r.WriteTo(&file))(t); n != int64(file.Len()) {
		t.Fatalf("WriteTo says %d bytes, and wrote %d", n, file.Len())
	}
	return file.Bytes()
}

// A replayed is what a replay reported, less initialization.
type replayed struct {
	calls   []*replay.Call
	console string
	err     error
}

func play(ctx context.Context, file []byte, timeout time.Duration) replayed {
	return playOn(ctx, "", file, timeout)
}

func playOn(ctx context.Context, b engine.Backend, file []byte, timeout time.Duration) (r replayed) {
	reader, err := record.Open(file)
	if err != nil {
		return replayed{err: err}
	}
	var console strings.Builder
	r.err = replay.Run(ctx, reader, replay.Options{Engine: engine.Options{Backend: b}, Timeout: timeout, Stdout: &console, Stderr: &console, Trace: func(replay.HostCall) {}, Report: func(c *replay.Call) error {
		if c.Number > 0 {
			r.calls = append(r.calls, c)
		}
		return nil
	}})
	r.console = console.String()
	return r
}

// check replays the session on the other back end, if there are two, and compares it with what the host saw.
func (s *session) check() {
	s.Helper()
	r := playOn(s.Context(), s.replaysOn, save(s, s.recording), time.Minute)
	if len(r.calls) != len(s.outcomes) {
		s.Fatalf("%d calls were replayed of %d, and then: %v", len(r.calls), len(s.outcomes), r.err)
	}
	var code cordon.Code
	for i, want := range s.outcomes {
		got := r.calls[i]
		if got.Difference != "" || got.Fuel != want.fuel || got.RecordedFuel != want.fuel {
			s.Errorf("call %d: got %+v, want fuel %d and no difference", i+1, got, want.fuel)
		}
		switch code = ""; {
		case (got.Err == nil) != (want.err == nil):
			s.Errorf("call %d: got %v, want %v", i+1, got.Err, want.err)
		case want.err == nil:
		default:
			code = want.err.Code
			if cordon.Code(got.Err.Code) != code || want.err.Traceback() != "" && got.Err.Traceback() != want.err.Traceback() {
				s.Errorf("call %d: got %v\n%swant %v\n%s", i+1, got.Err, got.Err.Traceback(), want.err, want.err.Traceback())
			}
		}
	}
	if cordon.Code(diag.CodeOf(r.err)) != code {
		s.Errorf("the replay ended with %v, want the code %q", r.err, code)
	}
	if r.console != s.console.String() {
		s.Errorf("the replay printed %q, want %q", r.console, s.console.String())
	}
}
