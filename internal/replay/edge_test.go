package replay_test

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/testdata/api"
)

var edgePackage = sync.OnceValues(func() ([]byte, error) { return compiler.Build(context.Background(), "testdata/edge") })

func newEdgeSession(t *testing.T, policy cordon.Policy, limit int64) *session {
	host := must(cordon.NewHost(cordon.WithBindings(bindings()...)))(t)
	t.Cleanup(func() { host.Close() })
	s := &session{TB: t, plugin: must(host.Load(t.Context(), must(edgePackage())(t), policy))(t)}
	s.restart(limit)
	return s
}

func (s *session) checkIncomplete() {
	s.Helper()
	var before, after runtime.MemStats
	file := save(s, s.recording)
	runtime.ReadMemStats(&before)
	err := play(s.Context(), file, 3*time.Second).err
	runtime.ReadMemStats(&after)
	if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; !errors.Is(err, diag.ReplayIncomplete) || allocated > 64 {
		s.Errorf("got %v after allocating %d MiB, want replay.incomplete", err, allocated)
	}
}

func TestCutAtAnArgument(t *testing.T) {
	s := newEdgeSession(t, everything.WithMaxArgumentSize(1000), 4000)
	s.call(cordon.ErrLimitOutput, "Pass")
	s.checkIncomplete()
}

// The plugin has not paid for a look at them, and the replay needs none.
func TestResultsThatDoNotCross(t *testing.T) {
	s := newEdgeSession(t, everything.WithMaxResultSize(100_000), 4000)
	for _, args := range [][]any{{"Return"}, {"Text", 200_000}, {"Fail", 200_000}} {
		s.restart(4000)
		s.call(cordon.ErrKernelError, "Beside")
		s.call(cordon.ErrKernelValue, "Buried", cordon.WithResults(new(*api.Tree)))
		s.call(cordon.ErrLimitOutput, args[0].(string), args[1:]...)
		if s.recording.Full() {
			t.Fatalf("%s: the recording is full", args[0])
		}
		s.check()
	}
}

func TestCutAtAnArrival(t *testing.T) {
	s := newEdgeSession(t, everything, roomy)
	s.restart(roomy) // from an image, so that the call's lines are the first
	s.call("", "Poll")
	_, lines, _ := bytes.Cut(unzip(t, save(t, s.recording)), []byte(`{"kind":"put"`))
	s.restart(int64(bytes.Index(lines, []byte(`{"kind":"arrive"`)) + 20))
	s.call("", "Poll")
	s.checkIncomplete()
}

// Go 1.26 writes an escape for a byte that is not UTF-8, and Go 1.27 the character itself.
func TestSpellingOfJSONDoesNotMatter(t *testing.T) {
	s := newEdgeSession(t, everything, roomy)
	s.call("", "Size", "a\xffb")
	text := string(unzip(t, save(t, s.recording)))
	other := strings.NewReplacer(`\ufffd`, "\ufffd", "\ufffd", `\ufffd`).Replace(text)
	if err := play(t.Context(), zip([]byte(other)), time.Minute).err; err != nil || other == text {
		t.Errorf("got %v; the text changed: %t", err, other != text)
	}
}

// As in an errgroup, where one plugin's failure cancels the calls of others.
func TestCanceledBecauseOfAnotherCallsFuel(t *testing.T) {
	s := newEdgeSession(t, everything, roomy)
	ctx, cancel := context.WithCancelCause(t.Context())
	s.callIn(cancelOnErr{ctx, cancel, new(int)}, cordon.ErrCallCanceled, "Text", 10_000)
	if s.recording.Full() {
		t.Error("the recording is full")
	}
}

// A cancelOnErr ends when a running call first looks at it.
type cancelOnErr struct {
	context.Context
	cancel context.CancelCauseFunc
	looks  *int
}

func (c cancelOnErr) Err() error {
	if *c.looks++; *c.looks > 1 {
		c.cancel(diag.Errorf(diag.LimitFuel, "another call's"))
	}
	return c.Context.Err()
}
