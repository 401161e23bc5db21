package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A span is the source of a simple statement, or of an expression in the head of a compound one.
type span struct{ from, to token.Pos }

func (s span) holds(pos token.Pos) bool { return s.from <= pos && pos < s.to }

func spanOf(n ast.Node) span { return span{n.Pos(), n.End()} }

// An outline relates a function's instructions to its source.
type outline struct {
	spans       []span                   // in order
	statementOf map[ssa.Instruction]span // empty for the machinery of a loop or a switch
	// exprOf gives the widest expression that stands for a value: int(x) rather than x.
	exprOf map[ssa.Value]ast.Expr
	// appends lists the statements of the form x[k] = append(x[k], ...).
	appends []*ast.AssignStmt
	copied  map[ast.Expr]copyRule
}

// A copyRule says when an expression's place in the syntax has Go copy it to a temporary.
type copyRule int

const (
	unlessName copyRule = iota + 1
	always
)

func newOutline(fn *ssa.Function) *outline {
	o := &outline{statementOf: map[ssa.Instruction]span{}, exprOf: map[ssa.Value]ast.Expr{}, copied: map[ast.Expr]copyRule{}}
	o.findSpans(fn.Syntax())
	for _, block := range fn.Blocks {
		var statement span
		for _, instr := range block.Instrs {
			if pos := ownPosition(instr); pos.IsValid() && !statement.holds(pos) {
				statement = o.spanAt(pos)
			}
			o.statementOf[instr] = statement
			if mark, ok := instr.(*ssa.DebugRef); ok && !mark.IsAddr {
				o.noteExpr(mark.X, mark.Expr)
			}
		}
	}
	o.copyEntryOperands(fn)
	return o
}

// ownPosition returns a position in the statement that instr is part of, if it has one.
func ownPosition(instr ssa.Instruction) token.Pos {
	switch instr := instr.(type) {
	case *ssa.Store:
		return token.NoPos // that of a variadic argument is where the value was computed
	case *ssa.Phi:
		if !isLogical(instr) {
			return token.NoPos
		}
	}
	return instr.Pos()
}

// findSpans lists the spans of a function's own code.
func (o *outline) findSpans(syntax ast.Node) {
	sends := map[ast.Node]bool{}
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FieldList:
			return false
		case *ast.CommClause:
			// A select is done with a channel before it starts on the value to send.
			_, sends[n.Comm] = n.Comm.(*ast.SendStmt)
		case ast.Expr, *ast.AssignStmt, *ast.ReturnStmt, *ast.SendStmt, *ast.ValueSpec:
			if n != syntax && !sends[n] {
				o.spans = append(o.spans, spanOf(n))
				o.findCopied(n)
				return false
			}
		}
		return true
	})
	slices.SortFunc(o.spans, func(a, b span) int { return int(a.from - b.from) })
}

// spanAt returns the span that holds pos, or an empty one.
func (o *outline) spanAt(pos token.Pos) span {
	i, _ := slices.BinarySearchFunc(o.spans, pos, func(s span, pos token.Pos) int { return int(s.from - pos - 1) })
	if i > 0 && o.spans[i-1].holds(pos) {
		return o.spans[i-1]
	}
	return span{}
}

func (o *outline) noteExpr(v ssa.Value, e ast.Expr) {
	if inner := o.exprOf[v]; inner == nil || spanOf(e).holds(inner.Pos()) {
		o.exprOf[v] = e
	}
}

// findCopied finds the expressions of one span that are copied.
func (o *outline) findCopied(root ast.Node) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.SliceExpr:
			o.copyUnlessNames(n.Low, n.High, n.Max)
		case *ast.CallExpr:
			if name, ok := ast.Unparen(n.Fun).(*ast.Ident); ok && name.Name == "new" && len(n.Args) == 1 {
				o.copied[ast.Unparen(n.Args[0])] = always
			}
		case *ast.AssignStmt:
			if appendsToElement(n) {
				o.appends = append(o.appends, n)
			}
		}
		return true
	})
}

func (o *outline) copyUnlessNames(operands ...ast.Expr) {
	for _, e := range operands {
		if e != nil {
			o.copied[ast.Unparen(e)] = unlessName
		}
	}
}

// copies reports whether Go evaluates a marked expression in its turn, whatever its type.
func (o *outline) copies(mark *ssa.DebugRef) bool {
	_, isName := mark.Expr.(*ast.Ident)
	rule := o.copied[mark.Expr]
	return rule == always || rule == unlessName && !isName && !isQualifiedVariable(mark)
}

func isQualifiedVariable(mark *ssa.DebugRef) bool {
	_, isSelector := mark.Expr.(*ast.SelectorExpr)
	_, isGlobal := loadedFrom(mark.X).(*ssa.Global)
	return isSelector && isGlobal
}

// loadedFrom returns the address that v was read from, or nil.
func loadedFrom(v ssa.Value) ssa.Value {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		return load.X
	}
	return nil
}

func appendsToElement(assign *ast.AssignStmt) bool {
	target, isIndex := ast.Unparen(assign.Lhs[0]).(*ast.IndexExpr)
	call, isCall := ast.Unparen(assign.Rhs[0]).(*ast.CallExpr)
	if len(assign.Lhs) != 1 || !isIndex || !isCall || len(call.Args) == 0 || types.ExprString(call.Fun) != "append" {
		return false
	}
	for n := range ast.Preorder(target) {
		if _, ok := n.(*ast.CallExpr); ok {
			return false // the two may differ
		}
	}
	return types.ExprString(target) == types.ExprString(ast.Unparen(call.Args[0]))
}

// copyEntryOperands copies m and k, on both sides, for each m[k] = append(m[k], ...)
// on a map. Go finds the entry once.
func (o *outline) copyEntryOperands(fn *ssa.Function) {
	if len(o.appends) == 0 {
		return
	}
	updates := map[token.Pos]*types.Map{}
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if update, ok := instr.(*ssa.MapUpdate); ok {
				updates[update.Pos()] = update.Map.Type().Underlying().(*types.Map)
			}
		}
	}
	for _, assign := range o.appends {
		target := ast.Unparen(assign.Lhs[0]).(*ast.IndexExpr)
		source := ast.Unparen(ast.Unparen(assign.Rhs[0]).(*ast.CallExpr).Args[0]).(*ast.IndexExpr)
		m := updates[target.Lbrack]
		if m == nil {
			continue
		}
		o.copyUnlessNames(target.X, target.Index, source.X, source.Index)
		if convertsKeys(m) {
			o.copied[ast.Unparen(target.Index)], o.copied[ast.Unparen(source.Index)] = always, always
		}
	}
}
