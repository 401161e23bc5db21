package engine

import (
	"encoding/binary"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/typetable"
)

// A type that is made lives as long as its instance. The host's own record of it is
// paid for with as much of the heap, so the size of linear memory still bounds everything.

// maxTypeFootprint bounds one type, and so the work between two looks at the clock.
const maxTypeFootprint = 16 << 20

// madeTypes is an instance's types, and where lowered code finds the descriptors of those that were made.
type madeTypes struct {
	typetable.Table
	descriptors Addr
	capacity    int
}

func (op hostOp) makeType() {
	parts, n := op.loadSlice(op.args + 16)
	footprint := op.admitType(uint64(n), 0)
	spec := &typetable.Spec{Kind: ir.Kind(min(op.int(0), uint64(ir.Ref))), N: int64(op.int(1)), Parts: make([]ir.TypeID, n)}
	for i := range spec.Parts {
		spec.Parts[i] = op.loadType(parts + 4*Addr(i))
	}
	spec.Rep = op.loadType(op.args + 28)
	op.storeType(spec, footprint)
}

func (op hostOp) makeStruct() {
	const sliceSize, stringSize = 12, 8
	fields, words := op.loadSlice(op.args)
	texts, strings := op.loadSlice(op.args + sliceSize)
	n := min(words/2, strings/3)
	text := func(field, which uint32) Addr { return texts + (3*field+which)*stringSize }
	op.admitType(uint64(n), 0)
	var length uint64
	for i := range 3 * n {
		length += uint64(op.heap.Load32(text(0, i) + layout.LenOffset))
	}
	footprint := op.admitType(uint64(n), length)
	spec := &typetable.Spec{Kind: ir.Struct, Fields: make([]ir.Field, n), Packages: make([]string, n)}
	for i := range n {
		spec.Fields[i] = ir.Field{
			Type: op.loadType(fields + 8*i), Embedded: op.heap.Load32(fields+8*i+4) != 0,
			Name: op.loadText(text(i, 0), maxTypeFootprint), Tag: op.loadText(text(i, 2), maxTypeFootprint),
		}
		spec.Packages[i] = op.loadText(text(i, 1), maxTypeFootprint)
	}
	op.storeType(spec, footprint)
}

func (op hostOp) loadType(at Addr) ir.TypeID { return op.in.types.ByHandle(op.heap.Load32(at)) }

// admitType charges for reading and looking up a type, and returns its footprint, which memory could hold.
func (op hostOp) admitType(parts, text uint64) uint64 {
	footprint := typetable.Footprint(parts, text)
	if footprint > op.heap.Limit() {
		op.in.owner.Exhausted(footprint)
	}
	if footprint > maxTypeFootprint {
		op.misuse("reflection cannot make a type with %d parts and %d bytes of names and tags; split it", parts, text)
	}
	op.heap.Charge(int64(64 + 64*parts + text))
	return footprint
}

// storeType gives the handle of the type that spec describes, or 0.
func (op hostOp) storeType(spec *typetable.Spec, footprint uint64) {
	types, id := &op.in.types, ir.NoType
	if types.Valid(spec) {
		id = types.Find(spec)
		if id == ir.NoType && spec.Makeable() {
			id = op.addType(spec, footprint)
		}
	}
	op.heap.Store32(op.results, types.Handle(id))
}

// addType allocates before it changes anything, so that a collection finds the tables in agreement.
func (op hostOp) addType(spec *typetable.Spec, footprint uint64) ir.TypeID {
	const cost = 1000
	types, n := &op.in.types, op.in.types.NumMade()
	op.heap.Charge(cost)
	fields := op.heap.Keep(footprint)
	if n == types.capacity {
		bigger := op.heap.Keep(uint64(2*n+8) * abi.DescriptorSize)
		op.heap.Move(bigger, types.descriptors, uint32(n)*abi.DescriptorSize)
		types.descriptors, types.capacity = bigger, 2*n+8
	}
	id := types.Add(spec)
	if id == ir.NoType {
		op.misuse("reflection cannot make a type with more than %d values inside one another; use a pointer", ir.MaxTypeDepth)
	}
	op.heap.Define(types.Type(id), types.Layout(id))

	at := types.descriptors + uint32(n)*abi.DescriptorSize
	descriptor := op.heap.View(at, abi.DescriptorSize)
	abi.Describe(types, id, descriptor, op.heap.View(fields, len(spec.Fields)<<abi.FieldShift), fields)
	binary.LittleEndian.PutUint32(descriptor[abi.DescUnderlying:], uint32(types.Representation(id)))
	if spec.Kind == ir.Struct {
		binary.LittleEndian.PutUint32(descriptor[abi.DescPromoter:], types.Handle(types.Promoter(id)))
	}
	table := op.in.p.module.MadeTypes
	op.heap.Store32(table+abi.MadeBase, at-uint32(id)*abi.DescriptorSize) // it may wrap, as the code's addition does
	op.heap.Store32(table+abi.MadeSpan, uint32(n+1)<<abi.KindBits)
	return id
}
