package irtext

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

var predeclared = func() map[string]ir.TypeID {
	names := map[string]ir.TypeID{"byte": ir.TUint8, "rune": ir.TInt32}
	for id := ir.TBool; id < ir.FirstType; id++ {
		names[basicName(id)] = id
	}
	return names
}()

func basicName(id ir.TypeID) string {
	if id == ir.TOpaque {
		return "opaque"
	}
	return ir.Predeclared()[id].Kind.String()
}

// under is ir.Kernel.Under for a kernel that may be ill-formed.
func under(k *ir.Kernel, id ir.TypeID) ir.Type {
	t := entry(k.Types, uint64(id))
	if t.Named() {
		return entry(k.Types, uint64(t.Underlying))
	}
	return t
}

// entry returns table[i], or zero if there is none.
func entry[T any](table []T, i uint64) (v T) {
	if i < uint64(len(table)) {
		return table[i]
	}
	return v
}

// partType is ir.Type.Part for a kernel that may be ill-formed.
func partType(t *ir.Type, i int) ir.TypeID {
	if t.Kind == ir.Struct {
		return entry(t.Fields, uint64(i)).Type
	}
	return t.Part(i)
}

// typeKey is equal for unnamed types of one structure.
func typeKey(t *ir.Type) string {
	key := fmt.Sprint("type ", uint8(t.Kind), t.Elem, t.Key, t.Len, t.Dir, t.Rep, t.Params, t.Results, t.Variadic, t.Requires)
	for _, f := range t.Fields {
		key += fmt.Sprintf(" %q %d %d %q %t", f.Name, f.Pkg, f.Type, f.Tag, f.Embedded)
	}
	return key
}

func selectorKey(s ir.Selector) string { return fmt.Sprintf("selector %q %d %d", s.Name, s.Pkg, s.Sig) }

// reserve makes room for a type or a selector that gives its own number.
func (p *parser) reserve(d *decl) {
	d.id, d.slot = p.index()
	if !d.slot {
		return
	}
	if d.id > ir.MaxTypes || d.keyword == "type" && d.id < uint64(ir.FirstType) {
		p.failf("#%d cannot be declared", d.id)
	}
	for d.keyword == "type" && uint64(len(p.k.Types)) <= d.id {
		push(&p.k.Types, ir.Type{})
	}
	for d.keyword == "selector" && uint64(len(p.k.Selectors)) <= d.id {
		push(&p.k.Selectors, ir.Selector{})
	}
}

func (p *parser) typeName(d *decl) {
	d.named = p.peek().text != "=" && p.ahead(1).text != "="
	if !d.named {
		return
	}
	if !d.slot {
		d.id = uint64(push(&p.k.Types, ir.Type{}))
	}
	s := p.name("type")
	p.declare(s, d.id)
	p.k.Types[d.id] = ir.Type{Pkg: s.pkg, Name: s.name}
}

// unnamedType reads an alias, or the type in a numbered entry.
func (p *parser) unnamedType(d *decl) {
	switch {
	case d.named:
	case d.slot:
		p.expect("=")
		t, ok := p.structure()
		if !ok {
			p.failf("found %v, and expected an unnamed type", p.peek())
		}
		p.k.Types[d.id] = t
		p.intern(typeKey(&t), func() int { return int(d.id) })
	default:
		s := p.name("type")
		p.expect("=")
		p.declare(s, uint64(p.typ()))
	}
}

func (p *parser) namedType(d *decl) {
	if d.named {
		underlying := p.typ()
		p.k.Types[d.id].Underlying = underlying
	}
}

func (p *parser) namedKind(d *decl) {
	if d.named {
		p.k.Types[d.id].Kind = under(p.k, ir.TypeID(d.id)).Kind
	}
}

func (p *parser) typ() ir.TypeID {
	if t, ok := p.structure(); ok {
		return p.unnamed(t)
	}
	if id, ok := predeclared[p.peek().text]; ok {
		p.next()
		return id
	}
	return ir.TypeID(p.ref("type"))
}

func (p *parser) unnamed(t ir.Type) ir.TypeID {
	return ir.TypeID(p.intern(typeKey(&t), func() int { return push(&p.k.Types, t) }))
}

var chanWords = map[string]ir.ChanDir{"chan": ir.BothDir, "<-chan": ir.RecvDir, "chan<-": ir.SendDir}

// structure reads an unnamed type, if one is next.
func (p *parser) structure() (t ir.Type, ok bool) {
	rep := func() {
		if p.accept("(") {
			t.Rep = p.typ()
			p.expect(")")
		}
	}
	switch dir, isChan := chanWords[p.peek().text]; {
	case isChan:
		p.next()
		rep()
		t.Kind, t.Dir, t.Elem = ir.Chan, dir, p.typ()
	case p.accept("*"):
		t.Kind, t.Elem = ir.Pointer, p.typ()
	case p.accept("["):
		t.Kind = ir.Slice
		if !p.accept("]") {
			t.Kind, t.Len = ir.Array, p.integer()
			p.expect("]")
		}
		t.Elem = p.typ()
	case p.accept("map"):
		rep()
		p.expect("[")
		t.Kind, t.Key = ir.Map, p.typ()
		p.expect("]")
		t.Elem = p.typ()
	case p.accept("func"):
		t = p.signature(nil)
	case p.accept("any"):
		t.Kind = ir.Interface
	case p.accept("interface"):
		t.Kind = ir.Interface
		p.expect("{")
		p.each(";", "}", func() { t.Requires = append(t.Requires, p.selector()) })
		slices.Sort(t.Requires)
	case p.accept("struct"):
		t.Kind = ir.Struct
		p.expect("{")
		p.each(";", "}", func() { t.Fields = append(t.Fields, p.field()) })
	default:
		return t, false
	}
	return t, true
}

func (p *parser) field() ir.Field {
	embedded := p.accept("embed")
	s := p.name("member")
	f := ir.Field{Name: s.name, Pkg: s.pkg, Type: p.typ(), Embedded: embedded}
	if p.peek().kind == tokString {
		f.Tag = p.str()
	}
	return f
}

// signature reads parameters and results. If named is not nil, each parameter has a name, which it is given.
func (p *parser) signature(named func(name string, t ir.TypeID)) ir.Type {
	t := ir.Type{Kind: ir.Signature}
	p.expect("(")
	p.each(",", ")", func() {
		var name string
		if named != nil {
			name = p.take(tokName, "a parameter's name")
		}
		t.Variadic = p.accept("...")
		param := p.typ()
		if t.Variadic {
			param = p.unnamed(ir.Type{Kind: ir.Slice, Elem: param})
		} else {
			t.Variadic = p.accept("...")
		}
		t.Params = append(t.Params, param)
		if named != nil {
			named(name, param)
		}
	})
	switch next := p.peek(); {
	case p.accept("("):
		p.each(",", ")", func() { t.Results = append(t.Results, p.typ()) })
	case next.kind == tokName || next.kind == tokIndex || next.text == "*" || next.text == "[" || chanWords[next.text] != 0:
		t.Results = []ir.TypeID{p.typ()}
	}
	return t
}

func (p *parser) selectorSpec() ir.Selector {
	s := p.name("member")
	if p.accept(":") {
		return ir.Selector{Name: s.name, Pkg: s.pkg, Sig: p.typ()}
	}
	return ir.Selector{Name: s.name, Pkg: s.pkg, Sig: p.unnamed(p.signature(nil))}
}

// selector reads a number, a name and a signature, or a name that only one selector has.
func (p *parser) selector() ir.SelectorID {
	if id, ok := p.index(); ok {
		return ir.SelectorID(id)
	}
	if next := p.ahead(1).text; next == "(" || next == ":" {
		sel := p.selectorSpec()
		return ir.SelectorID(p.intern(selectorKey(sel), func() int { return push(&p.k.Selectors, sel) }))
	}
	s := p.name("member")
	named := func(sel ir.Selector) bool { return sel.Name == s.name && sel.Pkg == s.pkg }
	i := slices.IndexFunc(p.k.Selectors, named)
	if i < 0 || slices.ContainsFunc(p.k.Selectors[i+1:], named) {
		p.failf("method %s needs a signature or a number: no selector, or more than one, has that name", s.name)
	}
	return ir.SelectorID(i)
}

func (p *parser) selectorDecl(d *decl) {
	if !d.slot {
		p.selector()
		return
	}
	sel := p.selectorSpec()
	p.k.Selectors[d.id] = sel
	p.intern(selectorKey(sel), func() int { return int(d.id) })
}

func (p *parser) method(*decl) {
	p.expect("(")
	id := p.typ()
	p.expect(")")
	m := ir.Method{Selector: p.selector(), Func: ir.NoFunc}
	if p.accept("=") {
		m.Func = p.funcRef()
	}
	if uint64(id) >= uint64(len(p.k.Types)) {
		p.failf("type #%d is not declared", id)
	}
	t := &p.k.Types[id]
	t.Methods = append(t.Methods, m)
	slices.SortStableFunc(t.Methods, func(a, b ir.Method) int { return cmp.Compare(a.Selector, b.Selector) })
}
