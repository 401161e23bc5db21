package replay_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/test/backends"
	"github.com/cordon/cordon/testdata/api"
)

const roomy = 16 << 20

// history makes calls that leave the instance alive, by every way that values cross.
func history(s *session) {
	s.call("", "Lookup", "a")
	s.call(cordon.ErrKernelError, "Lookup", "private")
	s.call(cordon.ErrKernelError, "Lookup", "public")
	s.call(cordon.ErrKernelError, "Refuse", "no\x1b[2J\xff")
	// These allocate in another order than that of the fields, and the second leaves garbage.
	s.call("", "Where", map[string]any{"Z": 1, "A": 2, "List": []any{3, 4}})
	s.call(cordon.ErrCallArgument, "Where", map[string]any{"A": 2, "List": []any{3, "four"}})
	s.call("", "Where", map[string]any{"Z": 1, "List": []any{}})
	s.call("", "Grow", &api.Tree{Name: "a", Children: []api.Tree{{}, {Name: "b", Children: []api.Tree{}}}})
	s.call("", "Hoard", 30)
	s.call("", "Lookup", "b")
}

func TestReplayRepeatsEveryEnding(t *testing.T) {
	brief := cordon.WithBudget(cordon.Budget{WallTime: 30 * time.Millisecond})
	endings := map[string]func(*session){
		"success":           func(*session) {},
		"panic":             func(s *session) { s.call(cordon.ErrKernelPanic, "Pick", string(make([]byte, 99))) },
		"deadlock":          func(s *session) { s.call(cordon.ErrKernelDeadlock, "Stuck") },
		"fuel":              func(s *session) { s.call(cordon.ErrLimitFuel, "Spin", cordon.WithBudget(cordon.Budget{Fuel: 345_678})) },
		"fuel in a binding": func(s *session) { s.call(cordon.ErrLimitFuel, "Lookup", "costly") },
		"fuel for arguments": func(s *session) {
			s.call(cordon.ErrCallArgument, "Refuse", string(make([]byte, 1<<20)), cordon.WithBudget(cordon.Budget{Fuel: 100}))
			s.call(cordon.ErrKernelError, "Refuse", string(make([]byte, 3<<20)))
			s.call("", "Where", map[string]any{"Z": 1, "List": []any{3}})
			s.call("", "Hoard", 5)
		},
		"memory": func(s *session) { s.call(cordon.ErrLimitMemory, "Hoard", 1000) },
		"host calls": func(s *session) {
			s.call(cordon.ErrLimitHostCalls, "Chatter", 9, cordon.WithBudget(cordon.Budget{HostCalls: 5}))
		},
		"output": func(s *session) {
			s.call(cordon.ErrLimitOutput, "Chatter", 9, cordon.WithBudget(cordon.Budget{Output: 20}))
		},
		"time":              func(s *session) { s.call(cordon.ErrLimitTime, "Spin", brief) },
		"time in a binding": func(s *session) { s.call(cordon.ErrLimitTime, "Lookup", "slow", brief) },
		"time in a wait": func(s *session) {
			s.call("", "Begin", -1)
			s.call(cordon.ErrLimitTime, "Collect", brief)
		},
		"cancellation": func(s *session) {
			ctx, cancel := context.WithCancelCause(s.Context())
			s.interrupt = func() { cancel(errors.New(secret)) }
			s.callIn(ctx, cordon.ErrCallCanceled, "Spin")
		},
		"closing": func(s *session) {
			s.interrupt = func() { s.instance.Close() }
			s.call(cordon.ErrCallClosed, "Spin")
		},
		"a binding's panic": func(s *session) { s.call(cordon.ErrBindingPanic, "Pick", "panic") },
		"revocation": func(s *session) {
			if err := s.plugin.Revoke("store.read"); err != nil {
				s.Fatal(err)
			}
			s.call(cordon.ErrPolicyRevoked, "Lookup", "c")
		},
		"async calls": func(s *session) {
			s.call("", "Race", 12)
			s.call("", "Begin", 3)
			s.call("", "Race", 4)
			s.call("", "Collect")
		},
	}
	for name, end := range endings {
		all := backends.All()
		for i, b := range all {
			t.Run(name+"/"+string(b), func(t *testing.T) {
				s := newSessionOn(t, b, all[len(all)-1-i], everything.WithMemory(4<<20).WithFuel(1<<50), roomy)
				history(s)
				end(s)
				s.check()
				if bytes.Contains(unzip(t, save(t, s.recording)), []byte(secret)) {
					t.Error("the recording holds what never crossed")
				}
			})
		}
	}
}

func unzip(t testing.TB, file []byte) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(file)))(t)))(t)
}

func TestRecordingChangesNoFuel(t *testing.T) {
	s := newSession(t, everything, 0)
	history(s)
	want := s.outcomes
	// The instances start from an image now, and some recordings fill up on the way.
	for _, limit := range []int64{1, 300, 2000, roomy} {
		s.restart(limit)
		if history(s); !slices.EqualFunc(s.outcomes, want, func(a, b outcome) bool { return a.fuel == b.fuel }) {
			t.Errorf("with a limit of %d, got %v, want %v", limit, s.outcomes, want)
		}
	}
	s.check()
}

func TestRecordingIsBounded(t *testing.T) {
	const limit = 4000
	s := newSession(t, everything, limit)
	empty := len(unzip(t, save(t, s.recording)))
	if s.call("", "Lookup", "a"); s.recording.Full() {
		t.Fatal("one call filled the recording")
	}
	s.call("", "Chatter", 1000)
	s.call("", "Lookup", "b")
	file := save(t, s.recording)
	if size := len(unzip(t, file)) - empty; !s.recording.Full() || size > limit+300 {
		t.Errorf("Full is %t, with %d bytes", s.recording.Full(), size)
	}
	r := play(t.Context(), file, time.Minute)
	if !errors.Is(r.err, diag.ReplayIncomplete) || len(r.calls) != 1 || !bytes.HasPrefix(s.console.Bytes(), []byte(r.console)) || len(r.console) < 100 {
		t.Errorf("got %+v, want one call, some of the lines, and replay.incomplete", r)
	}

	// The work of looking at a value is bounded too, though the plugin does not pay for it.
	s.restart(limit)
	if s.call(cordon.ErrLimitOutput, "Tangle"); !s.recording.Full() {
		t.Error("a value of 2^100 nodes fitted")
	}
}

func TestRecordingMisuse(t *testing.T) {
	s := newSession(t, everything, roomy)
	for name, r := range map[string]*cordon.Recording{
		"in use": s.recording, "zero": new(cordon.Recording), "negative": cordon.NewRecording(-1), "huge": cordon.NewRecording(1<<30 + 1),
	} {
		if _, err := s.plugin.NewInstance(t.Context(), cordon.WithRecording(r)); !errors.Is(err, cordon.ErrHostConfig) {
			t.Errorf("%s: got %v, want host.config", name, err)
		}
	}
	if _, err := cordon.NewRecording(roomy).WriteTo(io.Discard); !errors.Is(err, cordon.ErrHostConfig) {
		t.Errorf("without an instance, got %v, want host.config", err)
	}
}

func TestFailedInitializationIsRecorded(t *testing.T) {
	host := must(cordon.NewHost(cordon.WithBindings(bindings()...)))(t)
	defer host.Close()
	r := cordon.NewRecording(roomy)
	_, want := must(host.Load(t.Context(), must(pluginPackage())(t), everything.WithFuel(50)))(t).NewInstance(t.Context(), cordon.WithRecording(r))
	if got := play(t.Context(), save(t, r), time.Minute).err; !errors.Is(want, cordon.ErrLimitFuel) || got == nil || got.Error() != want.Error() {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSavingDuringCalls(t *testing.T) {
	s := newSession(t, everything, roomy)
	var files [][]byte
	var wg sync.WaitGroup
	wg.Go(func() {
		for range 3 {
			var file bytes.Buffer
			_, _ = s.recording.WriteTo(&file) // a failure leaves a file that does not replay
			files = append(files, file.Bytes())
		}
	})
	for range 300 {
		s.call("", "Lookup", "a")
	}
	wg.Wait()
	for _, file := range files {
		if r := play(t.Context(), file, time.Minute); r.err != nil {
			t.Error(r.err)
		}
	}
}

func TestServerRecordsItsInstances(t *testing.T) {
	host := must(cordon.NewHost(cordon.WithBindings(bindings()...)))(t)
	defer host.Close()
	var reports []cordon.CallReport
	server := must(cordon.NewServer(host, everything, cordon.WithMemoryCeiling(2<<20), cordon.WithObserver(cordon.Observer{
		CallEnd: func(_ context.Context, _ cordon.CallInfo, r cordon.CallReport) { reports = append(reports, r) },
	})))(t)
	defer func() { _ = server.Shutdown(context.Background()) }()
	install := func(opts ...cordon.InstallOption) error {
		return server.Install(t.Context(), "p", must(pluginPackage())(t), opts...)
	}
	if err := install(cordon.WithRecordedInstances(-1)); !errors.Is(err, cordon.ErrHostConfig) {
		t.Errorf("got %v, want host.config", err)
	}
	if err := install(); err != nil || reports[0].Recording != nil {
		t.Fatalf("got %v and %v, want no recording by default", err, reports[0].Recording)
	}
	if err := install(cordon.WithRecordedInstances(roomy)); err != nil {
		t.Fatal(err)
	}
	must(server.Plugin("p").Call(t.Context(), "Lookup", "a"))(t)
	_, err := server.Plugin("p").Call(t.Context(), "Hoard", 1000)
	failed := reports[len(reports)-1]
	want, _ := errors.AsType[*cordon.Error](err)
	if want == nil || want.Code != cordon.ErrServerMemory || failed.Recording != reports[1].Recording {
		t.Fatalf("got %v and the reports %+v", err, reports)
	}
	r := play(t.Context(), save(t, failed.Recording), time.Minute)
	if len(r.calls) != 2 || !errors.Is(r.err, diag.ServerMemory) || r.calls[1].Fuel != failed.Usage.Fuel || r.calls[1].Err.Traceback() != want.Traceback() {
		t.Errorf("got %+v, want two calls, the second with %d fuel and %v", r, failed.Usage.Fuel, want)
	}
	must(server.Plugin("p").Call(t.Context(), "Lookup", "b"))(t)
	if next := reports[len(reports)-1].Recording; next == nil || next == failed.Recording {
		t.Error("the next instance has no recording of its own")
	}
}
