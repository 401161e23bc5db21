package lower

import (
	"cmp"
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/opt"
)

// A home says what a register has in its function's frame.
type home uint8

const (
	homeNone home = iota
	// homeRoots: a copy of each reference in a small value, for the collector.
	homeRoots
	// homeLateRoots: the same, but written only at the few safepoints that need it.
	homeLateRoots
	// homeValue: a big value, or the allocation that the register points to.
	homeValue
)

// A regPlan is the lifetime and home of a register.
type regPlan struct {
	// from is the index of its definition. to is that of its last use, or one more
	// if it must survive that instruction. Both count uses through other registers.
	from, to int32
	// base is the register whose home holds this one's value or target.
	base   ir.Reg
	home   home
	offset uint32
	// addressed says that a use needs a big value to be in memory.
	addressed bool
	natural   bool // see findNatural
}

// A plan lays out one function's frame.
type plan struct {
	regs []regPlan
	// block is the offset at which values pass to and from the engine.
	block uint32
	size  uint64
	// probeRoom follows the rest, and is not part of size.
	probeRoom uint64
	// late lists, for a safepoint, the registers with homeLateRoots that are live there.
	late map[int32][]ir.Reg
}

// maxLate is the most safepoints at which a register's roots are written, rather than where it is set.
const maxLate = 4

// A span is the part of the code from a loop's head to the last instruction that can reach it.
type span struct{ from, to int32 }

func (s span) compareStart(at int32) int { return cmp.Compare(s.from, at) }

// loopSpans returns properly nested spans, in order of their starts.
func (l *lowerer) loopSpans(code []ir.Instr) []span {
	var loops []span
	walk := l.nesting.Walk(code)
	branch := func(label uint64) {
		if head := walk.Target(label); code[head].Op == ir.OpLoop {
			i, _ := slices.BinarySearchFunc(loops, head, span.compareStart)
			loops[i].to = walk.At
		}
	}
	for walk.Next() {
		switch in := walk.Instr(); in.Op {
		case ir.OpLoop:
			loops = append(loops, span{walk.At, walk.At})
		case ir.OpBr:
			branch(in.Aux)
		case ir.OpSwitch:
			for label := range in.Aux {
				branch(label)
			}
		}
	}
	// A loop that starts within a span can branch back into it, so the span takes in that loop's.
	after := make([]int, len(loops))
	for i := len(loops) - 1; i >= 0; i-- {
		j := i + 1
		for ; j < len(loops) && loops[j].from < loops[i].to; j = after[j] {
			loops[i].to = max(loops[i].to, loops[j].to)
		}
		after[i] = j
	}
	return loops
}

// planFrame decides what function id keeps in its frame, and where.
func (l *lowerer) planFrame(id ir.FuncID) *plan {
	fn := &l.k.Funcs[id]
	l.room.regs = zeroed(l.room.regs, len(fn.Regs))
	p := &plan{regs: l.room.regs}
	l.findLifetimes(id, p)
	l.findNatural(fn, p.regs)

	var safepoints []int32
	for i := range fn.Code {
		if l.isSafepoint(id, &fn.Code[i]) {
			safepoints = append(safepoints, int32(i))
		}
	}
	var idle map[ir.Reg]bool
	if len(safepoints) > 0 && l.applies(opt.Roots) {
		idle, p.late = l.findIdleVars(id), map[int32][]ir.Reg{}
	}
	a := slotAllocator{l: l, free: map[uint32][]uint32{}}
	place := func(r ir.Reg) {
		rp := &p.regs[r]
		first, _ := slices.BinarySearch(safepoints, rp.from+1)
		n, _ := slices.BinarySearch(safepoints[first:], rp.to)
		exposed := n > 0 && !idle[r]
		t := l.homeOf(id, p, r, exposed)
		if rp.home == homeRoots && n <= maxLate && l.applies(opt.Roots) {
			rp.home = homeLateRoots
			for _, at := range safepoints[first : first+n] {
				p.late[at] = append(p.late[at], r)
			}
		}
		a.add(rp, t, exposed)
	}
	for r := range fn.Captures + len(l.k.Under(fn.Sig).Params) {
		place(ir.Reg(r))
	}
	var block uint64
	for i := range fn.Code {
		in := &fn.Code[i]
		for _, r := range in.Defs {
			place(r)
		}
		if in.Op.Is(ir.Host) {
			args, results := l.layout.Tuple(regTypes(fn, in.Args)), l.layout.Tuple(regTypes(fn, in.Defs))
			block = max(block, roundUp(uint64(args.Size), 8)+uint64(results.Size))
		}
	}
	slots := a.assign()
	p.block, p.size = uint32(a.size), a.size+block
	if l.funcs[id].observed {
		p.size += 4
	}
	p.size = min(roundUp(p.size, 8), layout.MaxSize)
	p.probeRoom = l.probeRoom(id)
	l.out.Frames[id] = abi.Frame{Size: uint32(p.size + p.probeRoom), Slots: slots}
	return p
}

func regTypes(fn *ir.Func, regs []ir.Reg) []ir.TypeID {
	ids := make([]ir.TypeID, len(regs))
	for i, r := range regs {
		ids[i] = fn.Regs[r]
	}
	return ids
}

func (l *lowerer) findLifetimes(id ir.FuncID, p *plan) {
	fn, info := &l.k.Funcs[id], &l.funcs[id]
	for r := range p.regs {
		p.regs[r] = regPlan{from: -1, to: -1, base: ir.Reg(r)}
	}
	loops := l.loopSpans(fn.Code)
	var active []span
	for i := range fn.Code {
		in, at := &fn.Code[i], int32(i)
		for len(active) > 0 && active[len(active)-1].to < at {
			active = active[:len(active)-1]
		}
		if in.Op == ir.OpLoop {
			active, loops = append(active, loops[0]), loops[1:]
		}
		for n, arg := range in.Args {
			base := p.regs[arg].base
			rp, to := &p.regs[base], at
			// A callee roots its own parameters, but not the memory that they are addresses of.
			if in.Op.Is(ir.Collects|ir.Host) || in.Op == ir.OpInvoke && n == 0 ||
				in.Op.Is(ir.Calls) && (l.form(fn.Regs[arg]).big || l.isLocalObject(id, p, base)) {
				to++
			}
			// A value from outside a loop is needed again on the next turn.
			outer, _ := slices.BinarySearchFunc(active, rp.from, span.compareStart)
			if outer < len(active) {
				to = max(to, active[outer].to)
			}
			rp.to = max(rp.to, to)
			if l.boxesInPlace(fn, rp.from) {
				source := &p.regs[p.regs[fn.Code[rp.from].Args[0]].base]
				source.to = max(source.to, rp.from+2)
			}
			rp.addressed = rp.addressed || n != 1 || in.Op != ir.OpStore && in.Op != ir.OpSet
		}
		for _, r := range in.Defs {
			rp := &p.regs[r]
			rp.from, rp.to = at, at
			switch {
			case l.isLocalObject(id, p, info.owner[r]):
				rp.base = info.owner[r]
			case l.form(fn.Regs[r]).big && (in.Op == ir.OpField || in.Op == ir.OpIndex || in.Op == ir.OpRetype):
				rp.base = p.regs[in.Args[0]].base
			}
		}
	}
}

// boxesInPlace reports whether an instruction loads a big value that the next one boxes. If the
// pointer outlasts that allocation, the value needs no copy in the frame.
func (l *lowerer) boxesInPlace(fn *ir.Func, at int32) bool {
	if at < 0 || int(at)+1 >= len(fn.Code) {
		return false
	}
	load, next := &fn.Code[at], &fn.Code[at+1]
	return load.Op == ir.OpLoad && next.Op == ir.OpBox && next.Args[0] == load.Defs[0] && l.form(fn.Regs[load.Defs[0]]).big
}

// isLocalObject reports whether r is an allocation that does not go on the heap.
func (l *lowerer) isLocalObject(id ir.FuncID, p *plan, r ir.Reg) bool {
	from := p.regs[r].from
	return from >= 0 && l.k.Funcs[id].Code[from].Op == ir.OpNew && l.funcs[id].usage[r] != escapes
}

// homeOf sets a register's home, and returns the type of the value that needs it.
// A register is exposed if the collector may run while it is live.
func (l *lowerer) homeOf(id ir.FuncID, p *plan, r ir.Reg, exposed bool) ir.TypeID {
	fn, rp := &l.k.Funcs[id], &p.regs[r]
	t, op := fn.Regs[r], ir.OpInvalid
	if rp.from >= 0 {
		op = fn.Code[rp.from].Op
	}
	local := l.isLocalObject(id, p, r)
	if local {
		t = l.elem(t)
	}
	switch {
	case rp.base != r:
	case local && l.funcs[id].usage[r] == usedByAddress:
		rp.home = homeValue
	case l.form(t).big:
		borrowed := rp.from < 0 && int(r) >= fn.Captures
		implicit := op == ir.OpZero && !rp.addressed
		// A value that is used at once can be read from where it is.
		inPlace := op == ir.OpLoad && rp.to <= rp.from+1 && (rp.to == rp.from || fn.Code[rp.to].Op != ir.OpCompose) ||
			rp.to == rp.from+2 && l.boxesInPlace(fn, rp.from)
		if !borrowed && !implicit && !inPlace {
			rp.home = homeValue
		}
	case exposed && l.layout.Of(t).Traced && op != ir.OpString && op != ir.OpZero && op != ir.OpGlobal:
		rp.home = homeRoots
	}
	return t
}

// A slotAllocator shares the frame between registers whose lifetimes do not meet.
type slotAllocator struct {
	l     *lowerer
	wants []slotWant
	free  map[uint32][]uint32 // offsets by size
	size  uint64
}

type slotWant struct {
	reg     *regPlan
	typ     ir.TypeID
	size    uint32
	exposed bool
}

// add asks for a register's home. Registers come in order of definition.
func (a *slotAllocator) add(rp *regPlan, t ir.TypeID, exposed bool) {
	var size uint32
	switch rp.home {
	case homeNone:
		return
	case homeValue:
		size = uint32(roundUp(uint64(max(a.l.size(t), 1)), 8))
	case homeRoots, homeLateRoots:
		for _, lf := range a.l.form(t).leaves {
			if lf.traced {
				size += 4
			}
		}
	}
	a.wants = append(a.wants, slotWant{rp, t, size, exposed})
}

// assign gives each register its offset, and returns the slots that the collector must read.
func (a *slotAllocator) assign() []abi.Slot {
	var slots []abi.Slot
	ending := slices.Clone(a.wants)
	slices.SortStableFunc(ending, func(x, y slotWant) int { return cmp.Compare(x.reg.to, y.reg.to) })
	for _, w := range a.wants {
		for ; ending[0].reg.to < w.reg.from; ending = ending[1:] {
			a.free[ending[0].size] = append(a.free[ending[0].size], ending[0].reg.offset)
		}
		if free := a.free[w.size]; len(free) > 0 {
			w.reg.offset, a.free[w.size] = free[len(free)-1], free[:len(free)-1]
		} else {
			w.reg.offset = uint32(a.size)
			a.size = min(a.size+uint64(w.size), layout.MaxSize)
		}
		switch {
		case w.reg.home != homeValue:
			for i := uint32(0); i < w.size; i += 4 {
				slots = append(slots, abi.Slot{Offset: w.reg.offset + i, Type: ir.TOpaque, From: w.reg.from, To: w.reg.to})
			}
		case w.exposed && a.l.layout.Of(w.typ).Traced:
			slots = append(slots, abi.Slot{Offset: w.reg.offset, Type: w.typ, From: w.reg.from, To: w.reg.to})
		}
	}
	return slots
}
