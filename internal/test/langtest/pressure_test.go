package langtest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/cordon/cordon/internal/engine"
)

var firstSeed = flag.Uint64("seed", 1, "the first `seed` of the programs that keep many values live")

// A nativeRun is a program's file, and what its native build prints.
type nativeRun struct{ name, file, output string }

// pressureRuns generates programs from consecutive seeds, and runs them natively.
func pressureRuns(t *testing.T, programs uint64) []nativeRun {
	module := &txtar.Archive{Files: []txtar.File{{Name: "go.mod", Data: []byte("module pressure\n\ngo 1.26\n")}}}
	for n := range programs {
		name := fmt.Sprint("seed", *firstSeed+n)
		module.Files = append(module.Files, txtar.File{Name: path.Join(name, name+".go"), Data: pressureProgram(*firstSeed+n, 60)})
	}
	dir := extract(t, module)
	bin := goBuild(t, dir, "./...")
	var runs []nativeRun
	for _, file := range module.Files[1:] {
		name := stem(file.Name)
		native := execute(t, filepath.Join(bin, name))
		if native.status != 0 || native.stderr == "" {
			t.Fatalf("natively %s exits with %d:\n%.2000s", name, native.status, native.stderr)
		}
		runs = append(runs, nativeRun{name, filepath.Join(dir, file.Name), native.stderr})
	}
	return runs
}

// TestRegisterPressure runs on this machine a few of the programs that TestArm64Arithmetic runs on arm64.
func TestRegisterPressure(t *testing.T) {
	t.Parallel()
	for _, run := range pressureRuns(t, 2) {
		if got, err := runToEnd(t, run.file, engine.Options{}); err != nil {
			t.Errorf("%s: %v", run.name, err)
		} else if got != run.output {
			t.Errorf("%s: %s", run.name, firstDifference(got, run.output))
		}
	}
}

// pressureProgram writes functions that keep more values live than a processor has
// registers, so that each kind of arithmetic meets operands and results that are spilled.
// It does nothing whose result Go leaves to the machine.
func pressureProgram(seed uint64, functions int) []byte {
	g := &pressure{generator: generator{Rand: rand.New(rand.NewPCG(seed, 1))}}
	g.line(`package main; import ("math"; "math/bits")`)
	g.line("var cells [16]uint64")
	g.line("func mix(h, x uint64) uint64 { return bits.RotateLeft64(h, 7)*0x9e3779b97f4a7c15 + x }")
	g.line("func tame(x float64) float64 { if math.Abs(x) < 1e9 { return x }; return 0.75 }")
	g.line("func spread(n int, a, b, c, d, e, f, g, h, i, j uint64) (uint64, uint64) {")
	g.line("if n > 0 { return spread(n-1, j, a, b, c, d, e, f, g, h, i) }; return a - c + e - g + i, b ^ d ^ f ^ h ^ j }")
	for n := range functions {
		g.function(n)
	}
	g.line("func main() { for _, s := range []uint64{0, 1, 12345, 1<<63, 1<<64 - 1, %d} {", g.Uint64())
	for n := range functions {
		g.line("println(%d, f%[1]d(s))", n)
	}
	g.line("} }")
	return g.Bytes()
}

// An integer is a type of Go's.
type integer struct {
	name   string
	bits   int
	signed bool
}

var integers = []integer{
	{"int", 64, true}, {"uint64", 64, false}, {"int32", 32, true}, {"uint32", 32, false},
	{"int16", 16, true}, {"uint16", 16, false}, {"int8", 8, true}, {"uint8", 8, false},
}

// A pressure writes one function after another. Variable vN has types[N], and xN is a float64.
type pressure struct {
	generator
	types  []integer
	floats int
}

func (g *pressure) function(n int) {
	// Most variables have one type, so that most operations need no conversion.
	usual := integers[g.IntN(4)]
	g.types, g.floats = nil, 1+g.IntN(2)*g.IntN(40)
	g.line("func f%d(s uint64) (h uint64) {", n)
	for i := range 14 + g.IntN(30) {
		typ := usual
		if g.IntN(4) == 0 {
			typ = integers[g.IntN(len(integers))]
		}
		g.types = append(g.types, typ)
		g.line("v%d := %s(s*%d) + %s", i, typ.name, g.Uint64()|1, g.constant(typ))
	}
	for i := range g.floats {
		g.line("x%d := float64(int16(s*%d)) + %d.25", i, 2*i+1, i)
	}
	g.line("for range 5 {")
	for range 4 + g.IntN(20) {
		g.statement(2)
	}
	g.line("}")
	for i := range g.types {
		g.line("h = h*1000003 + uint64(v%d)", i)
	}
	for i := range g.floats {
		g.line("h = mix(h, math.Float64bits(x%d))", i)
	}
	g.line("return h }")
}

func (g *pressure) statement(depth int) {
	i := g.IntN(len(g.types))
	typ := g.types[i]
	switch choice := g.IntN(16); {
	case choice < 3 && depth > 0:
		g.line("if %s {", g.condition(typ))
		g.statement(depth - 1)
		if g.IntN(2) == 0 {
			g.line("} else {")
			g.statement(depth - 1)
		}
		g.line("}")
	case choice < 5:
		g.line("x%d = %s", g.IntN(g.floats), g.floatExpr())
	case choice == 5:
		g.line("cells[%s&15] += %s", g.variable(integers[0]), g.variable(integers[1]))
	case choice == 6 && g.IntN(2) == 0:
		var args []string
		for range 10 {
			args = append(args, g.variable(integers[1]))
		}
		g.line("{ a, b := spread(1, %s); v%d += %s(a); h ^= b }", strings.Join(args, ", "), i, typ.name)
	case choice < 9:
		g.line("if d := %s; d != 0 { v%d = %s %s d }", g.divisor(typ), i, g.variable(typ), g.oneOf("%", "%", "/"))
	default:
		g.line("v%d %s %s", i, g.oneOf("=", "=", "+=", "^="), g.expression(typ))
	}
}

func (g *pressure) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// variable returns a variable's value, as a type.
func (g *pressure) variable(typ integer) string {
	return fmt.Sprintf("%s(v%d)", typ.name, g.IntN(len(g.types)))
}

func (g *pressure) float() string { return fmt.Sprint("x", g.IntN(g.floats)) }

// constant returns a number other than zero: often one at an edge, or one that takes several instructions to make.
func (g *pressure) constant(typ integer) string {
	top := uint64(1) << (typ.bits - 1)
	n := []uint64{1, 3, 7, 97, 1 << g.IntN(typ.bits), top, top - 1, ^uint64(0), g.Uint64() | 1, g.Uint64()>>g.IntN(64) | 1}[g.IntN(10)]
	spare := 64 - typ.bits
	if typ.signed {
		return fmt.Sprintf("(%d)", int64(n<<spare)>>spare)
	}
	return fmt.Sprint(n << spare >> spare)
}

// divisor is often small, and so often zero or minus one.
func (g *pressure) divisor(typ integer) string {
	x := g.variable(typ)
	return g.oneOf(x, x+">>"+fmt.Sprint(g.IntN(typ.bits)), x+"&3 - 2")
}

func (g *pressure) condition(typ integer) string {
	x, y, order := g.variable(typ), g.variable(typ), g.oneOf("<", "<=", ">", ">=", "==", "!=")
	return g.oneOf(x+order+" "+y, x+"&"+y+order+"0", "0"+order+" "+x+"&"+g.constant(typ), x+"&1 == 0", g.float()+order+g.float())
}

func (g *pressure) expression(typ integer) string {
	x, y := g.variable(typ), g.variable(typ)
	width := g.IntN(2)
	unsigned, suffix := g.variable(integers[1+2*width]), []string{"64", "32"}[width]
	switch g.IntN(12) {
	case 0, 1, 2:
		return fmt.Sprintf("(%s + %s) %s %s", x, y, g.oneOf("%", "%", "/"), g.oneOf(g.constant(typ), "("+g.variable(typ)+" | 1)"))
	case 3, 4:
		return x + g.oneOf(" + ", " - ", " * ", " & ", " | ", " ^ ", " &^ ") + g.oneOf(y, g.constant(typ))
	case 5:
		return x + g.oneOf(" << ", " >> ") + g.oneOf(fmt.Sprint(g.IntN(typ.bits)), "("+unsigned+" & 127)")
	case 6:
		return fmt.Sprintf("%s(%s, %s)", g.oneOf("min", "max"), x, y)
	case 7:
		return fmt.Sprintf("%s(bits.%s%s(%s))", typ.name, g.oneOf("OnesCount", "LeadingZeros", "TrailingZeros"), suffix, unsigned)
	case 8:
		return fmt.Sprintf("%s(bits.RotateLeft%s(%s, %s))", typ.name, suffix, unsigned, g.variable(integers[0]))
	case 9:
		return fmt.Sprintf("%s(%s(tame(%s)))", typ.name, g.oneOf("int32", "int64"), g.float())
	case 10:
		return fmt.Sprintf("%s(cells[%s%%16])", typ.name, unsigned)
	}
	return g.oneOf("-", "^") + x + " * " + y
}

// floatExpr is never NaN or infinite, and its conversions keep a compiler from fusing operations.
func (g *pressure) floatExpr() string {
	x, y := g.float(), g.float()
	return "tame(" + g.oneOf(
		"float64("+x+g.oneOf(" + ", " - ", " * ", " / ")+y+")",
		"float64(float32("+x+")"+g.oneOf(" + ", " * ", " / ")+"float32("+y+"))",
		"math."+g.oneOf("Floor", "Ceil", "Trunc", "Sqrt", "Abs")+"("+x+")",
		g.oneOf("min", "max")+"("+x+", -"+y+")",
		"float64("+g.variable(integers[g.IntN(len(integers))])+") / 0x1p35",
	) + ")"
}
