package wasm

import (
	"encoding/binary"
	"math"
	"slices"
)

// A Local is the index of a parameter or local variable.
type Local uint32

// A Label names an open block, loop or if.
type Label int

// Outer returns the label of a block that Prepend will open around all the code, 0 being the innermost.
func Outer(n int) Label { return Label(-n) }

// Code is a function body being written. Its methods return it, for chaining.
type Code struct {
	b      []byte
	head   []byte // room for Prepend
	locals []Type
	params int
	// open holds, for each open construct, the least height from which control passes its end.
	open []int
	// height bounds the depth of the current point in the dominator tree.
	height, complexity int
	returns            int
	flow               flow
	masks              masks
	// aside counts the bytes that Aside added.
	aside int
}

// NewCode starts a body. The parameters are its first locals.
func NewCode(params ...Type) *Code {
	return &Code{locals: slices.Clone(params), params: len(params), flow: flow{touches: make([]touch, len(params))}}
}

// Restart is [NewCode], with the room of a body that is no longer needed.
func (c *Code) Restart(params ...Type) *Code {
	*c = Code{
		b: c.b[:0], head: c.head, locals: append(c.locals[:0], params...), params: len(params), open: c.open[:0],
		flow:  flow{touches: append(c.flow.touches[:0], make([]touch, len(params))...), open: c.flow.open[:0]},
		masks: masks{locals: c.masks.locals[:0]},
	}
	return c
}

// Local adds a local.
func (c *Code) Local(t Type) Local {
	c.locals = append(c.locals, t)
	c.flow.declare()
	return Local(len(c.locals) - 1)
}

// NumLocals counts the parameters and locals.
func (c *Code) NumLocals() int { return len(c.locals) }

// Size returns the bytes written, apart from asides.
func (c *Code) Size() int { return len(c.b) - c.aside }

// An Offset is a place between two instructions. An aside or Prepend before it spoils it.
type Offset int

// Here returns the place after all that is written.
func (c *Code) Here() Offset { return Offset(len(c.b)) }

// Aside inserts code that only AsideCost counts. The code must leave the stack
// as it was, branch only within itself and at most once, and set no local.
func (c *Code) Aside(at Offset, code *Code) {
	c.b = slices.Insert(c.b, int(at), code.b...)
	c.aside += len(code.b)
	if code.flow.blocks > 0 {
		c.flow.asides++
	}
}

// AsideCost returns about what asides would add to Size, Complexity and Tangle.
func (c *Code) AsideCost() (size, complexity, tangle int) {
	const blocksEach = 3
	n := c.flow.asides
	return c.aside, 2 * n * (n + c.flow.blocks), blocksEach * c.flow.crossings
}

// Complexity returns the sum of the heights of all branches in the dominator
// tree. wazero climbs that tree from each, so its time grows with this. It
// also grows with the square of the returns, as in a search among many methods.
func (c *Code) Complexity() int { return c.complexity + 4*c.returns*c.returns }

// Merges bounds the values that wazero makes where paths meet. Each can take a
// place in the native frame, as each local can.
func (c *Code) Merges() int { return c.flow.merges }

// Tangle returns the time and memory that wazero spends on values that cross
// branches, as the bytes of plain code that would take as much.
func (c *Code) Tangle() int {
	const perMove, perTarget = 6, 48
	return c.flow.spans + perMove*c.flow.moves + perTarget*c.flow.targets
}

func (c *Code) branch() {
	c.height++
	c.complexity += c.height
}

// Prepend puts what emit writes before everything written so far.
func (c *Code) Prepend(emit func()) {
	rest := c.b
	c.b, c.flow.ended = c.head[:0], true
	c.masks.branched()
	emit()
	if c.masks.fresh {
		panic("wasm: the result of an and may reach code that is already written")
	}
	c.b, c.head = append(c.b, rest...), rest
}

// Op writes instructions that have no immediates.
func (c *Code) Op(ops ...Op) *Code {
	for _, op := range ops {
		if c.mayMerge(op) {
			opposite, _ := op.opposite()
			c.b, op = append(c.b, byte(opposite)), I32Eqz
		}
		if op == Return {
			c.returns++
		}
		if op > 0xff {
			c.b = append(c.b, byte(op>>8))
		}
		c.b = append(c.b, byte(op))
		c.computed(op)
	}
	return c
}

func (c *Code) indexed(op byte, index uint32) *Code {
	c.b = unsigned(append(c.b, op), index)
	return c
}

// Rare says that the code which follows seldom runs. It is a nop, which no measure counts.
func (c *Code) Rare() *Code {
	c.b = append(c.b, 0x01)
	c.aside++
	return c
}

// Const writes a constant, given its bits.
func (c *Code) Const(t Type, bits uint64) *Code {
	plain := c.plain()
	switch t {
	case I32:
		bits = uint64(uint32(bits))
		c.b = signed(append(c.b, opI32Const), int64(int32(bits)))
	case I64:
		c.b = signed(append(c.b, 0x42), int64(bits))
	case F32:
		c.b = binary.LittleEndian.AppendUint32(append(c.b, 0x43), uint32(bits))
	case F64:
		c.b = binary.LittleEndian.AppendUint64(append(c.b, 0x44), bits)
	}
	c.leaves(plain + 1)
	c.masks.nonzero = bits != 0
	return c
}

// I32 writes an i32 constant.
func (c *Code) I32(v uint32) *Code { return c.Const(I32, uint64(v)) }

// I64 writes an i64 constant.
func (c *Code) I64(v uint64) *Code { return c.Const(I64, v) }

// Get pushes locals.
func (c *Code) Get(locals ...Local) *Code {
	for _, l := range locals {
		plain := c.plain() + 1
		if c.masks.holds(l) {
			plain = 0
		}
		c.indexed(0x20, uint32(l)).flow.read(l)
		c.leaves(plain)
	}
	return c
}

// Set pops into locals. The last takes the top of the stack.
func (c *Code) Set(locals ...Local) *Code {
	for _, l := range slices.Backward(locals) {
		plain := max(c.plain()-1, 0)
		c.copyTo(l)
		c.indexed(0x21, uint32(l)).flow.set(l)
		c.leaves(plain)
	}
	return c
}

// Tee copies the top of the stack to a local.
func (c *Code) Tee(l Local) *Code {
	plain := c.plain()
	c.copyTo(l)
	c.indexed(0x22, uint32(l)).flow.set(l)
	c.leaves(plain)
	return c
}

// GetGlobal pushes a global.
func (c *Code) GetGlobal(g Global) *Code { return c.indexed(0x23, uint32(g)) }

// SetGlobal pops into a global.
func (c *Code) SetGlobal(g Global) *Code { return c.indexed(0x24, uint32(g)) }

// Mem writes a load or a store.
func (c *Code) Mem(op Op, offset uint32) *Code {
	c.b = unsigned(append(c.b, byte(op), 0), offset)
	c.computed(op)
	return c
}

// MemoryCopy writes memory.copy.
func (c *Code) MemoryCopy() *Code {
	c.b = append(c.b, 0xfc, 10, 0, 0)
	return c
}

// MemoryFill writes memory.fill.
func (c *Code) MemoryFill() *Code {
	c.b = append(c.b, 0xfc, 11, 0)
	return c
}

// Call writes a direct call.
func (c *Code) Call(f Func) *Code { return c.indexed(0x10, uint32(f)) }

// CallIndirect writes a call through the table.
func (c *Code) CallIndirect(sig Sig) *Code {
	c.b = append(c.indexed(0x11, uint32(sig)).b, 0)
	return c
}

func (c *Code) begin(op byte, blockType int64, height int) Label {
	c.b = signed(append(c.b, op), blockType)
	c.open = append(c.open, height)
	const loop, ifElse = 0x03, 0x04
	if op == ifElse {
		c.flow.begin(false, 2)
	} else {
		c.flow.begin(op == loop, 1)
	}
	return Label(len(c.open))
}

const noResults = -64

// Block opens a block with no results.
func (c *Code) Block() Label { return c.begin(0x02, noResults, math.MaxInt) }

// BlockOf opens a block with the results of sig.
func (c *Code) BlockOf(sig Sig) Label { return c.begin(0x02, int64(sig), math.MaxInt) }

// Loop opens a loop.
func (c *Code) Loop() Label {
	c.branch()
	return c.begin(0x03, noResults, -1)
}

// If pops a condition and opens an if with no results.
func (c *Code) If() Label {
	c.branch()
	c.masks.branched()
	return c.begin(0x04, noResults, c.height)
}

// End closes the innermost block, loop or if.
func (c *Code) End() *Code {
	c.b = append(c.b, opEnd)
	if least := c.open[len(c.open)-1]; least >= 0 { // not a loop
		c.height = min(c.height, least)
	}
	c.open = c.open[:len(c.open)-1]
	c.flow.end()
	c.branch()
	return c
}

// relative notes a branch to l, and returns its immediate.
func (c *Code) relative(l Label) uint32 {
	c.complexity += c.height
	c.flow.edge(l)
	if l > 0 {
		c.open[l-1] = min(c.open[l-1], c.height)
	}
	return uint32(len(c.open) - int(l))
}

// Br writes a branch.
func (c *Code) Br(l Label) *Code { return c.indexed(0x0c, c.relative(l)) }

// BrIf writes a conditional branch.
func (c *Code) BrIf(l Label) *Code {
	c.indexed(0x0d, c.relative(l)).branch()
	c.masks.branched()
	return c
}

// BrTable pops an index and branches to that label, or else to otherwise.
func (c *Code) BrTable(labels []Label, otherwise Label) *Code {
	c.indexed(0x0e, uint32(len(labels)))
	c.flow.targets += len(labels)
	for _, l := range labels {
		c.b = unsigned(c.b, c.relative(l))
	}
	c.b = unsigned(c.b, c.relative(otherwise))
	return c
}
