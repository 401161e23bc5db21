package heap

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/cordon/cordon/internal/abi"
)

// chunk is how many bytes are worked on between charges.
const chunk = 256 << 10

// freshBytesPerFuel prices the system's work in giving the host new pages for a long string.
const freshBytesPerFuel = 4

// A Corruption is the panic of finding that memory breaks the rules that verified code keeps.
type Corruption string

func (c Corruption) Error() string { return string(c) }

// Charge spends fuel, which may be any number.
func (h *Heap) Charge(fuel int64) { h.spend(min(max(fuel, 0), math.MaxInt64/2)) }

// spend is Charge of a cost that is known to be neither negative nor huge.
func (h *Heap) spend(fuel int64) {
	h.Fuel -= fuel
	if h.Fuel < 0 {
		h.cfg.Owner.Refuel()
	}
}

// View returns n bytes of memory itself, free of charge. They are stale after any
// allocation, and must be neither kept nor handed on.
func (h *Heap) View(addr Addr, n int) []byte {
	end := int(addr) + n
	if end > len(h.mem) {
		panic(Corruption("an address is outside its memory"))
	}
	return h.mem[addr:end:end]
}

// Load reads an unsigned number of 1, 2, 4 or 8 bytes.
func (h *Heap) Load(addr Addr, size uint32) uint64 {
	switch b := h.View(addr, int(size)); size {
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
func (h *Heap) Store(addr Addr, size uint32, v uint64) {
	switch b := h.View(addr, int(size)); size {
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

// Load8 is Load of 1 byte, with no choice of size to make.
func (h *Heap) Load8(addr Addr) byte { return h.View(addr, 1)[0] }

// Load32 is Load of 4 bytes.
func (h *Heap) Load32(addr Addr) uint32 { return binary.LittleEndian.Uint32(h.View(addr, 4)) }

// Load64 is Load of 8 bytes.
func (h *Heap) Load64(addr Addr) uint64 { return binary.LittleEndian.Uint64(h.View(addr, 8)) }

// Store32 is Store of 4 bytes.
func (h *Heap) Store32(addr Addr, v uint32) { binary.LittleEndian.PutUint32(h.View(addr, 4), v) }

// Store64 is Store of 8 bytes.
func (h *Heap) Store64(addr Addr, v uint64) { binary.LittleEndian.PutUint64(h.View(addr, 8), v) }

// Read fills dst, and charges for it.
func (h *Heap) Read(addr Addr, dst []byte) {
	if src := h.View(addr, len(dst)); len(src) < abi.BytesPerFuel {
		copy(dst, src)
	} else {
		transfer(h, dst, src)
	}
}

// Bytes returns a copy of n bytes, and charges for them.
func (h *Heap) Bytes(addr Addr, n uint32) []byte {
	src := h.View(addr, int(n))
	dst := make([]byte, n)
	transfer(h, dst, src)
	return dst
}

// String returns a copy of n bytes, and charges for them.
func (h *Heap) String(addr Addr, n uint32) string {
	src := h.View(addr, int(n))
	if n <= chunk {
		h.spend(int64(n / abi.BytesPerFuel))
		return string(src)
	}
	h.spend(int64(n / freshBytesPerFuel))
	var b strings.Builder
	b.Grow(len(src))
	h.InChunks(len(src), func(from, to int) { b.Write(src[from:to]) })
	return b.String()
}

// Write copies b in, and charges for it.
func (h *Heap) Write(addr Addr, b []byte) { transfer(h, h.View(addr, len(b)), b) }

// Move copies n bytes within memory, and charges for them. The places may overlap.
func (h *Heap) Move(dst, src Addr, n uint32) {
	to, from := h.View(dst, int(n)), h.View(src, int(n))
	if dst <= src {
		transfer(h, to, from)
		return
	}
	h.InChunks(len(to), func(i, j int) { copy(to[len(to)-j:len(to)-i], from[len(to)-j:]) })
}

// Zero clears n bytes, and charges for them.
func (h *Heap) Zero(addr Addr, n uint32) {
	b := h.View(addr, int(n))
	if n < abi.BytesPerFuel {
		clear(b)
		return
	}
	h.InChunks(len(b), func(from, to int) { clear(b[from:to]) })
}

// InChunks works through n bytes, and charges for each chunk before it.
func (h *Heap) InChunks(n int, work func(from, to int)) {
	perFuel := abi.BytesPerFuel
	if n > 4*chunk {
		perFuel /= 2 // so much does not fit the processor's cache
	}
	for from := 0; from < n; from += chunk {
		to := min(from+chunk, n)
		h.spend(int64((to - from) / perFuel))
		work(from, to)
	}
}

func transfer[S string | []byte](h *Heap, dst []byte, src S) {
	if len(src) <= chunk {
		h.spend(int64(len(src) / abi.BytesPerFuel))
		copy(dst, src)
		return
	}
	h.InChunks(len(src), func(from, to int) { copy(dst[from:to], src[from:to]) })
}
