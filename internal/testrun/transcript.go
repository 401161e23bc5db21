package testrun

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const indent = "    "

// A test is one that has begun and not ended.
type test struct {
	name   string
	parent *test // nil at the top
	paused bool

	since   time.Time
	elapsed time.Duration // before since

	// report is what follows its verdict: those of its subtests, and without -v its log.
	report  bytes.Buffer
	partial []byte        // an unfinished line of T.Output
	printed *bytes.Buffer // not nil for an example
}

// A transcript words the events of tests as go test does.
type transcript struct {
	out     io.Writer
	verbose bool
	last    string // the test that the latest line was about
}

// announce prints a line such as "=== RUN   TestX" with -v.
func (s *transcript) announce(t *test, event, detail string) {
	if s.verbose {
		s.last = t.name
		fmt.Fprintf(s.out, "=== %-5s %s%s\n", event, t.name, detail)
	}
}

// log adds an entry, whose later lines are indented further.
func (s *transcript) log(t *test, text string) {
	s.endLine(t)
	s.write(t, strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+indent)+"\n")
}

// write adds text to the log, a line at a time.
func (s *transcript) write(t *test, text string) {
	for line := range strings.Lines(text) {
		t.partial = append(t.partial, line...)
		if !strings.HasSuffix(line, "\n") {
			break
		}
		out := io.Writer(&t.report)
		if s.verbose {
			out = s.out
			if s.last != t.name {
				s.announce(t, "NAME", "")
			}
		}
		fmt.Fprintf(out, "%s%s", indent, t.partial)
		t.partial = t.partial[:0]
	}
}

func (s *transcript) endLine(t *test) {
	if len(t.partial) > 0 {
		s.write(t, "\n")
	}
}

// end gives a test its verdict: PASS, FAIL or SKIP.
func (s *transcript) end(t *test, verdict string) {
	s.endLine(t)
	if verdict != "FAIL" && !s.verbose {
		return
	}
	text := fmt.Sprintf("--- %s: %s (%.2fs)\n%s", verdict, t.name, (t.elapsed + time.Since(t.since)).Seconds(), &t.report)
	if t.parent == nil {
		s.last = t.name
		fmt.Fprint(s.out, text)
		return
	}
	for line := range strings.Lines(text) {
		t.parent.report.WriteString(indent + line)
	}
}

// mismatch returns the complaint about an example's output, or "".
func mismatch(got, want string, unordered bool) string {
	lines := func(text string) []string { return slices.Sorted(strings.SplitSeq(strings.TrimSpace(text), "\n")) }
	switch {
	case unordered && !slices.Equal(lines(got), lines(want)):
		return fmt.Sprintf("got:\n%s\nwant (unordered):\n%s\n", got, want)
	case !unordered && strings.TrimSpace(got) != strings.TrimSpace(want):
		return fmt.Sprintf("got:\n%s\nwant:\n%s\n", strings.TrimSpace(got), strings.TrimSpace(want))
	}
	return ""
}
