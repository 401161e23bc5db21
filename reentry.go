package cordon

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/diag"
)

// reentryDelay is how long a caller waits before it suspects that it waits for itself.
const reentryDelay = 5 * time.Millisecond

// servePrefix begins the names of the methods beneath which a call runs the host's own code.
var servePrefix = reflect.TypeFor[Instance]().PkgPath() + ".(*Instance).serve"

// An insideKey asks a context whether it belongs to the running call of an instance.
type insideKey struct{ in *Instance }

// wait takes the instance's turn once it is free, unless that would be never.
func (in *Instance) wait(ctx context.Context) error {
	if ctx.Value(insideKey{in}) != nil {
		return errReentrant()
	}
	ready := in.turn.join()
	suspect := time.NewTimer(reentryDelay)
	defer suspect.Stop()
	var err error
	for err == nil {
		select {
		case <-ready:
			return nil
		case <-ctx.Done():
			err = errCanceled(ctx)
		case <-suspect.C:
			if in.onStack() {
				err = errReentrant()
			}
		}
	}
	if !in.turn.quit(ready) {
		in.leave()
	}
	return err
}

func errReentrant() error {
	return diag.Errorf(ErrCallReentrant, "a binding called the instance that is calling it").
		Fix("make the call after this one returns, or use another instance")
}

// onStack reports whether this goroutine is inside a binding or a sink that the
// instance called. It catches one that calls back with a context of its own.
//
// Go gives goroutines no identity, and learning one would slow every host call.
// But a traceback shows each frame's receiver, and only a stuck caller needs it.
func (in *Instance) onStack() bool {
	pcs := make([]uintptr, 1024)
	frames, serving := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs)]), 0
	for f, more := frames.Next(); more; f, more = frames.Next() {
		if name, ok := strings.CutPrefix(f.Function, servePrefix); ok && !strings.Contains(name, ".") {
			serving++
		}
	}
	if serving == 0 {
		return false
	}
	self := fmt.Appendf(nil, "(%p", in)
	for line := range bytes.Lines(debug.Stack()) {
		if rest, ok := bytes.CutPrefix(line, []byte(servePrefix)); ok && !bytes.Contains(rest, self) {
			serving--
		}
	}
	// What is left is this instance's frame, or one that a long traceback omits.
	return serving > 0
}
