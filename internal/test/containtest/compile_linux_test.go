package containtest

import (
	"errors"
	"slices"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/backend/amd64"
	"github.com/cordon/cordon/internal/backend/check"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/lower"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/test/backends"
)

func needNative(t *testing.T) {
	t.Helper()
	if !slices.Contains(backends.All(), engine.Native) {
		t.Skip(engine.Native.Check())
	}
}

// A generated is what all of a package's functions took.
type generated struct {
	// size is that of the WebAssembly, and work is lowering's estimate, on which its limits are.
	size, work, polls, bytes int
}

func generate(t *testing.T, text string) (g generated, err error) {
	k, err := irtext.Parse("shape.ir", text)
	if err != nil {
		t.Fatalf("%.500v", err)
	}
	k = &opt.Optimize(k, opt.All).Kernel
	m, err := lower.Lower(t.Context(), k, layout.New(k), opt.All)
	if err != nil {
		return g, err
	}
	module := amd64.Parse(m.Wasm)
	target := &amd64.Target{Elements: 1 << 20, Entry: func(uint32) int32 { return 0 }}
	around := &check.Layout{Slots: 1 << 21, Elements: 1 << 20, SharedEnd: 8 * int32(module.Overflow), IsEntry: func(int64) bool { return false }}
	for f := module.Imports; f < module.Funcs(); f++ {
		made := module.Compile(uint32(f), target, func() { g.polls++ })
		made.Place(0)
		if _, err := check.Func(made.Bytes, made.CodeSize, 0, around); err != nil {
			return g, err
		}
		g.bytes += len(made.Bytes)
	}
	g.size, g.work = len(m.Wasm), m.Work+len(m.Wasm)
	return g, nil
}

// The generator polls after each so many steps, so the polls measure its work on any machine.
func TestGeneratingIsLinear(t *testing.T) {
	const workPerPoll, bytesPerWork = 256, 8
	sizes := []int{1}
	if long {
		sizes = []int{1, 3, 10}
	}
	polls := 0
	for _, s := range shapes {
		for _, times := range sizes {
			g, err := generate(t, s.text(times*s.usual))
			if times > 1 && errors.Is(err, diag.PackageSize) {
				continue
			}
			if t.Logf("%s, %d times: %+v", s.name, times, g); err != nil || g.polls > 1+g.work/workPerPoll || g.bytes > bytesPerWork*g.work {
				t.Errorf("%s, at %d times its size: %+v, %v", s.name, times, g, err)
			}
			polls += g.polls
		}
	}
	if polls == 0 {
		t.Error("the generator never polls")
	}
}

// The engine waits on the context at each of the generator's polls, so a fuse acts in the midst of compiling.
func TestCompilingIsInterrupted(t *testing.T) {
	if childsBackend == "" {
		needNative(t)
	}
	if !inChildOn(t, []engine.Backend{engine.Native}, noPackage) {
		return
	}
	text := "export G = G\nfunc G(c bool, x int) {\np *int = new\ns []int = zero\n" + recur + "}\n" +
		"func F(x int, c bool, p *int, s []int) {\nif c\n" + each(1200, "a# = load p\nstore p x\n") +
		"no bool = zero\ncall F x no p s\n" + each(1200, "store p a#\n") + "end\n}\n"
	pkg := encode(t, text)
	call := func(f *fuse, act func(*cordon.Instance)) (plugin *cordon.Plugin, err error) {
		plugin = mustLoad(t.Context(), t, newHost(t), pkg)
		in, cancel := instantiate(t, plugin), f.blow
		if f.blow = func() { act(in) }; act == nil {
			f.blow = cancel
		}
		_, err = in.Call(f, "G", true, 1)
		return plugin, err
	}
	whole := newFuse(t, 0, 0)
	if _, err := call(whole, nil); err != nil || whole.waits.Load() < 10 {
		t.Fatalf("the call gives %v after %d polls", err, whole.waits.Load())
	}
	closing := func(in *cordon.Instance) { _ = in.Close() }
	for code, act := range map[cordon.Code]func(*cordon.Instance){cordon.ErrCallCanceled: nil, cordon.ErrCallClosed: closing} {
		f := newFuse(t, 0, whole.waits.Load()/2)
		plugin, err := call(f, act)
		if cordon.CodeOf(err) != code || f.waits.Load() > f.atWait+1 {
			t.Errorf("interrupted at poll %d, the call gives %v at poll %d; want %s", f.atWait, err, f.waits.Load(), code)
		}
		if _, err := instantiate(t, plugin).Call(t.Context(), "G", true, 1); err != nil {
			t.Errorf("after %s, another instance gives %v", code, err)
		}
	}
}
