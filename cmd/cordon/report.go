package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/cordon/cordon/internal/diag"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 3
	exitLimit       = 4
	exitInterrupted = 130 // as a shell reports SIGINT
)

// statuses gives the exit status of a code, or else of the word before its dot.
var statuses = map[diag.Code]int{
	"command": exitUsage, "call": exitUsage, "host": exitUsage, "rules": exitUsage, "key": exitUsage, "settings": exitUsage, diag.PolicyInvalid: exitUsage, diag.ReplayFormat: exitUsage,
	"build": exitRefused, "package": exitRefused, "verify": exitRefused, "link": exitRefused, "policy": exitRefused,
	"limit":           exitLimit,
	diag.CallCanceled: exitInterrupted,
}

func status(err error) int {
	if err == nil {
		return exitOK
	}
	if list := details(err); len(list) > 0 {
		class, _, _ := strings.Cut(string(list[0].Code), ".")
		for _, key := range []diag.Code{list[0].Code, diag.Code(class)} {
			if status, ok := statuses[key]; ok {
				return status
			}
		}
	}
	return exitFailed
}

// details returns the outermost of Cordon's errors in err, without their causes.
func details(err error) diag.List {
	for ; err != nil; err = errors.Unwrap(err) {
		switch err := err.(type) { //nolint:errorlint // the loop unwraps, and stops at either type
		case diag.List:
			return err
		case *diag.Error:
			return diag.List{err}
		}
	}
	return nil
}

// report prints an error, if there is one.
func (a *app) report(err error) {
	all := details(err)
	shown := a.abridge(all)
	for _, e := range shown {
		place, cause, _ := strings.Cut(e.Error(), string(e.Code)+":")
		a.stderr.line(a.colors.paint(bold, "cordon: "+place) + a.colors.paint(red, string(e.Code)+":") + cause)
		fmt.Fprint(a.stderr, e.Traceback())
	}
	if hint := a.admission(all, shown); hint != "" {
		a.stderr.line(a.colors.paint(bold, "cordon: ") + diag.Escape(hint))
	}
}

func (a *app) abridge(errs diag.List) diag.List {
	if a.allErrors {
		return errs
	}
	return diag.Abridge(errs)
}

// warn prints a problem that does not stop the command.
func (a *app) warn(err error) {
	a.stderr.line(a.colors.paint(bold, "cordon: ") + a.colors.paint(yellow, "warning:") + " " + diag.Escape(err.Error()))
}

// fileError describes a failure to read or write path.
func fileError(verb, path string, err error) *diag.Error {
	cause := err
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		cause = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		cause = e.Err
	}
	return &diag.Error{Code: diag.CommandFile, Message: fmt.Sprintf("cannot %s %s: %v", verb, path, cause), Cause: err}
}

func (a *app) print(text string) error {
	if _, err := io.WriteString(a.stdout, text); err != nil {
		return fileError("write", "standard output", err)
	}
	return nil
}

// printJSON prints v. It escapes every character that a terminal might act on,
// of which encoding/json lets some through.
func (a *app) printJSON(v any, indent string) error {
	var raw, safe strings.Builder
	enc := json.NewEncoder(&raw)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(v); err != nil {
		return diag.Errorf(diag.Internal, "%v", err)
	}
	for _, r := range raw.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return a.print(safe.String())
}

// A lineWriter is a stream that the command shares with a plugin, which may leave a line unfinished.
type lineWriter struct {
	w io.Writer
	// mu orders the command's own lines after a write that a stopped plugin left behind.
	mu      sync.Mutex
	midLine bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(p) > 0 {
		w.midLine = p[len(p)-1] != '\n'
	}
	return w.w.Write(p)
}

// line writes text on a line of its own.
func (w *lineWriter) line(text string) {
	w.mu.Lock()
	if w.midLine {
		text = "\n" + text
	}
	w.mu.Unlock()
	fmt.Fprintln(w, text)
}
