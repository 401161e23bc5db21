package containtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
)

// A shape is a family of packages that are dear to load in one way. Its text grows as n does.
type shape struct {
	name string
	// usual is an n whose package takes about as long to load as a plugin that uses fmt.
	usual int
	text  func(n int) string
}

// each repeats some lines, with # as a counter and ^ as one more than that.
func each(n int, lines string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(strings.ReplaceAll(lines, "#", fmt.Sprint(i)), "^", fmt.Sprint(i+1)))
	}
	return b.String()
}

// function makes a body the export F. Its call of itself is one that nothing can inline.
func function(body ...string) string {
	return "export F = F\nfunc F(x int, c bool, p *int, s []int) {\n" + strings.Join(body, "") + "}\n"
}

const (
	recur   = "call F x c p s\n"
	declare = "v# int = var\n"
	assign  = "a# = load p\nset v# a#\n"
	consume = "b# = get v#\nstore p b#\n"
)

var shapes = []shape{
	{"functions", 2000, func(n int) string {
		const body = "(s []int, i int) {\nq *int = indexaddr s i\nj = load q\n"
		return function("call G0 s x\n") + each(n, "func G#"+body+"call G^ s j\ncall G^ s i\n}\n") + fmt.Sprintf("func G%d%s}\n", n, body)
	}},
	{"inlining", 2000, func(n int) string {
		return function(each(n, "call G s x\n")) + "func G(s []int, i int) {\n" + each(6, "q# *int = indexaddr s i\nj# = load q#\nk# = div j# i\nstore q# k#\n") + "}\n"
	}},
	{"calls", 5000, func(n int) string { return function(each(n, recur)) }},
	{"checks", 3000, func(n int) string { return function(each(n, "i# = load p\nq# *int = indexaddr s i#\nstore q# x\n")) }},
	{"allocations", 1000, func(n int) string {
		return "global g *int\n" + function("g **int = global g\n", each(n, "q# *int = new\nstore g q#\n"))
	}},
	{"copies", 500, func(n int) string {
		return "type T [12]int\nglobal g T\nglobal h T\n" + function("g *T = global g\nh *T = global h\n", each(n, "t# = load g\nstore h t#\n"))
	}},
	{"live-values", 300, func(n int) string {
		return function(each(n, "a# = load p\n"+recur), each(n, "store p a#\n"))
	}},
	{"live-straight", 2000, func(n int) string { return function(each(n, "a# = load p\nstore p x\n"), each(n, "store p a#\n")) }},
	{"live-across-ifs", 200, func(n int) string {
		return function(each(n, "a# = load p\nstore p x\n"), each(n, "if c\nstore p x\nend\n"), each(n, "store p a#\n"))
	}},
	{"nested-ifs", 50, func(n int) string {
		return function(each(n, declare), each(n, "if c\n"), each(n, assign), each(n, "end\n"+recur), each(n, consume))
	}},
	{"nested-loops", 30, func(n int) string {
		return function(each(n, declare), each(n, "loop\n"), each(n, consume+assign), each(n, "if c\nbr 1\nend\nend\n"))
	}},
	{"deep-loops", 200, func(n int) string { return function(each(n, "loop\n"), each(n, "if c\nbr 1\nend\nend\n")) }},
	{"deep-guards", 300, func(n int) string { return function(each(n, "guard\n"+recur), each(n, "end\n")) }},
	{"exits", 100, func(n int) string {
		return function(each(n, declare), "block\n", each(n, assign+"if c\nbr 1\nend\n"), "end\n", each(n, consume))
	}},
	{"switches", 100, func(n int) string {
		return function(each(n, "block\n"), each(n, fmt.Sprintf("switch %d x\n", n)), each(n, "end\nstore p x\n"))
	}},
	{"parameters", 20, func(n int) string {
		return function(each(n, "call G#"+each(1000, " x")+"\n")) +
			each(n, "func G#("+each(999, "a# int, ")+"z int) {\ncall G#"+each(1000, " z")+"\n}\n")
	}},
	{"signatures", 60, func(n int) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, "call G%d%s\n", i, each(i+1, " x"))
		}
		text := function(b.String())
		for b.Reset(); n > 0; n-- {
			fmt.Fprintf(&b, "func G%d(%sz int) {\ncall G%[1]d%[3]s\n}\n", n-1, each(n-1, "a# int, "), each(n, " z"))
		}
		return text + b.String()
	}},
	{"methods", 1500, func(n int) string {
		return "type I interface{ M() }\nglobal g I\n" + function("g *I = global g\ni = load g\ninvoke M i\n") +
			each(n, "type T# int\nmethod (T#) M() = M#\nfunc M#(t T#) {\n}\n")
	}},
	{"types", 10000, func(n int) string {
		return function() + each(n, "type T# struct{ a *T#; b []T#; c string }\nglobal g# T#\n")
	}},
	{"static-data", 20, func(n int) string { return function() + each(n, "global g# [1000000]byte = {1}\n") }},
}

func encode(tb testing.TB, text string) []byte {
	tb.Helper()
	k, err := irtext.Parse("shape.ir", text)
	if err != nil {
		tb.Fatalf("%.500v", err)
	}
	return ir.Encode(k, ir.DeriveManifest(k))
}
