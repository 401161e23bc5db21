package sandbox

import (
	"unsafe"

	"github.com/cordon/cordon/internal/diag"
)

// A Passed is what the handler of a chain returns. It is laid out as the results of that handler's entry are.
type Passed[E any] struct {
	Event E
	Veto  string
}

// Merge returns an event as a handler changed it, and the names of the fields that it changed.
// It keeps what the handler could not see.
func Merge[E any](entry Entry, given, returned E) (_ E, fields []string, _ error) {
	fields, err := entry.plan.First.Merge(unsafe.Pointer(&given), unsafe.Pointer(&returned))
	if err != nil {
		return *new(E), nil, diag.Errorf(diag.LinkMismatch, "the handler would lose data: %v", err).Fix("build the plugin against the host's contract")
	}
	return given, fields, nil
}

// Weigh says how much an event burdens a handler. The event must have crossed to or from that handler, which bounds the work.
func Weigh[E any](entry Entry, event E) int64 {
	w := entry.plan.First.Weigh(unsafe.Pointer(&event))
	return w.Bytes + w.Fuel
}
