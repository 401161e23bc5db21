package load

import (
	"go/ast"
	"go/token"
	"go/types"
)

// convertAddress rewrites &*p as &*(*T)(p) where p's type has a name. go/ssa
// gives &*p the type of p, and an interface would then hold that type and not *T.
func (u *unit) convertAddress(address *ast.UnaryExpr) {
	star, ok := ast.Unparen(address.X).(*ast.StarExpr)
	if !ok || address.Op != token.AND {
		return
	}
	value := u.info.Types[address]
	if value.Type == nil || types.Identical(u.info.TypeOf(star.X), value.Type) {
		return
	}
	// Only go/types can make an entry that stands for a type. This one cannot fail.
	target, _ := types.Eval(u.fset, nil, token.NoPos, "int")
	target.Type = value.Type
	call := &ast.CallExpr{Fun: &ast.BadExpr{From: star.Star, To: star.Star}, Lparen: star.Star, Args: []ast.Expr{star.X}, Rparen: star.End() - 1}
	u.info.Types[call.Fun], u.info.Types[call], star.X = target, value, call
}
