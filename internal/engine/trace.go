package engine

import (
	"iter"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// Bounds on what an error holds.
const (
	maxReason     = 64
	maxName       = 512 // of a package, a function or a file
	maxGoroutines = 100
)

// A site as a kernel knows it stands for one call of the source. Its low half is
// a abi.SiteID, and its high half says which of the calls inlined there.

// position returns where a abi.SiteID is, and how many calls are active there.
func (p *Program) position(id abi.SiteID) (fn ir.FuncID, pos ir.Pos, calls int) {
	if id < abi.FirstSite || int(id) >= len(p.module.Sites) {
		return ir.NoFunc, ir.Pos{}, 0
	}
	pos = p.instrs[id].Pos
	return p.module.Sites[id].Func, pos, p.source.Calls(pos)
}

// call returns the function and position of a site, or ir.NoFunc.
func (p *Program) call(site uint64) (ir.FuncID, ir.Pos) {
	fn, pos, calls := p.position(abi.SiteID(site))
	if site>>32 >= uint64(calls) {
		return ir.NoFunc, ir.Pos{}
	}
	return p.source.Call(fn, pos, int(site>>32))
}

// expand yields the site of each call at each abi.SiteID.
func (p *Program) expand(ids iter.Seq[uint64]) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for id := range ids {
			_, _, calls := p.position(abi.SiteID(id))
			for n := range uint64(calls) {
				if !yield(n<<32 | id) {
					return
				}
			}
		}
	}
}

// frame describes a site that a kernel named. It reports whether a trace should show it.
func (p *Program) frame(site uint64) (_ diag.Frame, shown bool) {
	id, pos := p.call(site)
	if id == ir.NoFunc {
		return diag.Frame{}, false
	}
	fn := &p.k.Funcs[id]
	frame := diag.Frame{Function: p.funcName(id), File: clip(p.k.Files[pos.File]), Line: int(pos.Line)}
	return frame, !fn.Wrapper && p.k.Packages[fn.Pkg].Path != "runtime"
}

// funcName bounds a name before it is copied, since an error can repeat it thousands of times.
func (p *Program) funcName(id ir.FuncID) string {
	fn := &p.k.Funcs[id]
	if path := p.k.Packages[fn.Pkg].Path; max(len(path), len(fn.Name)) > maxName {
		return clip(path) + "." + clip(fn.Name)
	}
	return p.k.FuncName(id)
}

func clip(name string) string { return diag.Clip(name, maxName) }

// stack describes the first sites that a trace should show.
func (p *Program) stack(sites iter.Seq[uint64]) []diag.Frame {
	var frames []diag.Frame
	seen := 0
	for id := range sites {
		if frame, shown := p.frame(id); shown {
			frames = append(frames, frame)
		}
		seen++
		if len(frames) == abi.MaxTrace || seen == 10*abi.MaxTrace {
			break
		}
	}
	return frames
}

// sites yields the thread's active calls, as far as they are known.
func (t *thread) sites() iter.Seq[uint64] {
	return t.in.p.expand(func(yield func(uint64) bool) {
		if t.sp == 0 {
			yield(uint64(t.site))
			return
		}
		for site := range t.frames() {
			if !yield(uint64(site)) {
				return
			}
		}
	})
}

// unwound yields the sites that the last unwinding passed.
func (t *thread) unwound() iter.Seq[uint64] {
	return t.in.p.expand(t.numbers(abi.AddrTrace, min(t.heap.Load32(abi.AddrTraceLen), abi.MaxTrace), 4))
}

func (t *thread) numbers(at Addr, count, size uint32) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i := uint32(0); i < count && yield(t.heap.Load(at+i*size, size)); i++ {
		}
	}
}

// storeSites fills the slice at an address with the sites outside wrappers, after skipping some.
func (op hostOp) storeSites(slice Addr, skip int64, sites iter.Seq[uint64]) {
	in := op.in
	op.heap.Charge(160)
	at, room := op.loadSlice(slice)
	n := uint32(0)
	for id := range sites {
		op.heap.Charge(20)
		if n == room {
			break
		}
		if fn, _ := in.p.call(id); in.p.k.Funcs[fn].Wrapper {
			continue
		}
		if skip > 0 {
			skip--
			continue
		}
		op.heap.Store64(at+8*n, id)
		n++
	}
	op.heap.Store64(op.results, uint64(n))
}

func (op hostOp) abort() {
	in := op.in
	in.run.checkFuel()
	message := op.loadText(op.args+8, diag.MaxText)
	e := &diag.Error{Code: diag.KernelFatal, Message: message}
	switch ir.Abort(op.heap.Load64(op.args)) {
	case ir.AbortPanic:
		e.Code = diag.KernelPanic
	case ir.AbortValue:
		e.Code = diag.KernelValue
	case ir.AbortDeadlock:
		e.Code, e.Message = diag.KernelDeadlock, "all goroutines are asleep - deadlock!"
		op.waiting = op.args + 8
		for _, t := range in.threads.all {
			if t != nil && t.waiting != 0 && len(e.Goroutines) < maxGoroutines {
				g := diag.Goroutine{ID: t.id + 1, Waiting: op.loadText(t.waiting, maxReason), Stack: in.p.stack(t.sites())}
				e.Goroutines = append(e.Goroutines, g)
			}
		}
	}
	at, n := op.loadSlice(op.args + 16)
	e.Stack = in.p.stack(op.numbers(at, n, 8))
	in.run.Stop(e)
}

// uncaught describes an unwinding that left the kernel.
func (t *thread) uncaught() *diag.Error {
	cause, message := t.lastFault()
	if cause == ir.CauseRaise {
		message = "a panic left the kernel"
	}
	return &diag.Error{Code: diag.KernelPanic, Message: message, Stack: t.in.p.stack(t.unwound())}
}
