package guest_test

import (
	"fmt"
	"go/build"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

// TestPrograms compares each program in testdata with its native build, and
// checks that it asks for no more than it should.
func TestPrograms(t *testing.T) {
	t.Parallel()
	names, err := filepath.Glob("testdata/*.go")
	if err != nil || len(names) == 0 {
		t.Fatalf("no programs: %v", err)
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			if ok, _ := build.Default.MatchFile(filepath.Split(name)); !ok {
				t.Skip("it needs a later Go")
			}
			switch filepath.Base(name) {
			case "clock.go", "pipe.go":
				matchNative(t, name, rules.All(), "console.write", "time.now")
			case "maphash.go", "curves.go", "rsa_private.go":
				matchNative(t, name, rules.All(), "console.write", "random.read")
			case "everyday.go", "go127.go":
				matchNative(t, name, rules.Default(), "console.write")
			default:
				matchNative(t, name, rules.All(), "console.write")
			}
		})
	}
}

func matchNative(t *testing.T, file string, set *rules.Set, needs ...string) {
	native := exec.Command("go", "run", filepath.Base(file))
	native.Dir, native.Env = filepath.Dir(file), append(os.Environ(), "TZ=UTC")
	expected, err := native.CombinedOutput()
	if err != nil {
		t.Fatalf("natively: %v\n%s", err, expected)
	}
	k, _, err := frontend.Compile(t.Context(), file, set)
	if err != nil {
		t.Fatal(err)
	}
	if got := capabilities(k); !slices.Equal(got, needs) {
		t.Errorf("it needs %v, want %v", got, needs)
	}
	var out strings.Builder
	opts := engine.Options{StepAlways: filepath.Base(file) == "barrier.go"}
	if err := runWith(t, k, opts, func(_ int, text string) { out.WriteString(text) }); err != nil {
		t.Error(err)
	}
	got, want := strings.Split(out.String(), "\n"), strings.Split(string(expected), "\n")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("line %d\n got: %s\nwant: %s", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Errorf("%d lines, want %d", len(got), len(want))
	}
}

func capabilities(k *ir.Kernel) (names []string) {
	for _, extern := range k.Externs {
		names = append(names, extern.Capability)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// run runs a kernel's first export. Its clock moves only when it is read or slept on.
func run(t *testing.T, k *ir.Kernel, write func(stream int, text string)) error {
	return runWith(t, k, engine.Options{}, write)
}

func runWith(t *testing.T, k *ir.Kernel, opts engine.Options, write func(stream int, text string)) error {
	prog, err := engine.Compile(t.Context(), k, opts)
	if err != nil {
		return err
	}
	defer prog.Close()
	epoch := uint64(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC).UnixNano())
	externs := map[string]func(run *engine.Run, args, results engine.Addr){
		"cordon.console.write": func(run *engine.Run, args, _ engine.Addr) {
			write(int(run.Heap().Load(args, 8)), run.Heap().String(engine.Addr(run.Heap().Load(args+8, 4)), uint32(run.Heap().Load(args+12, 4))))
		},
		"cordon.log.write": func(run *engine.Run, args, _ engine.Addr) {
			write(2, run.Heap().String(engine.Addr(run.Heap().Load(args+8, 4)), uint32(run.Heap().Load(args+12, 4)))+"\n")
		},
		"cordon.log.level": func(*engine.Run, engine.Addr, engine.Addr) {}, // 0 is Info
		"cordon.clock.now": func(run *engine.Run, args, results engine.Addr) { // a logical one
			elapsed := run.Heap().Load(args, 8) + uint64(10*time.Microsecond)
			run.Heap().Store(results, 8, epoch+elapsed)
			run.Heap().Store(results+8, 8, elapsed)
			run.Heap().Store(results+16, 1, 1)
		},
		"cordon.random.read": func(run *engine.Run, args, results engine.Addr) {
			n := run.Heap().Load(args+8, 8)
			data, addr := make([]byte, n), run.Heap().Alloc(ir.TUint8, int(n))
			_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
			run.Heap().Write(addr, data)
			run.Heap().Store(results, 4, uint64(addr))
			run.Heap().Store(results+4, 8, n<<32|n)
		},
	}
	config := engine.Config{Limits: engine.Limits{Memory: 256 << 20, CallDepth: 1 << 17, Goroutines: 1000}}
	for _, extern := range k.Externs {
		call := externs[extern.ID]
		if call == nil {
			return fmt.Errorf("the library uses the unknown extern %s", extern.ID)
		}
		config.Externs = append(config.Externs, engine.Extern{Call: func(run *engine.Run, args, results engine.Addr) error {
			call(run, args, results)
			return nil
		}})
	}
	instance, err := prog.NewInstance(config)
	if err != nil {
		return err
	}
	defer instance.Close()
	budget := engine.Budget{Fuel: 10e9, Time: 2 * time.Minute, HostCalls: 1 << 20, Allocated: 1 << 40}
	if _, err = instance.Init(engine.NewRun(t.Context(), budget)); err == nil {
		err = instance.Call(engine.NewRun(t.Context(), budget), 0, noValues{})
	}
	return err
}

type noValues struct{}

func (noValues) Put(*engine.Run, engine.Addr) error  { return nil }
func (noValues) Take(*engine.Run, engine.Addr) error { return nil }
