package heap

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A Flat copies a Go struct of numbers and strings to or from a tuple, for a call that is over in a moment.
type Flat struct {
	Numbers []Move
	Strings []Move
	// End is the offset in the tuple that follows them all.
	End uint32
}

// A Move is one field: its offsets in Go and in the tuple, and its kind.
type Move struct {
	Host uintptr
	At   uint32
	Kind ir.Kind // a boolean, a float, or the unsigned integer of its size
}

// FlatText bounds the bytes that the strings of a flat tuple take, with their headers.
const FlatText = 1 << 10

// StoreFlat copies the struct at p over zeroes, as [Heap.AllocString] would, but pins nothing. If that could
// collect or run out of fuel, it reports false, and has changed only the tuple and the buffer's free bytes.
func (h *Heap) StoreFlat(f *Flat, tuple []byte, p unsafe.Pointer) bool {
	for _, m := range f.Numbers {
		switch to, from := tuple[m.At:], unsafe.Add(p, m.Host); m.Kind {
		case ir.Uint64, ir.Float64:
			binary.LittleEndian.PutUint64(to, *(*uint64)(from))
		case ir.Uint32, ir.Float32:
			binary.LittleEndian.PutUint32(to, *(*uint32)(from))
		case ir.Uint16:
			binary.LittleEndian.PutUint16(to, *(*uint16)(from))
		default:
			to[0] = *(*byte)(from)
		}
	}
	if len(f.Strings) == 0 {
		return true
	}
	next, end := h.bufferBounds()
	var need uint64
	for _, m := range f.Strings {
		need += roundUp(uint64(len(*(*string)(unsafe.Add(p, m.Host))))) + abi.HeaderSize
	}
	if need > FlatText || uint64(next)+need > uint64(end) || h.Fuel < 2*FlatText/abi.BytesPerFuel {
		return false
	}
	for _, m := range f.Strings {
		s := *(*string)(unsafe.Add(p, m.Host))
		if size := uint64(len(s)); size > 0 {
			total := roundUp(size) + abi.HeaderSize
			object := h.View(next, int(total))
			binary.LittleEndian.PutUint64(object, uint64(ir.TUint8)<<32|(size+abi.HeaderSize))
			copy(object[abi.HeaderSize:], s)
			binary.LittleEndian.PutUint64(tuple[m.At:], uint64(next+abi.HeaderSize)|size<<(8*layout.LenOffset))
			h.Fuel -= int64(total/abi.BytesPerFuel + size/abi.BytesPerFuel)
			next += Addr(total)
		}
	}
	h.Store32(abi.AddrHeapNext, next)
	return true
}

// Load copies the numbers of a tuple to the struct at p. It hides the bits of a NaN, which differ between machines.
func (f *Flat) Load(tuple []byte, p unsafe.Pointer) {
	for _, m := range f.Numbers {
		switch from, to := tuple[m.At:], unsafe.Add(p, m.Host); m.Kind {
		case ir.Uint64:
			*(*uint64)(to) = binary.LittleEndian.Uint64(from)
		case ir.Bool:
			*(*bool)(to) = from[0] != 0
		case ir.Uint32:
			*(*uint32)(to) = binary.LittleEndian.Uint32(from)
		case ir.Uint16:
			*(*uint16)(to) = binary.LittleEndian.Uint16(from)
		case ir.Uint8:
			*(*uint8)(to) = from[0]
		case ir.Float32:
			*(*float32)(to) = Canonical(math.Float32frombits(binary.LittleEndian.Uint32(from)))
		case ir.Float64:
			*(*float64)(to) = Canonical(math.Float64frombits(binary.LittleEndian.Uint64(from)))
		}
	}
}

// Canonical hides a NaN's bits.
func Canonical[F float32 | float64](f F) F {
	if f != f {
		return F(math.NaN())
	}
	return f
}
