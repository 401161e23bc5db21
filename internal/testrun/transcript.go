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
	events  *Events // not nil for -json, and then out writes to it
	last    string  // the test that the latest line was about
}

// announce prints a line such as "=== RUN   TestX" with -v.
func (s *transcript) announce(t *test, event, detail string) {
	if !s.verbose {
		return
	}
	s.last = t.name
	line := fmt.Sprintf("=== %-5s %s%s\n", event, t.name, detail)
	if s.events == nil {
		fmt.Fprint(s.out, line)
		return
	}
	key, value, _ := strings.Cut(strings.TrimPrefix(detail, " "), " ")
	s.events.announce(Event{Action: strings.ToLower(event), Test: t.name, Key: key, Value: value}, line)
}

// turnTo says that what is printed next is a test's, or with nil the package's. Only events show that.
func (s *transcript) turnTo(t *test) {
	switch {
	case s.events == nil:
	case t == nil:
		s.events.turnTo("")
	default:
		s.events.turnTo(t.name)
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
			if s.turnTo(t); s.events == nil && s.last != t.name {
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
	elapsed := seconds(t.elapsed+time.Since(t.since), 10*time.Millisecond)
	text := fmt.Sprintf("--- %s: %s (%.2fs)\n", verdict, t.name, *elapsed)
	if s.events != nil { // which tell of a subtest as soon as it ends
		s.events.announce(Event{Action: strings.ToLower(verdict), Test: t.name, Elapsed: elapsed}, text)
		_, _ = t.report.WriteTo(s.out)
		return
	}
	text += t.report.String()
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
