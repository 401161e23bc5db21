package runtime

import "github.com/cordon/cordon/internal/guest/rt"

// A program counter is a site times pcScale, plus one. Go code often subtracts
// one from a counter, and still means the same call. pcBase keeps counters apart
// from the addresses of function values.
const (
	pcScale = 2
	pcBase  = 1 << 62
)

// Callers fills pc with the active calls, less the first skip. Call 0 is Callers.
func Callers(skip int, pc []uintptr) int {
	skip = max(skip, 0)
	for limit := skip + len(pc) + 8; ; limit *= 2 {
		sites, n := rt.Trace(limit), -skip
		for i, site := range sites {
			if f := frameAt(pcBase + site*pcScale + 1); n < len(pc) && (i == 0 || !hidden(f.Function)) {
				if n >= 0 {
					pc[n] = f.PC
				}
				n++
			}
		}
		if n == len(pc) || len(sites) < limit {
			return max(n, 0)
		}
	}
}

// hidden reports whether a function is machinery that Go would not show.
func hidden(function string) bool {
	const prefix = "runtime."
	switch function {
	case panicFrame, "runtime.Caller", "runtime.Stack", "runtime.Goexit":
		return false
	}
	return len(function) > len(prefix) && function[:len(prefix)] == prefix
}

// Caller describes one active call. Call 0 is that of Caller.
func Caller(skip int) (pc uintptr, file string, line int, ok bool) {
	pcs := make([]uintptr, 1)
	if Callers(skip+2, pcs) == 0 {
		return 0, "", 0, false
	}
	f := frameAt(pcs[0])
	return f.PC, f.File, f.Line, true
}

// A Frame describes a call.
type Frame struct {
	PC       uintptr
	Func     *Func
	Function string
	File     string
	Line     int
	Entry    uintptr
}

const panicFrame = "runtime.gopanic"

func frameAt(pc uintptr) Frame {
	if pc < pcBase {
		return Frame{}
	}
	function, file, line := rt.Site((pc - pcBase) / pcScale)
	switch function {
	case "":
		return Frame{}
	case "runtime.callUnwinding":
		function = panicFrame
	}
	return Frame{PC: pc, Func: &Func{function, pc}, Function: function, File: file, Line: line, Entry: pc}
}

// Frames steps through the result of Callers.
type Frames struct{ pcs []uintptr }

// CallersFrames returns the frames of callers.
func CallersFrames(callers []uintptr) *Frames { return &Frames{callers} }

// Next returns a frame, and whether another follows.
func (f *Frames) Next() (frame Frame, more bool) {
	if len(f.pcs) > 0 {
		frame, f.pcs = frameAt(f.pcs[0]), f.pcs[1:]
	}
	return frame, len(f.pcs) > 0
}

// A Func is a function that is or was active.
type Func struct {
	name string
	pc   uintptr
}

// FuncForPC returns the function of a counter from Callers, or of the address of a function value, or nil.
func FuncForPC(pc uintptr) *Func {
	if pc < pcBase {
		if name, _, _ := rt.FuncInfo(pc); name != "" {
			return &Func{name, pc}
		}
	}
	return frameAt(pc).Func
}

// Name returns the function's qualified name.
func (f *Func) Name() string {
	if f == nil {
		return ""
	}
	return f.name
}

// Entry returns a counter within the function.
func (f *Func) Entry() uintptr { return f.pc }

// FileLine returns the place of a counter.
func (f *Func) FileLine(pc uintptr) (file string, line int) {
	if pc < pcBase {
		_, file, line = rt.FuncInfo(pc)
		return file, line
	}
	frame := frameAt(pc)
	return frame.File, frame.Line
}

// Stack writes the running goroutine's calls to buf. It cannot see the others'.
// It keeps the form that parsers of Go's tracebacks expect, with no arguments or offsets.
func Stack(buf []byte, all bool) int {
	n := copy(buf, "goroutine "+rt.FormatInt(int64(rt.GoroutineID()))+" [running]:\n")
	pcs := make([]uintptr, 100)
	for _, pc := range pcs[:Callers(2, pcs)] {
		f := frameAt(pc)
		if f.Function == panicFrame {
			f.Function = "panic"
		}
		n += copy(buf[n:], f.Function+"()\n\t"+f.File+":"+rt.FormatInt(int64(f.Line))+" +0x0\n")
	}
	return n
}
