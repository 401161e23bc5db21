package amd64

type move struct{ to, from place }

// A mover makes moves as if all at once.
type mover struct {
	moves []move
	// readers counts, for each register and word of the frame, the moves that have yet to read it.
	// writer, less 1, is the move that has yet to write it.
	readers, writer []int32
}

func (c *compiler) plan(to, from place) {
	if to != from {
		c.moves = append(c.moves, move{to, from})
	}
}

// cell numbers the places that moves both read and write. Any other is cell rsp, which is neither.
func cell(p place) int {
	switch p.kind {
	case inRegister:
		return int(p.base)
	case inFrame:
		return numRegs + int(p.disp/8)
	}
	return int(rsp)
}

// moveAll makes the moves that are planned. Each waits until its target has been read, and what is left then is cycles.
func (c *compiler) moveAll() {
	if cells := numRegs + 2*len(c.slots); len(c.readers) < cells {
		c.readers, c.writer = make([]int32, 2*cells), make([]int32, 2*cells)
	}
	for i, m := range c.moves {
		c.readers[cell(m.from)]++
		c.writer[cell(m.to)] = int32(i + 1)
	}
	c.readers[rsp], c.writer[rsp] = 0, 0
	for i, m := range c.moves {
		if to := cell(m.to); to == int(rsp) || c.writer[to] == int32(i+1) && c.readers[to] == 0 {
			c.moveChain(i, -1)
		}
	}
	for i, m := range c.moves {
		if to := cell(m.to); c.writer[to] == int32(i+1) {
			c.load(xmm14, m.to)
			c.moveChain(i, to)
			c.readers[to] = 0
		}
	}
	c.moves = c.moves[:0]
}

// moveChain makes a move, and those that it leaves free. The value of cell held is in xmm14.
func (c *compiler) moveChain(i, held int) {
	for {
		c.tick()
		m := c.moves[i]
		from := cell(m.from)
		if from == held {
			m.from = direct(xmm14)
		}
		c.copyTo(m.to, m.from)
		c.writer[cell(m.to)] = 0
		if from == int(rsp) {
			return
		}
		if c.readers[from]--; c.readers[from] > 0 || c.writer[from] == 0 {
			return
		}
		i = int(c.writer[from] - 1)
	}
}

// copyTo makes one move. It may change the flags.
func (c *compiler) copyTo(to, from place) {
	through := xmm15
	if to.kind == inRegister {
		through = to.base
	} else if from.kind == inRegister {
		through = from.base
	}
	if from.kind != asConst {
		c.load(through, from)
	} else if n, small := c.immediate(ref(from.disp), true); small && to.kind != inRegister {
		c.op(0xc7, true, 0, to)
		c.emit32(n)
		return
	} else {
		c.loadConst(through, c.values[from.disp].imm)
	}
	if to.kind != inRegister {
		c.store(to, through)
	}
}
