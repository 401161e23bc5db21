package forgetest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

// madePrelude is a kernel with functions that make types. The body of F follows some constants and handles.
const madePrelude = `
type Number struct{ N int }
type Link struct{ p *int }
type Getter interface{ Get() int }
method (Number) Get() int = get
func get(x Number) int {
	n = field 0 x
	return n
}
func words(a uint32, b uint32, n int) []uint32 {
	zero = const 0
	one = const 1
	two = const 2
	s []uint32 = makeslice two two
	p *uint32 = indexaddr s zero
	store p a
	q *uint32 = indexaddr s one
	store q b
	t []uint32 = slice [:high] s n
	return t
}
func mk(kind int, n int, a uint32, b uint32, parts int, rep uint32) uint32 {
	s = call words a b parts
	h uint32 = maketype kind n s rep
	return h
}
func record(field uint32, embedded uint32, name string) uint32 {
	zero = const 0
	two = const 2
	three = const 3
	s = call words field embedded two
	texts []string = makeslice three three
	p *string = indexaddr texts zero
	store p name
	h uint32 = makestruct s texts
	return h
}
func refused(h uint32) bool {
	none uint32 = const 0
	ok = eq h none
	return ok
}
func assigns(to uint32, from uint32) bool {
	a ref = refnew to
	b ref = refnew from
	ok bool = refassign a b
	return ok
}
func captor[n int]() int {
	return n
}
func F() bool {
	zero = const 0; one = const 1; two = const 2; minus = const -1; huge = const 4611686018427387904
	none uint32 = const 0; yes uint32 = const 1; wild uint32 = const 4000000000
	array = const 17; channel = const 18; function = const 19; iface = const 20; mapping = const 21; pointer = const 22; list = const 23; text = const 24
	n = string "N"; p = string "p"
	i0 int = zero; i1 any = box i0; integer uint32 = typeof i1
	a0 *int = zero; a1 any = box a0; address uint32 = typeof a1
	n0 *Number = zero; n1 any = box n0; numberPtr uint32 = typeof n1
	l0 *Link = zero; l1 any = box l0; linkPtr uint32 = typeof l1
	v0 Number = zero; v1 any = box v0; number uint32 = typeof v1
	%s
	return ok
}`

// A type that is made at run time is laid out by the host, from parts that it already knows.
func TestMadeTypes(t *testing.T) {
	var forgeries []forgery
	add := func(name, body string, code cordon.Code, want string) {
		text := strings.ReplaceAll(fmt.Sprintf(madePrelude, body), "; ", "\n")
		forgeries = append(forgeries, forgery{name, text, code, want})
	}
	for _, operands := range []string{
		"pointer zero wild none one none", "pointer zero none none one none", "pointer zero integer none zero none",
		"list zero integer integer two none", "array minus integer none one none", "channel zero integer none one numberPtr",
		"iface zero integer none one none", "text zero integer none one none", "huge zero integer none one none",
		"function two integer none one numberPtr", "function minus integer none one numberPtr",
		"mapping zero integer integer two none", "mapping zero integer integer two integer", "mapping zero integer integer two number",
		"pointer zero number none one linkPtr", "array one integer none one linkPtr",
	} {
		add("maketype "+operands, "h = call mk "+operands+"; ok = call refused h", "", "[true]")
	}
	const (
		maps    = "a = call mk mapping zero integer integer two numberPtr; b = call mk mapping zero integer integer two linkPtr; "
		chans   = "a = call mk channel one integer none one numberPtr; b = call mk channel two integer none one linkPtr; "
		records = "a = call record integer none p; b = call record address none p; "
		inLists = "x = call mk list zero a none one none; y = call mk list zero b none one none; "
		inPtrs  = "x = call mk pointer zero a none one none; y = call mk pointer zero b none one none; "
		boxed   = "r ref = refnew h; x any = refbox r; "
	)
	for body, want := range map[string]bool{
		"h = call mk pointer zero integer none one none; ok = eq h address":                                                  true,
		"h = call record wild none n; ok = call refused h":                                                                   true,
		"h = call record integer none n; ok = call assigns number h":                                                         true,
		"h = call record integer none p; ok = call assigns number h":                                                         false,
		maps + "h = call mk mapping zero integer integer two a; ok = call refused h":                                         true,
		maps + "ok = call assigns a numberPtr":                                                                               true,
		maps + "ok = call assigns a linkPtr":                                                                                 false,
		maps + "ok = call assigns a b":                                                                                       false,
		maps + inLists + "ok = call assigns x y":                                                                             false,
		maps + inPtrs + "ok = call assigns x y":                                                                              false,
		maps + "r ref = refnew a; q **Link = refcast r; ok = isnil q":                                                        true,
		maps + "r ref = refnew a; s ref = refnew integer; ok bool = refpoint r s":                                            false,
		chans + "ok = call assigns a b":                                                                                      false,
		records + "ok = call assigns b a":                                                                                    false,
		records + inLists + "ok = call assigns y x":                                                                          false,
		records + inPtrs + "r ref = refnew y; s ref = refnew a; ok bool = refpoint r s":                                      false,
		records + inPtrs + "r ref = refnew y; s ref = refnew b; ok bool = refpoint r s":                                      true,
		records + "r ref = refnew a; f ref = reffield r one; h = reftype f; ok = eq h none":                                  true,
		records + "r ref = refnew a; f ref = reffield r zero; q **int = refcast f; ok = isnil q":                             true,
		records + inLists + "r ref = refnew x; s ref = refnew y; _ = refmake r one one; ok bool = refslice s r zero one one": false,

		// An array is no longer than the slice beneath it.
		"a = call mk array two integer none one none; x = call mk pointer zero a none one none; r ref = refnew x; " +
			"s []int = makeslice one two; b any = box s; e ref = refof b; ok bool = refpoint r e": false,
		"a = call mk array one address none one none; x = call mk pointer zero a none one none; r ref = refnew x; " +
			"s []int = makeslice one two; b any = box s; e ref = refof b; ok bool = refpoint r e": false,

		// The ids just before and after those that were made are not types.
		records + "step uint32 = const 32; h = add b step; r ref = refnew h; t = reftype r; ok = eq t none": true,
		"c func() int = closure captor one; _ = callvalue c; " + records +
			"step uint32 = const 32; h = sub a step; r ref = refnew h; t = reftype r; ok = eq t none": true,
		// The kind in a handle is not believed.
		records + "h = xor a yes; r ref = refnew h; t = reftype r; ok = eq t a": true,

		"h = call record number yes n; " + boxed + "g Getter = assert x; v = invoke Get g; ok = eq v zero": true,
		"h = call record number none n; " + boxed + "g Getter, ok bool = assert x":                         false,
		"h = call mk pointer zero number none one none; h2 = call mk list zero number none one none; r ref = refnew h2; " +
			"x any = refbox r; g Getter, ok bool = assert x": false,
		"h = call record number yes n; " + boxed + "v Number, ok bool = assert x": false,
	} {
		add(body, body, "", fmt.Sprint([]bool{want}))
	}
	add("a size that overflows", "a = call mk array huge address none one none; h = call mk array huge a none one none; r ref = refnew h; t = reftype r; ok = call refused t",
		cordon.ErrLimitMemory, "")
	add("endless nesting", "v uint32 = var; set v address; ok bool = zero; loop; a = get v; b = call record a none n; set v b; br 0; end",
		cordon.ErrKernelFatal, "inside one another")
	add("endless types", "v uint32 = var; set v address; ok bool = zero; loop; a = get v; b = call mk list zero a none one none; set v b; br 0; end",
		cordon.ErrLimitFuel, "")
	add("a vast name", "size = const 17000000; b []uint8 = makeslice size size; s string = tostring b; h = call record integer none s; ok = call refused h",
		cordon.ErrKernelFatal, "bytes of names")
	v := newVictim(t, anySymbol)
	v.policy = v.policy.WithMemory(128 << 20).WithFuel(3e7)
	v.try(t, forgeries)
}
