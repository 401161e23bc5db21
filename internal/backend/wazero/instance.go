package wazero

import (
	"context"
	"errors"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/backend/linear"
)

type instance struct {
	module api.Module
	memory *linear.Memory
}

func (c *code) Instantiate(limit uint64) (backend.Instance, error) {
	memory, err := linear.Reserve(limit)
	if err != nil {
		return nil, err
	}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return memory })
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(noRandom{})
	module, err := c.runtime.InstantiateModule(experimental.WithMemoryAllocator(context.Background(), allocator), c.compiled, config)
	if err != nil {
		memory.Free()
		return nil, err
	}
	return &instance{module, memory}, nil
}

// noRandom spares wazero from seeding a generator that no kernel can reach.
type noRandom struct{}

func (noRandom) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (in *instance) Grow(size uint64) ([]byte, bool) {
	memory := in.module.Memory()
	if have := uint64(memory.Size()); size > have {
		if _, ok := memory.Grow(uint32((size - have) / abi.PageSize)); !ok {
			return nil, false
		}
	}
	return memory.Read(0, memory.Size())
}

func (in *instance) Discard(at abi.Addr, size uint32) {
	all, _ := in.Grow(0)
	linear.Discard(all, at, size)
}

func (in *instance) Global(name string) backend.Global {
	return in.module.ExportedGlobal(name).(api.MutableGlobal)
}

func (in *instance) Close() {
	_ = in.module.Close(context.Background()) // it has no files, so it cannot fail
	in.memory.Free()
}
