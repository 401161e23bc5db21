package testrun

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/sandbox"
)

// A session is the host's side of package harness, for one instance.
type session struct {
	Options
	transcript

	active map[int]*test // by number
	begun  int
	names  names
	focus  int // the test whose goroutine runs, or 0

	failed bool // some test has
	ran    bool // a test without subtests has ended
	// parents holds the active tests that have asked for a subtest.
	parents map[*test]bool
	// capture takes standard output while an example runs.
	capture *test
}

type settings struct {
	Short, Verbose bool
	Count          int
}

func (s *session) bindings() []cordon.Binding {
	describe := func(name string, effects cordon.Effects, fn any) cordon.Binding {
		return cordon.Binding{
			ID: "cordon.test." + name, Capability: cordon.ConsoleWrite, Effects: cordon.HostStateWrite | effects,
			Cost: cordon.Cost{Fixed: 100}, Audit: cordon.AuditSummary, Func: fn,
		}
	}
	return []cordon.Binding{
		describe("flags", cordon.Allocates, func() settings { return settings{s.Short, s.Verbose, s.Count} }),
		describe("begin", cordon.Allocates, s.begin),
		describe("report", 0, s.report),
		describe("compare", 0, s.compare),
		describe("allocated", 0, sandbox.RawFunc{Call: allocated}),
		describe("testdata", cordon.Allocates, s.testdata),
	}
}

// affords charges for text that the host keeps or prints. If it fails, the call ends with a limit.
func affords(ctx context.Context, text string) bool {
	return cordon.HostCallFrom(ctx).ChargeOutput(int64(len(text))) == nil
}

func (s *session) begin(ctx context.Context, parent int, name string) (id int, fullName string) {
	t := &test{name: name, parent: s.active[parent], since: time.Now()}
	if t.parent != nil {
		t.name, s.parents[t.parent] = s.names.unique(t.parent.name, name), true
	}
	// As in go test, a failure stops no example.
	stopped := s.FailFast && s.failed && !strings.HasPrefix(t.name, "Example")
	if !affords(ctx, t.name) || !s.Selects(t.name) || stopped {
		return 0, ""
	}
	s.begun++
	s.active[s.begun] = t
	s.announce(t, "RUN", "")
	return s.begun, t.name
}

func (s *session) report(ctx context.Context, id int, event, text string) {
	t := s.active[id]
	switch {
	case !affords(ctx, text):
	case event == "focus":
		if s.focus = id; t != nil {
			s.turnTo(t)
		}
	case event == "round":
		clear(s.names)
	case t == nil && id == 0 && (event == "pass" || event == "fail"):
		s.turnTo(nil)
		if !s.ran {
			fmt.Fprintln(s.out, "testing: warning: no tests to run")
		}
		fmt.Fprintln(s.out, strings.ToUpper(event))
	case t == nil: // a goroutine has outlived its test
		if s.Verbose && text != "" {
			fmt.Fprintln(s.out, indent+strings.TrimSuffix(text, "\n"))
		}
	case event == "log":
		s.log(t, text)
	case event == "write":
		s.write(t, text)
	case event == "attr":
		s.announce(t, "ATTR", " "+text)
	case event == "pause":
		t.paused, t.elapsed = true, time.Since(t.since)
		s.announce(t, "PAUSE", "")
		s.turnTo(t.parent)
	case event == "continue":
		t.paused, t.since = false, time.Now()
		s.announce(t, "CONT", "")
	case event == "capture":
		s.capture, t.printed = t, new(bytes.Buffer)
	case event == "pass" || event == "fail" || event == "skip":
		s.conclude(id, strings.ToUpper(event))
		s.turnTo(t.parent)
	}
}

func (s *session) conclude(id int, verdict string) {
	t := s.active[id]
	s.end(t, verdict)
	s.failed, s.ran = s.failed || verdict == "FAIL", s.ran || !s.parents[t]
	delete(s.active, id)
	delete(s.parents, t)
}

func (s *session) compare(id int, want string, unordered bool) (passed bool) {
	t := s.active[id]
	if t == nil || t != s.capture {
		return false
	}
	complaint, verdict := mismatch(t.printed.String(), want, unordered), "PASS"
	s.capture = nil
	if complaint != "" {
		verdict = "FAIL"
	}
	t.report.WriteString(complaint)
	s.conclude(id, verdict)
	s.turnTo(t.parent)
	return complaint == ""
}

// Write is the kernel's standard output.
func (s *session) Write(p []byte) (int, error) {
	out := s.out
	if s.capture != nil {
		out = io.Writer(s.capture.printed)
	}
	return out.Write(p)
}

// allocated is a raw binding, since no other can see the heap.
func allocated(run *engine.Run, _, results engine.Addr) error {
	run.Heap().Store64(results, run.Heap().Allocated())
	return nil
}
