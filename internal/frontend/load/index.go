package load

import (
	"go/ast"
	"go/types"
)

// swapIndexOperands exchanges the operands of x[i], where x is a string or an array
// that has no address. go/ssa evaluates i first there, so f()[g()] would call g before f.
// The Index instruction then has an integer for its X, and the translator changes them back.
func (u *unit) swapIndexOperands(e *ast.IndexExpr) {
	if !u.isComputed(e.X) || !u.isComputed(e.Index) {
		return
	}
	operand := u.info.Types[e.X]
	if !operand.IsValue() || u.info.Types[e].Addressable() || !indexedByValue(operand.Type) {
		return
	}
	// go/ssa asks for the type of the parentheses, and evaluates what is in them.
	disguised := &ast.ParenExpr{Lparen: e.X.Pos(), X: e.Index, Rparen: e.X.End() - 1}
	u.info.Types[disguised] = operand
	e.X, e.Index = disguised, e.X
}

// isComputed reports whether e is more than a constant or a path to a variable.
func (u *unit) isComputed(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return false
	case *ast.SelectorExpr:
		return u.isComputed(e.X)
	}
	return u.info.Types[e].Value == nil
}

// anyString is the constraint ~string.
var anyString = types.NewInterfaceType(nil, []types.Type{
	types.NewUnion([]*types.Term{types.NewTerm(true, types.Typ[types.String])}),
}).Complete()

func indexedByValue(typ types.Type) bool {
	_, isArray := typ.Underlying().(*types.Array)
	return isArray || types.Implements(typ, anyString)
}
