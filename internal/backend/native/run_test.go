//go:build linux && amd64

package native

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/test/machine"
	"github.com/cordon/cordon/internal/wasm"
)

// The parameters of the export.
const fuel, word, entry, closure = 0, 1, 2, 3

// summing returns code that recurses entry times, through a ring of functions, and adds up word at each level.
// At the bottom it counts in memory up to closure, and calls ImportHost.
func summing(t *testing.T, ring int) backend.Code {
	machine.Need(t, Backend{})
	m := machine.NewModule()
	sig := m.Sig(machine.EnterParams, machine.EnterResults)
	for range ring {
		m.Element(m.Declare(sig))
	}
	for i := range ring {
		c := wasm.NewCode(machine.EnterParams...)
		c.Get(entry).Op(wasm.I32Eqz).If()
		c.Get(closure).If()
		top := c.Loop()
		c.I32(0).I32(0).Mem(wasm.I64Load, 0).Get(word).Op(wasm.I64Add).Mem(wasm.I64Store, 0)
		c.Get(closure).I32(1).Op(wasm.I32Sub).Tee(closure).BrIf(top).End().End()
		c.Get(fuel, word, entry, entry, entry).Call(wasm.Func(abi.ImportHost)).I64(0).Op(wasm.Return).End()
		next := uint32(i+1) % uint32(ring)
		if c.Get(fuel, word, entry).I32(1).Op(wasm.I32Sub).Get(closure); i%2 == 0 {
			c.Call(wasm.Func(second + next))
		} else {
			c.I32(next).CallIndirect(sig)
		}
		m.Define(wasm.Func(second)+wasm.Func(i), c.Get(word).Op(wasm.I64Add))
	}
	enter := wasm.NewCode(machine.EnterParams...).Get(fuel, word, entry, closure).Call(wasm.Func(second))
	return machine.Compile(t, Backend{}, machine.Finish(m, enter))
}

// doing returns a host that does something in each import.
func doing(f func()) backend.Host {
	return machine.Host(func(_ abi.Import, fuel int32, _ ...uint64) (int32, uint64) {
		f()
		return fuel, 0
	})
}

func wantSum(t *testing.T, s backend.Stack, each uint64, depth int, count abi.Addr) {
	t.Helper()
	if left, sum, err := s.Enter(7, each, depth, count); left != 7 || uint64(sum) != each*uint64(depth) || err != nil {
		t.Errorf("%d levels of %d give %d, %d, %v", depth, each, left, sum, err)
	}
}

func growGoStack(n int) int {
	if n == 0 {
		runtime.GC()
		return 0
	}
	return growGoStack(n-1) + 1
}

// Both stacks move: the code's as it goes down, and Go's in the import.
func TestDeepStacks(t *testing.T) {
	in, _ := machine.Instantiate(t, summing(t, 3))
	for _, depth := range []int{0, 29, 30, 31, 32, 33, 1000, 300_000} {
		wantSum(t, in.NewStack(doing(func() { growGoStack(depth) })), 3, depth, 0)
	}
}

func TestImportMayRunAnotherStack(t *testing.T) {
	in, _ := machine.Instantiate(t, summing(t, 2))
	inner := in.NewStack(idle)
	outer := in.NewStack(doing(func() { wantSum(t, inner, 5, 500, 0) }))
	wantSum(t, outer, 3, 10, 0)
	wantSum(t, outer, 3, 100, 0)
}

func TestClosedInstanceRunsNoFurther(t *testing.T) {
	in, _ := machine.Instantiate(t, summing(t, 1))
	if _, _, err := in.NewStack(doing(in.Close)).Enter(0, 1, 5, 1); err == nil {
		t.Error("the code has gone on without its memory")
	}
}

func TestPausedStacksGoOnInAnyOrder(t *testing.T) {
	in, _ := machine.Instantiate(t, summing(t, 2))
	var stacks [3]backend.Pauser
	for i := range stacks {
		stacks[i] = in.NewStack(doing(func() { stacks[i].Pause() })).(backend.Pauser)
		if _, _, err := stacks[i].Enter(0, 1, 100*i, 0); !errors.Is(err, backend.ErrPaused) {
			t.Fatal(err)
		}
	}
	for _, i := range []int{1, 0, 2} {
		if left, sum, err := stacks[i].Continue(9); left != 9 || sum != int64(100*i) || err != nil {
			t.Errorf("stack %d gives %d, %d, %v", i, left, sum, err)
		}
		if _, _, err := stacks[i].Continue(9); err == nil {
			t.Errorf("stack %d goes on after its end", i)
		}
	}
}

func TestPanicAndGoexitPassThrough(t *testing.T) {
	in, _ := machine.Instantiate(t, summing(t, 2))
	for want, leave := range map[any]func(){"a panic": func() { panic("a panic") }, nil: runtime.Goexit} {
		var wg sync.WaitGroup
		wg.Go(func() {
			defer func() {
				if got := recover(); got != want {
					t.Errorf("recovered %v, want %v", got, want)
				}
				growGoStack(1000)
				wantSum(t, in.NewStack(idle), 2, 50, 0)
			}()
			_, _, err := in.NewStack(doing(leave)).Enter(0, 1, 100, 0)
			t.Errorf("it returns %v", err)
		})
		wg.Wait()
	}
}

// Each instance counts in its own memory as goroutines change threads, amid signals and collections.
func TestRunsSurviveTheRuntime(t *testing.T) {
	code := summing(t, 4)
	if pprof.StartCPUProfile(io.Discard) == nil { // or else one is being taken
		defer pprof.StopCPUProfile()
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, processors := range []int{1, 4} {
		runtime.GOMAXPROCS(processors)
		var collections, thread atomic.Int64
		var ended atomic.Bool
		var runs, nuisance sync.WaitGroup
		nuisance.Go(func() {
			for ; !ended.Load(); collections.Add(1) {
				for range 50 {
					for _, signal := range []unix.Signal{unix.SIGURG, unix.SIGPROF} {
						_ = unix.Tgkill(os.Getpid(), int(thread.Load()), signal) // there may be no such thread yet
					}
				}
				runtime.GC()
			}
		})
		for id := range uint64(6) {
			in, memory := machine.Instantiate(t, code)
			runs.Go(func() {
				const count = 50_000
				s, turns := in.NewStack(doing(runtime.Gosched)), uint64(0)
				for ; turns < 200 || collections.Load() < 5; turns++ {
					thread.Store(int64(unix.Gettid()))
					wantSum(t, s, id+1, int(turns%100), count)
				}
				if got := binary.LittleEndian.Uint64(memory); got != (id+1)*count*turns {
					t.Errorf("instance %d has counted %d in %d turns", id, got, turns)
				}
			})
		}
		runs.Wait()
		ended.Store(true)
		nuisance.Wait()
	}
}

func TestInstancesCompileAtOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	const ring = 300
	for range 5 {
		c, start := summing(t, ring), make(chan struct{})
		var wg sync.WaitGroup
		for id := range uint64(16) {
			in, _ := machine.Instantiate(t, c)
			wg.Go(func() {
				<-start
				wantSum(t, in.NewStack(idle), id, 2*ring, 0)
			})
		}
		close(start)
		wg.Wait()
		if n := len(c.(*code).entries); n != ring+1 {
			t.Errorf("%d functions are installed, of %d", n, ring+1)
		}
	}
}

// codeMappings counts them, and checks all that the process has.
func codeMappings(t *testing.T) (n int) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(maps)) {
		access, isCode := strings.Fields(line)[1], strings.Contains(line, "memfd:cordon")
		if access[1] == 'w' && (access[2] == 'x' || isCode) {
			t.Errorf("code can be written, in %s", line)
		}
		if isCode {
			n++
		}
	}
	return n
}

func codePages(t *testing.T) int64 {
	var file unix.Stat_t
	if err := unix.Fstat(codeFile.fd, &file); err != nil {
		t.Fatal(err)
	}
	return file.Blocks
}

func TestCodeIsNeverWritableAndIsFreed(t *testing.T) {
	mappings, c := codeMappings(t), summing(t, 100)
	pages := codePages(t)
	in, _ := machine.Instantiate(t, c)
	s := in.NewStack(doing(func() {
		if codeMappings(t) != mappings+1 {
			t.Error("the code has no mapping of its own")
		}
	}))
	for depth := range 100 {
		wantSum(t, s, 1, depth, 0)
	}
	used := codePages(t)
	in.Close()
	if err := c.Close(); err != nil || used == pages || codePages(t) != pages || codeMappings(t) != mappings {
		t.Errorf("closing gives %v, and leaves %d of %d blocks, or a mapping", err, codePages(t)-pages, used-pages)
	}
}

// Code and memory that are dropped are freed by cleanups.
func TestStackKeepsAllThatItUses(t *testing.T) {
	machine.Need(t, Backend{})
	c := wasm.NewCode(machine.EnterParams...)
	c.Get(fuel, entry).Call(wasm.Func(abi.ImportRefuel)).I32(0).Get(word).Mem(wasm.I64Store, 0).I32(0).Mem(wasm.I64Load, 0)
	code, err := Backend{}.Compile(machine.Finish(machine.NewModule(), c), "")
	if err != nil {
		t.Fatal(err)
	}
	in, err := code.Instantiate(abi.PageSize)
	if err != nil {
		t.Fatal(err)
	}
	mappings := codeMappings(t)
	collect := func() {
		for range 5 {
			runtime.GC()
		}
	}
	if _, got, err := in.NewStack(doing(collect)).Enter(0, 42, 0, 0); got != 42 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
	for tries := 0; codeMappings(t) == mappings; tries++ {
		if collect(); tries == 1000 {
			t.Fatal("the code is never freed")
		}
	}
}

func TestInstancesLeaveAddressesForTheHost(t *testing.T) {
	code := summing(t, 1)
	taken := mostInstances - 1 - instances.Load()
	instances.Add(taken)
	defer instances.Add(-taken)
	for range 2 {
		last, err := code.Instantiate(abi.PageSize)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := code.Instantiate(abi.PageSize); !errors.Is(err, diag.LimitMemory) {
			t.Errorf("one too many: got %v", err)
		}
		last.Close()
		last.Close()
	}
}
