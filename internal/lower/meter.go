package lower

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/wasm"
)

const (
	// codeBytesPerFuel is how much of one instruction's code a unit of fuel pays for.
	codeBytesPerFuel = 48
	// moveBytesPerFuel is the same for code that only moves variables, most of which wazero drops.
	moveBytesPerFuel = 32
	// reachCost is for the first read at an address, which may wait for memory.
	reachCost = 8
	// maxPending bounds the cost that is not yet taken from the fuel. A fault pays it in full.
	maxPending = 64
	// maxUnchecked bounds the cost of any path between two checks of the fuel.
	maxUnchecked = 512
	// maxOnReturn bounds it after a call that may recurse: a whole stack of frames
	// can return, one after another, and pass no entry or loop.
	maxOnReturn = 32
)

// A meter tracks, while code is emitted, the cost of the path to this point.
// Costs add up at compile time, and are taken from the fuel only where paths meet.
type meter struct {
	pending   int
	unchecked int
}

func (f *function) spend(cost int) {
	f.pending += cost
	f.unchecked += cost
	if f.unchecked > maxUnchecked {
		f.checkFuel()
	} else if f.pending > maxPending {
		f.flush()
	}
}

// reach charges for a read at p, unless this path has read near it already.
func (f *function) reach(p operand) {
	if f.plan == nil || p.isConst || p.local == f.frame || f.about(p.local).reached {
		return
	}
	fact := f.about(p.local)
	fact.reached = true
	f.learn(p.local, fact)
	f.pending += reachCost
	f.unchecked += reachCost
}

// returned accounts for what a direct call has done since its last check.
func (f *function) returned(callee *funcInfo) {
	switch {
	case !callee.done:
		f.unchecked = maxUnchecked - maxOnReturn
	case callee.checks:
		f.unchecked = callee.tail
	default:
		f.unchecked += callee.tail
	}
}

// returnedFromAny is returned for an unknown callee. It may recurse, or make no check at all.
func (f *function) returnedFromAny() {
	if f.unchecked < maxUnchecked-maxOnReturn {
		f.unchecked = maxUnchecked - maxOnReturn
	} else {
		f.checkFuel()
	}
}

// pushFuel pushes the fuel, less what is pending.
func (f *function) pushFuel() {
	f.c.Get(fuel)
	if f.pending > 0 {
		f.c.I32(uint32(f.pending)).Op(wasm.I32Sub)
	}
	f.pending = 0
}

func (f *function) flush() {
	if f.pending > 0 {
		f.pushFuel()
		f.c.Set(fuel)
	}
}

// checkFuel returns to the engine if the slice is spent.
func (f *function) checkFuel() {
	f.flush()
	refuelIfSpent(f.c, f.site())
	f.unchecked = 0
}

func refuelIfSpent(c *wasm.Code, site abi.SiteID) {
	c.Get(fuel).I32(0).Op(wasm.I32LtS).If()
	c.Rare().Get(fuel).I32(site).Call(wasm.Func(abi.ImportRefuel)).Set(fuel).End()
}
