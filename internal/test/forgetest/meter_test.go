package forgetest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/verify"
)

// repeated joins n copies of some text, with each # replaced by the copy's number.
func repeated(n int, text, separator string) string {
	list := make([]string, n)
	for i := range list {
		list[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return strings.Join(list, separator)
}

func runText(t *testing.T, text string, opts engine.Options) outcome {
	t.Helper()
	k := parse(t, text+"\nexport F = F")
	check(t, verify.Kernel(k))
	return run(t, k, opts, 1e9)
}

// Returning from a deep recursion passes no loop and no function's entry.
func TestTheWayBackIsMetered(t *testing.T) {
	const descent = `
		global data [16000]uint8
		global total int
		global idle bool = %t
		func leaf(p *int) {
			%s
		}
		func down(n int) {
			zero int = const 0
			more = lt zero n
			if more
				one = const 1
				less = sub n one
				%s
			end
			flag *bool = global idle
			skip = load flag
			if skip
				return
			end
			p *int = global total
			a *[16000]uint8 = global data
			s []uint8 = slice [:] a
			%s
		}
		func F() {
			n = const 1700
			call down n
		}`
	for name, work := range map[string]string{
		"arithmetic": repeated(150, "x# = load p\ny# = add x# n\nstore p y#", "\n"),
		"leaves":     repeated(12, "call leaf p", "\n"),
		"values":     "f func(*int) = closure leaf\n" + repeated(12, "callvalue f p", "\n"),
		"copies":     repeated(4, "c# int = copy s s", "\n"),
		"clearing":   repeated(4, "clear s", "\n"),
	} {
		for _, recurse := range []string{"call down less", "g func(int) = closure down\ncallvalue g less"} {
			leaf := "x = load p\n" + repeated(100, "store p x", "\n")
			// The difference of the two leaves out the way down.
			idle := runText(t, fmt.Sprintf(descent, true, leaf, recurse, work), engine.Options{Skip: opt.All})
			busy := runText(t, fmt.Sprintf(descent, false, leaf, recurse, work), engine.Options{Skip: opt.All})
			if idle.err != nil || busy.err != nil {
				t.Fatal(idle, busy)
			}
			const slice = 300_000
			if fuel, polls := busy.fuel-idle.fuel, busy.polls-idle.polls; fuel < 2*slice || fuel > (polls+1)*slice {
				t.Errorf("%s: %d fuel was spent with %d looks at the context", name, fuel, polls)
			}
		}
	}
}

// Each of these does work in proportion to n, which the fuel must follow.
func TestNoWorkIsFree(t *testing.T) {
	const n = 320
	ints, xs := repeated(n, "a# int", ", "), repeated(n, "x", " ")
	for name, text := range map[string]string{
		"empty loops": "func work(x int, f func()) {\n" + repeated(n, "loop\nend", "\n") + "\n}",
		"captures":    "func work(x int, f func()) {\ncallvalue f\n}",
		"arguments":   "func fail(" + ints + ") {\nraise\n}\nfunc work(x int, f func()) {\nguard\ncall fail " + xs + "\nend\n}",
		"routines": "global data [1280]uint8\nfunc work(x int, f func()) {\na *[1280]uint8 = global data\ns []uint8 = slice [:] a\n" +
			"needle []uint8 = slice [:high] s x\n_ int = routine count needle s\n}",
		"big results": "func many(v [12]int) (" + repeated(n, "[12]int", ", ") + ") {\nreturn " + repeated(n, "v", " ") + "\n}\n" +
			"func work(x int, f func()) {\nv [12]int = zero\n" + repeated(n, "r#", ", ") + " = call many v\n}",
	} {
		fuel := func(call string) int64 {
			o := runText(t, text+"\nfunc bound["+ints+"]() {\n}\nfunc F() {\nx = const 1\nf func() = closure bound "+xs+"\n"+call+"\n}",
				engine.Options{Skip: opt.All})
			if o.err != nil {
				t.Fatal(name, o.err)
			}
			return o.fuel
		}
		least := int64(n / 16)
		if name == "big results" || name == "routines" {
			least = n * 2
		}
		if cost := fuel("call work x f\ncall work x f") - fuel("call work x f"); cost < least {
			t.Errorf("%s: %d of them cost %d fuel", name, n, cost)
		}
	}
}

// A length in memory has 32 bits, and elements of no size let an array be longer than that.
func TestLengthsAreNeverCutShort(t *testing.T) {
	o := runText(t, `
		global kept []struct{}
		func F() int {
			a *[4294967301]struct{} = new
			s []struct{} = slice [:] a
			p *[]struct{} = global kept
			store p s
			again = load p
			n int = len again
			return n
		}`, engine.Options{})
	if o.err == nil || o.err.Code != diag.KernelPanic {
		t.Errorf("got %v, want a panic", o)
	}
}

// Values of no size make no code, but lowering must still count the lists of them that it walks.
func TestEmptyResultsCountAsWork(t *testing.T) {
	text := "type Many = func() (" + repeated(40_000, "struct{}", ", ") + ")\n" +
		repeated(1200, "func f#() : Many {\n}", "\n") + "\nfunc F() {\n" + repeated(1200, "c# Many = closure f#", "\n") + "\n}"
	if o := runText(t, text, engine.Options{Skip: opt.All}); o.err == nil || o.err.Code != diag.PackageSize {
		t.Errorf("got %v, want %s", o, diag.PackageSize)
	}
}
