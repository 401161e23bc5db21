package opt

import (
	"context"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// A Pass is a set of optimizations.
type Pass uint8

// The optimizations.
const (
	// Inline replaces calls of small functions and known closures with their bodies.
	Inline Pass = 1 << iota
	// Fold works out constants, known types and repeated expressions.
	Fold
	// Prune removes instructions whose results are unused, and functions that nothing reaches.
	Prune
	// Split moves parts of a huge function, and the arms of a large recursive one, into functions of their own.
	Split

	// The rest are decisions that IR cannot express, so lowering makes them.

	// Escape keeps allocations that do not escape in locals or in the frame.
	Escape
	// Checks leaves out the nil, bounds and unwinding checks that cannot fail.
	Checks
	// Roots stores a reference for the collector only where it is needed.
	Roots

	All = Roots<<1 - 1
)

// A Kernel is an optimized kernel, which can still tell the calls of the source.
type Kernel struct {
	ir.Kernel
	// origins runs parallel to Files. Inlined code has file entries of its own.
	origins []origin
	// ownsTypes says that Types is no longer the source's table.
	ownsTypes bool
}

// Footprint returns the bytes of memory that k holds, beyond the source's tables and the bodies of functions.
func (k *Kernel) Footprint() int {
	n := ir.Bytes(k.Funcs) + ir.Bytes(k.Files) + ir.Bytes(k.origins)
	if k.ownsTypes {
		n += ir.Bytes(k.Types)
	}
	return n
}

// An origin says which call of the source a position belongs to.
type origin struct {
	// fn was inlined at caller. It is NoFunc for code that is in its own function.
	fn     ir.FuncID
	caller ir.Pos
	depth  int
	// hidden marks the call of a part that was split off. The part's own frame stands for both.
	hidden bool
}

// Calls returns how many calls of the source are active at a position.
func (k *Kernel) Calls(pos ir.Pos) int {
	if o := k.origins[pos.File]; !o.hidden {
		return o.depth + 1
	}
	return 0
}

// Call returns the nth of the calls that are active at a position of function
// fn, innermost first. n must be less than Calls(pos).
func (k *Kernel) Call(fn ir.FuncID, pos ir.Pos, n int) (ir.FuncID, ir.Pos) {
	for range n {
		pos = k.origins[pos.File].caller
	}
	if o := k.origins[pos.File]; o.fn != ir.NoFunc {
		fn = o.fn
	}
	return fn, pos
}

// maxInlined bounds the bytes of memory that inlining adds to a kernel.
const maxInlined = 32 << 20

type optimizer struct {
	*Kernel
	passes Pass
	funcs  []funcState
	// growth is how many more instructions inlining may copy, and room how many more bytes.
	growth, room int
	// stringsChange says that a string may share its memory with what can be written.
	stringsChange bool
	scratch
}

type funcState struct {
	started, done bool
	// cost is what a copy of the optimized body costs, or -1 if it cannot be inlined.
	cost int
	// bytes is the memory that a copy takes.
	bytes int
}

// Optimize applies some passes. It does not change k, and shares its tables.
func Optimize(k *ir.Kernel, passes Pass) *Kernel {
	optimized, _ := Consume(context.Background(), k.Fork(), passes) // only the context can fail it
	return optimized
}

// Consume is [Optimize] for a kernel that the caller does not use again. It lets
// go of each body as it makes the new one, so the code is never in memory twice.
// It gives up with the error of ctx once that ends.
func Consume(ctx context.Context, k *ir.Kernel, passes Pass) (*Kernel, error) {
	sources := len(k.Funcs)
	o := &optimizer{Kernel: &Kernel{Kernel: *k}, passes: passes, funcs: make([]funcState, sources), growth: 1000, room: maxInlined}
	o.stringsChange = k.Uses(ir.OpView, ir.OpSpan, ir.OpRefAt, ir.OpRefSpan)
	k.Funcs = nil
	o.Files = slices.Clone(k.Files)
	o.origins = slices.Repeat([]origin{{fn: ir.NoFunc}}, len(k.Files))
	for i := range o.Funcs {
		o.growth += len(o.Funcs[i].Code)
	}
	for id := range sources {
		if err := o.optimize(ctx, ir.FuncID(id)); err != nil {
			return nil, err
		}
	}
	o.scratch = scratch{}
	if passes&Prune != 0 {
		o.pruneFuncs()
	}
	if passes&Split != 0 {
		for id, recurs := range o.findRecursive() {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if recurs {
				o.splitArms(ir.FuncID(id))
			}
			o.split(ir.FuncID(id))
		}
	}
	return o.Kernel, nil
}

// optimize does a function's callees first, so that they are inlined in their final form.
func (o *optimizer) optimize(ctx context.Context, id ir.FuncID) error {
	state, fn := &o.funcs[id], &o.Funcs[id]
	if state.started {
		return nil
	}
	state.started = true
	for i := range fn.Code {
		if in := &fn.Code[i]; in.Op.Info().Aux == ir.AuxFunc {
			if err := o.optimize(ctx, ir.FuncID(in.Aux)); err != nil {
				return err
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	o.rewrite(fn)
	if o.passes&Prune != 0 {
		o.pruneCode(fn)
	}
	fn.Code, fn.Regs = slices.Clone(fn.Code), slices.Clone(fn.Regs) // out of the scratch
	state.done, state.cost, state.bytes = true, o.inlineCost(id), fn.Footprint()
	return nil
}

// addOrigin returns a new entry for a file, with an origin.
func (o *optimizer) addOrigin(file uint32, from origin) uint32 {
	const entryBytes = 48 // a string and an origin
	o.room -= entryBytes
	o.Files, o.origins = append(o.Files, o.Files[file]), append(o.origins, from)
	return uint32(len(o.Files) - 1)
}

func (o *optimizer) numInputs(fn *ir.Func) int { return fn.Captures + len(o.Under(fn.Sig).Params) }
