package record

import (
	"encoding/json"
	"errors"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/marshal"
)

// Values is what the host wrote into an instance, exactly enough that writing it
// again leaves the same heap, and so the same fuel for all that follows.
type Values struct {
	// Data has each value in turn. A boolean or a number is a uvarint of its bits,
	// and a complex number is two. A struct is its exported fields, and an array its
	// elements. A string is its length, a slice its length plus one, and a pointer 1,
	// before what they refer to; nil is 0. Bytes in a row are themselves.
	Data []byte `json:"data,omitempty"`
	// Order is that in which the host allocated, unless it is Data's own. An item is
	// the index of a string, slice or pointer among those in Data that refer to any
	// bytes, or if it is negative, the size of something that nothing refers to.
	Order []int `json:"order,omitempty"`
}

// Types are a verified kernel's types, with their layouts.
type Types struct {
	Kernel  *ir.Kernel
	Layouts *layout.Table
}

// A Tuple is the arguments or the results of a function, in an instance's memory.
type Tuple struct {
	Types []ir.TypeID
	Addr  engine.Addr
}

// Show returns values as the JSON that a recording compares, of up to limit bytes, with null
// for one that has no such form. It is not ok if they are too large. It charges as copying does.
func (t Types) Show(run *engine.Run, tuple Tuple, limit int64) (values []json.RawMessage, ok bool) {
	d := marshal.NewDynamic(t.Kernel, t.Layouts)
	d.Recorded = true
	return t.spell(d, run, tuple, limit)
}

// Display is Show for people, in the forms of a stub file.
func (t Types) Display(run *engine.Run, tuple Tuple, limit int64) (values []json.RawMessage, ok bool) {
	d := marshal.NewDynamic(t.Kernel, t.Layouts)
	d.Annotated = true
	return t.spell(d, run, tuple, limit)
}

func (t Types) spell(d *marshal.Dynamic, run *engine.Run, tuple Tuple, limit int64) (values []json.RawMessage, ok bool) {
	d.Begin(run, limit)
	for i, offset := range t.Layouts.Tuple(tuple.Types).Offsets {
		text, err := d.AppendJSON(nil, tuple.Types[i], tuple.Addr+offset)
		if errors.Is(err, marshal.ErrTooLarge) {
			return nil, false
		} else if err != nil {
			text = []byte("null")
		}
		values = append(values, text)
	}
	return values, true
}

// A walker visits the parts of values in the order of [Values.Data].
type walker struct {
	Types
	mem   *heap.Heap
	depth int
	visitor
}

// A visitor reads or writes the parts that a walker finds.
type visitor interface {
	number(addr engine.Addr, size uint32)
	bytes(addr engine.Addr, n int)
	// refer handles a string, slice or pointer, and returns what it refers to.
	refer(addr engine.Addr, kind ir.Kind, elem ir.TypeID) (base engine.Addr, n int)
	// ok reports whether to go on, at a depth.
	ok(depth int) bool
}

// stepFuel is what a walker charges for each part, which bounds its time.
const stepFuel = 8

func (w *walker) tuple(t Tuple) {
	for i, offset := range w.Layouts.Tuple(t.Types).Offsets {
		w.value(t.Types[i], t.Addr+offset)
	}
}

func (w *walker) value(id ir.TypeID, addr engine.Addr) {
	t, l := w.Kernel.Under(id), w.Layouts.Of(id)
	w.mem.Charge(stepFuel + int64(len(t.Fields)))
	w.depth++
	switch {
	case l.Size == 0 || !w.ok(w.depth):
	case t.Kind == ir.Bool || t.Kind.IsInteger() || t.Kind.IsFloat():
		w.number(addr, l.Size)
	case t.Kind.IsComplex():
		w.number(addr, l.Size/2)
		w.number(addr+l.Size/2, l.Size/2)
	case t.Kind == ir.Struct:
		for i, f := range t.Fields {
			if f.Pkg == ir.NoPkg {
				w.value(f.Type, addr+l.Offsets[i])
			}
		}
	case t.Kind == ir.Array:
		w.elems(t.Elem, addr, int(t.Len))
	case t.Kind == ir.String:
		base, n := w.refer(addr, t.Kind, ir.TUint8)
		w.elems(ir.TUint8, base, n)
	case t.Kind == ir.Slice || t.Kind == ir.Pointer:
		base, n := w.refer(addr, t.Kind, t.Elem)
		w.elems(t.Elem, base, n)
	}
	w.depth--
}

func (w *walker) elems(elem ir.TypeID, base engine.Addr, n int) {
	size := w.Layouts.Of(elem).Size
	if w.Kernel.Kind(elem) == ir.Uint8 {
		w.bytes(base, n)
		return
	}
	for i := 0; i < n && size > 0 && w.ok(w.depth); i++ {
		w.value(elem, base+uint32(i)*size)
	}
}
