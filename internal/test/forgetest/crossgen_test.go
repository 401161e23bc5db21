package forgetest

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"math/rand/v2"
	"strings"
)

// This file writes tiny functions as IR, each with a twin in native Go. A back end
// merges instructions only if nothing else uses them, so a term is never used twice.

type integer interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64
}

type float interface{ float32 | float64 }

type number interface{ integer | float }

// inputs are what a function is called with. Its parameters are x, and a pointer
// to a Cell, which has x again and then raw, cut to each integer type.
type inputs[T number] struct {
	x   [3]T
	raw uint64
}

// A term is a register, and how Go computes it.
type term[T number] struct {
	reg  string
	eval func(*inputs[T]) T
}

// An operation adds its instructions to the function being written.
type operation[T number] func(x, y term[T]) term[T]

// A crosser writes the functions for one type.
type crosser[T number] struct {
	*rand.Rand
	text strings.Builder
	regs int
	// edges are the values at which encodings and flags change.
	edges []T
	// constants are those of the function being written.
	constants []T
	ops       []operation[T]
}

func nameOf[T any]() string { return fmt.Sprintf("%T", *new(T)) }

func (c *crosser[T]) line(format string, args ...any) { fmt.Fprintf(&c.text, format+"\n", args...) }

func (c *crosser[T]) def(typ, format string, args ...any) string {
	c.regs++
	c.line("r%d %s = %s", c.regs, typ, fmt.Sprintf(format, args...))
	return fmt.Sprint("r", c.regs)
}

func (c *crosser[T]) edge() T { return c.edges[c.IntN(len(c.edges))] }

func (c *crosser[T]) constant(v T) term[T] {
	c.constants = append(c.constants, v)
	text := fmt.Sprint(v)
	if strings.HasPrefix(nameOf[T](), "float") {
		text = fmt.Sprintf("%#x", bitsOf(v))
	}
	return term[T]{c.def(nameOf[T](), "const %s", text), func(*inputs[T]) T { return v }}
}

// held passes x through a variable, which hides a constant from Cordon but not from wazero.
func (c *crosser[T]) held(x term[T]) term[T] {
	v := c.def(nameOf[T](), "var")
	c.line("set %s %s", v, x.reg)
	return term[T]{c.def("", "get %s", v), x.eval}
}

func (c *crosser[T]) load(typ string, field int) string {
	p := "p"
	if c.IntN(2) == 0 {
		p = c.def("*Cell", "global cell")
	}
	return c.def("", "load %s", c.def("*"+typ, "fieldaddr %d %s", field, p))
}

func (c *crosser[T]) param(i int) term[T] {
	return term[T]{fmt.Sprint("x", i), func(in *inputs[T]) T { return in.x[i] }}
}

var cellIntegers = []string{"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"}

func cut[T number, U integer](in *inputs[T]) T { return T(U(in.raw)) }

// leaf returns input i from a register or from memory, a constant, or a converted load.
func (c *crosser[T]) leaf(i int) term[T] {
	switch c.IntN(9) {
	case 0, 1:
		return c.constant(c.edge())
	case 2:
		return c.held(c.constant(c.edge()))
	case 3, 4:
		return term[T]{c.load(nameOf[T](), i), c.param(i).eval}
	case 5:
		cuts := []func(*inputs[T]) T{
			cut[T, int8], cut[T, uint8], cut[T, int16], cut[T, uint16], cut[T, int32], cut[T, uint32], cut[T, int64], cut[T, uint64],
		}
		n := c.IntN(len(cuts))
		return term[T]{c.def(nameOf[T](), "convert %s", c.load(cellIntegers[n], 3+n)), cuts[n]}
	}
	return c.param(i)
}

// operand is a leaf, or sometimes any operation on two.
func (c *crosser[T]) operand(i int) term[T] {
	if c.IntN(5) == 0 {
		return c.ops[c.IntN(len(c.ops))](c.leaf(i), c.leaf(2))
	}
	return c.leaf(i)
}

// detour leads x by one of the ways on which it stays the same value for wazero.
func (c *crosser[T]) detour(x term[T]) term[T] {
	switch c.IntN(16) {
	case 0, 1:
		return c.held(x)
	case 2:
		c.line("block\nend")
	case 3:
		c.line("if %s\nstore spare x0\nend", c.def("", "lt x0 x1"))
	case 4:
		c.line("store spare x0")
	case 5:
		v := c.def(nameOf[T](), "var")
		c.line("block\nset %s %s\nswitch 1 %s\nend", v, x.reg, c.load("uint8", 4))
		x.reg = c.def("", "get %s", v)
	case 6, 7:
		if !strings.HasPrefix(nameOf[T](), "float") {
			x.reg = c.def("", "%s %s %s", []string{"shl", "shr"}[c.IntN(2)], x.reg, c.def("uint8", "const 0"))
		}
	}
	return x
}

func (c *crosser[T]) binary(name string, f func(x, y T) T) {
	c.ops = append(c.ops, func(x, y term[T]) term[T] {
		return term[T]{c.def("", "%s %s %s", name, x.reg, y.reg), func(in *inputs[T]) T { return f(x.eval(in), y.eval(in)) }}
	})
}

// unary adds an operation that takes its operand through steps, each a type and an instruction.
func (c *crosser[T]) unary(f func(T) T, steps ...string) {
	c.ops = append(c.ops, func(x, y term[T]) term[T] {
		reg := x.reg
		for i := 0; i < len(steps); i += 2 {
			reg = c.def(steps[i], "%s %s", steps[i+1], reg)
		}
		return term[T]{reg, func(in *inputs[T]) T {
			y.eval(in) // it may panic
			return f(x.eval(in))
		}}
	})
}

func through[U, T number](c *crosser[T]) {
	c.unary(func(x T) T { return T(U(x)) }, nameOf[U](), "convert", nameOf[T](), "convert")
}

// outOfRange is the panic of a twin whose result Go does not specify.
type outOfRange struct{}

func throughInteger[U integer, T float](c *crosser[T], least, limit float64) {
	c.unary(func(x T) T {
		if !(float64(x) >= least && float64(x) < limit) {
			panic(outOfRange{})
		}
		return T(U(x))
	}, nameOf[U](), "convert", nameOf[T](), "convert")
}

func newCrosser[T number](seed uint64) *crosser[T] {
	c := &crosser[T]{Rand: rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(nameOf[T]())))))}
	c.unary(func(x T) T { return x })
	c.unary(func(x T) T { return -x }, "", "neg")
	c.binary("add", func(x, y T) T { return x + y })
	c.binary("sub", func(x, y T) T { return x - y })
	c.binary("mul", func(x, y T) T { return x * y })
	c.binary("div", func(x, y T) T { return x / y })
	c.binary("min", func(x, y T) T { return min(x, y) })
	c.binary("max", func(x, y T) T { return max(x, y) })
	return c
}

func integerCrosser[T integer](seed uint64) *crosser[T] {
	c := newCrosser[T](seed)
	for _, n := range []int{0, 1, 2, 3, 5, 6, 7, 8, 12, 15, 16, 24, 31, 32, 63} {
		c.edges = append(c.edges, 1<<n, 1<<n-1, -(1 << n), T(uint64(0xfff)<<n))
	}
	for _, pattern := range []uint64{0x5555555555555555, 0xf0f0f0f0f0f0f0f0, 0x00ff00ff00ff00ff, 0x8000000180000001, c.Uint64()} {
		c.edges = append(c.edges, T(pattern))
	}
	c.binary("rem", func(x, y T) T { return x % y })
	c.binary("and", func(x, y T) T { return x & y })
	c.binary("or", func(x, y T) T { return x | y })
	c.binary("xor", func(x, y T) T { return x ^ y })
	c.binary("shl", func(x, y T) T { return x << y })
	c.binary("shr", func(x, y T) T { return x >> y })
	c.unary(func(x T) T { return ^x }, "", "not")
	for i, count := range []func(uint64) int{bits.LeadingZeros64, bits.TrailingZeros64, bits.OnesCount64} {
		op := []string{"clz", "ctz", "popcnt"}[i]
		c.unary(func(x T) T { return T(count(uint64(x))) }, "uint64", "convert", "int", op, nameOf[T](), "convert")
	}
	c.ops = append(c.ops, func(x, y term[T]) term[T] {
		word, rotate := "uint64", bits.RotateLeft64
		if c.IntN(2) == 0 {
			word, rotate = "uint32", func(x uint64, n int) uint64 { return uint64(bits.RotateLeft32(uint32(x), n)) }
		}
		r := c.def(word, "rotl %s %s", c.def(word, "convert %s", x.reg), c.def("int", "convert %s", y.reg))
		return term[T]{c.def(nameOf[T](), "convert %s", r), func(in *inputs[T]) T { return T(rotate(uint64(x.eval(in)), int(y.eval(in)))) }}
	}, func(x, y term[T]) term[T] {
		n := c.IntN(66)
		r := c.def("", "shl %s %s", x.reg, c.def("int", "const %d", n))
		return term[T]{r, func(in *inputs[T]) T {
			y.eval(in) // it may panic
			return x.eval(in) << n
		}}
	})
	through[int8](c)
	through[uint8](c)
	through[int16](c)
	through[uint16](c)
	through[int32](c)
	through[uint32](c)
	return c
}

func floatCrosser[T float](seed uint64) *crosser[T] {
	c := newCrosser[T](seed)
	for _, x := range []float64{
		0, 0.5, 1, 1.5, 2.5, 255, 1 << 24, 1 << 31, 1 << 32, 1 << 53, 1 << 63, 3 << 62, 1 << 64, c.NormFloat64(),
		math.SmallestNonzeroFloat32, math.MaxFloat32, math.Inf(1), math.NaN(),
	} {
		c.edges = append(c.edges, T(x), -T(x))
	}
	for i, f := range []func(float64) float64{math.Sqrt, math.Floor, math.Ceil, math.Trunc, math.Abs} {
		c.unary(func(x T) T { return T(f(float64(x))) }, "", []string{"sqrt", "floor", "ceil", "trunc", "abs"}[i])
	}
	through[float32](c)
	through[float64](c)
	throughInteger[int32](c, -1<<31, 1<<31)
	throughInteger[uint32](c, 0, 1<<32)
	throughInteger[int64](c, -1<<63, 1<<63)
	throughInteger[uint64](c, 0, 1<<64)
	return c
}

// bitsOf is how a value crosses to the kernel and back. All NaNs are one.
func bitsOf[T number](x T) uint64 {
	switch f := any(x).(type) {
	case float32:
		if math.IsNaN(float64(f)) {
			return 0x7fc00000
		}
		return uint64(math.Float32bits(f))
	case float64:
		if math.IsNaN(f) {
			f = math.NaN()
		}
		return math.Float64bits(f)
	}
	return uint64(x)
}

// A use is what becomes of a comparison.
type use int

const (
	asBranch use = iota
	asNegatedBranch
	asSelect
	asValue
	// notCompared returns the result of the operation itself.
	notCompared
)

var relations = []string{"eq", "ne", "lt", "le"}

// A twin is what a function must do.
type twin[T number] struct {
	text      string
	constants []T
	eval      func(*inputs[T]) (T, bool)
}

// function writes the body of one that compares an operation's result with zero or with anything.
func (c *crosser[T]) function(op operation[T], relation int, swapped, withZero bool, u use) twin[T] {
	c.text.Reset()
	c.regs, c.constants = 0, nil
	// What comes first cannot part the operation from its use.
	yes, no := c.leaf(1), c.leaf(2)
	var y term[T]
	switch {
	case !withZero:
		y = c.operand(2)
	case c.IntN(4) == 0:
		y = c.held(c.constant(0))
	default:
		y = c.constant(0)
	}
	x := c.detour(op(c.operand(0), c.operand(1)))
	if u == notCompared {
		c.line("return %s %s", x.reg, c.def("bool", "zero"))
		return twin[T]{c.text.String(), c.constants, func(in *inputs[T]) (T, bool) {
			y.eval(in) // it may panic
			return x.eval(in), false
		}}
	}
	if swapped {
		x, y = y, x
	}
	holds := c.def("", "%s %s %s", relations[relation], x.reg, y.reg)
	switch u {
	case asBranch:
		c.line("if %s\nreturn %s %s\nend\nreturn %s %[3]s", holds, yes.reg, c.def("bool", "zero"), no.reg)
	case asNegatedBranch:
		c.line("if %s\nreturn %s %s\nend\nreturn %s %[3]s", c.def("", "not %s", holds), no.reg, c.def("bool", "zero"), yes.reg)
	case asSelect:
		c.line("return %s %s", c.def("", "choose %s %s %s", holds, yes.reg, no.reg), c.def("bool", "zero"))
	default:
		c.line("return %s %s", no.reg, holds)
	}
	return twin[T]{c.text.String(), c.constants, func(in *inputs[T]) (T, bool) {
		a, b := x.eval(in), y.eval(in)
		truth := [...]bool{a == b, a != b, a < b, a <= b}[relation]
		if truth && u != asValue {
			return yes.eval(in), false
		}
		return no.eval(in), truth && u == asValue
	}}
}
