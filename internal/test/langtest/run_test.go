package langtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/test/backends"
	"github.com/cordon/cordon/internal/verify"
)

// runToEnd builds and runs a program, and returns all that it printed.
func runToEnd(t *testing.T, target string, opts engine.Options, build ...compiler.Option) (string, error) {
	data, err := compiler.Build(t.Context(), target, build...)
	if err != nil {
		return "", err
	}
	got, err := runPackage(t.Context(), data, opts)
	return got.Output, err
}

// A trace is what a run printed and used.
type trace struct {
	Output     string
	Init, Main engine.Usage
}

var errBackendsDiffer = errors.New("the back ends differ")

// runPackage runs a package's main on each back end, unless opts names one. Most
// programs are silent, so it is an error if main does not reach its return.
func runPackage(ctx context.Context, data []byte, opts engine.Options) (got trace, err error) {
	k, _, err := verify.Package(data, rules.All())
	if err != nil {
		return got, err
	}
	markReturnsOfMain(k)
	if err := verify.Kernel(k); err != nil {
		return got, err
	}
	if opts.Backend != "" {
		return runKernel(ctx, k, opts)
	}
	for i, b := range backends.All() {
		opts.Backend = b
		switch other, otherErr := runKernel(ctx, k, opts); {
		case i == 0:
			got, err = other, otherErr
		case other.Output != got.Output:
			return got, fmt.Errorf("%w: on %s, %s", errBackendsDiffer, b, firstDifference(other.Output, got.Output))
		case other.Init.Fuel != got.Init.Fuel || other.Main.Fuel != got.Main.Fuel || fmt.Sprint(otherErr) != fmt.Sprint(err):
			return got, fmt.Errorf("%w: %s uses %d and %d fuel and ends with %.300q, not %d and %d and %.300q",
				errBackendsDiffer, b, other.Init.Fuel, other.Main.Fuel, fmt.Sprint(otherErr), got.Init.Fuel, got.Main.Fuel, fmt.Sprint(err))
		}
	}
	return got, err
}

func runKernel(ctx context.Context, k *ir.Kernel, opts engine.Options) (got trace, err error) {
	prog, err := engine.Compile(ctx, k, opts)
	if err != nil {
		return got, err
	}
	defer prog.Close()

	w := &world{random: rand.NewChaCha8([32]byte{})}
	cfg := engine.Config{Limits: engine.Limits{Memory: 1 << 30, CallDepth: 1 << 20, Goroutines: 1 << 17}}
	for _, extern := range k.Externs {
		call := w.binding(extern.ID)
		if call == nil {
			return got, fmt.Errorf("the program needs the extern %s", extern.ID)
		}
		cfg.Externs = append(cfg.Externs, engine.Extern{Call: func(run *engine.Run, args, results engine.Addr) error {
			call(run, args, results)
			return nil
		}})
	}
	instance, err := prog.NewInstance(cfg)
	if err != nil {
		return got, err
	}
	defer instance.Close()
	budget := engine.Budget{Fuel: 10e9, Time: 2 * time.Minute, HostCalls: 1 << 20, Allocated: 1 << 40}
	initialize, main := engine.NewRun(ctx, budget), engine.NewRun(ctx, budget)
	if _, err = instance.Init(initialize); err == nil {
		err = instance.Call(main, 0, noValues{})
	}
	got.Init, got.Main = *initialize.Usage(), *main.Usage()
	if err == nil && !w.ended {
		err = errors.New("main did not run to its end")
	}
	got.Output = w.output.String()
	return got, err
}

// A world is all that a program can reach: a console, a log, a simulated clock and seeded random numbers.
type world struct {
	output strings.Builder
	random *rand.ChaCha8
	ended  bool
}

func (w *world) binding(id string) func(run *engine.Run, args, results engine.Addr) {
	switch id {
	case endOfMain:
		return func(*engine.Run, engine.Addr, engine.Addr) { w.ended = true }
	case "cordon.log.level": // func() int
		return func(*engine.Run, engine.Addr, engine.Addr) {}
	case "cordon.console.write", "cordon.log.write": // both begin with an int and the text
		return func(run *engine.Run, args, _ engine.Addr) {
			text := args + 8
			w.output.WriteString(run.Heap().String(engine.Addr(run.Heap().Load(text, 4)), uint32(run.Heap().Load(text+layout.LenOffset, 4))))
		}
	case "cordon.clock.now": // func(last int64) (wall, monotonic int64, logical bool)
		return func(run *engine.Run, args, results engine.Addr) {
			elapsed := run.Heap().Load(args, 8) + uint64(time.Microsecond)
			run.Heap().Store(results, 8, 1e18+elapsed)
			run.Heap().Store(results+8, 8, elapsed)
			run.Heap().Store(results+16, 1, 1)
		}
	case "cordon.random.read": // func(serial uint64, n int) []byte
		return func(run *engine.Run, args, results engine.Addr) {
			data := make([]byte, run.Heap().Load(args+8, 8))
			_, _ = w.random.Read(data) // never fails
			addr := run.Heap().Alloc(ir.TUint8, len(data))
			run.Heap().Write(addr, data)
			run.Heap().Store(results, 4, uint64(addr))
			run.Heap().Store(results+layout.LenOffset, 4, uint64(len(data)))
			run.Heap().Store(results+layout.CapOffset, 4, uint64(len(data)))
		}
	}
	return nil
}

const endOfMain = "test.end"

// markReturnsOfMain makes main call the extern endOfMain just before it returns.
func markReturnsOfMain(k *ir.Kernel) {
	for id := range k.Funcs {
		fn := &k.Funcs[id]
		if fn.Wrapper || k.FuncName(ir.FuncID(id)) != "main.main" {
			continue
		}
		var code []ir.Instr
		for _, in := range fn.Code {
			if in.Op == ir.OpReturn {
				code = append(code, ir.Instr{Op: ir.OpExtern, Aux: uint64(len(k.Externs))})
			}
			code = append(code, in)
		}
		fn.Code = code
		k.Externs = append(k.Externs, ir.Extern{ID: endOfMain, Major: 1, Sig: fn.Sig, Capability: "test", Effects: ir.HostStateWrite})
	}
}

type noValues struct{}

func (noValues) Put(*engine.Run, engine.Addr) error  { return nil }
func (noValues) Take(*engine.Run, engine.Addr) error { return nil }
