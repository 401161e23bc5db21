package lower

import (
	"math"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/wasm"
)

// maxLeaves is the most WebAssembly values that one register is spread over.
const maxLeaves = 10

// A class is a way to keep a scalar in a local and in memory.
type class struct {
	typ         wasm.Type
	load, store wasm.Op
	traced      bool
}

// An integer narrower than 32 bits is kept extended by its sign.
var (
	classU8  = class{i32, wasm.I32Load8U, wasm.I32Store8, false}
	classS8  = class{i32, wasm.I32Load8S, wasm.I32Store8, false}
	classU16 = class{i32, wasm.I32Load16U, wasm.I32Store16, false}
	classS16 = class{i32, wasm.I32Load16S, wasm.I32Store16, false}
	class32  = class{i32, wasm.I32Load, wasm.I32Store, false}
	class64  = class{i64, wasm.I64Load, wasm.I64Store, false}
	classF32 = class{f32, wasm.F32Load, wasm.F32Store, false}
	classF64 = class{f64, wasm.F64Load, wasm.F64Store, false}
	classRef = class{i32, wasm.I32Load, wasm.I32Store, true}
	// A length is as wide as an int in a local, which is how it is used.
	classLen = class{i64, wasm.I64Load32U, wasm.I64Store32, false}
)

// greatest bounds the bits of an integer of this class.
func (c class) greatest() uint64 {
	switch c {
	case classU8:
		return math.MaxUint8
	case classU16:
		return math.MaxUint16
	case classLen:
		return math.MaxUint32
	}
	return math.MaxUint64
}

// A leaf is one scalar of a value.
type leaf struct {
	class
	offset uint32
}

// A form says how the registers of a type are kept. A small value is spread over
// locals, one for each leaf. A big one stays in memory, and its one leaf is its address.
type form struct {
	big    bool
	leaves []leaf
	// first gives the index of the first leaf of each part of a small struct, and then the count.
	first []int
}

var bigForm = &form{big: true, leaves: []leaf{{class: class32}}}

func (l *lowerer) form(t ir.TypeID) *form {
	if l.forms[t] == nil {
		l.forms[t] = l.newForm(t)
	}
	return l.forms[t]
}

func (l *lowerer) newForm(id ir.TypeID) *form {
	t := &l.k.Types[id]
	switch {
	case t.Named():
		return l.form(t.Underlying)
	case t.Kind == ir.Struct || t.Kind.IsComplex():
		f := &form{first: []int{0}}
		for i, part := range layout.Parts(t) {
			sub := l.form(part)
			if sub.big || len(f.leaves)+len(sub.leaves) > maxLeaves {
				return bigForm
			}
			for _, lf := range sub.leaves {
				f.leaves = append(f.leaves, leaf{lf.class, lf.offset + l.layout.Of(id).Offsets[i]})
			}
			f.first = append(f.first, len(f.leaves))
		}
		return f
	case l.size(id) == 0:
		return &form{}
	case t.Kind == ir.Array && t.Len == 1:
		return l.form(t.Elem)
	case t.Kind == ir.Array:
		return bigForm
	case t.Kind == ir.String:
		return &form{leaves: []leaf{{classRef, 0}, {classLen, layout.LenOffset}}}
	case t.Kind == ir.Slice:
		return &form{leaves: []leaf{{classRef, 0}, {classLen, layout.LenOffset}, {classLen, layout.CapOffset}}}
	case t.Kind == ir.Interface || t.Kind == ir.Ref:
		return &form{leaves: []leaf{{class32, 0}, {classRef, layout.DataOffset}}}
	}
	return &form{leaves: []leaf{{class: scalarClass(t.Kind)}}}
}

func scalarClass(k ir.Kind) class {
	switch k {
	case ir.Bool, ir.Uint8:
		return classU8
	case ir.Int8:
		return classS8
	case ir.Uint16:
		return classU16
	case ir.Int16:
		return classS16
	case ir.Int32, ir.Uint32:
		return class32
	case ir.Float32:
		return classF32
	case ir.Float64:
		return classF64
	}
	if k.IsReference() {
		return classRef
	}
	return class64
}

// signature returns the WebAssembly type of a function. The caller passes the
// address of each big argument, and after the arguments one for each big result.
func (l *lowerer) signature(sig ir.TypeID, isValue bool) (params, results []wasm.Type) {
	t := l.k.Under(sig)
	params, results = []wasm.Type{i32, i64}, []wasm.Type{i32}
	for _, p := range t.Params {
		for _, lf := range l.form(p).leaves {
			params = append(params, lf.typ)
		}
	}
	for _, r := range t.Results {
		if l.form(r).big {
			params = append(params, i32)
			continue
		}
		for _, lf := range l.form(r).leaves {
			results = append(results, lf.typ)
		}
	}
	if isValue {
		params = append(params, i32)
	}
	l.work += max(len(params)+len(results), len(t.Params)+len(t.Results)) // some values have no leaves
	return params, results
}
