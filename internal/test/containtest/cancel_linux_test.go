package containtest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/lower"
)

// A fuse is a context that acts at a chosen step of a load, whatever the machine's speed.
// It counts looks, which are calls of Err, and waits, which are calls of Done.
type fuse struct {
	context.Context
	looks, waits   atomic.Int64
	atLook, atWait int64
	blow           func()
}

// newFuse returns a fuse that cancels itself. A step of 0 never comes.
func newFuse(t *testing.T, atLook, atWait int64) *fuse {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return &fuse{Context: ctx, atLook: atLook, atWait: atWait, blow: cancel}
}

func (f *fuse) Err() error {
	if f.looks.Add(1) == f.atLook {
		f.blow()
	}
	return f.Context.Err()
}

func (f *fuse) Done() <-chan struct{} {
	if f.waits.Add(1) == f.atWait {
		f.blow()
	}
	return f.Context.Done()
}

// manyFunctions returns the text of a package that has about 36 instructions in each of n functions.
// Packages of different variants differ in their bytes alone.
func manyFunctions(n, variant int) string {
	body := each(7, "q# *int = indexaddr s i\nj# = load q#\nk# = add j# i\nl# = xor k# j#\nstore q# l#\n")
	return function(fmt.Sprintf("v = const %d\nstore p v\n", variant), each(n, "call G# s x\n")) +
		each(n, "func G#(s []int, i int) {\n"+body+"}\n")
}

func allocated() uint64 {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return m.TotalAlloc
}

func mustLoad(ctx context.Context, t *testing.T, host *cordon.Host, pkg []byte) *cordon.Plugin {
	t.Helper()
	plugin, err := host.Load(ctx, pkg, cordon.NewPolicy())
	if err != nil {
		t.Fatalf("%.300v", err)
	}
	return plugin
}

func wantCanceled(ctx context.Context, t *testing.T, host *cordon.Host, pkg []byte) {
	t.Helper()
	_, err := host.Load(ctx, pkg, cordon.NewPolicy())
	if !errors.Is(err, cordon.ErrCallCanceled) || !errors.Is(err, context.Canceled) {
		t.Fatalf("the load gives %v, want it canceled", err)
	}
}

// rehearse loads a package in a new host, and returns a fuse that has counted the steps.
func rehearse(t *testing.T, pkg []byte) *fuse {
	f := newFuse(t, 0, 0)
	mustLoad(f, t, newHost(t), pkg)
	return f
}

// What a load allocates after its context has ended measures the work that it goes on to do.
func TestLoadStopsAtAnyStep(t *testing.T) {
	if !inChild(t, noPackage) {
		return
	}
	pkg := encode(t, manyFunctions(1000, 0))
	start := allocated()
	looks := rehearse(t, pkg).looks.Load()
	whole := allocated() - start
	const parts = 32
	var last uint64
	for part := range int64(parts + 1) {
		host, f := newHost(t), newFuse(t, 1+part*(looks-1)/parts, 0)
		cancel, start := f.blow, allocated()
		var blown uint64
		f.blow = func() {
			blown = allocated() - start
			cancel()
		}
		wantCanceled(f, t, host, pkg)
		if after := allocated() - start - blown; after > whole/50 {
			t.Errorf("canceled at look %d of %d, it allocates %d more bytes of %d", f.atLook, looks, after, whole)
		}
		if blown > last+whole/5 {
			t.Errorf("before look %d of %d, it allocates %d bytes of %d with few looks", f.atLook, looks, blown-last, whole)
		}
		last = blown
		if part%8 == 3 {
			mustLoad(t.Context(), t, host, pkg)
		}
	}
	start = allocated()
	k, _, err := ir.Decode(pkg)
	if err == nil {
		err = lower.Check(t.Context(), k)
	}
	if lowered := allocated() - start; err != nil || last < lowered*9/10 { // only the native code is left
		t.Errorf("the last look comes after %d bytes, and lowering takes %d: %v", last, lowered, err)
	}
}

func TestCanceledLoadFailsNoOther(t *testing.T) {
	if !inChild(t, noPackage) {
		return
	}
	pkg := encode(t, manyFunctions(200, 0))
	steps := rehearse(t, pkg)
	looks, waits := steps.looks.Load(), steps.waits.Load()
	for _, first := range []*fuse{newFuse(t, looks/8, 0), newFuse(t, looks*7/8, 0), newFuse(t, 0, waits)} {
		host, second := newHost(t), make(chan error, 1)
		cancel := first.blow
		first.blow = func() {
			joined := make(chan struct{})
			other := &fuse{Context: t.Context(), atWait: 1, blow: func() { close(joined) }}
			go func() {
				_, err := host.Load(other, pkg, cordon.NewPolicy())
				second <- err
			}()
			<-joined
			cancel()
		}
		wantCanceled(first, t, host, pkg)
		if err := <-second; err != nil {
			t.Errorf("the second load gives %v", err)
		}
		if n := host.CacheStats().Compilations; n != 1 {
			t.Errorf("the package was compiled %d times", n)
		}
	}
}

func TestAbandonedCompilingDoesNotPileUp(t *testing.T) {
	if !inWazeroChild(t) {
		return
	}
	// Each of these is quick to lower, and slow to compile.
	var packages [][]byte
	for n := range 5 {
		packages = append(packages, encode(t, function(each(3000+n, "a# = load p\nstore p x\n"), each(3000+n, "store p a#\n"))))
	}
	lastWait := rehearse(t, packages[0]).waits.Load()
	cores := runtime.GOMAXPROCS(1)
	host := newHost(t)
	runtime.GOMAXPROCS(cores)
	idle := runtime.NumGoroutine()
	for _, pkg := range packages {
		wantCanceled(newFuse(t, 0, lastWait), t, host, pkg)
		// One has the only place, and the one before it may not quite have exited.
		if n := runtime.NumGoroutine() - idle; n > 2 {
			t.Fatalf("%d abandoned loads are at work", n)
		}
	}
	for _, pkg := range packages {
		mustLoad(t.Context(), t, host, pkg)
	}
	if n := host.CacheStats().Compilations; n != int64(len(packages)) {
		t.Errorf("%d packages were compiled %d times", len(packages), n)
	}
}
