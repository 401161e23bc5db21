package containtest

import (
	"errors"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

// wazero gives a slot in the native frame to every value that lives across a call,
// and makes a value for each variable wherever paths meet. Each of these
// recursions has far more of them than it has locals, or keeps all that it has.
func TestNativeFramesFitTheirWeights(t *testing.T) {
	if !inChild(t, noPackage) {
		return
	}
	const n = 60
	for name, body := range map[string]string{
		"locals": each(10*n, "a# = load p\nstore p x\n") + recur + each(10*n, "store p a#\n"),
		"merges": each(n, declare) + each(n, "if c\n") + each(n, assign+"store p x\n") + each(n, "end\n"+recur) + each(n, consume),
	} {
		text := strings.Replace(function(body), "export F = F", "export G = G", 1) +
			"func G(c bool, x int) {\np *int = new\ns []int = zero\n" + recur + "}\n"
		plugin, err := newHost(t).Load(t.Context(), encode(t, text), cordon.NewPolicy().WithMemory(memoryLimit))
		if err != nil {
			t.Fatal(err)
		}
		grew := growth(t, func() { _, err = instantiate(t, plugin).Call(t.Context(), "G", true, 1) })
		if t.Logf("%s: grew by %.1f MiB", name, mib(grew)); !errors.Is(err, cordon.ErrLimitMemory) || grew > 2*memoryLimit+16<<20 {
			t.Errorf("%s: the process grew by %.1f MiB, and the call gave %.200v", name, mib(grew), err)
		}
	}
}

// An error names a function once for each of its frames.
func TestLongNamesAreCutInTraces(t *testing.T) {
	if !inChild(t, noPackage) {
		return
	}
	name := "F" + strings.Repeat("x", 100_000)
	text := "export F = " + name + "\nfunc " + name + "() {\np *int = new\ncall Keep p\ncall " + name + "\nx = load p\n}\n" +
		"global g *int\nfunc Keep(p *int) {\ng **int = global g\nstore g p\n}\n"
	plugin, err := newHost(t).Load(t.Context(), encode(t, text), cordon.NewPolicy().WithMaxCallDepth(1000))
	if err != nil {
		t.Fatal(err)
	}
	_, err = instantiate(t, plugin).Call(t.Context(), "F")
	e, ok := errors.AsType[*cordon.Error](err)
	if !ok || e.Code != cordon.ErrLimitStack || len(e.Stack) == 0 {
		t.Fatalf("got %.200v, want %s with a stack", err, cordon.ErrLimitStack)
	}
	for _, frame := range e.Stack {
		if len(frame.Function) > 2000 {
			t.Fatalf("a frame's name has %d bytes", len(frame.Function))
		}
	}
}
