package wazero

import (
	"context"
	"errors"
	"os"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
)

type instance struct {
	module api.Module
	linear *linearMemory
}

func (c *code) Instantiate(limit uint64) (backend.Instance, error) {
	linear, err := reserve(limit)
	if err != nil {
		return nil, err
	}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return linear })
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(noRandom{})
	module, err := c.runtime.InstantiateModule(experimental.WithMemoryAllocator(context.Background(), allocator), c.compiled, config)
	if err != nil {
		linear.Free()
		return nil, err
	}
	return &instance{module, linear}, nil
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
	b, _ := in.module.Memory().Read(at, size)
	// The system's pages may be larger than the heap's.
	page := uint32(os.Getpagesize())
	head := min(-at%page, size)
	tail := head + (size-head)/page*page
	clear(b[:head])
	clear(b[tail:])
	if whole := b[head:tail]; len(whole) > 0 && !discard(whole) {
		clear(whole)
	}
}

func (in *instance) Global(name string) backend.Global {
	return in.module.ExportedGlobal(name).(api.MutableGlobal)
}

func (in *instance) Close() {
	_ = in.module.Close(context.Background()) // it has no files, so it cannot fail
	in.linear.Free()
}
