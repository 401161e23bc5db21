package heap

import (
	"fmt"
	"math"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/layout"
)

// A Stress is a way to collect that exposes mistakes, for tests. Each poisons what it frees.
type Stress uint8

const (
	// CollectAlways does a whole collection at every allocation. It exposes a missing root.
	CollectAlways Stress = 1 + iota
	// StepAlways does a tiny step at every allocation, so that the barrier is nearly always
	// on, and checks each marking against one that nothing interrupts.
	StepAlways
)

func (h *Heap) stress() {
	if h.cfg.Stress == CollectAlways {
		h.collect(false)
		return
	}
	if h.phase == marking {
		// Steps vary, so that they do not keep time with a loop, and grow with the heap, so that marking ends.
		work := 1 + int64(h.total*0x9e3779b97f4a7c15>>32)%(visitCost+h.lastWork/64)
		if !h.markUntil(h.work + work) {
			return
		}
		h.checkMarks()
		h.endMarking()
	}
	// The sweep, too, must meet allocation.
	h.step(max(1, h.lastWork/4))
	if h.phase == idle {
		h.begin(0)
	}
}

// checkMarks marks again, from the roots as they are now, and requires that this finds nothing new.
func (h *Heap) checkMarks() {
	found := make([][pageWords]uint64, len(h.pages))
	words := func(f func(w *word, found *uint64, at Addr)) {
		for i := range h.pages {
			for j := 0; h.pages[i].bits != nil && j < pageWords; j++ {
				f(&h.pages[i].bits[j], &found[i][j], Addr(i*pageSize+j*64*granule))
			}
		}
	}
	words(func(w *word, found *uint64, _ Addr) { *found, w.marks = w.marks, 0 })
	marked, work := h.marked, h.work
	h.cursor = 0
	h.Mark(h.Load32(abi.AddrAside + layout.DataOffset))
	for _, p := range h.pinned {
		h.Mark(p)
	}
	h.markRoots()
	h.markUntil(math.MaxInt64)
	words(func(w *word, found *uint64, at Addr) {
		if missed := w.marks &^ *found; missed != 0 {
			panic(Corruption(fmt.Sprintf("the collector missed a live object: granules %#x from address %d", missed, at)))
		}
		w.marks = *found
	})
	h.marked, h.work = marked, work
}
