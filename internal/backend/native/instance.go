//go:build linux && amd64

package native

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/backend/linear"
	"github.com/cordon/cordon/internal/diag"
)

// reservation covers an access of any size at any 32-bit address.
const reservation = 1<<32 + abi.PageSize

// mostInstances leaves a seventh of a process's 128 TiB of addresses. Go crashes if its own heap finds none.
const mostInstances = 28_000

// instances counts those of the whole process that have their reservation.
var instances atomic.Int64

func uncount(struct{}) { instances.Add(-1) }

// A control is where Go and an instance's code meet. The code can read the limit only to
// compare, and can reach nothing else but the shared words that follow. It holds no pointer.
type control struct {
	limit  uintptr // of the running stack
	memory uintptr
	// sp is the code's stack pointer, and pc where it is to go on, or 0 to return.
	sp, pc uintptr
	// These are Go's, while the code runs.
	goSP, goBP, goPC uintptr

	// request is what the code had in EAX when it left, or finished.
	request uint64
	// These are the registers in which values pass, in the order of parameters.
	ints   [12]uint64
	floats [8]uint64
}

const sharedOffset = int32(unsafe.Sizeof(control{}))

type instance struct {
	code    *code
	control *control
	shared  []uint64
	memory  *linear.Memory
	counted runtime.Cleanup // for one that is dropped without Close
	// bytes is as much of that as there is so far, up to limit.
	bytes []byte
	limit uint64
}

func (c *code) Instantiate(limit uint64) (backend.Instance, error) {
	if instances.Add(1) > mostInstances {
		instances.Add(-1)
		return nil, diag.Errorf(diag.LimitMemory, "the process has addresses for only %d instances on the native back end", mostInstances).
			Fix("close some, or choose WithBackend(BackendWazero)")
	}
	memory, err := linear.Reserve(reservation)
	if err != nil {
		instances.Add(-1)
		return nil, err
	}
	words := make([]uint64, c.layout.SharedEnd/8)
	in := &instance{code: c, control: (*control)(unsafe.Pointer(&words[0])), shared: words[sharedOffset/8:], memory: memory, limit: limit}
	in.counted = runtime.AddCleanup(memory, uncount, struct{}{})
	in.bytes = memory.Reallocate(abi.PageSize)
	in.control.memory = uintptr(unsafe.Pointer(&in.bytes[0]))
	return in, nil
}

func (in *instance) Grow(size uint64) ([]byte, bool) {
	if size > in.limit {
		return nil, false
	}
	if size > uint64(len(in.bytes)) {
		in.bytes = in.memory.Reallocate(size)
	}
	return in.bytes, true
}

func (in *instance) Discard(at abi.Addr, size uint32) { linear.Discard(in.bytes, at, size) }

func (in *instance) Global(name string) backend.Global {
	return (*global)(&in.shared[in.code.module.Exports[name]])
}

type global uint64

func (g *global) Get() uint64  { return uint64(*g) }
func (g *global) Set(v uint64) { *g = global(v) }

func (in *instance) Close() {
	if in.control != nil {
		in.counted.Stop()
		instances.Add(-1)
	}
	in.memory.Free()
	in.control, in.bytes = nil, nil // so that a stack that is entered by mistake cannot run
}
