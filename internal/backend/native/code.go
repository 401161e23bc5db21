//go:build linux && amd64

package native

import (
	"bytes"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/backend/amd64"
	"github.com/cordon/cordon/internal/backend/check"
	"github.com/cordon/cordon/internal/diag"
)

// functionAlignment suits the processor's fetching.
const functionAlignment = 32

// A code is a package's functions, as far as they have been compiled.
type code struct {
	module  *amd64.Module
	target  amd64.Target
	layout  check.Layout
	region  *region
	cleanup runtime.Cleanup
	funcs   []function
	enter   uint32
	size    int // of all but the region

	mu sync.Mutex
	// entries has the places of the functions in order, and next is where there is room.
	entries []int32
	next    int32
}

type function struct {
	// place is 0 until it has been compiled, and is set after frame.
	place atomic.Int32
	frame int32
}

// Compile implements [backend.Backend]. It only makes room.
func (Backend) Compile(m *abi.Module, _ string) (backend.Code, error) {
	// That is far more than any code has been seen to take, and costs only addresses.
	const mostPerWork = 64
	module := amd64.Parse(m.Wasm)
	elements := 1 << bits.Len(uint(max(len(module.Elements), 1)-1))
	slots := elements + module.Funcs()
	r, err := newRegion(slots, 1<<20+mostPerWork*(m.Work+len(m.Wasm)))
	if err != nil {
		return nil, diag.WithCause(diag.Errorf(diag.LimitMemory, "the system has no room for the package's code: %v", err), err).Fix("close other plugins")
	}
	c := &code{module: module, region: r, funcs: make([]function, module.Funcs()), enter: module.Exports[abi.ExportEnter], next: r.text}
	c.cleanup = runtime.AddCleanup(c, (*region).free, r)
	c.size = page + len(m.Wasm) + 32*module.Funcs()
	c.target = amd64.Target{Elements: elements, Shared: sharedOffset, Entry: func(f uint32) int32 { return c.funcs[f].place.Load() }}
	c.layout = check.Layout{
		Slots: int32(slots), Elements: int32(elements), Shared: sharedOffset, SharedEnd: sharedOffset + 8*int32(module.Globals+module.Overflow),
		IsEntry: func(place int64) bool {
			_, found := slices.BinarySearch(c.entries, int32(place))
			return found && place == int64(int32(place))
		},
	}
	for i := range r.table {
		r.table[i].Store(exitAddress())
	}
	return c, nil
}

func (c *code) Footprint() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size + int(c.next)
}

func (c *code) Close() error {
	if c.region != nil {
		c.cleanup.Stop()
		c.region.free()
		c.region = nil
	}
	return nil
}

// entry returns the address of a function, which it first compiles if no one has.
func (c *code) entry(f uint32, host backend.Host) uintptr {
	if c.funcs[f].place.Load() == 0 {
		c.compile(f, host)
	}
	return c.region.address(c.funcs[f].place.Load())
}

// compile panics if it cannot. Generating takes longest, so it holds up no other instance, even if they then do it twice.
func (c *code) compile(f uint32, host backend.Host) {
	since := time.Now()
	report := func() {
		now := time.Now()
		host.Compiling(now.Sub(since))
		since = now
	}
	if err := c.install(f, c.module.Compile(f, &c.target, report)); err != nil {
		panic(fmt.Errorf("function %d: %w", f, err))
	}
	report()
}

// install makes a function executable, if it passes.
func (c *code) install(f uint32, made *amd64.Func) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.funcs[f].place.Load() != 0 {
		return nil
	}
	place := c.next
	made.Place(place)
	text := bytes.Clone(made.Bytes) // which the generator cannot change
	frame, err := check.Func(text, made.CodeSize, place, &c.layout)
	if err == nil {
		err = c.region.write(place, text)
	}
	if err != nil {
		return err
	}
	c.entries, c.next = append(c.entries, place), (place+int32(len(text))+functionAlignment-1)&^(functionAlignment-1)
	c.funcs[f].frame = int32(frame)
	c.funcs[f].place.Store(place)
	return nil
}
