package wazero

import (
	"context"
	"errors"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/wasm"
)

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

// acquireRuntime returns a runtime, which the caller must release. One with a directory of code is not shared.
func acquireRuntime(dir string) (r *sharedRuntime, err error) {
	runtimes.Lock()
	defer runtimes.Unlock()
	shared := dir == ""
	r = runtimes.open
	if r == nil || r.served == programsPerRuntime || !shared {
		if r, err = newRuntime(dir); err != nil {
			return nil, err
		}
		r.shared = shared
		if shared {
			runtimes.open = r
		}
	}
	r.users++
	r.served++
	return r, nil
}

func newRuntime(dir string) (_ *sharedRuntime, err error) {
	r, ctx := &sharedRuntime{}, context.Background()
	config := wazero.NewRuntimeConfigCompiler().WithDebugInfoEnabled(false)
	if dir != "" {
		if r.cache, err = wazero.NewCompilationCacheWithDir(dir); err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(r.cache)
	}
	r.Runtime = wazero.NewRuntimeWithConfig(ctx, config)
	host := r.NewHostModuleBuilder(abi.ImportModule)
	for i, imp := range abi.Imports {
		host.NewFunctionBuilder().WithGoFunction(imports[i], valueTypes(imp.Params), valueTypes(imp.Results)).Export(imp.Name)
	}
	if _, err := host.Instantiate(ctx); err != nil {
		return nil, errors.Join(err, r.free())
	}
	return r, nil
}

func (r *sharedRuntime) release() error {
	runtimes.Lock()
	defer runtimes.Unlock()
	r.users--
	if r.users > 0 {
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
