package wasm

// wazero 1.12 merges an and, a comparison of its result with zero and a branch
// into one test of bits, if no other branch lies between them. That is right for
// == and != only: x&y > 0 takes the wrong way. So an ordered comparison that may
// see such a result is written as the negation of its opposite, which is not merged.

// masks tracks where the result of an and may be.
type masks struct {
	fresh bool // there has been an and since the last conditional branch
	// locals has, for those that may hold its result, one more than branches.
	locals   []int
	branches int

	// These describe the top of the stack, as long as the code's size is at.
	at      int
	plain   int  // so many values are no such result
	nonzero bool // the first is a constant other than zero
}

// plain counts the values on top of the stack that no and has made.
func (c *Code) plain() int {
	if c.masks.at != c.Size() {
		return 0
	}
	return c.masks.plain
}

// leaves notes how many of those there are after the instruction just written.
func (c *Code) leaves(plain int) {
	c.masks.at, c.masks.plain, c.masks.nonzero = c.Size(), plain, false
}

// copyTo notes that l is about to take the top of the stack.
func (c *Code) copyTo(l Local) {
	if m := &c.masks; m.fresh && c.plain() == 0 {
		m.locals = append(m.locals, make([]int, max(int(l)+1-len(m.locals), 0))...)
		m.locals[l] = m.branches + 1
	}
}

func (m *masks) holds(l Local) bool {
	return m.fresh && int(l) < len(m.locals) && m.locals[l] == m.branches+1
}

// branched forgets every and so far, since none is merged across a branch.
func (m *masks) branched() { *m = masks{locals: m.locals, branches: m.branches + 1} }

// mayMerge reports whether op, if it came next, might be merged wrongly.
func (c *Code) mayMerge(op Op) bool {
	_, ordered := op.opposite()
	return ordered && c.masks.fresh && c.plain() < 2 && (c.plain() == 0 || !c.masks.nonzero)
}

// computed notes the result of op, which has just been written.
func (c *Code) computed(op Op) {
	switch {
	case op == I32And || op == I64And:
		c.masks.fresh = true
	case I32Shl <= op && op <= I32ShrU || I64Shl <= op && op <= I64ShrU: // a shift by zero is its operand
	case op >= I32Eqz || I32Load <= op && op < I32Store:
		c.leaves(1)
	}
}

// opposite returns the negation of an ordered comparison of integers.
func (op Op) opposite() (Op, bool) {
	for _, first := range [...]Op{I32LtS, I64LtS} {
		// They come as lt, gt, le and ge, each signed and then unsigned.
		if i := op - first; i < 8 {
			return first + (i ^ 6), true
		}
	}
	return 0, false
}
