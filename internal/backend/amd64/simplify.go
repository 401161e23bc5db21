package amd64

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cordon/cordon/internal/wasm"
)

// simplify chooses instructions. A value that is folded into all of its users dies.
func (c *compiler) simplify() {
	for r := range c.values {
		if v := &c.values[r]; v.op != opAlias {
			c.resolveOperands(v)
			c.reduce(v)
		}
	}
	for _, phi := range c.phis {
		c.resolveOperands(&c.values[phi])
	}
	c.countUses()
	for r := range c.values {
		c.tick()
		if v := &c.values[r]; v.uses > 0 {
			c.fuse(v)
		}
	}
	c.countUses()
	for b := range c.blocks {
		c.fuseLoads(&c.blocks[b])
	}
}

func (c *compiler) resolveOperands(v *value) {
	c.tick()
	for i, r := range v.in {
		v.in[i] = c.resolve(r)
	}
	args := c.operands(v)
	for i, r := range args {
		args[i] = c.resolve(r)
	}
}

func commutes(op opcode) bool { return op == opAdd || op >= opAnd && op <= opMul }

// reduce puts a constant second, and drops what does nothing.
func (c *compiler) reduce(v *value) {
	x, y := &c.values[v.in[0]], &c.values[v.in[1]]
	if x.op == opConst && y.op != opConst && (commutes(v.op) || v.op == opCompare && v.how != asFloats) {
		v.in[0], v.in[1], x, y = v.in[1], v.in[0], y, x
		if v.op == opCompare {
			v.cc = v.cc.swapped()
		}
	}
	n := uint64(y.imm)
	if !v.wide {
		n = uint64(uint32(n))
	}
	switch {
	case v.op == opUnary && v.code == wasm.I64ExtendI32U && x.op == opConst:
		*v = value{op: opConst, imm: int64(uint32(x.imm))}
	case v.op == opUnary && v.code == wasm.I64ExtendI32U && clearsHighHalf(x),
		y.op == opConst && n == 0 && (v.op == opAdd || v.op == opSub || v.op == opOr || v.op == opXor):
		*v = value{op: opAlias, in: [4]ref{v.in[0]}}
	case v.op == opMul && y.op == opConst && bits.OnesCount64(n) == 1 && n > 1:
		v.op, v.in[1], v.shift = opShl, 0, uint8(bits.TrailingZeros64(n))
	case v.op >= opShl && v.op <= opRotr && y.op == opConst:
		v.in[1], v.shift = 0, uint8(n)&(width(v.wide)-1)
	}
}

func width(wide bool) uint8 {
	if wide {
		return 64
	}
	return 32
}

func clearsHighHalf(v *value) bool {
	switch v.op {
	case opLoad:
		return !loadForms[v.code-wasm.I32Load].wide
	case opCompare, opFloatEqual:
		return true
	case opAdd, opSub, opAnd, opOr, opXor, opMul:
		return !v.wide
	case opShl, opShrS, opShrU:
		return !v.wide && (v.in[1] != 0 || v.shift != 0)
	}
	return false
}

// countUses counts those of values that are live.
func (c *compiler) countUses() {
	work := c.unmade[:0]
	for r := range c.values {
		v := &c.values[r]
		if v.uses = 0; v.op >= opStore {
			v.uses, work = 1, append(work, ref(r))
		}
	}
	use := func(r ref) {
		if v := &c.values[r]; r != 0 {
			if v.uses++; v.uses == 1 {
				work = append(work, r)
			}
		}
	}
	for len(work) > 0 {
		c.tick()
		v := &c.values[work[len(work)-1]]
		work = work[:len(work)-1]
		for _, r := range v.in {
			use(r)
		}
		for _, r := range c.operands(v) {
			use(r)
		}
	}
	c.unmade = work
}

func (c *compiler) fuse(v *value) {
	switch v.op {
	case opLoad, opStore:
		c.fuseAddress(v, false)
	case opCompare, opSelect, opBranch:
		c.fuseCondition(v)
	case opAdd:
		sum := value{op: opAddress, wide: v.wide, block: v.block, uses: v.uses}
		if n, ok := c.immediate(v.in[1], v.wide); ok {
			sum.in[2], sum.imm = v.in[0], int64(n)
		} else {
			sum.in[2], sum.in[3] = v.in[0], v.in[1]
		}
		if c.fuseAddress(&sum, true) {
			*v = sum
		}
	}
}

// fuseCondition has v make the comparison itself, in place of testing its result.
func (c *compiler) fuseCondition(v *value) {
	for v.how == bySubtraction && (v.cc == equal || v.cc == notEqual) && c.isZero(v.in[1], v.wide) {
		x := &c.values[v.in[0]]
		switch {
		case x.op == opCompare && (x.uses == 1 || x.block == v.block):
			if v.cc == equal {
				v.cc = x.cc ^ 1
			} else {
				v.cc = x.cc
			}
			v.how, v.wide = x.how, x.wide
		case x.op == opAnd && x.uses == 1:
			v.how, v.wide = byAnd, v.wide && x.wide
		default:
			return
		}
		v.in[0], v.in[1] = x.in[0], x.in[1]
	}
}

// fuseAddress takes sums and shifts into v's address, and reports whether it found any.
// If only arithmetic is wanted, a part that has other uses is not worth its registers.
func (c *compiler) fuseAddress(v *value, arithmetic bool) (fused bool) {
	const mostSteps, fewUses = 6, 3
	part := func(r ref) *value {
		x := &c.values[r]
		if r == 0 || v.wide && !x.wide || arithmetic && x.uses > 1 {
			return &c.values[0]
		}
		return x
	}
	displace := func(by int64) bool {
		if sum := v.imm + by; !v.wide || by == int64(int32(by)) && sum >= math.MinInt32 && sum <= math.MaxInt32 {
			v.imm = int64(int32(sum))
			return true
		}
		return false
	}
	for range mostSteps {
		base, index := part(v.in[2]), part(v.in[3])
		switch {
		case !arithmetic && v.in[2] != 0 && c.isConst(v.in[2]) && displace(c.values[v.in[2]].imm):
			v.in[2] = 0
		case base.op == opAdd && c.isConst(base.in[1]) && displace(c.values[base.in[1]].imm):
			v.in[2] = base.in[0]
		case base.op == opAdd && v.in[3] == 0 && base.uses <= fewUses && !c.isConst(base.in[1]):
			v.in[2], v.in[3] = base.in[0], base.in[1]
		case base.op == opAddress && (base.in[3] == 0 || v.in[3] == 0 && base.uses <= fewUses) && displace(base.imm):
			if v.in[2] = base.in[2]; base.in[3] != 0 {
				v.in[3], v.shift = base.in[3], base.shift
			}
		case isScaling(index) && v.shift == 0:
			v.in[3], v.shift = index.in[0], index.shift
		case isScaling(base) && v.shift == 0 && (v.in[3] != 0 || !arithmetic):
			v.in[2], v.in[3], v.shift = v.in[3], base.in[0], base.shift
		default:
			return fused
		}
		fused = true
	}
	return fused
}

func isScaling(v *value) bool { return v.op == opShl && v.in[1] == 0 && v.shift >= 1 && v.shift <= 3 }

// fuseLoads lets an instruction read memory itself, if nothing else wants the value or can have changed it.
func (c *compiler) fuseLoads(b *block) {
	clean := b.from // nothing has had an effect since
	for r := b.from; r < b.to; r++ {
		v := &c.values[r]
		fits := func(i int) bool {
			x := &c.values[v.in[i]]
			return v.in[i] >= clean && x.op == opLoad && x.uses == 1 && x.code <= wasm.F64Load && (x.code == wasm.I64Load || x.code == wasm.F64Load) == v.wide
		}
		compares := v.op == opCompare || v.op == opBranch
		if v.uses > 0 && (v.op >= opAdd && v.op <= opMul || v.op == opFloat || compares) && v.how != byAnd {
			swaps := commutes(v.op) && !c.isConst(v.in[1]) || compares && v.how == bySubtraction ||
				v.op == opFloat && slices.Contains([]wasm.Op{wasm.F32Add, wasm.F32Mul}, v.code)
			if swaps && !fits(1) && fits(0) {
				if v.in[0], v.in[1] = v.in[1], v.in[0]; compares {
					v.cc = v.cc.swapped()
				}
			}
			if x := &c.values[v.in[1]]; fits(1) {
				v.memory, v.in[1], v.in[2], v.in[3], v.shift, v.imm, x.uses = true, 0, x.in[2], x.in[3], x.shift, x.imm, 0
			}
		}
		if v.op >= opStore {
			clean = r + 1
		}
	}
}
