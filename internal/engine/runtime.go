package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/wasm"
)

// Memory must stay below 2 GiB: on amd64, wazero 1.12 can extend an address by its sign after checking it.
const _ int32 = layout.MaxSize

// A native is a program's code in wazero.
type native struct {
	runtime  *sharedRuntime // nil unless there is code
	compiled wazero.CompiledModule
	// nativeSize is about how many bytes of memory wazero holds for it.
	nativeSize int
}

// compile takes no context, because wazero looks at one only in its workers,
// where a panic would end the process.
func (n *native) compile(m *abi.Module, codeDir string, profiled bool) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = internalError("compiling to native code", r)
		}
		if err != nil {
			_ = n.free() // the first error is the one to report
		}
	}()
	if n.runtime, err = acquireRuntime(codeDir, profiled); err == nil {
		n.compiled, err = n.runtime.CompileModule(context.Background(), m.Wasm)
	}
	if err != nil {
		return internalError("compiling to native code", err)
	}
	n.nativeSize = estimateNativeSize(m, n.runtime.shared)
	return nil
}

// estimateNativeSize stands in for a figure that wazero does not give. It keeps the
// WebAssembly, a record of each function, and the code in pages of its own.
func estimateNativeSize(m *abi.Module, sharesRuntime bool) int {
	// These were measured on amd64. Real plugins come out a little above what they take.
	const perModule, perRuntime, perFunc, perByte, perMove = 14 << 10, 48 << 10, 128, 4, 14
	size := perModule + perFunc*m.Funcs + perByte*len(m.Wasm) + perMove*m.Moves
	if !sharesRuntime {
		size += perRuntime
	}
	return size
}

func (n *native) free() (err error) {
	if n.runtime == nil {
		return nil
	}
	if n.compiled != nil {
		err = n.compiled.Close(context.Background())
	}
	err = errors.Join(err, n.runtime.release())
	*n = native{}
	return err
}

// programsPerRuntime bounds how many programs a wazero runtime ever serves. One
// costs as much as a small program, so they share. But it remembers every
// function type that it has seen, so it must not serve for ever.
const programsPerRuntime = 64

// A sharedRuntime is a wazero runtime that has the imports. It closes with its last program.
type sharedRuntime struct {
	wazero.Runtime
	cache  wazero.CompilationCache // if there is one, it owns the code
	shared bool

	users, served int // guarded by runtimes
}

var runtimes struct {
	sync.Mutex
	open *sharedRuntime // the one that takes more programs, or nil
}

// acquireRuntime returns a runtime, which the caller must release. One with a directory of code or a profile is not shared.
func acquireRuntime(codeDir string, profiled bool) (r *sharedRuntime, err error) {
	runtimes.Lock()
	defer runtimes.Unlock()
	shared := codeDir == "" && !profiled
	if r = runtimes.open; r == nil || r.served == programsPerRuntime || !shared {
		if r, err = newRuntime(codeDir, profiled); err != nil {
			return nil, err
		}
		if r.shared = shared; shared {
			runtimes.open = r
		}
	}
	r.users++
	r.served++
	return r, nil
}

func newRuntime(codeDir string, profiled bool) (_ *sharedRuntime, err error) {
	r, ctx := &sharedRuntime{}, context.Background()
	config := wazero.NewRuntimeConfigCompiler().WithDebugInfoEnabled(false)
	if codeDir != "" {
		if r.cache, err = wazero.NewCompilationCacheWithDir(codeDir); err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(r.cache)
	}
	r.Runtime = wazero.NewRuntimeWithConfig(ctx, config)
	host, funcs := r.NewHostModuleBuilder(abi.ImportModule), imports
	if profiled {
		funcs = profiledImports()
	}
	for i, imp := range abi.Imports {
		host.NewFunctionBuilder().WithGoFunction(funcs[i], valueTypes(imp.Params), valueTypes(imp.Results)).Export(imp.Name)
	}
	if _, err := host.Instantiate(ctx); err != nil {
		return nil, errors.Join(err, r.free())
	}
	return r, nil
}

func (r *sharedRuntime) release() error {
	runtimes.Lock()
	defer runtimes.Unlock()
	if r.users--; r.users > 0 {
		return nil
	}
	if runtimes.open == r {
		runtimes.open = nil
	}
	return r.free()
}

func (r *sharedRuntime) free() error {
	err := r.Close(context.Background())
	if r.cache != nil {
		err = errors.Join(err, r.cache.Close(context.Background()))
	}
	return err
}

func valueTypes(types []wasm.Type) []api.ValueType {
	out := make([]api.ValueType, len(types))
	for i, t := range types {
		out[i] = api.ValueType(t)
	}
	return out
}
