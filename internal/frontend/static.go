package frontend

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math/big"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// isDense reports whether static data should spell out the zeroes of an array that has only some of its elements.
func isDense(length int64, elems int) bool { return length <= 1<<12+4*int64(elems) }

// A recipe makes static data. Nothing is reached, and no global added, until it runs.
type recipe func() ir.Data

func zeroData() ir.Data { return ir.Data{} }

// An evaluator turns initializers into static data, so that tables cost no code.
type evaluator struct {
	t *translator
	initializer
	table *table // if not nil, what needs code becomes a hole in it
}

func (t *translator) recipeFor(in initializer) recipe {
	r, ok := t.recipes[in.Initializer]
	if !ok {
		r = t.findRecipe(in)
		t.recipes[in.Initializer] = r
	}
	return r
}

func (t *translator) findRecipe(in initializer) recipe {
	if in.Expr == nil || len(in.Vars) != 1 {
		return nil
	}
	return evaluator{t, in, nil}.assign(in.Expr, in.Vars[0].Type())
}

func (t *translator) isStatic(in initializer) bool { return t.recipeFor(in) != nil }

// staticData evaluates a static initializer once, so that copies share what it points to.
func (t *translator) staticData(in initializer) ir.Data {
	data, ok := t.statics[in.Initializer]
	if !ok {
		data = t.recipeFor(in)()
		t.statics[in.Initializer] = data
	}
	return data
}

// assign evaluates an expression for a place of type to. It returns nil if that needs code, but never in a table.
func (ev evaluator) assign(e ast.Expr, to types.Type) recipe {
	e = ast.Unparen(e)
	data := ev.convert(e, to)
	if data == nil && ev.table != nil {
		return ev.computed(e, to)
	}
	return data
}

func (ev evaluator) convert(e ast.Expr, to types.Type) recipe {
	tv := ev.pkg.Info.Types[e]
	switch {
	case tv.Type == nil:
		return nil
	case tv.IsNil():
		return zeroData
	case !types.IsInterface(to) || types.IsInterface(tv.Type):
		return ev.value(e, tv)
	}
	if lit, ok := e.(*ast.CompositeLit); ok && ev.table != nil && isMap(tv.Type) {
		return ev.mapLiteral(lit, tv.Type, to)
	}
	if _, isCall := e.(*ast.CallExpr); isCall || isAggregate(tv.Type) {
		ev.table = nil // no code can write to what is in a box
	}
	inner := ev.value(e, tv)
	if inner == nil {
		return nil
	}
	return func() ir.Data { return ev.t.boxData(ev.t.typeID(tv.Type), inner()) }
}

func isMap(typ types.Type) bool {
	_, ok := typ.Underlying().(*types.Map)
	return ok
}

func (t *translator) boxData(typ ir.TypeID, inner ir.Data) ir.Data {
	t.noteBoxed(typ)
	return ir.Data{Form: ir.FormBox, Bits: uint64(typ), Elems: []ir.Data{inner}}
}

func (ev evaluator) value(e ast.Expr, tv types.TypeAndValue) recipe {
	t := ev.t
	if tv.Value != nil {
		return func() ir.Data { return t.constData(tv.Value, t.typeID(tv.Type)) }
	}
	switch e := e.(type) {
	case *ast.CompositeLit:
		if ptr, ok := tv.Type.Underlying().(*types.Pointer); ok { // an element that omits its &T
			return ev.pointer(ev.literal(e, ptr.Elem()), ptr.Elem())
		}
		return ev.literal(e, tv.Type)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return ev.address(ast.Unparen(e.X))
		}
	case *ast.CallExpr:
		if ev.pkg.Info.Types[e.Fun].IsType() && !isOpaque(tv.Type) && !isOpaque(ev.pkg.Info.TypeOf(e.Args[0])) {
			return ev.conversion(e.Args[0], tv.Type)
		}
	case *ast.Ident, *ast.SelectorExpr:
		if v, ok := ev.object(e).(*types.Var); ok {
			return ev.copyOf(v)
		}
		if fn, ok := ev.object(e).(*types.Func); ok && fn.Signature().TypeParams().Len() == 0 {
			return func() ir.Data {
				ev.blame(e)
				return ir.Data{Form: ir.FormFunc, Bits: uint64(t.funcID(t.prog.FuncValue(fn)))}
			}
		}
	}
	return nil
}

// copyOf evaluates another name for one of the library's private tables, as
// unicode has hundreds of. Elsewhere, an earlier initializer might have changed v.
func (ev evaluator) copyOf(v *types.Var) recipe {
	setters := ev.t.setters[v]
	if _, isPointer := v.Type().(*types.Pointer); !isPointer || !ev.pkg.Library || v.Exported() ||
		len(setters) != 1 || !ev.t.isStatic(setters[0]) {
		return nil
	}
	return func() ir.Data { return ev.t.staticData(setters[0]) }
}

func (ev evaluator) blame(e ast.Expr) {
	if !ev.pkg.Library {
		ev.t.blame = site{pkg: ev.pkg, pos: e.Pos()}
	}
}

// object returns the package-level object that e names, or nil.
func (ev evaluator) object(e ast.Expr) types.Object {
	id, _ := e.(*ast.Ident)
	if sel, ok := e.(*ast.SelectorExpr); ok {
		id = sel.Sel
	}
	obj := ev.pkg.Info.Uses[id]
	if obj == nil || obj.Pkg() == nil || obj.Parent() != obj.Pkg().Scope() {
		return nil
	}
	return obj
}

func (ev evaluator) address(e ast.Expr) recipe {
	if lit, ok := e.(*ast.CompositeLit); ok {
		typ := ev.pkg.Info.TypeOf(lit)
		return ev.pointer(ev.literal(lit, typ), typ)
	}
	v, ok := ev.object(e).(*types.Var)
	if !ok {
		return nil
	}
	return func() ir.Data {
		ev.blame(e)
		return ir.Data{Form: ir.FormAddr, Bits: uint64(ev.t.globalID(v))}
	}
}

// pointer gives a value storage of its own.
func (ev evaluator) pointer(target recipe, typ types.Type) recipe {
	if target == nil {
		return nil
	}
	return func() ir.Data { return ev.store(ir.FormAddr, ev.t.typeID(typ), target()) }
}

func (ev evaluator) store(form ir.Form, typ ir.TypeID, init ir.Data) ir.Data {
	id := ev.t.addGlobal(ir.Global{Pkg: ev.t.pkgID(ev.pkg.Types), Type: typ, Init: init})
	if ev.table != nil {
		ev.table.globals = append(ev.table.globals, id)
	}
	return ir.Data{Form: form, Bits: uint64(id)}
}

func (ev evaluator) conversion(x ast.Expr, to types.Type) recipe {
	from := ev.pkg.Info.Types[x]
	if from.Type == nil {
		return nil
	}
	if from.IsNil() || types.IsInterface(to) || types.Identical(from.Type.Underlying(), to.Underlying()) {
		return ev.assign(x, to)
	}
	slice, ok := to.Underlying().(*types.Slice)
	if !ok || from.Value == nil || !types.Identical(slice.Elem().Underlying(), types.Typ[types.Byte]) {
		return nil
	}
	return func() ir.Data {
		text := constant.StringVal(from.Value)
		array := ev.t.arrayOf(ev.t.typeID(slice.Elem()), uint64(len(text)))
		return ev.store(ir.FormSlice, array, ir.Data{Form: ir.FormText, Text: text})
	}
}

func (ev evaluator) literal(lit *ast.CompositeLit, typ types.Type) recipe {
	t := ev.t
	switch {
	case isMap(typ) && ev.table != nil:
		return ev.mapLiteral(lit, typ, typ)
	case isMap(typ) || namesPromoted(lit, typ):
		return nil
	}
	parts := map[int64]recipe{}
	var indices []int64
	var next, length int64
	for _, e := range lit.Elts {
		var key ast.Expr
		if kv, ok := e.(*ast.KeyValueExpr); ok {
			key, e = kv.Key, kv.Value
		}
		var to types.Type
		switch under := typ.Underlying().(type) {
		case *types.Struct:
			if key != nil {
				next = int64(fieldIndex(under, key))
			}
			to = under.Field(int(next)).Type()
		case interface{ Elem() types.Type }:
			if key != nil {
				next, _ = constant.Int64Val(constant.ToInt(ev.pkg.Info.Types[key].Value))
			}
			to = under.Elem()
		}
		parts[next] = ev.assign(e, to)
		if parts[next] == nil {
			return nil
		}
		indices = append(indices, next)
		next++
		length = max(length, next)
	}
	if _, isStruct := typ.Underlying().(*types.Struct); !isStruct && !isDense(length, len(parts)) {
		return ev.sparse(lit, typ, length, indices, parts)
	}
	return func() ir.Data {
		elems := make([]ir.Data, length)
		for i := range elems {
			if part := parts[int64(i)]; part != nil {
				elems[i] = part()
			}
		}
		if slice, ok := typ.Underlying().(*types.Slice); ok {
			array := t.arrayOf(t.typeID(slice.Elem()), uint64(length))
			return ev.store(ir.FormSlice, array, t.aggregateData(array, elems))
		}
		return t.aggregateData(t.typeID(typ), elems)
	}
}

func fieldIndex(s *types.Struct, key ast.Expr) int {
	return slices.IndexFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return f.Name() == key.(*ast.Ident).Name })
}

// namesPromoted reports whether a literal sets a promoted field, which is left to code.
func namesPromoted(lit *ast.CompositeLit, typ types.Type) bool {
	s, ok := typ.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(lit.Elts, func(e ast.Expr) bool {
		kv, ok := e.(*ast.KeyValueExpr)
		return ok && fieldIndex(s, kv.Key) < 0
	})
}

// sparse evaluates an array or a slice that is not dense.
func (ev evaluator) sparse(lit *ast.CompositeLit, typ types.Type, length int64, indices []int64, parts map[int64]recipe) recipe {
	if ev.table == nil {
		return nil
	}
	slice, ok := typ.Underlying().(*types.Slice)
	if !ok {
		return ev.scatter(lit, typ.Underlying().(*types.Array), indices, parts)
	}
	array := types.NewArray(slice.Elem(), length)
	elems := ev.scatter(lit, array, indices, parts)
	return func() ir.Data { return ev.store(ir.FormSlice, ev.t.typeID(array), elems()) }
}

// aggregateData returns the shortest form of a struct or array.
func (t *translator) aggregateData(id ir.TypeID, elems []ir.Data) ir.Data {
	for i, field := range t.k.Under(id).Fields {
		if field.Name == "_" && i < len(elems) {
			elems[i] = ir.Data{}
		}
	}
	for len(elems) > 0 && elems[len(elems)-1].Form == ir.FormZero {
		elems = elems[:len(elems)-1]
	}
	if len(elems) == 0 {
		return ir.Data{}
	}
	if typ := t.k.Under(id); typ.Kind != ir.Array || t.k.Kind(typ.Elem) != ir.Uint8 ||
		slices.ContainsFunc(elems, func(d ir.Data) bool { return d.Form == formHole }) {
		return ir.Data{Form: ir.FormElems, Elems: elems}
	}
	text := make([]byte, len(elems))
	for i, elem := range elems {
		text[i] = byte(elem.Bits)
	}
	return ir.Data{Form: ir.FormText, Text: string(text)}
}

// constData gives a constant a type; nil is the zero value. In generic code
// go/ssa leaves conversions of constants undone, so the value may not fit.
func (t *translator) constData(v constant.Value, typ ir.TypeID) ir.Data {
	var bits uint64
	switch kind := t.k.Kind(typ); {
	case v == nil:
	case kind == ir.Bool:
		if constant.BoolVal(v) {
			bits = 1
		}
	case kind == ir.Opaque && constant.Sign(v) != 0: // go/ssa has folded a conversion from uintptr
		t.refuseForgery()
	case kind.IsInteger():
		bits = integerBits(v, kind)
	case kind == ir.Float32:
		f, _ := constant.Float32Val(constant.ToFloat(v))
		bits = floatBits(kind, float64(f)+0) // adding 0 turns -0, which no constant is, into 0
	case kind == ir.Float64:
		f, _ := constant.Float64Val(constant.ToFloat(v))
		bits = floatBits(kind, f+0)
	case kind.IsComplex():
		part := partType(kind)
		return ir.Data{Form: ir.FormElems, Elems: []ir.Data{
			t.constData(constant.Real(v), part), t.constData(constant.Imag(v), part),
		}}
	case kind == ir.String && v.Kind() != constant.String:
		r := int64(integerBits(v, ir.Int64))
		if r != int64(rune(r)) {
			r = -1
		}
		return ir.Data{Form: ir.FormText, Text: string(rune(r))}
	case kind == ir.String && constant.StringVal(v) != "":
		return ir.Data{Form: ir.FormText, Text: constant.StringVal(v)}
	}
	return bitsData(bits)
}

func bitsData(bits uint64) ir.Data {
	if bits == 0 {
		return ir.Data{}
	}
	return ir.Data{Form: ir.FormBits, Bits: bits}
}

// integerBits truncates a number to an integer kind, and extends it to 64 bits.
func integerBits(v constant.Value, kind ir.Kind) uint64 {
	var bits uint64
	switch n := constant.Val(constant.ToInt(v)).(type) {
	case int64:
		bits = uint64(n)
	case *big.Int:
		bits = n.Uint64()
	default:
		f, _ := constant.Float64Val(constant.ToFloat(v))
		bits = uint64(int64(f))
	}
	spare := 64 - kind.Bits()
	if kind.IsSigned() {
		return uint64(int64(bits) << spare >> spare)
	}
	return bits << spare >> spare
}
