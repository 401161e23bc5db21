package amd64

import "github.com/cordon/cordon/internal/wasm"

// loadForms and storeForms are in the order of WebAssembly's opcodes. Floats have none.
var (
	loadForms = [...]unaryForm{
		{movLoad, false}, {movLoad, true}, {}, {},
		{0x0fbe, false}, {0x0fb6, false}, {0x0fbf, false}, {0x0fb7, false},
		{0x0fbe, true}, {0x0fb6, false}, {0x0fbf, true}, {0x0fb7, false}, {0x63, true}, {movLoad, false},
	}
	storeSizes = [...]int{4, 8, 4, 8, 1, 2, 1, 2, 4}
)

func (c *compiler) loadMemory(v *value) {
	p := c.address(v, inMemory)
	to, form := c.define(0, noReg), loadForms[v.code-wasm.I32Load]
	if v.float {
		c.vex(scalar(0x10, v.code == wasm.F64Load), false, to, noReg, p)
	} else {
		c.op(form.in, form.wide, to, p)
	}
}

func (c *compiler) storeMemory(v *value) {
	size, x := storeSizes[v.code-wasm.I32Store], v.in[0]
	fromRegister, fromConst := movStore, instruction(0xc7)
	switch size {
	case 1:
		fromRegister, fromConst = 0x88|byteRegister, 0xc6
	case 2:
		fromRegister, fromConst = 0x660089, 0x6600c7
	}
	p := c.address(v, inMemory)
	switch n, isConst := c.immediate(x, size == 8); {
	case isConst:
		c.op(fromConst, size == 8, 0, p)
		c.emit32(n)
		c.code = c.code[:len(c.code)-4+min(size, 4)]
	case c.values[x].float:
		c.vex(scalar(0x11, size == 8), false, c.use(x), noReg, p)
	default:
		c.op(fromRegister, size == 8, c.use(x), p)
	}
}

const vmovupsLoad, vmovupsStore = vex0F | 0x10, vex0F | 0x11

// bulk copies or clears ECX bytes at EDI. Lowering fills only with zeroes.
func (c *compiler) bulk(v *value) {
	args := c.argsOf(v)
	if v.op == opFill && !c.isZero(args[1], false) {
		panic("memory is filled with something other than zero")
	}
	for i, to := range [...]reg{rdi, rsi, rcx} {
		c.plan(direct(to), c.placeOf(args[i]))
	}
	const vectors = 0x3f << xmm0
	c.vacate(only(rax) | only(rcx) | only(rsi) | only(rdi) | vectors)
	b := bulkWriter{&c.encoder, v.op == opCopy}
	if !b.copies {
		c.loadConst(xmm0, 0)
	}
	b.write()
}

// A bulkWriter writes code that copies from ESI, or else clears with XMM0.
type bulkWriter struct {
	*encoder
	copies bool
}

// read takes 16 bytes, past index if there is one, into the nth vector register, and put stores them.
func (b bulkWriter) read(n, index reg, disp int32) {
	if b.copies {
		b.vex(vmovupsLoad, false, xmm0+n, noReg, place{kind: inMemory, base: rsi, index: index, disp: disp})
	}
}

func (b bulkWriter) put(n, index reg, disp int32) {
	if !b.copies {
		n = 0
	}
	b.vex(vmovupsStore, false, xmm0+n, noReg, place{kind: inMemory, base: rdi, index: index, disp: disp})
}

// far begins a jump forward of any length, which near ends.
func (b bulkWriter) far(cc condition) int {
	if cc == always {
		b.emit(0xe9)
	} else {
		b.emit(0x0f, 0x80|byte(cc))
	}
	b.emit32(0)
	return len(b.code)
}

func (b bulkWriter) near(jumps ...int) {
	for _, from := range jumps {
		n := len(b.code) - from
		b.code[from-4], b.code[from-3] = byte(n), byte(n>>8)
	}
}

// write reads both ends first, and stores them last, so the middle can go in whole pieces.
func (b bulkWriter) write() {
	const piece = 32
	b.aluConst(aluCmp, false, direct(rcx), 16)
	tiny := b.far(below)
	b.read(2, noReg, 0)
	b.read(3, rcx, -16)
	b.aluConst(aluCmp, false, direct(rcx), piece)
	short := b.far(belowOrEqual)
	b.read(4, noReg, 16)
	b.read(5, rcx, -piece)
	b.aluConst(aluCmp, false, direct(rcx), 2*piece)
	ends := []int{b.far(belowOrEqual)}
	if b.copies {
		b.op(movLoad, false, rax, direct(rdi))
		b.alu(aluSub, false, rax, direct(rsi))
		b.alu(aluCmp, false, rax, direct(rcx))
		forward := b.skip(aboveOrEqual)
		b.op(lea, false, rax, at(asAddress, rcx, -piece))
		top := len(b.code)
		b.step()
		b.aluConst(aluSub, false, direct(rax), piece)
		b.aluConst(aluCmp, false, direct(rax), piece)
		b.repeat(above, top)
		ends = append(ends, b.far(always))
		b.reach(forward)
	}
	b.loadConst(rax, 2*piece)
	top := len(b.code)
	b.step()
	b.aluConst(aluAdd, false, direct(rax), piece)
	b.alu(aluCmp, false, rax, direct(rcx))
	b.repeat(below, top)
	b.near(ends...)
	b.put(4, noReg, 16)
	b.put(5, rcx, -piece)
	b.near(short)
	b.put(2, noReg, 0)
	b.put(3, rcx, -16)
	done := b.far(always)
	b.near(tiny)
	b.near(append(b.writeTiny(), done)...)
}

// step moves the 32 bytes before EAX.
func (b bulkWriter) step() {
	b.read(0, rax, -32)
	b.read(1, rax, -16)
	b.put(0, rax, -32)
	b.put(1, rax, -16)
}

// writeTiny moves up to 15 bytes as two words that may overlap. It returns the jumps to its end.
func (b bulkWriter) writeTiny() (done []int) {
	for _, w := range [...]struct {
		size        int32
		load, store instruction
	}{{8, movLoad, movStore}, {4, movLoad, movStore}, {2, 0x0fb7, 0x660089}, {1, 0x0fb6, 0x88 | byteRegister}} {
		b.aluConst(aluCmp, false, direct(rcx), w.size)
		smaller, wide := b.skip(below), w.size == 8
		if b.copies {
			b.op(w.load, wide, rax, at(inMemory, rsi, 0))
			b.op(w.load, wide, rsi, place{kind: inMemory, base: rsi, index: rcx, disp: -w.size})
		} else {
			b.loadConst(rax, 0)
			b.loadConst(rsi, 0)
		}
		b.op(w.store, wide, rax, at(inMemory, rdi, 0))
		b.op(w.store, wide, rsi, place{kind: inMemory, base: rdi, index: rcx, disp: -w.size})
		done = append(done, b.far(always))
		b.reach(smaller)
	}
	return done
}
