package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/diag"
)

// Build returns fn with its body. The result may be a twin of fn, and is the
// function's identity from then on: Build gives it again for either of the two.
// The error says why fn cannot be in a kernel. Intrinsics and externs have no
// body, so look for their directives first.
func (p *Program) Build(fn *ssa.Function) (*ssa.Function, *diag.Error) {
	build, err := p.Builder(fn)
	if err != nil {
		return nil, err
	}
	return build(), nil
}

// Builder is [Program.Build] in two steps. Any goroutine may take the second, while the program is in use.
func (p *Program) Builder(fn *ssa.Function) (build func() *ssa.Function, err *diag.Error) {
	if build = p.built[fn]; build != nil {
		return build, nil
	}
	build = itself(fn)
	decl, ok := fn.Syntax().(*ast.FuncDecl)
	if !ok {
		return build, nil // a closure or a wrapper, which was built when it was made
	}
	pkg := p.byTypes[fn.Object().Pkg()]
	if r := pkg.unit.refuseFunc(decl); r != nil {
		return nil, p.refusal(pkg, qualifiedName(pkg, funcKey(decl)), r)
	}
	switch {
	case fn.Blocks != nil:
	case pkg.Library && !pkg.Generated || pkg.unit.damaged:
		build = sync.OnceValue(func() *ssa.Function { return p.buildAlone(pkg, decl, fn.Object().(*types.Func)) })
	default:
		p.buildPackage(pkg.SSA)
	}
	p.built[fn] = build
	return build, nil
}

func itself(fn *ssa.Function) func() *ssa.Function { return func() *ssa.Function { return fn } }

func (p *Program) createPackage(pkg *types.Package, files []*ast.File, info *types.Info, importable bool) *ssa.Package {
	p.creating.Lock()
	defer p.creating.Unlock()
	return p.SSA.CreatePackage(pkg, files, info, importable)
}

func (p *Program) buildPackage(pkg *ssa.Package) {
	p.creating.RLock()
	defer p.creating.RUnlock()
	pkg.Build()
}

// FuncValue is that of [ssa.Program].
func (p *Program) FuncValue(obj *types.Func) *ssa.Function {
	p.creating.RLock()
	defer p.creating.RUnlock()
	return p.SSA.FuncValue(obj)
}

// LookupMethod is that of [ssa.Program].
func (p *Program) LookupMethod(typ types.Type, pkg *types.Package, name string) *ssa.Function {
	p.creating.RLock()
	defer p.creating.RUnlock()
	return p.SSA.LookupMethod(typ, pkg, name)
}

// buildAlone builds one declaration of pkg. go/ssa builds only whole packages,
// and a kernel uses little of a library's, so the declaration is given a
// package to itself. What it refers to still resolves to the members of pkg.
func (p *Program) buildAlone(pkg *Package, decl *ast.FuncDecl, obj *types.Func) *ssa.Function {
	home := types.NewPackage(pkg.Path, pkg.Name)
	twin := types.NewFunc(obj.Pos(), home, obj.Name(), obj.Signature())
	file := &ast.File{Decls: []ast.Decl{decl}}
	info := &types.Info{
		Defs:         map[*ast.Ident]types.Object{decl.Name: twin},
		FileVersions: map[*ast.File]string{file: pkg.Info.FileVersions[pkg.unit.fileAt(obj.Pos())]},
	}
	alone := p.createPackage(home, []*ast.File{file}, info, false)
	fn := p.FuncValue(twin)
	// The function has been found through its home. From here on it is pkg's.
	*twin, fn.Pkg = *obj, pkg.SSA
	*info, file.Decls = *pkg.Info, nil
	p.buildPackage(alone)
	return fn
}

// InitFunc returns a function without parameters or results that runs just in.
// That of a variable is named init#0.
func (p *Program) InitFunc(in *Initializer) (*ssa.Function, *diag.Error) {
	pkg := p.byTypes[in.owner]
	if in.Expr == nil {
		return p.Build(pkg.SSA.Func("init#" + strconv.Itoa(in.number)))
	}
	if fn := p.inits[in]; fn != nil {
		return fn, nil
	}
	for _, v := range in.Vars {
		if err := p.CheckVar(v); err != nil {
			return nil, err
		}
	}
	pos := in.Expr.Pos()
	decl := &ast.FuncDecl{
		Name: &ast.Ident{NamePos: pos, Name: "init#0"},
		Type: &ast.FuncType{Func: pos, Params: &ast.FieldList{}},
		Body: &ast.BlockStmt{Lbrace: pos, Rbrace: in.Expr.End() - 1, List: []ast.Stmt{
			&ast.AssignStmt{Lhs: in.names, TokPos: pos, Tok: token.ASSIGN, Rhs: []ast.Expr{in.Expr}},
		}},
	}
	sig := types.NewSignatureType(nil, nil, nil, nil, nil, false)
	fn := p.buildAlone(pkg, decl, types.NewFunc(pos, pkg.Types, decl.Name.Name, sig))
	p.inits[in], p.built[fn] = fn, itself(fn)
	return fn, nil
}

// ValueFunc returns a function without parameters that evaluates e, a part of in's expression, as a value of type typ.
func (p *Program) ValueFunc(in *Initializer, e ast.Expr, typ types.Type) *ssa.Function {
	pkg, pos := p.byTypes[in.owner], e.Pos()
	decl := &ast.FuncDecl{
		Name: &ast.Ident{NamePos: pos, Name: "init#0"},
		Type: &ast.FuncType{Func: pos, Params: &ast.FieldList{}, Results: &ast.FieldList{List: []*ast.Field{{Type: &ast.BadExpr{From: pos, To: pos}}}}},
		Body: &ast.BlockStmt{Lbrace: pos, Rbrace: e.End() - 1, List: []ast.Stmt{&ast.ReturnStmt{Return: pos, Results: []ast.Expr{e}}}},
	}
	sig := types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(types.NewParam(pos, pkg.Types, "", typ)), false)
	fn := p.buildAlone(pkg, decl, types.NewFunc(pos, pkg.Types, decl.Name.Name, sig))
	p.built[fn] = itself(fn)
	return fn
}

// CheckVar says why the package variable v cannot be in a kernel, or returns nil.
func (p *Program) CheckVar(v *types.Var) *diag.Error {
	pkg := p.byTypes[v.Pkg()]
	if pkg == nil {
		return nil
	}
	if r := pkg.unit.refused[v.Pos()]; r != nil {
		return p.refusal(pkg, qualifiedName(pkg, v.Name()), r)
	}
	return nil
}

func qualifiedName(pkg *Package, name string) string {
	if pkg.Library {
		return pkg.Path + "." + name
	}
	return pkg.Name + "." + name
}

func (p *Program) refusal(pkg *Package, name string, r *refusal) *diag.Error {
	err := diag.Errorf(diag.BuildUnsupported, "%s %s", name, r.reason).At(p.Position(r.pos).String()).Fix("%s", r.remedy)
	if chain := p.Chain(pkg); len(chain) > 1 && !pkg.Library {
		err.Message += " (" + strings.Join(chain, " imports ") + ")"
	}
	return err
}
