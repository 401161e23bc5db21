package langtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
)

// randomProgram writes functions with tangled control flow: nested loops with
// labelled exits, switches, closures, defers, and gotos that make irreducible
// loops. Every step changes what they print, and a counter ends them.
func randomProgram(seed uint64, functions int) []byte {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.line("package main")
	g.line("type pair struct{ x, y int }")
	g.line("func upTo(n int) func(func(int) bool) {")
	g.line("return func(yield func(int) bool) { for i := 0; i < n && yield(i); i++ {} } }")
	for i := range functions {
		g.function(i)
	}
	g.line("func main() { for n := range 3 {")
	for i := range functions {
		g.line("println(%d, f%[1]d(n, 7*n+1, 5))", i)
	}
	g.line("} }")
	return g.Bytes()
}

// longProgram writes a function so long that the engine cuts it up. Values,
// defers and a recover must work across the cuts.
func longProgram(n int) []byte {
	g := &generator{}
	g.line("package main")
	g.line("type row struct{ n int; cells []int }")
	g.line("var rows []*row")
	g.line("func add(r *row) int { rows = append(rows, r); return r.n + len(rows) }")
	g.line("func long(v0 int) {")
	for i := range n {
		g.line("v%d := add(&row{v%d ^ v%d, []int{%[2]d}})", i+1, i, i/2)
		if i == n/2 {
			g.line("defer println(v%d, recover().(string))", i)
		}
	}
	g.line("println(v%d, len(rows), rows[%d].cells[0]) }", n, n/3)
	g.line(`func main() { defer long(1); panic("recovered") }`)
	return g.Bytes()
}

type generator struct {
	*rand.Rand
	bytes.Buffer
	names   int      // made so far
	ints    []string // the places in scope that hold an int
	loops   []string // the labels of the loops around
	targets int      // the labels for goto
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) place() string { return g.ints[g.IntN(len(g.ints))] }

func (g *generator) expr() string {
	return fmt.Sprintf("(%s*%d %c %s + %d)", g.place(), 1+g.IntN(9), "+-^"[g.IntN(3)], g.place(), g.IntN(99))
}

func (g *generator) cond() string {
	test := fmt.Sprintf("%s%%%d == 0", g.expr(), 2+g.IntN(3))
	if g.IntN(4) == 0 {
		return test + []string{" && ", " || "}[g.IntN(2)] + g.cond()
	}
	return test
}

func (g *generator) tick() { g.line("if steps++; steps > 60 { return a + 3*b + 5*c }") }

func (g *generator) function(n int) {
	g.ints, g.targets = []string{"a", "b", "c"}, g.IntN(2)*g.IntN(5)
	g.line("func f%d(a, b, c int) (result int) { steps := 0", n)
	g.tick()
	for i := range g.targets {
		g.line("T%d:", i)
		g.tick()
		g.line("if %s { goto T%d }", g.cond(), (i+g.targets-1)%g.targets)
		g.line("{")
		g.block(2)
		g.line("}")
	}
	g.block(3)
	g.line("return a - b + c }")
}

func (g *generator) block(depth int, declared ...string) {
	defer func(n int) { g.ints = g.ints[:n] }(len(g.ints))
	g.ints = append(g.ints, declared...)
	for range 1 + g.IntN(3) {
		g.line("%s += %s", g.place(), g.expr())
		if depth > 0 && g.IntN(3) > 0 {
			g.compound(depth - 1)
		} else {
			g.simple()
		}
	}
}

func (g *generator) simple() {
	switch choice := g.IntN(24); {
	case choice < 3:
		g.line("a, b, c = b, %s, a", g.place())
	case choice < 7:
		p := g.fresh("p")
		g.line("var %s pair; %[1]s.x += %s", p, g.expr())
		g.ints = append(g.ints, p+".x", p+".y")
	case choice < 8:
		g.line("func() { %s++ }()", g.place())
	case choice < 9:
		g.line("defer func(n int) { result = 3*result + n }(%s)", g.place())
	case choice < 18 && len(g.loops) > 0:
		jump := []string{"break", "continue"}[g.IntN(2)]
		g.line("if %s { c += %s; %s %s }", g.cond(), g.expr(), jump, g.loops[g.IntN(len(g.loops))])
	case choice < 22 && g.targets > 0:
		g.line("if %s { b -= %s; goto T%d }", g.cond(), g.expr(), g.IntN(g.targets))
	}
}

func (g *generator) compound(depth int) {
	switch g.IntN(4) {
	case 0:
		g.line("if %s {", g.cond())
		g.block(depth)
		g.line("} else {")
		g.block(depth)
	case 1:
		g.line("switch %s(%s %% 9) {", []string{"int", "int8", "int64"}[g.IntN(3)], g.expr())
		for _, value := range g.Perm(12)[:1+g.IntN(7)] {
			g.line("case %d%s:", value-4, []string{"", fmt.Sprint(", ", value+8)}[g.IntN(2)])
			g.block(depth / 2)
			if g.IntN(4) == 0 {
				g.line("fallthrough")
			}
		}
		g.line("default: a++")
	default:
		label, i := g.fresh("L"), g.fresh("i")
		heads := []string{"%s := range 3", "%s := range upTo(3)", `%s := range "aé世"`, "%s := 0; %[1]s < 4; %[1]s++", "%s := 0; ; %[1]s++"}
		g.line("%s: for "+fmt.Sprintf(heads[g.IntN(len(heads))], i)+" {", label)
		g.tick()
		g.loops = append(g.loops, label)
		g.block(depth, i)
		g.loops = g.loops[:len(g.loops)-1]
		g.line("if (a+%s)%%5 == 0 { break %s }", i, label)
	}
	g.line("}")
}
