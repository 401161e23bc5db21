package frontend

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

// An offerTable holds the methods that reflection can call, as a template does.
//
// It has every exported method that plugin code declares and may ask for. One of the library's is
// offered if plugin code can hand its type to reflection, the access rules allow it
// and it can be built. It is then called from a wrapper that counts as plugin code,
// so a host checks it against its own rules like any other call. The others are
// still listed, and package reflect panics if one is called.
type offerTable struct {
	allowed *rules.Set
	asked   askedMethods
	// shown holds the types that plugin code converts to interfaces.
	shown    []boxedType
	isShown  map[ir.TypeID]bool
	offers   map[ir.TypeID][]offer
	judged   map[offerKey]bool
	sound    map[*ssa.Function]bool // it, and all that it names, can be built
	pure     map[*ssa.Function]bool // and none of that is an extern
	harmless map[offerKey]bool
	finders  []*builder // of the hidden methods that look in offers
}

// An offer is a method as a function of its receiver, and as one that has captured it.
type offer struct {
	name              string
	expression, value ir.FuncID
	// express makes the expression, which is NoFunc until some code may want it.
	express func() ir.FuncID
}

type offerKey struct {
	typ, via ir.TypeID
	name     string
}

func newOfferTable(allowed *rules.Set) offerTable {
	return offerTable{
		allowed: allowed, isShown: map[ir.TypeID]bool{}, offers: map[ir.TypeID][]offer{},
		judged: map[offerKey]bool{}, sound: map[*ssa.Function]bool{},
		pure: map[*ssa.Function]bool{}, harmless: map[offerKey]bool{},
	}
}

// noteShown records that this code converts a value of type id to an interface.
func (b *builder) noteShown(id ir.TypeID) {
	if t := b.t; !t.k.Packages[b.pkg].Library && !t.isShown[id] {
		t.isShown[id] = true
		t.shown = append(t.shown, boxedType{id, t.blame})
	}
}

// An offerWalk visits the types whose values a template can get to from the plugin's.
type offerWalk struct {
	t        *translator
	seen     map[ir.TypeID]bool
	imported map[*types.Package]bool // by plugin code
}

// offerMethods makes the offers for the types that are boxed so far.
func (t *translator) offerMethods() {
	w := offerWalk{t, map[ir.TypeID]bool{}, map[*types.Package]bool{}}
	for _, pkg := range t.prog.Packages {
		for _, dep := range pkg.Imports {
			if !pkg.Library && dep.Path != "reflect" {
				w.imported[dep.Types] = true
			}
		}
	}
	roots := slices.Clone(t.shown)
	for _, typ := range t.boxed {
		// The library too puts values in interfaces for the plugin, such as a json.Number.
		name := ownerOf(t.goTypes[typ.id])
		if name != nil && (t.isPluginCode(name) || name.Exported() && w.imported[name.Pkg()] && !types.IsInterface(name.Type())) {
			roots = append(roots, typ)
		}
	}
	for _, root := range roots {
		t.blame = root.blame
		w.visit(t.goTypes[root.id])
	}
	for _, typ := range t.boxed {
		for i, o := range t.offers[typ.id] {
			if o.expression == ir.NoFunc && t.asked.expressions.has(o.name) {
				t.blame = typ.blame
				t.offers[typ.id][i].expression = o.express()
			}
		}
	}
}

// ownerOf returns the name of typ or of what it points to, or nil.
func ownerOf(typ types.Type) *types.TypeName {
	if pointer, ok := types.Unalias(typ).(*types.Pointer); ok {
		typ = pointer.Elem()
	}
	if named, ok := types.Unalias(typ).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

func (t *translator) isPluginCode(obj types.Object) bool {
	return !t.isLibrary(obj.Pkg()) || t.prog.InTestFile(obj.Pos())
}

func (w offerWalk) visit(typ types.Type) {
	t := w.t
	id := t.typeID(typ)
	if w.seen[id] || t.isInert(typ) {
		return
	}
	w.seen[id] = true
	if types.IsInterface(typ) {
		w.visitHeld(id)
		return
	}
	if pointer := types.NewPointer(typ); len(t.methodsOf(pointer)) > 0 {
		w.visit(pointer)
	}
	for _, m := range t.methodsOf(typ) {
		if m.Obj().Exported() && t.isBoxed[id] && t.offer(id, id, m) {
			w.visit(m.Type())
		}
	}
	switch under := typ.Underlying().(type) {
	case *types.Struct:
		for f := range under.Fields() {
			if f.Exported() || f.Embedded() || t.isPluginCode(f) {
				w.visit(f.Type())
			}
		}
	case *types.Signature:
		for result := range under.Results().Variables() {
			w.visit(result.Type())
		}
		for param := range under.Params().Variables() {
			if callback, ok := param.Type().Underlying().(*types.Signature); ok {
				w.visitYielded(callback)
			}
		}
	case *types.Map:
		w.visit(under.Key())
		w.visit(under.Elem())
	case interface{ Elem() types.Type }:
		w.visit(under.Elem())
	}
}

// visitYielded visits what a function hands to a callback.
func (w offerWalk) visitYielded(callback *types.Signature) {
	for param := range callback.Params().Variables() {
		w.visit(param.Type())
	}
}

// visitHeld visits the library's types that an interface with methods may hold. One that
// the plugin does not name offers the interface's methods, and, if the plugin may have it
// from a package that it imports, those others that only compute.
func (w offerWalk) visitHeld(iface ir.TypeID) {
	t := w.t
	methods := t.methodsOf(t.goTypes[iface])
	if len(methods) == 0 {
		return
	}
	for _, held := range t.boxed {
		name := ownerOf(t.goTypes[held.id])
		if name == nil || t.isPluginCode(name) || !t.satisfies(held.id, iface) {
			continue
		}
		if name.Exported() && w.imported[name.Pkg()] && t.allowsType(t.goTypes[held.id]) {
			w.visit(t.goTypes[held.id])
			continue
		}
		for _, m := range methods {
			if m.Obj().Exported() && t.offer(held.id, iface, m) {
				w.visit(m.Type())
			}
		}
		if pkg := name.Pkg(); pkg == nil || !w.imported[pkg] && !strings.Contains(pkg.Path(), "internal/") {
			continue // it is probably the library's own business, as a template's nodes are
		}
		for _, m := range t.methodsOf(t.goTypes[held.id]) {
			required := slices.ContainsFunc(methods, func(r *types.Selection) bool { return r.Obj().Id() == m.Obj().Id() })
			if !required && m.Obj().Exported() && t.isHarmless(held.id, m) && t.offer(held.id, held.id, m) {
				w.visit(m.Type())
			}
		}
	}
}

// isHarmless reports whether offering a method would add no capability, and get round no denial of an interface's method.
func (t *translator) isHarmless(id ir.TypeID, m *types.Selection) bool {
	name := m.Obj().Name()
	key := offerKey{id, id, name}
	harmless, known := t.harmless[key]
	if known {
		return harmless
	}
	harmless = t.allowsMethod(t.goTypes[id], m) && t.onlyComputes(t.prog.LookupMethod(t.goTypes[id], m.Obj().Pkg(), name))
	for other := ir.FirstType; harmless && int(other) < len(t.k.Types); other++ {
		if t.k.Types[other].Named() && t.k.Kind(other) == ir.Interface {
			symbol := t.typeSymbol(t.goTypes[other])
			harmless = symbol == "" || !t.allowed.Denies(symbol+"."+name) || !t.satisfies(id, other)
		}
	}
	t.harmless[key] = harmless
	return harmless
}

// offer offers a method of via, which is id or an interface that id implements, if it may.
func (t *translator) offer(id, via ir.TypeID, m *types.Selection) bool {
	name := m.Obj().Name()
	key := offerKey{id, via, name}
	if slices.ContainsFunc(t.offers[id], func(o offer) bool { return o.name == name }) {
		return true
	} else if t.judged[key] || !t.asked.has(name) {
		return false
	}
	t.judged[key] = true
	typ, sig := t.goTypes[id], m.Type().(*types.Signature)
	target := t.prog.LookupMethod(typ, m.Obj().Pkg(), name)
	own := id == via && t.isPluginCode(m.Obj())
	if !own && (!t.allowsMethod(typ, m) || !t.canBuild(target)) {
		return false
	}
	t.noteBoxed(t.typeID(sig))

	var fn ir.FuncID
	if own {
		fn = t.funcID(target)
	} else {
		fn = t.checkedCall(via, m, target)
	}
	forward := func(b *builder) ir.FuncID {
		args := slices.Concat(b.captures, b.params)
		if id != via {
			args[0] = b.op(ir.OpBox, via, args[0])
		}
		b.ret(b.call(fn, args...)...)
		return b.finish()
	}
	o := offer{name: name, expression: ir.NoFunc}
	o.value = forward(t.newWrapper(t.runtimePkg(), "value."+name, t.typeID(sig), id))
	t.aliases[o.value] = "reflect.methodValueCall"
	o.express = func() ir.FuncID {
		params := slices.AppendSeq([]*types.Var{types.NewParam(0, nil, "", typ)}, sig.Params().Variables())
		expressionType := t.typeID(types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), sig.Results(), sig.Variadic()))
		t.noteBoxed(expressionType)
		if id == via {
			return fn
		}
		return forward(t.newWrapper(t.runtimePkg(), "value."+name, expressionType))
	}
	t.offers[id] = append(t.offers[id], o)
	return true
}

// checkedCall returns a function of the plugin's that calls a method of recv. That is target, unless recv is an interface.
func (t *translator) checkedCall(recv ir.TypeID, m *types.Selection, target *ssa.Function) ir.FuncID {
	key := derivation{name: "reflected", typ: recv, method: m.Obj()}
	if id, ok := t.derived[key]; ok {
		return id
	}
	sig := t.k.Types[t.typeID(m.Type())]
	params := append([]ir.TypeID{recv}, sig.Params...)
	b := t.newWrapper(t.pkgID(t.prog.Main.Types), "(reflection)", t.signature(params, sig.Results, sig.Variadic))
	b.pos, t.derived[key] = t.position(t.blame.pos), b.id
	t.aliases[b.id] = symbolPrefix(declaringPackage(target)) + funcName(target)
	switch {
	case t.k.Kind(recv) == ir.Interface:
		sel := t.selectorID(m.Obj().(*types.Func))
		t.noteInvoked(invocation{recv, sel})
		b.ret(b.emit(ir.OpInvoke, uint64(sel), sig.Results, b.params...)...)
	case len(m.Index()) > 1:
		// The way to a promoted method is plugin code too, so that the rules see where it ends.
		b.ret(b.call(t.define(target, b.pkg), b.params...)...)
	default:
		b.ret(b.call(t.funcID(target), b.params...)...)
	}
	return b.finish()
}

// allowsMethod reports whether the rules let plugin code call m, on a value of type held.
func (t *translator) allowsMethod(held types.Type, m *types.Selection) bool {
	name := m.Obj().Name()
	declaring := m.Obj().(*types.Func).Signature().Recv().Type()
	if symbol := t.typeSymbol(held); symbol != "" && t.allowed.Denies(symbol+"."+name) {
		return false
	}
	for _, owner := range []types.Type{m.Recv(), declaring} {
		if symbol := t.typeSymbol(owner); symbol != "" && !t.allowed.Allows(symbol+"."+name) {
			return false
		}
	}
	return t.allowsPath(m) && t.allowsType(m.Type())
}

// allowsPath reports whether the rules allow m's receiver, and the embedded fields that lead from it to m.
func (t *translator) allowsPath(m *types.Selection) bool {
	typ := m.Recv()
	for _, i := range m.Index()[:len(m.Index())-1] {
		under := typ.Underlying()
		if pointer, ok := under.(*types.Pointer); ok {
			under = pointer.Elem().Underlying()
		}
		field := under.(*types.Struct).Field(i)
		if symbol := t.typeSymbol(typ); !t.allowsType(typ) || symbol != "" && !t.allowed.Allows(symbol+"."+field.Name()) {
			return false
		}
		typ = field.Type()
	}
	return t.allowsType(typ)
}

// typeSymbol returns the name by which rules know typ or what it points to, or "" if they do not govern it.
func (t *translator) typeSymbol(typ types.Type) string {
	name := ownerOf(typ)
	if name == nil || name.Pkg() == nil {
		return ""
	}
	if pkg := t.k.Packages[t.pkgID(name.Pkg())]; pkg.Library && !pkg.Support {
		return pkg.Path + "." + name.Name()
	}
	return ""
}

// allowsType reports whether the rules allow the library's types that typ is spelled with.
func (t *translator) allowsType(typ types.Type) bool {
	allowsAll := func(vars []*types.Var) bool {
		return !slices.ContainsFunc(vars, func(v *types.Var) bool { return !t.allowsType(v.Type()) })
	}
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		for arg := range typ.TypeArgs().Types() {
			if !t.allowsType(arg) {
				return false
			}
		}
		symbol := t.typeSymbol(typ)
		return symbol == "" || t.allowed.Allows(symbol)
	case *types.Signature:
		return allowsAll(slices.Collect(typ.Params().Variables())) && allowsAll(slices.Collect(typ.Results().Variables()))
	case *types.Struct:
		return allowsAll(slices.Collect(typ.Fields()))
	case *types.Map:
		return t.allowsType(typ.Key()) && t.allowsType(typ.Elem())
	case interface{ Elem() types.Type }:
		return t.allowsType(typ.Elem())
	}
	return true
}

// findMethod starts on the hidden method that looks up an offer. finishOffers writes it, once all are known.
func (t *translator) findMethod(b *builder) ir.FuncID {
	t.finders = append(t.finders, b)
	return b.id
}

// finishOffers has each finder return the method expression and the method value of a name.
func (t *translator) finishOffers() {
	for _, b := range t.finders {
		recv, name, none := b.params[0], b.params[1], b.zero(t.anyType())
		for _, o := range t.offers[b.typeOf(recv)] {
			b.when(b.test(ir.OpEq, name, b.text(o.name)), func() {
				expression := none
				if o.expression != ir.NoFunc {
					expression = b.op(ir.OpBox, t.anyType(), b.closure(o.expression))
				}
				b.ret(expression, b.op(ir.OpBox, t.anyType(), b.closure(o.value, recv)))
			})
		}
		b.ret(none, none)
		b.finish()
	}
}
