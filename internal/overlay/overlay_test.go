package overlay

import (
	"fmt"
	"go/token"
	"go/types"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A world is random types, each also as go/types has it. That is the oracle for Go's layout.
type world struct {
	*ir.Kernel
	table   *layout.Table
	goTypes map[ir.TypeID]types.Type
	ids     []ir.TypeID
}

var goSizes = types.SizesFor("gc", "amd64")

func (w *world) Layout(id ir.TypeID) *layout.Layout { return w.table.Of(id) }

func (w *world) add(t ir.Type, goType types.Type) {
	w.ids = append(w.ids, ir.TypeID(len(w.Types)))
	w.goTypes[ir.TypeID(len(w.Types))], w.Types = goType, append(w.Types, t)
}

func newWorld(r *rand.Rand) *world {
	w := &world{Kernel: &ir.Kernel{Types: ir.Predeclared()}, goTypes: map[ir.TypeID]types.Type{}}
	for id, kind := range map[ir.TypeID]types.BasicKind{
		ir.TUint8: types.Uint8, ir.TInt16: types.Int16, ir.TInt32: types.Int32, ir.TFloat64: types.Float64,
		ir.TString: types.String, ir.TOpaque: types.UnsafePointer,
	} {
		w.ids, w.goTypes[id] = append(w.ids, id), types.Typ[kind]
	}
	slices.Sort(w.ids)
	w.add(ir.Type{Kind: ir.Interface}, types.NewInterfaceType(nil, nil))
	w.add(ir.Type{Kind: ir.Struct}, types.NewStruct(nil, nil))
	for len(w.ids) < 40 {
		small := func() ir.TypeID {
			for {
				if id := w.ids[r.IntN(len(w.ids))]; goSizes.Sizeof(w.goTypes[id]) <= 48 {
					return id
				}
			}
		}
		switch elem := small(); r.IntN(7) {
		case 0:
			w.add(ir.Type{Kind: ir.Pointer, Elem: elem}, types.NewPointer(w.goTypes[elem]))
		case 1:
			w.add(ir.Type{Kind: ir.Slice, Elem: elem}, types.NewSlice(w.goTypes[elem]))
		case 2:
			n := r.IntN(4)
			w.add(ir.Type{Kind: ir.Array, Elem: elem, Len: uint64(n)}, types.NewArray(w.goTypes[elem], int64(n)))
		default:
			t := ir.Type{Kind: ir.Struct}
			var fields []*types.Var
			for i := range 1 + r.IntN(4) {
				t.Fields = append(t.Fields, ir.Field{Type: small()})
				fields = append(fields, types.NewField(token.NoPos, nil, fmt.Sprint("F", i), w.goTypes[t.Fields[i].Type], false))
			}
			w.add(t, types.NewStruct(fields, nil))
		}
	}
	w.table = layout.New(w.Kernel)
	return w
}

// A leaf is a value without parts, in the model that lists them all.
type leaf struct {
	typ        ir.TypeID
	start, end uint32
	goStart    uint64
}

func (w *world) leaves(id ir.TypeID, count, at uint32, goAt uint64) (all []leaf) {
	t, size, goType := w.Under(id), w.Layout(id).Size, w.goTypes[id]
	for range count {
		switch t.Kind {
		case ir.Array:
			all = append(all, w.leaves(t.Elem, uint32(t.Len), at, goAt)...)
		case ir.Struct:
			for i, offset := range goSizes.Offsetsof(slices.Collect(goType.(*types.Struct).Fields())) {
				all = append(all, w.leaves(t.Fields[i].Type, 1, at+w.Layout(id).Offsets[i], goAt+uint64(offset))...)
			}
		default:
			all = append(all, leaf{id, at, at + size, goAt})
		}
		at, goAt = at+size, goAt+uint64(goSizes.Sizeof(goType))
	}
	return all
}

// references returns the leaves with a reference that touch some bytes.
func (w *world) references(all []leaf, from, to uint32) []leaf {
	return slices.DeleteFunc(slices.Clone(all), func(l leaf) bool { return !w.Layout(l.typ).Traced || l.end <= from || l.start >= to })
}

// safe reports whether two lists have references in the same places, which lead to the same again.
func (w *world) safe(have, want []leaf) bool {
	return slices.EqualFunc(have, want, func(x, y leaf) bool {
		a, b := w.Under(x.typ), w.Under(y.typ)
		if x.start != y.start || a.Kind != b.Kind || a.Kind != ir.Pointer && a.Kind != ir.Slice {
			return x.start == y.start && x.typ == y.typ
		}
		size := w.Layout(a.Elem).Size
		return size == w.Layout(b.Elem).Size &&
			w.safe(w.references(w.leaves(a.Elem, 1, 0, 0), 0, size), w.references(w.leaves(b.Elem, 1, 0, 0), 0, size))
	})
}

// tryWorld holds a resolver to the model, and returns how many casts between different types with references it allowed.
func tryWorld(t *testing.T, seed uint64) (allowed int) {
	w := newWorld(rand.New(rand.NewPCG(seed, 1)))
	// Half of the types are left for the resolver to lay out, as those made at run time are.
	r := NewResolver(w, NewSizes(w, len(w.Types)-20), func(int64) {})
	for _, id := range w.ids {
		const count = 2
		o, all := Object{id, count * w.Layout(id).Size}, w.leaves(id, count, 0, 0)
		if got, want := r.inGo(id).size, uint64(goSizes.Sizeof(w.goTypes[id])); got != want {
			t.Fatalf("%v has %d bytes in Go, and not %d", w.goTypes[id], want, got)
		}
		for _, l := range all {
			back, ok := r.Move(o, 0, int64(l.goStart))
			cell, _ := r.CellAt(o, l.start)
			if r.GoOffset(o, l.start) != l.goStart || !ok || back != l.start || cell != (Cell{l.typ, l.start, 0}) || r.Count(o, l.start, l.typ, 1) != 1 {
				t.Fatalf("in %v, %+v is not found", w.goTypes[id], l)
			}
		}
		for _, beyond := range []uint64{count*r.inGo(id).size + 1, 1 << 32, 1<<64 - 1} {
			if _, ok := r.Move(o, 0, int64(beyond)); ok {
				t.Fatalf("%v has the offset %d", w.goTypes[id], beyond)
			}
		}
		if o.Size > 0 && r.Count(o, 0, id, 9) != count {
			t.Fatalf("%v does not fit itself", w.goTypes[id])
		}
		for offset := range o.Size + 1 {
			for _, want := range w.ids {
				n := r.Count(o, offset, want, 3)
				end := offset + n*w.Layout(want).Size
				if end == offset {
					continue
				}
				view := w.leaves(want, n, offset, r.GoOffset(o, offset))
				if end > o.Size || !w.safe(w.references(all, offset, end), w.references(view, offset, end)) || !sameInGo(all, view) {
					t.Fatalf("%d of %v fit at %d in %v", n, w.goTypes[want], offset, w.goTypes[id])
				}
				if want != id && w.Layout(want).Traced {
					allowed++
				}
			}
		}
	}
	return allowed
}

// sameInGo reports whether leaves that overlap would do so in Go, and alike.
func sameInGo(have, view []leaf) bool {
	for _, x := range have {
		for _, y := range view {
			if x.start < y.end && y.start < x.end && x.goStart-uint64(x.start) != y.goStart-uint64(y.start) {
				return false
			}
		}
	}
	return true
}

func TestAgainstAModel(t *testing.T) {
	allowed := 0
	for seed := range uint64(25) {
		allowed += tryWorld(t, seed)
	}
	if allowed < 1000 {
		t.Errorf("only %d casts were allowed, which tests little", allowed)
	}
}

func FuzzResolver(f *testing.F) {
	f.Add(uint64(1000))
	f.Fuzz(func(t *testing.T, seed uint64) { tryWorld(t, seed) })
}
