package load

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
)

// A chain of else if nests as deep as it is long, and all its arms meet in one
// place. Either makes go/types and go/ssa quadratic. So a long chain is rewritten,
// before it is checked, as groups of plain if statements that meet group by group:
//
//	{
//		if a { ...; goto met1 }
//		if b { ...; goto met1 }
//		goto next1
//	met1:
//		for 0 != 0 {}
//		goto end
//	next1:
//		... the other groups, and the last else ...
//	end:
//	}
//
// The empty loop keeps go/ssa from merging met1 into end, and costs no code.

// groupSize is the number of arms in a group, and the longest chain that is left alone.
const groupSize = 64

// A flattener rewrites the chains of one package.
type flattener struct {
	files  []*ast.File
	labels int
	// panicIsBuiltin is set when first needed.
	panicIsBuiltin *bool
}

func (u *unit) flattenChains() {
	f := &flattener{files: u.files}
	for _, file := range u.files {
		ast.Inspect(file, f.visit)
	}
}

func (f *flattener) visit(n ast.Node) bool {
	head, ok := n.(*ast.IfStmt)
	if !ok {
		return true
	}
	var arms []*ast.IfStmt
	for arm := head; arm != nil; arm, _ = arm.Else.(*ast.IfStmt) {
		arms = append(arms, arm)
		for _, part := range []ast.Node{arm.Init, arm.Cond, arm.Body} {
			if part != nil {
				ast.Inspect(part, f.visit)
			}
		}
	}
	if last := arms[len(arms)-1].Else; last != nil {
		ast.Inspect(last, f.visit)
	}
	if len(arms) > groupSize {
		f.flatten(arms)
	}
	return false
}

// flatten rewrites a chain from its end. The first arm stays, as does any that declares what later ones use.
func (f *flattener) flatten(arms []*ast.IfStmt) {
	rest, upto := arms[len(arms)-1].Else, len(arms)
	ending, used := f.ending(rest), map[string]bool{}
	noteNames(used, rest)
	for i, arm := range slices.Backward(arms) {
		declared := declaredBy(arm.Init)
		if i == 0 || slices.ContainsFunc(declared, func(name string) bool { return used[name] }) {
			if run := arms[i+1 : upto]; len(run) >= groupSize && ending != unknown {
				arm.Else = f.sequence(run, rest, ending)
			}
			rest, upto = arm, i
		}
		ending = max(ending, f.ending(arm.Body))
		noteNames(used, arm.Cond, arm.Body)
		for _, name := range declared {
			delete(used, name)
		}
		if len(declared) == 0 {
			noteNames(used, arm.Init)
			continue
		}
		for _, e := range arm.Init.(*ast.AssignStmt).Rhs {
			noteNames(used, e)
		}
	}
}

func declaredBy(s ast.Stmt) (names []string) {
	if assign, ok := s.(*ast.AssignStmt); ok && assign.Tok == token.DEFINE {
		for _, e := range assign.Lhs {
			if id, ok := e.(*ast.Ident); ok && id.Name != "_" {
				names = append(names, id.Name)
			}
		}
	}
	return names
}

func noteNames(names map[string]bool, roots ...ast.Node) {
	for _, root := range roots {
		if root == nil {
			continue
		}
		for n := range ast.Preorder(root) {
			if id, ok := n.(*ast.Ident); ok {
				names[id.Name] = true
			}
		}
	}
}

// sequence returns the block that stands for some arms and the else after them, which may be nil.
func (f *flattener) sequence(arms []*ast.IfStmt, rest ast.Stmt, e ending) *ast.BlockStmt {
	block := &ast.BlockStmt{Lbrace: arms[0].Pos(), Rbrace: arms[0].End() - 1}
	add := func(list ...ast.Stmt) { block.List = append(block.List, list...) }
	end := f.label()
	for group := range slices.Chunk(arms, groupSize) {
		met, next := f.label(), f.label()
		for _, arm := range group {
			arm.Else = nil
			if e == continues {
				body := arm.Body
				arm.Body = &ast.BlockStmt{Lbrace: body.Lbrace, List: []ast.Stmt{body, met.jump(body.Rbrace)}, Rbrace: body.Rbrace}
			}
			add(arm)
		}
		if at := group[len(group)-1].Body.Rbrace; e == continues {
			zero := func() ast.Expr { return &ast.BasicLit{ValuePos: at, Kind: token.INT, Value: "0"} }
			loop := &ast.ForStmt{For: at, Cond: &ast.BinaryExpr{X: zero(), OpPos: at, Op: token.NEQ, Y: zero()}, Body: &ast.BlockStmt{Lbrace: at, Rbrace: at}}
			add(next.jump(at), met.place(at), loop, end.jump(at), next.place(at))
		}
	}
	if rest != nil {
		add(rest)
	}
	if e == continues {
		add(end.place(block.Rbrace))
	}
	return block
}

// A label is one that no source can spell.
type label string

func (f *flattener) label() label {
	f.labels++
	return label("else#" + strconv.Itoa(f.labels))
}

func (l label) jump(at token.Pos) ast.Stmt {
	return &ast.BranchStmt{TokPos: at, Tok: token.GOTO, Label: &ast.Ident{NamePos: at, Name: string(l)}}
}

func (l label) place(at token.Pos) ast.Stmt {
	return &ast.LabeledStmt{Label: &ast.Ident{NamePos: at, Name: string(l)}, Colon: at, Stmt: &ast.EmptyStmt{Semicolon: at, Implicit: true}}
}

// An ending says whether a statement is a terminating one, which the rewriting
// must not change. That of a statement with several arms is the greatest of theirs.
type ending int

const (
	terminates ending = iota
	unknown
	continues
)

func (f *flattener) ending(s ast.Stmt) ending {
	switch s := s.(type) {
	case *ast.ReturnStmt:
		return terminates
	case *ast.BranchStmt:
		if s.Tok == token.GOTO {
			return terminates
		}
	case *ast.ExprStmt:
		if isPanic(s.X) {
			return f.panicEnding()
		}
	case *ast.BlockStmt:
		for _, last := range slices.Backward(s.List) {
			if _, empty := last.(*ast.EmptyStmt); !empty {
				return f.ending(last)
			}
		}
	case *ast.LabeledStmt:
		return f.ending(s.Stmt)
	case *ast.IfStmt:
		return max(f.ending(s.Body), f.ending(s.Else))
	case *ast.ForStmt:
		if s.Cond == nil {
			return unknown
		}
	case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return unknown
	}
	return continues
}

func isPanic(e ast.Node) bool {
	if e, ok := e.(ast.Expr); ok {
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
			id, ok := ast.Unparen(call.Fun).(*ast.Ident)
			return ok && id.Name == "panic"
		}
	}
	return false
}

// panicEnding is the ending of a call of panic. The package cannot have declared that name if it only calls it.
func (f *flattener) panicEnding() ending {
	if f.panicIsBuiltin == nil {
		others := 0
		for _, file := range f.files {
			for n := range ast.Preorder(file) {
				if id, ok := n.(*ast.Ident); ok && id.Name == "panic" {
					others++
				} else if call, ok := n.(*ast.CallExpr); ok && isPanic(call) {
					others--
				}
			}
		}
		f.panicIsBuiltin = new(others == 0)
	}
	if *f.panicIsBuiltin {
		return terminates
	}
	return unknown
}
