package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

// A function is the state of the translation of one go/ssa function.
type function struct {
	*builder
	fn     *ssa.Function
	source *load.Package // nil for library code

	values map[ssa.Value][]ir.Reg // a tuple has several registers
	phis   map[*ssa.Phi]ir.Reg
	// fused holds the instructions that are translated as part of another.
	fused     map[ssa.Instruction]bool
	literals  map[ssa.Value]*literal
	unspilled map[ssa.Value]*unspilled // by address
	rest      []ssa.Instruction        // of the current block

	frame  ir.Reg // the list of deferred calls, if the function defers any
	finale label  // where it reads its results once they have run
	// opensDefers says that it writes its deferred calls out, and opened has those met so far.
	opensDefers bool
	opened      []openDefer

	state  ir.Reg // in an irreducible function, the target of a backward edge
	states map[*node]int64

	unsafeState
}

// A derivation names a function that is made once for each type.
type derivation struct {
	name   string
	typ    ir.TypeID
	pkg    ir.PkgID
	method types.Object
}

// funcID reaches a function.
func (t *translator) funcID(fn *ssa.Function) ir.FuncID {
	if id, ok := t.funcs[fn]; ok {
		return id
	}
	if id, ok := t.stub(fn); ok {
		t.funcs[fn] = id
		return id
	}
	pkg := declaringPackage(fn)
	defer func(old site) { t.blame = old }(t.blame)
	if t.isLibrary(pkg) && t.blame.symbol == "" && fn.Object() != nil && pkg != t.prog.Runtime.Types {
		t.blame.symbol = symbolPrefix(pkg) + funcName(fn)
	}
	t.checkNeeds(fn)
	build, err := t.prog.Builder(fn)
	if err != nil {
		t.refuse(err, t.isLibrary(pkg))
		t.funcs[fn] = t.declareFunc(fn, t.pkgID(pkg))
		t.refused = append(t.refused, t.funcs[fn])
		return t.funcs[fn]
	}
	id, prepared := t.declareFunc(fn, t.pkgID(pkg)), t.preparer.soon(fn, build)
	t.funcs[fn] = id
	t.later(func() {
		t.at = fn.Pos()
		built := prepared()
		t.funcs[built] = id
		t.translate(built, id)
	})
	return id
}

// callee reaches a function that this code names. The wrapper behind a method
// value or expression is part of the code that names it, so that access rules
// see which method that code takes.
func (b *builder) callee(fn *ssa.Function) ir.FuncID {
	t := b.t
	_, suffix, _ := strings.Cut(fn.Name(), "$")
	if suffix != "bound" && suffix != "thunk" {
		return t.funcID(fn)
	}
	key := derivation{name: suffix, typ: t.funcSignature(fn.Signature), pkg: b.pkg, method: fn.Object()}
	id, ok := t.derived[key]
	if !ok {
		id = t.define(fn, b.pkg)
		t.derived[key] = id
		t.aliases[id] = symbolPrefix(fn.Object().Pkg()) + funcName(fn)
	}
	return id
}

// define declares a function that has a body, and queues its translation.
func (t *translator) define(fn *ssa.Function, pkg ir.PkgID) ir.FuncID {
	id := t.declareFunc(fn, pkg)
	prepared := t.preparer.soon(fn, func() *ssa.Function { return fn })
	t.later(func() {
		t.at = fn.Pos()
		t.translate(prepared(), id)
	})
	return id
}

func (t *translator) declareFunc(fn *ssa.Function, pkg ir.PkgID) ir.FuncID {
	decl := ir.Func{Pkg: pkg, Name: funcName(fn), Sig: t.funcSignature(fn.Signature), Wrapper: t.isWrapper(fn)}
	if !decl.Wrapper {
		decl.Pos = t.position(fn.Pos())
	}
	if p := t.k.Packages[pkg]; p.Library && !p.Support && fn.Parent() == nil {
		for _, arg := range fn.TypeArgs() {
			decl.TypeArgs = append(decl.TypeArgs, t.typeID(arg))
		}
	}
	return t.declare(decl)
}

func (t *translator) isWrapper(fn *ssa.Function) bool {
	if fn.Syntax() == nil && fn.Object() != nil {
		return true
	}
	if obj := fn.Object(); obj != nil && t.isLibrary(obj.Pkg()) &&
		slices.ContainsFunc(t.prog.Directives(obj), func(d load.Directive) bool { return d.Name == "wrapper" }) {
		return true
	}
	// The runtime finds a deferring function on the stack, so that must show.
	pkg := declaringPackage(fn)
	return pkg != nil && t.prog.PackageOf(pkg) != nil && t.prog.PackageOf(pkg).Generated && fn.Recover == nil
}

// declaringPackage returns a function's package. A promoted method belongs to
// the package of the type that it is promoted to.
func declaringPackage(fn *ssa.Function) *types.Package {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if recv := fn.Signature.Recv(); recv != nil {
		typ := types.Unalias(recv.Type())
		if ptr, ok := typ.(*types.Pointer); ok {
			typ = types.Unalias(ptr.Elem())
		}
		switch typ := typ.(type) {
		case *types.Named:
			return typ.Obj().Pkg()
		case *types.Struct:
			return typ.Field(0).Pkg()
		}
	}
	if obj := fn.Object(); obj != nil {
		return obj.Pkg()
	}
	return fn.Pkg.Pkg
}

func (t *translator) translate(fn *ssa.Function, id ir.FuncID) {
	t.current, t.at = fn, fn.Pos()
	var captures []ir.TypeID
	for _, v := range fn.FreeVars {
		captures = append(captures, t.typeID(v.Type()))
	}
	f := &function{
		builder:  t.newBuilder(id, captures...),
		fn:       fn,
		values:   map[ssa.Value][]ir.Reg{},
		phis:     map[*ssa.Phi]ir.Reg{},
		fused:    map[ssa.Instruction]bool{},
		literals: map[ssa.Value]*literal{},
	}
	if pkg := declaringPackage(fn); (!t.isLibrary(pkg) || t.prog.InTestFile(fn.Pos())) && !t.k.Funcs[id].Wrapper {
		f.source = t.prog.PackageOf(pkg)
	}
	f.locate(fn.Pos())
	for i, v := range fn.FreeVars {
		f.define(v, f.captures[i])
	}
	for i, v := range fn.Params {
		f.define(v, f.params[i])
	}
	if t.k.Packages[f.pkg].Path != "reflect" {
		t.asked.note(fn)
	}
	f.startNumbering()
	if g := newGraph(fn); fn.Recover != nil {
		f.emitDeferring(g)
	} else {
		f.emitGraph(g)
	}
	f.finish()
}

// locate sets the position of the code that follows.
func (f *function) locate(pos token.Pos) {
	if !pos.IsValid() {
		return
	}
	f.t.at = pos
	if !f.t.k.Funcs[f.id].Wrapper {
		f.pos = f.t.position(pos)
	}
	if f.source != nil {
		f.t.blame = site{pkg: f.source, pos: pos}
	}
}

// locateBlock moves to a block's first position, for instructions that have none.
func (f *function) locateBlock(block *ssa.BasicBlock) {
	for _, instr := range block.Instrs {
		if _, isPhi := instr.(*ssa.Phi); !isPhi && instr.Pos().IsValid() {
			f.locate(instr.Pos())
			return
		}
	}
}

// locateEnd moves to the brace that closes the function.
func (f *function) locateEnd() {
	switch syntax := f.fn.Syntax().(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		f.locate(syntax.End() - 1)
	}
}

func (f *function) define(v ssa.Value, regs ...ir.Reg) {
	if _, isTuple := v.Type().(*types.Tuple); !isTuple && len(regs) == 1 {
		regs = []ir.Reg{f.as(regs[0], f.t.typeID(v.Type()))}
	}
	f.values[v] = regs
}

func (f *function) value(v ssa.Value) ir.Reg {
	switch v := v.(type) {
	case *ssa.Const:
		return f.valueAs(v, f.t.typeID(v.Type()))
	case *ssa.Function:
		return f.closure(f.callee(v))
	case *ssa.Global:
		return f.global(f.t.globalID(v.Object().(*types.Var)))
	case *ssa.MakeInterface:
		if boxesConstant(v) {
			return f.load(f.global(f.constantBox(v)))
		}
	}
	return f.values[v][0]
}

func (f *function) valueAs(v ssa.Value, typ ir.TypeID) ir.Reg {
	if c, ok := v.(*ssa.Const); ok {
		return f.materialize(f.t.constData(c.Value, typ), typ)
	}
	return f.as(f.value(v), typ)
}

func (f *function) valuesOf(vs []ssa.Value) []ir.Reg {
	regs := make([]ir.Reg, len(vs))
	for i, v := range vs {
		regs[i] = f.value(v)
	}
	return regs
}

// materialize puts a constant in a register.
func (b *builder) materialize(d ir.Data, typ ir.TypeID) ir.Reg {
	switch kind := b.t.k.Kind(typ); {
	case kind == ir.Bool || kind.IsInteger() || kind.IsFloat():
		return b.constant(typ, d.Bits)
	case d.Form == ir.FormText:
		return b.string(typ, d.Text)
	case d.Form == ir.FormElems:
		part := partType(kind)
		return b.op(ir.OpCompose, typ, b.materialize(d.Elems[0], part), b.materialize(d.Elems[1], part))
	}
	return b.zero(typ)
}
