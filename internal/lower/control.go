package lower

import (
	"math"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

var controlOps = map[ir.Op]func(*function){
	ir.OpBlock:  func(f *function) { f.open(f.c.Block()) },
	ir.OpLoop:   (*function).loop,
	ir.OpIf:     (*function).ifOp,
	ir.OpGuard:  (*function).guard,
	ir.OpEnd:    (*function).end,
	ir.OpBr:     func(f *function) { f.branch(f.target(f.in.Aux)) },
	ir.OpSwitch: (*function).switchOp,
	ir.OpReturn: (*function).returnOp,
	ir.OpRaise:  func(f *function) { f.raise() },
}

// A scope is an open construct. No cost is pending at its label.
type scope struct {
	op    ir.Op
	label wasm.Label
	// refuel is where a loop goes instead of its label when the fuel is spent.
	refuel wasm.Label
	// entry is the state on the path that skips an if.
	entry     meter
	entryDead bool
	// joined says that a branch leads past the end, and unchecked is the most on any.
	joined    bool
	unchecked int
	// outer is the state of the facts where it began.
	outer factMark
	// skipped is what holds on the path that skips an if.
	skipped order
}

func (f *function) open(label wasm.Label) *scope {
	f.scopes = append(f.scopes, scope{op: f.in.Op, label: label, entry: f.meter, entryDead: f.dead, outer: f.mark()})
	return f.target(0)
}

func (f *function) target(label uint64) *scope { return &f.scopes[len(f.scopes)-1-int(label)] }

// loop keeps the call that refuels out of the inner loop, where it would make
// wazero spill the loop's registers.
func (f *function) loop() {
	f.pending++
	f.flush()
	refuel := f.c.Loop()
	f.checkFuel()
	f.open(f.c.Loop()).refuel = refuel
	f.merges++
}

func (f *function) ifOp() {
	f.spend(1)
	f.push(f.arg(0)[0])
	f.open(f.c.If()).skipped = f.orderIf(f.in.Args[0], false)
	f.learnOrder(f.orderIf(f.in.Args[0], true))
}

func (f *function) guard() {
	f.open(f.c.Block())
	f.handler = &handler{outer: f.handler}
	f.openHandler()
}

func (f *function) branch(s *scope) {
	if s.op == ir.OpLoop {
		f.pending++
		f.pushFuel()
		f.c.Tee(fuel).I32(0).Op(wasm.I32GeS).If()
		f.c.Br(s.label).End().Rare().Br(s.refuel)
		return
	}
	f.join(s)
	f.c.Br(s.label)
}

// join prepares for control to pass the end of s from here.
func (f *function) join(s *scope) {
	f.flush()
	s.joined, s.unchecked = true, max(s.unchecked, f.unchecked)
}

func (f *function) switchOp() {
	f.spend(2)
	f.flush()
	labels := make([]wasm.Label, f.in.Aux)
	for i := range labels {
		if s := f.target(uint64(i)); s.op == ir.OpLoop {
			labels[i] = s.refuel
		} else {
			f.join(s)
			labels[i] = s.label
		}
	}
	c, x := f.c, f.wide(0)
	none := c.Block()
	f.push(x).Op(wasm.I32WrapI64)
	if x.greatest() > math.MaxUint32 {
		c.I32(uint32(len(labels)))
		f.push(x).I64(f.in.Aux).Op(wasm.I64LtU, wasm.Select)
	}
	c.BrTable(labels, none).End()
}

func (f *function) end() {
	s := f.target(0)
	f.forget(s.outer)
	f.scopes = f.scopes[:len(f.scopes)-1]
	switch {
	case s.op == ir.OpLoop:
		f.c.End().End()
		f.markDead(f.dead)
		return
	case s.op == ir.OpIf && f.dead && !s.joined:
		f.c.End()
		f.meter = s.entry
		f.learnOrder(s.skipped)
		f.markDead(s.entryDead)
		return
	}
	if !f.dead {
		f.join(s)
	}
	switch s.op {
	case ir.OpIf:
		f.c.Op(wasm.Else)
		f.meter = s.entry
		f.join(s)
	case ir.OpGuard:
		f.c.Br(s.label)
		f.land(s)
	}
	f.c.End()
	f.meter = meter{unchecked: s.unchecked}
	f.markDead(!s.joined)
}

// land ends a guard. It checks the fuel, since an unwinding may come from anywhere.
func (f *function) land(s *scope) {
	stops := f.closeHandler()
	f.handler = f.handler.outer
	if stops {
		f.c.I32(abi.Unwinding).Op(wasm.I32Sub).Set(fuel)
		f.meter = meter{}
		f.checkFuel()
		f.join(s)
	}
}

// markDead records whether control can pass an end. WebAssembly assumes that it can.
func (f *function) markDead(dead bool) {
	f.dead = dead
	if dead {
		f.c.Op(wasm.Unreachable)
	}
}

func (f *function) returnOp() {
	outs, before := f.outs, f.c.Size()
	var small value
	for i, t := range f.k.Under(f.fn.Sig).Results {
		if f.form(t).big {
			f.store(outs[0], t, f.arg(i))
			outs = outs[1:]
		} else {
			small = append(small, f.arg(i)...)
		}
	}
	f.leave(small, 1+(f.c.Size()-before)/codeBytesPerFuel)
}

func (f *function) returnZeroes() {
	outs, before := f.outs, f.c.Size()
	var small value
	for _, t := range f.k.Under(f.fn.Sig).Results {
		if f.form(t).big {
			f.clearMemory(outs[0], f.size(t))
			outs = outs[1:]
		} else {
			small = append(small, f.zero(t)...)
		}
	}
	f.leave(small, (f.c.Size()-before)/codeBytesPerFuel)
}

// leave returns the results that are not big. cost is that of storing the others.
func (f *function) leave(small value, cost int) {
	// Only a dear return is worth a check.
	cost += len(small) / 4
	if cost > maxOnReturn {
		f.spend(cost)
	} else {
		f.pending += cost
	}
	f.funcs[f.id].tail = max(f.funcs[f.id].tail, f.unchecked)
	f.pushFuel()
	f.push(small...).Op(wasm.Return)
}
