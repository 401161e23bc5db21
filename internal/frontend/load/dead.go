package load

import (
	"go/ast"
	"go/constant"
	"go/token"
)

// dropDeadBranches empties the arms of if statements that a constant rules out,
// as Go's compiler does. Libraries keep debugging code behind such constants,
// and it must not count as reached.
func (u *unit) dropDeadBranches() {
	for _, f := range u.files {
		ast.Inspect(f, func(n ast.Node) bool {
			if stmt, ok := n.(*ast.IfStmt); ok {
				switch cond := u.decided(stmt.Cond); {
				case cond == nil:
				case constant.BoolVal(u.info.Types[cond].Value):
					stmt.Cond, stmt.Else = cond, nil
				default:
					stmt.Cond, stmt.Body.List = cond, nil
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
		if first := u.decided(e.X); first != nil && constant.BoolVal(u.info.Types[first].Value) == (e.Op == token.LOR) {
			return first
		}
	}
	return nil
}
