package forgetest

import (
	"fmt"
	"math/rand/v2"

	"github.com/cordon/cordon/internal/ir"
)

// generateProgram returns a main package that prints hashes of what it computes.
// Its last function is long enough for the optimizer to split.
func generateProgram(seed uint64, functions int) []byte {
	p := &program{Rand: rand.New(rand.NewPCG(seed, 3))}
	p.WriteString(goPrelude)
	p.declareTypes()
	for i := range functions {
		f := variable{fmt.Sprint("f", i), p.ofKind(among(ir.Signature))}
		p.line("func %s%s", f.text, p.head(f.typ))
		if i < functions-1 {
			p.body(f.typ, 2+p.IntN(6), 3)
		} else {
			p.body(f.typ, 170, 2)
		}
		p.funcs = append(p.funcs, f)
	}
	p.line("func main() { for n = range 3 {")
	for _, f := range p.funcs {
		p.line("func() { defer catch(); steps = 0; r := %s(%s); println(%[1]q, sum, %[3]s) }()", f.text, p.expr(f.typ.key, 1), hash(f.typ.elem, "r"))
	}
	p.line("} }")
	return p.Bytes()
}

func (p *program) head(t *goType) string {
	return fmt.Sprintf("(arg %s) (result %s) {", t.key.name, t.elem.name)
}

// body follows a head.
func (p *program) body(t *goType, statements, depth int) {
	loops, outer := p.loops, p.scope
	// The new arg and result hide those of a function around this one.
	p.loops, p.scope = nil, nil
	for _, v := range outer {
		if v.text != "arg" && v.text != "result" {
			p.scope = append(p.scope, v)
		}
	}
	p.line("result = %s", p.place(t.elem))
	p.scope = append(p.scope, variable{"arg", t.key}, variable{"result", t.elem})
	if p.oneIn(2) {
		p.line("defer catch()")
	}
	p.line("tick()")
	p.block(statements, depth)
	p.line("return %s }", p.expr(t.elem, 2))
	p.loops, p.scope = loops, outer
}

func (p *program) block(statements, depth int, declared ...variable) {
	outer := len(p.scope)
	for _, v := range declared {
		p.bring(v)
	}
	for range statements {
		switch choice := p.IntN(10); {
		case choice < 3 && depth > 0:
			p.compound(depth - 1)
		case choice < 5:
			p.effect(depth)
		default:
			p.simple()
		}
	}
	for _, v := range p.scope[max(outer, len(p.scope)-3):] {
		p.line("see(%s)", hash(v.typ, v.text))
	}
	p.scope = p.scope[:outer]
}

func (p *program) bring(v variable) {
	p.line("_ = %s", v.text)
	p.scope = append(p.scope, v)
}

func (p *program) define(t *goType, value string) variable {
	v := variable{p.fresh("v"), t}
	p.line("var %s %s = %s", v.text, t.name, value)
	p.bring(v)
	return v
}

func (p *program) condition() string {
	if p.oneIn(2) {
		return fmt.Sprintf("sum>>%d&1 == 0", 8+p.IntN(40))
	}
	return p.expr(p.ofKind(among(ir.Bool)), 2)
}

func (p *program) simple() {
	switch v := p.anyPlace(); p.IntN(10) {
	case 0, 1:
		t := p.anyType()
		p.define(t, p.expr(t, 2))
	case 2:
		p.line("%s, %s = %[2]s, %[1]s", v.text, p.place(v.typ))
	case 3:
		t := p.ofKind(ir.Kind.IsInteger)
		p.line("%s %s= %s", p.place(t), pick(p.Rand, "+", "-", "*", "^"), p.expr(t, 3))
	case 4:
		t := p.ofKind(among(ir.Map))
		if m := p.place(t); p.oneIn(3) {
			p.line("delete(%s, %s)", m, p.expr(t.key, 1))
		} else {
			p.line("if len(%s) < 12 { %[1]s[%s] = %s }", m, p.expr(t.key, 1), p.expr(t.elem, 1))
		}
	case 5:
		t := p.ofKind(among(ir.Slice))
		if s := p.place(t); p.oneIn(2) {
			p.line("see(uint64(copy(%s, %s)))", s, p.expr(t, 1))
		} else { // in place, if there is room
			p.line("%s = append(%s[:1:len(%[2]s)], %s)", p.place(t), s, p.expr(t.elem, 1))
		}
	case 6, 7:
		p.line("see(%s)", hash(v.typ, v.text))
	default:
		p.line("%s = %s", v.text, p.expr(v.typ, 2))
	}
}

// effect writes a call, a jump or a fault.
func (p *program) effect(depth int) {
	t := p.ofKind(among(ir.Signature))
	switch choice := p.IntN(10); {
	case choice < 2 && len(p.funcs) > 0 && depth < 2:
		f := pick(p.Rand, p.funcs...)
		p.call(f.typ, f.text)
	case choice < 3:
		p.call(t, p.place(t))
	case choice < 4 && depth > 0:
		f := variable{p.fresh("v"), t}
		p.line("var %s %s = func%s", f.text, t.name, p.head(t))
		p.body(t, 1+p.IntN(3), depth-1)
		p.bring(f)
		p.call(t, f.text)
	case choice < 5:
		p.define(p.int(), fmt.Sprintf("%s.area(%d)", p.place(p.ofKind(among(ir.Interface, ir.Struct))), p.IntN(9)))
	case choice < 6:
		v := p.anyPlace()
		p.line("defer func(x %s) { see(%s)", v.typ.name, hash(v.typ, "x"))
		p.scoped()
		p.line("}(%s)", v.text)
	case choice < 8 && len(p.loops) > 0:
		p.line("if %s { %s %s }", p.condition(), pick(p.Rand, "break", "continue"), pick(p.Rand, p.loops...))
	case choice < 9 && p.oneIn(3):
		p.line("if sum>>20%%40 == 0 { %s }", pick(p.Rand, "return", "panic(n)", p.fault()))
	default:
		p.line("func() { defer catch(); %s; see(1) }()", p.fault())
	}
}

// scoped writes simple statements in a scope of their own.
func (p *program) scoped() {
	outer := len(p.scope)
	p.simple()
	p.simple()
	p.scope = p.scope[:outer]
}

func (p *program) call(t *goType, f string) {
	// The steps are given back, so that calls limit depth but a long function can reach its end.
	before := p.fresh("s")
	p.line("%s := steps", before)
	p.define(t.elem, fmt.Sprintf("%s(%s)", f, p.expr(t.key, 1)))
	p.line("steps = (steps + 3*%s) / 4", before)
}

// fault returns a statement that can panic in one way.
func (p *program) fault() string {
	slice, i := p.ofKind(among(ir.Slice)), "("+p.below(6)+" - 1)"
	s, held := p.place(slice), pick(p.Rand, p.shapes...)
	return pick(p.Rand,
		fmt.Sprintf("see(%s)", hash(slice.elem, s+"["+i+"]")),
		fmt.Sprintf("see(uint64(len(%s[:len(%[1]s):len(%[1]s)][1:%s])))", s, i),
		fmt.Sprintf("see(uint64(%s[%s]))", p.place(p.ofKind(among(ir.String))), i),
		fmt.Sprintf("see(uint64(%s %s %s))", p.place(p.int()), pick(p.Rand, "/", "%", "<<"), i),
		fmt.Sprintf("see(uint64(len(make(%s, %s))))", slice.name, i),
		fmt.Sprintf("see(uint64(%s.(*%s).f0))", p.place(p.ofKind(among(ir.Interface))), held.name),
		fmt.Sprintf("var q *%s; if %s { q = &%s }; q.f0++", held.name, p.condition(), p.place(held)),
		fmt.Sprintf("var m map[int]int; if %s { m[n] = 1 }", p.condition()),
		fmt.Sprintf("defer func() { panic(%s) }(); panic(\"first\")", p.place(p.int())),
	)
}

func (p *program) compound(depth int) {
	body := func(declared ...variable) { p.block(1+p.IntN(3), depth, declared...) }
	switch name := p.fresh("v"); p.IntN(7) {
	case 0:
		p.line("if %s {", p.condition())
		body()
		p.line("} else {")
		body()
	case 1:
		p.line("switch %s {", p.below(5))
		for _, value := range p.Perm(5)[:1+p.IntN(3)] {
			p.line("case %d:", value)
			if body(); p.oneIn(4) {
				p.line("fallthrough")
			}
		}
		p.line("default:")
	case 2:
		t := p.ofKind(among(ir.Map))
		p.line("if %s, ok := %s[%s]; ok {", name, p.place(t), p.place(t.key))
		body(variable{name, t.elem})
	case 3:
		t := p.anyType()
		p.line("switch %s := []any{%s, %s, nil}[%s].(type) {", name, p.place(t), p.anyPlace().text, p.below(3))
		if t.kind != ir.Interface {
			p.line("case %s:", t.name)
			body(variable{name, t})
		}
		p.line("case shape:")
		body(variable{name, p.ofKind(among(ir.Interface))})
	default:
		label, element := p.fresh("L"), variable{name, p.int()}
		head := pick(p.Rand, name+" := range 3", name+" := range upTo(2)", "i, "+name+" := 0, n; i < 3; i++")
		if p.oneIn(2) {
			t := p.ofKind(among(ir.Array, ir.Slice))
			element.typ, head = t.elem, fmt.Sprintf("_, %s := range %s", name, p.place(t))
		}
		p.line("%s: for %s {", label, head)
		p.loops = append(p.loops, label)
		body(element)
		p.loops = p.loops[:len(p.loops)-1]
		p.line("if sum>>30&7 == 0 { break %s }", label)
	}
	p.line("}")
}
