package amd64

import (
	"math"
	"slices"
	"sort"
)

// A position is a place in the order in which registers are allocated.
type position = int32

type blockInfo struct {
	// Its phis are at start, and its values follow.
	start, end position
	// loop is the header of the innermost loop that it is in, or -1.
	loop   int32
	liveIn []ref // less its phis
	marked ref
	placed bool

	// The rest is for a loop's header. outer is the loop around that one.
	loopEnd position
	outer   int32
	// calls says that a usual block of the loop makes one, and pressure is the most values that are live into any.
	calls    bool
	pressure int
}

// A use is a place where a value is needed. That of a phi's argument is the end of the predecessor.
type use struct {
	at    position
	block int32
}

type valueInfo struct {
	// Its slot must be its own from start to end.
	start, end position
	all        span // of liveness.uses, in order
	// phi is one that it is an argument of, and hint, less 1, a register that it would do well to have.
	phi  ref
	hint reg

	// at, less 1, is its register, and slot, less 1, its place in the frame.
	at   reg
	slot int32
	// last is its last use in the present block. It equals allocator.stamp in live if it is live at the point in question.
	last ref
	live int32
}

type liveness struct {
	sequence []int32
	info     []blockInfo
	of       []valueInfo
	uses     []use
}

// order spreads rarity, puts the blocks in sequence and finds the loops.
func (c *compiler) order() {
	c.spreadRarity()
	for len(c.info) < len(c.blocks) {
		c.info = append(c.info, blockInfo{})
	}
	for b := range c.blocks {
		c.info[b] = blockInfo{liveIn: c.info[b].liveIn[:0]}
	}
	c.sequence = c.sequence[:0]
	at := position(0)
	place := func(b int32) {
		if i := &c.info[b]; !i.placed {
			i.placed, i.start, i.end = true, at, at+position(c.blocks[b].to-c.blocks[b].from)
			c.sequence, at = append(c.sequence, b), i.end+1
		}
	}
	for b := range int32(len(c.blocks)) {
		place(b)
		// The way out for a fault comes at once, so that what it needs does not seem to live to the function's end.
		for _, e := range c.succsOf(b) {
			if to := &c.blocks[e.to]; to.rare && len(to.preds) == 1 {
				place(e.to)
			}
		}
	}
	for _, e := range c.edges {
		if to := &c.info[e.to]; e.to <= e.from {
			to.loopEnd = max(to.loopEnd, c.info[e.from].end)
		}
	}
	c.nestLoops()
}

func (c *compiler) spreadRarity() {
	for b := int32(len(c.blocks) - 1); b > 0; b-- {
		succs := c.succsOf(b)
		usual := slices.ContainsFunc(succs, func(e edge) bool { return e.to <= b || !c.blocks[e.to].rare })
		if len(succs) > 0 && !usual || c.values[c.blocks[b].to-1].op == opTrap {
			c.blocks[b].rare = true
		}
	}
	c.blocks[0].rare = false
	for b := int32(1); b < int32(len(c.blocks)); b++ {
		if !slices.ContainsFunc(c.blocks[b].preds, func(e int32) bool { from := c.edges[e].from; return from < b && !c.blocks[from].rare }) {
			c.blocks[b].rare = true
		}
	}
}

// nestLoops takes a loop to last until its own last way back, or that of any loop within it.
func (c *compiler) nestLoops() {
	loop := int32(-1)
	for _, b := range c.sequence {
		i := &c.info[b]
		for loop >= 0 && c.info[loop].loopEnd < i.start {
			loop = c.info[loop].outer
		}
		if i.loopEnd > 0 {
			for outer := loop; outer >= 0 && c.info[outer].loopEnd < i.loopEnd; outer = c.info[outer].outer {
				c.tick()
				c.info[outer].loopEnd = i.loopEnd
			}
			i.outer, loop = loop, b
		}
		i.loop = loop
	}
}

func (c *compiler) positionOf(r ref) position {
	v := &c.values[r]
	if v.op == opPhi {
		return c.info[v.block].start
	}
	return c.info[v.block].start + 1 + position(r-c.blocks[v.block].from)
}

// runs reports whether a value of a block needs code.
func runs(v *value) bool { return v.uses > 0 && v.op > opConst }

// eachUse visits the uses of values that need a register, in order.
func (c *compiler) eachUse(visit func(ref, use)) {
	one := func(r ref, u use) {
		if r != 0 && !c.isConst(r) {
			visit(r, u)
		}
	}
	for _, b := range c.sequence {
		for r := c.blocks[b].from; r < c.blocks[b].to; r++ {
			if v := &c.values[r]; runs(v) {
				c.tick()
				u := use{c.positionOf(r), b}
				for _, in := range v.in {
					one(in, u)
				}
				for _, in := range c.operands(v) {
					one(in, u)
				}
			}
		}
		for _, e := range c.succsOf(b) {
			for _, phi := range c.blocks[e.to].phis {
				one(c.argsOf(&c.values[phi])[e.index], use{c.info[b].end, b})
			}
		}
	}
}

func (c *compiler) findLive() {
	for b := range c.blocks {
		c.blocks[b].phis = slices.DeleteFunc(c.blocks[b].phis, func(phi ref) bool { return c.values[phi].uses == 0 })
	}
	c.of = zeroed(c.of, len(c.values))
	c.eachUse(func(r ref, _ use) { c.of[r].all.to++ })
	total := int32(0)
	for r := range c.of {
		n := c.of[r].all.to
		c.of[r].all, total = span{total, total}, total+n
	}
	c.uses = zeroed(c.uses, int(total))
	c.eachUse(func(r ref, u use) {
		c.uses[c.of[r].all.to] = u
		c.of[r].all.to++
	})
	for r := range c.of {
		if all := c.of[r].all; all.to > all.from {
			c.trace(ref(r))
		}
	}
	c.weighLoops()
	c.findHints()
}

// trace marks a value live on every path from its definition to its uses.
func (c *compiler) trace(r ref) {
	v, o := &c.values[r], &c.of[r]
	o.start = c.positionOf(r)
	if v.op == opPhi {
		for _, e := range c.blocks[v.block].preds {
			end := c.info[c.edges[e].from].end
			o.start, o.end = min(o.start, end), max(o.end, end)
		}
	}
	work := c.path[:0]
	for _, u := range c.uses[o.all.from:o.all.to] {
		o.end, work = max(o.end, u.at), append(work, u.block)
	}
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if i := &c.info[b]; b != v.block && i.marked != r {
			c.tick()
			i.marked, i.liveIn = r, append(i.liveIn, r)
			for _, e := range c.blocks[b].preds {
				from := c.edges[e].from
				o.end, work = max(o.end, c.info[from].end), append(work, from)
			}
		}
	}
	c.path = work
}

func (c *compiler) weighLoops() {
	for _, b := range slices.Backward(c.sequence) {
		i, blk := &c.info[b], &c.blocks[b]
		if i.loop < 0 {
			continue
		}
		loop := &c.info[i.loop]
		if !blk.rare {
			loop.pressure = max(loop.pressure, len(i.liveIn)+len(blk.phis))
			loop.calls = loop.calls || slices.ContainsFunc(c.values[blk.from:blk.to], func(v value) bool { return v.op == opCall || v.op == opCallIndirect })
		}
		if i.loop == b && i.outer >= 0 {
			outer := &c.info[i.outer]
			outer.calls, outer.pressure = outer.calls || i.calls, max(outer.pressure, i.pressure)
		}
	}
}

// findHints goes backward, so that a value's first use decides.
func (c *compiler) findHints() {
	for _, b := range slices.Backward(c.sequence) {
		blk := &c.blocks[b]
		for _, e := range c.succsOf(b) {
			for _, phi := range c.blocks[e.to].phis {
				// The way round a loop matters most, and a rare way least.
				if o := &c.of[c.argsOf(&c.values[phi])[e.index]]; !blk.rare && !c.blocks[e.to].rare && (o.phi == 0 || e.to <= b) {
					o.phi = phi
				}
			}
		}
		for r := blk.to - 1; r >= blk.from; r-- {
			switch v := &c.values[r]; {
			case !runs(v):
			case v.op == opReturn:
				c.hintAll(c.argsOf(v), convention{ints: IntResults[:]}, blk.rare)
			case v.op == opCall || v.op == opCallIndirect || v.op == opTailCall:
				c.hintAll(c.argsOf(v), convention{ints: IntParams[:]}, blk.rare)
			case v.op >= opAdd && v.op <= opMul && c.values[v.in[0]].uses == 1:
				c.of[v.in[0]].hint, c.of[v.in[0]].phi = c.of[r].hint, c.of[r].phi
			}
		}
	}
}

func (c *compiler) hintAll(args []ref, passing convention, rare bool) {
	for _, r := range args {
		if to, ok := passing.next(c.values[r].float); ok && !rare {
			c.of[r].hint = to + 1
		}
	}
}

// usualUse returns a value's first use at or after a position that is not in a rare block, or the greatest position.
func (c *compiler) usualUse(r ref, from position) position {
	const mostRare = 8 // to pass over
	uses := c.uses[c.of[r].all.from:c.of[r].all.to]
	uses = uses[sort.Search(len(uses), func(i int) bool { return uses[i].at >= from }):]
	for i, u := range uses {
		if i == mostRare || !c.blocks[u.block].rare {
			return u.at
		}
	}
	return math.MaxInt32
}

// distance says how long it is until a value is needed, from a position in a block.
func (c *compiler) distance(r ref, b int32, at position) int64 {
	const beyondLoop = 1 << 32
	next, loop := c.usualUse(r, at), c.info[b].loop
	if loop < 0 || next <= c.info[loop].loopEnd {
		return int64(next - at)
	}
	l := &c.info[loop]
	if again := c.usualUse(r, l.start); again < at && c.positionOf(r) < l.start {
		return int64(l.loopEnd-at) + int64(again-l.start)
	}
	return beyondLoop + int64(next)
}
