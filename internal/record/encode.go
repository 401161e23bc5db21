package record

import (
	"encoding/binary"
	"slices"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// An encoder reads what the host has just written, so the values are trees.
type encoder struct {
	mem     *heap.Heap
	layouts *layout.Table
	data    []byte
	room    int // less than 0 once they do not fit
	objects []engine.Addr
}

// encode returns the values of a tuple, and the order of all that the step
// allocated. It is not ok if they take more than room bytes.
func (t Types) encode(run *engine.Run, tuple Tuple, room int) (_ Values, ok bool) {
	e := &encoder{mem: run.Heap(), layouts: t.Layouts, room: room}
	(&walker{Types: t, mem: run.Heap(), visitor: e}).tuple(tuple)
	if !e.ok(0) {
		return Values{}, false
	}
	var allocated []engine.Addr
	for addr := range run.Heap().Pinned() {
		allocated = append(allocated, addr)
	}
	v := Values{Data: e.data}
	if slices.Equal(allocated, e.objects) {
		return v, true
	}
	run.Heap().Charge(stepFuel * int64(len(allocated)))
	index := make(map[engine.Addr]int, len(e.objects))
	for i, addr := range e.objects {
		index[addr] = i
	}
	for addr, size := range run.Heap().Pinned() {
		i, used := index[addr]
		if !used {
			i = -int(size)
		}
		v.Order = append(v.Order, i)
	}
	return v, true
}

func (e *encoder) ok(int) bool { return len(e.data) <= e.room }

func (e *encoder) number(addr engine.Addr, size uint32) {
	e.data = binary.AppendUvarint(e.data, e.mem.Load(addr, size))
}

func (e *encoder) bytes(addr engine.Addr, n int) {
	start := len(e.data)
	if start+n > e.room {
		e.room = -1
		return
	}
	e.data = append(e.data, make([]byte, n)...)
	e.mem.Read(addr, e.data[start:])
}

func (e *encoder) refer(addr engine.Addr, kind ir.Kind, elem ir.TypeID) (base engine.Addr, n int) {
	base = engine.Addr(e.mem.Load(addr, 4))
	var code uint64
	switch {
	case base == 0:
	case kind == ir.Pointer:
		n, code = 1, 1
	default:
		code = e.mem.Load(addr+layout.LenOffset, 4)
		n = int(code)
		if kind == ir.Slice {
			code++
		}
	}
	e.data = binary.AppendUvarint(e.data, code)
	if n > 0 && e.layouts.Of(elem).Size > 0 {
		e.objects = append(e.objects, base)
	}
	return base, n
}
