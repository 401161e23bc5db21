package testing

import (
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"unicode"

	"github.com/cordon/cordon/internal/guest/test/harness"
)

func (c *common) Log(args ...any)                   { c.log(fmt.Sprintln(args...)) }
func (c *common) Logf(format string, args ...any)   { c.log(fmt.Sprintf(format, args...)) }
func (c *common) Error(args ...any)                 { c.Log(args...); c.Fail() }
func (c *common) Errorf(format string, args ...any) { c.Logf(format, args...); c.Fail() }
func (c *common) Fatal(args ...any)                 { c.Log(args...); c.FailNow() }
func (c *common) Fatalf(format string, args ...any) { c.Logf(format, args...); c.FailNow() }
func (c *common) Skip(args ...any)                  { c.Log(args...); c.SkipNow() }
func (c *common) Skipf(format string, args ...any)  { c.Logf(format, args...); c.SkipNow() }

func (c *common) log(text string) {
	at := c.callSite()
	file := at.File[strings.LastIndexByte(at.File, '/')+1:]
	harness.Report(c.listener().id, "log", file+":"+strconv.Itoa(at.Line)+": "+text)
}

// listener returns the test that takes c's output: once c is done, that is a parent.
func (c *common) listener() *common {
	for c.done {
		c = c.parent
	}
	return c
}

// Output returns a writer to the test's log, which adds no positions.
func (c *common) Output() io.Writer { return output{c} }

type output struct{ test *common }

func (o output) Write(p []byte) (int, error) {
	harness.Report(o.test.listener().id, "write", string(p))
	return len(p), nil
}

// Attr gives the test an attribute, which -v shows.
func (c *common) Attr(key, value string) {
	switch {
	case strings.ContainsFunc(key, unicode.IsSpace):
		c.Errorf("disallowed whitespace in attribute key %q", key)
	case strings.ContainsAny(value, "\r\n"):
		c.Errorf("disallowed newline in attribute value %q", value)
	default:
		harness.Report(c.id, "attr", key+" "+value)
	}
}

// Helper has the log give the position of the calling function's caller, instead of its own.
func (c *common) Helper() {
	pcs := make([]uintptr, 1)
	runtime.Callers(2, pcs)
	if c.helpers == nil {
		c.helpers = map[string]bool{}
	}
	caller, _ := runtime.CallersFrames(pcs).Next()
	c.helpers[caller.Function] = true
}

// stack returns the innermost calls of the running goroutine.
func stack() []uintptr {
	pcs := make([]uintptr, 50)
	return pcs[:runtime.Callers(2, pcs)]
}

// callSite returns the innermost call outside this package and the helpers. If a
// cleanup or a subtest is all helpers, it goes on with the code that made that.
func (c *common) callSite() (site runtime.Frame) {
	for pcs := stack(); len(pcs) > 0; {
		frame, _ := runtime.CallersFrames(pcs[:1]).Next()
		switch pcs = pcs[1:]; {
		case frame.Function == "testing.(*common).cleanUp" && c.cleaning != nil:
			pcs, c = c.cleaning, &common{parent: c.parent, origin: c.origin, helpers: c.helpers}
		case frame.Function == "testing.(*common).perform" && c.parent != nil:
			pcs, c = c.origin, c.parent
		case ours(frame.Function):
		case c.helpers[frame.Function]:
			site = frame
		default:
			return frame
		}
	}
	if site.File == "" {
		return runtime.Frame{File: "testing.go", Line: 1}
	}
	return site
}

// ours reports whether a function is part of running tests, and not of a test.
func ours(function string) bool {
	pkg, _, _ := strings.Cut(function, ".")
	return pkg == "testing" || pkg == "runtime" || pkg == "reflect" || strings.Contains(function, "/guest/test/harness.")
}
