package opt

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// The greatest costs of a body that is inlined.
const (
	// Twice this makes JSON under a tenth faster, and its load a fifth slower.
	maxInline = 18
	// A call that passes a known closure is worth more: the closure then needs no
	// call and no allocation, and the variables that it captures can be locals.
	maxInlineClosure = 200
	// maxInlineDepth bounds the calls that one position can stand for.
	maxInlineDepth = 16
)

// An expansion is one inlined call.
type expansion struct {
	id     ir.FuncID
	caller ir.Pos
	files  map[uint32]uint32 // the callee's file entries, to ours
	// results holds the variables that returns set, unless the body is straight.
	// Then its one return is its last instruction, and leaves its operands here.
	results  []ir.Reg
	straight bool
}

// inlineCost returns the cost of a copy of a function's body, or -1 if there must be none.
func (o *optimizer) inlineCost(id ir.FuncID) int {
	fn, cost, returns := &o.Funcs[id], 0, false
	if len(fn.Code) > 4*maxInlineClosure {
		return -1
	}
	for i := range fn.Code {
		in := &fn.Code[i]
		if o.origins[in.Pos.File].depth >= maxInlineDepth/2 {
			return -1
		}
		cost += (len(in.Args) + len(in.Defs)) / 4
		switch in.Op {
		case ir.OpGuard:
			return -1
		case ir.OpReturn:
			returns = true
		case ir.OpConst, ir.OpString, ir.OpZero, ir.OpGlobal, ir.OpVar, ir.OpGet, ir.OpRetype,
			ir.OpField, ir.OpFieldAddr, ir.OpLen, ir.OpCap, ir.OpBlock, ir.OpEnd, ir.OpBr:
		case ir.OpLoop:
			cost += 8
		default:
			if in.Op == ir.OpCall && ir.FuncID(in.Aux) == id {
				return -1
			}
			cost++
			if in.Op.Is(ir.Calls | ir.Collects | ir.Host) {
				cost += 4
			}
		}
	}
	// What only panics is never hot.
	if n := len(fn.Code); !returns && n > 0 && fn.Code[n-1].Op.Is(ir.Ends) {
		return -1
	}
	return cost
}

// call emits a call, directly if its target is known, and inlined if that is small.
func (w *writer) call(op ir.Op, aux uint64, args []ir.Reg, types []ir.TypeID) []ir.Reg {
	if w.passes&Fold != 0 && op == ir.OpInvoke {
		if box := w.def(args[0]); box.Op == ir.OpBox {
			if m, _ := w.Method(w.regs[box.Args[0]], ir.SelectorID(aux)); m.Func != ir.NoFunc {
				op, aux, args[0] = ir.OpCall, uint64(m.Func), box.Args[0]
			}
		}
	}
	limit := maxInline
	if op == ir.OpCallValue {
		if closure := w.def(args[0]); closure.Op == ir.OpClosure && len(closure.Args) == 0 && w.passes&Fold != 0 {
			op, aux, args = ir.OpCall, closure.Aux, args[1:]
		} else if closure.Op == ir.OpClosure && w.canInline(ir.FuncID(closure.Aux), maxInlineClosure) {
			return w.expand(ir.FuncID(closure.Aux), slices.Concat(closure.Args, args[1:]), types)
		}
	}
	if op == ir.OpCall {
		if slices.ContainsFunc(args, func(r ir.Reg) bool { return w.def(r).Op == ir.OpClosure }) && w.callsAParameter(ir.FuncID(aux)) {
			limit = maxInlineClosure
		}
		if w.canInline(ir.FuncID(aux), limit) {
			return w.expand(ir.FuncID(aux), args, types)
		}
	}
	return w.emit(op, aux, args, types...)
}

func (w *writer) callsAParameter(id ir.FuncID) bool {
	fn := &w.Funcs[id]
	return w.canInline(id, maxInlineClosure) && slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.OpCallValue && int(in.Args[0]) < w.numInputs(fn)
	})
}

func (w *writer) canInline(id ir.FuncID, limit int) bool {
	state := w.funcs[id]
	return w.passes&Inline != 0 && state.done && state.cost >= 0 && state.cost <= limit && state.bytes <= w.room &&
		len(w.Funcs[id].Code)+len(w.Funcs[id].Regs) <= w.growth && w.origins[w.pos.File].depth < maxInlineDepth/2
}

// expand copies a function's body in place of a call.
func (w *writer) expand(id ir.FuncID, inputs []ir.Reg, types []ir.TypeID) []ir.Reg {
	fn := &w.Funcs[id]
	w.growth -= 1 + max(len(fn.Code), len(fn.Regs))
	w.room -= w.funcs[id].bytes
	x := &expansion{id: id, caller: w.pos, files: map[uint32]uint32{}}
	first := slices.IndexFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.OpReturn })
	x.straight = first >= 0 && first == len(fn.Code)-1 || first < 0 && len(types) == 0
	if !x.straight {
		for _, t := range types {
			x.results = append(x.results, w.emit(ir.OpVar, 0, nil, t)...)
		}
		w.emit(ir.OpBlock, 0, nil)
	}
	b := &body{fn: fn, regs: make([]ir.Reg, len(fn.Regs)), inlined: x}
	copy(b.regs, inputs)
	w.pos = w.position(x, fn.Pos)
	w.copyBody(b)
	w.pos = x.caller
	if !x.straight {
		w.emit(ir.OpEnd, 0, nil)
		for i, t := range types {
			x.results[i] = w.emit(ir.OpGet, 0, []ir.Reg{x.results[i]}, t)[0]
		}
	}
	return x.results
}

// leave stands for a return that is depth constructs deep in an inlined body.
func (w *writer) leave(x *expansion, results []ir.Reg, depth int) {
	if x.straight {
		x.results = results
		return
	}
	for i, r := range results {
		w.emit(ir.OpSet, 0, []ir.Reg{x.results[i], r})
	}
	if depth > 0 {
		w.emit(ir.OpBr, uint64(depth), nil)
	}
}

// position translates a position of an inlined body, so that it remembers the call.
func (w *writer) position(x *expansion, pos ir.Pos) ir.Pos {
	if x == nil {
		return pos
	}
	file, ok := x.files[pos.File]
	if !ok {
		from := w.origins[pos.File]
		if from.fn == ir.NoFunc {
			from.fn, from.caller = x.id, x.caller
		} else {
			from.caller = w.position(x, from.caller)
		}
		from.depth = w.origins[from.caller.File].depth + 1
		file = w.addOrigin(pos.File, from)
		x.files[pos.File] = file
	}
	return ir.Pos{File: file, Line: pos.Line}
}
