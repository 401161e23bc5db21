package engine

import (
	"context"
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// chunk is how many bytes the engine works on between charges.
const chunk = 256 << 10

// An Addr is an offset in an instance's linear memory.
type Addr = uint32

// Memory is an instance as an extern or an exchange sees it, until that returns.
// A method that meets a bad address or a limit does not return: it panics, and
// the engine ends the call. So do not recover around one, or hold a lock across it.
type Memory struct{ in *Instance }

// Load reads an unsigned number of 1, 2, 4 or 8 bytes.
func (m *Memory) Load(addr Addr, size uint32) uint64 {
	switch b := m.in.bytes(addr, size); size {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(b))
	case 4:
		return uint64(binary.LittleEndian.Uint32(b))
	default:
		return binary.LittleEndian.Uint64(b)
	}
}

// Store writes the low 1, 2, 4 or 8 bytes of v.
func (m *Memory) Store(addr Addr, size uint32, v uint64) {
	switch b := m.in.bytes(addr, size); size {
	case 1:
		b[0] = byte(v)
	case 2:
		binary.LittleEndian.PutUint16(b, uint16(v))
	case 4:
		binary.LittleEndian.PutUint32(b, uint32(v))
	default:
		binary.LittleEndian.PutUint64(b, v)
	}
}

// Load64 is Load of 8 bytes, with no choice of size to make.
func (m *Memory) Load64(addr Addr) uint64 { return m.in.load64(addr) }

// Store64 is Store of 8 bytes.
func (m *Memory) Store64(addr Addr, v uint64) { m.in.store64(addr, v) }

// Load8 is Load of 1 byte.
func (m *Memory) Load8(addr Addr) byte { return m.in.span(addr, 1)[0] }

// Read fills dst, and charges for it.
func (m *Memory) Read(addr Addr, dst []byte) {
	if src := m.in.span(addr, len(dst)); len(src) < abi.BytesPerFuel {
		copy(dst, src)
	} else {
		transfer(m.in, dst, src)
	}
}

// Bytes returns a copy of n bytes, and charges for them.
func (m *Memory) Bytes(addr Addr, n uint32) []byte {
	src := m.in.bytes(addr, n)
	dst := make([]byte, n)
	transfer(m.in, dst, src)
	return dst
}

// String returns a copy of n bytes, and charges for them.
func (m *Memory) String(addr Addr, n uint32) string {
	src := m.in.bytes(addr, n)
	if n <= chunk {
		m.in.charge(int64(n / abi.BytesPerFuel))
		return string(src)
	}
	var b strings.Builder
	b.Grow(len(src))
	m.in.inChunks(len(src), func(from, to int) { b.Write(src[from:to]) })
	return b.String()
}

// Write copies b in, and charges for it.
func (m *Memory) Write(addr Addr, b []byte) { transfer(m.in, m.in.span(addr, len(b)), b) }

// Alloc returns n zeroed values of a type, never at address 0. The collector
// spares them until the extern or exchange returns.
func (m *Memory) Alloc(elem ir.TypeID, n int) Addr {
	in := m.in
	size := uint64(min(n, math.MaxInt32)) * uint64(in.p.layout.Of(elem).Size)
	in.call.guard.asked += size + abi.HeaderSize
	addr := in.allocate(size, abi.Shape(elem))
	in.heap.pinned = append(in.heap.pinned, addr)
	return addr
}

// AllocString is Alloc of bytes, and then Write.
func (m *Memory) AllocString(s string) Addr {
	in := m.in
	in.call.guard.asked += uint64(len(s)) + abi.HeaderSize
	addr := in.allocate(uint64(len(s)), abi.Shape(ir.TUint8))
	in.heap.pinned = append(in.heap.pinned, addr)
	if len(s) < abi.BytesPerFuel {
		copy(in.span(addr, len(s)), s)
	} else {
		transfer(in, in.span(addr, len(s)), s)
	}
	return addr
}

// Charge spends fuel, and now and then checks the deadline and the context.
func (m *Memory) Charge(fuel int64) { m.in.charge(min(max(fuel, 0), math.MaxInt64/2)) }

// Fuel returns what is left of the call's fuel.
func (m *Memory) Fuel() int64 { return m.in.call.fuel + m.in.call.reserve }

// Check ends the call if its time is up, its context has ended or it was interrupted.
func (m *Memory) Check() { m.in.checkTime() }

// Context returns the context of the running call.
func (m *Memory) Context() context.Context { return m.in.call.ctx }

// Deadline returns when the running call's time ends.
func (m *Memory) Deadline() time.Time { return m.in.startClock().Add(m.in.call.budget.Time) }

// Deeply runs f, which may need much of a Go stack. A coroutine would keep the
// stack that it grew, outside the memory limit, so there f runs on a goroutine of its own.
func (m *Memory) Deeply(f func()) {
	const cost = 500
	in := m.in
	if in.threads.current == in.threads.main {
		f()
		return
	}
	in.charge(cost)
	var failed any
	apart(func() {
		defer func() { failed = recover() }()
		f()
	})
	if failed != nil {
		panic(failed)
	}
}

// Owner returns Config.Owner.
func (m *Memory) Owner() any { return m.in.cfg.Owner }

// bytes returns a view of linear memory, which is stale after any allocation.
func (in *Instance) bytes(addr Addr, n uint32) []byte { return in.span(addr, int(n)) }

var errOutside error = internalError("the instance is corrupt", "an address is outside its memory")

// span spells out what corrupt does, since with a call it would be too large to inline.
func (in *Instance) span(addr Addr, n int) []byte {
	end := int(addr) + n
	if end > len(in.mem) {
		if in.err == nil {
			in.err = errOutside
		}
		panic(failure{})
	}
	return in.mem[addr:end:end]
}

func (in *Instance) load32(addr Addr) uint32 { return binary.LittleEndian.Uint32(in.span(addr, 4)) }
func (in *Instance) load64(addr Addr) uint64 { return binary.LittleEndian.Uint64(in.span(addr, 8)) }

func (in *Instance) store32(addr Addr, v uint32) { binary.LittleEndian.PutUint32(in.span(addr, 4), v) }
func (in *Instance) store64(addr Addr, v uint64) { binary.LittleEndian.PutUint64(in.span(addr, 8), v) }

// corrupt finishes an instance whose memory breaks the rules that verified code keeps.
func (in *Instance) corrupt(what string) {
	in.fail(internalError("the instance is corrupt", what))
}

// misuse finishes an instance that gave an intrinsic what the guest runtime never would.
func (in *Instance) misuse(format string, args ...any) {
	in.stop(diag.Errorf(diag.KernelFatal, format, args...))
}

// inChunks works through n bytes, and charges before each chunk.
func (in *Instance) inChunks(n int, work func(from, to int)) {
	perFuel := abi.BytesPerFuel
	if n > 4*chunk {
		perFuel /= 2 // so much does not fit the processor's cache
	}
	for from := 0; from < n; from += chunk {
		to := min(from+chunk, n)
		in.charge(int64((to - from) / perFuel))
		work(from, to)
	}
}

func transfer[S string | []byte](in *Instance, dst []byte, src S) {
	if len(src) <= chunk {
		in.charge(int64(len(src) / abi.BytesPerFuel))
		copy(dst, src)
		return
	}
	in.inChunks(len(src), func(from, to int) { copy(dst[from:to], src[from:to]) })
}

// move copies n bytes within linear memory. The places may overlap.
func (in *Instance) move(dst, src Addr, n uint32) {
	to, from := in.bytes(dst, n), in.bytes(src, n)
	if dst <= src {
		transfer(in, to, from)
		return
	}
	in.inChunks(len(to), func(i, j int) { copy(to[len(to)-j:len(to)-i], from[len(to)-j:]) })
}

func (in *Instance) zero(addr Addr, n uint32) {
	b := in.bytes(addr, n)
	if n < abi.BytesPerFuel {
		clear(b)
		return
	}
	in.inChunks(len(b), func(from, to int) { clear(b[from:to]) })
}

// loadText reads a string, and cuts it to at most limit bytes.
func (in *Instance) loadText(addr Addr, limit uint32) string {
	n := in.load32(addr + layout.LenOffset)
	s := in.view.String(in.load32(addr), min(n, limit))
	if n > limit {
		s += "..."
	}
	return s
}

func (in *Instance) storeText(addr Addr, s string) {
	in.store32(addr, in.view.AllocString(s))
	in.store32(addr+layout.LenOffset, uint32(len(s)))
}
