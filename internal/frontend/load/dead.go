package load

import (
	"go/ast"
	"go/constant"
	"go/token"
)

// What a constant rules out is dropped, as Go's compiler does. Libraries keep
// debugging code behind such constants, and it must not count as reached.

func (u *unit) dropDeadOperand(e *ast.BinaryExpr) {
	if e.Op != token.LAND && e.Op != token.LOR {
		return
	}
	if value := u.info.Types[e.X].Value; value != nil && settles(value, e.Op) {
		e.Y = e.X
	}
}

func (u *unit) dropDeadArm(s *ast.IfStmt) {
	switch cond := u.decided(s.Cond); {
	case cond == nil:
	case constant.BoolVal(u.info.Types[cond].Value):
		s.Cond, s.Else = cond, nil
	default:
		s.Cond, s.Body.List = cond, nil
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
