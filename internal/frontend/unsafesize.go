package frontend

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/frontend/load"
)

// Sizeof, Alignof and Offsetof are constants, unless they depend on a type parameter.

func (f *function) measureOf(name string, x ssa.Value) int64 {
	switch name {
	case "Sizeof":
		return load.Sizes.Sizeof(x.Type())
	case "Alignof":
		return load.Sizes.Alignof(x.Type())
	}
	if read, ok := x.(*ssa.UnOp); ok {
		x = read.X
	}
	var sum int64
	for range f.selectionDepth(x) {
		switch field := x.(type) {
		case *ssa.Field:
			x, sum = field.X, sum+fieldOffset(field.X.Type(), field.Field)
		case *ssa.FieldAddr:
			x, sum = field.X, sum+fieldOffset(pointee(field.X.Type()), field.Field)
		}
	}
	return sum
}

// selectionDepth counts the fields that the selector behind v passes through: more than one for a promoted field.
func (f *function) selectionDepth(v ssa.Value) int {
	info := f.t.prog.PackageOf(declaringPackage(f.fn)).Info
	for n := range ast.Preorder(f.fn.Syntax()) {
		if sel, ok := n.(*ast.SelectorExpr); ok && sel.Sel.Pos() == v.Pos() && info.Selections[sel] != nil {
			return len(info.Selections[sel].Index())
		}
	}
	return 1
}

func fieldOffset(typ types.Type, i int) int64 {
	return load.Sizes.Offsetsof(slices.Collect(typ.Underlying().(*types.Struct).Fields()))[i]
}

// skipMeasured drops the operand of such a call, which Go does not evaluate.
func (f *function) skipMeasured(call *ssa.Call) {
	name, args := unsafeCall(call)
	if name != "Sizeof" && name != "Alignof" && name != "Offsetof" {
		return
	}
	for todo := slices.Clone(args); len(todo) > 0; todo = todo[1:] {
		instr, ok := todo[0].(ssa.Instruction)
		if !ok || instr.Block() != call.Block() || !usedOnce(todo[0]) || instr.Pos().IsValid() && instr.Pos() < call.Pos() {
			continue
		}
		switch instr.(type) {
		case *ssa.UnOp, *ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Call, *ssa.Lookup, *ssa.Convert:
			f.fused[instr] = true
			for _, operand := range instr.Operands(nil) {
				todo = append(todo, *operand)
			}
		}
	}
}
