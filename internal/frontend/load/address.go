package load

import (
	"go/ast"
	"go/token"
	"go/types"
)

// convertAddresses rewrites &*p as &*(*T)(p) where p's type has a name. go/ssa
// gives &*p the type of p, and an interface would then hold that type and not *T.
func (u *unit) convertAddresses() {
	for _, f := range u.files {
		ast.Inspect(f, func(n ast.Node) bool {
			address, ok := n.(*ast.UnaryExpr)
			if !ok || address.Op != token.AND {
				return true
			}
			star, ok := ast.Unparen(address.X).(*ast.StarExpr)
			value := u.info.Types[address]
			if !ok || value.Type == nil || types.Identical(u.info.TypeOf(star.X), value.Type) {
				return true
			}
			// Only go/types can make an entry that stands for a type. This one cannot fail.
			target, _ := types.Eval(u.fset, nil, token.NoPos, "int")
			target.Type = value.Type
			call := &ast.CallExpr{Fun: &ast.BadExpr{From: star.Star, To: star.Star}, Lparen: star.Star, Args: []ast.Expr{star.X}, Rparen: star.End() - 1}
			u.info.Types[call.Fun], u.info.Types[call], star.X = target, value, call
			return true
		})
	}
}
