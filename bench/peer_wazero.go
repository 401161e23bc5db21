package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"unsafe"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/cordon/cordon/bench/work"
)

// wasmCommand builds a guest of the module in the command's directory as small as the go command can.
func wasmCommand(program, file string) *exec.Cmd {
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-buildmode=c-shared", "-o", file, "./guests/"+program)
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	return cmd
}

func buildWasm(program, file string) error { return execute(wasmCommand(program, file)) }

func execute(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

type wasmGuest struct {
	ctx     context.Context
	mod     api.Module
	funcs   map[string]api.Function
	filter  api.Function
	kindBuf uint32
	stack   [3]uint64
}

func compileWasm(ctx context.Context, j job, binary []byte) (factory, error) {
	config := wazero.NewRuntimeConfigCompiler().WithCloseOnContextDone(j.Peer != plainWasm).WithMemoryLimitPages(memoryLimit >> 16)
	if j.CacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(j.CacheDir)
		if err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(cache)
	}
	rt := wazero.NewRuntimeWithConfig(ctx, config)
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, rt); err != nil {
		return nil, err
	}
	_, err := rt.NewHostModuleBuilder("host").NewFunctionBuilder().
		WithGoModuleFunction(api.GoModuleFunc(wasmCelsius), []api.ValueType{api.ValueTypeI32, api.ValueTypeI32}, []api.ValueType{api.ValueTypeI64}).
		Export("CurrentCelsius").Instantiate(ctx)
	if err != nil {
		return nil, err
	}
	compiled, err := rt.CompileModule(ctx, binary)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (guest, error) {
		// Real clocks, because the guest's collector paces itself by them.
		mod, err := rt.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().
			WithName("").WithStartFunctions("_initialize").WithSysNanotime().WithSysWalltime())
		if err != nil {
			return nil, err
		}
		g := &wasmGuest{ctx: ctx, mod: mod, funcs: map[string]api.Function{}}
		g.filter = mod.ExportedFunction("Filter")
		if g.filter != nil {
			err = mod.ExportedFunction("KindBuf").CallWithStack(ctx, g.stack[:])
			g.kindBuf = uint32(g.stack[0])
		}
		return g, err
	}, nil
}

// wasmCelsius takes wazero's fastest path: no reflection and no copy of the string.
func wasmCelsius(_ context.Context, mod api.Module, stack []uint64) {
	city, _ := mod.Memory().Read(uint32(stack[0]), uint32(stack[1]))
	stack[0] = uint64(currentCelsius(unsafe.String(unsafe.SliceData(city), len(city))))
}

func (g *wasmGuest) Filter(e work.Event) (bool, error) {
	g.mod.Memory().WriteString(g.kindBuf, e.Kind)
	g.stack = [3]uint64{uint64(len(e.Kind)), uint64(e.Distance), uint64(e.HP)}
	err := g.filter.CallWithStack(g.ctx, g.stack[:])
	return uint32(g.stack[0]) != 0, err
}

func (g *wasmGuest) Call(name string, n int) (int, error) {
	if g.funcs[name] == nil {
		g.funcs[name] = g.mod.ExportedFunction(name)
	}
	g.stack[0] = uint64(n)
	err := g.funcs[name].CallWithStack(g.ctx, g.stack[:])
	return int(g.stack[0]), err
}

func (g *wasmGuest) Size() float64 { return float64(g.mod.Memory().Size()) }

func (g *wasmGuest) Close() error { return g.mod.Close(g.ctx) }
