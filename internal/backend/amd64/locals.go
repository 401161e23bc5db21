package amd64

import (
	"slices"

	"github.com/cordon/cordon/internal/wasm"
)

// Most reads of a local follow its only setting, in a construct that is still open, and are
// settled at once. Each of the rest is followed back through the blocks when those are
// complete, with a phi wherever paths meet (Braun and others, 2013).

type local struct {
	float bool
	// sets counts the settings that are yet to come.
	sets int32
	// value is from the latest setting, which was at a time and in a construct.
	value               ref
	time, depth, within int32
	// These begin its lists in locals.touches, newest first.
	settings, reads int32
}

// A touch is a setting of a local, or a read that is not settled.
type touch struct {
	value       ref
	block, next int32
}

// A known value is the one that a local has at one end of a block.
type known struct {
	local int32 // plus 1
	value ref
}

type locals struct {
	all          []local
	touches      []touch
	atStart      []known
	atEnd        []known
	path         []int32
	phis, unmade []ref
}

// declareLocals reads the declarations, and counts the settings in the code after them.
func (c *compiler) declareLocals(r *reader) {
	c.all, c.touches = c.all[:0], append(c.touches[:0], touch{})
	c.addLocals(c.sig.params)
	for range r.unsigned() {
		n, t := r.unsigned(), r.byte()
		for range n {
			c.all = append(c.all, local{float: isFloat(t)})
		}
	}
	previous, previousImm := wasm.Op(0), int64(0)
	for code := *r; code.at < len(code.text); {
		op, imm := code.next()
		if op == wasmSet || op == wasmTee && (previous != wasmGet || imm != previousImm) {
			c.all[imm].sets++
		}
		previous, previousImm = op, imm
	}
}

func (c *compiler) addLocals(types []byte) span {
	for _, t := range types {
		c.all = append(c.all, local{float: isFloat(t)})
	}
	return span{int32(len(c.all) - len(types)), int32(len(c.all))}
}

func (c *compiler) touch(list *int32, r ref) {
	c.touches = append(c.touches, touch{r, c.current, *list})
	*list = int32(len(c.touches) - 1)
}

func (c *compiler) assign(n int32, r ref) {
	c.all[n].sets--
	c.set(n, r)
}

func (c *compiler) set(n int32, r ref) {
	l := &c.all[n]
	l.value, l.time, l.depth, l.within = r, c.time, int32(len(c.open)-1), c.label(0).id
	c.touch(&l.settings, r)
}

func (c *compiler) get(n int32) ref {
	l := &c.all[n]
	switch {
	case l.value == 0 && l.sets == 0:
		return c.add(value{op: opConst, float: l.float})
	case l.value == 0:
	case c.touches[l.settings].block == c.current:
		return l.value
	// The setting comes before on every path, and no later one can come round a loop.
	case int(l.depth) < len(c.open) && c.open[l.depth].id == l.within && (l.sets == 0 || c.label(0).loop <= l.time):
		return l.value
	}
	return c.read(n)
}

// read returns the value that a local has at the start of the current block.
func (c *compiler) read(n int32) ref {
	l := &c.all[n]
	r := c.add(value{op: opAlias, float: l.float})
	c.touch(&l.reads, r)
	return r
}

func (c *compiler) resolveLocals() {
	c.atStart, c.atEnd, c.phis = zeroed(c.atStart, len(c.blocks)), zeroed(c.atEnd, len(c.blocks)), c.phis[:0]
	for n := range c.all {
		l, id := &c.all[n], int32(n+1)
		if l.reads == 0 {
			continue
		}
		for t := c.touches[l.settings]; t.value != 0; t = c.touches[t.next] {
			if c.atEnd[t.block].local != id {
				c.atEnd[t.block] = known{id, t.value}
			}
		}
		for t := c.touches[l.reads]; t.value != 0; t = c.touches[t.next] {
			source := c.entering(t.block, id)
			c.values[t.value].in[0] = source
		}
		for len(c.unmade) > 0 {
			phi := c.unmade[len(c.unmade)-1]
			c.unmade = c.unmade[:len(c.unmade)-1]
			c.fillPhi(phi, id)
		}
	}
	c.removeTrivialPhis()
}

// entering returns the value of a local at the start of a block. A phi that it makes is yet to be filled.
func (c *compiler) entering(b, id int32) (r ref) {
	c.path = c.path[:0]
	for r == 0 {
		c.tick()
		if c.atStart[b].local == id {
			r = c.atStart[b].value
			break
		}
		c.path, c.current = append(c.path, b), b
		switch preds := c.blocks[b].preds; len(preds) {
		case 0:
			r = c.add(value{op: opConst, float: c.all[id-1].float})
		case 1:
			if b = c.edges[preds[0]].from; c.atEnd[b].local == id {
				r = c.atEnd[b].value
			}
		default:
			r = c.add(value{op: opPhi, float: c.all[id-1].float})
			c.phis, c.unmade = append(c.phis, r), append(c.unmade, r)
		}
	}
	for _, b := range c.path {
		c.atStart[b] = known{id, r}
	}
	return r
}

func (c *compiler) fillPhi(phi ref, id int32) {
	from := int32(len(c.lists))
	for _, e := range c.blocks[c.values[phi].block].preds {
		b := c.edges[e].from
		r := c.atEnd[b].value
		if c.atEnd[b].local != id {
			r = c.entering(b, id)
		}
		c.lists = append(c.lists, r)
	}
	c.values[phi].args = span{from, int32(len(c.lists))}
}

// removeTrivialPhis drops those that have one value. Each pass clears a level of loops, and any that stay are only slow.
func (c *compiler) removeTrivialPhis() {
	const mostPasses = 24
	slices.SortFunc(c.phis, func(a, b ref) int { return int(c.values[a].block - c.values[b].block) })
	for pass, before := 0, -1; pass < mostPasses && len(c.phis) != before; pass++ {
		before = len(c.phis)
		c.phis = slices.DeleteFunc(c.phis, c.removeIfTrivial)
	}
	for _, phi := range c.phis {
		b := &c.blocks[c.values[phi].block]
		b.phis = append(b.phis, phi)
	}
}

func (c *compiler) removeIfTrivial(phi ref) bool {
	c.tick()
	v, only := &c.values[phi], ref(0)
	for _, arg := range c.argsOf(v) {
		if arg = c.resolve(arg); arg != phi && arg != only {
			if only != 0 {
				return false
			}
			only = arg
		}
	}
	*v = value{op: opAlias, in: [4]ref{only}}
	return true
}
