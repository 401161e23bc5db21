package amd64

import (
	"cmp"
	"math/bits"
	"slices"
)

// enter sets the state for the start of a block, and has its forward edges lead to that.
func (c *compiler) enter(b int32) {
	blk := &c.blocks[b]
	if b == 0 {
		return
	}
	c.stamp++
	c.markLive(b)
	usual := c.edges[c.usualEdge(b)]
	c.adopt(&c.exits[usual.from])
	for at := range c.used.all() {
		if c.of[c.holds[at]].live != c.stamp {
			c.free(at)
		}
	}
	if len(blk.preds) == 1 {
		return
	}
	isLoop := c.info[b].loop == b
	if isLoop {
		c.clearForLoop(b)
	} else {
		c.agreeOnSaved(b)
	}
	c.placePhis(b, usual)
	if isLoop && !c.info[b].calls {
		c.loadForLoop(b)
	}
	c.entries[b] = c.state
	for _, e := range blk.preds {
		if c.edges[e].from < b {
			c.connect(e)
		}
	}
}

// usualEdge returns the way into a block that the others are to fit: the one that has most in registers.
func (c *compiler) usualEdge(b int32) (best int32) {
	most := -1
	for _, e := range c.blocks[b].preds {
		from := c.edges[e].from
		if from >= b {
			continue
		}
		score := bits.OnesCount32(uint32(c.exits[from].used))
		if !c.blocks[from].rare {
			score += numRegs
		}
		if score > most {
			best, most = e, score
		}
	}
	return best
}

// agreeOnSaved keeps a usual way in from having to store a value that stays in a register.
func (c *compiler) agreeOnSaved(b int32) {
	for _, e := range c.blocks[b].preds {
		from := c.edges[e].from
		if c.blocks[from].rare && !c.blocks[b].rare {
			continue
		}
		exit := &c.exits[from]
		for at := range (exit.used &^ exit.saved).all() {
			if here := c.regOf(exit.holds[at]); here != noReg {
				c.saved &^= only(here)
			}
		}
	}
}

// temporaries is how many registers are left for what lives only within a loop's blocks.
const temporaries = 3

// clearForLoop gives up the values that a loop does not use, if it needs their registers.
func (c *compiler) clearForLoop(b int32) {
	l := &c.info[b]
	if !l.calls && l.pressure+temporaries <= bits.OnesCount32(uint32(generalRegs)) {
		return
	}
	for at := range c.used.all() {
		if c.usualUse(c.holds[at], l.start) > l.loopEnd {
			c.free(at)
		}
	}
}

// loadForLoop brings in the values that a loop uses, soonest first.
func (c *compiler) loadForLoop(b int32) {
	l, wanted := &c.info[b], c.unmade[:0]
	for _, r := range l.liveIn {
		if c.regOf(r) == noReg && c.usualUse(r, l.start) <= l.loopEnd {
			wanted = append(wanted, r)
		}
	}
	slices.SortFunc(wanted, func(x, y ref) int { return cmp.Compare(c.usualUse(x, l.start), c.usualUse(y, l.start)) })
	for _, r := range wanted {
		if float := c.values[r].float; bits.OnesCount32(uint32(classOf(float)&^c.used)) > temporaries {
			to := c.take(float, 0, c.hintOf(r))
			c.bind(r, to)
			c.saved |= only(to)
		}
	}
	c.unmade = wanted[:0]
}

// placePhis gives each the register of its usual argument if it can, then any, and otherwise leaves it in its slot.
func (c *compiler) placePhis(b int32, usual edge) {
	phis, exit := c.blocks[b].phis, &c.exits[usual.from]
	for _, phi := range phis {
		if at := exit.find(c.argsOf(&c.values[phi])[usual.index]); at != noReg && !c.used.has(at) {
			c.bind(phi, at)
		}
	}
	start := c.info[b].start
	for _, phi := range phis {
		float := c.values[phi].float
		if class := classOf(float); c.regOf(phi) == noReg && class&^c.used == 0 {
			for at := range class.all() {
				if r := c.holds[at]; c.positionOf(r) < start && c.distance(r, b, start) > c.distance(phi, b, start) {
					c.free(at)
					break
				}
			}
		}
		if c.regOf(phi) == noReg && classOf(float)&^c.used != 0 {
			c.bind(phi, c.take(float, 0, c.hintOf(phi)))
		}
		if at := c.regOf(phi); at != noReg {
			c.result(phi, at)
			if c.info[b].loop == b {
				c.of[phi].hint, c.of[phi].phi = at+1, 0
			}
		}
	}
}

// connect writes the moves of an edge. If it leads forward, the present state and marks are those of its end.
func (c *compiler) connect(id int32) {
	e, piece := c.edges[id], int32(len(c.blocks))+id
	exit, entry := &c.exits[e.from], &c.entries[e.to]
	c.beginPiece(piece)
	if e.to > e.from {
		for at := range (exit.used &^ exit.saved).all() {
			r := exit.holds[at]
			if there := c.regOf(r); c.of[r].live == c.stamp && (there == noReg || entry.saved.has(there)) && !c.savedEarlier(r, e.from) {
				c.store(c.slotOf(r), at)
			}
		}
	}
	for to := range entry.used.all() {
		r := entry.holds[to]
		if v := &c.values[r]; (v.op != opPhi || v.block != e.to) && (!exit.used.has(to) || exit.holds[to] != r) {
			c.plan(direct(to), c.placeAt(r, exit.find(r)))
		}
	}
	for _, phi := range c.blocks[e.to].phis {
		c.tick()
		arg := c.argsOf(&c.values[phi])[e.index]
		c.plan(c.placeAt(phi, entry.find(phi)), c.placeAt(arg, exit.find(arg)))
	}
	c.moveAll()
	c.endPiece(piece)
}
