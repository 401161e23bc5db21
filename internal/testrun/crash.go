package testrun

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// crash fails the tests that met e, which has finished the instance, and their
// parents. It returns e as that of those tests, without the harness's frames.
func (s *session) crash(k *ir.Kernel, e *diag.Error) *diag.Error {
	report := *e
	report.Stack, report.Goroutines = testFrames(e.Stack), nil
	stacks := [][]diag.Frame{report.Stack}
	for _, g := range e.Goroutines {
		g.Stack = testFrames(g.Stack)
		if len(g.Stack) > 0 && g.Waiting != "t.Parallel" {
			report.Goroutines = append(report.Goroutines, g)
		}
	}
	// The last to start is the likeliest to be stuck on its own account.
	for _, g := range slices.Backward(report.Goroutines) {
		stacks = append(stacks, g.Stack)
	}
	culprits := s.culprits(e.Code)
	if len(culprits) > 0 {
		// Fuel and time run out where the engine knows only the innermost call, which may be the library's.
		stacks = append(stacks, declaration(k, culprits[0]))
	}
	line := report
	for _, frame := range slices.Concat(stacks...) {
		if authored(k, frame) {
			report.Pos, line.Pos = fmt.Sprintf("%s:%d", frame.File, frame.Line), fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
			break
		}
	}
	line.Remedy = ""

	var names []string
	failing := map[*test]bool{}
	for _, t := range culprits {
		s.endLine(t)
		fmt.Fprintf(&t.report, "%s%s\n", indent, line.Error())
		for names = append(names, t.name); t != nil; t = t.parent {
			failing[t] = true
		}
	}
	// A subtest has a higher number than its parent.
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(s.active))) {
		if failing[s.active[id]] {
			s.conclude(id, "FAIL")
		}
	}
	if len(names) > 0 {
		report.Message = "in " + strings.Join(names, " and ") + ": " + report.Message
	}
	return &report
}

// culprits returns the test whose goroutine was running. In a deadlock, or if that test
// has ended, it returns all that were under way and not just waiting for a subtest.
func (s *session) culprits(code diag.Code) (tests []*test) {
	if t := s.active[s.focus]; t != nil && code != diag.KernelDeadlock {
		return []*test{t}
	}
	waiting := map[*test]bool{}
	for _, t := range s.active {
		waiting[t.parent] = waiting[t.parent] || !t.paused
	}
	for _, id := range slices.Sorted(maps.Keys(s.active)) {
		if t := s.active[id]; !t.paused && !waiting[t] {
			tests = append(tests, t)
		}
	}
	return tests
}

// testFrames drops the outermost calls as far as they only run tests.
func testFrames(stack []diag.Frame) []diag.Frame {
	for len(stack) > 0 {
		name := stack[len(stack)-1].Function
		if !strings.HasPrefix(name, "testing.") && !strings.Contains(name, "/guest/test/harness.") {
			break
		}
		stack = stack[:len(stack)-1]
	}
	return stack
}

// declaration returns the place of the top-level test that t is or belongs to.
func declaration(k *ir.Kernel, t *test) []diag.Frame {
	for t.parent != nil {
		t = t.parent
	}
	for _, fn := range k.Funcs {
		if file := k.Files[fn.Pos.File]; fn.Name == t.name && strings.HasSuffix(file, "_test.go") {
			return []diag.Frame{{File: file, Line: int(fn.Pos.Line)}}
		}
	}
	return nil
}

// authored reports whether a frame is in a test file, or outside the library.
func authored(k *ir.Kernel, frame diag.Frame) bool {
	return strings.HasSuffix(frame.File, "_test.go") || slices.ContainsFunc(k.Funcs, func(fn ir.Func) bool {
		return !k.Packages[fn.Pkg].Library && frame.File != "" && k.Files[fn.Pos.File] == frame.File
	})
}
