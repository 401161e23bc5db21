package stub

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
)

// scratchFuel bounds the work that a forged kernel's types can cause.
const scratchFuel = 2_000_000_000

// onScratch runs work with the memory of an instance that has the kernel's types
// and none of its code. So a value is checked by the same code that will copy it.
func (s *set) onScratch(ctx context.Context, work func()) error {
	types := append(slices.Clone(s.k.Types), ir.Type{Kind: ir.Signature})
	for i := range types {
		types[i].Methods = nil
	}
	program, err := engine.Compile(ctx, &ir.Kernel{
		Packages: s.k.Packages, Files: []string{""}, Types: types, Selectors: s.k.Selectors, Init: ir.NoFunc,
		Funcs: []ir.Func{{Sig: ir.TypeID(len(types) - 1)}}, Exports: []ir.Export{{}},
	}, engine.Options{})
	if err != nil {
		return err
	}
	defer program.Close()
	in, err := program.NewInstance(engine.Config{Limits: engine.Limits{Memory: 2 * maxCopy, CallDepth: 1}})
	if err != nil {
		return err
	}
	defer in.Close()
	_, err = in.Call(ctx, 0, engine.Budget{Fuel: scratchFuel, Time: time.Minute, Allocated: 2 * maxCopy}, scratchWork(func(m *engine.Memory) {
		s.use(m)
		work()
	}))
	if errors.Is(err, diag.LimitFuel) || errors.Is(err, diag.LimitMemory) || errors.Is(err, diag.LimitTime) {
		return diag.Errorf(diag.CommandStub, "the values of the plugin's bindings are too large for stubs").Fix("run it in its own host")
	}
	return err
}

type scratchWork func(*engine.Memory)

func (w scratchWork) Put(m *engine.Memory, _ engine.Addr) error {
	w(m)
	return nil
}

func (scratchWork) Take(*engine.Memory, engine.Addr) error { return nil }
