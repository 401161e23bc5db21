package stub

import (
	"context"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/marshal"
)

// These bound the work that a forged kernel's types can cause.
const (
	scratchFuel   = 2_000_000_000
	scratchTime   = time.Minute
	scratchMemory = 2 * maxCopy
)

// A scratch is a heap for a kernel's types, with no instance. A value that is
// stored there is checked by the same code that will copy it.
// It implements heap.Owner and marshal.Run.
type scratch struct {
	ctx      context.Context
	deadline time.Time
	reserve  int64 // fuel that the heap has not been given
	heap     heap.Heap
	memory   []byte
}

// scratchLimit is the panic that abandons the work on a scratch.
type scratchLimit struct{}

// onScratch runs work with a scratch as the set's memory.
func (s *set) onScratch(ctx context.Context, work func()) (err error) {
	defer func() {
		s.dynamic.Copier = marshal.Copier{}
		switch r := recover().(type) {
		case nil:
		case scratchLimit:
			err = diag.Errorf(diag.CommandStub, "the values of the plugin's bindings are too large for stubs").Fix("run it in its own host")
			if ctx.Err() != nil {
				err = diag.Canceled(ctx)
			}
		default:
			panic(r)
		}
	}()
	sc := &scratch{ctx: ctx, deadline: time.Now().Add(scratchTime), reserve: scratchFuel}
	sc.heap.Init(heap.Config{Owner: sc, Shapes: heap.NewShapes(s.k, s.layouts, nil), Limit: scratchMemory, Space: scratchMemory})
	sc.heap.Format(nil, abi.AddrStatic)
	s.use(sc)
	work()
	return nil
}

func (sc *scratch) Refuel() {
	const slice = 1 << 18
	sc.Check()
	left := sc.reserve + sc.heap.Fuel
	if left < 0 {
		panic(scratchLimit{})
	}
	sc.heap.Fuel = min(left, slice)
	sc.reserve = left - sc.heap.Fuel
}

func (sc *scratch) Check() {
	if sc.ctx.Err() != nil || time.Now().After(sc.deadline) {
		panic(scratchLimit{})
	}
}

func (sc *scratch) Grow(size uint64) ([]byte, bool) {
	if size > scratchMemory {
		return nil, false
	}
	if size > uint64(cap(sc.memory)) {
		sc.memory = append(make([]byte, 0, min(2*size, scratchMemory)), sc.memory...)
	}
	sc.memory = sc.memory[:size]
	return sc.memory, true
}

func (sc *scratch) Discard(at heap.Addr, size uint32) { clear(sc.memory[at : at+size]) }

// It has no roots to give: all that is stored stays pinned.
func (*scratch) Roots()          {}
func (*scratch) MoreRoots() bool { return false }
func (*scratch) Collecting(bool) {}

func (*scratch) Reserve(uint64, bool) bool { return true }
func (*scratch) Unreserve(uint64)          {}

func (sc *scratch) Heap() *heap.Heap { return &sc.heap }
func (*scratch) Exhausted(uint64)    { panic(scratchLimit{}) }
func (*scratch) Admit(uint64)        {}
func (*scratch) Deeply(f func())     { f() }
func (*scratch) Expect(_, _ int64)   {}
