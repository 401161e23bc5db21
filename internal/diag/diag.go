// Package diag defines the error that every part of Cordon reports, and its
// stable codes.
//
// Names, messages and frames may come from a plugin and are untrusted. An
// [Error] keeps them as they are, and escapes them when it is printed.
package diag

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Error is a refusal, a limit or a kernel's failure.
type Error struct {
	Code Code
	// Pos is "file:line", "file:line:col" or empty.
	Pos string
	// Message names the cause, and Remedy says what to do about it.
	Message, Remedy string
	// Stack is where the kernel was, innermost call first.
	Stack []Frame
	// Goroutines says where each goroutine waits in a deadlock.
	Goroutines []Goroutine
	// Cause is the underlying error, if there is one.
	Cause error
}

// A Frame is one call in a kernel's stack.
type Frame struct {
	Function string
	File     string
	Line     int
}

// A Goroutine is a parked goroutine of a kernel.
type Goroutine struct {
	ID int
	// Waiting is the reason, such as "chan receive".
	Waiting string
	Stack   []Frame
}

// Errorf returns an error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// At sets the position and returns e.
func (e *Error) At(pos string) *Error {
	e.Pos = pos
	return e
}

// Fix sets the remedy and returns e.
func (e *Error) Fix(format string, args ...any) *Error {
	e.Remedy = fmt.Sprintf(format, args...)
	return e
}

// Error returns one line: the position, the code, the message and the remedy.
// An error with a stack takes its position from the innermost frame.
func (e *Error) Error() string {
	s := string(e.Code) + ": " + e.Message
	if e.Remedy != "" {
		s += "; " + e.Remedy
	}
	switch {
	case e.Pos != "":
		s = e.Pos + ": " + s
	case len(e.Stack) > 0 && e.Stack[0].File != "":
		s = fmt.Sprintf("%s:%d: %s", e.Stack[0].File, e.Stack[0].Line, s)
	}
	return Escape(s)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// Is reports whether target is e's code.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

// Traceback returns the stack, or those of the goroutines, in Go's style.
func (e *Error) Traceback() string {
	var b strings.Builder
	frames := func(stack []Frame) {
		for _, f := range stack {
			fmt.Fprintf(&b, "%s(...)\n\t%s:%d\n", Escape(f.Function), Escape(f.File), f.Line)
		}
	}
	if len(e.Goroutines) == 0 {
		frames(e.Stack)
	}
	for i, g := range e.Goroutines {
		if i > 0 {
			b.WriteByte('\n')
		}
		fmt.Fprintf(&b, "goroutine %d [%s]:\n", g.ID, Escape(g.Waiting))
		frames(g.Stack)
	}
	return b.String()
}

// A List is several errors found in one pass. It is never empty.
type List []*Error

// ListOf returns the errors in err, or nil for none. One that has no code becomes an internal one.
func ListOf(err error) List {
	if list, ok := errors.AsType[List](err); ok || err == nil {
		return list
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return List{e}
	}
	return List{Errorf(Internal, "%v", err)}
}

// Error returns one line for each error, but only a few for each dependency of a plugin.
func (l List) Error() string {
	l = Abridge(l)
	lines := make([]string, len(l))
	for i, e := range l {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns the errors.
func (l List) Unwrap() []error {
	errs := make([]error, len(l))
	for i, e := range l {
		errs[i] = e
	}
	return errs
}

// Err returns l as an error, or nil if it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

// Escape replaces what could move a terminal's cursor or split a log record
// with its Go escape.
func Escape(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || n > 1) {
			b.WriteString(s[:n])
		} else {
			quoted := strconv.Quote(s[:n])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[n:]
	}
	return b.String()
}
