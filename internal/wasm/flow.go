package wasm

import "sort"

// A flow estimates, as code is written, what wazero will make of its locals.
// wazero puts them in SSA form: it follows each one back through the blocks to
// where it was set, and makes a new value wherever two settings meet. Both can
// grow as the product of locals and branches, which the code's size does not show.
type flow struct {
	// blocks counts the basic blocks so far, and serves as a clock.
	blocks  int
	touches []touch // by local
	open    []construct
	// merges counts the values made where paths meet, moves the copies into them,
	// and spans the blocks that locals live through.
	merges, moves, spans int
	// targets counts the labels in branch tables.
	targets int
	// asides counts those so far, and crossings those that locals live through.
	asides, crossings int
	// ended says that the rest is code out of line, which reads only what was live at a branch to it.
	ended bool
}

// A touch says when a local was last set, and last set or read, and how many asides there were by then.
type touch struct{ set, used, asides int }

type construct struct {
	began, edges int
	asides       int // when it began
	loop         bool
	// sets and reads count the locals from outside that it sets and reads. Each
	// passes its count outward as it ends, less those declared or counted there already.
	sets, reads int
}

func (f *flow) declare() { f.touches = append(f.touches, touch{f.blocks, f.blocks, f.asides}) }

func (f *flow) begin(loop bool, edges int) {
	f.blocks++
	f.open = append(f.open, construct{began: f.blocks, edges: edges, asides: f.asides, loop: loop})
}

// count adds one to a field of each open construct that began after a time.
func (f *flow) count(after int, field func(*construct) *int) {
	n := len(f.open)
	if n == 0 || f.open[n-1].began <= after {
		return
	}
	*field(&f.open[n-1])++
	if first := sort.Search(n, func(i int) bool { return f.open[i].began > after }); first > 0 {
		*field(&f.open[first-1])--
	}
}

func (f *flow) read(l Local) {
	if f.ended {
		return
	}
	t := &f.touches[l]
	f.count(t.used, func(c *construct) *int { return &c.reads })
	f.spans += f.blocks - t.used
	f.crossings += f.asides - t.asides
	t.used, t.asides = f.blocks, f.asides
}

func (f *flow) set(l Local) {
	t := &f.touches[l]
	f.count(t.set, func(c *construct) *int { return &c.sets })
	*t = touch{f.blocks, f.blocks, f.asides}
}

// edge notes a branch to a label.
func (f *flow) edge(l Label) {
	f.blocks++
	if l > 0 {
		f.open[l-1].edges++
	}
}

func (f *flow) end() {
	c := f.open[len(f.open)-1]
	f.open = f.open[:len(f.open)-1]
	if len(f.open) > 0 {
		outer := &f.open[len(f.open)-1]
		outer.sets, outer.reads = outer.sets+c.sets, outer.reads+c.reads
	}
	f.blocks++
	if c.edges > 1 {
		f.merges += c.sets
		f.moves += c.sets * c.edges
	}
	if c.loop {
		// What a loop reads lives all through it, and is first taken for a merge.
		f.spans += c.reads * (f.blocks - c.began)
		f.crossings += c.reads * (f.asides - c.asides)
		f.moves += c.reads * c.edges
	}
}
