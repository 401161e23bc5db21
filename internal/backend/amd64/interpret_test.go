package amd64_test

import (
	"context"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/backend/native"
	"github.com/cordon/cordon/internal/test/machine"
	"github.com/cordon/cordon/internal/wasm"
)

// A subject is an instance of a module.
type subject struct {
	memory []byte
	global func(name string) backend.Global
	enter  func(fuel int32, stack uint64, entry int, closure abi.Addr) (int32, int64, error)
}

func compiled(t *testing.T, m *abi.Module, host machine.Host) subject {
	in, memory := machine.Instantiate(t, machine.Compile(t, native.Backend{}, m))
	return subject{memory, in.Global, in.NewStack(host).Enter}
}

// interpreted is the oracle. wazero's compiler cannot be: on amd64, a select
// of floats can lose its second operand, which the register allocator takes for dead.
func interpreted(t *testing.T, m *abi.Module, host machine.Host) subject {
	ctx := t.Context()
	r := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	t.Cleanup(func() { _ = r.Close(context.Background()) })
	imports := r.NewHostModuleBuilder(abi.ImportModule)
	for i, imported := range abi.Imports {
		serve := func(_ context.Context, words []uint64) {
			for n, t := range imported.Params {
				if t == i32 {
					words[n] = uint64(uint32(words[n]))
				}
			}
			left, second := host(abi.Import(i), int32(words[0]), words[1:len(imported.Params)]...)
			if words[0], words[1] = api.EncodeI32(left), second; abi.Import(i) == abi.ImportAlloc {
				words[1] = uint64(uint32(second))
			}
		}
		imports.NewFunctionBuilder().WithGoFunction(api.GoFunc(serve), valueTypes(imported.Params), valueTypes(imported.Results)).Export(imported.Name)
	}
	if _, err := imports.Instantiate(ctx); err != nil {
		t.Fatal(err)
	}
	in, err := r.Instantiate(ctx, m.Wasm)
	if err != nil {
		t.Fatal(err)
	}
	memory, _ := in.Memory().Read(0, abi.PageSize)
	global := func(name string) backend.Global { return in.ExportedGlobal(name).(api.MutableGlobal) }
	return subject{memory, global, func(fuel int32, stack uint64, entry int, closure abi.Addr) (int32, int64, error) {
		words := []uint64{api.EncodeI32(fuel), stack, uint64(entry), uint64(closure)}
		err := in.ExportedFunction(abi.ExportEnter).CallWithStack(ctx, words)
		return int32(words[0]), int64(words[1]), err
	}}
}

func valueTypes(list []wasm.Type) (converted []api.ValueType) {
	for _, t := range list {
		converted = append(converted, api.ValueType(t))
	}
	return converted
}
