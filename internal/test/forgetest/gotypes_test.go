package forgetest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

// A generated program has one meaning in Go's specification. Its expressions
// have no effects and cannot panic, since the order of those is open. So every
// pointer, map and function is set, and every slice has an element. Calls and
// faults are statements of their own, and nothing sees a capacity or a map's order.

// A goType is a type of a generated program. Each has a global variable and a hash function.
type goType struct {
	kind      ir.Kind
	name      string
	number    int
	elem, key *goType // a function takes a key and returns an elem
	fields    []*goType
	length    int
	// plain says that it is comparable, and holds no float.
	plain bool
}

type variable struct {
	text string
	typ  *goType
}

// A program is Go source that is being generated.
type program struct {
	*rand.Rand
	bytes.Buffer
	types  []*goType
	shapes []*goType // those that implement the interface
	scope  []variable
	funcs  []variable
	loops  []string // the labels of the loops around
	names  int
}

const goPrelude = `package main

var sum uint64
var steps, n int

type shape interface{ area(int) int }

func see(x uint64) { sum = (sum^x)*1099511628211 + 1 }

func tick() {
	if steps++; steps > 400 {
		panic("tired")
	}
}

func catch() {
	switch r := recover().(type) {
	case error:
		println(r.Error(), sum)
	case string:
		println(r, sum)
	case int:
		see(uint64(r))
	}
}

func clip(s string) string { return s[max(len(s)-40, 0):] }

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}
`

func (p *program) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }
func (p *program) oneIn(n int) bool                { return p.IntN(n) == 0 }
func (p *program) int() *goType                    { return p.types[0] }

func (p *program) fresh(prefix string) string {
	p.names++
	return fmt.Sprint(prefix, p.names)
}

func (p *program) anyType() *goType {
	return p.types[max(p.IntN(len(p.types)), p.IntN(len(p.types)))]
}

func (p *program) typeWhere(ok func(*goType) bool) *goType {
	return pick(p.Rand, slices.DeleteFunc(slices.Clone(p.types), func(t *goType) bool { return !ok(t) })...)
}

func (p *program) ofKind(ok func(ir.Kind) bool) *goType {
	return p.typeWhere(func(t *goType) bool { return ok(t.kind) })
}

func (p *program) declareTypes() {
	for _, k := range []ir.Kind{ir.Int, ir.Int8, ir.Uint16, ir.Int32, ir.Uint32, ir.Uint64, ir.Float64, ir.String, ir.Bool} {
		p.declare(&goType{kind: k, name: k.String(), plain: k != ir.Float64})
	}
	kinds := []ir.Kind{ir.Struct, ir.Struct, ir.Array, ir.Slice, ir.Map, ir.Pointer, ir.Signature}
	for round := range 3 {
		for _, i := range p.Perm(len(kinds)) {
			p.declare(p.composite(kinds[i]))
		}
		if round == 0 {
			p.declare(&goType{kind: ir.Interface, name: "shape"})
		}
	}
}

func (p *program) composite(kind ir.Kind) *goType {
	t := &goType{kind: kind, name: p.fresh("T"), elem: p.anyType(), length: pick(p.Rand, 1, 2, 3, 3)}
	switch kind {
	case ir.Array:
		t.plain = t.elem.plain
		p.line("type %s [%d]%s", t.name, t.length, t.elem.name)
	case ir.Slice:
		p.line("type %s []%s", t.name, t.elem.name)
	case ir.Pointer:
		p.line("type %s *%s", t.name, t.elem.name)
	case ir.Map:
		t.key = p.typeWhere(func(t *goType) bool { return t.plain })
		p.line("type %s map[%s]%s", t.name, t.key.name, t.elem.name)
	case ir.Signature:
		t.key = p.anyType()
		p.line("type %s func(%s) %s", t.name, t.key.name, t.elem.name)
	default:
		t.fields, t.plain = []*goType{p.int()}, true
		p.line("type %s struct { f0 int", t.name)
		for i := range 1 + p.IntN(4) {
			field := p.anyType()
			t.fields, t.plain = append(t.fields, field), t.plain && field.plain
			p.line("f%d %s", i+1, field.name)
		}
		p.line("}")
		p.line("func (x %s%s) area(n int) int { x.f0 += n; return x.f0 * %d }", pick(p.Rand, "", "*"), t.name, p.IntN(9)+1)
	}
	return t
}

// declare adds a type, with a global whose first value is made of earlier ones.
func (p *program) declare(t *goType) {
	t.number = len(p.types)
	global := fmt.Sprint("g", t.number)
	p.line("var %s %s", global, t.name)
	p.line("func init() { %s = %s }", global, p.literal(t, 1))
	p.line("func hash%d(x %s) (h uint64) {", t.number, t.name)
	switch t.kind {
	case ir.Bool:
		p.line("if x { h = 1 }")
	case ir.Float64:
		p.line("if x > -1e12 && x < 1e12 { h = uint64(int64(x * 64)) }")
	case ir.String:
		p.line("for i, r := range x { h = h*31 + uint64(i) + uint64(r) }")
	case ir.Array, ir.Slice:
		p.line("for _, e := range x { h = h*31 + %s }", hash(t.elem, "e"))
	case ir.Map:
		p.line("for k, e := range x { h += %s*31 ^ %s }", hash(t.key, "k"), hash(t.elem, "e"))
	case ir.Pointer:
		p.line("h = %s", hash(t.elem, "*x"))
	case ir.Interface:
		p.line("h = uint64(x.area(0))")
	case ir.Signature:
	case ir.Struct:
		p.shapes = append(p.shapes, t)
		for i, field := range t.fields {
			p.line("h = h*31 + %s", hash(field, fmt.Sprint("x.f", i)))
		}
	default:
		p.line("h = uint64(x)")
	}
	p.line("return }")
	p.types, p.scope = append(p.types, t), append(p.scope, variable{global, t})
}

func hash(t *goType, x string) string { return fmt.Sprintf("hash%d(%s)", t.number, x) }

// below returns an int that is less than a positive one.
func (p *program) below(limit any) string {
	return fmt.Sprintf("int(uint(%s) %% uint(%v))", pick(p.Rand, "n", "sum>>9", "g0", "steps"), limit)
}

// anyPlace returns a variable, or an addressable part of one.
func (p *program) anyPlace() variable {
	v := p.scope[max(p.IntN(len(p.scope)), len(p.scope)-1-p.IntN(12))]
	for !p.oneIn(3) {
		switch t := v.typ; t.kind {
		case ir.Struct:
			i := p.IntN(len(t.fields))
			v = variable{fmt.Sprintf("%s.f%d", v.text, i), t.fields[i]}
		case ir.Array, ir.Slice:
			v = variable{fmt.Sprintf("%s[%s]", v.text, pick(p.Rand, "0", p.below("len("+v.text+")"))), t.elem}
		case ir.Pointer:
			v = variable{"(*" + v.text + ")", t.elem}
		}
	}
	return v
}

func (p *program) place(t *goType) string {
	for range 30 {
		if v := p.anyPlace(); v.typ == t {
			return v.text
		}
	}
	return fmt.Sprint("g", t.number)
}

func (p *program) literal(t *goType, depth int) string {
	var parts []string
	switch t.kind {
	case ir.Bool:
		return pick(p.Rand, "true", "false")
	case ir.String:
		return pick(p.Rand, `""`, `"a"`, `"héllo, 世界"`, `"\xff0123456789abcdef"`)
	case ir.Pointer:
		return fmt.Sprintf("%s(new(%s(%s)))", t.name, t.elem.name, p.expr(t.elem, depth-1))
	case ir.Signature:
		return fmt.Sprintf("%s(func(x %s) %s { see(%s); return %s })", t.name, t.key.name, t.elem.name, hash(t.key, "x"), p.expr(t.elem, depth-1))
	case ir.Interface:
		return fmt.Sprintf("shape(new(%s))", p.expr(pick(p.Rand, p.shapes...), depth-1))
	case ir.Map:
		parts = []string{p.place(t.key) + ": " + p.expr(t.elem, depth-1)}
	case ir.Array, ir.Slice:
		for range t.length {
			parts = append(parts, p.expr(t.elem, depth-1))
		}
	case ir.Struct:
		for _, field := range t.fields {
			parts = append(parts, p.expr(field, depth-1))
		}
	default:
		return fmt.Sprintf("%s(%d)", t.name, pick(p.Rand, 0, 1, 2, 16, 127, p.IntN(128)))
	}
	return fmt.Sprintf("(%s{%s})", t.name, strings.Join(parts, ", "))
}

// expr keeps a variable in each operation, since one on constants could overflow at compile time.
func (p *program) expr(t *goType, depth int) string {
	if depth <= 0 || p.oneIn(5) {
		return p.place(t)
	}
	if p.oneIn(4) {
		return p.literal(t, depth)
	}
	x := p.place(t)
	switch y := func() string { return p.expr(t, depth-1) }; {
	case t.kind.IsInteger():
		other := p.place(p.ofKind(ir.Kind.IsInteger))
		switch p.IntN(6) {
		case 0:
			return fmt.Sprintf("(%s %s (%s | 1))", x, pick(p.Rand, "/", "%"), y())
		case 1:
			return fmt.Sprintf("(%s %s (uint8(%s) %s))", x, pick(p.Rand, "<<", ">>"), other, pick(p.Rand, "% 70", "& 7", "& 63"))
		case 2:
			return fmt.Sprintf("%s(%s%s)", t.name, pick(p.Rand, "", "-", "^"), other)
		case 3:
			return fmt.Sprintf("%s(%s, %s)", pick(p.Rand, "min", "max"), x, y())
		}
		return fmt.Sprintf("(%s %s %s)", x, pick(p.Rand, "+", "+", "-", "*", "&", "|", "^", "&^"), y())
	case t.kind == ir.Float64:
		// The conversion forbids a fused multiply and add.
		return fmt.Sprintf("float64(%s %s %s)", x, pick(p.Rand, "+", "-", "*"), pick(p.Rand, y(), "float64(int8(n))", "0.375"))
	case t.kind == ir.String && p.oneIn(3):
		return fmt.Sprintf("string([]%s(%s[%s:]))", pick(p.Rand, "byte", "rune"), x, p.below("len("+x+")+1"))
	case t.kind == ir.String:
		return fmt.Sprintf("clip(%s + %s)", x, y())
	case t.kind == ir.Bool && p.oneIn(3):
		return fmt.Sprintf("(!%s %s %s)", x, pick(p.Rand, "&&", "||"), y())
	case t.kind == ir.Bool && p.oneIn(2):
		u := p.typeWhere(func(t *goType) bool { return t.plain || t.kind == ir.Pointer })
		return fmt.Sprintf("(%s %s %s)", p.place(u), pick(p.Rand, "==", "!="), p.expr(u, depth-1))
	case t.kind == ir.Bool:
		u := p.ofKind(classes["O"])
		return fmt.Sprintf("(%s %s %s)", p.place(u), pick(p.Rand, "<", "<=", ">", ">="), p.expr(u, depth-1))
	case t.kind == ir.Pointer:
		return fmt.Sprintf("%s(&%s)", t.name, p.place(t.elem))
	case t.kind == ir.Slice && p.oneIn(2):
		return fmt.Sprintf("%s[%s:]", x, p.below("len("+x+")"))
	case t.kind == ir.Slice:
		return fmt.Sprintf("append(%s[:min(len(%[1]s), 3):min(len(%[1]s), 3)], %s)", x, p.expr(t.elem, depth-1))
	case t.kind == ir.Interface:
		return fmt.Sprintf("shape(&%s)", p.place(pick(p.Rand, p.shapes...)))
	}
	return p.literal(t, depth)
}
