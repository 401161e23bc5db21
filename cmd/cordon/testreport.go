package main

import (
	"fmt"
	"strings"

	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/testrun"
)

// startJSON has all that the tester reports of packages become events, and not text.
func (t *tester) startJSON() {
	t.Events = testrun.NewEvents(func(e testrun.Event) {
		if t.writeErr == nil {
			t.writeErr = t.printJSON(e, "")
		}
	})
	t.out, t.Verbose, t.blamed = t.Events, true, map[[2]string]bool{}
}

// begin comes before any output of a package that was built.
func (t *tester) begin(subject *load.Subject) {
	if t.asJSON {
		t.Events.Start(subject.Path)
	}
}

// stopped reports what ended a package's tests early, if anything did.
func (t *tester) stopped(err error) {
	if !t.asJSON {
		t.report(err)
		return
	}
	// By this word, which Go's timeout has too, readers know that the later tests never ran.
	for _, e := range details(err) {
		fmt.Fprintf(t.Events, "panic: %v\n%s", e, e.Traceback())
	}
}

// refused reports the tests that could not be built, once the others have run.
func (t *tester) refused(refusals []frontend.Refusal) {
	if !t.asJSON {
		t.report(t.refusalOf(refusals))
		return
	}
	for i, r := range refusals {
		t.Events.Refuse(r.Test, t.worded(t.refusalOf(refusals[i:i+1])))
	}
}

// conclude prints a package's last line. The action is that of its last event.
func (t *tester) conclude(action, format string, args ...any) {
	if line := fmt.Sprintf(format, args...); t.asJSON {
		t.Events.End(line, action, "")
	} else {
		fmt.Fprint(t.out, line)
	}
}

// unbuilt is the whole report of a package of which no test can run. It returns the exit status.
func (t *tester) unbuilt(subject *load.Subject, refusals []frontend.Refusal, err error) int {
	refusal, reasons := t.refusalOf(refusals), t.firstReasons(details(err))
	line := fmt.Sprintf("FAIL\t%s [build failed]\n", subject.Path)
	if !t.asJSON {
		t.report(refusal)
		t.report(reasons)
		fmt.Fprint(t.out, line)
		return status(err)
	}
	var pos string
	if len(reasons) > 0 {
		pos = reasons[0].Pos
	}
	id, text := subject.Blame(pos), t.worded(refusal)+t.worded(reasons)
	// A package that several import fails once.
	if key := [2]string{id, text}; !t.blamed[key] {
		t.blamed[key] = true
		t.Events.BuildFailed(id, text)
	}
	t.Events.Start(subject.Path)
	t.Events.End(line, "fail", id)
	return status(err)
}

// worded returns what report would print, without colours.
func (t *tester) worded(err error) string {
	var text strings.Builder
	plain := app{stderr: &lineWriter{w: &text}, rules: t.app.rules, allErrors: t.allErrors}
	plain.report(err)
	return text.String()
}
