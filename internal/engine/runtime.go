package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/tetratelabs/wazero"

	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/lower"
)

// Memory must stay below 2 GiB: on amd64, wazero 1.12 can extend an address by its sign after checking it.
const _ int32 = layout.MaxSize

// programsPerRuntime bounds how many programs a wazero runtime ever serves. One
// costs as much as a small program, so they share. But it remembers every
// function type that it has seen, so it must not serve for ever.
const programsPerRuntime = 64

// A sharedRuntime is a wazero runtime that has the imports. It closes with its last program.
type sharedRuntime struct {
	wazero.Runtime
	cache wazero.CompilationCache // if there is one, it owns the code

	users, served int // guarded by runtimes
}

var runtimes struct {
	sync.Mutex
	open *sharedRuntime // the one that takes more programs, or nil
}

// acquireRuntime returns a runtime, which the caller must release. One with a directory of code or a profile is not shared.
func acquireRuntime(opts Options) (r *sharedRuntime, err error) {
	runtimes.Lock()
	defer runtimes.Unlock()
	shared := opts.CodeDir == "" && opts.Profile == nil
	if r = runtimes.open; r == nil || r.served == programsPerRuntime || !shared {
		if r, err = newRuntime(opts); err != nil {
			return nil, err
		}
		if shared {
			runtimes.open = r
		}
	}
	r.users++
	r.served++
	return r, nil
}

func newRuntime(opts Options) (_ *sharedRuntime, err error) {
	r, ctx := &sharedRuntime{}, context.Background()
	config := wazero.NewRuntimeConfigCompiler().WithDebugInfoEnabled(false)
	if opts.CodeDir != "" {
		if r.cache, err = wazero.NewCompilationCacheWithDir(opts.CodeDir); err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(r.cache)
	}
	r.Runtime = wazero.NewRuntimeWithConfig(ctx, config)
	host, funcs := r.NewHostModuleBuilder(lower.ImportModule), imports
	if opts.Profile != nil {
		funcs = profiledImports()
	}
	for i, imp := range lower.Imports {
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
