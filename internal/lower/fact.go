package lower

import (
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/wasm"
)

// A fact is what earlier code on every path has established about an address or an index in a local.
type fact struct {
	nonNil bool
	below  bound
	// reached says that a read there has been paid for.
	reached bool
	// probed is how many bytes from the address wazero knows to be in memory.
	// It forgets that where paths meet, so this holds only while facts.merges equals merges.
	probed uint64
	merges int
}

// facts holds each fact until the construct in which it was learned ends.
type facts struct {
	known  []fact // by local, as far as any has had one
	undo   []oldFact
	merges int // changes at each loop and end
}

type oldFact struct {
	local wasm.Local
	fact  fact
}

// A factMark is a state to return to.
type factMark int

func (fs *facts) mark() factMark { return factMark(len(fs.undo)) }

func (fs *facts) about(local wasm.Local) fact {
	if int(local) < len(fs.known) {
		return fs.known[local]
	}
	return fact{}
}

func (fs *facts) learn(local wasm.Local, f fact) {
	fs.known = append(fs.known, make([]fact, max(int(local)+1-len(fs.known), 0))...)
	fs.undo = append(fs.undo, oldFact{local, fs.known[local]})
	fs.known[local] = f
}

func (fs *facts) forget(m factMark) {
	for i := len(fs.undo) - 1; i >= int(m); i-- {
		fs.known[fs.undo[i].local] = fs.undo[i].fact
	}
	fs.undo = fs.undo[:m]
	fs.merges++
}

// probe touches the last of size bytes at an address. wazero drops the load but
// keeps its bounds check, and then needs none for any access to those bytes.
func (f *function) probe(base wasm.Local, size uint64) {
	fact := f.about(base)
	if fact.merges != f.merges {
		fact.probed = 0
	}
	if size <= fact.probed || size >= layout.MaxSize || !f.applies(opt.Checks) {
		return
	}
	// After paths meet, wazero gives the first read of a local another identity than the rest, unless it is set.
	f.c.Get(base).Tee(base).Mem(wasm.I32Load8U, uint32(size-1)).Op(wasm.Drop)
	fact.probed, fact.merges = size, f.merges
	f.learn(base, fact)
}
