package ir

// A Nesting is the stack that walks keep their open constructs on. One serves
// any number of walks, which may nest, so that a walk allocates nothing.
type Nesting struct{ open []int32 }

// A Walker steps through verified code, and knows the constructs around each instruction.
type Walker struct {
	// At is the index of the current instruction.
	At int32

	code    []Instr
	nesting *Nesting
	base    int // the constructs below it are those of outer walks
	closed  int32
}

// Walk returns a walker that is before the first instruction. It must reach the
// end of the code before a walk that it interrupted goes on.
func (n *Nesting) Walk(code []Instr) Walker {
	return Walker{At: -1, code: code, nesting: n, base: len(n.open)}
}

// Next moves to the next instruction, and reports whether there is one.
func (w *Walker) Next() bool {
	if int(w.At)+1 == len(w.code) {
		return false
	}
	w.At++
	switch n, op := w.nesting, w.code[w.At].Op; {
	case op.Is(Opens):
		n.open = append(n.open, w.At)
	case op == OpEnd:
		w.closed = w.Target(0)
		n.open = n.open[:len(n.open)-1]
	}
	return true
}

// Instr returns the current instruction.
func (w *Walker) Instr() *Instr { return &w.code[w.At] }

// Depth counts the constructs that are open after the current instruction.
func (w *Walker) Depth() int { return len(w.nesting.open) - w.base }

// Target returns the index of the instruction that opened the construct with a label.
func (w *Walker) Target(label uint64) int32 {
	open := w.nesting.open
	return open[len(open)-1-int(label)]
}

// Closed returns, at an end, the index of the instruction that opened what it closes.
func (w *Walker) Closed() int32 { return w.closed }

// SkipRest passes over what is left of the innermost open construct, so that its
// end comes next. Outside all constructs, it passes over the rest of the code.
func (w *Walker) SkipRest() {
	depth := w.Depth()
	for int(w.At)+1 < len(w.code) && (w.code[w.At+1].Op != OpEnd || w.Depth() > depth) {
		w.Next()
	}
}
