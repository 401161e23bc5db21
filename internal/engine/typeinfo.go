package engine

import (
	"math"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/typetable"
)

// maxTypeName bounds the spelling of a type that a kernel asks for, and maxTypeInMessage that in a fault's message.
const (
	maxTypeName      = 256 << 10
	maxTypeInMessage = 4 << 10
)

func (t *thread) typeName(handle uint32, limit int) string {
	if id := t.in.types.ByHandle(handle); id != ir.NoType {
		return t.in.types.String(id, limit)
	}
	return "nil"
}

func (op hostOp) typeInfo() {
	n, text := op.answer(op.loadType(op.args), ir.Query(op.int(1)), op.int(2))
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
	k, types := op.in.p.k, &op.in.types
	named, t := types.Type(id), types.Under(id)
	handle := func(id ir.TypeID) uint64 { return uint64(types.Handle(id)) }
	methods := named.Methods
	if promoter := types.Promoter(id); promoter != ir.NoType {
		methods = k.Types[promoter].Methods
	}
	var method ir.Selector
	if i < uint64(len(t.Requires)) {
		method = k.Selectors[t.Requires[i]]
	} else if i < uint64(len(methods)) {
		method = k.Selectors[methods[i].Selector]
	}
	field := item(t.Fields, i)
	switch q {
	case ir.QueryName:
		return handle(types.Underlying(id)), named.Name
	case ir.QueryPkg:
		return 0, k.PackagePath(named.Pkg)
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
		if i < uint64(len(t.Fields)) {
			return 0, types.FieldPackage(id, int(i))
		}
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
		return uint64(len(t.Requires) + len(methods)), ""
	case ir.QueryMethod:
		return handle(method.Sig), method.Name
	case ir.QueryMethodPkg:
		return 0, k.PackagePath(method.Pkg)
	case ir.QueryImplements:
		iface := types.ByHandle(uint32(min(i, math.MaxUint32)))
		return flag(types.Kind(iface) == ir.Interface && op.implements(id, iface)), ""
	case ir.QueryPointerTo:
		return handle(types.Find(&typetable.Spec{Kind: ir.Pointer, Parts: []ir.TypeID{id}})), ""
	case ir.QuerySliceOf:
		return handle(types.Find(&typetable.Spec{Kind: ir.Slice, Parts: []ir.TypeID{id}})), ""
	case ir.QueryPromoter:
		return handle(types.Promoter(id)), ""
	}
	return 0, ""
}
