package frontend

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// A methodTable finds the methods that can run: those of a type that is put in
// an interface, which are invoked through an interface that the type implements.
type methodTable struct {
	selectorIDs map[ir.Selector]ir.SelectorID
	selectors   []*types.Func              // by SelectorID
	byName      map[string][]ir.SelectorID // by types.Id

	boxed      []boxedType
	described  []boxedType // not boxed, but reflection can ask about them
	isBoxed    map[ir.TypeID]bool
	invoked    []invocation
	isInvoked  map[invocation]bool
	implements map[[2]ir.TypeID]bool
	bound      map[binding]ir.FuncID
}

type boxedType struct {
	id    ir.TypeID
	blame site
}

type invocation struct {
	iface ir.TypeID
	sel   ir.SelectorID
}

type binding struct {
	typ ir.TypeID
	sel ir.SelectorID
}

func newMethodTable() methodTable {
	return methodTable{
		selectorIDs: map[ir.Selector]ir.SelectorID{},
		byName:      map[string][]ir.SelectorID{},
		isBoxed:     map[ir.TypeID]bool{},
		isInvoked:   map[invocation]bool{},
		implements:  map[[2]ir.TypeID]bool{},
		bound:       map[binding]ir.FuncID{},
	}
}

func (t *translator) selectorID(m *types.Func) ir.SelectorID {
	sel := ir.Selector{Name: m.Name(), Pkg: t.qualifier(m), Sig: t.typeID(m.Signature())}
	id, ok := t.selectorIDs[sel]
	if !ok {
		id = ir.SelectorID(len(t.k.Selectors))
		t.selectorIDs[sel] = id
		t.k.Selectors = append(t.k.Selectors, sel)
		t.selectors = append(t.selectors, m)
		t.byName[m.Id()] = append(t.byName[m.Id()], id)
	}
	return id
}

// noteBoxed records that an interface may hold a value of type id.
func (t *translator) noteBoxed(id ir.TypeID) {
	if t.isBoxed[id] {
		return
	}
	t.isBoxed[id] = true
	typ := boxedType{id, t.blame}
	t.boxed = append(t.boxed, typ)
	for _, call := range t.invoked {
		t.connect(typ, call)
	}
}

// noteInvoked records a call of a method through an interface.
func (t *translator) noteInvoked(call invocation) {
	if t.isInvoked[call] {
		return
	}
	t.isInvoked[call] = true
	t.invoked = append(t.invoked, call)
	for _, typ := range t.boxed {
		t.connect(typ, call)
	}
}

// connect reaches the method that call would run on typ, if there is one.
func (t *translator) connect(typ boxedType, call invocation) {
	key := binding{typ.id, call.sel}
	if _, done := t.bound[key]; done {
		return
	}
	m := t.selectors[call.sel]
	var reach func() ir.FuncID
	if t.hasHidden(typ.id, m) {
		reach = func() ir.FuncID { return t.hiddenMethod(typ.id, call.sel) }
	} else if t.satisfies(typ.id, call.iface) {
		reach = func() ir.FuncID { return t.method(t.goTypes[typ.id], m.Pkg(), m.Name()) }
	} else {
		return
	}
	t.bound[key] = ir.NoFunc
	t.queue = append(t.queue, task{typ.blame, func() { t.bound[key] = reach() }})
}

func (t *translator) satisfies(typ, iface ir.TypeID) bool {
	key := [2]ir.TypeID{typ, iface}
	ok, known := t.implements[key]
	if !known {
		ok = types.Implements(t.goTypes[typ], t.goTypes[iface].Underlying().(*types.Interface))
		t.implements[key] = ok
	}
	return ok
}

// method reaches a method of a concrete type, promoted or not.
func (t *translator) method(recv types.Type, pkg *types.Package, name string) ir.FuncID {
	return t.funcID(t.prog.LookupMethod(recv, pkg, name))
}

// methodsOf lists the methods that a type has at run time. A generic method is
// not one: it satisfies no interface, and reflection does not see it.
func (t *translator) methodsOf(typ types.Type) []*types.Selection {
	return slices.DeleteFunc(slices.Collect(t.prog.SSA.MethodSets.MethodSet(typ).Methods()), func(m *types.Selection) bool {
		return m.Obj().(*types.Func).Signature().TypeParams() != nil
	})
}

// finishMethods gives each boxed type the methods that some interface asks for.
// Those that are never invoked have no code, and only answer type assertions.
func (t *translator) finishMethods() {
	var hidden []ir.SelectorID
	for sel, m := range t.selectors {
		if t.isHidden(m) {
			hidden = append(hidden, ir.SelectorID(sel))
		}
	}
	invoked := map[ir.SelectorID]bool{}
	for _, call := range t.invoked {
		invoked[call.sel] = true
	}
	for _, typ := range slices.Concat(t.boxed, t.described) {
		add := func(sel ir.SelectorID) {
			fn, ok := t.bound[binding{typ.id, sel}]
			if !ok && invoked[sel] && (t.isBoxed[typ.id] || t.k.Kind(typ.id) == ir.Pointer) { // see refTo
				fn = t.unreachableMethod(typ.id, sel)
			} else if !ok {
				fn = ir.NoFunc
			}
			def := &t.k.Types[typ.id]
			def.Methods = append(def.Methods, ir.Method{Selector: sel, Func: fn})
		}
		for _, m := range t.methodsOf(t.goTypes[typ.id]) {
			for _, sel := range t.byName[m.Obj().Id()] {
				if types.Identical(m.Type(), t.selectors[sel].Type()) {
					add(sel)
				}
			}
		}
		for _, sel := range hidden {
			if t.hasHidden(typ.id, t.selectors[sel]) {
				add(sel)
			}
		}
	}
	t.sortSelectors()
}

// unreachableMethod stands in for a method whose selector is invoked only
// through interfaces that the type does not implement. The verifier cannot tell
// that it never runs, and the real code might ask for a capability.
func (t *translator) unreachableMethod(typ ir.TypeID, sel ir.SelectorID) ir.FuncID {
	sig := t.k.Types[t.k.Selectors[sel].Sig]
	params := append([]ir.TypeID{typ}, sig.Params...)
	b := t.newWrapper(t.runtimePkg(), "unreachable", t.signature(params, sig.Results, sig.Variadic))
	b.do(ir.OpRaise)
	return b.finish()
}

// sortSelectors numbers the selectors again in Go's order of methods, which
// shows in the spelling of an interface and in the message of a failed assertion.
func (t *translator) sortSelectors() {
	k := t.k
	slices.SortStableFunc(k.Selectors, func(a, b ir.Selector) int {
		return cmp.Or(
			cmp.Compare(min(a.Pkg, 1), min(b.Pkg, 1)), // exported names come first
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(k.Packages[a.Pkg].Path, k.Packages[b.Pkg].Path))
	})
	renumber := make([]ir.SelectorID, len(k.Selectors))
	for id, sel := range k.Selectors {
		renumber[t.selectorIDs[sel]] = ir.SelectorID(id)
	}
	for _, typ := range k.Types {
		for i, sel := range typ.Requires {
			typ.Requires[i] = renumber[sel]
		}
		slices.Sort(typ.Requires)
		for i, m := range typ.Methods {
			typ.Methods[i].Selector = renumber[m.Selector]
		}
		slices.SortFunc(typ.Methods, func(a, b ir.Method) int { return cmp.Compare(a.Selector, b.Selector) })
	}
	for _, fn := range k.Funcs {
		for i, in := range fn.Code {
			if in.Op.Info().Aux == ir.AuxSelector {
				fn.Code[i].Aux = uint64(renumber[in.Aux])
			}
		}
	}
}
