package opt_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/opt"
)

// A number is F's argument, and then its result.
type number int64

func (n *number) Put(run *engine.Run, at engine.Addr) error {
	run.Heap().Store(at, 8, uint64(*n))
	return nil
}

func (n *number) Take(run *engine.Run, at engine.Addr) error {
	*n = number(run.Heap().Load(at, 8))
	return nil
}

// wantOutcomes calls F with each number. An outcome is a result or a stack trace, and no pass may change it.
func wantOutcomes(t *testing.T, k *ir.Kernel, want map[number]string) {
	t.Helper()
	for _, skip := range []opt.Pass{0, opt.Inline, opt.All} {
		p, err := engine.Compile(t.Context(), k, engine.Options{Skip: skip, CollectAlways: true})
		if err != nil {
			t.Fatal(err)
		}
		for arg, want := range want {
			if got := outcome(t, p, arg); got != want {
				t.Errorf("without passes %04b, F(%d) gave %s, want %s", skip, arg, got, want)
			}
		}
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	}
}

func outcome(t *testing.T, p *engine.Program, n number) string {
	in, err := p.NewInstance(engine.Config{Limits: engine.Limits{Memory: 8 << 20, CallDepth: 10000}})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	if err = in.Call(engine.NewRun(t.Context(), engine.Budget{Fuel: 1e8, Time: time.Hour, Allocated: 1e9}), 0, &n); err == nil {
		return fmt.Sprint(n)
	}
	e, ok := errors.AsType[*diag.Error](err)
	if !ok || e.Code != diag.KernelPanic {
		t.Fatal(err)
	}
	var calls []string
	for _, f := range e.Stack {
		calls = append(calls, fmt.Sprintf("%s@%s:%d", strings.TrimPrefix(f.Function, "main."), f.File, f.Line))
	}
	return strings.Join(calls, " ")
}

// In inner, 1 divides by zero, and 2 aborts with the sites that callers gives.
const callees = `
	func inner(x int) int @"a.go":10 {
		one = const 1
		d = sub x one
		q = div x d @11
		two = const 2
		stop = eq x two
		if stop
			call report @12
		end
		return q
	}
	func report() @"r.go":1 {
		n = const 20
		room []uintptr = makeslice n n
		skip = const 1
		count int = callers skip room
		sites []uintptr = slice [:high] room count
		reason = const 0
		why = string "asked"
		abort reason why sites
	}
	func wrapper thunk(x int) int @"w.go":1 {
		y = call inner x
		return y
	}
	func outer(x int) int @"b.go":20 {
		y = call thunk x @21
		return y
	}
	`

func TestTracesShowInlinedCalls(t *testing.T) {
	k := parse(t, callees+`func F(x int) int @"c.go":30 {; a = call outer x @31; b = call outer a @32; return b; }`)
	if code := outline(optimize(t, k, opt.All)); strings.Count(code, "div") != 2 {
		t.Fatalf("the calls are not inlined: %s", code)
	}
	wantOutcomes(t, k, map[number]string{
		0: "0",
		1: "inner@a.go:11 outer@b.go:21 F@c.go:31",
		2: "inner@a.go:12 outer@b.go:21 F@c.go:31",
		3: "inner@a.go:11 outer@b.go:21 F@c.go:32",
	})
}

// filler adds 500 to the variable sum, in enough instructions for a part.
func filler(name string) string { return adding(name, 500) }

func adding(name string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%s%d = get sum; %[1]s%[2]d_ = add %[1]s%[2]d one; set sum %[1]s%[2]d_\n", name, i)
	}
	return b.String()
}

func wantSplit(t *testing.T, k *ir.Kernel) {
	t.Helper()
	if parts := len(optimize(t, k, opt.All).Funcs) - len(k.Funcs); parts < 3 {
		t.Fatalf("only %d parts were split off", parts)
	}
}

func TestTracesHideParts(t *testing.T) {
	k := parse(t, callees+`func F(x int) int @"c.go":30 {; sum int = var; one = const 1; `+filler("a")+
		"block\n"+filler("b")+"y = call outer x @31\n"+filler("c")+"end\n"+filler("d")+
		"z = rem one x @32\n"+filler("e")+"total = get sum; return total; }")
	wantSplit(t, k)
	wantOutcomes(t, k, map[number]string{
		0: "F@c.go:32",
		1: "inner@a.go:11 outer@b.go:21 F@c.go:31",
		2: "inner@a.go:12 outer@b.go:21 F@c.go:31",
		3: "2500",
	})
}

func TestPartsKeepValuesAndExits(t *testing.T) {
	when := func(n int, action string) string {
		return fmt.Sprintf("n%d = const %[1]d; is%[1]d = eq x n%[1]d; if is%[1]d; %s; end\n", n, action)
	}
	k := parse(t, `
		global kept *int
		func F(x int) int {
			sum int = var; one = const 1; p *int = new; store p x; g **int = global kept; store g p; none *int = zero; store g none
			block done:
			loop again:
		`+filler("a")+when(1, "early = get sum; return early")+when(2, "br done")+
		when(3, "now = get sum; limit = const 2000; more = lt now limit; if more; br again; end")+
		filler("b")+"litter *int = new; store g litter\n"+filler("c")+"end\n"+filler("d")+"end\n"+
		"guard\n"+filler("e")+"was = get sum; next = add was one; set sum next\n"+when(4, "raise")+filler("f")+"end\n"+
		"total = get sum; held = load p; both = add total held; return both; }")
	wantSplit(t, k)
	wantOutcomes(t, k, map[number]string{0: "3001", 1: "500", 2: "1503", 3: "4504", 4: "2505"})
}

// F counts down by way of G, with an arm for each remainder of 3. Below zero it fails.
func TestArmsOfRecursionMove(t *testing.T) {
	arm := func(n int, name, rest string) string {
		return fmt.Sprintf("%sn = const %d; %[1]sis = eq way %[1]sn; if %[1]sis\n%[3]s%s; end\n", name, n, adding(name, 50), rest)
	}
	text := `
		func G(x int) int @"g.go":1 {; guard; end; y = call F x @2; return y; }
		func F(x int) int @"f.go":1 {
			sum int = var; one = const 1; three = const 3; way = rem x three; less = sub x one
			block done:
		` + arm(0, "a", "early = get sum; return early") +
		arm(1, "b", "y = call G less @3; set sum y; br done") +
		arm(2, "c", "z = call G less @4; was = get sum; both = add was z; set sum both") +
		arm(-1, "d", "none = add x one; q = div one none @5") + "end\n" + "total = get sum; next = add total one; return next; }"
	k := parse(t, text)
	wantSplit(t, k)
	if code := optimize(t, k, opt.All).Funcs[k.Exports[0].Func].Code; len(code) > 100 {
		t.Errorf("F keeps %d instructions", len(code))
	}
	flat := parse(t, strings.Replace(text, "call F x @2", "neg x", 1))
	if parts := len(optimize(t, flat, opt.All).Funcs) - len(flat.Funcs); parts > 0 {
		t.Errorf("without recursion, %d parts were split off", parts)
	}
	wantOutcomes(t, k, map[number]string{0: "50", 1: "51", 2: "102", -1: "F@f.go:5", -2: "1"})
}
