package engine

import (
	"errors"
	"unsafe"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/heap"
)

// A Brief describes an export whose arguments are flat. Its calls leave out the steps that only others need.
type Brief struct {
	Export int
	Args   *heap.Flat
	// Results is nil unless they are all numbers, but for an error, which is there if the byte at Failed is not zero.
	Results *heap.Flat
	Failed  int // or -1
	// Exchange takes any other results.
	Exchange Exchange
}

// ErrNotBrief says that a call has not begun, and must be made by [Instance.Call].
var ErrNotBrief = errors.New("engine: the call cannot be brief")

// HasBriefCalls reports whether [Instance.CallBriefly] may be used.
func (p *Program) HasBriefCalls() bool { return p.pauses && !p.concurrent && p.opts.Profile == nil }

// CallBriefly is [Instance.Call], with the same outcome and usage, of the structs at args and results.
func (in *Instance) CallBriefly(r *Run, b *Brief, args, results unsafe.Pointer) (err error) {
	h, at, main := &in.heap, &in.p.module.Exchange[b.Export], in.threads.main
	if in.err != nil || in.interrupt.Load() != nil || main.native == nil || h.Marking() {
		return ErrNotBrief
	}
	r.in, r.reserve, in.entered = in, max(r.budget.Fuel, 0), r
	r.attach()
	defer in.leave(r, &err)
	tuples := h.View(at.Args, int(at.Size))
	if clear(tuples); !h.StoreFlat(b.Args, tuples, args) {
		return ErrNotBrief
	}
	r.args, r.argsAddr = in.p.args[b.Export], at.Args
	fuel, _, failure := main.native.Enter(int32(h.Fuel), main.segments[0].word(), abi.EntryExport+b.Export, 0)
	if main.settle(fuel, 0, failure); main.paused {
		in.threads.drive(func() {})
	}
	in.threads.conclude()
	r.checkBudget()
	out := h.View(at.Results, int(at.Args+at.Size-at.Results))
	if b.Results == nil || b.Failed >= 0 && out[b.Failed] != 0 {
		return in.rest(r.end(b.Exchange.Take(r, at.Results)))
	}
	b.Results.Load(out, results)
	return in.rest(r.end(nil))
}
