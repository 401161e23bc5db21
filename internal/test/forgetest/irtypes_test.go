package forgetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
)

// prelude is in every generated kernel. All that a kernel observes goes into hash.
const prelude = `
type Node struct{ n int; next *Node; s string }
type Twin struct{ n int; next *Node; s string }
type Wide struct{ a string; p *Node; b []int; c [3]*int; i Hasher; f float32 }
type Small int8
type Text string
type Hasher interface{ Hash(int) int }
type Table map(Node)[int]int
type Pipe chan(Node) int
type Task func() int
type Any interface{}
type Empty struct{}
type Bytes []uint8
global hash uint64
method (*Node) Hash(int) int = nodeHash
method (Wide) Hash(int) int = wideHash
method (Small) Hash(int) int = smallHash
func mix(x uint64) {
	p *uint64 = global hash
	h = load p
	prime uint64 = const 1099511628211
	a = xor h x
	b = mul a prime
	c = add b prime
	store p c
}
func mixText(s string) {
	i int = var
	n int = len s
	loop next:
		at = get i
		more = lt at n
		if more
			b uint8 = index s at
			x uint64 = convert b
			call mix x
			one = const 1
			after = add at one
			set i after
			br next
		end
	end
}
func nodeHash(p *Node, x int) int {
	q *int = fieldaddr 0 p
	n = load q
	sum = add n x
	store q sum
	return sum
}
func wideHash(w Wide, x int) int {
	a = field 0 w
	twice = concat a a
	again = field 0 w
	call mixText again
	n int = len twice
	return n
}
func smallHash(s Small, x int) int {
	n int = convert s
	q = div x n
	return q
}
func idle() int {
}`

// The prelude's first functions, and its global.
const (
	mixFunc = iota
	mixTextFunc
	hashGlobal = 0
)

// A world is a kernel that is being generated.
type world struct {
	*rand.Rand
	k     *ir.Kernel
	named map[string]ir.TypeID
	// pool holds the types that values are made of.
	pool    []ir.TypeID
	shelves map[ir.TypeID]uint64
	// loose allows operations whose results depend on addresses or on timing.
	loose bool
}

func pick[T any](r *rand.Rand, list ...T) T { return list[r.IntN(len(list))] }

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func newWorld(r *rand.Rand) *world {
	k, err := irtext.Parse("prelude.ir", prelude)
	if err != nil {
		panic(err)
	}
	w := &world{Rand: r, k: k, named: map[string]ir.TypeID{}, shelves: map[ir.TypeID]uint64{}, loose: r.IntN(4) == 0}
	for id := ir.TBool; int(id) < len(k.Types); id++ {
		w.named[k.Types[id].Name] = id
		w.pool = append(w.pool, id)
	}
	w.pool = append(w.pool, w.slice(ir.TUintptr), w.array(ir.TUint8, 20), w.array(ir.TString, 3))
	for range 12 {
		w.pool = append(w.pool, w.composite())
	}
	for range 6 {
		w.global(w.anyType())
	}
	return w
}

// intern returns the id of an unnamed type.
func (w *world) intern(t ir.Type) ir.TypeID {
	id := slices.IndexFunc(w.k.Types, func(u ir.Type) bool {
		return !u.Named() && u.Kind == t.Kind && u.Elem == t.Elem && u.Len == t.Len &&
			slices.Equal(u.Fields, t.Fields) && slices.Equal(u.Params, t.Params) && slices.Equal(u.Results, t.Results)
	})
	if id < 0 {
		id, w.k.Types = len(w.k.Types), append(w.k.Types, t)
	}
	return ir.TypeID(id)
}

func (w *world) pointer(t ir.TypeID) ir.TypeID { return w.intern(ir.Type{Kind: ir.Pointer, Elem: t}) }
func (w *world) slice(t ir.TypeID) ir.TypeID   { return w.intern(ir.Type{Kind: ir.Slice, Elem: t}) }

func (w *world) array(t ir.TypeID, n uint64) ir.TypeID {
	return w.intern(ir.Type{Kind: ir.Array, Elem: t, Len: n})
}

func (w *world) signature(params, results []ir.TypeID) ir.TypeID {
	return w.intern(ir.Type{Kind: ir.Signature, Params: params, Results: results})
}

// anyType favours the types that are made of others.
func (w *world) anyType() ir.TypeID {
	return w.pool[max(w.IntN(len(w.pool)), w.IntN(len(w.pool)))]
}

func (w *world) someTypes(most int) (list []ir.TypeID) {
	for range w.IntN(most + 1) {
		list = append(list, w.anyType())
	}
	return list
}

// typeWhere returns a type of the pool whose kind passes a test.
func (w *world) typeWhere(ok func(ir.Kind) bool) ir.TypeID {
	return pick(w.Rand, slices.DeleteFunc(slices.Clone(w.pool), func(t ir.TypeID) bool { return !ok(w.k.Kind(t)) })...)
}

func among(kinds ...ir.Kind) func(ir.Kind) bool {
	return func(k ir.Kind) bool { return slices.Contains(kinds, k) }
}

func (w *world) composite() ir.TypeID {
	switch w.IntN(6) {
	case 0:
		return w.pointer(w.anyType())
	case 1:
		return w.slice(w.anyType())
	case 2:
		return w.array(w.anyType(), pick[uint64](w.Rand, 0, 1, 1, 2, 3, 5, 40))
	case 3:
		return w.signature(w.someTypes(2), w.someTypes(2))
	}
	t := ir.Type{Kind: ir.Struct}
	for i, part := range w.someTypes(5) {
		t.Fields = append(t.Fields, ir.Field{Name: fmt.Sprint("F", i), Type: part})
	}
	return w.intern(t)
}

// bits returns a constant, most often a small one or one at an edge.
func (w *world) bits(kind ir.Kind) uint64 {
	switch {
	case kind == ir.Bool:
		return w.Uint64N(2)
	case kind.IsFloat():
		x := pick(w.Rand, 0, 1, -1.5, 1e10, -1e19, 1<<63, math.Inf(1), math.NaN(), w.NormFloat64()*100)
		if kind == ir.Float32 {
			return uint64(math.Float32bits(float32(x)))
		}
		return math.Float64bits(x)
	}
	x := pick(w.Rand, w.Uint64N(4), w.Uint64N(4), w.Uint64N(70), math.MaxUint64, 1<<(kind.Bits()-1), 1<<w.IntN(64)-w.Uint64N(2), w.Uint64())
	spare := 64 - kind.Bits()
	if kind.IsSigned() {
		return uint64(int64(x<<spare) >> spare)
	}
	return x << spare >> spare
}

func (w *world) text() string {
	const letters = "the quick brown fox, é世\x00\xff, jumps over the lazy dog and runs on, far past the most that is copied without a call"
	return letters[w.IntN(3):][:pick(w.Rand, 0, 1, 3, 4, 8, 9, 17, 33, 100)]
}

func (w *world) global(t ir.TypeID) uint64 { return w.globalAt(t, 3) }

func (w *world) globalAt(t ir.TypeID, depth int) uint64 {
	g := ir.Global{Type: t, Init: w.data(t, depth)}
	w.k.Globals = append(w.k.Globals, g)
	return uint64(len(w.k.Globals) - 1)
}

func (w *world) data(id ir.TypeID, depth int) ir.Data {
	switch t := *w.k.Under(id); {
	case depth == 0 || w.oneIn(5):
	case t.Kind == ir.Bool || t.Kind.IsInteger() || t.Kind.IsFloat():
		return ir.Data{Form: ir.FormBits, Bits: w.bits(t.Kind)}
	case t.Kind == ir.String:
		return ir.Data{Form: ir.FormText, Text: w.text()}
	case t.Kind == ir.Pointer:
		return ir.Data{Form: ir.FormAddr, Bits: w.globalAt(t.Elem, depth-1)}
	case t.Kind == ir.Slice:
		return ir.Data{Form: ir.FormSlice, Bits: w.globalAt(w.array(t.Elem, w.Uint64N(4)), depth-1)}
	case t.Kind == ir.Interface:
		held := w.implementer(id)
		return ir.Data{Form: ir.FormBox, Bits: uint64(held), Elems: []ir.Data{w.data(held, depth-1)}}
	case id == w.named["Task"]:
		return ir.Data{Form: ir.FormFunc, Bits: uint64(slices.IndexFunc(w.k.Funcs, func(f ir.Func) bool { return f.Name == "idle" }))}
	case t.Kind == ir.Struct || t.Kind == ir.Array:
		d := ir.Data{Form: ir.FormElems}
		for _, f := range t.Fields {
			d.Elems = append(d.Elems, w.data(f.Type, depth-1))
		}
		for range min(t.Len, 3) {
			d.Elems = append(d.Elems, w.data(t.Elem, depth-1))
		}
		return d
	}
	return ir.Data{}
}

// implementer returns a concrete type that an interface can hold.
func (w *world) implementer(iface ir.TypeID) ir.TypeID {
	if len(w.k.Under(iface).Requires) == 0 && !w.oneIn(3) {
		return w.typeWhere(func(k ir.Kind) bool { return k != ir.Interface })
	}
	return pick(w.Rand, w.pointer(w.named["Node"]), w.named["Wide"], w.named["Small"])
}

// extern returns the index of an extern, which it declares on first use.
func (w *world) extern(id string, async bool) (index uint64, sig ir.Type) {
	t := w.signature([]ir.TypeID{ir.TInt, ir.TString, w.slice(ir.TInt), w.array(ir.TString, 3)}, []ir.TypeID{ir.TInt8, w.array(ir.TString, 3)})
	i := slices.IndexFunc(w.k.Externs, func(e ir.Extern) bool { return e.ID == id })
	if i < 0 {
		i, w.k.Externs = len(w.k.Externs), append(w.k.Externs, ir.Extern{ID: id, Major: 1, Sig: t, Async: async})
	}
	return uint64(i), w.k.Types[t]
}
