package lower

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/wasm"
)

// kernelTypes is the abi.Types of the kernel's own.
type kernelTypes struct{ *lowerer }

func (t kernelTypes) Type(id ir.TypeID) *ir.Type         { return &t.k.Types[id] }
func (t kernelTypes) Layout(id ir.TypeID) *layout.Layout { return t.layout.Of(id) }
func (t kernelTypes) Handle(id ir.TypeID) uint32         { return abi.Handle(t.k, id) }

// placeDescriptors writes a descriptor for each type, if any code reads them. That of ir.NoType is all zero.
func (l *lowerer) placeDescriptors() {
	l.static.promotes = l.k.Uses(ir.OpMakeStruct)
	if l.static.promotes || l.k.Uses(ir.OpMakeType) {
		l.out.MadeTypes = l.reserve(8)
	}
	if !l.k.Uses(ir.OpRefCast, ir.OpRefField, ir.OpRefIndex, ir.OpRefElem,
		ir.OpRefNew, ir.OpRefZero, ir.OpRefAssign, ir.OpRefMake, ir.OpRefSlice, ir.OpRefCopy) {
		return
	}
	l.static.descriptors = l.reserve(uint32(len(l.k.Types)) * abi.DescriptorSize)
	at := func(id ir.TypeID) uint32 { return l.static.descriptors + uint32(id)*abi.DescriptorSize }
	for i := range l.k.Types {
		if id, t := ir.TypeID(i), &l.k.Types[i]; !t.Named() && id != ir.NoType {
			var descriptor [abi.DescriptorSize]byte
			size := len(t.Fields) << abi.FieldShift
			fields := l.reserve(uint32(size))
			abi.Describe(kernelTypes{l}, id, descriptor[:], l.staticBytes(fields, size), fields)
			copy(l.staticBytes(at(id), len(descriptor)), descriptor[:])
		}
	}
	for i := range l.k.Types {
		if id, t := ir.TypeID(i), &l.k.Types[i]; t.Named() {
			dst := l.staticBytes(at(id), abi.DescriptorSize)
			copy(dst, l.out.Static[at(t.Underlying):])
			l.poke(at(id)+abi.DescHandle, 4, uint64(abi.Handle(l.k, id)))
		}
	}
}

// firstMade is the least handle of a type that is made at run time.
func (l *lowerer) firstMade() uint32 { return uint32(l.out.FirstMade(l.k)) << abi.KindBits }

// pushDescriptorOffset pushes the place of a handle's descriptor in its table.
func (f *function) pushDescriptorOffset(handle operand) *wasm.Code {
	return f.push(handle).I32(abi.KindBits).Op(wasm.I32ShrU).I32(abi.DescriptorSize).Op(wasm.I32Mul)
}

func (f *function) pushMade(word uint32) *wasm.Code {
	return f.c.I32(0).Mem(wasm.I32Load, f.out.MadeTypes+word)
}

// descriptor returns the address of the descriptor for a handle. It holds until a type is next made.
func (f *function) descriptor(handle operand) operand {
	f.pushDescriptorOffset(handle)
	if f.out.MadeTypes == 0 {
		return f.pop(i32).plus(f.static.descriptors)
	}
	f.c.I32(f.static.descriptors)
	f.pushMade(abi.MadeBase)
	f.push(handle).I32(f.firstMade()).Op(wasm.I32LtU, wasm.Select, wasm.I32Add)
	return f.pop(i32)
}

// pushIsHandle pushes whether any number has the id of a type.
func (f *function) pushIsHandle(given operand) *wasm.Code {
	f.push(given).I32(uint32(len(f.k.Types)) << abi.KindBits).Op(wasm.I32LtU)
	if f.out.MadeTypes != 0 {
		f.push(given).I32(f.firstMade()).Op(wasm.I32Sub)
		f.pushMade(abi.MadeSpan).Op(wasm.I32LtU, wasm.I32Or)
	}
	return f.c
}

// promote begins a helper for some methods. If the handle in a local is that of a
// struct that was made, it becomes its promoter's, which may be 0, and then more is written.
func (l *lowerer) promote(c *wasm.Code, handle wasm.Local, methods []ir.SelectorID, more func(f *function)) {
	for _, sel := range methods {
		if !l.static.promotes || !l.k.Promotes(sel) {
			return
		}
	}
	f, h := &function{lowerer: l, c: c}, operand{typ: i32, local: handle}
	c.Get(handle).I32(l.firstMade()).Op(wasm.I32GeU).If()
	f.pushIsKind(h, ir.Struct).If()
	f.pushDescriptorOffset(h)
	f.pushMade(abi.MadeBase).Op(wasm.I32Add).Mem(wasm.I32Load, abi.DescPromoter).Set(handle)
	more(f)
	c.End().End()
}
