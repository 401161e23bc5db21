package amd64

import "encoding/binary"

// A piece is the code of a block, or of an edge. Those of edges follow those of blocks.
type piece struct {
	code, fixups span
	cc           condition
	// early has the registers that are stored before a loop.
	early regSet

	// A piece goes on to taken if cc holds, and otherwise to next. Either may be -1.
	taken, next int32
	// table lists the targets of a switch.
	table []int32
	// aligned marks a loop. short says which of the two jumps have one byte of distance.
	aligned, reached bool
	short            [2]bool
	address          int32
	jumps            [2]int32 // where each ends
}

type layout struct {
	pieces          []piece
	laid            []int32
	out             []byte
	frame, codeSize int32
	shortened       bool
}

func (c *compiler) beginPiece(p int32) {
	c.pieces[p].code.from, c.pieces[p].fixups.from = int32(len(c.code)), int32(len(c.fixups))
}

func (c *compiler) endPiece(p int32) {
	c.pieces[p].code.to, c.pieces[p].fixups.to = int32(len(c.code)), int32(len(c.fixups))
}

// extend lets more be written at the end of a piece, by moving it to the end of the code.
func (c *compiler) extend(p int32, write func()) {
	old := c.pieces[p]
	c.beginPiece(p)
	for _, f := range c.fixups[old.fixups.from:old.fixups.to] {
		f.at += int32(len(c.code)) - old.code.from
		c.fixups = append(c.fixups, f)
	}
	c.emit(c.code[old.code.from:old.code.to]...)
	write()
	c.endPiece(p)
}

func (c *compiler) moveStack(by int32) {
	if by != 0 {
		c.op(lea, true, rsp, at(asAddress, rsp, by))
	}
}

// assemble returns the function. Its first piece makes the frame, and its last asks for a larger stack.
func (c *compiler) assemble() *Func {
	const line, perLine = 64, 7
	c.frame = 0
	if lines := (len(c.slots) + perLine - 1) / perLine; lines > 0 || c.hasCalls {
		c.frame = int32(line*max(lines, 1) - 8)
	}
	c.link()
	first, last := int32(len(c.pieces)), int32(len(c.pieces)+1)
	c.pieces = append(c.pieces, piece{taken: -1}, piece{taken: -1, next: -1})
	c.extend(first, func() {
		c.loadConst(r11, 0)
		if c.moveStack(-c.frame); c.frame != 0 {
			c.alu(aluCmp, true, rsp, at(inControl, r15, 0))
			c.pieces[first].cc, c.pieces[first].taken = below, last
		}
	})
	c.extend(last, func() {
		c.moveStack(c.frame)
		c.askHost(Grow + c.index)
	})
	c.thread(first)
	c.laid = append(c.laid[:0], first)
	c.lay(false)
	c.lay(true)
	if c.frame != 0 {
		c.laid = append(c.laid, last)
	}
	c.write(true)
	c.shorten()
	c.write(true)
	return c.write(false)
}

// link says where each piece leads, and ends those that leave the function.
func (c *compiler) link() {
	edges := int32(len(c.blocks))
	for i, e := range c.edges {
		c.pieces[edges+int32(i)].taken, c.pieces[edges+int32(i)].next = -1, e.to
	}
	for b := range edges {
		blk, p := &c.blocks[b], &c.pieces[b]
		v, first := &c.values[blk.to-1], edges+blk.succs.from
		p.taken, p.next = -1, -1
		if p.early != 0 {
			c.extend(edges+blk.preds[0], func() {
				for at := range p.early.all() {
					c.store(c.slotOf(c.entries[b].holds[at]), at)
				}
			})
		}
		switch v.op {
		case opJump:
			p.next = first
		case opBranch:
			p.taken, p.next = first, first+1
		case opSwitch:
			for _, e := range c.argsOf(v) {
				p.table = append(p.table, first+int32(e))
			}
			c.extend(b, func() { c.dispatch(len(p.table) - 1) })
		default:
			c.extend(b, func() { c.leaveBy(v) })
		}
	}
}

func (c *compiler) leaveBy(v *value) {
	switch c.moveStack(c.frame); v.op {
	case opReturn:
		c.emit(0xc3)
	case opTailCall:
		c.invoke(uint32(v.imm), true)
	default:
		c.askHost(Trap)
	}
}

// dispatch jumps to the entry for EAX in the table that follows, or to its last.
func (c *compiler) dispatch(last int) {
	c.emit(0x41, 0xbb) // mov r11d
	c.emit32(int32(last))
	c.alu(aluCmp, false, rax, direct(r11))
	c.op(0x0f40|instruction(aboveOrEqual), false, rax, direct(r11))
	c.emit(0x4c, 0x8d, 0x1d, 7, 0, 0, 0) // lea r11, the table
	c.op(lea, true, r11, place{kind: asAddress, base: r11, index: rax, shift: 3})
	c.op(0xff, false, 4, direct(r11))
}

// thread passes over the pieces that only jump, and marks those that can be reached.
func (c *compiler) thread(first int32) {
	const mostSteps = 8
	work := append(c.path[:0], first)
	pass := func(target *int32) {
		if *target < 0 {
			return
		}
		for range mostSteps {
			p := &c.pieces[*target]
			if p.code.from != p.code.to || p.taken >= 0 || p.next < 0 {
				break
			}
			*target = p.next
		}
		if p := &c.pieces[*target]; !p.reached {
			p.reached, work = true, append(work, *target)
		}
	}
	for len(work) > 0 {
		c.tick()
		p := &c.pieces[work[len(work)-1]]
		work = work[:len(work)-1]
		pass(&p.taken)
		pass(&p.next)
		for i := range p.table {
			pass(&p.table[i])
		}
	}
	c.path = work
}

// lay adds the usual pieces, or the rare ones. Each edge follows its block.
func (c *compiler) lay(rare bool) {
	for _, b := range c.sequence {
		blk, p := &c.blocks[b], &c.pieces[b]
		if p.reached && blk.rare == rare {
			c.laid = append(c.laid, b)
			p.aligned = !rare && c.info[b].loop == b && !c.info[b].calls && !c.blocks[c.edges[blk.preds[1]].from].rare
		}
		for i, e := range c.succsOf(b) {
			if id := int32(len(c.blocks)+i) + blk.succs.from; c.pieces[id].reached && (blk.rare || c.blocks[e.to].rare) == rare {
				c.laid = append(c.laid, id)
			}
		}
	}
	if !rare {
		return
	}
	for i, id := range c.laid {
		p, following := &c.pieces[id], int32(-1)
		if i+1 < len(c.laid) {
			following = c.laid[i+1]
		}
		if p.taken >= 0 && p.taken == following {
			p.taken, p.next, p.cc = p.next, p.taken, p.cc^1
		}
		if p.next == following {
			p.next = -1
		}
	}
}

const loopAlignment = 16

// shorten follows a first writing, with every jump long and every loop fully padded. No distance can then grow.
func (c *compiler) shorten() {
	for _, id := range c.laid {
		p := &c.pieces[id]
		for i, target := range [...]int32{p.taken, p.next} {
			if target >= 0 {
				d := c.pieces[target].address - p.jumps[i]
				p.short[i] = d == int32(int8(d))
			}
		}
	}
	c.shortened = true
}

// write lays the pieces end to end. A trial only finds their addresses.
func (c *compiler) write(trial bool) *Func {
	out, f := c.out[:0], new(Func)
	jump := func(cc condition, target int32, short bool) {
		to := c.pieces[target].address
		switch {
		case short && cc == always:
			out = append(out, 0xeb, byte(to-int32(len(out))-2))
		case short:
			out = append(out, 0x70|byte(cc), byte(to-int32(len(out))-2))
		case cc == always:
			out = binary.LittleEndian.AppendUint32(append(out, 0xe9), uint32(to-int32(len(out))-5))
		default:
			out = binary.LittleEndian.AppendUint32(append(out, 0x0f, 0x80|byte(cc)), uint32(to-int32(len(out))-6))
		}
	}
	pool := (c.codeSize + 7) &^ 7
	for _, id := range c.laid {
		c.tick()
		p := &c.pieces[id]
		if p.aligned && c.shortened {
			out = pad(out, -len(out)&(loopAlignment-1))
		} else if p.aligned {
			out = pad(out, loopAlignment-1)
		}
		p.address = int32(len(out))
		out = append(out, c.code[p.code.from:p.code.to]...)
		for _, x := range c.fixups[p.fixups.from:p.fixups.to] {
			switch at := p.address + x.at - p.code.from; {
			case trial:
			case x.kind == toPlace:
				f.links = append(f.links, link{at, x.target})
			case x.kind == toPool:
				binary.LittleEndian.PutUint32(out[at:], uint32(pool+8*x.target-at-4))
			default:
				binary.LittleEndian.PutUint32(out[at:], uint32(-at-4))
			}
		}
		for _, target := range p.table {
			out = append(out, 0x45, 0x33, 0xdb) // xor r11d, r11d, which with the jump makes eight bytes
			jump(always, target, false)
		}
		for i, target := range [...]int32{p.taken, p.next} {
			if target >= 0 {
				jump([...]condition{p.cc, always}[i], target, p.short[i])
				p.jumps[i] = int32(len(out))
			}
		}
	}
	if c.out, c.codeSize = out, int32(len(out)); trial {
		return nil
	}
	c.shortened, f.CodeSize = false, len(out)
	f.Bytes = append(make([]byte, 0, int(pool)+8*len(c.pool)), out...)[:pool]
	for _, bits := range c.pool {
		f.Bytes = binary.LittleEndian.AppendUint64(f.Bytes, uint64(bits))
	}
	return f
}

var nops = [...]string{"", "\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
	"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00"}

func pad(code []byte, n int) []byte {
	for ; n > 0; n -= len(nops) - 1 {
		code = append(code, nops[min(n, len(nops)-1)]...)
	}
	return code
}
