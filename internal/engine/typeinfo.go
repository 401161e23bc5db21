package engine

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// A derivation describes an unnamed pointer or slice type.
type derivation struct {
	kind ir.Kind
	elem ir.TypeID
}

func (p *Program) indexDerived() map[derivation]ir.TypeID {
	index := map[derivation]ir.TypeID{}
	for id := range p.k.Types {
		if t := &p.k.Types[id]; !t.Named() && (t.Kind == ir.Pointer || t.Kind == ir.Slice) {
			index[derivation{t.Kind, t.Elem}] = ir.TypeID(id)
		}
	}
	return index
}

func (op hostOp) typeInfo() {
	n, text := op.answer(op.in.p.typeOf(uint64(op.heap.Load32(op.args))), ir.Query(op.int(1)), op.int(2))
	op.heap.Store64(op.results, n)
	op.storeText(op.results+8, text)
}

func flag(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// item returns list[i], or the zero value.
func item[T any](list []T, i uint64) (x T) {
	if i < uint64(len(list)) {
		x = list[i]
	}
	return x
}

func (op hostOp) answer(id ir.TypeID, q ir.Query, i uint64) (uint64, string) {
	k := op.in.p.k
	named, t := &k.Types[id], k.Under(id)
	handle := func(id ir.TypeID) uint64 { return uint64(abi.Handle(k, id)) }
	var method ir.Selector
	if i < uint64(len(t.Requires)) {
		method = k.Selectors[t.Requires[i]]
	} else if i < uint64(len(named.Methods)) {
		method = k.Selectors[named.Methods[i].Selector]
	}
	field := item(t.Fields, i)
	switch q {
	case ir.QueryName:
		return handle(k.Underlying(id)), named.Name
	case ir.QueryPkg:
		return 0, k.Packages[named.Pkg].Path
	case ir.QueryElem:
		return handle(t.Elem), ""
	case ir.QueryKey:
		return handle(t.Key), ""
	case ir.QueryLen:
		return t.Len + uint64(t.Dir), ""
	case ir.QueryNumField:
		return uint64(len(t.Fields)), ""
	case ir.QueryField:
		return handle(field.Type), field.Name
	case ir.QueryFieldTag:
		return flag(field.Embedded), field.Tag
	case ir.QueryFieldPkg:
		return 0, k.Packages[field.Pkg].Path
	case ir.QueryNumParam:
		return uint64(len(t.Params)), ""
	case ir.QueryParam:
		return handle(item(t.Params, i)), ""
	case ir.QueryNumResult:
		return uint64(len(t.Results)), ""
	case ir.QueryResult:
		return handle(item(t.Results, i)), ""
	case ir.QueryVariadic:
		return flag(t.Variadic), ""
	case ir.QueryNumMethod:
		return uint64(len(t.Requires) + len(named.Methods)), ""
	case ir.QueryMethod:
		return handle(method.Sig), method.Name
	case ir.QueryMethodPkg:
		return 0, k.Packages[method.Pkg].Path
	case ir.QueryImplements:
		iface := op.in.p.typeOf(i)
		return flag(k.Kind(iface) == ir.Interface && op.implements(id, iface)), ""
	case ir.QueryPointerTo:
		return handle(op.in.p.derived()[derivation{ir.Pointer, id}]), ""
	case ir.QuerySliceOf:
		return handle(op.in.p.derived()[derivation{ir.Slice, id}]), ""
	}
	return 0, ""
}
