package sandbox

import (
	"errors"
	"unsafe"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/marshal"
)

// A plannedExchange moves values by a plan.
type plannedExchange struct {
	plugin        *Plugin
	plan          *marshal.Plan
	args, results unsafe.Pointer
	// taken is the bytes of the Go values of the results.
	taken int64
}

func (x *plannedExchange) Put(run *engine.Run, args engine.Addr) error {
	var c marshal.Copier
	c.Begin(run, x.plugin.inboundLimit())
	if err := c.Store(x.plan.Args, args, x.args); err != nil {
		return argumentError(err)
	}
	return nil
}

func (x *plannedExchange) Take(run *engine.Run, results engine.Addr) error {
	var c marshal.Copier
	c.Begin(run, x.plugin.maxResults)
	if slot := x.plan.Failure; slot != nil && slot.Failed(run.Heap(), results) {
		return returnedError(&c, slot, results)
	}
	if err := c.Load(x.plan.Results, results, x.results); err != nil {
		return resultError(&c, err)
	}
	x.taken = c.Size
	return nil
}

func argumentError(err error) *diag.Error {
	switch {
	case errors.Is(err, marshal.ErrTooLarge):
		return diag.Errorf(diag.CallArgument, "the arguments do not fit the instance's memory").Fix("pass less, or raise the limit with WithMemory")
	case marshal.Named(err):
		return diag.Errorf(diag.CallArgument, "%v", err)
	default:
		return diag.Errorf(diag.CallArgument, "an argument cannot cross: %v", err)
	}
}

func resultError(c *marshal.Copier, err error) error {
	if errors.Is(err, marshal.ErrTooLarge) {
		return diag.Errorf(diag.LimitOutput, "the call's results exceed %s", bytesize.Format(c.Limit)).
			Fix("return less, or raise the limit with WithMaxResultSize")
	}
	return diag.Errorf(diag.KernelValue, "a result cannot cross: %v", err)
}

// maxErrorCode bounds the bytes of the code of an export's error.
const maxErrorCode = 256

func returnedError(c *marshal.Copier, slot *marshal.ErrorSlot, results engine.Addr) error {
	e, err := c.LoadError(slot, results)
	if err != nil {
		return resultError(c, err)
	}
	message := diag.Clip(e.Message, diag.MaxText)
	return &diag.Error{Code: diag.KernelError, Message: message, Cause: &diag.Returned{Code: diag.Clip(e.Code, maxErrorCode), Message: message}}
}
