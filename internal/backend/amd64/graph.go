package amd64

import "github.com/cordon/cordon/internal/wasm"

// A ref is an index of graph.values. 0 is no value.
type ref int32

type opcode uint8

const (
	opNone  opcode = iota
	opAlias        // the same as in[0]
	opConst        // imm
	opPhi          // args has a value for each predecessor
	opInput        // a parameter, or a result of the call before it

	// Integers. The second operand of the first seven may be in memory.
	opAdd
	opSub
	opAnd
	opOr
	opXor
	opMul
	opCompare
	opDivS
	opDivU
	opShl
	opShrS
	opShrU
	opRotl
	opRotr
	opAddress // in[2] + in[3]<<shift + imm
	opUnary   // code says which

	// Floats.
	opFloat // code is that of f32. The second operand may be in memory.
	opFloatExtreme
	opFloatEqual
	opFloatUnary
	opConvert

	opSelect // in[2] if the condition holds, or else in[3]
	opLoad
	opGetGlobal

	// These have effects.
	opStore
	opSetGlobal
	opCopy
	opFill
	opCall
	opCallIndirect

	// These end a block.
	opJump
	opBranch // to its first edge if the condition holds
	opSwitch // args has the index of an edge for each case, and then for the rest
	opReturn
	opTailCall
	opTrap
)

// A condition is one of the processor's. Its lowest bit negates it.
type condition uint8

const (
	below condition = 2 + iota
	aboveOrEqual
	equal
	notEqual
	belowOrEqual
	above
	negative
	notNegative
	_
	_
	less
	greaterOrEqual
	lessOrEqual
	greater
)

// swapped returns the condition for the operands in the other order.
func (cc condition) swapped() condition {
	switch cc {
	case below, above:
		return below + above - cc
	case aboveOrEqual, belowOrEqual:
		return aboveOrEqual + belowOrEqual - cc
	case equal, notEqual:
		return cc
	}
	return less + greater - cc
}

// A comparison says how in[0] and in[1] set the flags.
type comparison uint8

const (
	bySubtraction comparison = iota
	byAnd
	asFloats
)

// A span is a part of some list.
type span struct{ from, to int32 }

type value struct {
	op opcode
	// float is the class of the result, and wide says that the operands have 64 bits.
	float, wide bool
	// memory says that in[2], in[3], shift and imm are an address, from which the second operand is read.
	memory bool
	shift  uint8
	cc     condition
	how    comparison
	code   wasm.Op
	in     [4]ref
	args   span // of graph.lists
	block  int32
	uses   int32 // 0 if it is dead
	imm    int64
}

// A block's values lie together, and the last of them ends it. Its phis are elsewhere.
type block struct {
	from, to ref
	preds    []int32 // edges; a loop's first is the way in
	succs    span    // of graph.edges
	phis     []ref
	rare     bool
}

type edge struct {
	from, to int32
	// index is its place among the predecessors.
	index int32
}

type graph struct {
	values []value
	blocks []block
	edges  []edge
	lists  []ref
}

func (g *graph) argsOf(v *value) []ref { return g.lists[v.args.from:v.args.to] }

// operands returns the values in a list that v uses.
func (g *graph) operands(v *value) []ref {
	if v.op == opSwitch {
		return nil
	}
	return g.argsOf(v)
}

func (g *graph) succsOf(b int32) []edge { return g.edges[g.blocks[b].succs.from:g.blocks[b].succs.to] }

func (g *graph) list(refs []ref) span {
	g.lists = append(g.lists, refs...)
	return span{int32(len(g.lists) - len(refs)), int32(len(g.lists))}
}

// resolve follows aliases.
func (g *graph) resolve(r ref) ref {
	end := r
	for g.values[end].op == opAlias {
		end = g.values[end].in[0]
	}
	for r != end {
		v := &g.values[r]
		r, v.in[0] = v.in[0], end
	}
	return end
}

func (g *graph) isConst(r ref) bool { return g.values[r].op == opConst }

// immediate returns a constant that fits an instruction of a width.
func (g *graph) immediate(r ref, wide bool) (int32, bool) {
	v := &g.values[r]
	return int32(v.imm), v.op == opConst && (!wide || v.imm == int64(int32(v.imm)))
}

func (g *graph) isZero(r ref, wide bool) bool {
	n, ok := g.immediate(r, wide)
	return ok && n == 0
}
