package forgetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/test/backends"
	"github.com/cordon/cordon/internal/verify"
)

// build returns the package of a program, and the name of its source file.
func build(t *testing.T, source []byte) (pkg []byte, file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "main.go")
	check(t, os.WriteFile(file, source, 0o644))
	pkg, err := compiler.Build(t.Context(), file)
	check(t, err)
	return pkg, file
}

// printed runs a kernel whose only extern is the console's, on each back end.
func printed(t *testing.T, k *ir.Kernel, opts engine.Options) (want string) {
	t.Helper()
	var wantFuel int64
	for i, b := range backends.All() {
		opts.Backend = b
		if got, fuel := printedOn(t, k, opts); i == 0 {
			want, wantFuel = got, fuel
		} else if got != want || fuel != wantFuel {
			t.Fatalf("with %+v it prints %d bytes for %d fuel, and on wazero %d for %d", opts, len(got), fuel, len(want), wantFuel)
		}
	}
	return want
}

func printedOn(t *testing.T, k *ir.Kernel, opts engine.Options) (text string, fuel int64) {
	t.Helper()
	var out strings.Builder
	console := engine.Extern{Call: func(run *engine.Run, args, _ engine.Addr) error {
		text := args + 8
		out.WriteString(run.Heap().String(engine.Addr(run.Heap().Load(text, 4)), uint32(run.Heap().Load(text+layout.LenOffset, 4))))
		return nil
	}}
	program, err := engine.Compile(t.Context(), k, opts)
	check(t, err)
	defer program.Close()
	in, err := program.NewInstance(engine.Config{Limits: engine.Limits{Memory: 256 << 20, CallDepth: 1 << 20}, Externs: []engine.Extern{console}})
	check(t, err)
	defer in.Close()
	budget := engine.Budget{Fuel: 1e11, Time: time.Hour, HostCalls: 1e6, Allocated: 1 << 40}
	first, second := engine.NewRun(t.Context(), budget), engine.NewRun(t.Context(), budget)
	if _, err = in.Init(first); err == nil {
		err = in.Call(second, 0, &result{})
	}
	check(t, err)
	return out.String(), first.Usage().Fuel + second.Usage().Fuel
}

func TestGeneratedPrograms(t *testing.T) {
	for seed := range batch(1, 8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			pkg, file := build(t, generateProgram(seed, 16))
			native, err := exec.CommandContext(t.Context(), "go", "run", "-gcflags=-N -l", "-ldflags=-w", file).CombinedOutput()
			if err != nil {
				t.Fatalf("natively: %v\n%s", err, native)
			}
			k, _, err := verify.Package(pkg, rules.Default())
			check(t, err)
			if len(opt.Optimize(k, opt.All).Funcs) == len(k.Funcs) {
				t.Error("no function is long enough to split")
			}
			checkCycles(t, k)
			want := strings.SplitAfter(string(native), "\n")
			// Without Split, the long function would take wazero most of the test's time.
			plain := opt.All &^ opt.Split
			if seed%4 == 3 {
				plain = opt.All
			}
			for _, opts := range []engine.Options{{}, {CollectAlways: true}, {Skip: plain, CollectAlways: seed%2 == 1, StepAlways: seed%2 == 0}} {
				got := strings.SplitAfter(printed(t, k, opts), "\n")
				for i := range min(len(got), len(want)) {
					if got[i] != want[i] {
						t.Fatalf("with %+v, line %d is %q, want %q", opts, i+1, got[i], want[i])
					}
				}
			}
			t.Logf("%d lines, %d cut short", len(want), strings.Count(string(native), "tired"))
		})
	}
}

// busy does all that could make fuel vary: maps, select, pools, goroutines, deep stacks and collections.
const busy = `package main

import "sync"

var pool = sync.Pool{New: func() any { return new([300]int) }}

func depth(n int) int {
	if n == 0 {
		return 0
	}
	return depth(n-1) + 1
}

func main() {
	m, a, b := map[any][]int{}, make(chan int, 9), make(chan int, 9)
	for _, c := range []chan int{a, b} {
		go func() {
			for i := range 500 {
				c <- i + depth(i)
			}
		}()
	}
	for range 1000 {
		select {
		case i := <-a:
			m[i] = make([]int, i)
		case i := <-b:
			p := pool.Get()
			m[p] = append(m[p], i)
			if i%3 == 0 {
				pool.Put(p)
			}
		}
		for k, v := range m {
			if depth(len(v)%50) > 25 {
				delete(m, k)
			}
			break
		}
	}
}`

func TestFuelIsRepeatable(t *testing.T) {
	t.Parallel()
	pkg, _ := build(t, []byte(busy))
	// Each use gives the fuel of initialization and of two calls, for the first instance and one from its image.
	use := func(host *cordon.Host) (fuel [2][3]int64) {
		plugin, err := host.Load(t.Context(), pkg, cordon.NewPolicy().WithFuel(1e9).WithWallTime(time.Hour))
		check(t, err)
		defer plugin.Close()
		for i := range fuel {
			var used cordon.Usage
			in, err := plugin.NewInstance(t.Context(), cordon.WithInitUsage(&used))
			check(t, err)
			fuel[i][0] = used.Fuel
			for call := range 2 {
				_, err = in.Call(t.Context(), "main", cordon.WithUsage(&used))
				check(t, err)
				fuel[i][1+call] = used.Fuel
			}
		}
		return fuel
	}
	host := newHost(t)
	cold := use(host)
	// The second instance does not run the initialization.
	if cold[1] != [3]int64{0, cold[0][1], cold[0][2]} || cold[0][1] < 1e6 {
		t.Errorf("two instances used %v and %v", cold[0], cold[1])
	}
	same := func(how string, host *cordon.Host, happened func(cordon.CacheStats) bool) {
		if got := use(host); got != cold || !happened(host.CacheStats()) {
			t.Errorf("%s: used %v, want %v; the cache has %+v", how, got, cold, host.CacheStats())
		}
	}
	same("warm", host, func(s cordon.CacheStats) bool { return s.Hits == 1 })
	for _, b := range backends.All() {
		same("cold on "+string(b), newHost(t, cordon.WithBackend(cordon.Backend(b))), func(s cordon.CacheStats) bool { return s.Compilations == 1 })
	}
	if runtime.GOOS != "windows" {
		dir, wazero := cordon.WithCacheDir(filepath.Join(t.TempDir(), "cache")), cordon.WithBackend(cordon.BackendWazero)
		same("to disk", newHost(t, dir, wazero), func(s cordon.CacheStats) bool { return s.Compilations == 1 })
		same("from disk", newHost(t, dir, wazero), func(s cordon.CacheStats) bool { return s.Restored == 1 })
	}
}
