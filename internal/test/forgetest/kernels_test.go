package forgetest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/test/backends"
	"github.com/cordon/cordon/internal/test/fuzzing"
	"github.com/cordon/cordon/internal/verify"
)

// batch returns how many seeds to try.
func batch(short, long uint64) uint64 {
	if os.Getenv("CORDON_LONG") != "" {
		return long
	}
	return short
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t testing.TB, text string) *ir.Kernel {
	t.Helper()
	k, err := irtext.Parse("test.ir", text)
	check(t, err)
	return k
}

// forgeKernel generates a kernel, and mutates it if the seed is odd.
func forgeKernel(t *testing.T, seed uint64, size scale, shape, edits []byte) (k *ir.Kernel, mutations int) {
	k = generateKernel(fuzzing.Steer(rand.NewPCG(seed, 1), shape), size)
	if err := verify.Kernel(k); err != nil {
		t.Fatalf("the generator is wrong: %v", err)
	}
	return k, mutate(fuzzing.Steer(rand.NewPCG(seed, 2), edits), k, int(seed%2)*size.mutations)
}

// An outcome is how a run ended.
type outcome struct {
	hash uint64
	err  *diag.Error
	fuel int64
	// polls counts the times that the engine could have stopped the call.
	polls int64
}

type polled struct {
	context.Context
	polls int64
}

func (p *polled) Err() error {
	p.polls++
	return p.Context.Err()
}

// limited reports whether the outcome may depend on how the kernel was compiled.
func (o outcome) limited() bool {
	return o.err != nil && (strings.HasPrefix(string(o.err.Code), "limit.") || o.err.Code == diag.PackageSize)
}

func (o outcome) String() string {
	if o.err == nil {
		return fmt.Sprintf("%#x", o.hash)
	}
	// A trace holds a bounded number of frames, and inlining changes what fits.
	return fmt.Sprint(o.err.Code, ": ", o.err.Message, o.err.Stack[:min(len(o.err.Stack), 20)])
}

// A result takes the uint64 that an export returns.
type result struct{ value uint64 }

func (*result) Put(*engine.Run, engine.Addr) error { return nil }

func (r *result) Take(run *engine.Run, at engine.Addr) error {
	r.value = run.Heap().Load(at, 8)
	return nil
}

// inert is an extern that returns zeroes.
var inert = engine.Extern{
	Call: func(*engine.Run, engine.Addr, engine.Addr) error { return nil },
	Start: func(*engine.Run, engine.Addr) (func(context.Context) engine.Reply, error) {
		return func(context.Context) engine.Reply { return func(*engine.Run, engine.Addr) error { return nil } }, nil
	},
}

// run is runOn for each back end, unless opts names one. They must agree in all, whatever the kernel does.
func run(t *testing.T, k *ir.Kernel, opts engine.Options, fuel int64) (want outcome) {
	t.Helper()
	if opts.Backend != "" {
		return runOn(t, k, opts, fuel)
	}
	for i, b := range backends.All() {
		opts.Backend = b
		switch o := runOn(t, k, opts, fuel); {
		case i == 0:
			want = o
		case k.Uses(ir.OpAwait): // when a reply arrives is a matter of timing
		case o.String() != want.String() || o.fuel != want.fuel:
			t.Fatalf("with %+v: got %v for %d fuel, but wazero gives %v for %d", opts, o, o.fuel, want, want.fuel)
		default:
			want.polls = min(want.polls, o.polls)
		}
	}
	return want
}

// runOn calls a kernel's first export. It must end in a result, or in a typed error that is not Cordon's own fault.
func runOn(t *testing.T, k *ir.Kernel, opts engine.Options, fuel int64) (o outcome) {
	t.Helper()
	ctx := &polled{Context: t.Context()}
	err := func() error {
		program, err := engine.Compile(t.Context(), k, opts)
		if err != nil {
			return err
		}
		defer program.Close()
		in, err := program.NewInstance(engine.Config{
			Limits:  engine.Limits{Memory: 32 << 20, CallDepth: 60000, Goroutines: 50},
			Externs: slices.Repeat([]engine.Extern{inert}, len(k.Externs)),
		})
		if err != nil {
			return err
		}
		defer in.Close()
		var r result
		call := engine.NewRun(ctx, engine.Budget{Fuel: fuel, Time: time.Hour, HostCalls: 1e4, Allocated: 1 << 40})
		err = in.Call(call, 0, &r)
		used := call.Usage()
		o.hash, o.fuel, o.polls = r.value, used.Fuel, ctx.polls
		return err
	}()
	if err != nil && (!errors.As(err, &o.err) || o.err.Code == diag.Internal) {
		t.Fatalf("with %+v: %v", opts, err)
	}
	return o
}

// specified reports whether a kernel must give one outcome however it is compiled:
// it sees no address, site or timing, cannot write to a box, and cannot name a type that the optimizer adds.
func specified(k *ir.Kernel) bool {
	sizes := layout.New(k)
	for _, fn := range k.Funcs {
		inBox, isHandle := map[ir.Reg]bool{}, map[ir.Reg]bool{}
		for _, in := range fn.Code {
			switch in.Op {
			case ir.OpRefOf:
				inBox[in.Defs[0]] = true
			case ir.OpConst, ir.OpZero, ir.OpTypeOf, ir.OpRefType:
				isHandle[in.Defs[0]] = in.Aux>>abi.KindBits < uint64(len(k.Types))
			case ir.OpAddr:
				inBox[in.Defs[0]] = k.Kind(fn.Regs[in.Args[0]]) == ir.Interface
			case ir.OpRefAt:
				if !isHandle[in.Args[1]] {
					return false
				}
			case ir.OpRefNew, ir.OpTypeName, ir.OpTypeInfo:
				if !isHandle[in.Args[0]] {
					return false
				}
			}
			if in.Op != ir.OpRefElem && slices.ContainsFunc(in.Args, func(r ir.Reg) bool { return inBox[r] }) {
				return false
			}
			if in.Op == ir.OpEq || in.Op == ir.OpNe {
				if t := k.Under(fn.Regs[in.Args[0]]); t.Kind == ir.Opaque || t.Kind == ir.Pointer && sizes.Of(t.Elem).Size == 0 {
					return false
				}
			}
		}
	}
	return !k.Uses(unspecified...)
}

// tryKernel holds a verified kernel to all that the verifier promises. It
// reports whether the kernel gave a result that could be compared.
// Of the three ways to compile it, those with a bit in onAll are tried on every back end.
func tryKernel(t *testing.T, k *ir.Kernel, skip opt.Pass, onAll uint) (compared bool) {
	t.Helper()
	checkCycles(t, k)
	var first *outcome
	for i, opts := range []engine.Options{{Skip: opt.All, CollectAlways: skip&1 == 0}, {}, {Skip: skip, CollectAlways: true}} {
		if onAll>>i&1 == 0 {
			opts.Backend = opts.Backend.Resolve()
		}
		fuel := int64(1e6)
		if opts.CollectAlways {
			fuel *= 10
		}
		switch o := run(t, k, opts, fuel); {
		case o.limited() || !specified(k):
		case first == nil:
			first = &o
		case o.String() != first.String():
			t.Fatalf("with %+v: got %v, want %v", opts, o, first)
		default:
			compared = o.err == nil
		}
	}
	return compared
}

// somePasses leaves the optimizer whole for half of the seeds.
func somePasses(seed uint64) opt.Pass { return opt.Pass(seed>>2) & opt.All * opt.Pass(seed>>1&1) }

// FuzzKernels generates well-typed IR, mutates it under the verifier's eye, and runs it on each back end.
// Most of the time is wazero's compiling, so most kernels are small, and it gets one of the three ways.
// Huge ones are left to TestGeneratedKernels: on a busy machine they outlast the time that Go allows one input.
func FuzzKernels(f *testing.F) {
	fuzzing.KeepInputsWhole(f)
	for seed := range uint64(4) {
		f.Add(1000+seed, []byte{0, 1, 2, 3}, []byte{3, 2, 1})
	}
	f.Fuzz(func(t *testing.T, seed uint64, shape, edits []byte) {
		size := small
		if seed%31 == 0 {
			size = usual
		}
		k, _ := forgeKernel(t, seed, size, shape, edits)
		tryKernel(t, k, somePasses(seed), 1<<(seed%3))
	})
}

func TestGeneratedKernels(t *testing.T) {
	t.Parallel()
	n, compared, mutations := batch(36, 330), uint64(0), 0
	for seed := range n {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			k, kept := forgeKernel(t, seed, hugeIf(seed%15 == 14), nil, nil)
			if mutations += kept; tryKernel(t, k, somePasses(seed), 0b111) {
				compared++
			}
		})
	}
	t.Logf("%d kernels, %d results compared, %d mutations", n, compared, mutations)
	if compared < n/3 || mutations < int(n) {
		t.Error("too few kernels ran to their end, or too few mutations verified, to test much")
	}
}

func TestGeneratorUsesEveryOperation(t *testing.T) {
	var used [ir.NumOps]bool
	split := false
	for seed := range uint64(200) {
		k := generateKernel(rand.New(rand.NewPCG(seed, 1)), hugeIf(seed == 30))
		for op := range ir.NumOps {
			used[op] = used[op] || k.Uses(op)
		}
		split = split || seed == 30 && len(opt.Optimize(k, opt.All).Funcs) > len(k.Funcs)
	}
	for op := ir.OpInvalid + 1; op < ir.NumOps; op++ {
		if !used[op] {
			t.Errorf("no kernel has %v", op)
		}
	}
	if !split {
		t.Error("the huge kernel was not split")
	}
}
