package opt_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/verify"
)

// parse takes a kernel that exports F, in which a semicolon also ends a line.
func parse(t *testing.T, text string) *ir.Kernel {
	t.Helper()
	k, err := irtext.Parse("test.ir", strings.ReplaceAll(text, "; ", "\n")+"\nexport F = F")
	if err == nil {
		err = verify.Kernel(k)
	}
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// optimize also checks that the output verifies, and that the input is unchanged.
func optimize(t *testing.T, k *ir.Kernel, passes opt.Pass) *opt.Kernel {
	t.Helper()
	before := irtext.Print(k)
	out := opt.Optimize(k, passes)
	if err := verify.Optimized(&out.Kernel); err != nil {
		t.Fatal(err)
	}
	if irtext.Print(k) != before {
		t.Fatal("the input changed")
	}
	return out
}

// outline spells the operations of F, with the value of each constant.
func outline(k *opt.Kernel) string {
	var words []string
	for _, in := range k.Funcs[k.Exports[0].Func].Code {
		if in.Op == ir.OpConst {
			words = append(words, fmt.Sprint(int64(in.Aux)))
		} else {
			words = append(words, in.Op.String())
		}
	}
	return strings.Join(words, " ")
}

func TestRewrites(t *testing.T) {
	const shared = `
		type T int
		type I interface{ M() int }
		method (T) M() int = m
		func m(t T) int {; n int = retype t; d = add n n; return d; }
		func bound[x int]() int {; n = neg x; return n; }
		func apply(f func() int) int {; n = callvalue f; return n; }
		func sign(b bool) int {; if b; n = const -1; return n; end; }
		func guarded() {; guard; end; }
		func fails() {; raise; }
		func again() {; call again; }
		`
	for _, test := range []struct{ name, fn, want string }{
		{"constants wrap", "() int8 {; a int8 = const 100; b = add a a; return b", "-56 return"},
		{"unsigned order", "() bool {; a uint64 = const 18446744073709551615; b uint64 = const 1; c = lt a b; return c", "0 return"},
		{"a long shift", "() int {; a = const 1; b = const 64; c = shl a b; return c", "0 return"},
		{"a negative shift still faults", "() {; a = const 1; b = const -1; c = shl a b", "1 -1 shl"},
		{"an unused division still faults", "(x int) {; y = div x x; z = mul x x", "div"},
		{"an unused copy still copies", "(a []int, b []int) {; n int = copy a b", "copy"},
		{"not less", "(x int, y int) bool {; a = lt x y; b = not a; return b", "le return"},
		{"not less, with NaNs", "(x float64, y float64) bool {; a = lt x y; b = not a; return b", "lt not return"},
		{"a repeat", "(x int) int {; a = mul x x; b = mul x x; c = add a b; return c", "mul add return"},
		{"a repeat out of scope", "(x int) int {; block; a = div x x; end; b = div x x; return b", "block div end div return"},
		{"a load is no repeat", "(p *int) int {; a = load p; b = neg a; store p b; c = load p; return c", "load neg store load return"},
		{"a false condition", "() {; no = const false; if no; raise; end", ""},
		{"a true condition", "() {; yes = const true; if yes; raise; end", "block raise end"},
		{"code after a return", "() {; return; call fails", "return"},
		{"a known box", "(t T) T {; i I = box t; u T = assert i; return u", "return"},
		{"a wrong assertion still faults", "(t T) {; i I = box t; u int = assert i", "box assert"},
		{"a known method", "(t T) int {; i I = box t; n = invoke M i; return n", "retype add return"},
		{"a known closure", "(x int) int {; f func() int = closure bound x; n = call apply f; return n", "neg return"},
		{"an early return", "(b bool) int {; n = call sign b; return n", "var block if -1 set br end end get return"},
		{"what is not inlined", "() {; call guarded; call again; call fails", "call call call"},
	} {
		if got := outline(optimize(t, parse(t, shared+"func F"+test.fn+"; }"), opt.All)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestEachPassCanBeLeftOut(t *testing.T) {
	k := parse(t, "func twice(x int) int {; y = add x x; return y; }; func F() int {; a = const 2; b = call twice a; return b; }")
	for passes, want := range map[opt.Pass]string{
		0:                     "2 call return",
		opt.All &^ opt.Inline: "2 call return",
		opt.All &^ opt.Fold:   "2 add return",
		opt.All &^ opt.Prune:  "2 4 return",
		opt.All:               "4 return",
	} {
		if got := outline(optimize(t, k, passes)); got != want {
			t.Errorf("passes %04b: got %q, want %q", passes, got, want)
		}
	}
}

func TestOnlyWhatCannotRunIsEmptied(t *testing.T) {
	k := optimize(t, parse(t, `
		type T int
		type I interface{ Used();Unused() }
		method (T) Used() = used
		method (T) Unused() = unused
		global i I = box T: 1
		global f func() = func static
		init setup
		func used(t T) {; raise; }
		func unused(t T) {; raise; }
		func static() {; raise; }
		func setup() {; raise; }
		func dead() {; raise; }
		func F() {; p *I = global i; x = load p; invoke Used x; no = const false; if no; call dead; end; }`), opt.All)
	var emptied []string
	for _, fn := range k.Funcs {
		if len(fn.Code) == 0 {
			emptied = append(emptied, fn.Name)
		}
	}
	if want := []string{"unused", "dead"}; !slices.Equal(emptied, want) {
		t.Errorf("emptied %v, want %v", emptied, want)
	}
}

// Each function calls the one before three times, so inlining them all would never end.
func TestGrowthIsBounded(t *testing.T) {
	text := "func f0(f func()) {; callvalue f; }\n"
	for i := range 200 {
		text += fmt.Sprintf("func f%d(f func()) {; callvalue f%s; }\n", i+1, strings.Repeat(fmt.Sprintf("; call f%d f", i), 3))
	}
	k := parse(t, text+"func self[n int]() {; f func() = closure self n; call f200 f; }; func F(n int) {; f func() = closure self n; callvalue f; }")
	size := func(k *ir.Kernel) (n int) {
		for _, fn := range k.Funcs {
			n += len(fn.Code)
		}
		return n
	}
	if before, after := size(k), size(&optimize(t, k, opt.Inline|opt.Fold).Kernel); after <= before || after > 2*before+1000 {
		t.Errorf("%d instructions became %d", before, after)
	}
}

// The limits are on packages. Inlining may pass them, and the output must still verify.
func TestOutputMayPassTheLimits(t *testing.T) {
	k := parse(t, "func G(b bool) {; if b; return; end; }; func F(b bool) {\n"+
		strings.Repeat("block\n", ir.MaxNesting)+"call G b\n"+strings.Repeat("end\n", ir.MaxNesting)+"}")
	if err := verify.Optimized(&opt.Optimize(k, opt.Inline).Kernel); err != nil {
		t.Error(err)
	}
}
