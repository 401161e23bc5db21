package amd64

import (
	"fmt"

	"github.com/cordon/cordon/internal/wasm"
)

// A construct is an open block, loop or if.
type construct struct {
	op wasm.Op
	// id is the time at which it, or its second arm, began, and loop that of the innermost loop.
	id, loop int32
	height   int
	// Its results pass through locals of their own.
	results span
	header  int32 // of a loop
	// exits is the latest edge to its end, or -1. Until they land, each leads to the one before.
	exits int32
	// skip is the edge by which an if is not taken, or -1.
	skip int32
	// table and tableEdge remember the edge to it of the last br_table.
	table, tableEdge int32
}

type builder struct {
	current int32 // -1 where control cannot reach
	time    int32
	stack   []ref
	open    []construct
	cases   []ref
	locals
}

func (c *compiler) build() {
	f := c.funcs[c.index]
	c.values, c.blocks, c.edges, c.lists = append(c.values[:0], value{}), c.blocks[:0], c.edges[:0], c.lists[:0]
	c.stack, c.open, c.time = c.stack[:0], c.open[:0], 0
	r := reader{c.text[:f.to], int(f.from)}
	c.declareLocals(&r)
	c.startBlock()
	c.begin(wasmBlock, c.sig.results)
	for i, t := range c.sig.params {
		c.set(int32(i), c.add(value{op: opInput, float: isFloat(t)}))
	}
	previous, previousImm, skipped := wasm.Op(0), int64(0), 0
	for r.at < len(r.text) {
		c.tick()
		op, imm := r.next()
		resets := op == wasmTee && previous == wasmGet && imm == previousImm
		previous, previousImm = op, imm
		switch {
		case resets:
		case c.current >= 0 || skipped == 0 && (op == wasmEnd || op == wasm.Else):
			c.instruction(op, imm)
		case op == wasmBlock || op == wasmLoop || op == wasmIf:
			skipped++
		case op == wasmEnd:
			skipped--
		}
	}
	if c.current >= 0 {
		c.leave()
	}
}

func (c *compiler) add(v value) ref {
	v.block = c.current
	c.values = append(c.values, v)
	return ref(len(c.values) - 1)
}

func (c *compiler) push(v value) { c.stack = append(c.stack, c.add(v)) }

func (c *compiler) pop() ref { return c.popMany(1)[0] }

// popMany returns what is good until the next push.
func (c *compiler) popMany(n int) []ref {
	top := c.stack[len(c.stack)-n:]
	c.stack = c.stack[:len(c.stack)-n]
	return top
}

func (c *compiler) constant(bits int64) ref { return c.add(value{op: opConst, imm: bits}) }

func (c *compiler) startBlock() {
	c.current = int32(len(c.blocks))
	if len(c.blocks) == cap(c.blocks) {
		c.blocks = append(c.blocks, block{})
	}
	c.blocks = c.blocks[:c.current+1]
	b := &c.blocks[c.current]
	*b = block{from: ref(len(c.values)), preds: b.preds[:0], phis: b.phis[:0]}
}

// endBlock adds the last value, and edges that lead nowhere yet. It returns the first of those.
func (c *compiler) endBlock(v value, edges int) int32 {
	b, first := &c.blocks[c.current], int32(len(c.edges))
	b.to, b.succs = c.add(v)+1, span{first, first + int32(edges)}
	for range edges {
		c.edges = append(c.edges, edge{from: c.current})
	}
	c.current = -1
	return first
}

func (c *compiler) land(e, to int32) {
	b := &c.blocks[to]
	c.edges[e].to, c.edges[e].index = to, int32(len(b.preds))
	b.preds = append(b.preds, e)
}

// follow begins the block that an edge leads to.
func (c *compiler) follow(e int32) {
	c.startBlock()
	c.land(e, c.current)
}

func (c *compiler) begin(op wasm.Op, results []byte) *construct {
	c.time++
	s := construct{op: op, id: c.time, height: len(c.stack), results: c.addLocals(results), exits: -1, skip: -1}
	if op == wasmLoop {
		s.loop = s.id
	} else if len(c.open) > 0 {
		s.loop = c.label(0).loop
	}
	c.open = append(c.open, s)
	return c.label(0)
}

func (c *compiler) label(depth int64) *construct { return &c.open[len(c.open)-1-int(depth)] }

// pass gives a construct its results, which stay on the stack.
func (c *compiler) pass(s *construct) {
	for l := s.results.from; l < s.results.to; l++ {
		c.set(l, c.stack[len(c.stack)-int(s.results.to-l)])
	}
}

func (c *compiler) aim(e int32, s *construct) {
	if s.op == wasmLoop {
		c.land(e, s.header)
		return
	}
	c.edges[e].to, s.exits = s.exits, e
}

func (c *compiler) jump(s *construct) {
	c.pass(s)
	c.aim(c.endBlock(value{op: opJump}, 1), s)
}

// branch returns the edge for when the top of the stack is true. The other follows it.
func (c *compiler) branch(test ref) int32 {
	return c.endBlock(value{op: opBranch, cc: notEqual, in: [4]ref{test, c.constant(0)}}, 2)
}

func (c *compiler) end() {
	s := c.label(0)
	if s.skip >= 0 {
		c.aim(s.skip, s)
	}
	if s.exits < 0 {
		c.open = c.open[:len(c.open)-1]
		return
	}
	if c.current >= 0 {
		c.jump(s)
	}
	c.startBlock()
	for e := s.exits; e >= 0; {
		earlier := c.edges[e].to
		c.land(e, c.current)
		e = earlier
	}
	c.stack, c.open = c.stack[:s.height], c.open[:len(c.open)-1]
	for l := s.results.from; l < s.results.to; l++ {
		c.stack = append(c.stack, c.read(l))
	}
}

func (c *compiler) switchOn(labels reader) {
	index, first, edges := c.pop(), int32(len(c.edges)), 0
	n := labels.unsigned() + 1
	again := labels
	c.time++
	c.cases = c.cases[:0]
	for range n {
		c.tick()
		s := c.label(int64(labels.unsigned()))
		if s.table != c.time {
			s.table, s.tableEdge = c.time, int32(edges)
			c.pass(s)
			edges++
		}
		c.cases = append(c.cases, ref(s.tableEdge))
	}
	c.endBlock(value{op: opSwitch, in: [4]ref{index}, args: c.list(c.cases)}, edges)
	for range n {
		if s := c.label(int64(again.unsigned())); s.table != 0 {
			s.table = 0
			c.aim(first+s.tableEdge, s)
		}
	}
}

func (c *compiler) call(v value, sig signature) {
	v.args = c.list(c.popMany(len(sig.params)))
	c.add(v)
	for _, t := range sig.results {
		c.push(value{op: opInput, float: isFloat(t)})
	}
}

// leave returns, or turns the call whose results it would return into a jump.
func (c *compiler) leave() {
	results := c.popMany(len(c.sig.results))
	call := ref(len(c.values) - len(results) - 1)
	isTail := call >= c.blocks[c.current].from && c.values[call].op == opCall
	for i, r := range results {
		isTail = isTail && r == call+1+ref(i) && c.values[r].op == opInput
	}
	if !isTail {
		c.endBlock(value{op: opReturn, args: c.list(results)}, 0)
		return
	}
	tail := c.values[call]
	tail.op, c.values[call] = opTailCall, value{}
	c.endBlock(tail, 0)
}

func (c *compiler) instruction(op wasm.Op, imm int64) {
	switch op {
	case wasmGet:
		c.stack = append(c.stack, c.get(int32(imm)))
	case wasmSet:
		c.assign(int32(imm), c.pop())
	case wasmTee:
		c.assign(int32(imm), c.stack[len(c.stack)-1])
	case wasmI32:
		c.stack = append(c.stack, c.constant(int64(uint32(imm))))
	case wasmI64, wasmF32, wasmF64:
		c.push(value{op: opConst, float: op != wasmI64, imm: imm})
	case wasm.Drop:
		c.pop()
	case wasmRare:
		c.blocks[c.current].rare = true
	case wasmGetGlobal:
		c.push(value{op: opGetGlobal, imm: imm})
	case wasmSetGlobal:
		c.add(value{op: opSetGlobal, imm: imm, in: [4]ref{c.pop()}})
	case wasmCopy:
		c.add(value{op: opCopy, args: c.list(c.popMany(3))})
	case wasmFill:
		c.add(value{op: opFill, args: c.list(c.popMany(3))})
	case wasmCall:
		c.call(value{op: opCall, imm: imm}, c.sigs[c.funcs[imm].sig])
	case wasmCallIndirect:
		c.call(value{op: opCallIndirect, in: [4]ref{c.pop()}}, c.sigs[imm])
	case wasm.Select:
		in := [3]ref(c.popMany(3))
		c.push(value{op: opSelect, float: c.values[in[0]].float, cc: notEqual, in: [4]ref{in[2], c.constant(0), in[0], in[1]}})
	default:
		if op < wasm.Drop {
			c.control(op, imm)
		} else {
			c.compute(op, imm)
		}
	}
}

func (c *compiler) control(op wasm.Op, imm int64) {
	switch op {
	case wasm.Unreachable:
		c.endBlock(value{op: opTrap}, 0)
	case wasm.Return:
		c.leave()
	case wasmBlock:
		var results []byte
		if imm >= 0 {
			results = c.sigs[imm].results
		}
		c.begin(op, results)
	case wasmLoop:
		c.follow(c.endBlock(value{op: opJump}, 1))
		c.begin(op, nil).header = c.current
	case wasmIf:
		taken := c.branch(c.pop())
		c.follow(taken)
		c.begin(op, nil).skip = taken + 1
	case wasm.Else:
		s := c.label(0)
		if c.current >= 0 {
			c.jump(s)
		}
		c.follow(s.skip)
		c.time++
		c.stack, s.skip, s.id = c.stack[:s.height], -1, c.time
	case wasmEnd:
		c.end()
	case wasmBr:
		c.jump(c.label(imm))
	case wasmBrIf:
		test := c.pop()
		c.pass(c.label(imm))
		taken := c.branch(test)
		c.aim(taken, c.label(imm))
		c.follow(taken + 1)
	case wasmBrTable:
		c.switchOn(reader{c.text, int(imm)})
	default:
		panic(fmt.Sprintf("the instruction %#x has no machine code", op))
	}
}

var (
	integerConditions = [...]condition{equal, notEqual, less, below, greater, above, lessOrEqual, belowOrEqual, greaterOrEqual, aboveOrEqual}
	integerOps        = [...]opcode{opAdd, opSub, opMul, opDivS, opDivU, opNone, opNone, opAnd, opOr, opXor, opShl, opShrS, opShrU, opRotl, opRotr}
)

// narrow returns the 32-bit form of a numeric instruction, and whether that is another.
func narrow(op wasm.Op) (_ wasm.Op, wide bool) {
	switch {
	case op >= wasm.I64Eqz && op <= wasm.I64GeU:
		return op - (wasm.I64Eqz - wasm.I32Eqz), true
	case op >= wasm.F64Eq && op <= wasm.F64Ge:
		return op - (wasm.F64Eq - wasm.F32Eq), true
	case op >= wasm.I64Clz && op <= wasm.I64Rotr:
		return op - (wasm.I64Clz - wasm.I32Clz), true
	case op >= wasm.F64Abs && op <= wasm.F64Copysign:
		return op - (wasm.F64Abs - wasm.F32Abs), true
	}
	return op, false
}

// compute adds a load, a store or a numeric instruction.
func (c *compiler) compute(op wasm.Op, offset int64) {
	var v value
	v.code, v.wide = narrow(op)
	binary := func(as opcode) { v.op, v.in[1], v.in[0] = as, c.pop(), c.pop() }
	unary := func(as opcode) { v.op, v.in[0] = as, c.pop() }
	switch op = v.code; {
	case op >= wasm.I32Load && op < wasm.I32Store:
		v.op, v.float, v.in[2], v.imm = opLoad, op == wasm.F32Load || op == wasm.F64Load, c.pop(), offset
	case op >= wasm.I32Store && op <= wasm.I64Store32:
		v.op, v.in[0], v.in[2], v.imm = opStore, c.pop(), c.pop(), offset
		c.add(v)
		return
	case op == wasm.I32Eqz:
		v.op, v.cc, v.in[0], v.in[1] = opCompare, equal, c.pop(), c.constant(0)
	case op >= wasm.I32Eq && op <= wasm.I32GeU:
		binary(opCompare)
		v.cc = integerConditions[op-wasm.I32Eq]
	case op == wasm.F32Eq || op == wasm.F32Ne:
		binary(opFloatEqual)
	case op >= wasm.F32Lt && op <= wasm.F32Ge:
		// Only these two conditions are false for a NaN.
		binary(opCompare)
		if v.how, v.cc = asFloats, above; op >= wasm.F32Le {
			v.cc = aboveOrEqual
		}
		if op == wasm.F32Lt || op == wasm.F32Le {
			v.in[0], v.in[1] = v.in[1], v.in[0]
		}
	case op >= wasm.I32Add && op <= wasm.I32Rotr && integerOps[op-wasm.I32Add] != opNone:
		binary(integerOps[op-wasm.I32Add])
	case op >= wasm.F32Abs && op <= wasm.F32Sqrt:
		unary(opFloatUnary)
		v.float = true
	case op >= wasm.F32Add && op <= wasm.F32Div:
		binary(opFloat)
		v.float = true
	case op == wasm.F32Min || op == wasm.F32Max:
		binary(opFloatExtreme)
		v.float = true
	case op == wasm.I32WrapI64:
		return
	case unaryForms[op] != unaryForm{}:
		unary(opUnary)
	case conversions[op] != conversion{}:
		unary(opConvert)
		v.float = conversions[op].toFloat
	default:
		panic(fmt.Sprintf("the instruction %#x has no machine code", op))
	}
	c.push(v)
}
