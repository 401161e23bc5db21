package heap

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// A Target is the words of an interface.
type Target struct {
	Handle uint32
	Addr   Addr
}

// A weakRef ties a cell, which is an object, to a target that it does not keep.
type weakRef struct {
	cell   Addr
	target Target
}

// weakTable has a reference for each cell, until the cell or its target dies.
// A cell holds its index here, which is believed only if the reference names the cell.
type weakTable struct {
	refs  [][]weakRef // in blocks, so that growth is no pause
	count int
	cells map[Target]Addr
}

const (
	weakBlock = 256
	// cellSize also pays for the host's memory in the table.
	cellSize = 56
	weakCost = 64
)

func (t *weakTable) at(i int) *weakRef { return &t.refs[i/weakBlock][i%weakBlock] }

func (t *weakTable) add(ref weakRef) {
	if t.cells == nil {
		t.cells = map[Target]Addr{}
	}
	if t.count == len(t.refs)*weakBlock {
		t.refs = append(t.refs, make([]weakRef, weakBlock))
	}
	*t.at(t.count), t.cells[ref.target] = ref, ref.cell
	t.count++
}

func (t *weakTable) clone() (c weakTable) {
	for i := range t.count {
		c.add(*t.at(i))
	}
	return c
}

// Weaken returns the cell of a target, which the caller must keep alive meanwhile. It is the same while both live. It may collect.
func (h *Heap) Weaken(target Target) Addr {
	h.spend(weakCost)
	if cell, ok := h.weak.cells[target]; ok && h.revive(cell) {
		return cell
	}
	cell := h.New(cellSize, abi.Shape(ir.NoType))
	h.Store32(cell, uint32(h.weak.count))
	h.weak.add(weakRef{cell, target})
	return cell
}

// Strengthen returns the target of a cell. It is zero if that has died, and for any other address.
func (h *Heap) Strengthen(cell Addr) Target {
	h.spend(visitCost)
	if cell <= h.base {
		return Target{}
	}
	if i := int(h.Load32(cell)); i < h.weak.count {
		if ref := h.weak.at(i); ref.cell == cell && h.revive(ref.target.Addr) {
			return ref.target
		}
	}
	return Target{}
}

// revive keeps an object that the kernel is about to have, unless it has been found dead.
func (h *Heap) revive(p Addr) (alive bool) {
	if h.phase == marking {
		h.shade(p)
	}
	return h.phase != clearing || h.survives(p)
}

// survives reports, once marking has ended, whether p is in anything but a dead object.
func (h *Heap) survives(p Addr) bool {
	g := (p - 1) / granule
	w := h.word(g)
	return w == nil || w.used&^w.marks&bit(g) == 0
}

// clearUntil drops weak references until so much work is done, and reports whether nothing is left.
func (h *Heap) clearUntil(work int64) bool {
	t := &h.weak
	for h.cursor < t.count {
		if h.work >= work {
			return false
		}
		ref := t.at(h.cursor)
		if h.survives(ref.cell) && h.survives(ref.target.Addr) {
			h.cursor++
			h.Toil(visitCost / 2)
			continue
		}
		if t.cells[ref.target] == ref.cell {
			delete(t.cells, ref.target)
		}
		t.count--
		*ref = *t.at(t.count)
		h.Store32(ref.cell, uint32(h.cursor))
		if t.count == 0 {
			*t = weakTable{}
		} else if last := len(t.refs) - 1; t.count < (last-1)*weakBlock {
			t.refs[last], t.refs = nil, t.refs[:last]
		}
		h.Toil(weakCost)
	}
	return true
}
