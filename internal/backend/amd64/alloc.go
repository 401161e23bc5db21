package amd64

import (
	"iter"
	"math/bits"
)

type regSet uint32

func only(r reg) regSet { return 1 << r }

func (s regSet) has(r reg) bool { return r >= 0 && s&only(r) != 0 }

func (s regSet) all() iter.Seq[reg] {
	return func(yield func(reg) bool) {
		for ; s != 0 && yield(reg(bits.TrailingZeros32(uint32(s)))); s &= s - 1 {
		}
	}
}

const (
	generalRegs regSet = 0xffff &^ (1<<rsp | 1<<r15)
	vectorRegs  regSet = 0xffff << xmm0 &^ (1<<xmm14 | 1<<xmm15)
)

func classOf(float bool) regSet {
	if float {
		return vectorRegs
	}
	return generalRegs
}

// preferred leaves for last the registers that calls want first.
var preferred = [...]reg{rax, rcx, rdx, r11, rbp, r12, r10, r9, r8, rdi, rsi, rbx, r13, r14}

// A state says what is in each register. A live value that is in none is in its slot.
type state struct {
	holds [numRegs]ref
	// saved has the registers whose values are in their slots too.
	used, saved regSet
}

func (s *state) find(r ref) reg {
	for at := range s.used.all() {
		if s.holds[at] == r {
			return at
		}
	}
	return noReg
}

type allocator struct {
	state
	// entries is for the blocks where paths meet, and exits for all.
	entries, exits []state
	// locked has the registers that the present instruction uses.
	locked regSet
	block  int32
	now    ref
	stamp  int32
	// slots says until when each is taken, and probe is where the search for a free one goes on.
	slots []position
	probe int
	// hasCalls says that the function needs a frame, even if it has no slot.
	hasCalls bool
	// flags is the value that set them, if the code has not grown beyond flagsAt.
	flags   ref
	flagsAt int
	mover
}

func (c *compiler) regOf(r ref) reg { return c.of[r].at - 1 }

func (c *compiler) bind(r ref, to reg) {
	c.holds[to], c.of[r].at = r, to+1
	c.used |= only(to)
	c.saved &^= only(to)
}

func (c *compiler) free(at reg) {
	c.of[c.holds[at]].at = 0
	c.used &^= only(at)
	c.saved &^= only(at)
}

func (c *compiler) adopt(s *state) {
	for at := range c.used.all() {
		c.of[c.holds[at]].at = 0
	}
	c.state = *s
	for at := range c.used.all() {
		c.of[c.holds[at]].at = at + 1
	}
}

// slotOf gives a value its place in the frame. Every eighth word is left for return addresses.
func (c *compiler) slotOf(r ref) place {
	const mostProbes, perLine = 48, 7
	o := &c.of[r]
	if len(c.slots) <= mostProbes {
		c.probe = 0
	}
	for i := 0; o.slot == 0 && i < min(len(c.slots), mostProbes); i++ {
		if c.probe %= len(c.slots); c.slots[c.probe] < o.start {
			c.slots[c.probe], o.slot = o.end, int32(c.probe+1)
		}
		c.probe++
	}
	if o.slot == 0 {
		c.slots = append(c.slots, o.end)
		o.slot = int32(len(c.slots))
	}
	n := o.slot - 1
	return at(inFrame, rsp, 8*(n+n/perLine))
}

// placeOf returns where a value is, which may be only a constant.
func (c *compiler) placeOf(r ref) place { return c.placeAt(r, c.regOf(r)) }

func (c *compiler) placeAt(r ref, in reg) place {
	switch {
	case c.isConst(r):
		return at(asConst, noReg, int32(r))
	case in != noReg:
		return direct(in)
	}
	return c.slotOf(r)
}

// save makes sure that a register's value is in its slot.
func (c *compiler) save(at reg) {
	if r := c.holds[at]; !c.saved.has(at) && !c.savedEarlier(r, c.block) {
		c.store(c.slotOf(r), at)
	}
	c.saved |= only(at)
}

// savedEarlier sees that a value from outside the loops of a block is stored before them, and reports whether it is.
func (c *compiler) savedEarlier(r ref, b int32) bool {
	const mostLevels = 16
	born, loop := c.positionOf(r), int32(-1)
	for l, i := c.info[b].loop, 0; l >= 0 && born < c.info[l].start && i < mostLevels; l, i = c.info[l].outer, i+1 {
		loop = l
	}
	if loop < 0 {
		return false
	}
	entry := &c.entries[loop]
	then := entry.find(r)
	if then == noReg || entry.saved.has(then) {
		return true
	}
	if c.blocks[b].rare {
		return false
	}
	entry.saved |= only(then)
	c.pieces[loop].early |= only(then)
	c.slotOf(r)
	return true
}

// hintOf returns the register that a value would like, or noReg.
func (c *compiler) hintOf(r ref) reg {
	const mostSteps = 4
	o := &c.of[r]
	for range mostSteps {
		if o.phi == 0 || o.hint != 0 && c.of[o.phi].hint == 0 {
			break
		}
		o = &c.of[o.phi]
	}
	return o.hint - 1
}

// take returns a free register that is not in avoid: the first choice that is, or else any. It may evict.
func (c *compiler) take(float bool, avoid regSet, choices ...reg) reg {
	class := classOf(float) &^ avoid
	if class&^c.used == 0 {
		victim := c.furthest(class &^ c.locked)
		c.save(victim)
		c.free(victim)
	}
	free := class &^ c.used
	for _, list := range [...][]reg{choices, preferred[:]} {
		for _, r := range list {
			if free.has(r) {
				return r
			}
		}
	}
	return reg(bits.TrailingZeros32(uint32(free)))
}

// furthest returns the register, of some, whose value is needed last.
func (c *compiler) furthest(among regSet) reg {
	victim, most, now := noReg, int64(-1), c.positionOf(c.now)
	for at := range among.all() {
		d := c.distance(c.holds[at], c.block, now)
		if c.saved.has(at) {
			d += d / 2
		}
		if d > most {
			victim, most = at, d
		}
	}
	return victim
}

// use returns a register that holds a value until the present instruction has its code.
func (c *compiler) use(r ref) reg {
	to, v := c.regOf(r), &c.values[r]
	switch {
	case v.op == opConst:
		to = c.take(v.float, c.locked)
		c.loadConst(to, v.imm)
	case to == noReg:
		to = c.take(v.float, c.locked, c.hintOf(r))
		c.load(to, c.slotOf(r))
		c.bind(r, to)
		c.saved |= only(to)
	}
	c.locked |= only(to)
	return to
}

// useAnywhere is use for an operand that may be in memory.
func (c *compiler) useAnywhere(r ref) place {
	v := &c.values[r]
	switch {
	case v.op == opConst && v.float:
		return c.literal(v.imm)
	case v.op != opConst && c.regOf(r) == noReg && (c.dies(r) || classOf(v.float)&^(c.used|c.locked) == 0):
		return c.slotOf(r)
	}
	return direct(c.use(r))
}

// address returns the place in v's last two operands.
func (c *compiler) address(v *value, kind placeKind) place {
	p := at(kind, noReg, int32(v.imm))
	if v.in[2] != 0 {
		p.base = c.use(v.in[2])
	}
	if v.in[3] != 0 {
		p.index, p.shift = c.use(v.in[3]), v.shift
	}
	if p.base == noReg && p.shift == 0 {
		p.base, p.index = p.index, noReg
	}
	return p
}

// second returns v's second operand.
func (c *compiler) second(v *value) place {
	if v.memory {
		return c.address(v, inMemory)
	}
	return c.useAnywhere(v.in[1])
}

// dies reports whether the present instruction is the last to need a value.
func (c *compiler) dies(r ref) bool { return c.of[r].last == c.now && c.of[r].live != c.stamp }

// release frees the registers of the operands that die. They keep their contents until they are taken.
func (c *compiler) release() {
	v := &c.values[c.now]
	for _, list := range [...][]ref{v.in[:], c.operands(v)} {
		for _, r := range list {
			if at := c.regOf(r); at != noReg && c.dies(r) {
				c.free(at)
			}
		}
	}
}

// define returns the register for the present instruction's result. It may be that of an operand that dies, unless that is in avoid.
func (c *compiler) define(avoid regSet, natural reg) reg {
	c.release()
	to := c.take(c.values[c.now].float, avoid, c.hintOf(c.now), natural)
	c.result(c.now, to)
	return to
}

// result notes a value's first register, which the other arguments of its phi then ask for.
func (c *compiler) result(r ref, to reg) {
	c.bind(r, to)
	if phi := c.of[r].phi; phi != 0 && c.hintOf(phi) == noReg {
		c.of[phi].hint = to + 1
	}
}

// vacate empties some registers for code that changes them, once the moves that are planned are done.
// What is needed later goes to another register or to its slot.
func (c *compiler) vacate(changed regSet) {
	c.release()
	for at := range (changed & c.used).all() {
		r := c.holds[at]
		spare := classOf(at.isVector()) &^ (changed | c.used)
		if spare == 0 {
			c.save(at)
			c.free(at)
			continue
		}
		to, saved := c.take(at.isVector(), ^spare), c.saved.has(at)
		c.plan(direct(to), direct(at))
		c.free(at)
		if c.bind(r, to); saved {
			c.saved |= only(to)
		}
	}
	c.moveAll()
}

func (c *compiler) emitBlocks() {
	c.code, c.fixups, c.pool, c.pooled = c.code[:0], c.fixups[:0], c.pool[:0], map[int64]int32{}
	c.entries, c.exits = zeroed(c.entries, len(c.blocks)), zeroed(c.exits, len(c.blocks))
	c.pieces = zeroed(c.pieces, len(c.blocks)+len(c.edges))
	c.state, c.slots, c.hasCalls, c.stamp = state{}, c.slots[:0], false, 0
	for _, b := range c.sequence {
		c.block, c.flags = b, 0
		c.enter(b)
		c.findDeaths(b)
		c.beginPiece(b)
		if b == 0 {
			c.receive(c.blocks[0].from, len(c.sig.params), convention{ints: IntParams[:]})
		}
		for c.now = c.blocks[b].from; c.now < c.blocks[b].to; c.now++ {
			if v := &c.values[c.now]; runs(v) && v.op != opInput {
				c.tick()
				c.locked = 0
				c.emitValue(v)
				c.release()
			}
		}
		c.endPiece(b)
		c.exits[b] = c.state
		for i, e := range c.succsOf(b) {
			if e.to <= b {
				c.connect(c.blocks[b].succs.from + int32(i))
			}
		}
	}
}

// findDeaths marks what is live after a block, and the last use of all within it.
func (c *compiler) findDeaths(b int32) {
	c.stamp++
	for _, e := range c.succsOf(b) {
		c.markLive(e.to)
		for _, phi := range c.blocks[e.to].phis {
			c.of[c.argsOf(&c.values[phi])[e.index]].live = c.stamp
		}
	}
	for r := c.blocks[b].from; r < c.blocks[b].to; r++ {
		if v := &c.values[r]; runs(v) {
			for _, in := range v.in {
				c.of[in].last = r
			}
			for _, in := range c.operands(v) {
				c.of[in].last = r
			}
		}
	}
}

func (c *compiler) markLive(b int32) {
	for _, r := range c.info[b].liveIn {
		c.tick()
		c.of[r].live = c.stamp
	}
}

func (c *compiler) emitValue(v *value) {
	switch v.op {
	case opAdd, opSub, opAnd, opOr, opXor, opMul:
		c.arithmetic(v)
	case opCompare:
		c.materialize(v)
	case opDivS, opDivU:
		c.divide(v)
	case opShl, opShrS, opShrU, opRotl, opRotr:
		c.shiftOrRotate(v)
	case opAddress:
		p := c.address(v, asAddress)
		c.op(lea, v.wide, c.define(0, p.base), p)
	case opUnary:
		c.unary(v)
	case opSelect:
		c.choose(v)
	case opLoad:
		c.loadMemory(v)
	case opStore:
		c.storeMemory(v)
	case opGetGlobal:
		c.load(c.define(0, noReg), c.shared(int(v.imm)))
	case opSetGlobal:
		c.store(c.shared(int(v.imm)), c.use(v.in[0]))
	case opCopy, opFill:
		c.bulk(v)
	case opFloat, opFloatExtreme, opFloatEqual, opFloatUnary, opConvert:
		c.emitFloat(v)
	default:
		c.transfer(v)
	}
}
