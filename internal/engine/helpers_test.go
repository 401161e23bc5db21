package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/verify"
)

var (
	ample  = Budget{Fuel: 1e10, Time: time.Minute, HostCalls: 1000, Allocated: 1 << 50}
	limits = Limits{Memory: 4 << 20, CallDepth: 1000, Goroutines: 10}
)

// TestMain runs all the tests with each back end as the default.
func TestMain(m *testing.M) {
	all := []Backend{best()}
	if all[0] != Wazero {
		all = append(all, Wazero)
	}
	for _, b := range all {
		best = func() Backend { return b }
		if status := m.Run(); status != 0 {
			fmt.Println("the back end was", b)
			os.Exit(status)
		}
	}
}

func compile(t testing.TB, opts Options, text string) *Program {
	t.Helper()
	k, err := irtext.Parse("test.ir", text)
	if err == nil {
		err = verify.Kernel(k)
	}
	if err != nil {
		t.Fatal(err)
	}
	p, err := Compile(t.Context(), k, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func instantiate(t testing.TB, p *Program, cfg Config) *Instance {
	t.Helper()
	in, err := p.NewInstance(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.Close)
	return in
}

func start(t testing.TB, text string, externs ...Extern) *Instance {
	t.Helper()
	return instantiate(t, compile(t, Options{}, text), Config{Limits: limits, Externs: externs})
}

// scalars exchanges numbers, as their bits.
type scalars struct {
	p      *Program
	sig    *ir.Type
	args   []uint64
	result uint64
}

func (s *scalars) Put(run *Run, at Addr) error {
	for i, offset := range s.p.layout.Tuple(s.sig.Params).Offsets {
		run.Heap().Store(at+offset, s.p.layout.Of(s.sig.Params[i]).Size, s.args[i])
	}
	return nil
}

func (s *scalars) Take(run *Run, at Addr) error {
	if len(s.sig.Results) > 0 {
		s.result = run.Heap().Load(at, s.p.layout.Of(s.sig.Results[0]).Size)
	}
	return nil
}

func (in *Instance) try(ctx context.Context, b Budget, name string, args ...uint64) (uint64, Usage, error) {
	k := in.p.k
	i := slices.IndexFunc(k.Exports, func(e ir.Export) bool { return e.Name == name })
	x := &scalars{p: in.p, sig: k.Under(k.Funcs[k.Exports[i].Func].Sig), args: args}
	run := NewRun(ctx, b)
	err := in.Call(run, i, x)
	return x.result, *run.Usage(), err
}

func want(t testing.TB, in *Instance, result uint64, name string, args ...uint64) Usage {
	t.Helper()
	got, u, err := in.try(t.Context(), ample, name, args...)
	if err != nil || got != result {
		t.Fatalf("%s%v = %d, %v; want %d", name, args, got, err, result)
	}
	return u
}

// wantFailure also checks that the instance is finished. It returns where the kernel was.
func wantFailure(t *testing.T, in *Instance, b Budget, code diag.Code, name string, args ...uint64) []diag.Frame {
	t.Helper()
	_, _, err := in.try(t.Context(), b, name, args...)
	e, ok := errors.AsType[*diag.Error](err)
	if !ok || e.Code != code {
		t.Fatalf("%s%v: got %v, want %s", name, args, err, code)
	}
	if _, _, again := in.try(t.Context(), ample, name, args...); !errors.Is(again, err) {
		t.Fatalf("the next call gave %v, want the same error", again)
	}
	return e.Stack
}
