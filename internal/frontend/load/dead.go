package load

import (
	"go/ast"
	"go/constant"
	"go/token"
)

// dropDeadBranches empties the arms of if statements, and the operands of && and ||,
// that a constant rules out, as Go's compiler does. Libraries keep debugging code
// behind such constants, and it must not count as reached.
func (u *unit) dropDeadBranches() {
	for _, f := range u.files {
		ast.Inspect(f, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.BinaryExpr:
				if value := u.info.Types[n.X].Value; value != nil && settles(value, n.Op) {
					n.Y = n.X
				}
			case *ast.IfStmt:
				switch cond := u.decided(n.Cond); {
				case cond == nil:
				case constant.BoolVal(u.info.Types[cond].Value):
					n.Cond, n.Else = cond, nil
				default:
					n.Cond, n.Body.List = cond, nil
				}
			}
			return true
		})
	}
}

// decided returns the constant that settles cond before anything else in it runs, or nil.
func (u *unit) decided(cond ast.Expr) ast.Expr {
	if value := u.info.Types[cond].Value; value != nil && value.Kind() == constant.Bool {
		return cond
	}
	if e, ok := ast.Unparen(cond).(*ast.BinaryExpr); ok && (e.Op == token.LAND || e.Op == token.LOR) {
		if first := u.decided(e.X); first != nil && settles(u.info.Types[first].Value, e.Op) {
			return first
		}
	}
	return nil
}

// settles reports whether an operator never evaluates its right operand after a value.
func settles(left constant.Value, op token.Token) bool {
	return (op == token.LAND || op == token.LOR) && constant.BoolVal(left) == (op == token.LOR)
}
