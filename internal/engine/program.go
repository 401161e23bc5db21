// Package engine runs verified kernels as native code, on wazero.
//
// [Compile] makes a [Program], and [Program.NewInstance] an [Instance] with its
// own linear memory, heap and coroutines. The engine knows nothing of bindings
// or policies: it takes [Limits], a [Budget] for each call and an [Extern] for
// each of the kernel's externs.
//
// Everything read from linear memory is untrusted, the engine's own headers and
// frames included. Work on a kernel's behalf is charged to its fuel as it is
// done, and a failure leaves by a panic that the call recovers.
package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/lower"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/verify"
	"github.com/cordon/cordon/internal/wasm"
)

// Options change how a kernel is compiled and run, never its results.
type Options struct {
	// CollectAlways collects at every allocation, poisons what is freed, and verifies
	// the optimizer's output. It is for tests.
	CollectAlways bool
	// Skip holds the optimizations to leave out.
	Skip opt.Pass
	// CodeDir, if not empty, is where wazero looks for the native code and leaves
	// it. What is there is trusted blindly: see package codecache.
	CodeDir string
	// Profile, if not nil, records where the fuel goes.
	Profile *Profile
}

// A Program is a kernel as native code. It is safe for concurrent use.
type Program struct {
	source *opt.Kernel
	k      *ir.Kernel // source.Kernel, without its code once it is lowered
	opts   Options
	layout *layout.Table
	module *lower.Module
	instrs []siteInstr // by lower.SiteID

	shapes  []*shape // by lower.Shape
	globals *shape   // all the roots in static memory
	args    []*shape // by export
	results []uint32 // by extern, the size of its results
	size    int
	// spawns says that the kernel can start coroutines.
	spawns bool
	// derived finds unnamed pointer and slice types by their element.
	derived func() map[derivation]ir.TypeID

	runtime  *sharedRuntime // nil once the program is closed
	compiled wazero.CompiledModule
}

// Compile lowers and compiles a verified kernel.
func Compile(ctx context.Context, k *ir.Kernel, opts Options) (_ *Program, err error) {
	p := &Program{source: opt.Optimize(k, opt.All&^opts.Skip), opts: opts}
	k = &p.source.Kernel
	if opts.CollectAlways {
		if err := verify.Optimized(k); err != nil {
			return nil, internalError("optimizing", err)
		}
	}
	p.k, p.layout = k, layout.New(k)
	translate := lower.Lower
	if opts.Profile != nil {
		translate = lower.WithProbes
	}
	if p.module, err = translate(k, p.layout, opt.All&^opts.Skip); err != nil {
		return nil, err
	}
	p.makeShapes()
	for _, e := range k.Externs {
		p.results = append(p.results, p.layout.Tuple(k.Under(e.Sig).Results).Size)
	}
	p.spawns = k.Uses(ir.OpSpawn)
	p.dropCode()
	p.derived = sync.OnceValue(p.indexDerived)

	defer func() {
		if r := recover(); r != nil {
			err = internalError("compiling to native code", r)
		}
		if err != nil {
			_ = p.Close() // the first error is the one to report
		}
	}()
	if p.runtime, err = acquireRuntime(opts); err == nil {
		p.compiled, err = p.runtime.CompileModule(ctx, p.module.Wasm)
	}
	if err != nil {
		return nil, internalError("compiling to native code", err)
	}
	p.size, p.module.Wasm = len(p.module.Wasm)+len(p.module.Static), nil
	return p, nil
}

func valueTypes(types []wasm.Type) []api.ValueType {
	out := make([]api.ValueType, len(types))
	for i, t := range types {
		out[i] = api.ValueType(t)
	}
	return out
}

// Size returns the bytes of WebAssembly and static data, which a small package can make many.
func (p *Program) Size() int { return p.size }

// Layout returns the layout of the kernel's types.
func (p *Program) Layout() *layout.Table { return p.layout }

// Close frees the code. The program's instances must be closed first.
func (p *Program) Close() (err error) {
	if p.runtime == nil {
		return nil
	}
	if p.compiled != nil {
		err = p.compiled.Close(context.Background())
	}
	err = errors.Join(err, p.runtime.release())
	p.runtime, p.compiled = nil, nil
	return err
}

// internalError reports what should never happen. The cause is an error or a recovered panic.
func internalError(doing string, cause any) *diag.Error {
	e := diag.Errorf(diag.Internal, "%s: %v", doing, cause).Fix("this is a bug in Cordon, please report it")
	e.Cause, _ = cause.(error)
	return e
}
