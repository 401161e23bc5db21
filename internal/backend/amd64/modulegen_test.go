package amd64_test

import (
	"math/rand/v2"
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/test/machine"
	"github.com/cordon/cordon/internal/wasm"
)

func pick[T any](r *rand.Rand, list ...T) T { return list[r.IntN(len(list))] }

type callee struct {
	f               wasm.Func
	params, results []wasm.Type
	element         uint32 // unless it is an import
}

// A writer makes a module that ends, never traps, and leaves a trace of all its values in memory.
type writer struct {
	*rand.Rand
	m       *wasm.Module
	callees []callee
	globals map[wasm.Type]wasm.Global
	// calls counts down those that may yet be made, and hash has what has been observed.
	calls, hash wasm.Global

	// These are of the present function. labels has only those that lead forward.
	c       *wasm.Code
	results []wasm.Type
	locals  map[wasm.Type][]wasm.Local
	spare   map[wasm.Type]wasm.Local
	labels  []wasm.Label
}

func (w *writer) oneIn(n int) bool { return w.IntN(n) == 0 }

func (w *writer) local(t wasm.Type) wasm.Local { return pick(w.Rand, w.locals[t]...) }

// someTypes sometimes has more of each class than there are registers.
func (w *writer) someTypes() (list []wasm.Type) {
	for range w.IntN(pick(w.Rand, 3, 8, 44)) {
		list = append(list, pick(w.Rand, types...))
	}
	return list
}

func generateModule(r *rand.Rand) *abi.Module {
	w := &writer{Rand: r, m: machine.NewModule()}
	w.globals = map[wasm.Type]wasm.Global{i32: w.m.Global("i32", i32), i64: w.m.Global("i64", i64)}
	w.calls, w.hash = w.m.Global("calls", i32), w.m.Global("hash", i64)
	for i, imported := range abi.Imports {
		w.callees = append(w.callees, callee{f: wasm.Func(i), params: imported.Params, results: imported.Results})
	}
	for range 1 + w.IntN(3) {
		f := callee{params: w.someTypes(), results: pick(w.Rand, w.someTypes(), w.callees[len(w.callees)-1].results)}
		f.f = w.m.Declare(w.m.Sig(f.params, f.results))
		f.element = w.m.Element(f.f)
		w.callees = append(w.callees, f)
		w.m.Define(f.f, w.function(f.params, f.results))
	}
	return machine.Finish(w.m, w.function(machine.EnterParams, machine.EnterResults))
}

func (w *writer) function(params, results []wasm.Type) *wasm.Code {
	c := wasm.NewCode(params...)
	w.c, w.results, w.locals, w.spare = c, results, map[wasm.Type][]wasm.Local{}, map[wasm.Type]wasm.Local{}
	for i, t := range params {
		w.locals[t] = append(w.locals[t], wasm.Local(i))
	}
	for _, t := range slices.Concat(types, w.someTypes()) {
		l := c.Local(t)
		if w.locals[t] = append(w.locals[t], l); !w.oneIn(6) {
			c.I32(w.Uint32N(512)).Mem(loads[t][0], 0).Set(l)
		}
	}
	for _, t := range types {
		w.spare[t] = c.Local(t)
	}
	for range 2 + w.IntN(8) {
		w.statement(3)
	}
	for _, t := range types {
		for _, l := range w.locals[t] {
			if !w.oneIn(5) {
				c.Get(l)
				w.observe(t)
			}
		}
	}
	// This can be a jump. A function of the module leads only to earlier ones, so it needs no counting.
	if to := pick(w.Rand, w.callees[:len(w.callees)-1]...); slices.Equal(to.results, results) {
		w.values(to.params)
		return c.Call(to.f)
	}
	w.values(results)
	return c
}

func (w *writer) values(list []wasm.Type) {
	for _, t := range list {
		w.value(t, w.IntN(2))
	}
}

// observe pops a value into the hash.
func (w *writer) observe(t wasm.Type) {
	w.hidePayload(t)
	w.c.Op(map[wasm.Type][]wasm.Op{i32: {wasm.I64ExtendI32U}, f32: {wasm.I32ReinterpretF32, wasm.I64ExtendI32U}, f64: {wasm.I64ReinterpretF64}}[t]...)
	w.c.GetGlobal(w.hash).I64(0x9e3779b97f4a7c15).Op(wasm.I64Mul).I64(29).Op(wasm.I64Rotl, wasm.I64Add).SetGlobal(w.hash)
}

// within writes the statements of a construct that has been opened, and may leave by a jump.
func (w *writer) within(depth int, labels ...wasm.Label) {
	w.labels = append(w.labels, labels...)
	if w.oneIn(5) {
		w.c.Rare()
	}
	for range w.IntN(4) {
		w.statement(depth - 1)
	}
	switch how := w.IntN(24); {
	case len(labels) == 0:
	case how == 0:
		w.values(w.results)
		w.c.Op(wasm.Return)
	case how < 5:
		w.c.Br(pick(w.Rand, w.labels...))
	}
	w.labels = w.labels[:len(w.labels)-len(labels)]
}

func (w *writer) statement(depth int) {
	c, t := w.c, pick(w.Rand, types...)
	switch how := w.IntN(16); {
	case how < 5 && depth > 0:
		w.construct(depth)
	case how < 2 && len(w.labels) > 0:
		w.condition(1)
		c.BrIf(pick(w.Rand, w.labels...))
	case how == 5:
		w.address(1)
		w.operand(t, 2)
		w.hidePayload(t)
		c.Mem(pick(w.Rand, stores[t]...), w.offset())
	case how == 6 || how == 7:
		w.call()
	case how == 8:
		w.bulk()
	case how == 9:
		w.value(t, 3)
		w.observe(t)
	case how == 10 && !isFloat(t):
		w.value(t, 2)
		c.SetGlobal(w.globals[t])
	case how == 11: // which makes cycles of moves where paths meet
		a, b, d := w.local(t), w.local(t), w.local(t)
		c.Get(a, b, d).Set(b, d, a)
	default:
		w.value(t, w.IntN(4))
		c.Set(w.local(t))
	}
}

func (w *writer) construct(depth int) {
	switch c := w.c; w.IntN(5) {
	case 0:
		w.within(depth, c.Block())
	case 1:
		turns := c.Local(i32)
		c.I32(1 + w.Uint32N(3)).Set(turns)
		top := c.Loop()
		if w.within(depth); w.oneIn(2) { // a second way round
			c.Get(turns).I32(3).Op(wasm.I32Eq).If()
			c.I32(1).Set(turns).Br(top).End()
			w.within(depth)
		}
		c.Get(turns).I32(1).Op(wasm.I32Sub).Tee(turns).BrIf(top)
	case 2:
		var arms, table []wasm.Label
		for range 1 + w.IntN(4) {
			arms = append(arms, c.Block())
		}
		for range w.IntN(9) {
			table = append(table, pick(w.Rand, slices.Concat(arms, arms, w.labels)...))
		}
		w.value(i32, 1)
		c.I32(pick[uint32](w.Rand, 3, 7, 15, 0x80000003)).Op(wasm.I32And).BrTable(table, pick(w.Rand, arms...))
		for range len(arms) - 1 {
			c.End()
			w.within(depth, arms[0])
		}
	default:
		w.condition(2)
		end := c.If()
		if w.within(depth, end); w.oneIn(2) {
			c.Op(wasm.Else)
			w.within(depth, end)
		}
	}
	w.c.End()
}

func (w *writer) call() {
	c, to := w.c, pick(w.Rand, pick(w.Rand, w.callees, w.callees[abi.NumImports:])...)
	c.GetGlobal(w.calls).If()
	c.GetGlobal(w.calls).I32(1).Op(wasm.I32Sub).SetGlobal(w.calls)
	if w.values(to.params); int(to.f) >= int(abi.NumImports) && w.oneIn(2) {
		c.I32(to.element).CallIndirect(w.m.Sig(to.params, to.results))
	} else {
		c.Call(to.f)
	}
	for _, t := range slices.Backward(to.results) {
		switch w.IntN(5) {
		case 0:
			c.Op(wasm.Drop)
		case 1:
			w.observe(t)
		default:
			c.Set(w.local(t))
		}
	}
	c.GetGlobal(w.calls).I32(0).Op(wasm.I32LtS).If()
	c.Op(wasm.Unreachable).End().End()
}

func (w *writer) bulk() {
	c, copies := w.c, w.oneIn(2)
	if w.address(1); copies {
		w.address(1)
	} else {
		c.I32(0)
	}
	if w.oneIn(2) {
		c.I32(w.Uint32N(140))
	} else {
		w.address(0)
	}
	if copies {
		c.MemoryCopy()
	} else {
		c.MemoryFill()
	}
}
