package frontend

import (
	"go/types"
	"maps"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// funcNamer reaches the function behind rt.FuncName, whose body waits for finishFuncNamer.
func (t *translator) funcNamer() ir.FuncID {
	if t.namer == nil {
		t.namer = t.newWrapper(t.runtimePkg(), "funcName", t.signature([]ir.TypeID{ir.TUintptr}, []ir.TypeID{ir.TString}, false))
	}
	return t.namer.id
}

// finishFuncNamer compares an address with that of each function that plugin code
// takes as a value. Only one that captures nothing has an address of its own.
func (t *translator) finishFuncNamer() {
	b := t.namer
	if b == nil {
		return
	}
	values := map[ir.FuncID]bool{}
	var scan func(d ir.Data)
	scan = func(d ir.Data) {
		if d.Form == ir.FormFunc {
			values[ir.FuncID(d.Bits)] = true
		}
		for _, elem := range d.Elems {
			scan(elem)
		}
	}
	for _, g := range t.k.Globals {
		if !t.k.Packages[g.Pkg].Library {
			scan(g.Init)
		}
	}
	for _, fn := range t.k.Funcs {
		for _, in := range fn.Code {
			if in.Op == ir.OpClosure && len(in.Args) == 0 && !t.k.Packages[fn.Pkg].Library {
				values[ir.FuncID(in.Aux)] = true
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(values)) {
		address := b.op(ir.OpAddr, t.typeID(types.Typ[types.UnsafePointer]), b.closure(id))
		b.when(b.test(ir.OpEq, b.params[0], b.op(ir.OpAddrInt, ir.TUintptr, address)), func() { b.ret(b.text(t.k.FuncName(id))) })
	}
	b.ret(b.text(""))
	b.finish()
}
