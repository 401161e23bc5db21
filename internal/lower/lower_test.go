package lower

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/verify"
)

func parse(t *testing.T, text string) *ir.Kernel {
	t.Helper()
	k, err := irtext.Parse("test.ir", text)
	if err == nil {
		err = verify.Kernel(k)
	}
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestEveryOperationHasABackEnd(t *testing.T) {
	for op := ir.OpInvalid + 1; op < ir.NumOps; op++ {
		if emitters[op] == nil {
			t.Errorf("nothing lowers %v", op)
		}
	}
}

func TestEscapes(t *testing.T) {
	k := parse(t, `
type Pair struct{ a int; b int }
global kept *Pair
func reads(p *Pair) {
	x = load p
}
func keeps(p *Pair) {
	g **Pair = global kept
	store g p
}
func forwards(p *Pair) {
	call keeps p
}
func F() *int {
	direct *Pair = new
	a *int = fieldaddr 0 direct
	x = load a
	read *Pair = new
	call reads read
	forwarded *Pair = new
	call forwards forwarded
	returned *Pair = new
	b *int = fieldaddr 1 returned
	huge *[100000]int = new
	return b
}`)
	l := &lowerer{ctx: t.Context(), k: k, passes: opt.All, layout: layout.New(k), forms: make([]*form, len(k.Types)), funcs: make([]funcInfo, len(k.Funcs))}
	l.findEscapes()
	l.findObserved()
	var got []usage
	for _, in := range k.Funcs[3].Code {
		if in.Op == ir.OpNew {
			got = append(got, l.funcs[3].usage[in.Defs[0]])
		}
	}
	if want := []usage{usedDirectly, usedByAddress, escapes, escapes, escapes}; !slices.Equal(got, want) {
		t.Errorf("usages are %v, want %v", got, want)
	}
	for i, f := range l.funcs {
		if want := i == 3; f.observed != want {
			t.Errorf("%s: observed is %v, want %v", k.Funcs[i].Name, f.observed, want)
		}
	}
}

// A branch to the outer loop comes before the inner one's last, from which it can be reached.
func TestLoopSpansTakeInInnerLoops(t *testing.T) {
	k := parse(t, `
func F(c bool) {
	loop outer:
		loop inner:
			if c
				br outer
			end
			if c
				br inner
			end
			x = not c
		end
	end
}`)
	if got, want := new(lowerer).loopSpans(k.Funcs[0].Code), []span{{0, 6}, {1, 6}}; !slices.Equal(got, want) {
		t.Errorf("spans are %v, want %v", got, want)
	}
}

func TestOnlyWrittenStaticDataIsBounded(t *testing.T) {
	const huge = "global g [20000000]int = {1}\n"
	k := parse(t, huge+"global after int = 2")
	if m, err := Lower(t.Context(), k, layout.New(k), opt.All); err != nil || len(m.Static) > 1<<20 {
		t.Errorf("zeroes are held, or refused: %v", err)
	}
	k = parse(t, huge+"global beyond [20000000]int = {1}")
	if _, err := Lower(t.Context(), k, layout.New(k), opt.All); !errors.Is(err, diag.PackageSize) {
		t.Errorf("got %v, want %s", err, diag.PackageSize)
	}
}

func TestHugeStaticDataIsRefused(t *testing.T) {
	k := parse(t, `global g [1000000000]int = {1}`)
	if _, err := Lower(t.Context(), k, layout.New(k), opt.All); !errors.Is(err, diag.PackageSize) {
		t.Errorf("got %v, want %s", err, diag.PackageSize)
	}
}

func TestCountersNeedNoCheck(t *testing.T) {
	const loop = `export F = f
func f(s []int) {
	i int = var
	start int = const %d
	set i start
	loop L:
		at int = get i
		n int = len s
		done bool = le n at
		if done
			return
		end
		p *int = indexaddr s at
		store p at
		step int = const %d
		next int = add at step
		set i next
		br L
	end
}`
	for _, c := range []struct {
		start, step int
		checked     bool
	}{{0, 1, false}, {3, maxStep, false}, {-1, 1, true}, {0, -1, true}, {0, maxStep + 1, true}, {maxStart + 1, 1, true}} {
		k := parse(t, fmt.Sprintf(loop, c.start, c.step))
		m, err := Lower(t.Context(), k, layout.New(k), opt.All)
		if err != nil {
			t.Fatal(err)
		}
		if checked := slices.ContainsFunc(m.Sites, func(s abi.Site) bool { return s.Fault == abi.FaultIndex }); checked != c.checked {
			t.Errorf("from %d by %d: checked is %t", c.start, c.step, checked)
		}
	}
}
