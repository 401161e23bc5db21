package forgetest

import (
	"testing"

	"github.com/cordon/cordon"
)

// fits is a kernel that says how many values of a type the engine finds at the address p, which setup defines.
func fits(name, setup, typ, want string) forgery {
	return forgery{name: name, want: "[" + want + "]", text: `
type Node struct{ n int; next *Node }
type Rep struct{ p *int }
global first [2]int
global second [2]int
func task[x *int]() {
}
func F() int {
	one = const 1
	two = const 2
	many = const 1000
	number *int = new
` + setup + `
	s []` + typ + ` = span p many
	n = len s
	return n
}`}
}

func TestUnsafeForgeries(t *testing.T) {
	const (
		node  = "x *Node = new\np = addr x"
		bytes = "five = const 5\nx []byte = makeslice five five\n"
		// The cell that refof makes for a pointer is one of that pointer's type.
		cell = "boxed any = box number\nr = refof boxed\np = refaddr r"
	)
	newVictim(t, anySymbol).try(t, []forgery{
		fits("a type as itself", node, "Node", "1"),
		fits("bytes stop at a reference", node, "byte", "8"),
		fits("a number as a pointer", node, "*int", "0"),
		fits("bytes stop at their exact end", bytes+"p = addr x", "byte", "5"),
		fits("bytes as a string's header", "x *[64]byte = new\np = addr x", "string", "0"),
		fits("a pointer as an opaque", "x **int = new\np = addr x", "opaque", "0"),
		fits("an opaque as a pointer", "x *opaque = new\np = addr x", "*int", "0"),
		fits("a pointer as a longer one", "x **int32 = new\np = addr x", "*int", "0"),
		fits("an interface as a ref", "x *any = new\np = addr x", "ref", "0"),
		fits("an interface as a narrower one", "x *any = new\np = addr x", "interface{ M() }", "0"),
		fits("a function as another", "x *func() = new\np = addr x", "func(*int)", "0"),
		fits("a map as another", "x *map(Rep)[int]int = new\np = addr x", "map(Node)[int]int", "0"),
		fits("a slice's length", "x *[]int = new\nq = addr x\nword = const 8\np = offset q word", "uint32", "0"),
		fits("refof's cell", cell, "*int", "1"),
		fits("refof's cell as an opaque", cell, "opaque", "0"),
		fits("a closure's code", "f func() = closure task number\np = addr f", "byte", "0"),
		fits("the next global", "g *[2]int = global first\nh *[2]int = global second\nrest []int = slice [low:] g two\np = addr rest", "int", "0"),
		fits("the next object", "x []int = makeslice two two\ny []int = makeslice two two\nrest []int = slice [low:] x two\np = addr rest", "int", "0"),
		fits("the header of an object", "q = addr number\nback = const -8\np = offset q back", "byte", "0"),
		fits("the next literal", "a = string \"one\"\nb = string \"two\"\np = addr a", "byte", "3"),
		fits("beyond an empty value", "x *struct{} = new\np = addr x", "byte", "0"),
		fits("an offset from nil", "q opaque = zero\np = offset q many", "byte", "0"),
		fits("an offset that wraps", "q = addr number\nfar = const 4294967296\np = offset q far", "byte", "0"),
		{name: "a slice longer than its object", want: "[false false false]", text: `func F() (bool, bool, bool) {
			` + bytes + `p = addr x
			target *[]byte = new
			boxed any = box target
			cell = refof boxed
			r = refelem cell
			six = const 6
			minus = const -1
			wraps = const 4294967297
			a = refspan r p six six
			b = refspan r p minus five
			c = refspan r p wraps wraps
			return a b c
		}`},
		{name: "a write to a literal", code: cordon.ErrKernelPanic, want: "string literal", text: `func F() {
			s = string "shared"
			b []byte = view s
			clear b
		}`},
		{name: "a string that changes", want: "[0 7]", text: `func F() (byte, byte) {
			` + bytes + `s string = view x
			i = const 0
			before byte = index s i
			p *byte = indexaddr x i
			seven byte = const 7
			store p seven
			after byte = index s i
			return before after
		}`},
	})
}
